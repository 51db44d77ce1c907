"""Rival models of what a question teaches. Nobody knows which is right."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.components import Component


@dataclass(frozen=True)
class Practice:
    """One question for each learner, just answered."""

    chance: Floats
    """The true chance of a right answer."""
    correct: Flags
    learned: Floats
    """The log-odds gained so far on this item's skill."""
    luck: Floats
    """Uniform between 0 and 1, and the same under every policy."""
    number: int
    """How many questions came before it in this lecture."""


class Learning(Component):
    """How skill grows. Memory of an item that was seen is separate, and helps on it alone."""

    role = "learning"
    learns: ClassVar[bool] = True
    skills: ClassVar[int] = 1
    """Into how many skills, by difficulty, the items of a lecture fall."""

    memory: float = Field(
        0.41, ge=0, description="An item seen n times gains this × ln(1 + n) log-odds."
    )

    @abstractmethod
    def __call__(self, practice: Practice, rate: float) -> Any:
        """Each learner's gain in log-odds. It must grow with `rate`, which calibration sets."""

    def remembered(self, times: Any) -> Floats:
        return self.memory * np.log1p(times, dtype=float)


class NoLearning(Learning):
    """Nothing is learned or remembered, as in a test."""

    learns = False

    memory: float = Field(0.0, ge=0, description="As in the other models, but off.")

    def __call__(self, practice: Practice, rate: float) -> float:
        return 0.0


class Flat(Learning):
    """Every question teaches the same."""

    def __call__(self, practice: Practice, rate: float) -> float:
        return rate


class Challenge(Learning):
    """A question teaches in proportion to the chance of getting it wrong."""

    def __call__(self, practice: Practice, rate: float) -> Floats:
        return rate * (1 - practice.chance)


class Peaked(Learning):
    """A question teaches most near a set chance of success."""

    peak: float = Field(0.7, gt=0, lt=1, description="The chance of success that teaches most.")
    width: float = Field(0.15, gt=0, description="SD of the bell around it.")

    def __call__(self, practice: Practice, rate: float) -> Floats:
        return rate * np.exp(-(((practice.chance - self.peak) / self.width) ** 2) / 2)


class Success(Learning):
    """Only right answers teach."""

    def __call__(self, practice: Practice, rate: float) -> Any:
        return rate * practice.correct


class Bkt(Learning):
    """Knowledge tracing: each of four skills is learned at a stroke, by chance, when practised.

    The skills are the quarters of a lecture by difficulty. Guesses and slips are those of the
    logistic curve before and after the leap.
    """

    skills = 4

    leap: float = Field(
        3.0, gt=0, description="Log-odds between not knowing a skill and knowing it."
    )

    def __call__(self, practice: Practice, rate: float) -> Floats:
        return (self.leap - practice.learned) * (practice.luck < rate * self.skills / self.leap)


class TutorWebLearning(Learning):
    """Equation 2 of the tutor-web paper: a cubic in times seen, and a quadratic in attempts.

    The paper prints no coefficients. These were fitted to the practice trials of the cloze log of
    Pavlik, Eglington and Harrell-Williams (2021). Calibration rescales the attempts' part.
    """

    memory: float = Field(1.0, ge=0, description="Multiplies the cubic in times seen.")
    seen: tuple[float, float, float] = Field(
        (2.066, -0.4656, 0.03595), description="β₂, β₃ and β₄."
    )
    most_seen: int = Field(7, ge=1, description="The cubic is held level beyond this.")
    attempts: tuple[float, float] = Field((0.03903, -0.000451), description="β₅ and β₆.")

    def __call__(self, practice: Practice, rate: float) -> float:
        linear, square = self.attempts
        # The step of the quadratic, relative to its first. Past its peak a little is left, so
        # that calibration still has something to scale.
        return rate * max(0.1, 1 + 2 * square * practice.number / (linear + square))

    def remembered(self, times: Any) -> Floats:
        return self.memory * np.polyval(
            [*self.seen[::-1], 0], np.minimum(times, self.most_seen) * 1.0
        )
