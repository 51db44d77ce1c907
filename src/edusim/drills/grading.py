"""Grades from 0 to 10, from the answers so far in a lecture."""

from abc import abstractmethod
from functools import lru_cache

import numpy as np
from pydantic import Field

from edusim.core.arrays import Flags, Floats
from edusim.core.components import Component, is_plug_in, name_of
from edusim.core.errors import ContractError
from edusim.core.lending import lend

FULL_GRADE = 10
_ROUNDING_ERROR = 1e-9
_TUTOR_WEB_PENALTY = 0.5
_TUTOR_WEB_STEP = 0.25


class Grading(Component):
    """Turns the answers of a lecture into a grade."""

    role = "grading"

    @abstractmethod
    def __call__(self, correct: Flags) -> Floats:
        """Each learner's grade, from learners × answers with the oldest first."""


def grades_from(grading: Grading, correct: Flags) -> Floats:
    """Ask a scheme for each learner's grade, and refuse what is no grade."""
    grades = np.asarray(grading(lend(correct) if is_plug_in(grading) else correct), float)
    is_one_each = grades.shape == (len(correct),)
    if not (is_one_each and 0 <= grades.min() <= grades.max() <= FULL_GRADE + _ROUNDING_ERROR):
        raise ContractError(f"{name_of(grading)} must give each learner a grade from 0 to 10.")
    return np.minimum(grades, FULL_GRADE)


class _ShareRight(Grading):
    """A scheme in which some of the answers count, and all of those alike."""

    answers: int = Field(
        8, ge=1, description="n, the fewest answers that count. Any not yet given count as wrong."
    )

    def _grade(self, counted: Flags) -> Floats:
        right = np.count_nonzero(counted, axis=1)
        return FULL_GRADE * right / max(counted.shape[1], self.answers)


class AllAnswers(_ShareRight):
    """The share right of all answers, and of at least n."""

    def __call__(self, correct: Flags) -> Floats:
        return self._grade(correct)


class First(_ShareRight):
    """The share right of the first n answers."""

    def __call__(self, correct: Flags) -> Floats:
        return self._grade(correct[:, : self.answers])


class Last(_ShareRight):
    """The share right of the last n answers, as in the tutor-web paper."""

    def __call__(self, correct: Flags) -> Floats:
        return self._grade(correct[:, -self.answers :])


class LastHalf(_ShareRight):
    """The share right of the later half of the answers, and of at least n."""

    def __call__(self, correct: Flags) -> Floats:
        count = max(self.answers, correct.shape[1] // 2)
        return self._grade(correct[:, -count:])


class Tapered(Grading):
    """A mean in which answer t from the newest weighs (1 − t/m)^power, over a window m."""

    power: float = Field(2.0, ge=0, description="How fast the weights fall.")
    newest: float = Field(0.0, ge=0, lt=1, description="Least weight of the newest answer.")
    shortest: int = Field(
        8, ge=2, description="The shortest window. It grows with the number of answers."
    )
    longest: int = Field(30, ge=2, description="The longest window.")

    def __call__(self, correct: Flags) -> Floats:
        right, _ = self._weighed(correct)
        return FULL_GRADE * right

    def _weighed(self, correct: Flags) -> tuple[Floats, float]:
        """The weight of each learner's right answers, and of all answers."""
        answers = correct.shape[1]
        window = max(self.shortest, min(answers, self.longest))
        weights = _weights(window, self.power, self.newest)[:answers]
        latest = correct.T[-len(weights) :]
        return weights[::-1] @ latest, float(weights.sum())


class TutorWebGrading(Tapered):
    """tutor-web's own: tapered, with half a point off for a wrong answer, in steps of 0.25."""

    newest: float = Field(0.125, ge=0, lt=1, description="Least weight of the newest answer.")

    def __call__(self, correct: Flags) -> Floats:
        right, answered = self._weighed(correct)
        points = (1 + _TUTOR_WEB_PENALTY) * right - _TUTOR_WEB_PENALTY * answered
        steps = FULL_GRADE / _TUTOR_WEB_STEP * np.maximum(points, 0)
        # A half goes up, where NumPy's own rounding would take it to the even side.
        return np.floor(steps + 0.5 + _ROUNDING_ERROR) * _TUTOR_WEB_STEP


@lru_cache(maxsize=256)
def _weights(window: int, power: float, newest: float) -> Floats:
    """The weights of a window's answers, the newest first. They add up to 1."""
    weights = (1 - np.arange(1, window) / window) ** power
    weights /= weights.sum()
    if weights[0] < newest:
        return np.append(newest, (1 - newest) * weights)
    return weights
