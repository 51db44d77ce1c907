"""A pile of zeros, as of students who never sat the exam: the answer with them and without."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from edusim.core.arrays import Flags, Floats
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import Adjusted
from edusim.gradebooks.findings import Finding
from edusim.reports.numbers import number


def absentees(cohort: Cohort) -> Flags:
    """Those with a zero far below the other scores, on the exam or on a prior."""
    return np.any([_pile(cohort.outcome), *map(_lone, (cohort.outcome, *cohort.prior.T))], axis=0)


def _lone(scores: Floats) -> Flags:
    rest = scores[scores > 0]
    far = len(set(rest)) > 4 and rest.mean() > 4 * rest.std() and rest.min() > 1.5 * rest.std()
    return (scores == 0) & (far and 3 * len(rest) > 2 * len(scores))


def _pile(outcome: Floats) -> Flags:
    zeros, low = outcome == 0, (outcome > 0) & (outcome <= outcome.max() / 5)
    piled = zeros.sum() >= max(3, 0.01 * len(outcome), 2 * low.sum()) and outcome.min() == 0
    return zeros & (piled and len(np.unique(outcome)) > 5)


@dataclass(frozen=True)
class BothWays:
    count: int
    pairs: list[tuple[Finding, Finding]]
    """With the zeros, and without."""
    alpha: float

    @property
    def decisive(self) -> bool:
        adjusted = [pair for pair in self.pairs if isinstance(pair[0].core, Adjusted)]
        return any(self._differ(*pair) for pair in adjusted or self.pairs)

    def _differ(self, first: Finding, second: Finding) -> bool:
        (value, _, low, high, p), (other, _, start, end, q) = first.numbers, second.numbers
        flips = (p < self.alpha) != (q < self.alpha) and abs(value - other) > (high - low) / 8
        return flips or not start <= value <= end

    @property
    def sentence(self) -> str:
        verdict = (
            "decide the answer: find out whether they sat it" if self.decisive else "change little"
        )
        return (
            f"{self.count} student{'s' * (self.count > 1)} scored 0 on the exam or a prior, far "
            f"below the rest, as if they never sat it. These zeros {verdict}."
        )

    @property
    def table(self) -> pd.DataFrame:
        rows = [(old.title, _text(old), _text(new)) for old, new in self.pairs]
        return pd.DataFrame(rows, columns=["method", "with the zeros", "without"])

    @property
    def note(self) -> str:
        without = "; ".join(f"{new.title} {_text(new)}" for _, new in self.pairs)
        return f"{self.sentence} Without them: {without}."


def _text(finding: Finding) -> str:
    value, _, low, high, _ = finding.numbers
    return "{} ({} to {})".format(*(number(each, high - low) for each in (value, low, high)))
