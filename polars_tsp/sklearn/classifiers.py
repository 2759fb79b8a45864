"""Signatures as classifiers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from polars_tsp._core.errors import ref, warn
from polars_tsp.signature.model_options import Calling, VoteTies
from polars_tsp.signature.options import FitOptions
from polars_tsp.signature.predictions import UNDECIDED, Predictions
from polars_tsp.sklearn.signatures import LinearEstimator, SignatureEstimator

_NUDGE = 1e-9


@dataclass(eq=False, repr=False, kw_only=True)
class _SignatureClassifier(ClassifierMixin, SignatureEstimator):  # type: ignore[misc]
    positive: object = None
    fallback: object = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The checks' two columns make one pair, whose order cannot tell their blobs apart.
        tags.classifier_tags.poor_score = True
        return tags

    def _outcome(self, y: Any, n_rows: int) -> dict[str, Any]:
        Calling(min_probability=getattr(self, "min_probability", None))
        check_classification_targets(labels := self._read_labels(y, n_rows))
        self.classes_, self._first_seen = np.unique(labels, return_index=True)
        return {"target": self._target(labels, y), "task": "classification"}

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class."""
        predicted = self._predictions(X)
        labels, undecided = self.classes_[predicted.winners], predicted.winners == UNDECIDED
        if not undecided.any():
            return np.asarray(labels)
        fallback = self.fallback
        if fallback is None:
            fallback = np.nan if labels.dtype.kind in "iuf" else None
            warn(
                f"There is no call for {undecided.sum():,} of {len(labels):,} rows "
                f"({predicted.reasons[undecided][0]}), so their prediction is {fallback}. "
                f"Set {ref('fallback')} to give them a label."
            )
        mixed = isinstance(fallback, str) != (labels.dtype.kind == "U")
        return np.where(undecided, np.array(fallback, dtype=object if mixed else None), labels)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of right predictions."""
        predicted, actual = self.predict(X), column_or_1d(y)
        check_consistent_length(predicted, actual, sample_weight)
        return float(np.average(predicted == actual, weights=sample_weight))

    def _predictions(self, X: Any) -> Predictions:
        """By `classes_`, of which the signature may have left out a tiny one.

        scikit-learn expects a label of an exact tie: `fallback`, or else `y`'s first class.
        """
        predicted = super()._predictions(X).widened(self._positions(), len(self.classes_))
        order = np.argsort(self._first_seen)
        shares = np.nan_to_num(predicted.scores[:, order])
        is_sure = shares.max(axis=1) >= (getattr(self, "min_probability", None) or 0)
        tied = (predicted.winners == UNDECIDED) & shares.any(axis=1) & is_sure
        winners = np.where(tied, order[shares.argmax(axis=1)], predicted.winners)
        return replace(predicted, winners=winners) if self.fallback is None else predicted

    def _positions(self) -> NDArray[np.int64]:
        known = self.classes_.tolist()
        return np.array([known.index(label) for label in self.signature_.classes])


@dataclass(eq=False, repr=False, kw_only=True)
class PanelClassifier(_SignatureClassifier, LinearEstimator):
    """`polars_tsp.signature.fit` as an estimator, with its options and `predict`'s.

    Args:
        fallback: The label for a row without a call. By default such a row gets no class (NaN
            among numbers, else None), with a warning, and `score` counts it as an error.

    Attributes:
        signature_: The `Signature`, to print or save.
        pairs_: Its pairs, as `a, b, favours, score`.
        classes_: The sorted labels.

    >>> X, y = np.array([[1, 4], [2, 6], [3, 5], [7, 4], [8, 6], [9, 5]]), list("aaabbb")
    >>> PanelClassifier().fit(X, y).predict([[0.1, 0.2], [900, 800]]).tolist()
    ['a', 'b']
    """

    min_probability: float | None = None

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Rows × classes, for classes of equal frequency. Without evidence, all are equal."""
        predicted = self._predictions(X)
        chances = np.nan_to_num(predicted.scores, nan=1 / len(self.classes_))
        chances += _NUDGE * _won_ties(chances, predicted)
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The log odds of the second class, or for more classes, rows × their log probabilities."""
        logs = np.log(self.predict_proba(X).clip(min=np.finfo(np.float64).tiny))
        return np.asarray(logs if len(self.classes_) > 2 else logs[:, 1] - logs[:, 0])

    @property
    def coef_(self) -> NDArray[np.float64]:
        """Classes × columns of `X`: the weights of the ranks. Two classes share one row."""
        own = self._weights()
        weights = np.zeros((len(self.classes_), own.shape[1]))
        weights[self._positions()] = own
        return weights if len(weights) > 2 else weights[1:] - weights[:1]


@dataclass(eq=False, repr=False, kw_only=True)
class KTSPClassifier(_SignatureClassifier):
    """The vote of k pairs: `PanelClassifier`'s counterpart for `model="votes"`.

    >>> X, y = np.array([[1, 4], [2, 6], [3, 5], [7, 4], [8, 6], [9, 5]]), list("aaabbb")
    >>> KTSPClassifier().fit(X, y).signature_.in_words()
    ['If x0 > x1, vote for b; if less, for a.']
    """

    ties: VoteTies = FitOptions.ties

    def _options(self, *own: str) -> dict[str, Any]:
        return super()._options(*own) | {"model": "votes"}

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The votes for the second class less half of those cast: votes − k/2 if none abstain.

        For more classes, rows × classes: the share of votes in favour, less 1/2, or −1 for a class
        whose rules all abstain. A row without a call gets 0, and the winner of a tie a little more.
        """
        predicted = self._predictions(X)
        leads = np.nan_to_num(predicted.scores - 0.5, nan=-1)
        leads += _NUDGE * _won_ties(leads, predicted)
        leads[predicted.winners == UNDECIDED] = 0
        if len(self.classes_) > 2:
            return np.asarray(leads)
        return np.asarray(
            ((leads[:, 1] - leads[:, 0]) / 2 * predicted.counts.get("n_voted", 0)).round(12)
        )


def _won_ties(scores: NDArray[np.float64], predicted: Predictions) -> NDArray[np.bool_]:
    """Rows × classes: the winners whose score is no higher than another's."""
    best = scores == scores.max(axis=1, keepdims=True)
    won = predicted.winners[:, None] == np.arange(scores.shape[1])
    return np.asarray(won & (best.sum(axis=1, keepdims=True) > 1))
