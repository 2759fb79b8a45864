"""The whole chain, from pairs to Relief, with p-values that allow for the search."""

from polars_tsp.screening.depth import Depth
from polars_tsp.screening.result import ScreenResult
from polars_tsp.screening.screen import screen

__all__ = ["Depth", "ScreenResult", "screen"]
