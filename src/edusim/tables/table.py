"""A user's table as text cells, and its columns as numbers or labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from edusim.core.arrays import Codes, Floats
from edusim.core.errors import InputError, listing
from edusim.core.limits import MAGNITUDE
from edusim.core.wording import option
from edusim.tables.cells import Cells, counted, mapped, texts_of
from edusim.tables.claims import overruling
from edusim.tables.column import Column, NumberReader, plain_numbers
from edusim.tables.letters import LetterScale, scale_text
from edusim.tables.numbers import (
    FLAGS,
    MISSING,
    NO_ANSWER,
    NO_MARK,
    OUT_OF,
    TOOK_NO_PART,
    any_number,
    is_no_mark,
    looks_like_a_number,
    parse,
)
from edusim.tables.options import Code, FileOptions
from edusim.tables.titles import core, label_key, plain, positions, unknown_column

_FULL_MARKS = re.compile(r"(?:total pts|maxpoints): ?(\d+(?:[.,]\d+)?)", re.I)


@dataclass(frozen=True, kw_only=True)
class Table:
    """Columns of text under a header.

    A column's *title* is what the header has. Its *name* is what a user calls it, which may lack
    what a platform has added to the title.
    """

    source: str
    """What messages call the table."""
    header: list[str]
    columns: list[Cells]
    lines: Sequence[int]
    """Where each row stands in its source, for messages."""
    separator: str | None = None
    options: FileOptions = field(default_factory=FileOptions)
    dropped: dict[str, int] = field(default_factory=dict)
    """How many rows of the source were no part of its table, by what they were."""
    maxima: Sequence[str] | None = None
    """The row of points possible, if the source has one."""
    categories: frozenset[str] = frozenset()
    """The titles of columns that their source marks as categories."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """What Stata or SPSS calls a value, by the column's title and then by the cell."""
    notes_by_topic: dict[str, str] = field(default_factory=dict)
    """A column that is read twice has one topic, and so is noted once."""

    @property
    def size(self) -> int:
        """How many rows it has."""
        return len(self.lines)

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        """The cells of each row."""
        return self.rows_at(slice(None))

    def rows_at(self, places: slice | Sequence[int] | Codes) -> list[tuple[str, ...]]:
        """The cells of some rows."""
        chosen = pa.array(np.arange(self.size)[places])
        return list(zip(*(texts_of(cells.take(chosen)) for cells in self.columns), strict=True))

    # Notes and errors

    @property
    def notes(self) -> list[str]:
        """Sentences on what was dropped or converted in the reading so far."""
        return list(self.notes_by_topic.values())

    def note(self, text: str) -> None:
        """Add a sentence to the notes, unless it is there."""
        self.notes_by_topic[text] = text

    def unnoted(self) -> "Table":
        """A copy whose reading leaves no notes here."""
        return replace(self, notes_by_topic={})

    def fault(self, name: str, cell: str, complaint: str) -> InputError:
        """An error that names the first row in which a column has a cell."""
        return self._column(name).fault(cell, complaint)

    def refuse(self, name: str, wrong: ArrayLike, complaint: str) -> None:
        """Complain of the first cell of a column that is marked as `wrong`, if any is."""
        if np.any(wrong):
            raise self.fault(name, self.cells(name)[np.argmax(wrong)], complaint)

    def missing_or_real(self, name: str, value: object, doubt: str, kind: str = "") -> InputError:
        """Ask whether a `value` is a code for missing. None keeps it unsaid, and needs a `kind`."""
        title = self.title(name)
        code = f"{title}={'VALUE' if value is None else value}"
        reply = f"{title}={kind or value}"
        return InputError(
            f"{doubt} Say that it is missing with {option('missing_code', code)}, or that it is "
            f"real with {option('as_is', reply)}.",
            "question",
            missing_code=[] if value is None else [code],
            as_is=[reply],
        )

    # Finding columns

    @property
    def unique_titles(self) -> list[str]:
        """The titles that are not empty, and that only one column has."""
        return [title for title, count in Counter(self.header).items() if title and count == 1]

    def has(self, name: str) -> bool:
        """Whether any column has this name."""
        return bool(positions(self.header, name))

    def find(self, name: str) -> int:
        """The position of the one column that a name means."""
        header = self.header
        found = positions(header, name) or [self._position_of_score(name)]
        if len(found) > 1 and core(name) != plain(name):  # the name has a platform's additions
            found = [each for each in found if plain(header[each]) == plain(name)] or found
        if len(found) > 1:
            both = " and ".join(f"{each + 1} ('{header[each]}')" for each in found)
            raise InputError(
                f"{self.source}: columns {both} are both named '{name}'. Give the full title."
            )
        return found[0]

    def _position_of_score(self, name: str) -> int:
        """The name "Quiz" means "Quiz score", if no other title has that name in it."""
        related = [title for title in self.header if core(name) in core(title)]
        scores = [f"{core(name)} {word}" for word in ("score", "mark", "points")]
        if len(related) != 1 or core(related[0]) not in scores:
            raise unknown_column(self.source, self.header, name)
        self.note(f"Took '{name}' to mean '{related[0]}'.")
        return self.header.index(related[0])

    def title(self, name: str) -> str:
        """The full title of the column that a name means."""
        return self.header[self.find(name)]

    def counterpart(self, title: str, other: "Table") -> str | None:
        """The other table's title for one of ours. Platforms number columns anew each year."""
        if other.has(title):
            return other.title(title)
        bare = core(title)
        if len(positions(self.header, bare)) == len(positions(other.header, bare)) == 1:
            return other.title(bare)
        return None

    # What the user or the source has declared

    @cached_property
    def overrulings(self) -> list[Code]:
        """Each column that the user takes as it is, with the doubt if only one is lifted."""
        return [overruling(each, self.header) for each in self.options.as_is]

    def is_as_is(self, name: str, doubt: str = "") -> bool:
        """Whether the user has overruled this doubt about a column, or all of them."""
        return any(
            code_key(each.value) in ("", code_key(doubt))
            and self.find(name) in positions(self.header, each.column)
            for each in self.overrulings
        )

    def is_declared_missing(self, cell: str, name: str) -> bool:
        """Whether the user has said that a column's value means missing. −99 and -99.0 are one."""
        codes = self._missing_codes(name)
        return bool(codes) and code_key(cell) in codes

    def named_values(self, name: str) -> dict[str, str]:
        """The label of each of a column's values that has one."""
        return self.value_labels.get(self.title(name), {})

    def full_marks(self, name: str) -> float | None:
        """A column's points possible, where its title, its cells or a row of maxima give them."""
        if mark := next(filter(None, map(OUT_OF.fullmatch, self.distinct(name))), None):
            return any_number(mark[2])
        if stated := _FULL_MARKS.search(self.title(name)):
            return any_number(stated[1])
        return any_number(self.maxima[self.find(name)]) if self.maxima else None

    # What a column holds

    def holds_numbers(self, name: str) -> bool:
        """Whether a column has two different numbers, or one in at least half its filled cells."""
        counts = self._filled_counts(name)
        first_two = list(islice(filter(looks_like_a_number, counts), 2))
        return len(first_two) == 2 or 2 * sum(counts[cell] for cell in first_two) >= counts.total()

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds numbers or letter grades."""
        if self.title(name) in self.categories:
            return False
        if self.holds_numbers(name):
            return True
        grades = self._letter_scale.grades_in(name, self._filled_counts(name))
        return bool(grades) and not self.is_as_is(name)

    def has_doubtful_letters(self, name: str) -> bool:
        """Whether a column's A, B and C could be tracks as well as grades."""
        return (
            not self.is_as_is(name)
            and self._letter_scale.is_doubtful(name, self._filled_counts(name))
            and self.is_numeric(name)
        )

    # Reading a column

    def column(self, name: str) -> Cells:
        """A column's cells."""
        return self.columns[self.find(name)]

    def cells(self, name: str) -> list[str]:
        """The same cells as a list."""
        return texts_of(self.column(name))

    def distinct(self, name: str) -> list[str]:
        """Each of a column's cells once, from the top down."""
        return texts_of(self.column(name).unique())

    def numbers(self, name: str, missing: frozenset[str] = NO_MARK) -> Floats:
        """A column of numbers, with NaN for the `missing` words and for declared codes."""
        column = self._column(name)
        is_recoded = (
            self.options.missing_code or self._letter_scale.is_own or self.named_values(name)
        )
        numbers = None if is_recoded else plain_numbers(column.cells, missing)
        conversion = ""
        if numbers is None:
            values, conversion = self._converted(column, missing)
            numbers = mapped(column.cells, values.get, float)
        counts = counted(column.cells.filter(np.isnan(numbers)))
        gaps = [f"{count} {_word_of(cell)}" for cell, count in counts.items()]
        clauses = [conversion] if conversion else []
        if gaps:
            clauses.append(f"{listing(gaps)} read as missing")
        if clauses:
            title = self.title(name)
            self.notes_by_topic[f"column {title}"] = f"{title}: {'; '.join(clauses)}."
        self.refuse(name, np.abs(numbers) > MAGNITUDE, f"is past the limit of {MAGNITUDE:g}")
        return numbers

    def labels(self, name: str, missing: frozenset[str] = MISSING) -> list[str | None]:
        """A column of categories. Spellings that differ only in case, or as 1 and 1.0, are one."""
        keeps_words = self.is_as_is(name, "words")
        first_spelling: dict[str, str] = {}
        named = self.named_values(name)
        # A value that was labelled "None" was meant as a category.
        words = missing - TOOK_NO_PART if named else missing
        label_of = {}
        for cell in filter(None, self.distinct(name)):
            label = named.get(cell, cell)
            is_label = keeps_words or not is_no_mark(label, words) or self.is_as_is(name, cell)
            if is_label and not self.is_declared_missing(cell, name):
                label_of[cell] = first_spelling.setdefault(label_key(label), label)
        return mapped(self.column(name), label_of.get, object).tolist()

    def flags(self, name: str) -> Floats:
        """A column of yes and no as 1 and 0, with NaN where it is empty."""
        labels = self.labels(name)
        value_of: dict[str | None, float] = {None: np.nan}
        cell_of = {label: cell for cell, label in self.named_values(name).items()}
        for label in filter(None, dict.fromkeys(labels)):
            cell = cell_of.get(label, label)
            value = FLAGS.get(flag_key(label), FLAGS.get(flag_key(cell)))
            if value is None:
                raise self.fault(name, cell, "is neither a yes (1) nor a no (0)")
            value_of[label] = value
        return np.array([value_of[label] for label in labels])

    def _ask_about_labels(self, name: str, distinct: list[str]) -> None:
        """A number that is labelled "Don't know" may be a code, or a point of the scale."""
        for cell, label in self.named_values(name).items():
            is_doubtful = is_no_mark(label, NO_MARK - {"none"}) or NO_ANSWER.search(label)
            if is_doubtful and cell in distinct and not self.is_as_is(name, cell):
                fault = self.fault(name, cell, f"is labelled '{label:.40}'")
                raise self.missing_or_real(name, cell, str(fault))

    def _converted(self, column: Column, missing: frozenset[str]) -> tuple[dict[str, float], str]:
        """The value of each distinct cell, and how it was got if that is worth a note."""
        counts = self._filled_counts(column.name, missing)
        distinct = list(counts)
        self._ask_about_labels(column.name, distinct)
        if self._letter_scale.fits(distinct):
            values = self._letter_scale.scores(column, distinct)
            letters = sum(counts[cell] for cell in values)
            return values, f"{letters} letters read as {scale_text(values)}"
        named = self.named_values(column.name)
        words = [named.get(cell, cell) for cell in distinct]
        if any(map(str.isalpha, words[:2])) and all(plain(word) in FLAGS for word in words):
            flags = {word: FLAGS[plain(word)] for word in words}
            values = {cell: flags[named.get(cell, cell)] for cell in distinct}
            return values, ", ".join(f"'{word}' read as {flags[word]:g}" for word in flags)
        if distinct and OUT_OF.fullmatch(distinct[0]):
            return self._number_reader.marks_out_of(column, distinct)
        values = self._number_reader.numbers(column, distinct)
        if distinct and distinct[0].endswith("%"):
            return values, f"{counts.total()} percentages read as numbers out of 100"
        return values, "its numbers were read, and not their labels" if words != distinct else ""

    def _column(self, name: str) -> Column:
        return Column(source=self.source, name=name, cells=self.column(name), lines=self.lines)

    def _filled_counts(self, name: str, missing: frozenset[str] = NO_MARK) -> Counter[str]:
        """How often each cell comes, but for those that stand for no mark."""
        counts = counted(self.column(name))
        for cell in list(counts):
            if is_no_mark(cell, missing) or self.is_declared_missing(cell, name):
                del counts[cell]
        return counts

    def _missing_codes(self, name: str) -> set[float | str]:
        if name not in self._codes_by_name:
            title = self.title(name)
            # A column that is taken as it is has only the codes that name it.
            codes = {
                code_key(code.value)
                for code in map(Code.of, self.options.missing_code)
                if (
                    code.names(title, self.header)
                    if code.column
                    else not self.is_as_is(name, code.value)
                )
            }
            for cell, label in self.named_values(name).items():
                if code_key(label) in codes or (
                    is_no_mark(label, MISSING | {"missing"}) and not self.is_as_is(name, cell)
                ):
                    codes.add(code_key(cell))
            self._codes_by_name[name] = codes
        return self._codes_by_name[name]

    @cached_property
    def _codes_by_name(self) -> dict[str, set[float | str]]:
        return {}

    @cached_property
    def _letter_scale(self) -> LetterScale:
        return LetterScale(getattr(self.options, "letters", None))  # only files of marks have it

    @cached_property
    def _number_reader(self) -> NumberReader:
        return NumberReader(self.columns, self.separator)


def flag_key(label: str) -> str:
    """The key of a yes or a no. However 1 or 0 is written, as in 1.000 or 1E+00, it is that."""
    for decimal in ".,":
        number = parse(label, decimal)
        if number in (0, 1):
            return "1" if number else "0"
    return label_key(label)


def code_key(cell: str) -> float | str:
    """What the spellings of one code for a missing value share."""
    number = any_number(cell)
    return plain(cell) if number is None else number


def _word_of(cell: str) -> str:
    """A word for no mark, without the provisional score that may follow it."""
    return f"'{cell.partition('(')[0].rstrip()}'" if cell else "blank"
