"""A second file's columns, added to a gradebook by identifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.core.wording import option
from edusim.tables.identity import (
    counts_rows,
    identifier_key,
    identifier_keys,
    identifiers,
    personal,
    pointer,
    require_unique,
)
from edusim.tables.numbers import NO_MARK
from edusim.tables.table import Table

_NO_MATCH = -1
_MOST_LISTED = 50
_FEWEST_TO_COMPARE = 5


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


class _Link(NamedTuple):
    """The titles of two columns, one in each table, that may identify the same students."""

    ours: str
    theirs: str


def join(own: Table, other: Table, named: str | None) -> Joined:
    """Join on the `named` identifier, or else on the two that share most values."""
    link = _best_link(own, other, named)
    shared = _shared_keys(own, other, link)
    if not shared:
        raise InputError(
            f"no '{link.theirs}' of {other.source} is in '{link.ours}' of {own.source}. "
            f"Try {option('id')}.",
            "question",
            id=[],
        )
    require_unique(other, [link.theirs], is_named=bool(named))
    matches = _matches(own, other, link)
    if not named:
        _require_agreement(own, other, link, matches)
    lacking = _not_among(shared, own, link.ours, bool(named))
    strangers = _not_among(shared, other, link.theirs, bool(named))
    note = (
        f"Joined on {link.ours} = {link.theirs}. Students matched: "
        f"{len(own.rows) - len(lacking)}; with no match: {len(lacking)}. Rows of the joined file "
        f"that matched no student: {len(strangers)}."
    )
    added_titles = [f"{title} (joined)" if own.has(title) else title for title in other.header]
    return Joined(
        source=own.source,
        header=own.header + added_titles,
        rows=_side_by_side(own, other, matches),
        lines=own.lines,
        options=own.options,
        notes_by_topic={"join": note},
        own=own,
        other=other,
        matches=matches,
        unmatched=_unmatched_text(lacking, strangers),
    )


def _possible_links(own: Table, other: Table, named: str | None) -> list[_Link]:
    ours = [own.title(named)] if named else identifiers(own)
    if not ours:
        raise InputError(
            f"{own.source}: say which column identifies students, with {option('id')}.",
            "question",
            id=[],
        )
    if named and other.has(named):
        theirs = [other.title(named)]
    else:
        theirs = identifiers(other) or [title for title in other.header if title][:1]
    return [_Link(left, right) for left in ours for right in theirs]


def _best_link(own: Table, other: Table, named: str | None) -> _Link:
    """The link that matches most students. No rival of half its reach may contradict it."""
    links = _possible_links(own, other, named)
    reach = {link: len(_shared_keys(own, other, link)) for link in links}
    best = max(links, key=lambda link: reach[link])
    matches = _matches(own, other, best)
    for rival in links:
        if 2 * reach[rival] > reach[best] and _contradict(matches, _matches(own, other, rival)):
            raise InputError(
                f"'{best.ours}' and '{rival.ours}' match different students of {other.source}. "
                f"Choose with {option('id')}.",
                "question",
                id=[],
            )
    return best


def _shared_keys(own: Table, other: Table, link: _Link) -> set[str]:
    return identifier_keys(own, link.ours) & identifier_keys(other, link.theirs)


def _matches(own: Table, other: Table, link: _Link) -> list[int]:
    theirs = other.cells(link.theirs)
    place_of = {identifier_key(cell): place for place, cell in enumerate(theirs) if cell}
    return [place_of.get(identifier_key(cell), _NO_MATCH) for cell in own.cells(link.ours)]


def _contradict(first: list[int], second: list[int]) -> bool:
    pairs = zip(first, second, strict=True)
    return any(one != another and _NO_MATCH not in (one, another) for one, another in pairs)


def _require_agreement(own: Table, other: Table, link: _Link, matches: list[int]) -> None:
    """Running numbers match any two lists. A name or number that both have gives that away."""
    in_both = set(own.unique_titles) & set(other.unique_titles)
    for title in personal(own):
        if title not in in_both or counts_rows(own, own.find(title)):
            continue
        ours = map(identifier_key, own.cells(title))
        theirs = list(map(identifier_key, other.cells(title)))
        known = set(theirs) - {""}
        agree = [
            key == theirs[place]
            for key, place in zip(ours, matches, strict=True)
            if place != _NO_MATCH and key in known
        ]
        if len(agree) >= _FEWEST_TO_COMPARE and 2 * sum(agree) < len(agree):
            raise InputError(
                f"the rows of {other.source} that match on '{link.ours}' differ in '{title}'. "
                f"Choose the column that identifies students, with {option('id')}.",
                "question",
                id=[],
            )


def _side_by_side(own: Table, other: Table, matches: list[int]) -> list[list[str]]:
    blank = [""] * len(other.header)
    return [
        row[: len(own.header)] + (blank if place == _NO_MATCH else other.rows[place])
        for row, place in zip(own.rows, matches, strict=True)
    ]


def _not_among(keys: set[str], table: Table, title: str, is_named: bool) -> list[str]:
    """Pointers to the students whose identifier is none of some keys."""
    return [
        pointer(table, title, place, is_named)
        for place, cell in enumerate(table.cells(title))
        if identifier_key(cell) not in keys
    ]


def _unmatched_text(lacking: list[str], strangers: list[str]) -> str:
    sentences = []
    if lacking:
        sentences.append(f"Not in the joined file: {listing(lacking, _MOST_LISTED)}.")
    if strangers:
        sentences.append(f"Only in the joined file: {listing(strangers, _MOST_LISTED)}.")
    return " ".join(sentences)
