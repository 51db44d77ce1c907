"""A second file's columns, added to a gradebook by identifier."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.core.wording import Note, option
from edusim.tables.identity import (
    identifier_key,
    identifiers,
    pointers,
    require_unique,
    tells_rows_apart,
)
from edusim.tables.numbers import NO_MARK, any_number
from edusim.tables.table import Table
from edusim.tables.titles import squeezed

_NO_MATCH = -1
_MOST_LISTED = 50
_MOST_GAPS = 5
"""A counter's last number is at most this many times the number of rows."""


@dataclass(frozen=True, kw_only=True)
class Joined(Table):
    """A table's own columns, followed by those of another."""

    own: Table
    other: Table
    matches: Sequence[int]
    """Each row's place in the other table, or −1."""
    unmatched: str
    """A sentence that names students, and so stays off any page."""

    @property
    def notes(self) -> list[str]:
        """The notes of both tables, and of the join."""
        return [*self.own.notes, *self.other.notes, *self.notes_by_topic.values()]

    def unnoted(self) -> "Joined":
        """A copy whose reading leaves no notes in either table."""
        return replace(self, own=self.own.unnoted(), other=self.other.unnoted())

    def numbers(self, name: str, missing: frozenset[str] = NO_MARK) -> Floats:
        """A column as its own file reads it, with that file's decimal mark and row numbers."""
        position = self.find(name) - len(self.own.header)
        if position < 0:
            return self.own.numbers(name, missing)
        theirs = self.other.numbers(self.other.header[position], missing)
        # A row with no match has the place −1, and so takes the NaN at the end.
        return np.append(theirs, np.nan)[self.matches]


class _KeyPair(NamedTuple):
    """The titles of two columns, one in each table, that may identify the same students."""

    ours: str
    theirs: str


def join(own: Table, other: Table, key: str | None, named: str | None = None) -> Joined:
    """Join on the column `key`, or else on the identifiers that share most values.

    Messages may print the cells of the `named` column, which is the key unless another is given.
    """
    link = _best_link(own, other, key or named)
    is_named = named is not None and own.title(named) == link.ours
    require_unique(other, [link.theirs], is_named=is_named)
    matches = _matches(own, other, link)
    lacking = pointers(own, link.ours, (place == _NO_MATCH for place in matches), is_named)
    ours = set(map(identifier_key, own.distinct(link.ours))) - {""}
    is_stranger = (identifier_key(cell) not in ours for cell in other.cells(link.theirs))
    strangers = pointers(other, link.theirs, is_stranger, is_named)
    unmatched = {"Not in": lacking, "Only in": strangers}
    note = Note(
        f"Joined on {link.ours} = {link.theirs}. Students matched: "
        f"{own.size - len(lacking)}; with no match: {len(lacking)}. Rows of the joined file "
        f"that matched no student: {len(strangers)}.",
        "rows",
    )
    added_titles = [f"{title} (joined)" if own.has(title) else title for title in other.header]
    renamed = zip(other.header, added_titles, strict=True)
    labels = {new: other.value_labels.get(old, {}) for old, new in renamed}
    places = pa.array(matches, mask=np.equal(matches, _NO_MATCH))
    return Joined(
        source=own.source,
        header=own.header + added_titles,
        columns=own.columns + [cells.take(places).fill_null("") for cells in other.columns],
        lines=own.lines,
        options=own.options,
        notes_by_topic={"join": note},
        value_labels=own.value_labels | labels,
        own=own,
        other=replace(other, header=added_titles, value_labels=labels),
        matches=matches,
        unmatched=" ".join(
            f"{where} the joined file: {listing(students, _MOST_LISTED)}."
            for where, students in unmatched.items()
            if students
        ),
    )


def _best_link(own: Table, other: Table, key: str | None) -> _KeyPair:
    """The link that matches most students. Unless it was named, no rival may contradict it."""
    links = _links(own, other, key)
    rivals = []
    if not key:
        candidates = [*links, *_namesakes(own, other)]
        rivals = [link for link in candidates if not _is_counter(own, other, link)]
        links = [link for link in links if link in rivals]
    matches = {link: _matches(own, other, link) for link in [*links, *rivals]}
    reach = {link: len(set(places) - {_NO_MATCH}) for link, places in matches.items()}
    best = max(links, key=lambda link: reach[link], default=None)
    if best is None or not reach[best]:
        what = f"'{key}'" if key else "identifier"
        raise _which_key(
            f"{own.source} shares no {what} with {other.source}. Numbers of rows do not count.",
            [rival for rival in rivals if reach[rival]],
        )
    for rival in rivals:
        if 2 * reach[rival] > reach[best] and _contradict(matches[best], matches[rival]):
            raise _which_key(
                f"'{best.ours}' and '{rival.ours}' match different students of {other.source}.",
                [best, rival],
            )
    return best


def _links(own: Table, other: Table, key: str | None) -> list[_KeyPair]:
    """Pairs of identifiers. A key that is named stands for them in each file that has it."""
    if key and not other.has(key):
        own.find(key)  # it refuses a name that neither file has
    ours = [own.title(key)] if key and own.has(key) else identifiers(own)
    theirs = [other.title(key)] if key and other.has(key) else identifiers(other)
    return [_KeyPair(left, right) for left in ours for right in theirs or other.unique_titles[:1]]


def _namesakes(own: Table, other: Table) -> list[_KeyPair]:
    """Columns of one title that tell the rows apart in both files, such as names."""
    return [
        _KeyPair(title, title)
        for title in own.unique_titles
        if title in other.unique_titles
        and tells_rows_apart(own, title)
        and tells_rows_apart(other, title)
    ]


def _is_counter(own: Table, other: Table, link: _KeyPair) -> bool:
    """Running numbers match any two lists. Under a bare "ID", the lists may since be sorted."""
    is_bare = "id" in map(squeezed, link)
    are_running = [
        _numbers_rows(own, link.ours, is_bare),
        _numbers_rows(other, link.theirs, is_bare),
    ]
    return any(are_running) if is_bare else all(are_running)


def _numbers_rows(table: Table, title: str, in_any_order: bool) -> bool:
    """Whether a column counts in small numbers. Deleted rows may have left gaps."""
    numbers = np.array([any_number(cell) for cell in table.cells(title) if cell], float)
    steps = np.diff(np.sort(numbers) if in_any_order else numbers)
    return bool(np.all(steps > 0) and numbers.max(initial=0) <= _MOST_GAPS * len(numbers))


def _which_key(doubt: str, links: list[_KeyPair]) -> InputError:
    titles = list(dict.fromkeys(link.ours for link in links))
    ways = " or ".join(option("join_on", title) for title in titles) or option("join_on")
    return InputError(
        f"{doubt} Say which column identifies students, with {ways}.", "question", join_on=titles
    )


def _matches(own: Table, other: Table, link: _KeyPair) -> list[int]:
    theirs = map(identifier_key, other.cells(link.theirs))
    place_of = {key: place for place, key in enumerate(theirs) if key}
    return [place_of.get(identifier_key(cell), _NO_MATCH) for cell in own.cells(link.ours)]


def _contradict(first: list[int], second: list[int]) -> bool:
    """Whether two links pair a student with different rows. Namesakes, who share one, may."""
    sharing = Counter(second)
    pairs = zip(first, second, strict=True)
    return any(
        one != another and _NO_MATCH not in (one, another) and sharing[another] == 1
        for one, another in pairs
    )
