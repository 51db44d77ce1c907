"""One column's cells, with what a message needs to point to one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from edusim.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Column:
    """The text of a column, without the spaces around each cell."""

    source: str
    name: str
    cells: list[str]
    lines: Sequence[int]

    def fault(self, cell: str, complaint: str, **answers: list[str]) -> InputError:
        """An error that names the first row in which a cell stands. With `answers`, a question."""
        line = self.lines[self.cells.index(cell)]
        place = f"{self.source}, row {line}, column '{self.name}'"
        return InputError(
            f"{place}: '{cell:.40}' {complaint}.", "question" if answers else "", **answers
        )
