"""One column's cells, and reading them as numbers with one decimal mark, the point or the comma."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.tables.cells import Cells, as_cells, equal, texts_of
from edusim.tables.numbers import OUT_OF, marks_that_fit, parse

_LIKE_THOUSANDS = re.compile(r".*\.[0-9]{3}")
_ROWS_TO_CONSULT = 1000
_CELLS_TO_CONSULT = 100
_FEW_WORDS = 3


@dataclass(frozen=True, kw_only=True)
class Column:
    """The text of a column, without the spaces around each cell."""

    source: str
    name: str
    cells: Cells
    lines: Sequence[int]

    def fault(self, cell: str, complaint: str, **answers: list[str]) -> InputError:
        """An error that names the first row in which a cell stands. With `answers`, a question."""
        line = self.lines[int(equal(self.cells, cell).argmax())]
        place = f"{self.source}, row {line}, column '{self.name}'"
        return InputError(
            f"{place}: '{cell:.40}' {complaint}.", "question" if answers else "", **answers
        )

    def unreadable(self, cell: str, expected: str) -> InputError:
        """Ask about a cell that is not what was `expected`."""
        advice = f"Correct it, or say that it is missing with {option('missing_code')}"
        return self.fault(
            cell, f"is not {expected}. {advice}", missing_code=[f"{self.name}={cell}"]
        )


class NumberReader:
    """Reads a table's columns. Where one leaves its decimal mark open, the others settle it."""

    def __init__(self, columns: list[Cells], separator: str | None) -> None:
        self._columns = columns
        self._separator = separator

    def numbers(self, column: Column, distinct: list[str]) -> dict[str, float]:
        """The number in each of a column's distinct cells."""
        if (plain := plain_numbers(as_cells(distinct))) is not None:
            return dict(zip(distinct, plain.tolist(), strict=True))
        has_digits = re.search(r"\d", "".join(distinct[:_CELLS_TO_CONSULT]))
        if not has_digits and len(distinct) > _FEW_WORDS:  # they may be names, so none is printed
            raise InputError(
                f"{column.source}: the column '{column.name}' holds words, not numbers."
            )
        possible = _possible_marks(column, distinct)
        percentages = [cell for cell in distinct if cell.endswith("%")]
        if 0 < len(percentages) < len(distinct):
            raise column.fault(percentages[0], "is a percentage among plain numbers")
        decimal = possible.pop() if len(possible) == 1 else self._settled_mark(column, distinct)
        return {cell: parse(cell, decimal) or 0.0 for cell in distinct}

    def marks_out_of(self, column: Column, distinct: list[str]) -> tuple[dict[str, float], str]:
        """The marks in cells such as 73 / 100, which must share one total, and a note on them."""
        total = distinct[0].partition("/")[2].strip()
        marks = {}
        for cell in distinct:
            parts = OUT_OF.fullmatch(cell)
            if not parts or parts[2] != total:
                raise column.unreadable(cell, f"a mark out of {total}, as the first is")
            marks[cell] = parts[1]
        bare = replace(
            column, cells=as_cells([marks.get(cell, cell) for cell in texts_of(column.cells)])
        )
        values = self.numbers(bare, list(marks.values()))
        return {cell: values[mark] for cell, mark in marks.items()}, f"read as marks out of {total}"

    def _settled_mark(self, column: Column, distinct: list[str]) -> str:
        """Settle a column such as 1.234 or 1,234 from the rest of the table."""
        doubtful = [cell for cell in distinct if parse(cell, ".") != parse(cell, ",")]
        has_no_comma = "," not in "".join(doubtful)
        if not doubtful or (has_no_comma and self._separator is None):
            return "."
        if len(self._marks_seen) == 1 and self._separator:
            return next(iter(self._marks_seen))
        if has_no_comma and self._separator != ";":
            return "."
        raise column.fault(
            doubtful[0],
            "could be a decimal or thousands. Save the file without thousands separators, or "
            "with other than three decimals",
        )

    @cached_property
    def _marks_seen(self) -> set[str]:
        """The decimal marks of the cells that can be read in only one way."""
        cells = {cell for column in self._columns for cell in texts_of(column[:_ROWS_TO_CONSULT])}
        return {fitting.pop() for fitting in map(marks_that_fit, cells) if len(fitting) == 1}


def plain_numbers(cells: Cells, missing: frozenset[str] = frozenset()) -> Floats | None:
    """The numbers, with NaN for the `missing` words, if all are written as a program would."""
    filled = pc.if_else(pc.is_in(pc.ascii_lower(cells), as_cells(list(missing))), None, cells)
    try:
        filled[:_CELLS_TO_CONSULT].cast(pa.float64())  # failing on a long column is slow
        numbers = filled.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    if pc.any(pc.invert(pc.is_finite(numbers))).as_py():
        return None
    # Where each point has three digits after it, it may mark thousands.
    pointed = texts_of(filled.filter(pc.match_substring(filled, "."))[:_CELLS_TO_CONSULT])
    if pointed and all(map(_LIKE_THOUSANDS.fullmatch, pointed)):
        return None
    return np.array(numbers)


def _possible_marks(column: Column, distinct: list[str]) -> set[str]:
    """The decimal marks under which every cell is a number."""
    possible = {".", ","}
    for cell in distinct:
        fitting = marks_that_fit(cell)
        if not fitting:
            raise column.unreadable(cell, "a number")
        possible &= fitting
        if not possible:
            raise column.fault(cell, "has another decimal mark than the rows above")
    return possible
