"""`transform`, `rank` and `relief`: a table in, a table out."""

from dataclasses import dataclass, replace
from typing import Any, cast

import polars_tsp
from polars_tsp._core.errors import OptionError, ref
from polars_tsp.cli.flags import OutFile, PairsFile, TablePath, TablePaths
from polars_tsp.cli.output import check_table, emit
from polars_tsp.data.vocabulary import names_a_person
from polars_tsp.io import Layout, Loaded
from polars_tsp.io.pair_list import read_pair_list
from polars_tsp.pairs.columns import as_table
from polars_tsp.pairs.options import TransformOptions
from polars_tsp.pipeline.reading import read_for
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
    check_table(out, [table, *paths_of(layout, options), pairs])
    loaded, options = read_for(table, layout, options)
    kept = dict.fromkeys([*_described(loaded, layout), *cast(Any, options.keep or ())])
    options = replace(options, keep=kept, pairs=read_pair_list(pairs))
    emit(polars_tsp.transform(as_table(loaded.dataset, None, kept), **options.as_dict()), out)


def rank(tables: TablePaths, layout: Layout, options: RankOptions, out: OutFile = None) -> None:
    """List the most informative pairs, without p-values."""
    check_table(out, [*tables, *paths_of(layout, options)])
    loaded, options = read_for(tables, layout, options)
    emit(polars_tsp.rank(loaded.dataset, **options.as_dict()), out)


def relief(table: TablePath, layout: Layout, options: ReliefFlags, out: OutFile = None) -> None:
    """Score each feature with Relief. With --nperm, add p-values."""
    check_table(out, [table, *paths_of(layout, options)])
    for name in ("covariates", "groups", "censored", "event"):
        if getattr(layout, name):
            raise OptionError(f"Relief cannot allow for {ref(name)}. Use the command screen.")
    loaded, options = read_for(table, layout, options)
    used = [layout.target, *((layout.strata or ()) if options.nperm else ())]
    options = replace(options, exclude=[n for n in _described(loaded, layout) if n not in used])
    if options.nperm is None:
        emit(polars_tsp.relief.score(loaded.dataset, **options.part(ScoreOptions).as_dict()), out)
    else:
        emit(polars_tsp.relief.permute(loaded.dataset, **options.as_dict()).summary, out)


def _described(loaded: Loaded, layout: Layout) -> list[str]:
    """The columns that describe a sample, and are never features."""
    named = {loaded.id, *(name for _, name in layout.roles)}
    return [name for name in loaded.dataset.obs.columns if name in named or names_a_person(name)]
