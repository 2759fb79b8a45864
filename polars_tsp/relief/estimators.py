"""The estimators, under CORElearn's names."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from polars_tsp._checks import listing, one_of
from polars_tsp.errors import OptionError, ref
from polars_tsp.study.target import Task

Search: TypeAlias = Literal["k_nearest", "best_k", "hit_and_miss", "none"]
Weights: TypeAlias = Literal["equal", "rank", "distance", "squared_distance"]
Costs: TypeAlias = Literal[
    "none", "expected", "average", "expected_shares", "average_shares", "kukar", "sampling"
]


@dataclass(frozen=True)
class Estimator:
    """What sets one estimator apart from the others."""

    name: str
    task: Task
    search: Search
    weights: Weights = "equal"
    costs: Costs = "none"
    merit: bool = False
    """Each difference counts as a share of the neighbour's whole distance."""
    with_mse: bool = False
    """The score is blended with that of the feature's best split."""


_TABLE = (
    Estimator("ReliefFequalK", "classification", "k_nearest"),
    Estimator("ReliefFexpRank", "classification", "k_nearest", "rank"),
    Estimator("ReliefFbestK", "classification", "best_k"),
    Estimator("Relief", "classification", "hit_and_miss"),
    Estimator("ReliefFmerit", "classification", "k_nearest", "rank", merit=True),
    Estimator("ReliefFdistance", "classification", "k_nearest", "distance"),
    Estimator("ReliefFsqrDistance", "classification", "k_nearest", "squared_distance"),
    Estimator("MyopicReliefF", "classification", "none"),
    Estimator("ReliefFexpC", "classification", "k_nearest", "rank", "expected"),
    Estimator("ReliefFavgC", "classification", "k_nearest", "rank", "average"),
    Estimator("ReliefFpe", "classification", "k_nearest", "rank", "expected_shares"),
    Estimator("ReliefFpa", "classification", "k_nearest", "rank", "average_shares"),
    Estimator("ReliefFsmp", "classification", "k_nearest", "rank", "sampling"),
    Estimator("ReliefKukar", "classification", "hit_and_miss", costs="kukar"),
    Estimator("RReliefFequalK", "regression", "k_nearest"),
    Estimator("RReliefFexpRank", "regression", "k_nearest", "rank"),
    Estimator("RReliefFbestK", "regression", "best_k"),
    Estimator("RReliefFwithMSE", "regression", "k_nearest", "rank", with_mse=True),
    Estimator("RReliefFdistance", "regression", "k_nearest", "distance"),
    Estimator("RReliefFsqrDistance", "regression", "k_nearest", "squared_distance"),
)
_BY_NAME = {estimator.name: estimator for estimator in _TABLE}
_DEFAULTS = {"classification": "ReliefFexpRank", "regression": "RReliefFexpRank"}

ESTIMATORS = tuple(_BY_NAME)
"""The names that `estimator` takes."""

_IMPURITY_ESTIMATORS = (
    *("InfGain", "GainRatio", "MDL", "Gini", "Accuracy", "DKM", "GainRatioCost", "DKMcost"),
    *("MDLsmp", "ImpurityEuclid", "ImpurityHellinger", "UniformDKM", "UniformGini", "UniformInf"),
    *("UniformAccuracy", "EqualDKM", "EqualGini", "EqualInf", "EqualHellinger", "DistHellinger"),
    *("DistAUC", "DistAngle", "DistEuclid", "MSEofMean", "MSEofModel", "MAEofModel"),
)


def estimator_named(name: str) -> Estimator:
    if isinstance(name, str) and name in _IMPURITY_ESTIMATORS:
        raise OptionError(
            f"{name!r} is one of CORElearn's impurity estimators, and only the Relief family is "
            f"here. Choose one of {listing(ESTIMATORS, most=len(ESTIMATORS))}."
        )
    return _BY_NAME[one_of("estimator", name, ESTIMATORS)]


def estimator_for(name: str | None, task: Task) -> Estimator:
    """The named estimator, which must suit the task, or the task's default."""
    task_of(name, task)
    return estimator_named(_DEFAULTS[task] if name is None else name)


def task_of(estimator: str | None, task: Task | None) -> Task | None:
    """The task that a named estimator settles; without one, `task`."""
    if estimator is None:
        return task
    settled = estimator_named(estimator).task
    if task is not None and one_of("task", task, _DEFAULTS) != settled:
        raise OptionError(
            f"The estimator {estimator!r} is for {settled}, but the task is {task}. "
            f"Leave {ref('task')} out, or choose an estimator such as {_DEFAULTS[task]!r}."
        )
    return settled
