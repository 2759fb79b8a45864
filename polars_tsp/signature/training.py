"""From measurements and labels to rules: the search for pairs, and the choice of k."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._checks import listing
from polars_tsp._parallel import Runner
from polars_tsp.errors import OptionError, ref, warn
from polars_tsp.pairs.options import Pairs, read_pairs
from polars_tsp.search.picking import Picking
from polars_tsp.signature.options import Learning
from polars_tsp.signature.voting import VOTER, ballots
from polars_tsp.study.columns import require_column
from polars_tsp.study.measurements import Measurements

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks

_LEAST_VARIANCE = 1e-9
_CLEARLY_BETTER = 1e-7


@dataclass(frozen=True)
class Recipe:
    """The checked options of a fit."""

    sizes: list[int]
    """The values of k to choose from, in rising order."""
    disjoint: bool
    allowed: NDArray[np.int64] | None
    """Pairs × 2 column positions, or None for all pairs."""

    @classmethod
    def of(cls, options: Learning, measurements: Measurements) -> Self:
        allowed = None if options.pairs is None else _positions(options.pairs, measurements)
        return cls(options.sizes, options.disjoint, allowed)

    @property
    def options(self) -> dict[str, Any]:
        n_allowed = None if self.allowed is None else len(self.allowed)
        return {"k": self.sizes, "disjoint": self.disjoint, "allowed_pairs": n_allowed}


def train(
    values: NDArray[np.float64],
    ranks: "Ranks",
    labels: NDArray[np.int16],
    recipe: Recipe,
    runner: Runner,
) -> NDArray[np.void]:
    """The rules, by class and then best first. `labels` count from 0, with no class empty.

    Two classes share one list of rules, for the second. Of more, each has its own against the rest.
    """
    n_classes = int(labels.max()) + 1
    parts = []
    for group in [1] if n_classes == 2 else range(n_classes):
        inside = labels == group
        best = _best_pairs(ranks, inside.astype(np.int16), recipe, runner)
        voters = np.empty(len(best), dtype=VOTER)
        voters[["a", "b", "score"]], voters["favours"] = best[["a", "b", "score"]], group
        parts.append(voters[: _best_size(values, voters, inside, recipe.sizes)])
    return np.concatenate(parts)


def _best_pairs(
    ranks: "Ranks", labels: NDArray[np.int16], recipe: Recipe, runner: Runner
) -> NDArray[np.void]:
    from polars_tsp.search.driver import best_pairs
    from polars_tsp.search.votes import Votes

    picking = Picking(k=recipe.sizes[-1], disjoint=recipe.disjoint, tie_break="order")
    if recipe.allowed is None:
        return best_pairs(ranks, Votes(labels[None]), picking, runner)
    return Votes(labels[None]).best_among(recipe.allowed, ranks, picking, runner)


def _best_size(
    values: NDArray[np.float64],
    voters: NDArray[np.void],
    inside: NDArray[np.bool_],
    sizes: list[int],
) -> int:
    """The k at which the vote sets the classes furthest apart for its spread (Afsari et al.)."""
    possible = [size for size in sizes if size <= len(voters)]
    if len(possible) < 2:
        return min(sizes[0], len(voters))
    holds, complete = ballots(values, voters)
    leads = (holds - complete / 2).cumsum(axis=1)[:, np.array(possible) - 1]
    sides = leads[inside], leads[~inside]
    variance = sum(side.var(axis=0, ddof=min(1, len(side) - 1)) for side in sides)
    gaps = np.abs(sides[0].mean(axis=0) - sides[1].mean(axis=0))
    separations = gaps / np.sqrt(variance + _LEAST_VARIANCE)
    best = 0
    for index, separation in enumerate(separations):
        if separation > separations[best] + _CLEARLY_BETTER:
            best = index
    return possible[best]


def _positions(pairs: Pairs, measurements: Measurements) -> NDArray[np.int64]:
    """Each listed pair once, whichever way round it was given."""
    named, left_out = read_pairs(pairs), measurements.left_out
    position = {name: index for index, name in enumerate(measurements.names)}
    used = dict.fromkeys(name for pair in named for name in pair)
    for name in used:
        if name not in left_out:
            require_column(position, name, "pairs")
    usable = [(position[a], position[b]) for a, b in named if a in position and b in position]
    lost = listing(f"{name} ({left_out[name]})" for name in used if name in left_out)
    if not usable:
        reason = f" Left out: {lost}." if lost else ""
        raise OptionError(f"pairs has no pair of two features.{reason} List one, or leave it out.")
    if lost:
        warn(
            f"Skipped {len(named) - len(usable):,} of {ref('pairs')}, whose columns are left out: "
            f"{lost}."
        )
    return np.unique(np.sort(usable, axis=1), axis=0)
