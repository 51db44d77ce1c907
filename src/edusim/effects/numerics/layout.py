"""What a course's sections are to its groups: places to compare within, or the units compared."""

from dataclasses import replace

import numpy as np

from edusim.core.arrays import Codes, Flags
from edusim.core.errors import CannotAnswer
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.groups import smaller_group

_MOST_CROSSING_OVER = 0.1
"""As a share of the smaller group."""
_FEWEST_TEACHERS = 6


def laid_out(cohort: Cohort) -> Cohort:
    """The `cohort` with sections that hold both groups as blocks, and whole ones as clusters.

    Where a group is one section, the data cannot answer.
    """
    treated = cohort.treated
    sections = cohort.cluster
    block = cohort.block
    if treated.all() or not treated.any():
        return cohort
    if sections is None and block is not None and not _crossed_over(block, treated):
        sections, block = block, None
    if sections is None:
        return cohort
    in_terms = _crossed(sections, cohort.experiment)
    if not assigned_whole(in_terms, treated):
        block = _crossed(in_terms, block)
        return replace(cohort, cluster=None, block=block if block.any() else None)
    # A teacher who returns is one unit. A few names that change sides, as A and B, are new classes.
    sections = _crossed(sections, None)
    if sections.max() + 1 < _FEWEST_TEACHERS and not assigned_whole(sections, treated):
        sections = in_terms
    on_side = np.bincount(in_terms, np.where(treated, 1, -1))[in_terms]
    if min(len(np.unique(sections[side])) for side in (on_side > 0, on_side < 0)) < 2:
        raise CannotAnswer(
            "a group is one cluster or section, so the effect cannot be told from that of its "
            "teacher, its hour or who enrolled there. It takes several sections on each side, "
            "or both groups within a section."
        )
    return replace(cohort, cluster=sections, block=block)


def assigned_whole(section: Codes, treated: Flags) -> bool:
    """Whether the `treated` follow each `section`, but for a few students who crossed over."""
    return _crossed_over(section, treated) < _MOST_CROSSING_OVER * smaller_group(treated)


def _crossed_over(section: Codes, treated: Flags) -> int:
    """How many students are in their section's smaller group."""
    section = section - section.min(initial=0)
    in_treated = np.bincount(section, treated, minlength=1)
    in_control = np.bincount(section, ~treated, minlength=1)
    return int(np.minimum(in_treated, in_control).sum())


def _crossed(section: Codes, within: Codes | None) -> Codes:
    """Numbers from 0, by which sections of one name in two terms or blocks are two sections."""
    if within is not None:
        section = section * (np.ptp(within) + 1) + within
    return np.unique(section, return_inverse=True)[1]
