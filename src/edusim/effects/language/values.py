"""What an equation's value is.

A value is one number for everyone, or a row with one for each student. What the treatment changes
has several such rows: first as it happened, and then with everyone in arm 0, in arm 1, and so on.
NumPy's broadcasting then works out every potential outcome at once, with the same noise.
"""

from typing import Any

import numpy as np

from edusim.core import limits
from edusim.core.arrays import Codes
from edusim.core.errors import InputError

Value = Any
"""A float, or an array of floats whose last axis is the students'."""


def lowest(value: Value) -> float:
    """NaN if any is missing. On a small class, `argmin` takes a third of the time of `min`."""
    return value if isinstance(value, float) else value.item(value.argmin())


def highest(value: Value) -> float:
    """NaN if any is missing."""
    return value if isinstance(value, float) else value.item(value.argmax())


def as_codes(value: Value, students: int, what: str) -> Codes:
    """A value as the numbers of groups. `what` says in a message what it had to be."""
    row = value if np.shape(value) == (students,) else np.broadcast_to(value, students)
    codes = row.astype(np.intp)
    if (codes != row).any() or not 0 <= codes.min() <= codes.max() <= limits.STUDENTS:
        raise InputError(f"{what}, with the values 0, 1, 2, …")
    return codes
