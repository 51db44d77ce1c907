"""The bias that unrecorded traits left in real trials, told in the points of the user's exam."""

from typing import NamedTuple

import numpy as np

from edusim.effects.cohort import Cohort
from edusim.reports.numbers import decimals

STRENGTH = 1.5
"""What one SD of a trait added to the log odds of treatment."""


class TraitBias(NamedTuple):
    """ANCOVA's bias in SDs, over the 1,000 replicates of one cell of a bundled scenario."""

    bias: float
    mcse: float
    truth_error: float
    scenario: str
    column: str
    """What students chose by. It was hidden."""


class ChoosersBias(NamedTuple):
    """ANCOVA on Keller's real choosers with the two pretests, less the experiment's, in SDs."""

    bias: float
    se: float
    """Nothing is simulated. This takes the two estimates as independent, and so is too large."""


CONSCIENTIOUSNESS = TraitBias(
    bias=0.025, mcse=0.003, truth_error=0.032, scenario="verdict/keller-maths", column="big5C"
)
ANXIETY = TraitBias(
    bias=-0.101, mcse=0.003, truth_error=0.031, scenario="verdict/keller-maths", column="AMAS"
)
LIKING = TraitBias(
    bias=0.125, mcse=0.003, truth_error=0.032, scenario="verdict/keller-maths", column="mathLike"
)
POVERTY = TraitBias(
    bias=-0.255, mcse=0.003, truth_error=0.060, scenario="verdict/star", column="free_lunch"
)
CHOOSERS = {"math": ChoosersBias(0.298, 0.052), "vocab": ChoosersBias(0.290, 0.055)}


def yardstick(cohort: Cohort) -> str:
    """Tell those biases on a `cohort`'s exam. They say nothing of a pass or a fail."""
    if len(np.unique(cohort.outcome)) <= 2:
        return ""
    spread = float(np.std(cohort.outcome, ddof=1))
    choosers = max(CHOOSERS.values())
    places = decimals(spread * choosers.bias, digits=2)

    def points(sds: float) -> str:
        return f"{abs(sds) * spread:.{places}f}"

    return (
        "Scaled to this exam, people who really chose their training in one trial put its answer "
        f"off by about {points(choosers.bias)} points, even with pretests allowed for. A strong "
        f"choice by one hidden trait ({np.exp(STRENGTH):.1f} times the odds for each SD) put it "
        f"off by {points(LIKING.bias)} for liking the subject, {points(ANXIETY.bias)} for anxiety "
        f"and {points(CONSCIENTIOUSNESS.bias)} for conscientiousness; in another, with no pretest, "
        f"by {points(POVERTY.bias)} for poverty. Each has a standard error of up to "
        f"{points(POVERTY.truth_error)}. The trials are of adults (Keller and others 2025) and of "
        "kindergarten (Project STAR). This is a yardstick and no interval: your own bias could be "
        "larger, and go either way."
    )
