"""Relief and the information selectors as scikit-learn's feature selectors."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from polars_tsp import relief
from polars_tsp._core.checks import whole_number
from polars_tsp.data.anndata import is_anndata
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.frames import is_nominal
from polars_tsp.data.options import Task
from polars_tsp.information import Method
from polars_tsp.information.frames import pick
from polars_tsp.information.greedy import best_first
from polars_tsp.information.measures import SCORES
from polars_tsp.information.options import SelectOptions, Variables
from polars_tsp.information.variables import Coded
from polars_tsp.relief import EstimatorName, ReliefOptions, Ties
from polars_tsp.sklearn.base import FrameEstimator, with_text_names


class _Selector(SelectorMixin, FrameEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any) -> Self:
        """Score the columns, and choose up to `k`. Text columns are not scored, and stay."""
        X = with_text_names(X)
        data, names = self._read_training(X, y), self._names()
        target = self._read_target(y, data.X.shape[0])
        schema = data.X.schema if data.X.is_frame else {}
        text = {name for name, dtype in schema.items() if is_nominal(dtype)}
        self._is_text = np.array([name in text for name in names])
        scored, scores = np.flatnonzero(~self._is_text), np.full(len(names), np.nan)
        features = [names[position] for position in scored.tolist()]
        scores[scored], chosen = self._choose(data, target, features, X)
        self.selection_ = scored[chosen]
        self.feature_importances_ = np.nan_to_num(scores)
        self._above_least = np.nan_to_num(scores - np.fmin.reduce(scores))
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns. Named ones may come in any order."""
        check_is_fitted(self)
        X, names = with_text_names(X), self._names()
        if is_anndata(X):
            return X[:, self.get_feature_names_out().tolist()].copy()
        given = list(getattr(X, "columns", ()))
        if given != names and len(given) == len(names) and set(given) == set(names):
            at = {name: position for position, name in enumerate(given)}
            X = _safe_indexing(X, [at[name] for name in names], axis=1)
        return super().transform(X)

    @property
    def coef_(self) -> NDArray[np.float64]:
        """The scores less the lowest. `RFE` and `SelectFromModel` read this, and ignore signs."""
        check_is_fitted(self)
        return np.asarray(self._above_least)

    @abstractmethod
    def _choose(
        self, table: Dataset, target: pl.Series, features: list[str], X: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """Each column's score or NaN, and the chosen ones."""

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.asarray(np.isin(np.arange(self.n_features_in_), self.selection_) | self._is_text)


@dataclass(eq=False, repr=False)
class ReliefSelector(_Selector):
    """The `k` columns with the highest `relief.score`, whose options it has.

    `tuning` holds those that are no parameters here. Inside `RFE` it gives TuRF.

    Attributes:
        feature_importances_: A score for each column of `X`; 0 for one that has none.
        selection_: The positions of the chosen columns, best first.

    >>> X = pl.DataFrame({"b": [1, 5, 9, 3] * 10, "a": range(40)})
    >>> ReliefSelector(k=1).fit(X, ["n"] * 20 + ["p"] * 20).get_feature_names_out().tolist()
    ['a']
    """

    k: int = 10
    _: KW_ONLY
    estimator: EstimatorName | None = None
    k_nearest_equal: int = ReliefOptions.k_nearest_equal
    k_nearest_exp_rank: int = ReliefOptions.k_nearest_exp_rank
    relief_iterations: int = ReliefOptions.relief_iterations
    ties: Ties = ReliefOptions.ties
    tuning: dict[str, Any] | None = None
    task: Task | None = None
    random_state: Any = None
    seed: int | None = None

    def _choose(
        self, table: Dataset, target: pl.Series, features: list[str], X: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        options = self._options()
        k, tuning = whole_number("k", options.pop("k"), least=1), options.pop("tuning") or {}
        found = relief.score(table, target, features, **options | tuning)
        by_name = dict(found.rows())
        scores = np.array([by_name.get(name) for name in features], np.float64)
        return scores, best_first(scores)[:k]


@dataclass(eq=False, repr=False)
class InformationSelector(_Selector):
    """The columns that `mi.select` picks, with its options. They can be fewer than `k`.

    Attributes:
        feature_importances_: Each column's own mutual information with `y`.
        selection_: The positions of the chosen columns, in order of selection.

    >>> X = pl.DataFrame({"q": [1, 2, 3] * 2, "p": [1, 1, 1, 0, 0, 0]})
    >>> InformationSelector(k=1, method="JMI").fit(X, list("aaabbb")).get_support().tolist()
    [False, True]
    """

    k: int = 10
    _: KW_ONLY
    method: Method = "MIM"
    positive: bool = False
    task: Task | None = None

    def _choose(
        self, table: Dataset, target: pl.Series, features: list[str], X: Any
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        table, options = SelectOptions.of_call(
            _with_whole_numbers(table, X), target, features, **self._options()
        )
        coded = Coded.of(table, options.part(Variables))
        picks = np.array(list(pick(coded, options)), np.intp)
        return SCORES["mi"].on(coded.features, coded.known, options.runner), picks


def _with_whole_numbers(table: Dataset, X: Any) -> Source:
    """scikit-learn gives a pandas frame one type, and integers of few values are categories."""
    if not (hasattr(X, "iloc") and table.is_whole_frame and table.X.shape == X.shape):
        return table
    if not (whole := list(compress(table.names, [dtype.kind in "iu" for dtype in X.dtypes]))):
        return table
    columns = table.frame().to_dict()
    return pl.DataFrame(columns | {n: columns[n].cast(pl.Int64, strict=False) for n in whole})
