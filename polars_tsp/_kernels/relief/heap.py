"""The heap whose quirks decide which of several equally near rows CORElearn takes.

An entry is one integer: a distance, or its rank, above a row number. Entries compare by distance
alone. Several heaps advance in step and without branches, which hides the latency of each.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined

HEAPS = 8
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1
_VACANT = 2**62


@helper
def pop_nearest(
    heaps: NDArray[np.int64], sizes: NDArray[np.int64], count: int, nearest: NDArray[np.int64]
) -> None:
    """Write the first `count` entries that leave each of HEAPS heaps to its row of `nearest`.

    Heap h comes unordered in `heaps[h, 1 : 1 + sizes[h]]`, with room for twice the largest size
    plus 2. What follows the last entry of a heap of under `count` means nothing.
    """
    largest = 0
    for h in range(HEAPS):
        largest = max(largest, sizes[h])
    for h in range(HEAPS):
        for place in range(sizes[h] + 1, 2 * largest + 2):
            heaps[h, np.uint64(place)] = _VACANT
    sinking, places = np.empty(HEAPS, np.int64), np.empty(HEAPS, np.uint64)
    for top in range(largest // 2, 0, -1):
        for h in range(HEAPS):
            sinking[h] = heaps[h, np.uint64(top)]
        _sink(heaps, sinking, places, top, largest)
    for popped in range(min(count, largest)):
        for h in range(HEAPS):
            last = np.uint64(max(sizes[h] - popped, 1))
            nearest[h, popped] = heaps[h, 1]
            sinking[h] = heaps[h, last]
            heaps[h, last] = _VACANT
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
    for h in range(HEAPS):
        places[h] = top
    while 2 * top <= size:
        top *= 2
        for h in range(HEAPS):
            place = places[h]
            child = place + place
            child += np.uint64((heaps[h, child + np.uint64(1)] | ROW_MASK) < heaps[h, child])
            # An entry that has stopped keeps its place, and undoes this write below.
            heaps[h, place] = entry = heaps[h, child]
            places[h] = child if (entry | ROW_MASK) < sinking[h] else place
    for h in range(HEAPS):
        heaps[h, places[h]] = sinking[h]
