"""Compiled loops: arrays in, arrays out. Import them inside the function that needs them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.float64]
