"""The permutations that a design allows, and the refusal of one that cannot be tested."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.stats.arrays import Reals, Strata, codes_of, sum_by, varies_within
from polars_tsp.stats.design import Design
from polars_tsp.stats.permutations import RUN, Runs, draw_permutations
from polars_tsp.stats.projection import LITTLE_LEFT
from polars_tsp.stats.r_random import RStream
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome


def draw_orders(model: NullModel, stream: RStream, count: int) -> NDArray[np.int32]:
    """The real labeling, then `count` permuted ones: whose target each row takes."""
    units, blocks = model.units, exchange_blocks(model)
    first_rows = np.unique(units, return_index=True)[1].astype(np.int32)
    if len(model.projection.basis) and len(likeness := model.fit[1]):
        likeness = sum_by(likeness, units) / np.bincount(units)
        runs = _runs_of_like_units(blocks, likeness)
        matched = Runs(runs, first_rows, likeness, np.bincount(blocks)[blocks])
        orders = model.outcome.draw_within(matched, stream, count)
    else:
        orders = draw_permutations(stream, blocks, count)
    return np.vstack([np.arange(len(units), dtype=np.int32), first_rows[orders][:, units]])


def exchange_blocks(model: NullModel) -> Strata:
    """Units change places only with those that lie in the same strata."""
    if model.units[-1] == len(model.units) - 1:
        return model.projection.strata
    strata: list[set[int]] = [set() for _ in range(model.units.max() + 1)]
    for unit, stratum in zip(model.units.tolist(), model.projection.strata.tolist(), strict=True):
        strata[unit].add(stratum)
    seen: dict[frozenset[int], int] = {}
    return np.array([seen.setdefault(frozenset(each), len(seen)) for each in strata], np.int32)


def _runs_of_like_units(blocks: Strata, likeness: Reals) -> Strata:
    """Halve each block along its widest measure, down to runs of about 5. Equals stay together."""
    likeness, runs = likeness.round(9), np.empty_like(blocks)
    waiting = np.split(np.argsort(blocks, kind="stable"), np.bincount(blocks).cumsum()[:-1])
    while waiting:
        units = waiting.pop()
        measure = likeness[np.ptp(likeness[:, units], axis=1).argmax()]
        units = units[np.argsort(measure[units], kind="stable")]
        cuts = np.flatnonzero(np.diff(measure[units])) + 1
        if len(cuts := cuts[(cuts >= RUN) & (cuts <= len(units) - RUN)]):
            waiting += np.split(
                units, [cuts[np.abs(cuts - len(units) // (2 * RUN) * RUN).argmin()]]
            )
        else:
            runs[units] = units[0]
    return codes_of(runs)


def note_split_groups(model: NullModel, design: Design) -> list[Note]:
    """Warn of samples whose group has its other values of the target only in other strata."""
    outcomes, strata = model.outcome.codes(), model.projection.strata
    idle = ~varies_within(strata, outcomes) & varies_within(design.groups, outcomes)
    if not idle.any():
        return []
    return [
        warning(
            "groups.split",
            f"{counted(int(idle.sum()), 'sample')} could not be compared: the rest of their group "
            f"of {design.terms.groups!r} lies in other strata.",
            f"To use them, move {listing(design.terms.strata)} to {ref('covariates')}.",
        )
    ]


def require_testable(model: NullModel, design: Design, *, permuted: bool) -> None:
    """Refuse a design that leaves nothing to score or, if it is to be `permuted`, to permute."""
    outcome, terms = model.outcome, design.terms
    refuse_pure_strata(model.projection.strata, outcome, terms.strata)
    if permuted:
        outcome.require_permutable(model.projection)
    if _is_determined(model, design):
        columns = [*terms.covariates, *terms.strata]
        raise InputError(
            f"The target {outcome.name!r} is determined by {listing(columns)}, so nothing is left "
            f"for a pair to explain. Take what follows from the target out of {ref('covariates')}."
        )


def _is_determined(model: NullModel, design: Design) -> bool:
    projection = model.projection
    if len(projection.basis) and model.outcome.is_determined(projection, design.covariates):
        return True
    return not design.is_plain and bool(projection.squares(model.fit[0]).sum() <= LITTLE_LEFT)


def refuse_pure_strata(strata: Strata, outcome: Outcome, columns: Iterable[str]) -> None:
    if codes_of(strata, outcome.codes()).max() == codes_of(strata).max():
        raise InputError(
            f"Each stratum of {listing(columns)} has only one value of {outcome.name!r}, so no "
            "permutation within strata changes the labels: batch and target cannot be told apart. "
            f"Use strata that mix the target's values or, if they are patients, {ref('groups')}."
        )
