"""Grades from 0 to 10, from the answers so far in a lecture."""

from abc import abstractmethod
from functools import lru_cache

import numpy as np
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.components import Component


class Grading(Component):
    role = "grading"

    @abstractmethod
    def __call__(self, correct: Flags) -> Floats:
        """Each learner's grade, from learners × answers with the oldest first."""


class _Mean(Grading):
    answers: int = Field(
        8, ge=1, description="The n of its name. Until then, the rest count as wrong."
    )

    def of(self, counted: Flags) -> Floats:
        return 10 * np.count_nonzero(counted, axis=1) / max(counted.shape[1], self.answers)


class AllAnswers(_Mean):
    """The share right of all answers, and of at least n."""

    def __call__(self, correct: Flags) -> Floats:
        return self.of(correct)


class First(_Mean):
    """The share right of the first n answers."""

    def __call__(self, correct: Flags) -> Floats:
        return self.of(correct[:, : self.answers])


class Last(_Mean):
    """The share right of the last n answers, as in the tutor-web paper."""

    def __call__(self, correct: Flags) -> Floats:
        return self.of(correct[:, -self.answers :])


class LastHalf(_Mean):
    """The share right of the later half of the answers, and of at least n."""

    def __call__(self, correct: Flags) -> Floats:
        return self.of(correct[:, -max(self.answers, correct.shape[1] // 2) :])


class Tapered(Grading):
    """A mean in which answer t from the newest weighs (1 − t/m)^power, over a window m."""

    power: float = Field(2.0, ge=0, description="How fast the weights fall.")
    newest: float = Field(0.0, ge=0, lt=1, description="Least weight of the newest answer.")
    shortest: int = Field(
        8, ge=2, description="The window is the number of answers, but at least this,"
    )
    longest: int = Field(30, ge=2, description="and at most this.")

    def __call__(self, correct: Flags) -> Floats:
        return 10 * self.weighed(correct)[0]

    def weighed(self, correct: Flags) -> tuple[Floats, float]:
        """The weight of each learner's right answers, and of all answers."""
        window = max(self.shortest, min(correct.shape[1], self.longest))
        weights = _weights(window, self.power, self.newest)[: correct.shape[1]]
        return weights[::-1] @ correct.T[-len(weights) :], float(weights.sum())


class TutorWebGrading(Tapered):
    """tutor-web's own: tapered, with half a point off for a wrong answer, in steps of 0.25."""

    newest: float = Field(0.125, ge=0, lt=1, description="Least weight of the newest answer.")

    def __call__(self, correct: Flags) -> Floats:
        right, answered = self.weighed(correct)
        return np.floor(40 * np.maximum(1.5 * right - 0.5 * answered, 0) + 0.5 + 1e-9) / 4


@lru_cache(maxsize=256)
def _weights(window: int, power: float, newest: float) -> Floats:
    """The newest first."""
    weights = (1 - np.arange(1, window) / window) ** power
    weights /= weights.sum()
    return np.append(newest, (1 - newest) * weights) if weights[0] < newest else weights
