"""Names for the kinds of array."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
"""Single precision is enough for choosing among many things, and is quicker."""
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]
Columns = dict[str, NDArray[np.generic]]
"""The columns of a table, by their titles."""
