"""From a frame to its checked feature columns."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from polars_tsp._checks import did_you_mean, listing
from polars_tsp._limits import require_memory, require_shape
from polars_tsp.errors import InputError, OptionError, warn

Frame: TypeAlias = pl.DataFrame | pl.LazyFrame
Columns: TypeAlias = str | Iterable[str] | pl.Expr | None
Schema: TypeAlias = Mapping[str, pl.DataType]

IDENTIFIER = "identifier"
MISSING_WORDS = ("", "na", "nan", "n/a", "#n/a", "null")


@dataclass(frozen=True)
class Features:
    """The feature columns of a call."""

    names: list[str]
    left_out: dict[str, str]
    """Column → why it is no feature."""
    named: bool
    """Whether the caller listed them, rather than leaving the choice to us or to a selector."""


def collect(frame: Frame) -> pl.DataFrame:
    """The frame in memory, with at least one row."""
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        kind = f"{type(frame).__module__.split('.')[0]}.{type(frame).__name__}"
        raise InputError(
            f"Expected a polars DataFrame or LazyFrame, not {kind.removeprefix('builtins.')}. "
            "Convert it with polars.DataFrame(...)."
        )
    table = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if table.height == 0:
        raise InputError("The table has no rows. Check the file and any filter before this call.")
    return table


def require_column(known: Collection[str], name: object, role: str) -> str:
    """`name`, which the option `role` gave, if it is one of the `known` columns."""
    if not isinstance(name, str):
        raise OptionError(f"{role} must be a column name, not {type(name).__name__}.")
    if name not in known:
        hint = did_you_mean(name, known) or f" The columns are {listing(known)}."
        if role == "target" and any(other.endswith(f"__{name}") for other in known):
            hint = f" `transform` made pairs of it; give it keep={name!r}."
        raise InputError(f"The table has no column {name!r} (given as {role}).{hint}")
    return name


def column_names(schema: Schema, columns: Columns, role: str) -> list[str]:
    """The columns that the option `role` means. Names are literal, never patterns."""
    if columns is None:
        return []
    if isinstance(columns, pl.Expr):
        try:
            return list(cs.expand_selector(schema, columns, strict=False))
        except (TypeError, pl.exceptions.PolarsError) as error:
            reason = str(error).splitlines()[0]
            raise OptionError(f"{role} must be column names or a selector: {reason}") from None
    given = columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    names = [require_column(schema, name, role) for name in given]
    if len(set(names)) < len(names):
        raise OptionError(f"{role} repeats {listing(repeated(names))}. Name each column once.")
    return names


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once."""
    seen: set[str] = set()
    twice: dict[str, None] = {}
    for name in names:
        if name in seen:
            twice[name] = None
        seen.add(name)
    return list(twice)


def is_nominal(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def choose_features(
    frame: Frame,
    features: Columns,
    *,
    exclude: Columns = None,
    reserved: Collection[str] = (),
    categories: bool = False,
) -> Features:
    """Decide which columns are features.

    `reserved` columns (target, strata, keep) never are. With `categories`, Boolean, Enum,
    Categorical and text columns count beside the numeric ones. A LazyFrame is judged by its
    schema alone.
    """
    schema = (
        dict(zip(frame.columns, frame.dtypes, strict=True))
        if isinstance(frame, pl.DataFrame)
        else dict(frame.collect_schema())
    )
    excluded = set(column_names(schema, exclude, "exclude"))
    named = features is not None and not isinstance(features, pl.Expr)
    candidates = list(schema) if features is None else column_names(schema, features, "features")
    names, left_out = [], {}
    usable: dict[type, bool] = {}  # Asking polars about 60,000 dtypes one by one is slow.
    for name in candidates:
        if name in reserved:
            if named:
                raise OptionError(
                    f"Column {name!r} has another role in this call. Take it out of `features`."
                )
            continue
        if name in excluded:
            left_out[name] = "excluded"
            continue
        dtype = schema[name]
        kind = type(dtype)
        if kind not in usable:
            usable[kind] = _is_usable(dtype, categories)
        if kind is pl.String and isinstance(frame, pl.DataFrame):
            column = cells_of(frame, name)
            if not is_identifier(column):
                refuse_spoilt_numbers(column, name, "Fix the cell, or leave it out with `exclude`.")
            elif not named:
                left_out[name] = IDENTIFIER
                if name != next(iter(schema)):
                    _warn_if_spoilt_counts(column, name)
                continue
        if usable[kind]:
            names.append(name)
        elif named:
            raise InputError(
                f"Column {name!r} has type {dtype}, which cannot be a feature here. "
                "Cast it to a number, or take it out of `features`."
            )
        else:
            left_out[name] = "not numeric"
    return Features(names, left_out, named)


def require_features(features: Features, least: int, n_rows: int) -> None:
    """Refuse a table with too few features, or one past the stated limits."""
    if len(features.names) < least:
        found = f"only {listing(features.names)}" if features.names else "none"
        reasons = [f"{name} ({why})" for name, why in features.left_out.items()]
        left_out = f" Left out: {listing(reasons)}." if reasons else ""
        raise InputError(
            f"This needs at least {least} feature column{'s' * (least > 1)}, and found {found}."
            f"{left_out} Check the column types, `features` and `exclude`."
        )
    require_shape(n_rows, len(features.names))


def numeric_matrix(table: pl.DataFrame, names: list[str]) -> NDArray[np.float64]:
    """Numeric or Boolean columns as rows × columns, null as NaN. It may be read-only."""
    require_memory(
        8 * table.height * len(names),
        f"A table of {table.height:,} × {len(names):,}",
        "Use fewer rows or features, or a larger machine.",
    )
    columns = table[names]
    if not {type(dtype) for dtype in columns.dtypes} <= {pl.Float64, pl.Int64}:
        columns = pl.DataFrame({column.name: column.cast(pl.Float64) for column in columns})
    return np.asarray(columns.to_numpy(), dtype=np.float64)


def cells_of(table: pl.DataFrame, name: str) -> pl.Series:
    """A column under a plain name: Series methods read a name such as `^a$` as a pattern."""
    return table.get_column(name).alias("cells")


def text_as_numbers(column: pl.Series) -> pl.Series:
    """What a person would read each cell as, null where that is no number."""
    return column.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)


def without_blanks(column: pl.Series) -> pl.Series:
    """The text cells that are neither null nor a word for a missing value."""
    return column.filter(~column.str.strip_chars().str.to_lowercase().is_in(MISSING_WORDS))


def refuse_spoilt_numbers(column: pl.Series, name: str, remedy: str) -> None:
    """Refuse text that is mostly numbers: treating it as labels would hide a typing error."""
    filled = without_blanks(column)
    numbers = text_as_numbers(filled).drop_nulls()
    # A gene that is 'Undetermined' in most samples is still a gene.
    measured = (numbers != numbers.floor()).any() and 3 * numbers.n_unique() > 2 * filled.n_unique()
    if 2 * numbers.len() <= filled.len() and not measured:
        return
    spoilt = (column.is_not_null() & column.cast(pl.Float64, strict=False).is_null()).arg_true()
    if spoilt.is_empty():
        raise InputError(
            f"Column {name!r} holds numbers stored as text, such as {filled[0]!r}. Cast it "
            "to Float64 (or to Categorical, for labels), or leave it out with `exclude`."
        )
    raise InputError(
        f"Column {name!r} is mostly numbers, but row {spoilt[0] + 1} holds "
        f"{column[spoilt[0]]!r}. {remedy}"
    )


def _warn_if_spoilt_counts(column: pl.Series, name: str) -> None:
    """Counts that all differ, but for a stray word, cannot be told from ids such as 1005 and L4."""
    words = column.filter(text_as_numbers(column).is_null()).drop_nulls()
    if 0 < 10 * words.len() <= column.len() and not column.str.contains(r"^0\d").any():
        warn(
            f"Left out {name!r} as an identifier, though it is whole numbers but for {words[0]!r}. "
            "If it is a feature, fix that cell; if not, name it in `exclude`."
        )


def _is_usable(dtype: pl.DataType, categories: bool) -> bool:
    if dtype.is_numeric() or dtype == pl.Null:
        return True
    return categories and (dtype == pl.Boolean or is_nominal(dtype))


def is_identifier(column: pl.Series) -> bool:
    """Whether a text column differs in each row, and holds no fractional number."""
    filled = column.drop_nulls()
    if filled.n_unique() < filled.len() or 2 * filled.len() <= column.len():
        return False
    numbers = text_as_numbers(filled).fill_nan(None)
    return not (numbers != numbers.floor()).any()
