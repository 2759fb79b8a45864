"""The search for the best pairs, and its permutation test. `rank` is one without permutations."""

from polars_tsp.screening.rank import rank
from polars_tsp.screening.result import ScreenResult
from polars_tsp.screening.screen import screen

__all__ = ["ScreenResult", "rank", "screen"]
