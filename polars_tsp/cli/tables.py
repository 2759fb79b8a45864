"""`transform`, `rank` and `relief`: a table in, a table out."""

from dataclasses import dataclass, replace
from typing import Any, cast

import polars as pl

import polars_tsp
from polars_tsp._options import Options
from polars_tsp.cli.flags import OutFile, PairsFile, TablePath
from polars_tsp.cli.output import check_table, emit
from polars_tsp.io import Layout, load
from polars_tsp.io._pair_list import read_pair_list
from polars_tsp.pairs.options import TransformOptions
from polars_tsp.pipeline.values import paths_of
from polars_tsp.relief.scoring import PermuteOptions, ScoreOptions
from polars_tsp.screening.options import RankOptions


@dataclass(frozen=True, kw_only=True)
class ReliefFlags(PermuteOptions):
    nperm: int | None = None  # type: ignore[assignment]


def transform(
    table: TablePath,
    layout: Layout,
    options: TransformOptions,
    out: OutFile = None,
    pairs: PairsFile = None,
) -> None:
    """Turn features into pairs: is a >= b, true or false?"""
    check_table(out, [table, *paths_of(layout), pairs])
    kept = [*filter(None, [layout.target]), *cast(Any, options.keep or ())]
    options = replace(options, keep=dict.fromkeys(kept), pairs=read_pair_list(pairs))
    emit(polars_tsp.transform(load(table, layout).frame, **_keywords(options)), out)


def rank(table: TablePath, layout: Layout, options: RankOptions, out: OutFile = None) -> None:
    """List the most informative pairs, without p-values."""
    check_table(out, [table, *paths_of(layout)])
    emit(polars_tsp.rank(_measured(table, layout), **_keywords(options)), out)


def relief(table: TablePath, layout: Layout, options: ReliefFlags, out: OutFile = None) -> None:
    """Score each feature with Relief. With --nperm, add p-values."""
    check_table(out, [table, *paths_of(layout)])
    frame = _measured(table, layout)
    if options.nperm is None:
        scoring = options.part(ScoreOptions, exclude=options.strata)
        emit(polars_tsp.relief.score(frame, **scoring.as_dict()), out)
    else:
        emit(polars_tsp.relief.permute(frame, **_keywords(options)).summary, out)


def _keywords(options: Options) -> dict[str, Any]:
    return options.as_dict() | {"exclude": None}  # The reader has dropped those.


def _measured(table: str, layout: Layout) -> pl.DataFrame:
    """The table without its ids, which are never a feature."""
    loaded = load(table, layout)
    if loaded.id is not None:
        loaded.frame.drop_in_place(loaded.id)
    return loaded.frame
