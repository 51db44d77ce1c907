"""Whether subgroups' effects differ by more than chance."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from edusim.gradebooks.analysis.findings import Finding


class SubgroupTest(NamedTuple):
    """A test that the effect is the same in every subgroup."""

    p: float
    subgroups: int
    arm: str | None
    """With three or more groups, the one whose effect this is."""

    @property
    def note(self) -> str:
        """The test in a sentence."""
        whose = "the effect" if self.arm is None else f"the effect of {self.arm}"
        return f"A test that {whose} is the same in {self.subgroups} subgroups: p = {self.p:.3g}."


def subgroup_tests(findings: list[Finding], alpha: float) -> list[SubgroupTest]:
    """A test for each arm, from one method's `findings` in its subgroups."""
    tests = []
    for arm in dict.fromkeys(each.arm for each in findings):
        own = [each for each in findings if each.arm == arm]
        if len(own) == len({each.subgroup for each in own}) > 1:
            tests.append(SubgroupTest(_welch(own, alpha), len(own), arm))
    return tests


def _welch(findings: list[Finding], alpha: float) -> float:
    """Welch's (1951) test of equal means. For two subgroups, it is his t test.

    The errors come from the intervals, since a method may have widened its own.
    """
    values = np.array([each.value for each in findings])
    df = np.array([each.estimate.df for each in findings])
    errors = np.array([each.estimate.implied_error(alpha) for each in findings])
    if not errors.all():
        return math.nan
    weights = errors**-2
    shares = weights / weights.sum()
    statistic = weights @ (values - shares @ values) ** 2
    count = len(findings)
    doubt = ((1 - shares) ** 2 / df).sum() / (count**2 - 1)
    if doubt == 0:
        return float(chdtrc(count - 1, statistic))
    ratio = statistic / (count - 1) / (1 + 2 * (count - 2) * doubt)
    return float(fdtrc(count - 1, 1 / (3 * doubt), ratio))
