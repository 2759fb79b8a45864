"""`transform`, `rank` and `relief`: a table in, a table out."""

from dataclasses import asdict
from typing import Annotated, Any

import polars as pl

import polars_tsp
from polars_tsp.cli import flags
from polars_tsp.cli.flags import Reading, Relief, Running, flag, names_of
from polars_tsp.cli.output import check_table, emit
from polars_tsp.cli.pair_list import PairsFile, read_pairs
from polars_tsp.pairs.options import TransformOptions
from polars_tsp.pipeline.request import require_target


def transform(
    reading: Reading,
    *,
    out: flags.OutFile = None,
    features: flags.Features = None,
    keep: Annotated[list[str] | None, flag("Numeric columns to pass through.", "NAMES")] = None,
    pairs: PairsFile = None,
    sample: Annotated[int | None, flag("Only this many pairs, drawn at random.", "N")] = None,
    seed: flags.Seed = None,
    scale: flags.Scale = False,
    sep: flags.Sep = "__",
    check_names: Annotated[
        bool, flag("Repair names as R's make.names does.", None, "--check-names")
    ] = False,
    max_pairs: Annotated[
        int | None, flag("Refuse to build more pairs than this.", "N")
    ] = TransformOptions.max_pairs,
) -> None:
    """Turn features into pairs: is a >= b, true or false?"""
    check_table(out, [*reading.inputs, pairs])
    kept = [*([] if reading.target is None else [reading.target]), *(names_of(keep) or ())]
    frame = reading.load().frame
    table = polars_tsp.transform(
        frame, names_of(features),
        keep=list(dict.fromkeys(kept)), pairs=read_pairs(pairs), sample=sample,
        seed=seed, scale=scale, sep=sep, check_names=check_names, max_pairs=max_pairs,
    )  # fmt: skip
    emit(table, out)


def rank(
    reading: Reading,
    *,
    out: flags.OutFile = None,
    features: flags.Features = None,
    k: flags.K = 20,
    disjoint: flags.Disjoint = False,
    both_orders: flags.BothOrders = False,
    tie_break: flags.TieBreakFlag = "margin",
    task: flags.TaskFlag = None,
    scale: flags.Scale = False,
    sep: flags.Sep = "__",
    running: Running,
) -> None:
    """List the most informative pairs, without p-values."""
    check_table(out, reading.inputs)
    target = require_target(reading.layout)
    best = polars_tsp.rank(
        _measured(reading), target, names_of(features),
        k=k, disjoint=disjoint, both_orders=both_orders, tie_break=tie_break,
        task=task, scale=scale, sep=sep, **asdict(running),
    )  # fmt: skip
    emit(best, out)


def relief(
    reading: Reading,
    *,
    out: flags.OutFile = None,
    features: flags.Features = None,
    nperm: Annotated[int | None, flag("Test the scores against permutations.", "N")] = None,
    seed: flags.Seed = None,
    task: flags.TaskFlag = None,
    running: Running,
    relief: Relief,
) -> None:
    """Score each feature with Relief. With --nperm, add p-values."""
    check_table(out, reading.inputs)
    target, chosen = require_target(reading.layout), names_of(features)
    options: dict[str, Any] = {"seed": seed, "task": task, **asdict(running), **relief.options}
    frame, strata = _measured(reading), reading.strata
    if nperm is None:
        table = polars_tsp.relief.score(frame, target, chosen, exclude=strata, **options)
    else:
        test = polars_tsp.relief.permute
        table = test(frame, target, chosen, nperm=nperm, strata=strata, **options).summary
    emit(table, out)


def _measured(reading: Reading) -> pl.DataFrame:
    """The table without its ids, which are never a feature."""
    loaded = reading.load()
    if loaded.id is not None:
        loaded.frame.drop_in_place(loaded.id)
    return loaded.frame
