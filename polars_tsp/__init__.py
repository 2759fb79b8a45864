"""Find the pairs of measurements whose order tells classes apart."""

from polars_tsp import datasets
from polars_tsp.errors import InputError, LimitError, OptionError, TspError, TspWarning

__all__ = ["InputError", "LimitError", "OptionError", "TspError", "TspWarning", "datasets"]
