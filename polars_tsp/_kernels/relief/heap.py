"""The heap whose quirks decide which of several equally near rows CORElearn takes.

An entry is one integer: a whole distance above a row number, or else the bits of any distance, with
the row in a second array. Entries compare by distance alone. Several heaps advance in step and
without branches, which hides the latency of each.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import helper, inlined
from polars_tsp._kernels.relief.stack import on_stack

HEAPS = 8
ROW_BITS = 32
ROW_MASK = 2**ROW_BITS - 1
_SINKING = 2 * HEAPS  # An entry and a row for each heap.
_VACANT = 2**63 - 1


@helper
def pop_nearest(
    heaps: NDArray[np.int64],
    rows: NDArray[np.uint32] | None,
    sizes: NDArray[np.int64],
    count: int,
    nearest: NDArray[np.int64],
) -> None:
    """Write the first `count` entries, or `rows`, that leave each of HEAPS heaps to `nearest`.

    Heap h comes unordered in `heaps[h, 1 : 1 + sizes[h]]`, with room for twice the largest size
    plus 2. What follows the last entry of a heap of under `count` means nothing.
    """
    largest = 0
    for h in range(HEAPS):
        largest = max(largest, sizes[h])
    for h in range(HEAPS):
        for place in range(sizes[h] + 1, 2 * largest + 2):
            heaps[h, np.uint64(place)] = _VACANT
    sinking, places = on_stack(_SINKING, np.int64), on_stack(HEAPS, np.uint64)
    for top in range(largest // 2, 0, -1):
        for h in range(HEAPS):
            sinking[h] = heaps[h, np.uint64(top)]
            if rows is not None:
                sinking[HEAPS + h] = rows[h, np.uint64(top)]
        _sink(heaps, rows, sinking, places, top, largest)
    for popped in range(min(count, largest)):
        for h in range(HEAPS):
            last = np.uint64(max(sizes[h] - popped, 1))
            nearest[h, popped], sinking[h] = heaps[h, 1], heaps[h, last]
            heaps[h, last] = _VACANT
            if rows is not None:
                nearest[h, popped], sinking[HEAPS + h] = rows[h, 1], rows[h, last]
        _sink(heaps, rows, sinking, places, 1, largest - popped)


@inlined
def _sink(
    heaps: NDArray[np.int64],
    rows: NDArray[np.uint32] | None,
    sinking: NDArray[np.int64],
    places: NDArray[np.uint64],
    top: int,
    size: int,
) -> None:
    """Put `sinking[h::HEAPS]` at `top` of each heap, and let it sink below every nearer entry."""
    mask = ROW_MASK if rows is None else 0
    for h in range(HEAPS):
        places[h] = top
    while 2 * top <= size:
        top *= 2
        for h in range(HEAPS):
            place = places[h]
            child = place + place
            child += np.uint64((heaps[h, child + np.uint64(1)] | mask) < heaps[h, child])
            # An entry that has stopped keeps its place, and undoes these writes below.
            heaps[h, place] = entry = heaps[h, child]
            if rows is not None:
                rows[h, place] = rows[h, child]
            places[h] = child if (entry | mask) < sinking[h] else place
    for h in range(HEAPS):
        heaps[h, places[h]] = sinking[h]
        if rows is not None:
            rows[h, places[h]] = sinking[HEAPS + h]
