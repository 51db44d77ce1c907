"""Grades from 0 to 10, from the answers so far in a session."""

from abc import abstractmethod
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit, logit

from edusim.core.arrays import Flags, Floats, lend
from edusim.core.components import Component, is_plug_in, name_of
from edusim.core.errors import ContractError
from edusim.drills.items.response import Reals

FULL_GRADE = 10
_ROUNDING_ERROR = 1e-9
_TUTOR_WEB_PENALTY = 0.5
_TUTOR_WEB_STEP = 0.25
_NEWTON_STEPS = 3
_ABILITIES = np.linspace(-8, 8, 65)


class Grading(Component):
    """Turns the answers of a session into a grade."""

    role = "grading"
    sees_items: ClassVar[bool] = False
    """If so, it is called with `correct`, `asked` and `difficulty`: the item of each answer, and
    the system's estimate for each item of the bank."""

    @abstractmethod
    def __call__(self, correct: Flags) -> Floats:
        """Each learner's grade, from learners × answers with the oldest first."""


def grades_from(
    grading: Grading, correct: Flags, asked: NDArray[np.int32], difficulty: Reals
) -> Floats:
    """Ask a scheme for each learner's grade, and refuse what is no grade."""
    shown = (correct, asked, difficulty) if grading.sees_items else (correct,)
    if not is_plug_in(grading):
        return np.minimum(grading(*shown), FULL_GRADE)
    grades = np.asarray(grading(*lend(shown)), float)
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


class AbilityGrading(Grading):
    """The share of the bank that the learner would get right, by a Rasch fit to all answers.

    An easy item earns little, and no answer is forgotten, so patience does not help a guesser.
    """

    sees_items = True

    answers: int = Field(12, ge=1, description="With fewer, the grade is cut in proportion.")
    caution: float = Field(0.5, ge=0, description="Standard errors taken off the ability.")
    prior_sd: float = Field(2.0, gt=0, description="SD of the normal prior on ability.")

    # The arguments go by `sees_items`.
    def __call__(  # type: ignore[override]
        self, correct: Flags, asked: NDArray[np.int32], difficulty: Reals
    ) -> Floats:
        count = correct.shape[1]
        right = np.count_nonzero(correct, axis=1)
        faced = difficulty.astype(np.float32)[asked]
        ability = faced.mean(axis=1) + logit((right + 1) / (count + 2))
        prior = self.prior_sd**-2
        for _ in range(_NEWTON_STEPS):
            chance = expit(ability.astype(np.float32)[:, None] - faced)
            information = prior + (chance * (1 - chance)).sum(axis=1)
            slope = right - chance.sum(axis=1) - prior * ability
            ability += np.clip(slope / information, -1, 1)
        cautious = ability - self.caution / np.sqrt(information)
        shares = expit(_ABILITIES[:, None] - difficulty).mean(axis=1)
        return FULL_GRADE * np.interp(cautious, _ABILITIES, shares) * min(count / self.answers, 1)


@lru_cache(maxsize=256)
def _weights(window: int, power: float, newest: float) -> Floats:
    """The weights of a window's answers, the newest first. They add up to 1."""
    weights = (1 - np.arange(1, window) / window) ** power
    weights /= weights.sum()
    if weights[0] < newest:
        return np.append(newest, (1 - newest) * weights)
    return weights
