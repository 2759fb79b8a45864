"""Which columns an option means, and which are features."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, TypeAlias

import polars as pl
import polars.selectors as cs

from polars_tsp._core.checks import did_you_mean, listing, repeated
from polars_tsp._core.errors import InputError, OptionError, ref, warn
from polars_tsp._core.limits import require_shape
from polars_tsp.data.frames import (
    Frame,
    Schema,
    cells_of,
    columns_of,
    is_nominal,
    python_types,
    schema_of,
)
from polars_tsp.data.identifiers import IDENTIFIER, is_identifier
from polars_tsp.data.vocabulary import names_a_person
from polars_tsp.data.words import check_numeric, text_as_numbers

Columns: TypeAlias = str | Iterable[str | pl.Expr] | pl.Expr | pl.DataFrame | None


@dataclass(frozen=True)
class Features:
    """The feature columns of a call."""

    names: list[str]
    left_out: dict[str, str]
    """Column → why it is no feature."""


def require_column(known: Collection[str], name: object, role: str) -> str:
    """`name`, which the option `role` gave, if it is one of the `known` columns."""
    if not isinstance(name, str):
        raise OptionError(
            f"{ref(role, bare=True)} must be a column name, not {type(name).__name__}."
        )
    if name not in known:
        hint = did_you_mean(name, known) or f" The columns are {listing(known)}."
        if not known:
            hint = " With an array, give the values themselves."
        if role == "target" and any(other.endswith(f"__{name}") for other in known):
            hint = f" `transform` made pairs of it; give it keep={name!r}."
        raise InputError(
            f"The table has no column {name!r} (given as {ref(role, bare=True)}).{hint}"
        )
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
            raise OptionError(
                f"{ref(role, bare=True)} must be column names or a selector: {reason}"
            ) from None
    given = _entries(columns)
    names = [require_column(schema, each, role) for each in given if not isinstance(each, pl.Expr)]
    if len(set(names)) < len(names):
        raise OptionError(
            f"{ref(role, bare=True)} repeats {listing(repeated(names))}. Name each column once."
        )
    if len(names) == len(given):
        return names
    return list(dict.fromkeys(name for each in given for name in column_names(schema, each, role)))


def known_names(frame: Frame, columns: Columns, role: str) -> list[str]:
    """`column_names` in a frame, whose types are looked up only for a selector."""
    if columns is None:
        return []
    by_type = has_selector(columns) or isinstance(frame, pl.LazyFrame)
    schema = schema_of(frame) if by_type else dict.fromkeys(frame.columns, pl.DataType())
    return column_names(schema, columns, role)


def listed_names(columns: Columns) -> frozenset[str]:
    """Those given by name, without those that a selector finds."""
    return frozenset(each for each in _entries(columns) if isinstance(each, str))


def has_selector(columns: Columns) -> bool:
    return any(isinstance(each, pl.Expr) for each in _entries(columns))


def are_listed(features: Columns) -> bool:
    """Whether the caller listed them, rather than leaving the choice to us or to a selector."""
    return features is not None and not has_selector(features)


def choose_features(
    frame: Frame | Schema,
    features: Columns,
    *,
    exclude: Columns = None,
    reserved: Collection[str] = (),
    categories: bool = False,
) -> Features:
    """Decide which columns are features.

    `reserved` columns (target, strata, keep) never are. With `categories`, Boolean, Enum,
    Categorical and text columns count beside the numeric ones. A LazyFrame is inspected by its
    schema alone.
    """
    if isinstance(frame, pl.DataFrame) and features is None and not has_selector(exclude):
        return _choose_among_all(frame, exclude, reserved, categories)
    return _choose(frame, features, exclude, reserved, categories)


def _choose_among_all(
    frame: pl.DataFrame, exclude: Columns, reserved: Collection[str], categories: bool
) -> Features:
    """Numbers always qualify, and judging 100,000 columns would take longer than scoring them."""
    names, sure = frame.columns, {float, int, bool} if categories else {float, int}
    judged = {*reserved, *known_names(frame, exclude, "exclude"), *names[:1]}
    kinds = zip(names, python_types(frame), strict=True)
    some = [name for name, kind in kinds if kind not in sure or name in judged]
    chosen = _choose(columns_of(frame, some), None, exclude, reserved, categories)
    unusable = set(some).difference(chosen.names)
    return Features(list(filterfalse(unusable.__contains__, names)), chosen.left_out)


def _choose(
    frame: Frame | Schema,
    features: Columns,
    exclude: Columns,
    reserved: Collection[str],
    categories: bool,
) -> Features:
    schema = schema_of(frame)
    excluded = set(column_names(schema, exclude, "exclude"))
    listed = listed_names(features)
    candidates = list(schema) if features is None else column_names(schema, features, "features")
    names, left_out = [], {}
    usable: dict[type, bool] = {}  # Asking polars about 60,000 dtypes one by one is slow.
    for name in candidates:
        if name in reserved:
            if name in listed:
                raise OptionError(
                    f"Column {name!r} has another role in this call. Take it out of "
                    f"{ref('features')}."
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
            if not (is_identifier(column) or names_a_person(name)):
                check_numeric(column, name, f"Fix the cell, or leave it out with {ref('exclude')}.")
            elif name not in listed:
                left_out[name] = IDENTIFIER
                if name != next(iter(schema)) and not names_a_person(name):
                    _warn_if_mistyped_counts(column, name)
                continue
        if usable[kind]:
            names.append(name)
        elif name in listed:
            raise InputError(
                f"Column {name!r} has type {dtype}, which cannot be a feature here. "
                f"Cast it to a number, or take it out of {ref('features')}."
            )
        else:
            left_out[name] = "not numeric"
    return Features(names, left_out)


def require_features(features: Features, least: int, n_rows: int) -> None:
    """Refuse a table with too few features, or one past the stated limits."""
    if len(features.names) < least:
        found = f"only {listing(features.names)}" if features.names else "none"
        reasons = [f"{name} ({why})" for name, why in features.left_out.items()]
        left_out = f" Left out: {listing(reasons)}." if reasons else ""
        raise InputError(
            f"This needs at least {least} feature column{'s' * (least > 1)}, and found {found}."
            f"{left_out} Check the column types, {ref('features')} and {ref('exclude')}."
        )
    require_shape(n_rows, len(features.names))


def _entries(columns: Any) -> list[Any]:
    is_one = isinstance(columns, str | pl.Expr) or not isinstance(columns, Iterable)
    return [columns] if is_one else list(columns)


def _warn_if_mistyped_counts(column: pl.Series, name: str) -> None:
    """Counts that all differ, but for a stray word, cannot be told from ids such as 1005 and L4."""
    words = column.filter(text_as_numbers(column).is_null()).drop_nulls()
    if 0 < 10 * words.len() <= column.len() and not column.str.contains(r"^0\d").any():
        warn(
            f"Left out {name!r} as an identifier, though it is whole numbers but for {words[0]!r}. "
            f"If it is a feature, fix that cell; if not, name it in {ref('exclude')}."
        )


def _is_usable(dtype: pl.DataType, categories: bool) -> bool:
    if dtype.is_numeric() or dtype == pl.Null:
        return True
    return categories and (dtype == pl.Boolean or is_nominal(dtype))
