"""What the estimators share."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import (
    check_array,
    validate_data,
)

_NUMBERS = {"dtype": np.float64, "ensure_all_finite": False}


class FrameEstimator(BaseEstimator):  # type: ignore[misc]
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
