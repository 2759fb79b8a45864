"""The options of fitting, validating and predicting."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from polars_tsp._checks import whole_number
from polars_tsp._limits import MAX_K
from polars_tsp._options import Options, option
from polars_tsp._parallel import Running
from polars_tsp.errors import OptionError, ref
from polars_tsp.pairs.options import Pairs, read_pairs
from polars_tsp.study.options import StudyOptions

Sizes: TypeAlias = int | Iterable[int] | None

FOLDS = 5
MAX_REPEATS = 1_000


def _sizes(name: str, k: Any) -> int | tuple[int, ...]:
    given = k if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    sizes = sorted({whole_number(name, size, least=1, limit=MAX_K) for size in given})
    if not sizes:
        raise OptionError(f"{ref(name)} is empty. Give a number, or a range such as range(2, 11).")
    return sizes[0] if len(sizes) == 1 else tuple(sizes)


@dataclass(frozen=True, kw_only=True)
class Learning(Options):
    """How a signature is learnt from a study."""

    k: Sizes = option(
        None,
        "The number of rules, or several to choose from. By default, 2 to 10.",
        kind=int,
        check=_sizes,
    )
    pairs: Pairs | None = option(
        None,
        "The only pairs allowed, either way round: a table with columns a and b.",
        kind=Path,
        check=lambda _, pairs: read_pairs(pairs),
    )
    disjoint: bool = option(True, "Use each feature in one of a class's pairs at most.")

    @property
    def sizes(self) -> list[int]:
        """The values of `k`, in rising order."""
        return [self.k] if isinstance(self.k, int) else list(self.k or range(2, 11))


@dataclass(frozen=True, kw_only=True)
class FitOptions(Running, Learning, StudyOptions):
    """Those of `fit`."""


@dataclass(frozen=True, kw_only=True)
class Folding(Options):
    folds: int = option(FOLDS, "Each fold holds out an equal part of every class.", least=2)
    repeats: int = option(1, "How often the folds are dealt afresh.", least=1, limit=MAX_REPEATS)


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(Folding, FitOptions):
    """Those of `cross_validate`."""
