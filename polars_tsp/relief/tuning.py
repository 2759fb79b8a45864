"""CORElearn's options, which tune the Relief estimators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import real_number
from polars_tsp._core.options import Options, option

Ties: TypeAlias = Literal["corelearn", "shared"]


def _real(name: str, value: object, **bounds: Any) -> float:
    return float(f"{real_number(name, value, **bounds):.15g}")  # R hands CORElearn text.


def _matrix(name: str, value: Any) -> tuple[tuple[float, ...], ...]:
    try:
        return tuple(map(tuple, np.array(value, dtype=np.float64).tolist()))
    except (TypeError, ValueError):
        return ()  # Refused once the classes are known, by a message that names them.


@dataclass(frozen=True, kw_only=True)
class Tuning(Options):
    """CORElearn's options, in snake case."""

    ties: Ties = option("corelearn", "How neighbours tied at the last place count.")
    relief_iterations: int = option(0, "Rows to sample, or 0 for all.", least=-2)
    k_nearest_equal: int = option(10, "Neighbours of equal weight.", least=0)
    k_nearest_exp_rank: int = option(70, "Neighbours of falling weight.", least=0)
    quotient_exp_rank_distance: float = option(20.0, "How slowly it falls.", check=_real)
    num_attr_proportion_equal: float = option(
        0.04, "The share of a feature's range that counts as equal.", check=_real, zero=True, most=1
    )
    num_attr_proportion_different: float = option(
        0.1, "The share that counts as different.", check=_real, most=1
    )
    cost_matrix: Sequence[Sequence[float]] | NDArray[Any] | None = option(
        None, "A row a true class: [[0,1],[5,0]].", kind=list[list[float]], check=_matrix
    )
    attr_evaluation_instances: int = option(0, "The most rows to use, or 0 for all.", least=0)
    binary_evaluation: bool = option(False, "Score each feature by its best split in two.")
    discretization_sample: int = option(50, "The cut points to try, or 0 for all.", least=0)
    binary_evaluate_numeric_attributes: bool = option(
        True, "MyopicReliefF cuts a numeric feature in two."
    )
    min_node_weight_est: float = option(2.0, "The fewest rows beside a cut.", check=_real)
    discretization_lookahead: int = option(3, "Further cuts to try when none improves.", least=0)
