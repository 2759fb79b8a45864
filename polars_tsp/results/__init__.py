"""Plain records of what was found, which `report` draws."""

from typing import Protocol, TypeVar

from polars_tsp.results.relief import PermuteRecord
from polars_tsp.results.screen import FEWEST_PAIRS_FOR_RELIEF, MOST_DRAWN, ScreenRecord
from polars_tsp.results.signature import SignatureRecord
from polars_tsp.results.validation import FOLD_INFLATION, ValidationRecord
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.permutations import ALPHA

__all__ = [
    "ALPHA",
    "FEWEST_PAIRS_FOR_RELIEF",
    "FOLD_INFLATION",
    "MOST_DRAWN",
    "Chart",
    "PermuteRecord",
    "Recorded",
    "ScreenRecord",
    "SignatureRecord",
    "ValidationRecord",
]

Record_co = TypeVar("Record_co", covariant=True)


class Recorded(Protocol[Record_co]):
    """A public result that wraps a record."""

    @property
    def record(self) -> Record_co: ...
