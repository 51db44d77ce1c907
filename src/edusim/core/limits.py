"""Sizes past which a request is refused before any work starts."""

from edusim.core.errors import InputError

STUDENTS = 1_000_000
ARRAY_CELLS = 100_000_000
CELLS = 10_000
RESULT_ROWS = 20_000_000
FILE_BYTES = 100_000_000
WORKBOOK_CELLS = 10_000_000
TYPED_CELLS = 50_000_000
COLUMNS = 2_000
STUDIES = 5_000
ARMS = 50
VARIABLES = 1_000
EXPRESSION_LENGTH = 5_000
EXPRESSION_DEPTH = 150


def require_within(amount: int, limit: int, what: str) -> None:
    """Refuse an amount of something that is past its limit."""
    if amount > limit:
        raise InputError(f"{amount:,} {what} is past the limit of {limit:,}.")
