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
from edusim.gradebooks.reading.section_columns import Division, divisions, section_titles
from edusim.gradebooks.reading.units import holds_units
from edusim.tables.table import Table

_LEAST_SHARE_COMPARED = 0.9
"""Finer sections are preferred while they compare this share of the students that any can."""
_NEARLY_AS_MANY = 0.9


def with_sections(reading: Reading, columns: Columns) -> Reading:
    """Compare within sections that hold both groups. Sections that are whole groups are units."""
    cohort = reading.cohort
    if min(cohort.treated.sum(), (~cohort.treated).sum()) < 2:
        return reading
    table = reading.table
    named_whole, named_mixed = _sorted_out(reading, _divisions(table, [columns.cluster]))
    try:
        found_whole, found_mixed = _sorted_out(reading, _found(reading, columns))
    except CannotAnswer as error:
        reply = f"{error.fields['column']}=no-sections"
        raise CannotAnswer(
            f"{error.why} If it holds something else, say {option('as_is', reply)}.",
            "question",
            as_is=[reply],
        ) from error

    units = _coarsest(reading, named_whole or found_whole)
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


def units_recur(cohort: Cohort) -> bool:
    """Whether a unit is in several terms, whose estimates are then not independent."""
    if cohort.cluster is None or cohort.experiment is None:
        return False
    in_terms = np.unique([cohort.cluster, cohort.experiment], axis=1)
    return in_terms.shape[1] > len(np.unique(cohort.cluster))


def _found(reading: Reading, columns: Columns) -> list[Division]:
    """The sections in columns that have no other role. The groups may be two classes."""
    table = reading.table
    roles = [columns.outcome, columns.cluster, columns.block_column]
    roles += map(dict(columns).get, ["experiment", "prediction", "received"])
    if columns.cluster or columns.block_column:
        roles.append(columns.group)
    taken = {table.title(name) for name in roles if name}
    titled = section_titles(table)
    marks = {table.title(name) for name in columns.prior if table.is_numeric(name)}
    by_values = [
        title
        for title in table.unique_titles
        if title not in {*titled, *marks}
        and holds_units(reading, title, is_the_group=title == table.title(columns.group))
        and not table.is_as_is(title, "no-sections")
    ]
    found = _divisions(table, [title for title in [*titled, *by_values] if title not in taken])
    return [each for each in found if _counted(reading, each).mean() > 1 / 2]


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
        counted = _counted(reading, division)
        if len(np.unique(division.codes[reading.kept][counted])) < 2:
            continue
        if _judged(reading, division, counted).cluster is None:
            mixed.append(division)
        else:
            whole.append(division)
    return whole, mixed


def _counted(reading: Reading, division: Division) -> Flags:
    """Whose section is known. Where only one group has sections, the other's students count too."""
    known = division.codes[reading.kept] >= 0
    treated = reading.cohort.treated
    has_sections = np.bincount(treated, known) > np.bincount(treated) / 2
    return known | (has_sections.any() & ~has_sections[treated.astype(int)])


def _judged(reading: Reading, division: Division, students: Flags) -> Cohort:
    """The layout of some `students`. One whose section is blank is a unit alone."""
    cohort = reading.cohort
    own = division.codes[reading.kept]
    bare = Cohort(cohort.outcome, cohort.treated, cluster=own, experiment=cohort.experiment)
    try:
        return laid_out(bare.take(students))
    except CannotAnswer as error:
        why = f"{error.why} The sections were read from the column '{division.title}'."
        why += f" If a value there means that a student had none, give {option('missing_code')}."
        raise CannotAnswer(why, column=division.title) from error


def _units(reading: Reading, whole: Division) -> Codes:
    """The cohort's units, numbered from 0. A teacher who returns in another term is one."""
    everyone = np.ones(len(reading.cohort), bool)
    return np.asarray(_judged(reading, whole, everyone).cluster)


def _compared(reading: Reading, division: Division) -> Flags:
    """Who is in a section that holds both groups."""
    codes = _codes(reading, division)
    share = np.bincount(codes, reading.cohort.treated) / np.bincount(codes)
    return ((share > 0) & (share < 1))[codes]


def _holds_units_of_both(reading: Reading, blocks: Division, units: Division) -> bool:
    """Whether nearly every block holds both groups, and no unit lies in two blocks."""
    known = units.codes[reading.kept] >= 0
    crossed, alone = (_codes(reading, each)[known] for each in (_crossed(blocks, units), units))
    is_nested = len(np.unique(crossed)) == len(np.unique(alone))
    return bool(is_nested and _compared(reading, blocks).mean() >= _LEAST_SHARE_COMPARED)


def _crossed(first: Division, second: Division) -> Division:
    title = " and ".join(dict.fromkeys([first.title, second.title]))
    return Division(title, (first.codes + 1) * (second.codes.max() + 2) + second.codes + 1)


def _coarsest(reading: Reading, whole: list[Division]) -> Division | None:
    """The first with about the fewest units. A school's mean mark may merge two by accident."""
    if not whole:
        return None
    counts = np.array([_units(reading, each).max() + 1 for each in whole])
    return whole[int(np.argmax(counts * _NEARLY_AS_MANY <= counts.min()))]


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
    cluster = None if units is None else _units(reading, units)
    sections = []
    if within and block is not None:
        sections.append(Sections(within.title, int(block.max()) + 1, "block"))
    if units and cluster is not None:
        named = np.unique(cluster[units.codes[reading.kept] >= 0])
        sections.append(Sections(units.title, len(named), "cluster"))
    enrolled = replace(reading.enrolled, cluster=None)
    if units:
        enrolled = replace(enrolled, cluster=units.codes[reading.grouped])
    reading = replace(reading, enrolled=enrolled, sections=sections)
    cohort = replace(reading.cohort, block=block, cluster=cluster)
    if block is None and units_recur(cohort):
        cohort = replace(cohort, block=cohort.experiment)
    notes = [_note(each) for each in sections]
    if units and (lone := np.sum(units.codes[reading.kept] < 0)):
        notes.append(f"{lone} students have no section, and each is a unit alone.")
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
