"""A pile of zeros, as of students who never sat the exam: the answer with them and without."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from edusim.core.arrays import Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.pairs import Pair
from edusim.reports.numbers import number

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


@dataclass(frozen=True, kw_only=True)
class BothWays:
    """The answers with the students who scored zero, and without them."""

    count: int
    pairs: list[Pair]
    alpha: float
    headline: str
    """The label of the first method."""

    @property
    def deciding(self) -> list[Pair]:
        """The answers of the headline method that the zeros change."""
        own = [pair for pair in self.pairs if pair.shown.label == self.headline]
        return [pair for pair in own if pair.differs(self.alpha)]

    @property
    def sentence(self) -> str:
        """How many zeros there are, and whether they matter."""
        students = "1 student" if self.count == 1 else f"{self.count} students"
        verdict = "change the headline little"
        if all(pair.shown.label != self.headline for pair in self.pairs):
            verdict = "cannot be left out: the rest give no headline"
        if self.deciding:
            verdict = "decide the answer: find out whether they sat it"
        return (
            f"{students} scored 0 on the exam or an earlier test, far below the rest, as if "
            f"they never sat it. These zeros {verdict}."
        )

    @property
    def table(self) -> pd.DataFrame:
        """Each method's two answers, side by side."""
        rows = [(first.title, _text(first), _text(second)) for first, second in self.pairs]
        return pd.DataFrame(rows, columns=["method", "with the zeros", "without"])

    @property
    def note(self) -> str:
        """The same in one note."""
        without = "; ".join(f"{pair.other.title} {_text(pair.other)}" for pair in self.pairs)
        return f"{self.sentence} Without them: {without}."


def _text(finding: Finding) -> str:
    value, _, low, high, _ = finding.inference
    width = high - low
    return f"{number(value, width)} ({number(low, width)} to {number(high, width)})"
