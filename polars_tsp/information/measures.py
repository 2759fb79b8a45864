"""praznik's scores and matrices as tables, under its names.

X is the feature that is scored, Y the target, Z what is given, and W another feature.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from polars_tsp._core.parallel import Runner, block_length, spans
from polars_tsp.information.blocks import Categories
from polars_tsp.information.terms import Term, evaluate
from polars_tsp.stats.arrays import Codes, Reals

ScoreName: TypeAlias = Literal[
    "mi", "cmi", "jmi", "njmi", "imp", "h", "jh", "minCmi", "maxCmi", "minMaxCmi", "maxJmi"
]
MatrixName: TypeAlias = Literal["mi", "nmi", "dnmi", "cmi", "jmi", "njmi", "icmi"]

_MOST_OTHERS = 32


@dataclass(frozen=True)
class Measure:
    """A term, and the variables that stand as its target and its context."""

    term: Term
    target: str
    context: str = ""
    symmetric: bool = False
    """Whether X and W can change places."""
    extremes: tuple[Literal["min", "max"], ...] = ()
    """For a score, what it takes over all W."""

    def uses(self, variable: str) -> bool:
        return variable in (self.target, self.context)

    def on(self, features: Categories, known: dict[str, Codes], runner: Runner) -> Reals:
        """`known` has the codes of its variables."""
        target = known[self.target] if self.target else np.zeros(features.n_rows, np.int32)
        return evaluate(self.term, features, target, known.get(self.context), runner)


SCORES: dict[ScoreName, Measure] = {
    "mi": Measure(Term.JOINT, "Y"),
    "cmi": Measure(Term.CONDITIONAL, "Y", "Z"),
    "jmi": Measure(Term.JOINT, "Y", "Z"),
    "njmi": Measure(Term.NORMALISED, "Y", "Z"),
    "imp": Measure(Term.GINI, "Y"),
    "h": Measure(Term.ENTROPY, ""),
    "jh": Measure(Term.ENTROPY, "Y"),
    "minCmi": Measure(Term.CONDITIONAL, "Y", "W", extremes=("min",)),
    "maxCmi": Measure(Term.CONDITIONAL, "Y", "W", extremes=("max",)),
    "minMaxCmi": Measure(Term.CONDITIONAL, "Y", "W", extremes=("min", "max")),
    "maxJmi": Measure(Term.JOINT, "Y", "W", symmetric=True, extremes=("max",)),
}
MATRICES: dict[MatrixName, Measure] = {
    "mi": Measure(Term.JOINT, "W", symmetric=True),
    "nmi": Measure(Term.NORMALISED, "W", symmetric=True),
    "dnmi": Measure(Term.EXPLAINED, "W"),
    "cmi": Measure(Term.CONDITIONAL, "W", "Z", symmetric=True),
    "jmi": Measure(Term.JOINT, "W", "Z"),
    "njmi": Measure(Term.NORMALISED, "W", "Z"),
    "icmi": Measure(Term.CONDITIONAL, "Y", "W"),
}


def each_against_each(
    measure: Measure, features: Categories, known: dict[str, Codes], runner: Runner
) -> Reals:
    """W × X."""
    values = np.empty((len(features), len(features)))
    for others, part in _strips(measure, features, known, runner):
        values[others, : part.shape[1]] = part
        if measure.symmetric:
            values[: part.shape[1], others] = part.T
    return values


def extremes(
    measure: Measure, features: Categories, known: dict[str, Codes], runner: Runner
) -> dict[str, Reals]:
    """Each X's least or greatest value over the other features, without holding them all."""
    found = {name: np.full(len(features), np.nan) for name in map(str, measure.extremes)}
    for others, part in _strips(measure, features, known, runner):
        np.fill_diagonal(part[:, others], np.nan)
        for name, best in found.items():
            better, reached = np.fmin if name == "min" else np.fmax, best[: part.shape[1]]
            better(reached, better.reduce(part), out=reached)
            if measure.symmetric:
                better(best[others], better.reduce(part, axis=1), out=best[others])
    return found


def _strips(
    measure: Measure, features: Categories, known: dict[str, Codes], runner: Runner
) -> Iterator[tuple[slice, Reals]]:
    """A few W at a time against every X or, if that says it all, against the X up to them."""

    def strip(others: slice) -> Reals:
        codes = features.codes(np.arange(others.start, others.stop))
        scored = features.take(np.arange(others.stop)) if measure.symmetric else features
        return measure.on(scored, known | {"W": codes}, Runner())

    # Both the cells that a strip sorts and the counts that it takes are bounded.
    room = block_length(features.n_rows, share=min(1 / 16, 128 / len(features)))
    blocks = [slice(*span) for span in spans(len(features), min(_MOST_OTHERS, room))]
    return zip(blocks, runner.stream(strip, blocks, "Comparing features"), strict=True)
