"""What the estimators that fit a signature share."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from polars_tsp import signature
from polars_tsp._core.checks import one_of
from polars_tsp._core.errors import warn
from polars_tsp.pairs.options import Pairs
from polars_tsp.signature.base import Signature
from polars_tsp.signature.fitting import NoRulesError
from polars_tsp.signature.model_options import Sizes
from polars_tsp.signature.models.registry import MODELS
from polars_tsp.signature.options import FitOptions
from polars_tsp.signature.platform import Platform
from polars_tsp.signature.predictions import Predictions
from polars_tsp.sklearn.base import PairEstimator


@dataclass(eq=False, repr=False)
class SignatureEstimator(PairEstimator):
    k: Sizes = None
    _: KW_ONLY
    pairs: Pairs | None = None
    platform: Platform | None = None
    disjoint: bool = FitOptions.disjoint
    random_state: Any = None
    seed: int | None = None

    def fit(
        self, X: Any, y: Any, groups: Any = None, strata: Any = None, covariates: Any = None
    ) -> Self:
        """Search the pairs, and learn from the best.

        The design is as for `signature.fit`: arrays, or the names of columns in `X` or its `obs`.
        """
        data = self._read_training(X, y)
        options = self._options("fallback", "min_probability") | self._outcome(y, data.X.shape[0])
        design = {"groups": groups, "strata": strata, "covariates": covariates}
        try:
            self.signature_: Signature = signature.fit(data, **options, **design)
        except NoRulesError as error:  # One such fold must not end a cross-validation.
            warn(error.template)
            self.signature_ = MODELS[options["model"]](
                target=options["target"].name,
                task="survival" if "event" in options else options["task"],
                classes=tuple(np.asarray(getattr(self, "classes_", ())).tolist()),
                rules=(),
            )
        self.pairs_ = self.signature_.pairs
        return self

    @abstractmethod
    def _outcome(self, y: Any, n_rows: int) -> dict[str, Any]:
        """The options of `fit` that say what is learnt."""

    def _predictions(self, X: Any) -> Predictions:
        check_is_fitted(self)
        values = self.signature_.read(self._read_new(X), self._reading()).values
        return self.signature_.predict_arrays(values, getattr(self, "min_probability", None))


@dataclass(eq=False, repr=False, kw_only=True)
class LinearEstimator(SignatureEstimator):
    """One whose signature is a weighted sum."""

    model: Literal["panel", "pairs"] = "panel"

    def _options(self, *own: str) -> dict[str, Any]:
        one_of("model", self.model, ("panel", "pairs"))
        return super()._options(*own)

    def _weights(self) -> NDArray[np.float64]:
        """The signature's classes, or else one row, × the columns of `X`."""
        check_is_fitted(self)
        fitted, at = self.signature_, {name: place for place, name in enumerate(self._names())}
        weights = np.zeros((len(at), len(fitted.classes) or 1))
        for entry in getattr(fitted, "panel", ()):
            weights[at[entry.gene]] = entry.weights
        for pair in getattr(fitted, "weighted_pairs", ()):
            weights[at[pair.a]] += pair.weights
            weights[at[pair.b]] -= pair.weights
        return weights.T
