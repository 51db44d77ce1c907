"""The user's codes for missing values must reach the columns that were meant, and no others."""

from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.tables.identity import personal
from edusim.tables.numbers import any_number, is_no_mark
from edusim.tables.options import Code
from edusim.tables.table import Table, code_key
from edusim.tables.titles import unknown_column

_ROOM_TO_SPARE = 2
"""A scale may reach this many times as far from 0 as any student did."""


def require_clear_codes(tables: list[Table], used: list[str]) -> None:
    """Refuse a code for an unknown column, and a bare one that may take real values.

    Args:
        tables: Every file to which the codes apply.
        used: The names of the columns on which the answer rests.
    """
    first = tables[0]
    titles = {table.title(name) for table in tables for name in used if table.has(name)}
    for code in map(Code.of, first.options.missing_code):
        if not code.column:
            _ask_about_bare_code(code.value, tables, titles)
        elif not any(table.has(code.column) for table in tables):
            raise unknown_column(first.source, first.header, code.column)


def _ask_about_bare_code(code: str, tables: list[Table], used: set[str]) -> None:
    """A code that only one column holds was surely meant for that one."""
    evident = []
    doubtful = []
    for table in tables:
        of_people = personal(table)
        for title in table.unique_titles:
            if title in of_people or table.is_as_is(title, code):
                continue
            if code_key(code) not in map(code_key, table.distinct(title)):
                continue
            if _has_own_code(table, title, code) or not _could_be_real(table, title, code):
                evident.append(title)
            elif title in used:
                doubtful.append(title)
    if doubtful and len({*evident, *doubtful}) > 1:
        title = doubtful[0]
        example = f"{(evident or doubtful)[0]}={code}"
        raise InputError(
            f"{tables[0].source}, column '{title}': {code} could be a real value here. Give the "
            f"code only for the columns in which it means missing, as in "
            f"{option('missing_code', example)}.",
            "question",
            missing_code=[f"{title}={code}"],
            as_is=[f"{title}={code}"],
        )


def _has_own_code(table: Table, title: str, code: str) -> bool:
    codes = map(Code.of, table.options.missing_code)
    return any(each.value == code and each.names(title, table.header) for each in codes)


def _could_be_real(table: Table, title: str, code: str) -> bool:
    """A number could be, on the scale of the others. A word could be, among categories."""
    number = any_number(code)
    if number is None:
        return not (is_no_mark(code) or table.is_numeric(title))
    kept = [cell for cell in table.distinct(title) if not table.is_declared_missing(cell, title)]
    others = [0, *filter(None, map(any_number, kept))]
    return _ROOM_TO_SPARE * min(others) <= number <= _ROOM_TO_SPARE * max(others)
