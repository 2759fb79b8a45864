"""praznik's selectors as a table. X is a candidate, Y the target, and W and V are selected."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np

from polars_tsp.information.blocks import joint_codes
from polars_tsp.information.terms import Term
from polars_tsp.stats.arrays import Codes

Method: TypeAlias = Literal[
    "MIM", "CMIM", "MRMR", "JMI", "DISR", "JMIM", "NJMIM", "JIM", "CMI", "JMI3"
]


def no_contexts(selected: list[Codes]) -> Iterable[Codes]:
    return ()


def _newest(selected: list[Codes]) -> Iterable[Codes]:
    return selected[-1:]


def _all_jointly(selected: list[Codes]) -> Iterable[Codes]:
    return [reduce(joint_codes, selected)]


def _newest_with_each_other(selected: list[Codes]) -> Iterable[Codes]:
    return (joint_codes(other, selected[-1]) for other in selected[:-1] or selected)


@dataclass(frozen=True)
class Criterion:
    """A candidate's value starts as its own relevance, and takes in new terms after each pick."""

    term: Term
    combine: np.ufunc
    contexts: Callable[[list[Codes]], Iterable[Codes]] = _newest
    """The context of each new term, from the selected features."""
    restarts: float = 1
    """After each of this many first picks, the new term replaces the value instead."""
    stops: bool = False
    """Whether a best value of 0 ends the selection."""
    relevance: Term = Term.JOINT
    redundancy: bool = False
    """Whether the terms are I(X;W) instead, and the value is the relevance less their mean."""

    @property
    def only_falls(self) -> bool:
        """Whether no value can rise above the relevance."""
        return self.combine is np.minimum and not self.restarts


CRITERIA: dict[Method, Criterion] = {
    # I(X;Y)
    "MIM": Criterion(Term.JOINT, np.minimum, no_contexts, restarts=0, stops=True),
    # min(I(X;Y), min I(X;Y|W))
    "CMIM": Criterion(Term.CONDITIONAL, np.minimum, restarts=0, stops=True),
    # I(X;Y) − mean I(X;W)
    "MRMR": Criterion(Term.JOINT, np.add, redundancy=True),
    # Σ I(X,W;Y)
    "JMI": Criterion(Term.JOINT, np.add),
    # Σ I(X,W;Y) / H(X,W,Y)
    "DISR": Criterion(Term.NORMALISED, np.add),
    # min I(X,W;Y)
    "JMIM": Criterion(Term.JOINT, np.minimum, stops=True),
    # min I(X,W;Y) / H(X,W,Y)
    "NJMIM": Criterion(Term.NORMALISED, np.minimum, stops=True),
    # Σ G(X,W;Y), with G the Gini gain
    "JIM": Criterion(Term.GINI, np.add, relevance=Term.GINI),
    # I(X;Y | all selected)
    "CMI": Criterion(Term.CONDITIONAL, np.add, _all_jointly, restarts=np.inf, stops=True),
    # I(X,W;Y) for the second pick, then Σ I(X,W,V;Y)
    "JMI3": Criterion(Term.JOINT, np.add, _newest_with_each_other, restarts=2),
}
