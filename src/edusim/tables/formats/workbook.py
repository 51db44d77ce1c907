"""The sheets of an xlsx, xls or ods workbook, and choosing the one that holds the table."""

import io
import warnings
from typing import NamedTuple

import numpy as np

from edusim.core.errors import InputError, listing, unknown
from edusim.core.sources import Content
from edusim.core.wording import option
from edusim.tables.cells import as_rows
from edusim.tables.formats.frames import cell_text, refusing_damage
from edusim.tables.formats.layout import OPENING_ROWS, header_fit, under_header
from edusim.tables.formats.workbook_parts import checked
from edusim.tables.table import Table
from edusim.tables.titles import plain

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Sheet(NamedTuple):
    """One sheet, with its cells as text."""

    name: str
    is_visible: bool
    rows: list[list[str]]
    hidden_rows: set[int]
    """Their numbers, counted from 1."""


def is_workbook(content: Content) -> bool:
    """Whether a file starts as a workbook does. Names mislead: Blackboard's .xls is text."""
    return content.data.startswith((_ZIP, _OLD_EXCEL))


def read_sheets(content: Content) -> list[Sheet]:
    """All of a workbook's sheets of cells, hidden ones too."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with (
        refusing_damage(f"{content.name} is damaged, protected, or no workbook"),
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
    ):
        data, hidden_rows = (
            checked(content) if content.data.startswith(_ZIP) else (content.data, {})
        )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = []
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            cells = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
            sheet = Sheet(
                name=about.name,
                is_visible=about.visible == SheetVisibleEnum.Visible,
                rows=[list(map(cell_text, row)) for row in cells],
                hidden_rows=hidden_rows.get(about.name, set()),
            )
            sheets.append(sheet)
    return sheets


def from_workbook(content: Content, wanted: set[str], named: str | None, is_main: bool) -> Table:
    """The table in the `named` sheet, or else in the one that has the `wanted` titles.

    Only a command's main file must have the named sheet.
    """
    sheets = read_sheets(content)
    chosen = [sheet for sheet in sheets if named and plain(sheet.name) == plain(named)]
    if named and is_main and not chosen:
        names = [sheet.name for sheet in sheets]
        raise InputError(f"{content.name}: {unknown('sheet', named, names)}")
    sheet = chosen[0] if chosen else _fitting_sheet(content.name, sheets, wanted)
    source = f"{content.name}, sheet '{sheet.name}'" if len(sheets) > 1 else content.name
    table = under_header(source, as_rows(sheet.rows), np.arange(1, len(sheet.rows) + 1), wanted)
    if len(sheets) > 1:
        table.note(f"Read the sheet '{sheet.name}'.")
    if hidden := sorted(sheet.hidden_rows.intersection(table.lines)):
        table.note(
            f"Rows that are hidden in the workbook were read like the rest: {listing(hidden)}."
        )
    return table


def _fitting_sheet(source: str, sheets: list[Sheet], wanted: set[str]) -> Sheet:
    """The visible sheet that has most of the wanted titles."""
    visible = [sheet for sheet in sheets if sheet.is_visible and len(sheet.rows) > 1]
    if not visible:
        raise InputError(f"{source} has no rows of data in a visible sheet.")
    counts = [_wanted_titles(sheet, wanted) for sheet in visible]
    most = max(counts)
    best = [sheet for sheet, count in zip(visible, counts, strict=True) if count == most]
    if most and any(sheet.rows != best[0].rows for sheet in best):
        names = listing(f"'{sheet.name}'" for sheet in best)
        raise InputError(
            f"{source}: the sheets {names} all have these columns. Choose one with "
            f"{option('sheet')}.",
            "question",
            sheet=[sheet.name for sheet in best],
        )
    return max(best, key=lambda sheet: len(sheet.rows))


def _wanted_titles(sheet: Sheet, wanted: set[str]) -> int:
    return max(header_fit(row, wanted)[0] for row in sheet.rows[:OPENING_ROWS])
