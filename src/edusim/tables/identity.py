"""Telling students apart, within a table and between two."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress, pairwise

import numpy as np
from scipy.special import pdtrc

from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.tables.cells import Cells, equal, joined, texts_of
from edusim.tables.numbers import MISSING
from edusim.tables.table import Table
from edusim.tables.titles import label_key, squeezed

_IDENTIFIER = re.compile(
    r"(sis)?(user|login)?id|sid|idnumber|orgdefinedid|username|email(address)?|matrikel(nummer|nr)"
    r"|(student|learner|pupil|candidate|matric(ulation)?|reg(istration)?|admission|enroll?ment|net)"
    r"(id|(id)?(no|nr|num|number|code))|(n|no|numero)d?etudiant"
)
_FULL_NAME = re.compile(
    r"(student|learner|pupil|full)?names?|student|learner|pupil|nom(complet|prenom)?|nombre|nome"
    r"|naam|navn|namn|nafn|nimi|eleve|etudiante?|alumno|estudiante|aluno|schuler(in)?"
)
_PART_OF_A_NAME = re.compile(
    r"(first|middle|last|sur|fore|family|given|preferred)names?|prenom|(vor|nach)name"
    r"|apellidos?|cognome|(voor|achter)naam"
)
_PLACE_IN_A_LIST = re.compile(r"no|nr|(roll|serial|seat|s|sl)(no|number)")
"""Each section may number its students from 1."""
_CODE_OR_ADDRESS = re.compile(r"#?0\d{3,}|\S+@\S+")
_LONG_NUMBER = re.compile(r"[^.,]{0,20}\d{4}[^.,]{0,20}")
_NOBODY = MISSING | {"anonymous", "anonym", "anonyme", "anónimo", "anonimo", "anoniem", "unknown"}
"""What a form writes where it does not know who answered."""
_FIRST_CELLS = 5
"""How many cells show what a column holds."""
_NEARLY_ALL = 0.9
_COUNTED_ROWS = 10
"""How many rows must go up by one, for a column to count its rows."""
_MOST_DIGITS = 18
_MOST_COLUMNS = 20
_CLUMPING = 1000
"""Students' rows may be this many times as often equal as rows of evenly drawn values."""
_BEYOND_CHANCE = 1e-4


def identifiers(table: Table) -> list[str]:
    """The titles of the columns that identify students: by title, or by what they hold."""
    return [title for title in table.unique_titles if _identifies(table, title)]


def _identifies(table: Table, title: str) -> bool:
    if _IDENTIFIER.fullmatch(squeezed(title)):
        return len(set(table.distinct(title)) - {""}) >= min(2, table.size)
    cells = table.column(title)
    first = texts_of(cells.take(np.flatnonzero(~equal(cells, ""))[:_FIRST_CELLS]))
    # In South Africa "matric" is a mark, and elsewhere a student's number.
    code = _LONG_NUMBER if squeezed(title) == "matric" else _CODE_OR_ADDRESS
    are_codes = bool(first) and all(map(code.fullmatch, first))
    return are_codes and tells_rows_apart(table, title)


def tells_rows_apart(table: Table, title: str) -> bool:
    """Whether nearly every row has a value of its own in a column."""
    return len(table.column(title).unique()) > _NEARLY_ALL * table.size


def _titled(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [title for title in table.unique_titles if pattern.fullmatch(squeezed(title))]


def whole_name(table: Table) -> list[str]:
    """The columns that together give a whole name. A first or last name alone is none."""
    full = _titled(table, _FULL_NAME)
    parts = _titled(table, _PART_OF_A_NAME)
    return [*full, *parts] if full or len(parts) > 1 else []


def personal(table: Table) -> list[str]:
    """The titles of identifiers and names, which say nothing of a student's work."""
    return [
        *identifiers(table),
        *_titled(table, _FULL_NAME),
        *_titled(table, _PART_OF_A_NAME),
        *_titled(table, _PLACE_IN_A_LIST),
        *compress(table.header, map(_counts_rows, table.columns)),
    ]


def _counts_rows(column: Cells) -> bool:
    """Whether a column goes up by one from row to row."""
    cells = texts_of(column[:_COUNTED_ROWS])
    if len(cells) < _COUNTED_ROWS or not all(map(str.isdecimal, cells)):
        return False
    numbers = [int(cell[:_MOST_DIGITS]) for cell in cells]
    return all(below == above + 1 for above, below in pairwise(numbers))


def identifier_key(identifier: str) -> str:
    """An identifier as a spreadsheet leaves it: 00103, #00103 and 103.0 are one. Nobody's is ""."""
    text = label_key(identifier.lstrip("#'"))
    if text in _NOBODY:
        return ""
    if not text.isdigit():
        return text
    return text.lstrip("0") or "0"


def pointers(table: Table, title: str, marked: Iterable[bool], is_named: bool) -> list[str]:
    """How a message points to the `marked` students: by identifier where it may, or else by row."""
    return [
        _printable(cell, is_named) or f"row {line}"
        for cell, line in compress(zip(table.cells(title), table.lines, strict=True), marked)
    ]


def _printable(identifier: str, is_named: bool) -> str:
    """A student's identifier, if it is a number or the user has named its column."""
    return identifier if is_named or identifier.lstrip("#").isdecimal() else ""


def require_unique(
    table: Table, titles: list[str], term: str | None = None, is_named: bool = False
) -> None:
    """Refuse a student who is listed twice in one term.

    Args:
        table: The table, with a row for each student.
        titles: The identifiers, by any of which a student is known. Without one, names serve.
        term: The column of terms, if there are several.
        is_named: Whether the user has named the identifier, so that messages may print it.
    """
    terms = table.cells(term) if term else [""] * table.size
    titles = [title for title in titles if not table.is_as_is(title, "repeats")]
    for title in titles:
        if repeat := _first_repeat(table.cells(title), terms):
            known_as = _printable(table.cells(title)[repeat[0]], is_named)
            who = f"{title} {known_as}" if known_as else f"one student in '{title}'"
            raise InputError(
                f"{table.source}: {who} is {_listed(table, repeat)}.", as_is=[f"{title}=repeats"]
            )
    if titles:
        return
    if not any(table.is_as_is(title, "namesakes") for title in personal(table)):
        _require_no_namesakes(table, terms)
    if not any(table.is_as_is(title, "repeats") for title in personal(table)):
        require_no_copies(table)


def _require_no_namesakes(table: Table, terms: list[str]) -> None:
    titles = whole_name(table)
    names = [" ".join(parts).strip() for parts in zip(*map(table.cells, titles), strict=True)]
    if len(set(names)) <= 2:  # a column with one or two values names nobody
        return
    if repeat := _first_repeat(names, terms):
        reply = f"{titles[0]}=namesakes"
        raise InputError(
            f"{table.source}: one student in '{titles[0]}' is {_listed(table, repeat)}. Give "
            f"each student one row or, for namesakes, say so with {option('as_is', reply)}.",
            "question",
            as_is=[reply],
        )


def require_no_copies(table: Table) -> None:
    """Refuse two rows that are equal in every cell, a name or a number among them."""
    named = [table.column(title) for title in personal(table) if title in table.unique_titles]
    rows = joined(table.columns, "\t")
    different = len(rows.unique())
    # Without names that tell most students apart, two rows can be equal by chance.
    if not named or 2 * len(joined(named, "\t").unique()) <= different:
        return
    if different < table.size and (repeat := _first_repeat(texts_of(rows), [""] * table.size)):
        raise InputError(f"{table.source}: one student is {_listed(table, repeat)}.")


def _first_repeat(cells: list[str], terms: list[str]) -> list[int]:
    """The places of the first student who has several rows in one term."""
    places: dict[tuple[str, str], list[int]] = {}
    for place, (cell, term) in enumerate(zip(cells, terms, strict=True)):
        if key := identifier_key(cell):
            places.setdefault((key, term), []).append(place)
    return next((found for found in places.values() if len(found) > 1), [])


def _listed(table: Table, places: list[int]) -> str:
    *earlier, last = (table.lines[place] for place in places)
    times = "twice" if len(places) == 2 else f"{len(places)} times"
    return f"listed {times}, in rows {listing(earlier, most=8)} and {last}"


def require_strangers(first: Table, second: Table, named: str | None, columns: list[str]) -> None:
    """Refuse two tables that share students: by identifier, or else by equal rows in `columns`."""
    titles = [named] if named else identifiers(first)
    title = next(filter(second.has, titles), None)
    if title is None:
        _require_other_rows(first, second, columns)
        return
    ours = set(map(identifier_key, first.distinct(title))) - {""}
    is_shared = (identifier_key(cell) in ours for cell in second.cells(title))
    if shared := pointers(second, title, is_shared, bool(named)):
        raise InputError(
            f"{second.source} shares {len(shared)} students with {first.source} "
            f"({title} {listing(shared, most=3)}). A remnant must hold other students."
        )


def _require_other_rows(first: Table, second: Table, columns: list[str]) -> None:
    """Refuse far more equal rows than chance would give."""
    ours = _row_counts(first, columns)
    theirs = _row_counts(second, columns)
    matches = sum(count * theirs[row] for row, count in ours.items())
    if not matches:
        return
    # How often two different students have equal rows, as seen within each table.
    twins = sum(math.comb(count, 2) for count in (*ours.values(), *theirs.values()))
    pairs = math.comb(first.size, 2) + math.comb(second.size, 2)
    rate = max(twins, 0.5) / max(pairs, 1)
    if not twins:
        levels = [float(len(first.distinct(name))) for name in columns[:_MOST_COLUMNS]]
        rate = min(rate, _CLUMPING / math.prod(levels))
    generous_expectation = 2 * rate * first.size * second.size
    if pdtrc(matches - 1, generous_expectation) < _BEYOND_CHANCE:
        raise InputError(
            f"{second.source} shares students with {first.source}: {matches} rows are equal in "
            "every column used. A remnant must hold other students. To tell them apart, name "
            f"their identifier with {option('id')}.",
            "question",
            id=[],
        )


def _row_counts(table: Table, columns: list[str]) -> Counter[tuple[str, ...]]:
    keys = [map(label_key, table.cells(name)) for name in columns]
    return Counter(zip(*keys, strict=True))
