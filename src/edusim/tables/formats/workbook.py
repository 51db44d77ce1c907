"""The sheets of an xlsx, xls or ods workbook."""

import io
import warnings
import zipfile
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

from edusim.core.errors import InputError
from edusim.core.sources import Content
from edusim.tables.formats.workbook_parts import Parts

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    RuntimeError,
    EOFError,
    OverflowError,
)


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
    from python_calamine import CalamineError

    try:
        if not content.data.startswith(_ZIP):
            return _sheets(content.data, hidden_rows={})
        parts = Parts.of(content)
        return _sheets(parts.mended() or content.data, parts.hidden_rows())
    except InputError:
        raise
    except (CalamineError, ValueError, *_DAMAGE) as error:
        raise InputError(
            f"{content.name} is damaged, protected, or no workbook ({error})."
        ) from None


def _sheets(data: bytes, hidden_rows: dict[str, set[int]]) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = []
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            cells = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
            sheet = Sheet(
                name=about.name,
                is_visible=about.visible == SheetVisibleEnum.Visible,
                rows=[list(map(_text, row)) for row in cells],
                hidden_rows=hidden_rows.get(about.name, set()),
            )
            sheets.append(sheet)
    return sheets


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
