"""How data is handed to code that is not edusim's."""

import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np

from edusim.core.components import Parameters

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
