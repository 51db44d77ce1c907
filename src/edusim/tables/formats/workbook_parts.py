"""What the reader of workbooks does not tell: their size beforehand, and their hidden rows."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from edusim.core import limits
from edusim.core.sources import Content

_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c\s[^>]{0,200}?\br=["\']([A-Z]{1,3})(\d{1,9})["\'][^>]{0,200}(?<!/)>'
)
_SHARED_TEXT = re.compile(rb't=["\']s["\'][^>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<')
_HIDDEN_ROW = re.compile(
    rb'<(?:\w+:)?row(?=[^>]{0,400}\shidden=["\'](?:1|true))[^>]{0,400}?\sr=["\'](\d{1,9})'
)
_ODD_DIMENSION = re.compile(
    rb'<(?:\w+:)?dimension ref="(?![A-Z]+\d+(?::[A-Z]+\d+)?")[^"]{0,40}" ?/>'
)
_STYLE_OF_A_HUGE_NUMBER = re.compile(
    rb' s="\d{1,9}"(?=[^>]{0,60}>(?:<f>[^<]{0,400}</f>)?<v>-?(?:\d{9}|[\d.]{1,30}[eE]\+?\d))'
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_MOST_DIGITS = 18
_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


Files = dict[str, bytes]
"""The files inside a workbook, by their paths."""


@dataclass
class _Extent:
    """What is known of a sheet before it is read."""

    name: str = ""
    rows: int = 0
    columns: int = 0
    characters: int = 0
    hidden_rows: set[int] = field(default_factory=set)


def checked(content: Content) -> tuple[bytes, dict[str, set[int]]]:
    """An xlsx or ods workbook that is fit to read, and each sheet's hidden or filtered rows.

    It is refused if a far cell or a repeated text would make it fill memory.
    """
    with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
        entries = archive.infolist()
        unpacked = sum(entry.file_size for entry in entries)
        limits.require_within(unpacked, limits.FILE_BYTES, f"bytes in {content.name}, unpacked,")
        files = {entry.filename: archive.read(entry) for entry in entries}
    sheets = list(_ods_extents(files)) or list(_xlsx_extents(files))
    cells = sum(sheet.rows * sheet.columns for sheet in sheets)
    characters = sum(sheet.characters for sheet in sheets)
    limits.require_within(cells, limits.WORKBOOK_CELLS, f"cells in {content.name}")
    limits.require_within(characters, limits.FILE_BYTES, f"bytes of text in {content.name}")
    return _mended(files) or content.data, {sheet.name: sheet.hidden_rows for sheet in sheets}


def _mended(files: Files) -> bytes | None:
    """The workbook without what spreadsheets allow and calamine refuses, if it has any.

    LibreOffice can give a sheet's extent as rows alone, and any number can be styled as a date.
    """
    mended = files | {
        path: _STYLE_OF_A_HUGE_NUMBER.sub(b"", _ODD_DIMENSION.sub(b"", xml))
        for path, xml in files.items()
        if path.startswith("xl/worksheets/")
    }
    if mended == files:
        return None
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in mended.items():
            archive.writestr(path, data)
    return buffer.getvalue()


def _xlsx_extents(files: Files) -> Iterator[_Extent]:
    """Any file may be a sheet, so each is measured."""
    texts = re.split(rb"<(?:\w+:)?si\b", files.get("xl/sharedStrings.xml", b""))[1:]
    names = _sheet_names(files)
    for path, xml in files.items():
        last_row = 0
        columns = {b""}
        for match in _FILLED_CELL.finditer(xml):
            last_row = max(last_row, int(match[2]))
            columns.add(match[1])
        used = (int(match[1]) for match in _SHARED_TEXT.finditer(xml))
        yield _Extent(
            name=names.get(path.removeprefix("xl/"), ""),
            rows=last_row,
            columns=max(map(_column_number, columns)),
            characters=sum(len(texts[place]) for place in used if place < len(texts)),
            hidden_rows=set(map(int, _HIDDEN_ROW.findall(xml))),
        )


def _sheet_names(files: Files) -> dict[str, str]:
    """The name of each sheet, by its path within the folder xl."""
    book, relations = (
        ElementTree.fromstring(files.get(path, b"<none/>"))
        for path in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    paths = {each.get("Id"): each.get("Target", "").removeprefix("/xl/") for each in relations}
    return {
        paths.get(sheet.get(_RELATION_ID), ""): sheet.get("name", "")
        for sheet in book.iterfind(".//{*}sheet")
    }


def _ods_extents(files: Files) -> Iterator[_Extent]:
    """In ods, one element may stand for many equal rows or cells."""
    sheet = _Extent()
    row = 0
    for _, element in ElementTree.iterparse(io.BytesIO(files.get("content.xml", b"<none/>"))):
        if element.tag == f"{_ODS}table":
            sheet.name = element.get(f"{_ODS}name", "")
            yield sheet
            sheet = _Extent()
            row = 0
        elif element.tag == f"{_ODS}table-row":
            down = _repeats(element, "rows")
            row += down
            if element.get(f"{_ODS}visibility", "visible") != "visible":
                sheet.hidden_rows.add(row)
            column = 0
            for cell in element:
                across = _repeats(cell, "columns")
                column += across
                is_filled = len(cell) or any(key.endswith("value") for key in cell.attrib)
                if is_filled:
                    sheet.rows = row
                    sheet.columns = max(sheet.columns, column)
                    sheet.characters += down * across * len("".join(cell.itertext()))
            element.clear()


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _repeats(element: ElementTree.Element, what: str) -> int:
    count = element.get(f"{_ODS}number-{what}-repeated", "1")
    return int(count[:_MOST_DIGITS]) if count.isdecimal() else 1
