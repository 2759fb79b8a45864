"""R's `sample()`, many times over."""

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import kernel


@kernel
def fill_shuffles(
    words: NDArray[np.uint32], group_sizes: NDArray[np.int64], shuffles: NDArray[np.int32]
) -> tuple[int, int]:
    """Fill rows of `shuffles` while random `words` last; return the rows and words completed."""
    pool = np.empty(shuffles.shape[1], np.int32)
    used = 0
    for row in range(shuffles.shape[0]):
        cursor, start = used, 0
        for size in group_sizes:
            for item in range(size):
                pool[item] = start + item
            bits = 31
            for left in range(size, 0, -1):
                while bits > 0 and 1 << (bits - 1) >= left:
                    bits -= 1
                digits = bits // 16 + 1
                pick = left
                while pick >= left:
                    if cursor + digits > len(words):
                        return row, used
                    pick = 0
                    for digit in range(digits):
                        pick = pick * 65536 + (int(words[cursor + digit]) >> 16)
                    pick &= (1 << bits) - 1
                    cursor += digits
                shuffles[row, start + size - left] = pool[pick]
                pool[pick] = pool[left - 1]
            start += size
        used = cursor
    return shuffles.shape[0], used
