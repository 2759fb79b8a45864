"""The first step of a screen: check the table, and rank within each sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import flag, one_of, whole_number
from polars_tsp._frames import Columns, cells_of, is_identifier
from polars_tsp._limits import MAX_CLASSES
from polars_tsp._parallel import Runner
from polars_tsp._permutations import read_strata
from polars_tsp._target import Target, Task, read_target
from polars_tsp.pairs.scaling import standardize
from polars_tsp.ranking.measurements import ROW_NUMBER, Measurements
from polars_tsp.screening.bins import group_target
from polars_tsp.screening.depth import Depth, refuse_unequal_depth, thin

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


@dataclass(frozen=True)
class Study:
    """The rows that have a target, ready for the search."""

    samples: pl.DataFrame
    """Their identifiers, target and strata."""
    measurements: Measurements
    """Thinned if that was asked for, but never scaled."""
    ranks: "Ranks"
    target: Target
    labels: NDArray[np.int16]
    """Each row's class or bin, as a position in `label_names`."""
    label_names: list[str]
    strata: NDArray[np.int32]
    options: dict[str, Any]
    notes: list[str]


def prepare(
    table: pl.DataFrame,
    target: str,
    features: Columns,
    *,
    exclude: Columns,
    strata: str | None,
    task: Task | None,
    bins: int,
    scale: bool,
    depth: Depth,
    seed: int,
    runner: Runner,
    ids: Sequence[str] = (),
    permuted: bool = True,
) -> Study:
    """Check the table and rank it.

    `seed` matters only to `depth="thin"`. `ids` are identifiers, whatever they look like. A study
    that is not to be `permuted` may have strata of one class each.
    """
    bins = whole_number("bins", bins, least=2, limit=MAX_CLASSES)
    scale, depth = flag("scale", scale), one_of("depth", depth, get_args(Depth))
    outcome = read_target(table, target, task)
    rows = outcome.present
    groups = read_strata(table, strata, outcome, rows, permuted=permuted)
    outcome = replace(outcome, values=outcome.values[rows], present=rows[rows])
    labels, label_names = group_target(outcome, bins)
    roles = [*ids, target] if strata is None else [*ids, target, strata]
    measurements = Measurements.of(table, features, exclude=exclude, reserved=roles, rows=rows)
    notes = [] if rows.all() else [f"{np.sum(~rows):,} rows without {target!r} were left out."]
    if depth == "thin":
        thinned, note = thin(measurements.values, measurements.names, seed)
        measurements, notes = replace(measurements, values=thinned), [*notes, note]
    measurements = measurements.without_flat_columns()
    if depth == "check":
        refuse_unequal_depth(measurements.values, labels, label_names, groups)

    from polars_tsp.search.ranks import Ranks

    ranks = Ranks.of(standardize(measurements.values) if scale else measurements.values, runner)
    described = dict.fromkeys([*(ids or _identifiers(table, measurements, roles)), *roles])
    options: dict[str, Any] = {"target": target, "task": outcome.task, "strata": strata}
    options |= {"bins": bins, "scale": scale, "depth": depth}
    samples = table[list(described)].filter(pl.Series(rows))
    return Study(samples, measurements, ranks, outcome, labels, label_names, groups, options, notes)


def _identifiers(table: pl.DataFrame, measurements: Measurements, roles: list[str]) -> list[str]:
    others = set(table.columns).difference(measurements.names, roles)
    return [
        name
        for name in table.columns
        if name in others
        and (
            measurements.left_out.get(name) == ROW_NUMBER
            or (table[name].dtype == pl.String and is_identifier(cells_of(table, name)))
        )
    ]
