"""What a world of the forecast task draws."""

from dataclasses import dataclass
from typing import Self

from edusim.core.arrays import Floats
from edusim.forecasts.bands import PASS_MARK


@dataclass(frozen=True, eq=False)
class Records:
    """Students' features and final scores, with the truth. So no predictor is handed one."""

    features: Floats
    """Students × features."""
    score: Floats
    best: Floats
    """The truth: each student's expected score, given the features."""

    def take(self, rows: slice) -> Self:
        """The records in some `rows` only."""
        return type(self)(self.features[rows], self.score[rows], self.best[rows])


@dataclass(frozen=True, eq=False)
class Years:
    """A past class to learn from, and a current class to forecast."""

    names: tuple[str, ...]
    """The name of each feature. The indicators of a category are named CATEGORY=LEVEL."""
    past: Records
    """These students come in random order."""
    current: Records
    pass_mark: float = PASS_MARK
    """Scores above it pass."""
    ablate: tuple[str, ...] = ()
    """Features to leave out, one at a time."""
    claim: float = 0.93
    """A published R², to see how often it is reached."""


def without_level(name: str) -> str:
    """The category that the `name` of an indicator belongs to. Any other name stays as it is."""
    return name.partition("=")[0]
