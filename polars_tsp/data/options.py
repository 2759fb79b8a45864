"""The options that say which columns are what."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, Literal, TypeAlias

import polars as pl

from polars_tsp._core.checks import must_be
from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.options import Options, about, option
from polars_tsp.data.columns import Columns

Task: TypeAlias = Literal["classification", "regression"]
Values: TypeAlias = Any
"""An array, Series or list with a value for each row. By the time of the checks, it is a name."""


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
        raise must_be(name, "a column name or an expression, or an array", type(given).__name__)
    return given


def _label(name: str, given: object) -> str:
    """A cell's value as text, so that 2, 2.0 and "2" are the same."""
    if not isinstance(given, str | Real):
        raise must_be(name, "text or a number", given)
    if isinstance(given, str):
        return given
    return str(given).lower().removesuffix(".0")


def _labels(name: str, given: Any) -> tuple[str, ...] | None:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(_label(name, each) for each in (given if several else [given])) or None


@dataclass(frozen=True, kw_only=True)
class ValueOptions(Options):
    """Which values of a table are read, and how."""

    layer: str | None = option(None, "The layer of AnnData to use in place of X.")
    use_raw: bool | None = option(None, "Use the raw values of AnnData in place of X.")
    gene_symbols: str | None = option(None, "The column of AnnData's var that names the genes.")
    units: Literal["ct", "expression"] | None = option(
        None, "With ct, as for qPCR cycles, higher means less."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use_raw and self.layer is not None:
            raise OptionError(f"Give {ref('layer')} or {ref('use_raw')}, not both.")


@dataclass(frozen=True)
class Roles(ValueOptions):
    """The target and the features."""

    target: str | pl.Expr | Values = field(
        metadata=about("The column of classes or amounts.", check=_column)
    )
    features: Columns = columns_option("Use only these columns.")
    _: KW_ONLY
    exclude: Columns = columns_option("Columns to leave out.")


@dataclass(frozen=True, kw_only=True)
class Positive(Options):
    positive: str | None = option(
        None, "The class that sensitivity, AUC and odds ratios speak of.", check=_label
    )


@dataclass(frozen=True, kw_only=True)
class EventColumns(Options):
    """How survival is recorded. Once checked, `event` names the status however it is coded."""

    event: str | Values | None = option(
        None, "1 for an event, 0 for censoring. The target is then the follow-up time."
    )
    censored: str | Values | None = option(
        None, "As event, for a column in which 1 means censored."
    )
    event_value: Sequence[str | float] | str | float | None = option(
        None, "The values of event that mean an event, such as 2.", kind=list[str], check=_labels
    )
    last_follow_up: str | Values | None = option(
        None, "The time of those who have none in the target. A second target means this."
    )

    def __post_init__(self) -> None:
        own = vars(self)
        if isinstance(targets := own.get("target"), list | tuple):
            if len(targets) not in (1, 2):
                raise must_be("target", "one column, or two of follow-up times", targets)
            own.update(zip(("target", "last_follow_up"), targets, strict=False))
        super().__post_init__()
        if self.censored is not None:
            if self.event not in (None, self.censored) or self.event_value is not None:
                other = "event" if self.event_value is None else "event_value"
                raise OptionError(f"Give {ref(other)} or {ref('censored')}, not both.")
            own["event"] = self.censored


@dataclass(frozen=True, kw_only=True)
class Stratified(Options):
    strata: Columns | Values = columns_option(
        "Batches, cohorts or pairs, within which samples are compared."
    )


@dataclass(frozen=True, kw_only=True)
class DesignColumns(EventColumns, Stratified):
    """The columns that describe how the study was made. They are never features."""

    covariates: Columns | Values = columns_option("Columns to adjust for, numeric or categorical.")
    groups: str | Values | None = option(None, "The patient or donor behind several samples.")
