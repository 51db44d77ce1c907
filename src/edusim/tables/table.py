"""A user's table as text cells, and its columns as numbers or labels."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing, unknown
from edusim.tables.numbers import (
    FLAGS,
    LETTERS,
    MISSING,
    NO_LETTER,
    NO_MARK,
    any_number,
    is_no_mark,
    marks_that_fit,
    parse,
)
from edusim.tables.options import FileOptions
from edusim.tables.titles import core, fits, plain

OPENING_ROWS = 50
"""How far down a header is looked for."""
SECTION = re.compile(r"\b(sections?|groupe)\b")
_NO_GRADES = re.compile(
    r"\b(sections?|groupe?|class|team|version|form|cohort|school|teacher|room|track|stream|set|house)$"
)
_SIMPLE = re.compile(r"(?:-?[0-9]{1,30}(?:\.[0-9]+)?(?:e-[0-9]+)?\n)*")
_STARTS_AS_MARK = re.compile(
    r"""[\d.,]+ ?(/ ?[\d.,]+|(out )?of \d+|pts?\.?|points?|marks?|\([A-F][-+]?\))"""
    r"""|(="|')[\d.,]+"?""",
    re.I,
)
_LIKE_A_LETTER = re.compile(r"[A-F]{1,2}[-+*]?")
_FULL_MARKS = re.compile(r"(?:total pts|maxpoints): ?(\d+(?:[.,]\d+)?)", re.I)
_GRADES = re.compile(r"grade|letter|mark|score|note|exam|test|quiz")
_NOT_THOUSANDS = re.compile(r"\.(?![0-9]{3}\n)")


class Grid(NamedTuple):
    """A file's or sheet's rows, each with its line."""

    source: str
    rows: list[tuple[int, list[str]]]
    separator: str | None = None


def as_header(row: list[str], wanted: set[str]) -> tuple[int, int]:
    """How many of the wanted titles a row has, and how many different words."""
    titles = set(map(core, row))
    return len(titles & wanted), sum(any(map(str.isalpha, title)) for title in titles)


@dataclass(frozen=True)
class Table:
    source: str
    header: list[str]
    rows: list[list[str]]
    lines: Sequence[int]
    """Where each row stands in its source, for messages."""
    separator: str | None = None
    options: FileOptions = field(default_factory=FileOptions)
    maxima: list[str] | None = None
    """The row of points possible, if the source has one."""
    categories: frozenset[str] = frozenset()
    """The titles of columns that their source marks as categories."""
    done: dict[str, str] = field(default_factory=dict)
    """A sentence on the rows that were dropped, and one for each column with converted marks."""

    @property
    def notes(self) -> list[str]:
        return list(self.done.values())

    @property
    def unique_titles(self) -> list[str]:
        return [title for title, count in Counter(self.header).items() if title and count == 1]

    @cached_property
    def letters(self) -> Mapping[str, float]:
        return {
            key.upper(): score for key, score in (self.options.letter_scale() or LETTERS).items()
        }

    def is_as_is(self, name: str) -> bool:
        """Whether the user has said that a column's values are real."""
        return any(self.find(name) in self._matches(each) for each in self.options.as_is)

    def is_declared_missing(self, cell: str) -> bool:
        """Whether the user has said that a value means missing. −99 and -99.0 are one."""
        return bool(self._missing_codes) and _code_key(cell) in self._missing_codes

    @cached_property
    def _missing_codes(self) -> set[float | str]:
        return set(map(_code_key, self.options.missing_code))

    def full_marks(self, name: str) -> float | None:
        """A column's points possible, where its title or a row of maxima gives them."""
        if stated := _FULL_MARKS.search(self.title(name)):
            return any_number(stated[1])
        return any_number(self.maxima[self.find(name)]) if self.maxima else None

    def _matches(self, name: str) -> list[int]:
        exact = [k for k, title in enumerate(self.header) if title == name]
        return exact or [k for k, title in enumerate(self.header) if fits(name, title)]

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def find(self, name: str) -> int:
        """The position of the one column with this name, or with it at the core of its title."""
        matches = self._matches(name)
        if len(matches) > 1 and core(name) != plain(name):
            matches = [k for k in matches if plain(self.header[k]) == plain(name)] or matches
        if len(matches) > 1:
            both = " and ".join(f"{k + 1} ('{self.header[k]}')" for k in matches)
            raise InputError(
                f"{self.source}: columns {both} are both named '{name}'. Give the full title."
            )
        if matches:
            return matches[0]
        scores = [k for k, title in enumerate(self.header) if _is_score_of(name, title)]
        if len(scores) == 1 and sum(core(name) in core(title) for title in self.header) == 1:
            self.done[f"title {name}"] = f"Took '{name}' to mean '{self.header[scores[0]]}'."
            return scores[0]
        if near := [
            f"'{title}'" for title in self.header if f" {core(name)} " in f" {core(title)} "
        ]:
            raise InputError(
                f"{self.source}: unknown column '{name}'. Did you mean {listing(near, 6)}?"
            )
        raise InputError(f"{self.source}: {unknown('column', name, filter(None, self.header))}")

    def counterpart(self, title: str, other: "Table") -> str | None:
        """The other table's title for one of ours. Platforms number columns anew each year."""
        if other.has(title):
            return other.title(title)
        alone = len(self._matches(core(title))) == 1 == len(other._matches(core(title)))
        return other.title(core(title)) if alone else None

    def title(self, name: str) -> str:
        return self.header[self.find(name)]

    def column(self, name: str) -> Iterator[str]:
        position = self.find(name)
        return (row[position].strip() for row in self.rows)

    def cells(self, name: str) -> list[str]:
        return list(self.column(name))

    def _given(self, name: str) -> Counter[str]:
        """How often each cell comes, but for those that stand for no mark."""
        counts = Counter(self.cells(name))
        return Counter(
            {
                cell: count
                for cell, count in counts.items()
                if not (is_no_mark(cell) or self.is_declared_missing(cell))
            }
        )

    def holds_numbers(self, name: str) -> bool:
        """Whether a column holds numbers, perhaps with stray words among them."""
        given = self._given(name)
        numbers = (
            cell for cell in given if _STARTS_AS_MARK.fullmatch(cell) or marks_that_fit(cell)
        )
        first_two = list(islice(numbers, 2))
        return len(first_two) == 2 or 2 * sum(given[cell] for cell in first_two) >= given.total()

    def _letters_in(self, name: str) -> list[str]:
        """A column's letters, if it holds little else and its title does not call them groups."""
        given = self._given(name)
        letters = [
            cell
            for cell in given
            if _letter(cell) in self.letters
            or _LIKE_A_LETTER.fullmatch(cell)
            or cell.casefold() in NO_LETTER
        ]
        fewest = 2 if self.options.letter_scale() else 3
        if len(letters) < fewest or _NO_GRADES.search(core(name)):
            return []
        return letters if sum(given[cell] for cell in letters) >= 0.8 * given.total() else []

    def has_doubtful_letters(self, name: str) -> bool:
        """A, B and C could be grades or tracks. A sign, an F, a title or a scale settles it."""
        if self.options.letter_scale() or self.is_as_is(name) or _GRADES.search(core(name)):
            return False
        letters = set(map(_letter, self._letters_in(name)))
        return bool(letters) and letters <= set("ABCDE") and self.is_numeric(name)

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds numbers or letter grades."""
        if self.title(name) in self.categories:
            return False
        return self.holds_numbers(name) or bool(self._letters_in(name) and not self.is_as_is(name))

    def numbers(self, name: str, missing: frozenset[str] = NO_MARK) -> Floats:
        """A column of numbers, with NaN where one is missing."""
        cells = self.cells(name)
        counts = Counter(cells)
        distinct = [cell for cell in counts if not is_no_mark(cell, missing)]
        if self.options.missing_code and not self.is_as_is(name):
            distinct = [cell for cell in distinct if not self.is_declared_missing(cell)]
        how = []
        if 3 * sum(_letter(cell) in self.letters for cell in distinct) > len(distinct):
            values = self._letter_scores(name, distinct)
            scale = sorted({(-score, _letter(cell)) for cell, score in values.items()})
            pairs = ", ".join(f"{letter} = {0 - score:g}" for score, letter in scale)
            how = [f"{sum(counts[cell] for cell in values)} letters read as {pairs}"]
        elif any(map(str.isalpha, distinct[:2])) and all(plain(c) in FLAGS for c in distinct):
            values = {cell: FLAGS[plain(cell)] for cell in distinct}
            how = [", ".join(f"'{cell}' read as {score:g}" for cell, score in values.items())]
        else:
            values = self._parsed(name, distinct)
            if distinct and distinct[0].endswith("%"):
                how = [
                    f"{sum(counts[cell] for cell in values)} percentages read as numbers out of 100"
                ]
        gaps = [
            f"{count} '{_word(cell)}'" if cell else f"{count} blank"
            for cell, count in counts.items()
            if cell not in values
        ]
        if how := how + [f"{listing(gaps)} read as missing"] * bool(gaps):
            self.done[f"column {self.title(name)}"] = f"{self.title(name)}: {'; '.join(how)}."
        return np.array([values.get(cell, np.nan) for cell in cells], float)

    def unnoted(self) -> "Table":
        """A copy whose reading leaves no notes here."""
        return replace(self, done={})

    def _letter_scores(self, name: str, distinct: list[str]) -> dict[str, float]:
        for cell in distinct:
            if _letter(cell) not in self.letters and cell.casefold() not in NO_LETTER:
                raise self.fault(
                    name, cell, "is not on the scale of letters. Give your own with --letters"
                )
        return {
            cell: self.letters[_letter(cell)] for cell in distinct if _letter(cell) in self.letters
        }

    def _parsed(self, name: str, distinct: list[str]) -> dict[str, float]:
        joined = "\n".join([*distinct, ""])
        if (
            joined.count("\n") == len(distinct)
            and _SIMPLE.fullmatch(joined)
            and ("." not in joined or _NOT_THOUSANDS.search(joined))
        ):
            return {cell: float(cell) for cell in distinct}
        possible = {".", ","}
        if not any(re.search(r"\d", cell) for cell in distinct[:100]) and len(distinct) > 3:
            # They may be names, so none is printed.
            raise InputError(f"{self.source}: the column '{name}' holds words, not numbers.")
        for cell in distinct:
            if not (fitting := marks_that_fit(cell)):
                advice = "Correct it, or say that it is missing with --missing-code"
                raise self.fault(name, cell, f"is not a number. {advice}")
            if not (possible := possible & fitting):
                raise self.fault(name, cell, "has another decimal mark than the rows above")
        percent = [cell for cell in distinct if cell.endswith("%")]
        if 0 < len(percent) < len(distinct):
            raise self.fault(name, percent[0], "is a percentage among plain numbers")
        decimal = possible.pop() if len(possible) == 1 else self._decimal_mark(name, distinct)
        return {cell: parse(cell, decimal) or 0.0 for cell in distinct}

    def labels(self, name: str, missing: frozenset[str] = MISSING) -> list[str | None]:
        """A column of categories. Spellings that differ only in case, or as 1 and 1.0, are one."""
        cells = self.cells(name)
        is_as_is = self.is_as_is(name)
        spelling: dict[str, str] = {}
        label = {}
        for cell in filter(None, dict.fromkeys(cells)):
            if is_as_is or not (is_no_mark(cell, missing) or self.is_declared_missing(cell)):
                label[cell] = spelling.setdefault(label_key(cell), cell)
        return [label.get(cell) for cell in cells]

    def flags(self, name: str) -> Floats:
        """A column of yes and no as 1 and 0, with NaN where it is empty."""
        labels, marks = self.labels(name), dict[str | None, float]({None: np.nan})
        for label in filter(None, dict.fromkeys(labels)):
            if flag_key(label) not in FLAGS:
                raise self.fault(name, label, "is neither a yes (1) nor a no (0)")
            marks[label] = FLAGS[flag_key(label)]
        return np.array([marks[label] for label in labels])

    def _decimal_mark(self, name: str, distinct: list[str]) -> str:
        """Settle a column such as 1.234 or 1,234 from the rest of the table."""
        doubtful = [cell for cell in distinct if parse(cell, ".") != parse(cell, ",")]
        dotted = "," not in "".join(doubtful)
        if not doubtful or (dotted and self.separator is None):
            return "."
        if len(self._marks_seen) == 1 and self.separator:
            return next(iter(self._marks_seen))
        if dotted and self.separator != ";":
            return "."
        raise self.fault(
            name,
            doubtful[0],
            "could be a decimal or thousands. Save the file without thousands separators, or "
            "with other than three decimals",
        )

    @cached_property
    def _marks_seen(self) -> set[str]:
        cells = {cell.strip() for row in self.rows[:1000] for cell in row}
        return {fitting.pop() for fitting in map(marks_that_fit, cells) if len(fitting) == 1}

    def fault(self, name: str, cell: str, complaint: str) -> InputError:
        line = self.lines[self.cells(name).index(cell)]
        return InputError(f"{self.source}, row {line}, column '{name}': '{cell:.40}' {complaint}.")


def _word(cell: str) -> str:
    """A word for no mark, without the provisional score that may follow it."""
    return cell.partition("(")[0].rstrip()


def _code_key(cell: str) -> float | str:
    number = any_number(cell)
    return plain(cell) if number is None else number


def _is_score_of(name: str, title: str) -> bool:
    return core(title) in [f"{core(name)} {word}" for word in ("score", "mark", "points")]


def _letter(cell: str) -> str:
    return cell.upper().replace("−", "-").replace("–", "-")


def flag_key(label: str) -> str:
    """The key of a yes or a no. However 1 or 0 is written, as in 1.000 or 1E+00, it is that."""
    for decimal in ".,":
        if (number := parse(label, decimal)) in (0, 1):
            return "1" if number else "0"
    return label_key(label)


def label_key(label: str) -> str:
    whole, mark, zeros = label.removesuffix("%").rstrip().replace(",", ".").partition(".")
    return whole if mark and whole.isdigit() and zeros in ("0", "00") else plain(label)
