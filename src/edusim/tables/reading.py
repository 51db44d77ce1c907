"""The one reader of tables: from a file as people save it, or a DataFrame, to a Table."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from edusim.core import limits
from edusim.core.errors import InputError, listing, unknown
from edusim.core.sources import Content
from edusim.tables.delimited import read_delimited
from edusim.tables.frames import from_frame, is_typed, read_typed
from edusim.tables.numbers import any_number
from edusim.tables.options import FileOptions
from edusim.tables.other_rows import BLANK, HEADINGS, MAXIMA, REMARKS, other_rows
from edusim.tables.table import OPENING_ROWS, Grid, Table, as_header
from edusim.tables.titles import core, plain
from edusim.tables.workbook import Sheet, is_workbook, read_sheets

_NO_TABLES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "a compressed file",
    b"$FL2": "an SPSS file",
}


def read_table(
    source: Any,
    expected: Iterable[str],
    options: FileOptions | None = None,
    *,
    is_main: bool = True,
    keep_blank: bool = False,
) -> Table:
    """The `expected` column names tell the header from a title, and the sheet from the others.

    A command's main file must have the sheet that the options name; a further one need not.
    With `keep_blank`, a DataFrame's empty rows stay.
    """
    options = options or FileOptions()
    wanted = set(map(core, expected))
    if isinstance(source, str | Path):
        source = Content.of(Path(source))
    if is_main and options.sheet and not (isinstance(source, Content) and is_workbook(source)):
        raise InputError("--sheet chooses a sheet of a workbook, and this is no workbook.")
    dropped = Counter[str]()
    if not isinstance(source, Content):
        table = from_frame(source)
    elif is_typed(source):
        table = read_typed(source)
    elif is_workbook(source):
        table, dropped = _from_workbook(source, wanted, options.sheet, is_main)
    else:
        table, dropped = _under_header(_from_text(source, wanted), wanted)
    table = replace(table, options=options)

    others = other_rows(table)
    if keep_blank:
        others = {place: kind for place, kind in others.items() if kind != BLANK}
    titles_below = set(map(core, next(iter(table.rows), ()))) - set(map(core, table.header))
    if others.get(0) in (REMARKS, HEADINGS) or wanted & titles_below:
        _require_one_header(table)
    return _without(table, others, dropped)


def _without(table: Table, others: dict[int, str], dropped: Counter[str]) -> Table:
    """The table less some rows, with a note on those and on what was dropped before."""
    kept = [place for place in range(len(table.rows)) if place not in others]
    if not kept:
        raise InputError(f"{table.source} has no rows of data.")
    said = [f"{count} {what}" for what, count in dropped.items() if count]
    for kind, count in Counter(others.values()).items():
        lines = listing(table.lines[place] for place in sorted(others) if others[place] == kind)
        said.append(f"{count} {kind} (row {lines})")
    if said:
        table.done["rows"] = f"Rows left out of {Path(table.source).name}: {', '.join(said)}."
    maxima = [table.rows[place] for place, kind in others.items() if kind == MAXIMA]
    return replace(
        table,
        rows=[table.rows[place] for place in kept],
        lines=[table.lines[place] for place in kept],
        maxima=maxima[0] if maxima else None,
    )


def _require_one_header(table: Table) -> None:
    """A title under an empty one shows that the header has two rows, and merged cells."""
    pairs = zip(table.header[1:], table.rows[0][1:], strict=False)
    if any(below.strip() and not title for title, below in pairs):
        raise InputError(
            f"{table.source}: the header runs over two rows, down to row {table.lines[0]}. Give "
            "each column one title, in one row."
        )


def _from_text(content: Content, wanted: set[str]) -> Grid:
    for signature, what in _NO_TABLES.items():
        if content.data.startswith(signature):
            raise InputError(
                f"{content.name} is {what}, not a table that can be read. Export it as CSV or xlsx."
            )
    return read_delimited(content.name, content.text(), wanted)


def _from_workbook(
    content: Content, wanted: set[str], named: str | None, is_main: bool
) -> tuple[Table, Counter[str]]:
    sheets = read_sheets(content)
    chosen = [sheet for sheet in sheets if named and plain(sheet.name) == plain(named)]
    if named and is_main and not chosen:
        names = [sheet.name for sheet in sheets]
        raise InputError(f"{content.name}: {unknown('sheet', named, names)}")
    sheet = chosen[0] if chosen else _fitting_sheet(content.name, sheets, wanted)
    source = f"{content.name}, sheet '{sheet.name}'" if len(sheets) > 1 else content.name
    table, dropped = _under_header(Grid(source, list(enumerate(sheet.rows, 1))), wanted)
    if len(sheets) > 1:
        table.done["sheet"] = f"Read the sheet '{sheet.name}'."
    if hidden := sorted(sheet.hidden_rows.intersection(table.lines)):
        table.done["hidden"] = (
            f"Rows that are hidden in the workbook were read like the rest: {listing(hidden)}."
        )
    return table, dropped


def _fitting_sheet(name: str, sheets: list[Sheet], wanted: set[str]) -> Sheet:
    """The visible sheet that has most of the wanted columns."""
    sheets = [sheet for sheet in sheets if sheet.is_visible and len(sheet.rows) > 1]
    if not sheets:
        raise InputError(f"{name} has no rows of data in a visible sheet.")
    fits = [max(as_header(row, wanted)[0] for row in sheet.rows[:OPENING_ROWS]) for sheet in sheets]
    best = [sheet for sheet, fit in zip(sheets, fits, strict=True) if fit == max(fits)]
    if max(fits) and any(sheet.rows != best[0].rows for sheet in best):
        names = listing(f"'{sheet.name}'" for sheet in best)
        raise InputError(
            f"{name}: the sheets {names} all have these columns. Choose one with --sheet."
        )
    return max(best, key=lambda sheet: len(sheet.rows))


def _under_header(grid: Grid, wanted: set[str]) -> tuple[Table, Counter[str]]:
    name = grid.source
    rows = [(line, row) for line, row in grid.rows if "".join(row).strip()]
    if len(rows) < 2:
        raise InputError(f"{name} has no rows of data.")
    opening = [row for _, row in rows[:OPENING_ROWS]]
    top = max(range(len(opening)), key=lambda place: as_header(opening[place], wanted))
    if not as_header(opening[top], wanted)[0] and not _is_header(top, opening):
        raise InputError(f"{name} has no header. Add a first row with a title for each column.")
    header = [title.strip() for title in opening[top]]
    # Tables pasted under one another repeat their header.
    body = [(line, row) for line, row in rows[top + 1 :] if row != opening[top]]
    limits.require_within(len(body) * len(header), limits.ARRAY_CELLS, f"cells in {name}")
    for line, row in body:
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"{name}, row {line} has {len(row)} fields, but the header has {len(header)}. "
                f"Quote any value that contains '{grid.separator}'."
            )
        row.extend([""] * (len(header) - len(row)))
    dropped = {
        "above the header": top,
        "blank": len(grid.rows) - len(rows),
        "repeating the header": len(rows) - top - 1 - len(body),
    }
    table = Table(
        source=name,
        header=header,
        rows=[row for _, row in body],
        lines=[line for line, _ in body],
        separator=grid.separator,
    )
    return table, Counter(dropped)


def _is_header(place: int, rows: list[list[str]]) -> bool:
    """A header comes before all numbers, and has words of its own over the columns of numbers.

    Its titles do not come again as values, as a student's letter grades do.
    """
    below = [row for row in rows[place + 1 :] if row != rows[place]]
    again = [
        any(row[column : column + 1] == [title] for row in below)
        for column, title in enumerate(rows[place])
        if title.strip()
    ]
    if 2 * sum(again) >= len(again):
        return False
    numbers = [[any_number(cell) is not None for cell in row] for row in rows]
    if any(sum(row) > 1 and len(row) == len(rows[place]) for row in numbers[:place]):
        return False
    over_numbers = [
        title.strip()
        for column, title in enumerate(rows[place])
        if 2 * sum(any(row[column : column + 1]) for row in numbers) > len(rows)
    ]
    words = {title for title in over_numbers if any(map(str.isalpha, title))}
    return not over_numbers or 2 * len(words) > len(over_numbers)
