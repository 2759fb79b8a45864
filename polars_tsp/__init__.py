"""Find the pairs of measurements whose order tells classes apart.

Importing this package adds `tsp`, `mi` and `relief` to polars' frames, and `tsp` and `mi` to its
expressions. Each method is also a plain typed function, for `df.pipe(...)`.
"""

from polars_tsp import datasets, information, namespaces, relief, signature
from polars_tsp._core.errors import InputError, LimitError, OptionError, TspError, TspWarning
from polars_tsp._core.installation import VERSION
from polars_tsp._core.limits import limit_malloc_arenas
from polars_tsp.io import read_table
from polars_tsp.pairs import transform
from polars_tsp.relief import PermuteResult
from polars_tsp.screening import ScreenResult, rank, screen

__version__ = VERSION
__all__ = [
    "InputError",
    "LimitError",
    "OptionError",
    "PermuteResult",
    "ScreenResult",
    "TspError",
    "TspWarning",
    "datasets",
    "information",
    "limit_malloc_arenas",
    "rank",
    "read_table",
    "relief",
    "screen",
    "signature",
    "transform",
]

namespaces.register()
