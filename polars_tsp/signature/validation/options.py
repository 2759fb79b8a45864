"""The options of a validation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, cast

from polars_tsp._core.checks import counted, must_be, real_number
from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.options import Options, option
from polars_tsp.data.options import DesignColumns, Positive
from polars_tsp.stats.metrics import Scores
from polars_tsp.study.outcomes import Outcome

FOLDS = 5
MAX_REPEATS = 1_000

_MOST_TIMES = 20
_USES = {"times": "survival"} | dict.fromkeys(
    ["prevalence", "threshold"], "a target of two classes"
)


def _times(name: str, given: Any) -> tuple[float, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    times = sorted({real_number(name, time) for time in (given if several else [given])})
    if len(times) > _MOST_TIMES:
        raise must_be(name, f"at most {_MOST_TIMES} times", counted(len(times), "time"))
    return tuple(times)


def _share(name: str, given: Any) -> float:
    if (share := real_number(name, given)) >= 1:
        raise must_be(name, "a share between 0 and 1", given)
    return share


@dataclass(frozen=True, kw_only=True)
class FigureOptions(Options):
    """What some figures are worked out for."""

    times: float | Iterable[float] | None = option(
        None,
        "For survival: when to give the AUC and calibration. By default, the events' median time.",
        kind=list[float],
        check=_times,
    )
    prevalence: float | None = option(
        None,
        "The positive class's share, for predictive values. By default, its share in the table.",
        check=_share,
    )
    threshold: float | None = option(
        None, "Call the positive class from this probability on, in the validation.", check=_share
    )

    @property
    def listed(self) -> tuple[float, ...]:
        """The times, in rising order."""
        return cast("tuple[float, ...]", self.times or ())

    def called(self, scores: Scores, outcome: Outcome) -> Scores:
        """With the calls of `threshold`."""
        if self.threshold is None or (positive := outcome.positive_class) is None:
            return scores
        return scores.at_threshold(positive, self.threshold)

    def check_for(self, outcome: Outcome) -> None:
        """Refuse those that this kind of target has no use for."""
        for name, use in _USES.items():
            if getattr(self, name) and name not in outcome.figure_options():
                raise OptionError(f"{ref(name)} is for {use}. Leave it out.")


@dataclass(frozen=True, kw_only=True)
class CrossValidationOptions(FigureOptions):
    folds: int | None = option(
        None, f"By default {FOLDS}, or one for each cohort where the strata are cohorts.", least=2
    )
    repeats: int = option(1, "How often the folds are dealt afresh.", least=1, limit=MAX_REPEATS)
    baselines: bool = option(False, "Compare with random genes, and with a model of all genes.")


@dataclass(frozen=True, kw_only=True)
class CohortOptions(FigureOptions, Positive, DesignColumns):
    """Those of `Signature.validate`."""

    target: str | None = option(None, "The column of outcomes. By default, named as in training.")
