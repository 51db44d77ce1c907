"""Telling students apart, within a table and between two."""

import math
import re
import shlex
from collections import Counter
from itertools import islice

from scipy.special import pdtrc

from edusim.core.errors import InputError, listing
from edusim.tables.numbers import MISSING
from edusim.tables.table import Table, label_key
from edusim.tables.titles import squeezed

_IDENTIFIER = re.compile(
    r"(sis)?(user|login)?id|sid|idnumber|orgdefinedid|username|email(address)?|matrikel(nummer|nr)"
    r"|(student|learner|pupil|candidate|matric(ulation)?|reg(istration)?|admission|enroll?ment|net)"
    r"(id|no|nr|num|number|code)|(n|no|numero)d?etudiant"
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


def identifiers(table: Table) -> list[str]:
    """The titles of the columns that identify students: by title, or by what they hold."""
    found = []
    for title in table.unique_titles:
        first = list(islice(filter(None, table.column(title)), 5))
        if not first:
            continue
        is_coded = all(re.fullmatch(r"#?0\d{3,}|\S+@\S+", cell) for cell in first)
        if _IDENTIFIER.fullmatch(squeezed(title)) or (
            is_coded and len(set(table.cells(title))) > 0.9 * len(table.rows)
        ):
            found.append(title)
    return found


def _titled(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [title for title in table.unique_titles if pattern.fullmatch(squeezed(title))]


def whole_name(table: Table) -> list[str]:
    """The columns that together give a whole name. A first or last name alone is none."""
    full = _titled(table, _FULL_NAME)
    parts = _titled(table, _PART_OF_A_NAME)
    return [*full, *parts] if full or len(parts) > 1 else []


def pointer(table: Table, title: str, place: int, is_named: bool) -> str:
    """How a message may point to a student: by a number, or else by row unless the user asked."""
    cell = table.rows[place][table.find(title)].strip()
    if cell and (is_named or cell.lstrip("#").isdecimal()):
        return cell
    return f"row {table.lines[place]}"


def personal(table: Table) -> list[str]:
    """The titles of identifiers and names, which say nothing of a student's work."""
    return [
        *identifiers(table),
        *_titled(table, _FULL_NAME),
        *_titled(table, _PART_OF_A_NAME),
        *_titled(table, _PLACE_IN_A_LIST),
        *(title for k, title in enumerate(table.header) if counts_rows(table, k)),
    ]


def counts_rows(table: Table, position: int) -> bool:
    cells = [row[position].strip() for row in table.rows[:10]]
    return len(cells) == 10 and all(
        c.isdecimal() and int(c[:18]) == int(cells[0][:18]) + k for k, c in enumerate(cells)
    )


def require_unique(
    table: Table, titles: list[str], term: str | None = None, is_named: bool = False
) -> None:
    """Refuse a student who is listed twice in one term.

    A student is known by any of the identifiers in `titles`, or else by name.
    """
    terms = table.cells(term) if term else [""] * len(table.rows)
    titles = [title for title in titles if not table.is_as_is(title)]
    for title in titles:
        if repeat := _first_repeat(table.cells(title), terms):
            who = pointer(table, title, repeat[0], is_named)
            who = "one student" if who.startswith("row ") else who
            raise InputError(f"{table.source}: {title} {who} is {_listed(table, repeat)}.")
    if titles or any(map(table.is_as_is, personal(table))):
        return
    if names := whole_name(table):
        whole = [" ".join(parts).strip() for parts in zip(*map(table.cells, names), strict=True)]
        # A column with one or two values names nobody.
        if len(set(whole)) > 2 and (repeat := _first_repeat(whole, terms)):
            raise InputError(
                f"{table.source}: one student in '{names[0]}' is {_listed(table, repeat)}. Give "
                f"each student one row or, for namesakes, say --as-is {shlex.quote(names[0])}."
            )
    require_no_copies(table)


def require_no_copies(table: Table) -> None:
    """Refuse two rows that are equal in every cell, a name or a number among them."""
    places = [table.find(title) for title in personal(table) if title in table.unique_titles]
    rows = ["\t".join(row) for row in table.rows]
    people = {tuple(row[place] for place in places) for row in table.rows}
    # Without names that tell most students apart, two rows can be equal by chance.
    if not places or 2 * len(people) <= len(set(rows)):
        return
    if repeat := _first_repeat(rows, [""] * len(rows)):
        raise InputError(f"{table.source}: one student is {_listed(table, repeat)}.")


def _first_repeat(cells: list[str], terms: list[str]) -> list[int]:
    """The places of the first student who has several rows in one term."""
    places: dict[tuple[str, str], list[int]] = {}
    for place, (cell, term) in enumerate(zip(cells, terms, strict=True)):
        if cell.casefold() not in MISSING:
            places.setdefault((key(cell), term), []).append(place)
    return next((found for found in places.values() if len(found) > 1), [])


def _listed(table: Table, places: list[int]) -> str:
    *earlier, last = (table.lines[place] for place in places)
    times = "twice" if len(places) == 2 else f"{len(places)} times"
    return f"listed {times}, in rows {listing(earlier, 8)} and {last}"


def key(identifier: str) -> str:
    """An identifier as a spreadsheet leaves it: 00103, #00103 and 103.0 are one."""
    text = label_key(identifier.lstrip("#'"))
    return text.lstrip("0") or text[:1] if text.isdigit() else text


def require_strangers(first: Table, second: Table, named: str | None, columns: list[str]) -> None:
    """Refuse two tables that share students: by identifier, or else by their equal rows."""
    titles = [named] if named else identifiers(first)
    for title in (title for title in titles if second.has(title)):
        ours = set(map(key, first.cells(title))) - {""}
        shared = [
            pointer(second, title, place, bool(named))
            for place, cell in enumerate(second.cells(title))
            if key(cell) in ours
        ]
        if shared:
            raise InputError(
                f"{second.source} shares {len(shared)} students with {first.source} "
                f"({title} {listing(shared, 3)}). A remnant must hold other students."
            )
        return
    rows = [
        Counter(zip(*(map(label_key, t.cells(c)) for c in columns), strict=True))
        for t in (first, second)
    ]
    matches = sum(count * rows[1][row] for row, count in rows[0].items())
    # How often two different students have equal rows, as seen within each table.
    twins = sum(math.comb(count, 2) for each in rows for count in each.values())
    rate = max(twins, 0.5) / max(sum(math.comb(len(t.rows), 2) for t in (first, second)), 1)
    if not twins:
        rate = min(rate, 1000 / math.prod(float(len(set(first.cells(c)))) for c in columns[:20]))
    if matches and pdtrc(matches - 1, 2 * rate * len(first.rows) * len(second.rows)) < 1e-4:
        raise InputError(
            f"{second.source} shares students with {first.source}: {matches} rows are equal in "
            "every column used. A remnant must hold other students; --id COL tells them apart."
        )
