"""Sizes past which a request is refused before any work starts."""

import math
import sys
import tomllib
from collections.abc import Mapping
from typing import Any

from edusim.core.errors import InputError

STUDENTS = 1_000_000
"""Students in one draw."""
ARRAY_CELLS = 100_000_000
"""Cells of the arrays of one draw."""
CELLS = 10_000
"""Cells of a scenario."""
RESULT_ROWS = 20_000_000
"""Rows of results."""
FILE_BYTES = 100_000_000
"""Bytes of an input file, unpacked."""
WORKBOOK_CELLS = 10_000_000
"""Cells that a workbook spans."""
COLUMNS = 2_000
"""Covariates."""
STUDIES = 5_000
"""Studies to pool."""
ARMS = 50
"""Arms of a treatment."""
VARIABLES = 1_000
"""Names in a world of equations."""
EXPRESSION_LENGTH = 5_000
"""Characters of an expression."""
EXPRESSION_DEPTH = 150
"""Levels to which an expression nests."""
EQUATION_WORK = 2_000_000_000
"""Steps of work in a draw of equations, which grow with students, arms and expressions."""
DRILL_WORK = 100_000_000_000
"""Steps of work in a drill, which grow with learners, items and questions (squared, in act-r)."""
NESTING = 30
"""Levels of nested tables and lists."""
MAGNITUDE = 1e50
"""Size of a parameter, or of a number in a file.

A Monte Carlo error takes a number to its fourth power, which must still be finite.
"""
_TOO_DEEP = f"tables or lists nest past the limit of {NESTING} levels."


def require_within(amount: int, limit: int, what: str) -> None:
    """Refuse an amount of something that is past its limit."""
    if amount > limit:
        raise InputError(f"{amount:,} {what} is past the limit of {limit:,}.")


def require_ordinary(value: object, largest: float = MAGNITUDE, depth: int = 0) -> None:
    """Refuse plain data that nests too deeply, or holds a number past the `largest` size."""
    if depth > NESTING:
        raise InputError(_TOO_DEEP)
    if isinstance(value, int | float) and largest < abs(value) < math.inf:
        raise InputError(f"a number's size is past the limit of {largest:g}.")
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            require_ordinary(each, largest, depth + 1)


def read_toml(text: str) -> dict[str, Any]:
    """The table in a text. Only a fault of syntax is left as a `TOMLDecodeError`."""
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ValueError:
        raise InputError("a number has too many digits.") from None
    # A stored scenario must open, whatever floats it holds.
    require_ordinary(table, largest=sys.float_info.max)
    return table
