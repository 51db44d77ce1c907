"""Refusing a table at one of its rows."""

import numpy as np
from numpy.typing import ArrayLike

from edusim.core.errors import InputError
from edusim.core.limits import MAGNITUDE
from edusim.tables.table import Table

TOO_LARGE = f"a number's size is past the limit of {MAGNITUDE:g}"


def refuse_rows(table: Table, wrong: ArrayLike, fault: str) -> None:
    """Name the `fault` at the first row of a `table` that is marked as `wrong`, if any is."""
    if np.any(wrong):
        raise InputError(f"{table.source}, row {table.lines[int(np.argmax(wrong))]}: {fault}.")
