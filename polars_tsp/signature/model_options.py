"""The options that a signature itself reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast

from polars_tsp._core.checks import must_be, real_number, whole_number
from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.limits import MAX_K
from polars_tsp._core.options import Options, option
from polars_tsp.pairs.options import Pairs, read_pairs
from polars_tsp.signature.platform import Platform, as_platform

VoteTies: TypeAlias = Literal["abstain", "switchbox"]
Units: TypeAlias = Literal["ct", "expression"]
Sizes: TypeAlias = int | Iterable[int] | Literal["auto"] | None


def _sizes(name: str, k: Any) -> int | str | tuple[int, ...]:
    if isinstance(k, str):
        if k != "auto":
            raise must_be(name, 'a number, several, or "auto"', k)
        return k
    given = k if isinstance(k, Iterable) else [k]
    sizes = sorted({whole_number(name, size, least=1, limit=MAX_K) for size in given})
    if not sizes:
        raise OptionError(f"{ref(name)} is empty. Give a number, or a range such as range(2, 11).")
    return sizes[0] if len(sizes) == 1 else tuple(sizes)


def _times(name: str, times: Any) -> tuple[float, ...]:
    given = times if isinstance(times, Iterable) and not isinstance(times, str) else [times]
    return tuple(dict.fromkeys(real_number(name, time, zero=True) for time in given))


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(Options):
    """How a signature is learnt from a study."""

    k: Sizes = option(
        None,
        "The pairs for each class: by default 25, or 9 for votes. Of several, or with auto, the "
        "fit chooses one.",
        kind=int,
        check=_sizes,
    )
    pairs: Pairs | None = option(
        None,
        "The only pairs allowed, either way round: a table with columns a and b.",
        kind=Path,
        check=lambda _, pairs: read_pairs(pairs),
    )
    platform: Platform | None = option(
        None,
        "The genes of the assay where the signature will be used, or an unlabelled table from it.",
        kind=Path,
        check=as_platform,
    )
    disjoint: bool = option(True, "Use each feature in one of a class's pairs at most.")
    ties: VoteTies = option("abstain", "For votes: equal values abstain, or vote as in switchBox.")

    @property
    def sizes(self) -> list[int]:
        """The values of `k`, in rising order. There are none for "auto"."""
        if isinstance(self.k, str):
            return []
        return [self.k] if isinstance(self.k, int) else list(self.k or ())

    @property
    def allowed(self) -> list[tuple[str, str]] | None:
        return cast("list[tuple[str, str]] | None", self.pairs)


@dataclass(frozen=True, kw_only=True)
class Calling(Options):
    min_probability: float | None = option(
        None, "Make no call with a lower probability.", zero=True, most=1
    )


@dataclass(frozen=True, kw_only=True)
class Predicting(Calling):
    times: float | Sequence[float] | None = option(
        None, "Give the probability of survival until these times.", kind=list[float], check=_times
    )

    @property
    def all_times(self) -> list[float]:
        return list(cast("Sequence[float]", self.times or ()))
