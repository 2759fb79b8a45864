"""The best pairs as columns."""

import statistics
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from polars_tsp._core.errors import OptionError
from polars_tsp.data.columns import require_column
from polars_tsp.data.options import Task
from polars_tsp.screening.frames import rank_study
from polars_tsp.screening.options import RankOptions
from polars_tsp.search.top_k import TieBreak
from polars_tsp.signature.samples import NewSamples
from polars_tsp.sklearn.base import FrameEstimator
from polars_tsp.study.options import Depth, StudyOptions
from polars_tsp.study.prepare import prepare


@dataclass(eq=False, repr=False)
class TopScoringPairs(TransformerMixin, FrameEstimator):  # type: ignore[misc]
    """One column for each pair that `rank` picks: 1 where a ≥ b, else 0, and NaN if missing.

    The options are those of `rank`. `scale` applies the training rows' means and spreads.
    `depth` is as in `screen`.

    Attributes:
        pairs_: `rank`'s table of the chosen pairs.

    >>> import polars as pl
    >>> X, y = pl.DataFrame({"p": [1, 2, 3, 7, 8, 9], "q": [5] * 6}), list("aaabbb")
    >>> pairs = TopScoringPairs().set_output(transform="polars").fit(X, y)
    >>> pairs.transform(X[2:4]).to_dict(as_series=False)
    {'p__q': [0.0, 1.0]}
    """

    k: int = 20
    _: KW_ONLY
    disjoint: bool = False
    both_orders: bool = False
    tie_break: TieBreak = "margin"
    scale: bool = False
    sep: str = "__"
    task: Task | None = None
    depth: Depth = StudyOptions.depth
    threads: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Search all pairs of columns."""
        values, labels = self._read_training(X, y)
        table, target = self._labelled(values, labels, y)
        options = self.get_params()
        preparing = StudyOptions(target, task=self.task, depth=options.pop("depth"), seed=0)
        ranking = RankOptions(target, progress=False, **options)
        self.pairs_ = rank_study(prepare(table, preparing, permuted=False, constants=True), ranking)
        names = list(dict.fromkeys([*self.pairs_["a"], *self.pairs_["b"]]))
        columns = NewSamples.of(table, names).values.T
        self._scales = {
            name: _centre_and_spread(column) if self.scale else (0.0, 1.0)
            for name, column in zip(names, columns, strict=True)
        }
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Rows × pairs."""
        check_is_fitted(self)
        table, names = self._read_new(X), list(self._scales)
        columns = set(table.names)
        for name in names:
            require_column(columns, name, "a feature in fit")
        centres, spreads = np.reshape(list(self._scales.values()), (-1, 2)).T
        scaled = (NewSamples.of(table, names).values - centres) / spreads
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


def _centre_and_spread(column: NDArray[np.float64]) -> tuple[float, float]:
    """From exact sums, so that columns with the same values in another order still tie."""
    values = column[~np.isnan(column)].tolist()
    return statistics.mean(values), statistics.stdev(values)
