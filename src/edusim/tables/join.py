"""A second file's columns, added to a gradebook by identifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing
from edusim.tables.identity import counts_rows, identifiers, key, personal, pointer, require_unique
from edusim.tables.numbers import NO_MARK
from edusim.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Joined(Table):
    own: Table
    other: Table
    matches: Sequence[int]
    """Each row's place in the other table, or −1."""
    unmatched: str
    """A sentence that names students, and so stays off any page."""

    @property
    def notes(self) -> list[str]:
        return [*self.own.notes, *self.other.notes, *self.done.values()]

    def unnoted(self) -> "Joined":
        return replace(self, own=self.own.unnoted(), other=self.other.unnoted())

    def numbers(self, name: str, missing: frozenset[str] = NO_MARK) -> Floats:
        """Each file has its own decimal mark, and its own rows to name in a message."""
        if (position := self.find(name) - len(self.own.header)) < 0:
            return self.own.numbers(name, missing)
        return np.append(self.other.numbers(self.other.header[position], missing), np.nan)[
            self.matches
        ]


def join(own: Table, other: Table, named: str | None) -> Joined:
    """On the two identifier columns that share most values."""
    ours = [own.title(named)] if named else identifiers(own)
    if not ours:
        raise InputError(f"{own.source}: say which column identifies students, with --id.")
    theirs = identifiers(other) or [title for title in other.header if title][:1]
    theirs = [other.title(named)] if named and other.has(named) else theirs

    def keys(table: Table, title: str) -> set[str]:
        return set(map(key, table.cells(title))) - {""}

    overlap = {(a, b): len(keys(own, a) & keys(other, b)) for a in ours for b in theirs}
    left, right = max(overlap, key=overlap.__getitem__)
    matches = _matches(own, left, other, right)
    for a, b in (pair for pair, count in overlap.items() if 2 * count > overlap[left, right]):
        if any(
            min(pair) >= 0 and pair[0] != pair[1]
            for pair in zip(matches, _matches(own, a, other, b), strict=True)
        ):
            raise InputError(
                f"'{left}' and '{a}' match different students of {other.source}. Choose with --id."
            )
    if not (shared := keys(own, left) & keys(other, right)):
        raise InputError(
            f"no '{right}' of {other.source} is in '{left}' of {own.source}. Try --id."
        )
    require_unique(other, [right], is_named=bool(named))
    if not named:
        _require_agreement(own, left, other, matches)
    blank = [""] * len(other.header)
    lacking, strangers = (
        [
            pointer(table, title, place, bool(named))
            for place, cell in enumerate(table.cells(title))
            if key(cell) not in shared
        ]
        for table, title in ((own, left), (other, right))
    )
    lists = [
        f"{what}: {listing(who, 50)}."
        for what, who in (
            ("Not in the joined file", lacking),
            ("Only in the joined file", strangers),
        )
        if who
    ]
    counted = (
        f"Joined on {left} = {right}. Students matched: {len(own.rows) - len(lacking)}; with no "
        f"match: {len(lacking)}. Rows of the joined file that matched no student: {len(strangers)}."
    )
    return Joined(
        own.source,
        [*own.header, *(title + " (joined)" * own.has(title) for title in other.header)],
        [
            row[: len(own.header)] + (other.rows[k] if k >= 0 else blank)
            for row, k in zip(own.rows, matches, strict=True)
        ],
        own.lines,
        options=own.options,
        done={"join": counted},
        own=own,
        other=other,
        matches=matches,
        unmatched=" ".join(lists),
    )


def _require_agreement(own: Table, left: str, other: Table, matches: list[int]) -> None:
    """Running numbers match any two lists. A name or number that both have gives that away."""
    for title in (
        each for each in personal(own) if own.header.count(each) == 1 == other.header.count(each)
    ):
        ours, theirs = (list(map(key, table.cells(title))) for table in (own, other))
        known = set(theirs) - {""}
        same = [
            cell == theirs[k]
            for cell, k in zip(ours, matches, strict=True)
            if k >= 0 and cell in known
        ]
        if len(same) > max(4, 2 * sum(same)) and not counts_rows(own, own.find(title)):
            raise InputError(
                f"the rows of {other.source} that match on '{left}' differ in '{title}'. Choose "
                "the column that identifies students, with --id."
            )


def _matches(own: Table, left: str, other: Table, right: str) -> list[int]:
    place = {key(cell): k for k, cell in enumerate(other.cells(right)) if cell}
    return [place.get(key(cell), -1) for cell in own.cells(left)]
