"""Signatures as classifiers."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from polars_tsp import signature
from polars_tsp.errors import ref, warn
from polars_tsp.pairs.options import Pairs
from polars_tsp.signature.options import Sizes
from polars_tsp.signature.studies import NoRulesError
from polars_tsp.signature.voting import UNDECIDED, Tally
from polars_tsp.sklearn.base import FrameEstimator
from polars_tsp.study.options import Depth


class KTSPClassifier(ClassifierMixin, FrameEstimator):  # type: ignore[misc]
    """The vote of k pairs: `polars_tsp.signature.fit` as an estimator, with its options.

    Args:
        fallback: The label for a row in which no rule can vote. By default such a row gets no
            class (NaN among numbers, else None), with a warning, and `score` counts it as an error.

    Attributes:
        signature_: The `Signature`, to print or save.
        pairs_: Its rules, as `a, b, favours, score`.
        classes_: The sorted labels.

    >>> X, y = np.array([[1, 4], [2, 6], [3, 5], [7, 4], [8, 6], [9, 5]]), list("aaabbb")
    >>> model = KTSPClassifier().fit(X, y)
    >>> model.predict([[0.1, 0.2], [900, 800]]).tolist(), model.signature_.in_words()
    (['a', 'b'], ['If x0 > x1, vote for b; otherwise for a.'])
    """

    def __init__(
        self,
        k: Sizes = None,
        *,
        pairs: Pairs | None = None,
        disjoint: bool = True,
        depth: Depth = "check",
        seed: int | None = None,
        fallback: object = None,
        threads: int | None = None,
    ) -> None:
        self.k = k
        self.pairs = pairs
        self.disjoint = disjoint
        self.depth = depth
        self.seed = seed
        self.fallback = fallback
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The checks' two columns make one pair, whose order cannot tell their blobs apart.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Search the pairs, and choose k."""
        values, labels = self._read_training(X, y)
        check_classification_targets(labels)
        options = {name: value for name, value in self.get_params().items() if name != "fallback"}
        table, target = self._labelled(values, labels, y)
        try:
            self.signature_ = signature.fit(
                table, target, task="classification", progress=False, **options
            )
        except NoRulesError as error:  # One such fold must not end a cross-validation.
            warn(str(error))
            self.signature_ = signature.Signature(target, tuple(np.unique(labels).tolist()), ())
        self.pairs_ = self.signature_.pairs
        self.classes_ = np.array(self.signature_.classes, dtype=labels.dtype)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The votes for the second class less half of those cast: votes − k/2 if none abstain.

        For more classes, rows × classes: the share of votes in favour, less 1/2. A class
        whose rules all abstain gets −1, or 0 in a row that has no prediction.
        """
        tally = self._tally(X)
        if len(self.classes_) > 2:
            # A class without a voting rule must not outrank one that has the vote.
            unheard = np.where(tally.winners == UNDECIDED, 0.0, -1.0)[:, None]
            return np.where(tally.voted > 0, tally.shares - 0.5, unheard)
        return tally.votes[:, 1] - tally.n_voted / 2

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class. A tie goes to the earlier of `classes_`."""
        winners = self._tally(X).winners
        labels, undecided = self.classes_[winners], winners == UNDECIDED
        if not undecided.any():
            return np.asarray(labels)
        fallback = self.fallback
        if fallback is None:
            fallback = np.nan if labels.dtype.kind in "iuf" else None
            warn(
                f"Too few rules can vote in {undecided.sum():,} of {len(labels):,} rows, so their "
                f"prediction is {fallback}. Set {ref('fallback')} to give them a label."
            )
        mixed = isinstance(fallback, str) != (labels.dtype.kind == "U")
        return np.where(undecided, np.array(fallback, dtype=object if mixed else None), labels)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of right predictions."""
        predicted, actual = self.predict(X), column_or_1d(y)
        check_consistent_length(predicted, actual, sample_weight)
        return float(np.average(predicted == actual, weights=sample_weight))

    def _tally(self, X: Any) -> Tally:
        check_is_fitted(self)
        return self.signature_.tally(self._read_new(X, self.signature_.genes))
