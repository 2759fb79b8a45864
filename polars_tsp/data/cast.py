"""The first step of every call: the table in memory, with its target and its features."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import polars as pl

from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.columns import Features, choose_features, column_names
from polars_tsp.data.convert import with_plain_types
from polars_tsp.data.frames import Frame, collect
from polars_tsp.data.matrices import feature_schema, is_packed, unpacked
from polars_tsp.data.options import Roles
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.reading import read_target


@dataclass(frozen=True)
class Cast:
    """The columns of a table in their roles, with all its rows."""

    table: pl.DataFrame
    target: Outcome
    features: Features

    @classmethod
    def of(
        cls, frame: Frame, roles: Roles, *, reserved: Collection[str] = (), categories: bool = False
    ) -> Self:
        """`reserved` columns are no features. With `categories`, nominal columns can be.

        Without, a matrix stays packed.
        """
        table = collect(frame, roles.layer, packed=True)
        table, name, sources = with_target(table, roles.target)
        taken = {name, *sources, *reserved}
        table = with_plain_types(table, taken)
        target = read_target(table, name, roles.task)
        if not is_packed(table):
            features = choose_features(
                table, roles.features, exclude=roles.exclude, reserved=taken, categories=categories
            )
            return cls(table, target, features)
        # What describes the cells is never a feature, but may be excluded.
        genes = feature_schema(table)
        known = dict.fromkeys(table.columns, pl.Binary()) | genes
        exclude = [each for each in column_names(known, roles.exclude, "exclude") if each in genes]
        features = choose_features(
            pl.LazyFrame(schema=genes), roles.features, exclude=exclude, reserved=taken
        )
        return cls(unpacked(table, taken) if categories else table, target, features)


def with_target(table: pl.DataFrame, target: str | pl.Expr) -> tuple[pl.DataFrame, str, list[str]]:
    """The table with the target as a column, its name, and the columns that it is made from."""
    if isinstance(target, str):
        return table, target, []
    try:
        (column,) = table.select(target)
        return table.with_columns(column), column.name, target.meta.root_names()
    except (pl.exceptions.PolarsError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{ref('target')} must give one column of the table: {reason}") from None
