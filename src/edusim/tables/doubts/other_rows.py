"""Rows that hold no student, or no other record.

A label alone drops nothing. The row must also lack what identifies the other rows, and its cells
must be what the label says: maxima, a statistic of the other rows, or words in place of marks.
"""

import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property, lru_cache
from itertools import filterfalse, islice

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.core.wording import option
from edusim.tables.cells import equal, joined, mapped, matching, texts_of
from edusim.tables.claims import ROW
from edusim.tables.doubts.summary_rows import are_maxima, is_statistic, is_unlike_a_record
from edusim.tables.identity import personal
from edusim.tables.numbers import any_number, is_no_mark, looks_like_a_number
from edusim.tables.table import Table
from edusim.tables.titles import core, squeezed


class RowKind(StrEnum):
    """What a row is that holds no record, in the words of the note on it."""

    BLANK = "blank"
    REMARKS = "of remarks"
    HEADINGS = "of dates or headings"
    MAXIMA = "with the maximum marks"
    STATISTICS = "of statistics"
    TEST_STUDENT = "test student"
    PREVIEW = "of a survey's previews or tests"
    QUESTIONS = "of further titles"
    UNWANTED = "as you asked"


_NO_NAME = re.compile(
    r"((points|marks) (possible|available)|possible (points|marks)|full marks|out of|answer key"
    r"|bareme|(max|maximum|total)\.? ?(points?|pts|scores?|marks?|punkte)|due dates?|deadline"
    r"|((class|course|section|group|grand|overall)( \w{1,3})? )?(average|avg\.?|median)s?"
    r"|(class|course|section|group|grand|overall)( \w{1,3})? (mean|total)"
    r"|moyenne|mediane|durchschnitt|mittelwert|promedio|std\.? ?dev\.?|standard deviation)"
    r"( (scores?|marks?|grades?|generale|de (la )?classe))?( ?\(.*\))?:?"
)
"""No person is called so."""
_SUMMARY_WORD = re.compile(
    r"\b(totals?|sum|summe|mean|average|avg|median|max(imum)?|min(imum)?|points|possible|dates?|due"
    r"|range|weights?|count|sd|highest|lowest|overall|moyenne|durchschnitt|mittelwert|media)\b"
)
"""These are also names, and words of comments."""
_ALSO_A_NAME = re.compile(r"\b(max|min|sum|mean|due)\b")
_PREVIEW_TYPES = {"survey preview", "survey test", "offline survey preview"}
_PREVIEWS = {
    "distributionchannel": {"preview", "test"},
    "status": _PREVIEW_TYPES,
    "responsetype": _PREVIEW_TYPES,
}
"""How Qualtrics marks a response that is no student's, by the column's title."""
_PREVIEW_STATUSES = {"1", "2", "17"}
"""The same statuses, in an export of numbers."""
_TEST_STUDENT = r"(^|\t)(student[,\t ] ?test|test[\t ]student|zz(demo|student))(\t|$)|_previewuser"
"""The accounts that Canvas, Brightspace and Blackboard add for a teacher's preview."""
_SIGNS_ALONE = re.compile(r"\W+")
"""A row such as a line of dashes, which names nobody."""
_USUAL_NUMBER = r"^-?\d{1,30}([.,]\d+)?$"
_LIKE_AN_IDENTIFIER = re.compile(r"0\d+|\d{6,}")
_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 40
_MOST_SUSPECTS = 50
_MOST_COLUMNS = 30
_LABEL_COLUMNS = 4
"""A row's label stands in one of this many first columns."""
_FEWEST_RECORDS = 4
_MOSTLY_FILLED = 0.6
_NEARLY_ALL = 0.9


class RowSorter:
    """Learns from a sample of the rows what each column holds, and judges all rows by that.

    The row numbers that the user gives hold for a command's main file only.
    """

    def __init__(self, table: Table, is_main: bool) -> None:
        self._table = table
        self._is_main = is_main
        self._label_columns, self._labels = _labels(table)
        self._kept = self._places(table.options.keep_row) if is_main else self._vouched_for()
        self._unwanted = self._places(table.options.drop_row)
        if both := self._kept & self._unwanted:
            raise InputError(f"row {table.lines[min(both)]} cannot be both kept and dropped.")
        places = np.arange(0, table.size, 1 + table.size // _SAMPLE_ROWS)
        self._sample = [texts_of(cells.take(places)) for cells in table.columns if table.size]
        titles = set(personal(table))
        self._personal = [column for column, title in enumerate(table.header) if title in titles]
        self._marks: list[int] = []
        self._texts: list[int] = []
        for column, cells in enumerate(self._sample):
            if column not in self._personal and _holds_marks(cells):
                self._marks.append(column)
            elif sum(map(bool, cells)) > _MOSTLY_FILLED * len(cells):
                self._texts.append(column)
        varied = [each for each in self._texts if 2 * len(set(self._sample[each])) > len(places)]
        self._identity = varied or self._texts
        """The columns that tell the records apart: nearly every record has them."""
        self._as_is = {table.find(name) for name in table.options.as_is if table.has(name)}

    def others(self) -> dict[int, RowKind]:
        """What each such row is, by its place. Words judge first, and numbers a few suspects."""
        found, suspects = self._by_words()
        found |= dict.fromkeys(self._previews(), RowKind.PREVIEW)
        if self._starts_with_titles():
            found[0] = RowKind.QUESTIONS
        found |= dict.fromkeys(self._unwanted, RowKind.UNWANTED)
        found = {place: kind for place, kind in found.items() if place not in self._kept}
        suspects = [each for each in suspects if each not in found and each not in self._kept]
        records = np.delete(np.arange(self._table.size), [*found, *suspects])
        for place in suspects[:_MOST_SUSPECTS]:
            if kind := self._by_numbers(place, records):
                found[place] = kind
        return found

    def _vouched_for(self) -> set[int]:
        """Where the rows of a further file are that the user has said to be records."""
        table = self._table
        doubts = {each.value for each in table.overrulings if table.has(each.column)}
        lines = table.lines if doubts else ()
        return {place for place, line in enumerate(lines) if f"{ROW}{line}" in doubts}

    def _places(self, numbers: tuple[int, ...]) -> set[int]:
        """Where the rows are that the user has named."""
        if not self._is_main:
            return set()
        for number in numbers:
            if number not in self._table.lines:
                raise InputError(f"{self._table.source} has no row {number} among its data.")
        return set(map(self._table.lines.index, numbers))

    def _previews(self) -> Iterator[int]:
        """The places of the responses that a survey's author gave to try it out."""
        titles = list(map(squeezed, self._table.header))
        for column, title in enumerate(titles):
            if title not in _PREVIEWS or column in self._as_is:
                continue
            marks = _PREVIEWS[title]
            # Any file may have a status of 1. Only Qualtrics has these columns beside it.
            if "responseid" in titles and {"startdate", "recordeddate"} & set(titles):
                marks = marks | _PREVIEW_STATUSES
            cells = pc.ascii_lower(self._table.columns[column])
            yield from np.flatnonzero(mapped(cells, marks.__contains__, bool)).tolist()

    def _starts_with_titles(self) -> bool:
        """Whether the first row words each column anew, as a survey's questions do."""
        if not self._marks:
            return False
        row = self._row(0)
        words = [row[column] for column in self._marks]
        if any(is_no_mark(word) or looks_like_a_number(word) for word in words):
            return False
        pairs = zip(row, self._table.header, strict=True)
        return any(cell and squeezed(cell) == squeezed(title) for cell, title in pairs)

    def _by_words(self) -> tuple[dict[int, RowKind], list[int]]:
        """The rows that are plainly no records, and the places of those that may be summaries."""
        found = {}
        suspects = []
        is_test_student = self._test_students()
        is_identified = self._identified()
        # Nearly all rows have a mark and an ordinary label, and need no closer look.
        is_odd = is_test_student | self._seem_unmarked()
        is_odd[~is_identified] |= np.fromiter(
            map(_reads_as_summary, self._labels[~is_identified]), bool
        )
        if self._identity:
            is_odd |= ~is_identified & ~np.isin(self._label_columns, self._identity)
        places = np.flatnonzero(is_odd)
        for place, row in zip(places.tolist(), self._table.rows_at(places), strict=True):
            column, text = self._label(place)
            if column in self._as_is:
                continue
            if is_test_student[place]:
                found[place] = RowKind.TEST_STUDENT
            elif self._identity and not text and _SIGNS_ALONE.fullmatch("".join(row)):
                found[place] = RowKind.REMARKS
            elif is_identified[place]:
                continue
            elif all(any_number(row[each]) is None for each in self._marks):
                if kind := self._without_marks(row, column, text):
                    found[place] = kind
            elif self._identity and column not in self._identity:
                suspects.append(place)
            elif _reads_as_summary(text):
                # A label that many rows have is a value, such as a method called "mean".
                is_rare = self._times[column, text] == 1 or column in self._personal
                if is_rare:
                    suspects.append(place)
        return found, suspects

    def _test_students(self) -> Flags:
        texts = [self._table.columns[each] for each in self._texts]
        if not texts:
            return np.zeros(self._table.size, bool)
        return matching(joined(texts, "\t"), _TEST_STUDENT)

    def _identified(self) -> Flags:
        """Which rows have something beside their label that tells them from others."""
        found = np.zeros(self._table.size, bool)
        for each in self._identity:
            found |= ~equal(self._table.columns[each], "") & (self._label_columns != each)
        return found

    def _seem_unmarked(self) -> Flags:
        """Which rows have no mark that is written in the usual way."""
        found = np.ones(self._table.size, bool)
        for each in self._marks:
            if found.any():
                found[found] = ~matching(self._table.columns[each].filter(found), _USUAL_NUMBER)
        return found

    def _without_marks(self, row: tuple[str, ...], column: int, text: str) -> RowKind | None:
        """What a row with no numbers is. A name with no marks is a student who has none."""
        filled = sum(map(bool, row))
        if not filled:
            return RowKind.BLANK
        if not self._marks:
            return None
        words = sum(not is_no_mark(row[each]) for each in self._marks)
        is_named = column in self._identity
        # Without names in the file, one word among the marks may be a student's.
        is_telling = words > 1 or filled == 1 or bool(self._identity)
        if words and is_telling and (not is_named or _reads_as_summary(text)):
            return RowKind.HEADINGS
        if filled == 1 and is_named and self._is_remark(text, column):
            return RowKind.REMARKS
        return None

    def _is_remark(self, text: str, column: int) -> bool:
        """Whether it is a summary's label, or a sentence that is longer than the column's names."""
        if _NO_NAME.fullmatch(core(text)):
            return True
        usual_length = np.median([len(cell.split()) for cell in self._sample[column] if cell])
        words = text.split()
        is_mostly_lower_case = 2 * sum(map(str.islower, words)) > len(words)
        is_prose = is_mostly_lower_case or bool(re.search(r"[\d:=]", text))
        return is_prose and len(words) > usual_length + 1

    def _by_numbers(self, place: int, records: Codes) -> RowKind | None:
        """What a suspect is, beside the rows that are surely records."""
        if kind := self._summary_of(place, records):
            if self._could_be_a_student(place, records, kind):
                raise self._question(place, f"could be a student's, or a row {kind}")
            return kind
        column, text = self._label(place)
        if not _NO_NAME.fullmatch(core(text)) or column not in (*self._personal, *self._identity):
            return None
        row = self._row(place)
        lacks_identity = len(self._identity) > 1 or column not in self._identity
        lacks_more = any(not row[each] for each in self._texts)
        if lacks_identity or lacks_more or is_unlike_a_record(*self._beside(place, records)):
            return RowKind.STATISTICS
        doubt = "is labelled like a summary, but its numbers are not those of the other rows"
        raise self._question(place, doubt)

    def _could_be_a_student(self, place: int, records: Codes, kind: RowKind) -> bool:
        """Whether a summary could as well be Max with full marks, or a student with no name."""
        column, text = self._label(place)
        row = self._row(place)
        for each in {*self._marks, *self._texts} - {*self._identity}:
            if not row[each] and not self._have(each, "", records).any():
                return False
        is_name = bool(_ALSO_A_NAME.search(core(text))) and not _NO_NAME.fullmatch(core(text))
        if kind == RowKind.STATISTICS:
            return is_name and not is_unlike_a_record(*self._beside(place, records))
        is_in_a_group = bool(text) and bool(self._have(column, text, records).any())
        return is_name or is_in_a_group

    def _question(self, place: int, doubt: str) -> InputError:
        """Ask whether a row is a record. Only the main file's rows can be named by number."""
        line = self._table.lines[place]
        title = self._table.header[self._label_columns[place]]
        message = f"{self._table.source}, row {line} {doubt} (see its column '{title}')."
        if not self._is_main:
            reply = f"{title}={ROW}{line}"
            advice = f"Delete it, or keep it with {option('as_is', reply)}."
            return InputError(f"{message} {advice}", "question", as_is=[reply])
        return InputError(
            f"{message} Keep it with {option('keep_row', line)}, or leave it out with "
            f"{option('drop_row', line)}.",
            "question",
            keep_row=[str(line)],
            drop_row=[str(line)],
        )

    def _summary_of(self, place: int, records: Codes) -> RowKind | None:
        """Whether a row holds round maxima, or a statistic of all records or of a group's."""
        own, theirs = self._beside(place, records)
        if not len(own) or len(records) < _FEWEST_RECORDS:
            return None
        if len(own) == 1:
            is_sum = np.isclose(own[0], np.nansum(theirs)) and own[0] > np.nanmax(theirs)
            return RowKind.STATISTICS if is_sum else None
        if are_maxima(own, theirs):
            return RowKind.MAXIMA
        groups = [np.ones(len(records), bool)]
        for column, cell in enumerate(self._row(place)[:_MOST_COLUMNS]):
            groups.append(self._have(column, cell, records))
        large_groups = (group for group in groups if group.sum() >= _FEWEST_RECORDS)
        if any(is_statistic(own, theirs[group]) for group in large_groups):
            return RowKind.STATISTICS
        return None

    def _beside(self, place: int, records: Codes) -> tuple[Floats, Floats]:
        """A row's numbers, and the records' in the same columns."""
        own = self._numbers[place]
        theirs = self._numbers[records]
        in_both = ~np.isnan(own) & ~np.isnan(theirs).all(axis=0)
        return own[in_both], theirs[:, in_both]

    def _row(self, place: int) -> tuple[str, ...]:
        return self._table.rows_at([place])[0]

    def _label(self, place: int) -> tuple[int, str]:
        return int(self._label_columns[place]), self._labels[place]

    def _have(self, column: int, cell: str, places: Codes) -> Flags:
        return equal(self._table.columns[column], cell)[places]

    @cached_property
    def _times(self) -> Counter[tuple[int, str]]:
        return Counter(zip(self._label_columns.tolist(), self._labels, strict=True))

    @cached_property
    def _numbers(self) -> Floats:
        columns = [self._table.columns[each] for each in self._marks[:_MOST_COLUMNS]]
        return np.column_stack([mapped(cells, any_number, float) for cells in columns])


def _labels(table: Table) -> tuple[Codes, NDArray[np.object_]]:
    """The column of each row's first word, and that cell. Without one, they are −1 and empty."""
    columns = np.full(table.size, -1)
    labels = np.full(table.size, "", object)
    for column, cells in enumerate(table.columns[:_LABEL_COLUMNS]):
        is_word = pc.utf8_is_alpha(pc.utf8_slice_codeunits(cells, 0, 1))
        is_first = np.asarray(is_word) & (columns < 0)
        columns[is_first] = column
        labels[is_first] = cells.filter(is_first)
    return columns, labels


@lru_cache(maxsize=4096)
def _reads_as_summary(text: str) -> bool:
    bare = text.casefold() if text.isascii() else core(text)
    return bool(_SUMMARY_WORD.search(bare) or _NO_NAME.fullmatch(bare))


def _holds_marks(cells: list[str]) -> bool:
    """Whether they are mostly numbers, and not long ones that all differ, as identifiers do."""
    filled = list(islice(filterfalse(is_no_mark, cells), _SAMPLE_CELLS))
    all_differ = len(set(filled)) > _NEARLY_ALL * len(filled)
    if all_differ and any(map(_LIKE_AN_IDENTIFIER.fullmatch, filled)):
        return False
    return 2 * sum(any_number(cell) is not None for cell in filled) > len(filled)
