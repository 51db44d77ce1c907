"""The data of a forecast."""

from dataclasses import dataclass

from edusim.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Records:
    """Students' features, and their final scores."""

    features: Floats
    score: Floats
    best: Floats
    """The truth: each student's expected score, given the features."""


@dataclass(frozen=True, eq=False)
class Years:
    """What a world of the forecast task draws."""

    names: tuple[str, ...]
    """Of the features. The indicators of a category are named CATEGORY=LEVEL."""
    past: Records
    current: Records
    pass_mark: float = 64.0
    """Scores above it pass."""
    ablate: tuple[str, ...] = ()
    """Features to leave out, one at a time."""
    claim: float = 0.93
    """A published R², to see how often it is reached."""
