"""The bridge to R. It imports without R; `require` tells a test whether it can run."""

import os
from functools import cache
from typing import Any

import polars as pl
import pytest


def require(package: str, function: str | None = None) -> None:
    """Skip the test unless R has `package`, and `function` in it.

    A package listed in POLARS_TSP_REQUIRE_R (comma-separated) fails the test if it is absent.
    An installed version that lacks `function` always skips.
    """
    required = os.environ.get("POLARS_TSP_REQUIRE_R", "").replace(",", " ").split()
    if package in required and (reason := why_absent(package)):
        pytest.fail(f"{reason}, and POLARS_TSP_REQUIRE_R lists {package}", pytrace=False)
    if reason := why_absent(package, function):
        pytest.skip(reason)


@cache
def why_absent(package: str, function: str | None = None) -> str | None:
    """Why `package`, or `function` in it, cannot be called; None if it can."""
    try:
        _objects()
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        return f"{package} is out of reach: rpy2 cannot start R ({error})"
    if not run("function(package) requireNamespace(package, quietly = TRUE)", package)[0]:
        return f"the R package {package} is not installed"
    if function and function not in list(run("getNamespaceExports", package)):
        return f"{package} {version(package)} has no {function}"
    return None


def version(package: str) -> str:
    """The installed version of an R package; `base` gives R's own."""
    return str(run("function(package) as.character(packageVersion(package))", package)[0])


def run(function: str, *arguments: object, **options: object) -> Any:
    """Call the R function with this name or source. Frames, Series and None are converted.

    For example `run("praznik::MIM", frame, series, k=3)`, or `run("function(n) runif(n)", 2)`.
    """
    return _function(function)(
        *map(to_r, arguments), **{name: to_r(value) for name, value in options.items()}
    )


def to_r(value: object) -> Any:
    """A frame as a data frame, a Series as a vector, None as NULL. rpy2 converts the rest."""
    if isinstance(value, pl.DataFrame):
        columns = _function("list")(*map(_vector, value))
        return _function("list2DF")(_function("setNames")(columns, _strings(value.columns)))
    if isinstance(value, pl.Series):
        return _vector(value)
    return _objects().NULL if value is None else value


def named(vector: Any) -> dict[str, float]:
    """A named numeric vector, in order. NA reads as NaN."""
    return dict(zip(vector.names, vector, strict=True)) if len(vector) else {}


def _vector(column: pl.Series) -> Any:
    """Null becomes NA and NaN stays NaN. Text becomes a factor, with an Enum's levels or sorted."""
    if isinstance(column.dtype, pl.String | pl.Categorical):
        text = column.cast(pl.String)
        column = text.cast(pl.Enum(text.drop_nulls().unique().sort()))
    if isinstance(column.dtype, pl.Enum):
        factor = _function("function(codes, levels) factor(levels[codes + 1], levels)")
        return factor(_vector(column.to_physical()), _strings(column.dtype.categories.to_list()))
    objects = _objects()
    if column.dtype == pl.Boolean:
        vector, missing = objects.BoolVector, objects.NA_Logical
    elif column.dtype.is_integer():
        vector, missing = objects.IntVector, objects.NA_Integer
    else:
        vector, missing = objects.FloatVector, objects.NA_Real
    return vector([missing if cell is None else cell for cell in column.to_list()])


def _strings(texts: list[str]) -> Any:
    return _objects().StrVector(texts)


@cache
def _function(source: str) -> Any:
    return _objects().r(source)


def _objects() -> Any:
    """rpy2's R objects. The first import starts R."""
    import rpy2.robjects

    return rpy2.robjects
