"""Signatures that predict an amount or a risk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_consistent_length

from polars_tsp._core.errors import InputError, warn
from polars_tsp.data.arrays import survival_fields
from polars_tsp.signature.model_options import Predicting
from polars_tsp.signature.predictions import UNDECIDED
from polars_tsp.sklearn.signatures import LinearEstimator
from polars_tsp.stats.design import Design
from polars_tsp.stats.metrics import MetricEstimator


class _Numeric(LinearEstimator):
    @property
    def coef_(self) -> NDArray[np.float64]:
        """For each column of `X`, the weight of its rank, and 0 outside the signature."""
        return np.asarray(self._weights()[0])

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's amount or risk. A row that has none gets NaN, with a warning."""
        predicted = self._predictions(X)
        if (undecided := predicted.winners == UNDECIDED).any():
            warn(
                f"There is no prediction for {undecided.sum():,} of {len(undecided):,} rows "
                f"({predicted.reasons[undecided][0]}), so they get NaN."
            )
        return np.full(len(undecided), np.nan) if undecided.all() else predicted.scores[:, 0]


@dataclass(eq=False, repr=False, kw_only=True)
class PanelRegressor(RegressorMixin, _Numeric):  # type: ignore[misc]
    """`polars_tsp.signature.fit` for an amount, with its options.

    Attributes:
        signature_: The `Signature`, to print or save.
        pairs_: Its pairs, as `a, b, favours, score`.

    >>> X = np.random.default_rng(0).normal(size=(100, 10))
    >>> PanelRegressor(k=1).fit(X, X[:, 3] - X[:, 7]).signature_.genes
    ['x3', 'x7']
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The checks' amount is one column's value, of which ranks within a row tell only a part.
        tags.regressor_tags.poor_score = True
        return tags

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². A row without a prediction counts as if it had got the training mean."""
        predicted = np.nan_to_num(self.predict(X), nan=self._mean)
        return float(r2_score(y, predicted, sample_weight=sample_weight))

    def _outcome(self, y: Any, n_rows: int) -> dict[str, Any]:
        amounts = self._read_labels(y, n_rows).astype(np.float64)
        self._mean = float(amounts.mean())
        return {"target": self._target(amounts, y), "task": "regression"}


@dataclass(eq=False, repr=False, kw_only=True)
class PanelSurvival(_Numeric):
    """`polars_tsp.signature.fit` for survival, with its options. It predicts the log hazard.

    `y` is scikit-survival's structured array, with a Boolean field of events and one of times.

    Attributes:
        signature_: The `Signature`, to print or save.
        pairs_: Its pairs, as `a, b, favours, score`.

    >>> X = np.random.default_rng(0).normal(size=(100, 10))
    >>> y = np.rec.fromarrays([X[:, 0] < 1, np.exp(X[:, 7] - X[:, 3])], names="died,years")
    >>> PanelSurvival(k=1).fit(X, y).signature_.in_words()
    ['x3 > x7 speaks for a higher risk.']
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def predict_survival(self, X: Any, times: float | Sequence[float]) -> NDArray[np.float64]:
        """Rows × distinct `times`: the probability of no event until then."""
        risks = self.predict(X)
        return self.signature_.survival_at(risks, Predicting(times=times).all_times)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance. A row without a prediction ties with every other."""
        risks = self.predict(X)
        events, times = self._follow_up(y, len(risks))
        check_consistent_length(risks, sample_weight)
        weights = np.ones(len(risks)) if sample_weight is None else np.asarray(sample_weight, float)
        estimator = MetricEstimator(weights, Design.plain(len(risks)))
        found = estimator.concordance(
            risks, times.to_numpy(), events.to_numpy(), np.zeros(len(risks))
        )
        return float(found.value)

    def _outcome(self, y: Any, n_rows: int) -> dict[str, Any]:
        events, times = self._follow_up(y, n_rows)
        return {"target": times, "event": events}

    def _follow_up(self, y: Any, n_rows: int) -> tuple[pl.Series, pl.Series]:
        if (fields := survival_fields(y)) is not None:
            check_consistent_length(range(n_rows), y)
            return pl.Series(fields[0], y[fields[0]]), pl.Series(
                fields[1], y[fields[1]], pl.Float64
            )
        if np.asarray(y).shape[1:] == (2,):
            raise InputError(
                "y has two columns, and nothing says which holds the events. Give a structured "
                'array, such as numpy.rec.fromarrays([events == 1, times], names="event,time").'
            )
        times = self._read_labels(y, n_rows).astype(np.float64)
        warn(
            "y holds only times, so none is taken as censored. To say which are, give a structured "
            "array of events and times."
        )
        return pl.Series("event", np.ones(n_rows, np.bool_)), self._target(times, y)
