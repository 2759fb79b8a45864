"""The best pairs as columns."""

import statistics
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from polars_tsp._core.errors import OptionError
from polars_tsp.data.columns import require_column
from polars_tsp.data.convert import convert
from polars_tsp.data.options import Task
from polars_tsp.screening.frames import rank_study
from polars_tsp.screening.options import RankOptions
from polars_tsp.search.top_k import TieBreak
from polars_tsp.signature.samples import NewSamples
from polars_tsp.sklearn.base import PairEstimator
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare


@dataclass(eq=False, repr=False)
class TopScoringPairs(TransformerMixin, PairEstimator):  # type: ignore[misc]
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
    random_state: Any = 0

    def fit(
        self, X: Any, y: Any, groups: Any = None, strata: Any = None, covariates: Any = None
    ) -> Self:
        """Search all pairs of columns. `y` may be scikit-survival's structured array.

        The design is as for `rank`: arrays, or the names of columns in `X` or its `obs`.
        """
        data, options = self._read_training(X, y), self._options()
        y = self._read_target(y, data.X.shape[0])
        preparing = {name: options.pop(name) for name in ("depth", "seed")}
        design = {"groups": groups, "strata": strata, "covariates": covariates}
        data, ranking = RankOptions.of_call(data, y, **options, **design)
        study = prepare(
            data, ranking.part(StudyOptions, **preparing), permuted=False, constants=True
        )
        self.pairs_ = rank_study(study, replace(ranking, min_detected=None, most_variable=None))
        names = list(dict.fromkeys([*self.pairs_["a"], *self.pairs_["b"]]))
        self._scales = dict.fromkeys(names, (0.0, 1.0))
        if self.scale:
            columns = NewSamples.of(data, names, self._reading()).values.T
            self._scales = dict(zip(names, map(_centre_and_spread, columns), strict=True))
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Rows × pairs."""
        check_is_fitted(self)
        table, names = self._read_new(X), list(self._scales)
        table = convert(table, self._reading(), needed=names)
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
