"""Choosing the sheet of a workbook that holds the table."""

from edusim.core.errors import InputError, listing, unknown
from edusim.core.sources import Content
from edusim.core.wording import option
from edusim.tables.formats.grid import OPENING_ROWS, Grid, header_fit
from edusim.tables.formats.layout import Layout, under_header
from edusim.tables.formats.workbook import Sheet, read_sheets
from edusim.tables.titles import plain


def from_workbook(content: Content, wanted: set[str], named: str | None, is_main: bool) -> Layout:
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
    layout = under_header(Grid(source, list(enumerate(sheet.rows, 1))), wanted)
    notes = layout.table.notes_by_topic
    if len(sheets) > 1:
        notes["sheet"] = f"Read the sheet '{sheet.name}'."
    if hidden := sorted(sheet.hidden_rows.intersection(layout.table.lines)):
        notes["hidden"] = (
            f"Rows that are hidden in the workbook were read like the rest: {listing(hidden)}."
        )
    return layout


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
    return max(header_fit(row, wanted).wanted_titles for row in sheet.rows[:OPENING_ROWS])
