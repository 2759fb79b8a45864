"""The heap whose quirks decide which of several equally near rows CORElearn takes.

An entry is one integer: a distance, or its rank, above a row number. Entries compare by distance
alone. Several heaps advance in step and without branches, which hides the latency of each.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined

ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1
VACANT = 2**62


@helper
def pop_nearest(
    heaps: NDArray[np.int64], sizes: NDArray[np.int64], count: int, nearest: NDArray[np.int64]
) -> None:
    """Write the first `count` entries that leave each heap to its row of `nearest`.

    Heap h comes unordered in `heaps[h, 1 : 1 + sizes[h]]`, with room for twice the largest size
    plus 2. What follows the last entry of a heap of under `count` means nothing.
    """
    n_heaps, largest = len(sizes), 0
    for h in range(n_heaps):
        largest = max(largest, sizes[h])
    for h in range(n_heaps):
        for place in range(sizes[h] + 1, 2 * largest + 2):
            heaps[h, np.uint64(place)] = VACANT
    sinking, places = np.empty(n_heaps, np.int64), np.empty(n_heaps, np.uint64)
    for top in range(largest // 2, 0, -1):
        for h in range(n_heaps):
            sinking[h] = heaps[h, np.uint64(top)]
        _sink(heaps, sinking, places, top, largest)
    for popped in range(min(count, largest)):
        for h in range(n_heaps):
            last = np.uint64(max(sizes[h] - popped, 1))
            nearest[h, popped] = heaps[h, 1]
            sinking[h] = heaps[h, last]
            heaps[h, last] = VACANT
        _sink(heaps, sinking, places, 1, largest - popped)


@inlined
def _sink(
    heaps: NDArray[np.int64],
    sinking: NDArray[np.int64],
    places: NDArray[np.uint64],
    top: int,
    size: int,
) -> None:
    """Put `sinking[h]` at `top` of each heap, and let it sink below every nearer entry."""
    for h in range(len(places)):
        places[h] = top
    while 2 * top <= size:
        top *= 2
        for h in range(len(places)):
            place = places[h]
            child = place + place
            child += np.uint64((heaps[h, child + np.uint64(1)] | ROW_MASK) < heaps[h, child])
            # An entry that has stopped keeps its place, and undoes this write below.
            heaps[h, place] = entry = heaps[h, child]
            places[h] = child if (entry | ROW_MASK) < sinking[h] else place
    for h in range(len(places)):
        heaps[h, places[h]] = sinking[h]
