"""Names for the three kinds of array."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]
Columns = dict[str, NDArray[np.generic]]
"""The columns of a table, by their titles."""
