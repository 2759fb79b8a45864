"""The options of the Relief estimators, and their checks."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias, TypedDict, get_args

import numpy as np
from numpy.typing import NDArray

from polars_tsp._checks import did_you_mean, flag, listing, one_of, whole_number
from polars_tsp._target import Target
from polars_tsp.errors import OptionError, warn
from polars_tsp.relief.estimators import Estimator, estimator_for

Ties: TypeAlias = Literal["corelearn", "shared"]


class ReliefOptions(TypedDict, total=False):
    """CORElearn's options, in snake case."""

    relief_iterations: int
    k_nearest_equal: int
    k_nearest_exp_rank: int
    quotient_exp_rank_distance: float
    num_attr_proportion_equal: float
    num_attr_proportion_different: float
    cost_matrix: Sequence[Sequence[float]] | NDArray[Any] | None
    attr_evaluation_instances: int
    binary_evaluation: bool
    discretization_sample: int
    binary_evaluate_numeric_attributes: bool
    min_node_weight_est: float
    discretization_lookahead: int


@dataclass(frozen=True)
class Settings:
    """An estimator with all its options, checked."""

    estimator: Estimator
    ties: Ties = "corelearn"
    relief_iterations: int = 0
    k_nearest_equal: int = 10
    k_nearest_exp_rank: int = 70
    quotient_exp_rank_distance: float = 20.0
    num_attr_proportion_equal: float = 0.04
    num_attr_proportion_different: float = 0.1
    cost_matrix: tuple[tuple[float, ...], ...] | None = None
    attr_evaluation_instances: int = 0
    binary_evaluation: bool = False
    discretization_sample: int = 50
    binary_evaluate_numeric_attributes: bool = True
    min_node_weight_est: float = 2.0
    discretization_lookahead: int = 3

    @property
    def discretizes(self) -> bool:
        """Whether MyopicReliefF cuts numeric features into many intervals rather than two."""
        in_two = self.binary_evaluation or self.binary_evaluate_numeric_attributes
        return self.estimator.search == "none" and not in_two

    def in_force(self) -> list[str]:
        """The options that have a say."""
        search, weights = self.estimator.search, self.estimator.weights
        myopic = search == "none"
        has_a_say = {
            "relief_iterations": not myopic,
            "k_nearest_equal": search == "k_nearest" and weights == "equal",
            "k_nearest_exp_rank": weights != "equal",
            "quotient_exp_rank_distance": weights == "rank",
            "num_attr_proportion_equal": not myopic,
            "num_attr_proportion_different": not myopic,
            "cost_matrix": self.estimator.costs != "none",
            "attr_evaluation_instances": True,
            "binary_evaluation": True,
            "discretization_sample": self.binary_evaluation or self.discretizes,
            "binary_evaluate_numeric_attributes": myopic and not self.binary_evaluation,
            "min_node_weight_est": myopic and not self.discretizes,
            "discretization_lookahead": self.discretizes,
        }
        return [name for name, used in has_a_say.items() if used]

    def as_options(self) -> dict[str, Any]:
        """The estimator, `ties` and the options in force, as plain values."""
        options = {name: getattr(self, name) for name in self.in_force()}
        if options.get("cost_matrix"):
            options["cost_matrix"] = [list(row) for row in options["cost_matrix"]]
        return {"estimator": self.estimator.name, "ties": self.ties, **options}


def resolve_settings(
    estimator: str | None, ties: str, options: Mapping[str, object], target: Target
) -> Settings:
    """Check a call's Relief options, and warn of those that its estimator ignores."""
    checks: dict[str, Callable[[str, object], Any]] = {
        **_CHECKS,
        "cost_matrix": partial(_cost_matrix, classes=target.classes),
    }
    for name in options:
        if name not in checks:
            near = did_you_mean(name, [*checks, "nperm", "threads", "estimator", "strata"])
            hint = near or f" Relief's are {listing(checks, most=20)}."
            raise OptionError(f"There is no option {name!r}.{hint}")
    settings = Settings(
        estimator_for(estimator, target.task),
        one_of("ties", ties, get_args(Ties)),
        **{name: checks[name](name, value) for name, value in options.items()},
    )
    in_force = settings.in_force()
    ignored = [name for name in options if name not in in_force and options[name] is not None]
    if ties == "shared" and settings.estimator.search == "none":
        ignored.append("ties")
    if ignored:
        warn(
            f"{settings.estimator.name} ignores {listing(ignored, most=20)} here. "
            f"It uses {listing(in_force, most=20)}."
        )
    return settings


def _real(name: str, value: object, *, zero: bool = False, most: float = math.inf) -> float:
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and (number >= 0 if zero else number > 0) and number <= most):
        bounds = ("of at least 0" if zero else "above 0") + f" and at most {most}" * (
            most < math.inf
        )
        raise OptionError(f"{name} must be a number {bounds}, not {value!r}.")
    return float(f"{number:.15g}")  # R hands CORElearn its options as text.


def _cost_matrix(
    name: str, value: Any, *, classes: tuple[str, ...]
) -> tuple[tuple[float, ...], ...] | None:
    if value is None or not classes:
        return None
    size = len(classes)
    try:
        costs = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        costs = np.empty(0)
    if costs.shape != (size, size):
        raise OptionError(
            f"{name} must be {size} rows of {size} numbers: a row for each true class and a column "
            f"for each predicted one, in the order {listing(classes)}."
        )
    np.fill_diagonal(costs, 0)
    if not (np.isfinite(costs).all() and (costs >= 0).all() and costs.any()):
        raise OptionError(
            f"{name} must hold finite costs of at least 0 off its diagonal, and one above 0."
        )
    if list(classes) == sorted(classes) != sorted(classes, key=str.casefold):
        warn(
            f"{name} follows the class order {listing(classes)}, with capitals first, unlike R's "
            "factor(). Cast the target to an Enum for another order."
        )
    return tuple(map(tuple, costs.tolist()))


_count = partial(whole_number, least=0)
_CHECKS: dict[str, Callable[[str, object], Any]] = {
    "relief_iterations": partial(whole_number, least=-2),
    "k_nearest_equal": _count,
    "k_nearest_exp_rank": _count,
    "quotient_exp_rank_distance": _real,
    "num_attr_proportion_equal": partial(_real, zero=True, most=1),
    "num_attr_proportion_different": partial(_real, most=1),
    "attr_evaluation_instances": _count,
    "binary_evaluation": flag,
    "discretization_sample": _count,
    "binary_evaluate_numeric_attributes": flag,
    "min_node_weight_est": _real,
    "discretization_lookahead": _count,
}
