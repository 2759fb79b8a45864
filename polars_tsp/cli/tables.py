"""`transform`, `rank` and `relief`: a table in, a table out."""

from dataclasses import dataclass
from typing import Any

import polars as pl

import polars_tsp
from polars_tsp._options import Options, option
from polars_tsp._rng import Seeded
from polars_tsp.cli.flags import OutFile, PairsFile, TablePath
from polars_tsp.cli.output import check_table, emit
from polars_tsp.io import Layout, load
from polars_tsp.io._pair_list import read_pair_list
from polars_tsp.pairs.choice import MAX_PAIRS
from polars_tsp.pipeline.values import paths_of
from polars_tsp.relief.scoring import PermuteOptions, ScoreOptions
from polars_tsp.screening.options import Naming, RankOptions, Scaling
from polars_tsp.study.columns import Columns
from polars_tsp.study.options import columns_option


@dataclass(frozen=True, kw_only=True)
class TransformFlags(Naming, Scaling, Seeded):
    features: Columns = columns_option("Use only these columns.")
    keep: tuple[str, ...] | None = columns_option("Numeric columns to pass through.")
    sample: int | None = option(None, "Only this many pairs, drawn at random.", least=1)
    check_names: bool = option(False, "Repair names as R's make.names does.")
    max_pairs: int = option(MAX_PAIRS, "Refuse to build more pairs than this.", least=1)


@dataclass(frozen=True, kw_only=True)
class ReliefFlags(PermuteOptions):
    nperm: int | None = None  # type: ignore[assignment]


def transform(
    table: TablePath,
    layout: Layout,
    options: TransformFlags,
    out: OutFile = None,
    pairs: PairsFile = None,
) -> None:
    """Turn features into pairs: is a >= b, true or false?"""
    check_table(out, [table, *paths_of(layout), pairs])
    kept = dict.fromkeys(filter(None, [layout.target, *(options.keep or ())]))
    keywords: dict[str, Any] = {"keep": list(kept), "pairs": read_pair_list(pairs)}
    emit(polars_tsp.transform(load(table, layout).frame, **options.as_dict() | keywords), out)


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
