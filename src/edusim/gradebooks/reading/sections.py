"""Courses in which whole sections make up the groups."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import Codes, Flags
from edusim.core.errors import CannotAnswer
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.reading.groups import codes
from edusim.tables.table import SECTION
from edusim.tables.titles import core


def assigned_whole(section: Codes, treated: Flags) -> bool:
    """A few students who crossed over do not make a comparison within sections."""
    counts = np.array([np.bincount(section, arm, 1) for arm in (treated, ~treated)])
    return bool(counts.min(axis=0).sum() < 0.1 * counts.sum(axis=1).min())


def with_sections(reading: Reading) -> Reading:
    """Where whole sections make up the groups, the section is the unit, whether named or not."""
    cohort = reading.cohort
    if min(cohort.treated.sum(), (~cohort.treated).sum()) < 2:
        return reading
    for title, section in _sections(reading):
        known = section >= 0
        if cohort.experiment is not None:
            section = section * len(cohort) + cohort.experiment
        section = np.unique(section, return_inverse=True)[1]
        if not assigned_whole(section[known], cohort.treated[known]):
            continue
        lead = np.bincount(section, known * (2 * cohort.treated - 1))
        if min(np.sum(lead > 0), np.sum(lead < 0)) < 2:
            raise CannotAnswer(
                "a group is one cluster or section, so the effect cannot be told from that of its "
                "teacher, its hour or who enrolled there. It takes several sections on each side, "
                "or both groups within a section."
            )
        if cohort.cluster is None:
            note = f"The groups follow the column {title}, so sections are the units."
            everyone = codes(reading.table.labels(title))[0][reading.grouped]
            return replace(
                reading,
                cohort=replace(cohort, cluster=section),
                enrolled=replace(reading.enrolled, cluster=everyone),
                notes=[*reading.notes, note],
            )
    return reading


def _sections(reading: Reading) -> list[tuple[str, Codes]]:
    """The clusters that were named, or else each column of sections. A blank is −1."""
    table, named = reading.table, reading.cohort.cluster
    titles = [t for t in table.header if SECTION.search(core(t)) and table.header.count(t) == 1]
    found = [(title, codes(table.labels(title))[0][reading.kept]) for title in titles]
    return found if named is None else [("", named)]
