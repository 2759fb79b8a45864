"""What the estimators share."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from polars_tsp.data.convert import collect, convert, from_matrix
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.names import unused_name

_NUMBERS = {"dtype": [np.float64, np.float32], "ensure_all_finite": False, "accept_sparse": "csr"}


class FrameEstimator(BaseEstimator):  # type: ignore[misc]
    """Turns scikit-learn's input into the `Dataset` that the rest of the package takes."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _read_training(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        """`X` as a dense or sparse matrix, and `y` as an array."""
        values, labels = validate_data(
            self, with_text_names(X), y, ensure_min_samples=2, ensure_min_features=2, **_NUMBERS
        )
        return values, labels

    def _labelled(self, values: Any, labels: NDArray[Any], y: Any) -> tuple[Dataset, str]:
        """The training table, and the name of its target."""
        names, given = self._names(), getattr(y, "name", None)
        target = unused_name(given if given and isinstance(given, str) else "y", names)
        obs = pl.Series(target, labels.tolist()).to_frame()
        if not isinstance(values, np.ndarray):
            return from_matrix(values, names, obs), target
        # For thousands of columns, this is several times faster than `pl.DataFrame(values)`.
        frame = pl.Series(np.ascontiguousarray(values)).arr.to_struct(names).struct.unnest()
        return Dataset.of(frame.hstack(obs)), target

    def _names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{position}" for position in range(self.n_features_in_)]

    def _read_new(self, X: Any) -> Dataset:
        """Columns are found by name if both tables have names, and else by position."""
        X = with_text_names(X)
        names = list(getattr(X, "columns", [None]))
        if hasattr(self, "feature_names_in_") and all(isinstance(name, str) for name in names):
            return convert(X)
        return from_matrix(validate_data(self, X, reset=False, **_NUMBERS), self._names())


def with_text_names(X: Any) -> Any:
    """scikit-learn ignores names that are numbers, such as Entrez ids, and goes by position."""
    if isinstance(X, pl.LazyFrame) or hasattr(X, "column_names"):
        return collect(X)
    names = list(getattr(X, "columns", ()))
    if all(isinstance(name, str) for name in names) or names == list(range(len(names))):
        return X
    return X.rename(columns=str)
