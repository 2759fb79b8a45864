"""The search for the best pairs, and its permutation test. `rank` is one without permutations."""

from polars_tsp.screening.frames import rank, screen
from polars_tsp.screening.result import ScreenResult

__all__ = ["ScreenResult", "rank", "screen"]
