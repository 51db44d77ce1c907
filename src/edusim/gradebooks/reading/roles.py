"""Columns that were named for a role which they can hardly have."""

from collections import Counter

from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.gradebooks.reading.columns import AllColumns
from edusim.tables.identity import personal, tells_rows_apart
from edusim.tables.table import Table

_DIGITS_OF_A_SERIAL_NUMBER = 6
_FEWEST_IN_A_TERM = 4
_MOST_THIN_TERMS = 0.1
"""Marks thin out towards their ends. Of terms, one or this share may be too small to use."""


def ask_about_roles(table: Table, columns: AllColumns) -> None:
    """Ask about an identifier that is given as a score or a block, and marks given as terms."""
    of_people = personal(table)
    for name in [columns.outcome, *columns.prior, *columns.category, *columns.activity]:
        if table.title(name) in of_people or _are_serial_numbers(table, name):
            _ask(table, name, "it identifies students, and says nothing of their work")
    for name in filter(None, [columns.block_column, columns.experiment]):
        if tells_rows_apart(table, name):
            _ask(table, name, "nearly every student has a value of their own, so it groups nobody")
    if columns.experiment and _are_marks(table, columns.experiment):
        _ask(table, columns.experiment, "it looks like marks, and not like terms")


def _ask(table: Table, name: str, why: str) -> None:
    if not table.is_as_is(name):
        title = table.title(name)
        raise InputError(
            f"{table.source}, column '{title}': {why}. Leave it out or, if you do mean it, say so "
            f"with {option('as_is', title)}.",
            "question",
            as_is=[title],
        )


def _are_serial_numbers(table: Table, name: str) -> bool:
    """Under any title, these are long, all of one length, and distinct."""
    if not all(map(str.isdecimal, table.column(name))):
        return False
    lengths = set(map(len, table.column(name)))
    are_long = len(lengths) == 1 and lengths.pop() >= _DIGITS_OF_A_SERIAL_NUMBER
    return are_long and tells_rows_apart(table, name)


def _are_marks(table: Table, name: str) -> bool:
    sizes = Counter(filter(None, table.labels(name))).values()
    thin = sum(size < _FEWEST_IN_A_TERM for size in sizes)
    return table.holds_numbers(name) and thin > max(1, _MOST_THIN_TERMS * len(sizes))
