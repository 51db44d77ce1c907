"""What the reader of workbooks does not tell: their size beforehand, and their hidden rows."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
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


class _Size(NamedTuple):
    """What a sheet takes up once it is read."""

    cells: int
    characters: int


class _OdsSheet(NamedTuple):
    """What is known of a sheet of an ods workbook before it is read."""

    name: str
    size: _Size
    hidden_rows: set[int]


@dataclass(frozen=True)
class Parts:
    """The files inside an xlsx or ods workbook, by their paths."""

    files: dict[str, bytes]

    @classmethod
    def of(cls, content: Content) -> Self:
        """Unpack a workbook, unless a far cell or a repeated text would make it fill memory."""
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            entries = archive.infolist()
            unpacked = sum(entry.file_size for entry in entries)
            what = f"bytes in {content.name}, unpacked,"
            limits.require_within(unpacked, limits.FILE_BYTES, what)
            parts = cls({entry.filename: archive.read(entry) for entry in entries})
        sizes = [sheet.size for sheet in parts._ods_sheets] or list(parts._xlsx_sizes())
        cells = sum(size.cells for size in sizes)
        characters = sum(size.characters for size in sizes)
        limits.require_within(cells, limits.WORKBOOK_CELLS, f"cells in {content.name}")
        limits.require_within(characters, limits.FILE_BYTES, f"bytes of text in {content.name}")
        return parts

    def mended(self) -> bytes | None:
        """The workbook without what spreadsheets allow and calamine refuses, if it has any.

        LibreOffice can give a sheet's extent as rows alone, and any number can be styled as a date.
        """
        mended = {
            path: _STYLE_OF_A_HUGE_NUMBER.sub(b"", _ODD_DIMENSION.sub(b"", xml))
            for path, xml in self.files.items()
            if path.startswith("xl/worksheets/")
        }
        if all(len(xml) == len(self.files[path]) for path, xml in mended.items()):
            return None
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, data in (self.files | mended).items():
                archive.writestr(path, data)
        return buffer.getvalue()

    def hidden_rows(self) -> dict[str, set[int]]:
        """The rows that are hidden or filtered out, by the name of their sheet."""
        if not self.files.keys() >= {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"}:
            return {sheet.name: sheet.hidden_rows for sheet in self._ods_sheets}
        relations = ElementTree.fromstring(self.files["xl/_rels/workbook.xml.rels"])
        targets = {each.get("Id"): each.get("Target", "") for each in relations}
        hidden = {}
        for sheet in ElementTree.fromstring(self.files["xl/workbook.xml"]).iterfind(".//{*}sheet"):
            target = targets.get(sheet.get(_RELATION_ID), "").removeprefix("/xl/")
            xml = self.files.get(f"xl/{target}", b"")
            hidden[sheet.get("name", "")] = set(map(int, _HIDDEN_ROW.findall(xml)))
        return hidden

    def _xlsx_sizes(self) -> Iterator[_Size]:
        texts = re.split(rb"<(?:\w+:)?si\b", self.files.get("xl/sharedStrings.xml", b""))[1:]
        for xml in self.files.values():
            last_row = 0
            columns = {b""}
            for match in _FILLED_CELL.finditer(xml):
                last_row = max(last_row, int(match[2]))
                columns.add(match[1])
            used = (int(match[1]) for match in _SHARED_TEXT.finditer(xml))
            characters = sum(len(texts[place]) for place in used if place < len(texts))
            yield _Size(last_row * max(map(_column_number, columns)), characters)

    @cached_property
    def _ods_sheets(self) -> list[_OdsSheet]:
        if "content.xml" not in self.files:
            return []
        sheets = []
        tally = _OdsTally()
        for _, element in ElementTree.iterparse(io.BytesIO(self.files["content.xml"])):
            if element.tag == f"{_ODS}table-row":
                tally.add_row(element)
                element.clear()
            elif element.tag == f"{_ODS}table":
                sheets.append(tally.sheet(element.get(f"{_ODS}name", "")))
                tally = _OdsTally()
        return sheets


class _OdsTally:
    """Adds up a sheet row by row. In ods, one element may stand for many equal rows or cells."""

    def __init__(self) -> None:
        self._rows = 0
        self._last_filled_row = 0
        self._width = 0
        self._characters = 0
        self._hidden_rows: set[int] = set()

    def add_row(self, row: ElementTree.Element) -> None:
        down = _repeats(row, "rows")
        self._rows += down
        if row.get(f"{_ODS}visibility", "visible") != "visible":
            self._hidden_rows.add(self._rows)
        column = 0
        for cell in row:
            across = _repeats(cell, "columns")
            column += across
            is_filled = len(cell) or any(key.endswith("value") for key in cell.attrib)
            if is_filled:
                self._last_filled_row = self._rows
                self._width = max(self._width, column)
                self._characters += down * across * len("".join(cell.itertext()))

    def sheet(self, name: str) -> _OdsSheet:
        size = _Size(self._last_filled_row * self._width, self._characters)
        return _OdsSheet(name, size, self._hidden_rows)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _repeats(element: ElementTree.Element, what: str) -> int:
    count = element.get(f"{_ODS}number-{what}-repeated", "1")
    return int(count[:_MOST_DIGITS]) if count.isdecimal() else 1
