"""One method's answers on two sets of students."""

from typing import NamedTuple

from edusim.gradebooks.analysis.findings import Finding

_SLIGHT_SHIFT = 1 / 8
"""As a share of an interval's width. A test that turns on less was on the edge anyway."""


class Pair(NamedTuple):
    """An estimate as it is shown, and the same on other students."""

    shown: Finding
    other: Finding

    def differs(self, alpha: float) -> bool:
        """Whether the test turns, or either estimate lies outside the other's interval."""
        first = self.shown.inference
        second = self.other.inference
        turns = (first.p < alpha) != (second.p < alpha)
        moves = abs(first.value - second.value) > _SLIGHT_SHIFT * (first.high - first.low)
        agree = second.low <= first.value <= second.high and first.low <= second.value <= first.high
        return (turns and moves) or not agree


def paired(shown: list[Finding], others: list[Finding]) -> list[Pair]:
    """Match findings by their titles. Those without a match are left out."""
    by_title = {each.title: each for each in others}
    return [Pair(each, by_title[each.title]) for each in shown if each.title in by_title]
