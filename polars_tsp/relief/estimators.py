"""The estimators, under CORElearn's and skrebate's names."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from polars_tsp._core.checks import listing, one_of
from polars_tsp._core.errors import OptionError, ref
from polars_tsp.data.options import Task
from polars_tsp.relief.costs import Costs
from polars_tsp.relief.multisurf import WithinRadius
from polars_tsp.relief.neighbourhoods import EveryK, HitAndMiss, KNearest, Neighbourhood

EstimatorName: TypeAlias = Literal[
    "ReliefFequalK", "ReliefFexpRank", "ReliefFbestK", "Relief", "ReliefFmerit",
    "ReliefFdistance", "ReliefFsqrDistance", "MyopicReliefF", "ReliefFexpC", "ReliefFavgC",
    "ReliefFpe", "ReliefFpa", "ReliefFsmp", "ReliefKukar", "RReliefFequalK",
    "RReliefFexpRank", "RReliefFbestK", "RReliefFwithMSE", "RReliefFdistance",
    "RReliefFsqrDistance", "MultiSURF",
]  # fmt: skip


@dataclass(frozen=True)
class Estimator:
    """What sets one estimator apart from the others."""

    name: EstimatorName
    task: Task | None
    """None if it takes either."""
    neighbourhood: Neighbourhood | None
    """None if it is myopic."""
    merit: bool = False
    """Each difference counts as a share of the neighbour's whole distance."""
    with_mse: bool = False
    """The score is blended with that of the feature's best split."""

    @property
    def costs(self) -> Costs:
        return self.neighbourhood.costs if self.neighbourhood else "none"

    @property
    def needs_classes(self) -> bool:
        return self.task == "classification"

    @property
    def is_rrelief(self) -> bool:
        """Whether it weighs neighbours by their difference in outcome, not as hits and misses."""
        return self.task == "regression"


_TABLE = (
    Estimator("ReliefFequalK", "classification", KNearest()),
    Estimator("ReliefFexpRank", "classification", KNearest("rank")),
    Estimator("ReliefFbestK", "classification", EveryK()),
    Estimator("Relief", "classification", HitAndMiss()),
    Estimator("ReliefFmerit", "classification", KNearest("rank"), merit=True),
    Estimator("ReliefFdistance", "classification", KNearest("distance", 1)),
    Estimator("ReliefFsqrDistance", "classification", KNearest("distance", 2)),
    Estimator("MyopicReliefF", "classification", None),
    Estimator("ReliefFexpC", "classification", KNearest("rank", costs="expected")),
    Estimator("ReliefFavgC", "classification", KNearest("rank", costs="average")),
    Estimator("ReliefFpe", "classification", KNearest("rank", costs="expected_shares")),
    Estimator("ReliefFpa", "classification", KNearest("rank", costs="average_shares")),
    Estimator("ReliefFsmp", "classification", KNearest("rank", costs="sampling")),
    Estimator("ReliefKukar", "classification", HitAndMiss("kukar")),
    Estimator("RReliefFequalK", "regression", KNearest()),
    Estimator("RReliefFexpRank", "regression", KNearest("rank")),
    Estimator("RReliefFbestK", "regression", EveryK()),
    Estimator("RReliefFwithMSE", "regression", KNearest("rank"), with_mse=True),
    Estimator("RReliefFdistance", "regression", KNearest("distance", 1)),
    Estimator("RReliefFsqrDistance", "regression", KNearest("distance", 2)),
    Estimator("MultiSURF", None, WithinRadius()),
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


def estimator_for(name: str | None, task: str) -> Estimator:
    """The named estimator, which must suit the outcome's `task`, or the default."""
    task = task if task in _DEFAULTS else "regression"  # Any other outcome is a number.
    task_of(name, task)
    return estimator_named(_DEFAULTS[task] if name is None else name)


def task_of(estimator: str | None, task: str | None) -> str | None:
    """The task that a named estimator settles; without one, `task`."""
    if estimator is None or (settled := estimator_named(estimator).task) is None:
        return task
    if task is not None and one_of("task", task, _DEFAULTS) != settled:
        raise OptionError(
            f"The estimator {estimator!r} is for {settled}, but the task is {task}. "
            f"Leave {ref('task')} out, or choose an estimator such as {_DEFAULTS[task]!r}."
        )
    return settled
