"""The one reader of tables: from a file as people save it, or a DataFrame, to a Table."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from edusim.core.errors import InputError, listing
from edusim.core.sources import Content, Source
from edusim.core.threads import collection_paused
from edusim.core.wording import Note, option
from edusim.tables.doubts.other_rows import RowKind, RowSorter
from edusim.tables.formats.delimited import read_delimited
from edusim.tables.formats.frames import from_frame, is_typed, read_typed
from edusim.tables.formats.workbook import from_workbook, is_workbook
from edusim.tables.options import FileOptions
from edusim.tables.table import Table
from edusim.tables.titles import core, numbered

_NO_TABLES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "a compressed file",
}
"""What a file is, by its first bytes."""
_OF_R = (".rds", ".rdata", ".rda")
"""These are known by their names, since R packs them as any other file is packed."""


@collection_paused()
def read_table(
    source: Source,
    expected: Iterable[str],
    options: FileOptions | None = None,
    *,
    is_main: bool = True,
    keep_blank: bool = False,
) -> Table:
    """Read a table, without the rows that hold no record.

    Args:
        source: A path, a file in memory, or a DataFrame.
        expected: Names of columns. They tell the header from a title, and the sheet from others.
        options: What the user has said about how to read it.
        is_main: Whether it is a command's main file, which must have the sheet that is named.
        keep_blank: Whether a DataFrame's empty rows stay.
    """
    options = options or FileOptions()
    names = list(expected)
    wanted = set(map(core, names))
    table = _all_rows(source, wanted, options.sheet, is_main)
    table = replace(table, options=options, header=_as_named(table.header, names, options))
    others = RowSorter(table, is_main).others()
    if keep_blank:
        others = {place: kind for place, kind in others.items() if kind != RowKind.BLANK}
    if others.get(0) in (RowKind.REMARKS, RowKind.HEADINGS) or wanted & _titles_below(table):
        _require_one_header(table)
    return _without(table, others)


def _all_rows(source: Source, wanted: set[str], sheet: str | None, is_main: bool) -> Table:
    if isinstance(source, str | Path):
        source = Content.of(Path(source))
    if is_main and sheet and not (isinstance(source, Content) and is_workbook(source)):
        raise InputError(
            f"{option('sheet')} chooses a sheet of a workbook, and this is no workbook."
        )
    if not isinstance(source, Content):
        return from_frame(source)
    if is_typed(source):
        return read_typed(source)
    if is_workbook(source):
        return from_workbook(source, wanted, sheet, is_main)
    _require_no_other_format(source)
    return read_delimited(source.name, source.text(), wanted)


def _as_named(header: list[str], names: list[str], options: FileOptions) -> list[str]:
    """Columns that share a title are told apart by their places, if the user names one so."""
    apart = numbered(header)
    new_titles = tuple(set(apart) - set(header))
    given = [*names, *options.as_is, *(value for _, value in options if isinstance(value, str))]
    return apart if any(name.startswith(new_titles) for name in given) else header


def _require_no_other_format(content: Content) -> None:
    if content.name.lower().endswith(_OF_R):
        raise InputError(
            f"{content.name} is an R data file ({Path(content.name).suffix}), which cannot be "
            'read. In R, save its table with write.csv(table, "table.csv", row.names = FALSE).'
        )
    for signature, what in _NO_TABLES.items():
        if content.data.startswith(signature):
            raise InputError(
                f"{content.name} is {what}, not a table that can be read. Export it as CSV or xlsx."
            )


def _titles_below(table: Table) -> set[str]:
    """The cells of the first row, taken as titles, that the header lacks."""
    return {core(cell) for row in table.rows_at(slice(1)) for cell in row} - set(
        map(core, table.header)
    )


def _require_one_header(table: Table) -> None:
    """A title under an empty one shows that the header has two rows, and merged cells."""
    pairs = zip(table.header[1:], table.rows_at([0])[0][1:], strict=True)
    if any(below and not title for title, below in pairs):
        raise InputError(
            f"{table.source}: the header runs over two rows, down to row {table.lines[0]}. Give "
            "each column one title, in one row."
        )


def _without(table: Table, others: dict[int, RowKind]) -> Table:
    """The table without some `others` among its rows, and with a note on all that were left out."""
    kept = np.delete(np.arange(table.size), list(others))
    if not len(kept):
        raise InputError(f"{table.source} has no rows of data.")
    clauses = [f"{count} {what}" for what, count in table.dropped.items() if count]
    for kind, count in Counter(others.values()).items():
        lines = listing(table.lines[place] for place in sorted(others) if others[place] == kind)
        clauses.append(f"{count} {kind} (row {lines})")
    if clauses:
        text = f"Rows left out of {Path(table.source).name}: {', '.join(clauses)}."
        table.note(Note(text, "rows", count=sum(table.dropped.values()) + len(others)))
    maxima = [place for place, kind in others.items() if kind == RowKind.MAXIMA]
    return replace(
        table,
        columns=[cells.take(kept) for cells in table.columns],
        lines=np.take(table.lines, kept).tolist(),
        maxima=table.rows_at(maxima)[0] if maxima else None,
    )
