"""The first step of every call: which columns are features, and what the others are."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import filterfalse

import polars as pl

from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.options import Options
from polars_tsp.data.columns import (
    Features,
    choose_features,
    column_names,
    known_names,
    listed_names,
    require_column,
)
from polars_tsp.data.convert import convert, with_plain_types
from polars_tsp.data.dataset import ASKED_ROLES, Dataset, Role
from polars_tsp.data.frames import cells_of, columns_of, is_nominal, is_scalar, schema_of
from polars_tsp.data.identifiers import IDENTIFIER, ROW_NUMBER, is_identifier
from polars_tsp.data.options import Roles
from polars_tsp.data.vocabulary import names_a_person

_ROLE_OF_OPTION: dict[str, Role] = {
    "strata": "stratum",
    "covariates": "covariate",
    "groups": "group",
    "event": "event",
}
_ANNOTATION: frozenset[Role] = frozenset(["annotation"])


def as_dataset(
    source: object, asked: Roles, *, reserved: Collection[str] = (), categories: bool = False
) -> Dataset:
    """All rows of a source, with its features chosen and each other column in its role.

    `reserved` columns are no features. With `categories`, Boolean and nominal columns can be.

    >>> table = pl.DataFrame({"tube": list("pqr"), "y": [0, 1, 1], "a": [1, 2, 3], "b": [4] * 3})
    >>> data = as_dataset(table, Roles("y"))
    >>> data.names, data.target, data.named("id")
    (['a', 'b'], 'y', ['tube'])
    """
    given = convert(source, asked)
    data, taken = with_asked_roles(given, asked.target, asked)
    taken |= {*reserved, *filter(None, [data.id])}
    choose = partial(choose_features, features=asked.features, reserved=taken)
    if given.is_whole_frame:
        excluded = known_names(data.obs, asked.exclude, "exclude")
        chosen = choose(data.obs, exclude=excluded, categories=categories)
        others = filterfalse(set(chosen.names).__contains__, data.obs.columns)
        data = replace(data, obs=columns_of(data.obs, others))
    elif not data.X.is_frame and asked.features is None and asked.exclude is None:
        excluded, chosen = [], Features([name for name in data.names if name not in taken], {})
    else:
        # What describes the samples of a matrix is never a feature, but may be excluded.
        genes = data.X.schema
        known = dict.fromkeys(data.obs.columns, pl.Binary()) | genes
        excluded = column_names(known, asked.exclude, "exclude")
        exclude = [name for name in excluded if name in genes]
        chosen = choose(genes, exclude=exclude, categories=categories)
    X, left_out = data.X.named(chosen.names), data.left_out | chosen.left_out
    data = replace(data, listed=listed_names(asked.features), excluded=frozenset(excluded))
    return _with_inferred_roles(replace(data, X=X, left_out=left_out))


def with_roles(data: Dataset, target: str | pl.Expr, asked: Options) -> Dataset:
    """`as_dataset` for features that are settled. `asked` may name design columns."""
    return _with_inferred_roles(with_asked_roles(data, target, asked)[0])


def as_metadata(data: Dataset, reasons: Mapping[str, str]) -> Dataset:
    """With some features, which turn out to be no measurements, among the other columns."""
    if not reasons:
        return data
    columns = {c.name: c for c in (*data.X.named(list(reasons)).series(), *data.obs)}
    order = [*(data.X.values.columns if data.X.is_frame else ()), *data.obs.columns, *reasons]
    obs = pl.DataFrame({name: columns[name] for name in order if name in columns})
    return _with_inferred_roles(replace(data.without(reasons), obs=obs))


def with_asked_roles(
    data: Dataset, target: str | pl.Expr, asked: Options
) -> tuple[Dataset, set[str]]:
    """With the target and design alone, and the columns that those are made from."""
    options: dict[str, str] = {}
    if annotations := data.annotations.get_columns():
        data = replace(data, obs=data.obs.hstack(annotations), annotations=pl.DataFrame())
    for option in _ROLE_OF_OPTION:
        for name in known_names(data.obs, getattr(asked, option, None), option):
            if options.setdefault(name, option) != option:
                raise OptionError(
                    f"{name!r} is given as both {ref(options[name])} and {ref(option)}. Choose one."
                )
    obs, target, sources = with_target(data.obs, target)
    if target in options:
        raise OptionError(
            f"{ref(options[target], bare=True)} and target are both {target!r}. "
            "Give each its own column."
        )
    roles: dict[str, frozenset[Role]] = {target: frozenset(["target"])}
    roles |= {name: frozenset([_ROLE_OF_OPTION[option]]) for name, option in options.items()}
    taken = {*roles, *sources, *(column.name for column in annotations)}
    return replace(data, obs=with_plain_types(obs, taken), roles=roles), taken


def with_target(table: pl.DataFrame, target: str | pl.Expr) -> tuple[pl.DataFrame, str, list[str]]:
    """The table with the target as a column, its name, and the columns that it is made from."""
    if isinstance(target, str):
        return table, require_column(table.columns, target, "target"), []
    try:
        (column,) = table.select(target)
        return table.with_columns(target), column.name, target.meta.root_names()
    except (pl.exceptions.PolarsError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{ref('target')} must give one column of the table: {reason}") from None


def _with_inferred_roles(data: Dataset) -> Dataset:
    roles = {name: data.roles[name] & ASKED_ROLES for name in data.asked}
    if data.id is not None:
        roles[data.id] = roles.get(data.id, frozenset()) | {"id"}
    for name, dtype in schema_of(data.obs).items():
        if name not in roles:  # There can be 60,000, of which few need a look at their values.
            telling = is_nominal(dtype) or name in data.left_out or names_a_person(name)
            roles[name] = (telling and _inferred(data, name, dtype)) or _ANNOTATION
    return replace(data, roles=roles)


def _inferred(data: Dataset, name: str, dtype: pl.DataType) -> frozenset[Role]:
    reason = data.left_out.get(name)
    if data.id is not None:
        is_id = False
    elif is_nominal(dtype):
        is_id = is_identifier(cells_of(data.obs, name))
    else:
        is_numbered = reason in (ROW_NUMBER, IDENTIFIER)
        is_id = is_numbered and cells_of(data.obs, name).drop_nulls().is_unique().all()
    holds: dict[Role, bool] = {
        "id": is_id,
        "row_number": reason == ROW_NUMBER,
        "patient": names_a_person(name) and is_scalar(dtype) and name not in data.excluded,
    }
    return frozenset(role for role in holds if holds[role])
