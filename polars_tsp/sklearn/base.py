"""What the estimators share."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from polars_tsp._core.checks import must_be
from polars_tsp._core.errors import InputError
from polars_tsp.data.anndata import is_anndata
from polars_tsp.data.arrays import survival_fields
from polars_tsp.data.convert import collect, convert, from_matrix, numbered_names
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.names import unused_name
from polars_tsp.data.options import ValueOptions
from polars_tsp.study.options import Depth, StudyOptions

_NUMBERS = {"dtype": "numeric", "ensure_all_finite": False, "accept_sparse": "csr"}
_SEEDS = 2**31


@dataclass(eq=False, repr=False, kw_only=True)
class FrameEstimator(BaseEstimator):  # type: ignore[misc]
    """Turns scikit-learn's input and parameters into those that the rest of the package takes."""

    _least_features: ClassVar[int] = 1

    n_jobs: int | None = -1
    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _options(self, *own: str) -> dict[str, Any]:
        """The parameters under the package's names, but for the estimator's `own`."""
        options = {n: v for n, v in self.get_params(deep=False).items() if n not in own}
        threads = _threads(options.pop("n_jobs"))
        if options["threads"] is None:
            options["threads"] = threads
        if "random_state" in options:
            state = options.pop("random_state")
            if options.get("seed") is None:
                options["seed"] = _seed(state)
        return options | {"progress": False}

    def _read_training(self, X: Any, y: Any) -> Dataset:
        """`X` as a table. It sets `n_features_in_`, and `feature_names_in_` if there are names."""
        X = with_text_names(X)
        validate_data(self, X, y, skip_check_array=True)
        if is_anndata(X):
            data = convert(X, self._reading())
            self.feature_names_in_ = np.array(data.names, dtype=object)
            self.n_features_in_ = len(data.names)
        elif isinstance(X, pl.DataFrame) or _has_text(X):
            data = convert(X)
        else:
            least = {"ensure_min_samples": 2, "ensure_min_features": self._least_features}
            data = self._from_numbers(validate_data(self, X, **least, **_NUMBERS), X)
        return data

    def _read_labels(self, y: Any, n_rows: int) -> NDArray[Any]:
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_consistent_length(range(n_rows), labels)
        return np.asarray(labels)

    def _read_target(self, y: Any, n_rows: int) -> Any:
        return y if survival_fields(y) else self._target(self._read_labels(y, n_rows), y)

    def _target(self, labels: NDArray[Any], y: Any) -> pl.Series:
        """Named as `y` is, unless a column of `X` has that name."""
        given = getattr(y, "name", None)
        name = unused_name(given if given and isinstance(given, str) else "y", self._names())
        return pl.Series(name, labels.tolist())

    def _names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return numbered_names(self.n_features_in_)

    def _reading(self) -> ValueOptions:
        return ValueOptions(**{n: getattr(self, n, None) for n in ValueOptions().as_dict()})

    def _from_numbers(self, values: Any, X: Any) -> Dataset:
        """A frame stays one, as the names of its columns may tell ids from measurements."""
        if not hasattr(self, "feature_names_in_"):
            return convert(values)
        if not (hasattr(X, "columns") and isinstance(values, np.ndarray)):
            return from_matrix(values, self._names())
        # For thousands of columns, this is several times faster than `pl.DataFrame(values)`.
        rows = pl.Series(np.ascontiguousarray(values))
        return Dataset.of(rows.arr.to_struct(self._names()).struct.unnest())

    def _read_new(self, X: Any) -> Any:
        """Columns are found by name if both tables have names, and else by position."""
        X = with_text_names(X)
        names = list(getattr(X, "columns", [None]))
        is_named = is_anndata(X) or all(isinstance(name, str) for name in names)
        if hasattr(self, "feature_names_in_") and is_named:
            if not hasattr(X, "iloc") or _has_text(X) or not X.columns.is_unique:
                return X
            return from_matrix(X.to_numpy(float, na_value=np.nan), names)
        if is_anndata(X):
            raise InputError("This was fitted on columns without names. Pass the AnnData's X.")
        return from_matrix(validate_data(self, X, reset=False, **_NUMBERS), self._names())


@dataclass(eq=False, repr=False, kw_only=True)
class PairEstimator(FrameEstimator):
    """One that searches pairs. With metadata routing, it asks for the design unless told not to."""

    __metadata_request__fit: ClassVar = {"groups": True, "strata": True, "covariates": True}
    _least_features = 2

    depth: Depth = StudyOptions.depth
    min_detected: float | None = None
    most_variable: int | None = None
    units: str | None = None
    layer: str | None = None
    use_raw: bool | None = None
    gene_symbols: str | None = None


def with_text_names(X: Any) -> Any:
    """scikit-learn ignores names that are numbers, such as Entrez ids, and goes by position."""
    if isinstance(X, pl.LazyFrame) or hasattr(X, "column_names"):
        return collect(X)
    names = list(getattr(X, "columns", ()))
    if all(isinstance(name, str) for name in names) or names == list(range(len(names))):
        return X
    return X.rename(columns=str)


def _has_text(X: Any) -> bool:
    """Whether a pandas frame with names has a column that is no number."""
    is_named = hasattr(X, "iloc") and all(
        isinstance(name, str) for name in getattr(X, "columns", [0])
    )
    return is_named and any(dtype.kind not in "biuf" for dtype in set(X.dtypes))


def _threads(n_jobs: Any) -> int | None:
    from joblib import effective_n_jobs  # type: ignore[import-untyped]

    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise must_be("n_jobs", "None, or a whole number other than 0", n_jobs)
    return None if n_jobs == -1 else int(effective_n_jobs(n_jobs))


def _seed(random_state: Any) -> int:
    """A whole number is the `seed` of that number, so that both interfaces draw alike."""
    generator = check_random_state(random_state)
    is_number = isinstance(random_state, Integral)
    return int(random_state) % _SEEDS if is_number else int(generator.randint(_SEEDS - 1))
