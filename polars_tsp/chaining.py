"""The steps of a chain, each of which returns a table that the next can take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import polars as pl

from polars_tsp import information, relief, screening
from polars_tsp._core.errors import InputError
from polars_tsp._core.limits import MAX_K
from polars_tsp._core.options import Options, option, takes
from polars_tsp.data.columns import Columns, column_names
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import columns_of, is_nominal, schema_of
from polars_tsp.data.identifiers import identifies, is_identifier
from polars_tsp.data.options import DesignColumns, columns_option
from polars_tsp.data.remembered import (
    DESIGN_OPTIONS,
    OUTCOME_OPTIONS,
    RememberedRoles,
    plain,
    remember,
    roles_of,
)
from polars_tsp.data.roles import with_asked_roles
from polars_tsp.information.greedy import best_first
from polars_tsp.information.options import SelectOptions
from polars_tsp.pairs.frames import SameFrame, transform
from polars_tsp.relief.scoring import ScoreOptions
from polars_tsp.screening.options import RankOptions
from polars_tsp.screening.pair_names import refuse_shared_labels
from polars_tsp.study.options import Supervised


@dataclass(frozen=True, kw_only=True)
class Keeping(Supervised):
    keep: Columns = columns_option("Further columns to carry along, such as a batch.")


@dataclass(frozen=True, kw_only=True)
class ChainOptions(Keeping, DesignColumns):
    pass


@dataclass(frozen=True, kw_only=True)
class KeepPairsOptions(Keeping, RankOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class KeepInformativeOptions(Keeping, SelectOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class KeepRelevantOptions(Keeping, ScoreOptions):
    k: int = option(10, "The most features to keep.", least=1, limit=MAX_K)


@takes(ChainOptions)
def with_roles(frame: SameFrame, options: ChainOptions) -> SameFrame:
    """The same table, which now remembers its target and design for the steps that follow.

    >>> table = pl.DataFrame({"y": [0, 1], "age": [40, 60], "p": [1, 9], "q": [5, 5]})
    >>> transform(with_roles(table, "y", covariates="age")).columns
    ['y', 'age', 'p__q']
    """
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        raise InputError("Only a polars frame can remember roles. Give them to each call.")
    table, sources = plain(frame), _sources(options.target)
    if isinstance(options.target, pl.Expr):
        table = cast(SameFrame, table.with_columns(options.target))
        options = replace(options, target=options.target.meta.output_name())
    blank = pl.DataFrame(schema=schema_of(table)) if isinstance(table, pl.LazyFrame) else table
    data, roles = _with_roles(Dataset.of(blank), options, roles_of(frame))
    keep = (
        column_names(schema_of(data.obs), options.keep, "keep") if options.keep is not None else []
    )
    return remember(
        table, replace(roles, columns=tuple(dict.fromkeys([*roles.columns, *sources, *keep])))
    )


@takes(KeepPairsOptions)
def keep_best_pairs(frame: SameFrame, options: KeepPairsOptions) -> SameFrame:
    """The ids, target and design columns, then a Boolean column for each pair that `rank` picks.

    They are chosen with the labels, so later p-values on the same rows are too good: see `screen`.

    >>> table = pl.DataFrame({"y": list("aaabbb"), "p": [1, 2, 3, 7, 8, 9], "q": [5] * 6})
    >>> keep_best_pairs(table, "y").columns
    ['y', 'p__q']
    """

    def best(data: Dataset, exclude: list[str]) -> pl.DataFrame:
        pairs = screening.rank(data, **_passed_on(options, RankOptions, exclude))
        genes = _columns(data, dict.fromkeys([*pairs["a"], *pairs["b"]]))
        return transform(genes, pairs=pairs, sep=options.sep, scale=options.scale, max_pairs=None)

    return _keep(frame, options, best, scores_text=False)


@takes(KeepInformativeOptions)
def keep_informative(frame: SameFrame, options: KeepInformativeOptions) -> SameFrame:
    """The ids and the target, then the features that `select` picks, in its order.

    They are chosen with the labels, so later p-values on the same rows are too good: see `screen`.

    >>> table = pl.DataFrame({"q": [1, 2, 3] * 2, "p": [1, 1, 1, 0, 0, 0], "y": list("aaabbb")})
    >>> keep_informative(table, "y", k=1).columns
    ['y', 'p']
    """

    def best(data: Dataset, exclude: list[str]) -> pl.DataFrame:
        picks = information.select(data, **_passed_on(options, SelectOptions, exclude))
        return _columns(data, picks["feature"])

    return _keep(frame, options, best)


@takes(KeepRelevantOptions)
def keep_relevant(frame: SameFrame, options: KeepRelevantOptions) -> SameFrame:
    """The ids and the target, then the `k` features with the highest Relief `score`, best first.

    They are chosen with the labels, so later p-values on the same rows are too good: see `screen`.

    >>> table = pl.DataFrame({"b": [1, 5, 9, 3] * 10, "a": range(40), "y": ["n"] * 20 + ["p"] * 20})
    >>> keep_relevant(table, "y", k=1).columns
    ['y', 'a']
    """

    def best(data: Dataset, exclude: list[str]) -> pl.DataFrame:
        scores = relief.score(data, **_passed_on(options, ScoreOptions, exclude))
        order = best_first(scores["score"].to_numpy())[: options.k]
        return _columns(data, scores["feature"][order])

    return _keep(frame, options, best)


def _keep(
    frame: SameFrame,
    options: Keeping,
    best: Callable[[Dataset, list[str]], pl.DataFrame],
    *,
    scores_text: bool = True,
) -> SameFrame:
    """`best` takes the table and the columns that are no features. Every row stays."""
    data = convert(frame, options)
    schema = schema_of(data.obs)
    keep = column_names(schema, options.keep, "keep")
    known = schema if data.is_whole_frame else schema | data.X.schema
    exclude = column_names(known, options.exclude, "exclude")
    chosen = best(data, list(dict.fromkeys([*exclude, *keep])))
    taken = {*exclude, *chosen.columns}
    ids = [
        name for name in schema if name not in taken and identifies(data.obs, name, schema[name])
    ]
    if scores_text and data.is_whole_frame:  # Text that competed and lost goes like any feature.
        features = options.features
        taken.update(schema if features is None else column_names(schema, features, "features"))
    taken.update(_sources(options.target))
    text = [name for name, dtype in schema.items() if is_nominal(dtype) and name not in taken]
    data, roles = _with_roles(data, options, roles_of(frame))
    earlier = [name for name in roles.columns if name not in {*exclude, *chosen.columns}]
    carried = columns_of(data.obs, [*ids, *data.asked, *keep, *earlier, *text])
    refuse_shared_labels(pl.Series(chosen.columns, dtype=pl.String), carried.columns)
    kept = carried.hstack(chosen.get_columns())
    # Text that differs in each row is never a feature, and remembering it would slow the next step.
    known_ids = {name for name in ids if schema[name] == pl.String and is_identifier(carried[name])}
    columns = tuple(name for name in carried.columns if name not in known_ids - {*data.asked})
    return _like(frame, kept, replace(roles, columns=columns))


def _with_roles(
    data: Dataset, options: Supervised, earlier: RememberedRoles
) -> tuple[Dataset, RememberedRoles]:
    """The table with its target as a column, and what the next step must know of it."""
    data, _ = with_asked_roles(data, options.target, options)
    own = {name: getattr(options, name, None) for name in OUTCOME_OPTIONS} | {
        "target": data.target,
        "strata": tuple(data.named("stratum")),
        "covariates": tuple(data.named("covariate")),
        "groups": getattr(options, "groups", None),
    }
    # A step that has no such option, as `mi` has no strata, leaves that role as it was.
    same = earlier.options.get("target") == data.target
    passed = (*DESIGN_OPTIONS, *(OUTCOME_OPTIONS if same else ()))
    own |= {name: earlier.options.get(name) for name in passed if not hasattr(options, name)}
    present = set(data.obs.columns)
    columns = dict.fromkeys([*data.asked, own["last_follow_up"], *earlier.columns])
    roles = {name: value for name, value in own.items() if value}
    carried = tuple(name for name in columns if name in present)
    return data, replace(earlier, options=roles, columns=carried)


def _sources(target: str | pl.Expr) -> list[str]:
    return target.meta.root_names() if isinstance(target, pl.Expr) else []


def _like(frame: SameFrame, table: pl.DataFrame, roles: RememberedRoles) -> SameFrame:
    is_lazy = isinstance(frame, pl.LazyFrame)
    return cast(SameFrame, remember(table.lazy() if is_lazy else table, roles))


def _columns(data: Dataset, names: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame(data.X.named(list(names)).series())


def _passed_on(options: Keeping, kind: type[Options], exclude: list[str]) -> dict[str, Any]:
    return options.part(kind, exclude=exclude).as_dict()
