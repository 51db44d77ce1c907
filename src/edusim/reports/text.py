"""Tables as text: for a terminal, a page or a CSV file."""

import math
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd
from rich.cells import cell_len

from edusim.core.errors import printable
from edusim.core.phrases import with_error

MARK = "*"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_csv(table: pd.DataFrame) -> str:
    """Full precision. Text that a spreadsheet would run as a formula gets an apostrophe."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(_inert)
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return f"'{printable(cell)}" if _FORMULA.match(cell) else printable(cell)


def cell_text(value: object) -> str:
    """A table's cell: a number to four digits, or text that cannot steer a terminal."""
    if not isinstance(value, float):
        return printable(str(value))
    if math.isnan(value):
        return "–"
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:z.4g}"


def aligned(table: pd.DataFrame, left: Sequence[str] | None = None) -> list[str]:
    """A header line and one line a row. Text is set left, or else the columns in `left`."""
    left = list(table.select_dtypes(exclude="number")) if left is None else left
    columns = [
        _padded([printable(str(name)), *map(cell_text, table[name])], is_left=name in left)
        for name in table
    ]
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _padded(cells: list[str], is_left: bool) -> list[str]:
    width = max(map(cell_len, cells))
    gaps = (" " * (width - cell_len(cell)) for cell in cells)
    return [cell + gap if is_left else gap + cell for cell, gap in zip(cells, gaps, strict=True)]


def side_by_side(
    summary: pd.DataFrame, measures: Sequence[str] | None = None, digits: int | None = None
) -> pd.DataFrame:
    """A row for each cell, method and estimand, and a column of `value ± mcse` for each measure.

    The summary's index tells cells apart, and is kept. Where it has a column `misses`, those
    figures are marked.
    """
    keys = [name for name in ("method", "versus", "estimand") if name in summary]
    counts = [name for name in ("cells", "used", "failed") if name in summary]
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for cell, line in zip(summary.index, summary.to_dict("records"), strict=True):
        place = (cell, *(line[key] for key in keys))
        row = rows.setdefault(place, {name: line[name] for name in keys + counts})
        row[line["measure"]] = with_error(line["value"], line["mcse"], places=digits)
        if line.get("misses") is True:
            row[line["measure"]] += MARK
    shown = list(measures or summary["measure"].unique())
    cells = [place[0] for place in rows]
    return pd.DataFrame(list(rows.values()), cells, keys + shown + counts)
