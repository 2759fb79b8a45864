"""The real labels and the permuted ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._limits import require_memory
from polars_tsp._permutations import draw_permutations
from polars_tsp._rng import RStream
from polars_tsp.errors import ref
from polars_tsp.screening.options import SearchOptions
from polars_tsp.study.classes import classes_of
from polars_tsp.study.prepare import Study

_BYTES_A_LABEL = 24  # Its place in an order, its class and its outcome, with their copies.


@dataclass(frozen=True)
class Labelings:
    """The real labeling, then the permuted ones. A seed always gives the same."""

    seed: int
    orders: NDArray[np.int32]
    """Labelings × rows: whose target each row takes."""
    distinct: NDArray[np.int16]
    """The labels of each distinct labeling. Few rows allow few, and each is searched once."""
    which: NDArray[np.intp]
    """Each labeling's row in `distinct`."""
    stream: RStream
    """Where Relief's draws go on."""

    @classmethod
    def draw(cls, study: Study, options: SearchOptions) -> Self:
        labels, nperm = classes_of(study.target, options.bins)[0], options.nperm
        n_rows, seed = len(labels), study.seed if options.seed is None else options.seed
        require_memory(
            _BYTES_A_LABEL * nperm * n_rows,
            f"A screen with {nperm:,} permutations of {n_rows:,} rows",
            f"Lower {ref('nperm')}.",
        )
        stream = RStream(seed)
        real = np.arange(n_rows, dtype=np.int32)
        orders = np.vstack([real, draw_permutations(stream, study.design.strata, nperm)])
        seen: dict[bytes, int] = {}
        which = [seen.setdefault(labels[order].tobytes(), len(seen)) for order in orders]
        distinct = np.frombuffer(bytearray().join(seen), dtype=np.int16).reshape(-1, n_rows)
        return cls(seed, orders, distinct, np.array(which), stream)
