"""Courses in which whole sections make up the groups."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import Codes, Flags
from edusim.core.errors import CannotAnswer
from edusim.effects.cohort import Cohort
from edusim.gradebooks.reading.gradebook import Reading
from edusim.tables.categories import coded
from edusim.tables.table import SECTION, Table
from edusim.tables.titles import core

_MOST_CROSSING_OVER = 0.1
"""As a share of the smaller group."""


def assigned_whole(section: Codes, treated: Flags) -> bool:
    """Whether the groups follow the sections, but for a few students who crossed over."""
    in_treated = np.bincount(section, treated, minlength=1)
    in_control = np.bincount(section, ~treated, minlength=1)
    crossed_over = np.minimum(in_treated, in_control).sum()
    smaller_group = min(in_treated.sum(), in_control.sum())
    return bool(crossed_over < _MOST_CROSSING_OVER * smaller_group)


def with_sections(reading: Reading) -> Reading:
    """Where whole sections make up the groups, the section is the unit, whether named or not."""
    cohort = reading.cohort
    if min(cohort.treated.sum(), (~cohort.treated).sum()) < 2:
        return reading
    if cohort.cluster is not None:
        _as_units(cohort.cluster, cohort)  # it refuses a group that is one section
        return reading
    for title in _section_titles(reading.table):
        section = coded(reading.table.labels(title)).codes
        units = _as_units(section[reading.kept], cohort)
        if units is not None:
            note = f"The groups follow the column {title}, so sections are the units."
            enrolled = replace(reading.enrolled, cluster=section[reading.grouped])
            return replace(reading, enrolled=enrolled).revised(replace(cohort, cluster=units), note)
    return reading


def _section_titles(table: Table) -> list[str]:
    return [
        title
        for title in table.header
        if SECTION.search(core(title)) and table.header.count(title) == 1
    ]


def _as_units(section: Codes, cohort: Cohort) -> Codes | None:
    """The sections as clusters, or None if the groups do not follow them. A blank is −1."""
    known = section >= 0
    if cohort.experiment is not None:
        # Sections of one name in two terms are two sections.
        section = section * len(cohort) + cohort.experiment
    _, units = np.unique(section, return_inverse=True)
    if not assigned_whole(units[known], cohort.treated[known]):
        return None
    treated_less_control = np.bincount(units[known], np.where(cohort.treated[known], 1, -1))
    if min(np.sum(treated_less_control > 0), np.sum(treated_less_control < 0)) < 2:
        raise CannotAnswer(
            "a group is one cluster or section, so the effect cannot be told from that of its "
            "teacher, its hour or who enrolled there. It takes several sections on each side, "
            "or both groups within a section."
        )
    return units
