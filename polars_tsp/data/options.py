"""The options that say which columns are what."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeAlias

import polars as pl

from polars_tsp._core.checks import must_be
from polars_tsp._core.options import Options, about, option
from polars_tsp.data.columns import Columns

Task: TypeAlias = Literal["classification", "regression"]


def columns_option(help: str) -> Any:
    """An option that takes names, a selector, or a frame with the column `feature`."""
    return option(None, help, kind=list[str], check=_columns)


def _columns(name: str, given: Any) -> Columns:
    if isinstance(given, pl.DataFrame):
        if "feature" not in given.columns:
            raise must_be(name, "names, or a frame with the column 'feature'", given.columns[:8])
        given = given["feature"]
    if isinstance(given, str | pl.Expr):
        return given
    if not isinstance(given, Iterable):
        raise must_be(name, "a column name, or several", given)
    return tuple(given)


def _column(name: str, given: object) -> str | pl.Expr:
    if not isinstance(given, str | pl.Expr):
        raise must_be(name, "a column name or an expression", type(given).__name__)
    return given


@dataclass(frozen=True)
class Roles(Options):
    """The target and the features."""

    target: str | pl.Expr = field(
        metadata=about("The column of classes or amounts.", check=_column)
    )
    features: Columns = columns_option("Use only these columns.")
    _: KW_ONLY
    exclude: Columns = columns_option("Columns to leave out.")
    layer: str | None = option(None, "The layer of AnnData to use in place of X.")


@dataclass(frozen=True, kw_only=True)
class Stratified(Options):
    strata: Columns = columns_option(
        "Batches, cohorts or pairs, within which samples are compared."
    )


@dataclass(frozen=True, kw_only=True)
class DesignColumns(Stratified):
    """The columns that describe how the study was made. They are never features."""

    covariates: Columns = columns_option("Columns to adjust for, numeric or categorical.")
    groups: str | None = option(None, "The patient or donor behind several samples.")
    event: str | None = option(
        None, "1 for an event, 0 for censoring. The target is then the follow-up time."
    )
