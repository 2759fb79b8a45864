"""The options of the Relief estimators, and their checks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import OptionError, ref, warn
from polars_tsp._core.options import declared, option
from polars_tsp.relief.estimators import Estimator, EstimatorName, estimator_for, estimator_named
from polars_tsp.relief.tuning import Tuning
from polars_tsp.stats.arrays import Reals
from polars_tsp.study.outcomes import Outcome


@dataclass(frozen=True, kw_only=True)
class ReliefOptions(Tuning):
    estimator: EstimatorName | None = option(
        None,
        "A Relief estimator. By default ReliefFexpRank, or RReliefFexpRank.",
        check=lambda _, name: estimator_named(name).name,
    )


@dataclass(frozen=True, kw_only=True)
class Settings(Tuning):
    """An estimator with all its options, checked against the target."""

    estimator: Estimator

    @property
    def discretizes(self) -> bool:
        """Whether MyopicReliefF cuts numeric features into many intervals rather than two."""
        in_two = self.binary_evaluation or self.binary_evaluate_numeric_attributes
        return not self.estimator.neighbourhood and not in_two

    def in_force(self) -> list[str]:
        """The options that affect the scores."""
        rule = self.estimator.neighbourhood
        myopic, of_rule = not rule, rule.options() if rule else set()
        applies = {
            "relief_iterations": not myopic,
            "cost_matrix": self.estimator.costs != "none",
            "attr_evaluation_instances": True,
            "binary_evaluation": True,
            "discretization_sample": self.binary_evaluation or self.discretizes,
            "binary_evaluate_numeric_attributes": myopic and not self.binary_evaluation,
            "min_node_weight_est": myopic and not self.discretizes,
            "discretization_lookahead": self.discretizes,
        }
        return [o.name for o in declared(Tuning) if o.name in of_rule or applies.get(o.name)]

    def as_options(self) -> dict[str, Any]:
        """The estimator, `ties` and the options in force, as plain values."""
        options = {name: getattr(self, name) for name in self.in_force()}
        if options.get("cost_matrix"):
            options["cost_matrix"] = [list(row) for row in options["cost_matrix"]]
        return {"estimator": self.estimator.name, "ties": self.ties, **options}


def check_settings(options: ReliefOptions, outcome: Outcome) -> Settings:
    estimator = estimator_for(options.estimator, outcome.task)
    costs = _costs(options, outcome.classes) if estimator.needs_classes else None
    return options.part(Settings, estimator=estimator, cost_matrix=costs)


def resolve_settings(options: ReliefOptions, outcome: Outcome) -> Settings:
    """`check_settings`, with warnings of options that may not do what was meant."""
    settings, classes = check_settings(options, outcome), list(outcome.classes)
    estimator, in_force = settings.estimator, settings.in_force()
    if settings.cost_matrix and classes == sorted(classes) != sorted(classes, key=str.casefold):
        warn(
            f"{ref('cost_matrix', bare=True)} follows the class order {listing(classes)}, with "
            "capitals first, unlike R's factor(). Cast the target to an Enum for another order."
        )
    if ignored := [name for name in options.part(Tuning).changed() if name not in in_force]:
        warn(f"{estimator.name} ignores {_quoted(ignored)} here. It uses {_quoted(in_force)}.")
    return settings


def _quoted(options: list[str]) -> str:
    return ", ".join(f"'{ref(name, bare=True)}'" for name in options)


def _costs(options: Tuning, classes: tuple[str, ...]) -> Reals | None:
    if options.cost_matrix is None:
        return None
    name, costs, size = ref("cost_matrix", bare=True), np.array(options.cost_matrix), len(classes)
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
    return costs
