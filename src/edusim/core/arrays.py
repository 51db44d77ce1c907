"""The kinds of array, and how data is handed to code that is not edusim's."""

import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from edusim.core.components import Parameters

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
"""Single precision is enough for choosing among many things, and is quicker."""
Flags = NDArray[np.bool_]
Codes = NDArray[np.intp]
Columns = dict[str, NDArray[np.generic]]
"""The columns of a table, by their titles."""


Data = TypeVar("Data")


def lend(data: Data) -> Data:
    """A copy whose arrays are read-only.

    The flag makes a slip an error. The copy protects the next method even from `np.add.at`, which
    ignores the flag.
    """
    twin: Any
    if data is None or isinstance(data, str | int | float | Parameters):
        twin = data
    elif isinstance(data, np.ndarray):
        twin = data.copy(order="K")
        twin.setflags(write=False)
    elif isinstance(data, dict):
        twin = {key: lend(value) for key, value in data.items()}
    elif isinstance(data, tuple):
        twin = tuple.__new__(type(data), map(lend, data))
    elif dataclasses.is_dataclass(data):
        twin = copy.copy(data)
        for field in dataclasses.fields(data):
            object.__setattr__(twin, field.name, lend(getattr(data, field.name)))
    else:
        twin = copy.deepcopy(data)
    return twin
