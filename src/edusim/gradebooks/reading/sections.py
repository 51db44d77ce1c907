"""Which sections a comparison is made within, and which are its units."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from edusim.core.arrays import Codes, Flags
from edusim.core.errors import CannotAnswer
from edusim.core.wording import option
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.layout import laid_out
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import Reading, Sections
from edusim.gradebooks.reading.section_columns import (
    Division,
    divisions,
    names_teachers,
    section_titles,
)
from edusim.tables.table import Table

_LEAST_SHARE_COMPARED = 0.9
"""Finer sections are preferred while they compare this share of the students that any can."""


def with_sections(reading: Reading, columns: Columns) -> Reading:
    """Compare within sections that hold both groups. Sections that are whole groups are units."""
    cohort = reading.cohort
    if min(cohort.treated.sum(), (~cohort.treated).sum()) < 2:
        return reading
    table = reading.table
    named_whole, named_mixed = _sorted_out(reading, _divisions(table, [columns.cluster]))
    try:
        found_whole, found_mixed = _sorted_out(reading, _divisions(table, _unnamed(table, columns)))
    except CannotAnswer as error:
        way_on = option("as_is", error.fields["column"])
        raise CannotAnswer(
            f"{error.why} If it holds something else, say {way_on}.",
            "question",
            as_is=[error.fields["column"]],
        ) from error

    whole = named_whole or found_whole
    units = min(whole, key=lambda each: _codes(reading, each).max(), default=None)
    if columns.block_column:
        within: Division | None = next(divisions(table, table.title(columns.block_column)))
        if within and not _compared(reading, within).any():
            _sorted_out(reading, [within])  # it refuses a group that is one section
            units, within = units or within, None
        elif within and named_mixed:
            crossed = _crossed(within, named_mixed[0])
            if _compared(reading, crossed).any():
                within = crossed
            else:
                # A school may be treated in one grade and not in another: each is then a unit.
                _sorted_out(reading, [crossed])  # it refuses a group that is one section
                units = crossed
    else:
        mixed = named_mixed or ([] if columns.block else found_mixed)
        if units:
            mixed = [each for each in mixed if _holds_units_of_both(reading, each, units)]
        within = _finest(reading, mixed)
    return _laid_out(reading, within, units)


def _unnamed(table: Table, columns: Columns) -> list[str | None]:
    """The columns of sections that have no other role. The groups may be two classes."""
    roles = [columns.outcome, columns.cluster, columns.block_column]
    roles.append(dict(columns).get("experiment"))
    if columns.cluster or columns.block_column:
        roles.append(columns.group)
    taken = {table.title(name) for name in roles if name}
    return [title for title in section_titles(table) if title not in taken]


def _divisions(table: Table, names: list[str | None]) -> list[Division]:
    return [each for name in names if name for each in divisions(table, table.title(name))]


def _codes(reading: Reading, division: Division) -> Codes:
    """The cohort's sections, numbered from 0. Sections of one name in two terms are two."""
    codes = division.codes[reading.kept]
    if (term := reading.cohort.experiment) is not None:
        codes = codes * (term.max() + 1) + term
    return np.unique(codes, return_inverse=True)[1]


def _sorted_out(
    reading: Reading, candidates: list[Division]
) -> tuple[list[Division], list[Division]]:
    """Those that are whole groups, and those that hold both. One section to a group is refused."""
    whole = []
    mixed = []
    for division in candidates:
        own = division.codes[reading.kept]
        if len(np.unique(own[own >= 0])) < 2:
            continue
        if names_teachers(division.title):
            _judged(reading, division, own)
        if _judged(reading, division, _codes(reading, division)).block is None:
            whole.append(division)
        else:
            mixed.append(division)
    return whole, mixed


def _judged(reading: Reading, division: Division, codes: Codes) -> Cohort:
    """The layout of the students whose section is known."""
    known = division.codes[reading.kept] >= 0
    cohort = reading.cohort
    bare = Cohort(cohort.outcome, cohort.treated, cluster=codes, arm=cohort.arm)
    try:
        return laid_out(bare.take(known))
    except CannotAnswer as error:
        why = f"{error.why} The sections were read from the column '{division.title}'."
        raise CannotAnswer(why, column=division.title) from error


def _compared(reading: Reading, division: Division) -> Flags:
    """Who is in a section that holds both groups."""
    codes = _codes(reading, division)
    share = np.bincount(codes, reading.cohort.treated) / np.bincount(codes)
    return ((share > 0) & (share < 1))[codes]


def _holds_units_of_both(reading: Reading, blocks: Division, units: Division) -> bool:
    """Whether every block holds both groups, and no unit lies in two blocks."""
    is_nested = _codes(reading, _crossed(blocks, units)).max() == _codes(reading, units).max()
    return bool(is_nested and _compared(reading, blocks).all())


def _crossed(first: Division, second: Division) -> Division:
    title = " and ".join(dict.fromkeys([first.title, second.title]))
    return Division(title, (first.codes + 1) * (second.codes.max() + 2) + second.codes + 1)


def _finest(reading: Reading, mixed: list[Division]) -> Division | None:
    """The smallest sections that lose few students. Two columns may make them together."""
    if not mixed:
        return None
    candidates = [*mixed, *(_crossed(*pair) for pair in combinations(mixed, 2))]
    compared = np.array([_compared(reading, each).sum() for each in candidates])
    counts = np.array([_codes(reading, each).max() + 1 for each in candidates])
    lose_few = compared >= _LEAST_SHARE_COMPARED * compared.max()
    return candidates[int(np.argmax(counts * lose_few))]


def _laid_out(reading: Reading, within: Division | None, units: Division | None) -> Reading:
    block = None if within is None else _codes(reading, within)
    cluster = None if units is None else _codes(reading, units)
    sections = []
    if within and block is not None:
        sections.append(Sections(within.title, int(block.max()) + 1, "block"))
    if units and cluster is not None:
        sections.append(Sections(units.title, int(cluster.max()) + 1, "cluster"))
    enrolled = replace(reading.enrolled, cluster=None)
    if units:
        enrolled = replace(enrolled, cluster=units.codes[reading.grouped] + 1)
    reading = replace(reading, enrolled=enrolled, sections=sections)
    cohort = replace(reading.cohort, block=block, cluster=cluster)
    notes = [_note(each) for each in sections]
    if within and (alone := np.sum(~_compared(reading, within))):
        notes.append(f"{alone} students have nobody of the other group in their section.")
    return reading.revised(cohort, *notes)


def _note(sections: Sections) -> str:
    if sections.role == "cluster":
        return f"The groups follow the column {sections.title}, so sections are the units."
    return (
        f"Students are compared within the {sections.number} sections of the column "
        f"{sections.title}."
    )
