"""The search over all pairs of columns, for one labeling or for many at once."""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int32]
Singles = NDArray[np.float32]
Lane = tuple[int, int, int]  # Its place or labeling, a and b.
Scored = tuple[float, bool]  # A score, and whether a and b swap to reach it.

LANES = 64
AT_ONCE = 16
