"""Rows that hold no student, or no other record.

A label alone drops nothing. The row must also lack what identifies the other rows, and its cells
must be what the label says: maxima, a statistic of the other rows, or words in place of marks.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.tables.identity import personal
from edusim.tables.numbers import any_number, is_no_mark
from edusim.tables.table import Table
from edusim.tables.titles import core

BLANK = "blank"
REMARKS = "of remarks"
HEADINGS = "of dates or headings"
MAXIMA = "of maxima"
STATISTICS = "of statistics"
TEST_STUDENT = "test student"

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
_TEST_STUDENT = re.compile(
    r"(^|\t)(student[,\t ] ?test|test[\t ]student|zz(demo|student))(\t|$)|_previewuser", re.I
)
"""The accounts that Canvas, Brightspace and Blackboard add for a teacher's preview."""
_SAMPLE = 300
_MOST_SUSPECTS = 50
_MOST_COLUMNS = 30


def other_rows(table: Table) -> dict[int, str]:
    """What each such row is, by its place in the table."""
    return _Rows(table).others()


class _Rows:
    def __init__(self, table: Table) -> None:
        self._table = table
        sample = [row[: len(table.header)] for row in table.rows[:: 1 + len(table.rows) // _SAMPLE]]
        self._columns = [[cell.strip() for cell in column] for column in zip(*sample, strict=True)]
        names = set(personal(table))
        self._personal = [k for k, title in enumerate(table.header) if title in names]
        self._marks = [
            k
            for k, cells in enumerate(self._columns)
            if k not in self._personal and _holds_marks(cells)
        ]
        self._texts = [
            k
            for k, cells in enumerate(self._columns)
            if k not in self._marks and sum(map(bool, cells)) > 0.6 * len(cells)
        ]
        varied = [k for k in self._texts if 2 * len(set(self._columns[k])) > len(sample)]
        self._identity = varied or self._texts
        """The columns that tell the records apart: nearly every record has them."""
        self._as_is = {table.find(name) for name in table.options.as_is if table.has(name)}

    def others(self) -> dict[int, str]:
        found = {}
        suspects = []
        labels = [self._label(row) for row in self._table.rows]
        times = Counter(labels)
        for place, (row, (column, label)) in enumerate(zip(self._table.rows, labels, strict=True)):
            if column in self._as_is:
                continue
            if _TEST_STUDENT.search("\t".join([row[k].strip() for k in self._texts])):
                found[place] = TEST_STUDENT
            elif any(row[k].strip() for k in self._identity if k != column):
                continue
            elif all(any_number(row[k]) is None for k in self._marks):
                if kind := self._without_marks(row, column, label):
                    found[place] = kind
            elif self._identity and column not in self._identity:
                suspects.append(place)
            elif _reads_as_summary(label):
                # A label that many rows have is a value, such as a method called "mean".
                is_rare = times[column, label] == 1 or column in self._personal
                if is_rare:
                    suspects.append(place)
        gone = {*found, *suspects}
        self._records = [place for place in range(len(labels)) if place not in gone]
        for place in suspects[:_MOST_SUSPECTS]:
            if kind := self._with_marks(place, *labels[place]):
                found[place] = kind
        return found

    @staticmethod
    def _label(row: list[str]) -> tuple[int, str]:
        """The first word of a row, and its column."""
        for column, cell in enumerate(row[:4]):
            if cell.strip()[:1].isalpha():
                return column, cell.strip()
        return -1, ""

    def _without_marks(self, row: list[str], column: int, label: str) -> str | None:
        """A name with no marks is a student who has none."""
        filled = [cell.strip() for cell in row if cell.strip()]
        if not filled:
            return BLANK
        if not self._marks:
            return None
        words = [row[k] for k in self._marks if not is_no_mark(row[k].strip())]
        is_named = column in self._identity
        # Without names in the file, one word among the marks may be a student's.
        is_telling = len(words) > 1 or len(filled) == 1 or self._identity
        if words and is_telling and (not is_named or _reads_as_summary(label)):
            return HEADINGS
        if len(filled) == 1 and is_named and self._is_remark(label, column):
            return REMARKS
        return None

    def _is_remark(self, label: str, column: int) -> bool:
        """A summary's label, or a sentence that is longer than the column's names."""
        if _NO_NAME.fullmatch(core(label)):
            return True
        usual = np.median([len(cell.split()) for cell in self._columns[column] if cell])
        words = label.split()
        is_prose = bool(re.search(r"[\d:=]", label)) or 2 * sum(map(str.islower, words)) > len(
            words
        )
        return is_prose and len(words) > usual + 1

    def _with_marks(self, place: int, column: int, label: str) -> str | None:
        row = self._table.rows[place]
        if kind := self._summary_of_others(place):
            return kind
        if not (_NO_NAME.fullmatch(core(label)) and column in (*self._personal, *self._identity)):
            return None
        lacks_identity = len(self._identity) > 1 or column not in self._identity
        lacks_more = any(not row[k].strip() for k in self._texts)
        if lacks_identity or lacks_more or self._unlike_a_record(place):
            return STATISTICS
        title = self._table.header[column]
        raise InputError(
            f"{self._table.source}, row {self._table.lines[place]} is labelled like a summary, but "
            f"its numbers are not those of the other rows. Delete it, or keep it with --as-is "
            f"'{title}'."
        )

    @cached_property
    def _values(self) -> Floats:
        columns = self._marks[:_MOST_COLUMNS]
        return np.array([[any_number(row[k]) for k in columns] for row in self._table.rows], float)

    def _beside_records(self, place: int) -> tuple[Floats, Floats]:
        """A row's numbers, and the records' in the same columns."""
        own = self._values[place]
        records = self._values[self._records]
        given = ~np.isnan(own) & ~np.isnan(records).all(axis=0)
        return own[given], records[:, given]

    def _summary_of_others(self, place: int) -> str | None:
        """Whether its numbers are round maxima, or a statistic of all rows or of a group's."""
        own, records = self._beside_records(place)
        if len(own) < 2 or len(records) < 4:
            return None
        is_round = (own % 5 == 0) | ((own < 10) & (own % 1 == 0))
        if (own >= np.nanmax(records, axis=0)).all() and is_round.all():
            return MAXIMA
        rows = self._table.rows
        groups = [np.ones(len(records), bool)]
        for column, cell in enumerate(rows[place][:_MOST_COLUMNS]):
            groups.append(np.array([rows[each][column] == cell for each in self._records]))
        if any(_is_statistic(own, records[group]) for group in groups if group.sum() > 3):
            return STATISTICS
        return None

    def _unlike_a_record(self, place: int) -> bool:
        """It has a number above every record's, or finer than any, as a stale average has."""
        own, records = self._beside_records(place)
        for value, column in zip(own, records.T, strict=True):
            known = np.unique(column[~np.isnan(column)])
            if value > known[-1] or _decimals(value) > max(map(_decimals, known[:_SAMPLE])):
                return True
        return False


@lru_cache(maxsize=4096)
def _reads_as_summary(label: str) -> bool:
    text = label.casefold() if label.isascii() else core(label)
    return bool(_SUMMARY_WORD.search(text) or _NO_NAME.fullmatch(text))


def _holds_marks(cells: list[str]) -> bool:
    """Mostly numbers, and not long ones that all differ, as identifiers do."""
    given = [cell for cell in cells if not is_no_mark(cell)][:40]
    is_coded = any(re.fullmatch(r"0\d+|\d{6,}", cell) for cell in given)
    if is_coded and len(set(given)) > 0.9 * len(given):
        return False
    return 2 * sum(any_number(cell) is not None for cell in given) > len(given)


def _decimals(value: float) -> int:
    return next((digits for digits in range(6) if round(value, digits) == value), 6)


def _is_statistic(own: Floats, records: Floats) -> bool:
    """To the digits shown, in two or more columns that vary."""
    known = np.ma.masked_invalid(records)
    if np.sum(known.std(axis=0) > 0) < 2:
        return False
    rounding = 0.51 * 10.0 ** -max(map(_decimals, own))
    statistics = (
        known.mean(axis=0),
        np.ma.median(known, axis=0),
        known.sum(axis=0),
        known.std(axis=0, ddof=1),
        known.count(axis=0),
        known.max(axis=0),
        known.min(axis=0),
    )
    return any((abs(own - each) <= rounding).all() for each in statistics)
