"""A pile of zeros, as of students who never sat the exam: the answer with them and without."""

from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.gradebooks.analysis.findings import Finding

_FEWEST_DISTINCT = 5
"""Besides zero. On a coarser scale, zero is a mark like any other."""
_SDS_TO_MEAN = 4
_SDS_TO_LOWEST = 1.5
"""How far above zero the other scores must lie, in their own SDs, for one zero to stand out."""
_FEWEST_IN_A_PILE = 3
_LEAST_SHARE_IN_A_PILE = 0.01


def absentees(cohort: Cohort) -> Flags:
    """Mark the students with a zero far below the other scores, on the exam or on a prior."""
    absent = np.zeros(len(cohort), bool)
    if _has_pile(cohort.outcome):
        absent |= cohort.outcome == 0
    for scores in (cohort.outcome, *cohort.prior.T):
        if _zero_stands_out(scores):
            absent |= scores == 0
    return absent


def _zero_stands_out(scores: Floats) -> bool:
    rest = scores[scores > 0]
    if len(np.unique(rest)) < _FEWEST_DISTINCT:
        return False
    are_most = 3 * len(rest) > 2 * len(scores)
    lie_far = rest.mean() > _SDS_TO_MEAN * rest.std()
    leave_a_gap = rest.min() > _SDS_TO_LOWEST * rest.std()
    return bool(are_most and lie_far and leave_a_gap)


def _has_pile(outcome: Floats) -> bool:
    """Whether there are twice as many zeros as other scores in the lowest fifth of the scale."""
    if outcome.min() != 0 or len(np.unique(outcome[outcome > 0])) < _FEWEST_DISTINCT:
        return False
    low = np.sum((outcome > 0) & (outcome <= outcome.max() / 5))
    fewest = max(_FEWEST_IN_A_PILE, _LEAST_SHARE_IN_A_PILE * len(outcome), 2 * low)
    return bool(np.sum(outcome == 0) >= fewest)


class BothWays(NamedTuple):
    """The answers with some students, and without them."""

    students: int
    """How many students make the difference."""
    pairs: list[tuple[Finding, Finding]]
    """Each answer as it is shown, and the other way."""
    deciding: list[Finding]
    """The headline's answers the other way, where they differ."""
    has_headline: bool
    """Whether the headline's method answered the other way."""
