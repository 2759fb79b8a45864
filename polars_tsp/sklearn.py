"""scikit-learn estimators, so that pairs are chosen inside each fold of a cross-validation.

Both take polars, pandas and numpy input that is all numbers; NaN and null are missing. If they
were fitted on named columns, they find them by name.
"""

import statistics
import warnings
from collections.abc import Collection
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp import signature
from polars_tsp._checks import one_of
from polars_tsp.errors import OptionError, TspWarning, ref, warn
from polars_tsp.pairs.choice import Pairs
from polars_tsp.screening import rank
from polars_tsp.search.picking import TieBreak
from polars_tsp.signature.samples import read_genes
from polars_tsp.signature.studies import NoRulesError
from polars_tsp.signature.training import Sizes
from polars_tsp.signature.voting import UNDECIDED, Tally
from polars_tsp.study.classes import classes_of
from polars_tsp.study.columns import require_column
from polars_tsp.study.depth import refuse_unequal_depth
from polars_tsp.study.options import Depth
from polars_tsp.study.target import Task, target_of

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError(
        "polars_tsp.sklearn needs scikit-learn 1.6 or later. "
        "Install it with: pip install 'polars-tsp[sklearn]'"
    ) from error

__all__ = ["KTSPClassifier", "TopScoringPairs"]

_NUMBERS = {"dtype": np.float64, "ensure_all_finite": False}


class _PairEstimator(BaseEstimator):  # type: ignore[misc]
    """Turns scikit-learn's input into the frames that the rest of the package takes."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _read_training(self, X: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[Any]]:
        values, labels = validate_data(
            self, _with_text_names(X), y, ensure_min_samples=2, ensure_min_features=2, **_NUMBERS
        )
        return values, labels

    def _names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{position}" for position in range(self.n_features_in_)]

    def _labelled(
        self, values: NDArray[np.float64], labels: NDArray[Any], y: Any
    ) -> tuple[pl.DataFrame, str]:
        """The training table, and the name of its target."""
        names, given = self._names(), getattr(y, "name", None)
        target = given if given and isinstance(given, str) else "y"
        while target in names:
            target += "_"
        return _frame(values, names).hstack([pl.Series(target, labels.tolist())]), target

    def _read_new(self, X: Any, wanted: Collection[str]) -> pl.DataFrame:
        """A frame that holds those of the `wanted` columns that `X` has."""
        X = _with_text_names(X)
        names = list(getattr(X, "columns", [None]))
        if not (hasattr(self, "feature_names_in_") and all(isinstance(n, str) for n in names)):
            return _frame(validate_data(self, X, reset=False, **_NUMBERS), self._names())
        if isinstance(X, pl.DataFrame):
            return X
        if present := [name for name in names if name in wanted]:
            return _frame(check_array(X[present], **_NUMBERS), present)
        return _frame(np.full(X.shape, np.nan), names)  # Its names explain why nothing votes.


class TopScoringPairs(TransformerMixin, _PairEstimator):  # type: ignore[misc]
    """One column for each pair that `rank` picks: 1 where a ≥ b, else 0, and NaN if missing.

    The options are those of `rank`. `scale` applies the training rows' means and spreads.
    `depth` is as in `screen`, without thinning.

    Attributes:
        pairs_: `rank`'s table of the chosen pairs.

    >>> X, y = pl.DataFrame({"p": [1, 2, 3, 7, 8, 9], "q": [5] * 6}), list("aaabbb")
    >>> pairs = TopScoringPairs().set_output(transform="polars").fit(X, y)
    >>> pairs.transform(X[2:4]).to_dict(as_series=False)
    {'p__q': [0.0, 1.0]}
    """

    def __init__(
        self,
        k: int = 20,
        *,
        disjoint: bool = False,
        both_orders: bool = False,
        tie_break: TieBreak = "margin",
        scale: bool = False,
        sep: str = "__",
        task: Task | None = None,
        depth: Literal["check", "keep"] = "check",
        threads: int | None = None,
    ) -> None:
        self.k = k
        self.disjoint = disjoint
        self.both_orders = both_orders
        self.tie_break = tie_break
        self.scale = scale
        self.sep = sep
        self.task = task
        self.depth = depth
        self.threads = threads

    def fit(self, X: Any, y: Any) -> Self:
        """Search all pairs of columns."""
        values, labels = self._read_training(X, y)
        table, target = self._labelled(values, labels, y)
        options = self.get_params()
        if one_of("depth", options.pop("depth"), ("check", "keep")) == "check":
            _refuse_unequal_depth(values, table[target], self.task)
        self.pairs_ = rank(table, target, progress=False, **options)
        self._scales = {
            name: _centre_and_spread(table[name]) if self.scale else (0.0, 1.0)
            for name in [*self.pairs_["a"], *self.pairs_["b"]]
        }
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Rows × pairs."""
        check_is_fitted(self)
        table, names = self._read_new(X, self._scales), list(self._scales)
        columns = dict.fromkeys(table.columns)
        for name in names:
            require_column(columns, name, "a feature in fit")
        centres, spreads = np.reshape(list(self._scales.values()), (-1, 2)).T
        scaled = (read_genes(table, names) - centres) / spreads
        a, b = (scaled[:, [names.index(name) for name in self.pairs_[end]]] for end in "ab")
        return np.where(np.isnan(a) | np.isnan(b), np.nan, a >= b)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Such as `a__b`. `input_features` names the columns of an array that had no names."""
        check_is_fitted(self)
        names = self._names()
        given = names if input_features is None else list(input_features)
        if hasattr(self, "feature_names_in_") and given != names:
            raise OptionError("input_features is not equal to feature_names_in_. Leave it out.")
        if len(given) != len(names):
            raise OptionError(
                f"input_features should have length equal to the {len(names):,} columns that "
                f"were fitted, not {len(given):,}. Give one name a column."
            )
        shown = dict(zip(names, given, strict=True))
        labels = [f"{shown[a]}{self.sep}{shown[b]}" for a, b in self.pairs_["a", "b"].rows()]
        return np.array(labels, dtype=object)


class KTSPClassifier(ClassifierMixin, _PairEstimator):  # type: ignore[misc]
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


def _refuse_unequal_depth(values: NDArray[np.float64], y: pl.Series, task: Task | None) -> None:
    with warnings.catch_warnings(action="ignore", category=TspWarning):  # `rank` gives them.
        target = target_of(y, task)
    labels, names = classes_of(target)
    remedy = 'Thin the counts to equal depth first, or pass depth="keep"'
    one_stratum = np.zeros(len(labels), np.int32)
    refuse_unequal_depth(values[target.present], labels, names, one_stratum, remedy)


def _with_text_names(X: Any) -> Any:
    """scikit-learn ignores names that are numbers, such as Entrez ids, and goes by position."""
    if isinstance(X, pl.LazyFrame):
        return X.collect()
    names = list(getattr(X, "columns", ()))
    if all(isinstance(name, str) for name in names) or names == list(range(len(names))):
        return X
    return X.rename(columns=str)


def _frame(values: NDArray[np.float64], names: list[str]) -> pl.DataFrame:
    """For thousands of columns, this is several times faster than `pl.DataFrame(values)`."""
    return pl.Series(np.ascontiguousarray(values)).arr.to_struct(names).struct.unnest()


def _centre_and_spread(column: pl.Series) -> tuple[float, float]:
    """From exact sums, so that columns with the same values in another order still tie."""
    values = column.drop_nans().to_list()
    return statistics.mean(values), statistics.stdev(values)
