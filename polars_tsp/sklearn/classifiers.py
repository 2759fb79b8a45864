"""Signatures as classifiers."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from polars_tsp import signature
from polars_tsp._core.errors import ref, warn
from polars_tsp.pairs.options import Pairs
from polars_tsp.signature.fitting import NoRulesError
from polars_tsp.signature.model_options import Calling, Sizes, VoteTies
from polars_tsp.signature.models.registry import MODELS
from polars_tsp.signature.options import FitOptions
from polars_tsp.signature.predictions import UNDECIDED, Predictions
from polars_tsp.signature.samples import NewSamples
from polars_tsp.sklearn.base import FrameEstimator
from polars_tsp.study.options import Depth

_NUDGE = 1e-9


@dataclass(eq=False, repr=False)
class _SignatureClassifier(ClassifierMixin, FrameEstimator):  # type: ignore[misc]
    _model: ClassVar[str]

    k: Sizes = None
    _: KW_ONLY
    pairs: Pairs | None = None
    disjoint: bool = FitOptions.disjoint
    depth: Depth = FitOptions.depth
    seed: int | None = None
    fallback: object = None
    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The checks' two columns make one pair, whose order cannot tell their blobs apart.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Search the pairs, and learn from the best."""
        values, labels = self._read_training(X, y)
        check_classification_targets(labels)
        table, target = self._labelled(values, labels, y)
        self.classes_, self._first_seen = np.unique(labels, return_index=True)
        options = self.get_params()
        del options["fallback"]
        Calling(min_probability=options.pop("min_probability", None))
        try:
            self.signature_ = signature.fit(
                table, target, model=self._model, task="classification", progress=False, **options
            )
        except NoRulesError as error:  # One such fold must not end a cross-validation.
            warn(error.template)
            classes = tuple(self.classes_.tolist())
            self.signature_ = MODELS[self._model](target=target, classes=classes, rules=())
        self.pairs_ = self.signature_.pairs
        return self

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
        """By `classes_`, of which the signature may have left out a tiny one."""
        check_is_fitted(self)
        fitted, genes = self.signature_, self.signature_.genes
        values = NewSamples.of(self._read_new(X), genes).values
        predicted = fitted.predict_arrays(values, getattr(self, "min_probability", None))
        known = self.classes_.tolist()
        return predicted.widened(np.array([known.index(c) for c in fitted.classes]), len(known))


@dataclass(eq=False, repr=False, kw_only=True)
class PanelClassifier(_SignatureClassifier):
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

    _model = "panel"

    min_probability: float | None = None

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Rows × classes, for classes of equal frequency. Without evidence, all are equal."""
        return np.nan_to_num(self._predictions(X).scores, nan=1 / len(self.classes_))


@dataclass(eq=False, repr=False, kw_only=True)
class KTSPClassifier(_SignatureClassifier):
    """The vote of k pairs: `PanelClassifier`'s counterpart for `model="votes"`.

    >>> X, y = np.array([[1, 4], [2, 6], [3, 5], [7, 4], [8, 6], [9, 5]]), list("aaabbb")
    >>> KTSPClassifier().fit(X, y).signature_.in_words()
    ['If x0 > x1, vote for b; if less, for a.']
    """

    _model = "votes"

    ties: VoteTies = FitOptions.ties

    def _predictions(self, X: Any) -> Predictions:
        """scikit-learn expects a label of an exact tie: `fallback`, or else `y`'s first class."""
        predicted = super()._predictions(X)
        order = np.argsort(self._first_seen)
        shares = np.nan_to_num(predicted.scores[:, order])
        tied = (predicted.winners == UNDECIDED) & shares.any(axis=1) & (self.fallback is None)
        return replace(
            predicted, winners=np.where(tied, order[shares.argmax(axis=1)], predicted.winners)
        )

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The votes for the second class less half of those cast: votes − k/2 if none abstain.

        For more classes, rows × classes: the share of votes in favour, less 1/2, or −1 for a class
        whose rules all abstain. A row without a call gets 0, and the winner of a tie a little more.
        """
        predicted = self._predictions(X)
        leads = np.nan_to_num(predicted.scores - 0.5, nan=-1)
        best = leads == leads.max(axis=1, keepdims=True)
        won = predicted.winners[:, None] == np.arange(len(self.classes_))
        leads += _NUDGE * (won & (best.sum(axis=1, keepdims=True) > 1))
        leads[predicted.winners == UNDECIDED] = 0
        if len(self.classes_) > 2:
            return np.asarray(leads)
        return np.asarray(
            ((leads[:, 1] - leads[:, 0]) / 2 * predicted.counts.get("n_voted", 0)).round(12)
        )
