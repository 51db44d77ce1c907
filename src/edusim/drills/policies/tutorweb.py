"""The allocation of tutor-web, as it runs in production."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Floats
from edusim.drills.policies.policy import DrillState, Policy
from edusim.drills.session.grading import FULL_GRADE

_OLD = 22
"""The age of an answer that no longer counts, or was never given. The newest has the age 1."""
_AGES = np.arange(_OLD)
_BIAS_IF_WRONG = np.append(1.05 ** (_AGES - 3.0), 1.0)
_BIAS_IF_RIGHT = np.append(np.full(_OLD, 0.5), 1.0)
BIAS = np.array([_BIAS_IF_WRONG, _BIAS_IF_RIGHT])
"""What multiplies an item's chance, by whether its latest answer was right, and by its age."""

_LEVELS_PER_GRADE = 20
"""Grades go to the nearest 0.05, which holds tutor-web's own exactly."""
_LEVELS = np.arange(FULL_GRADE * _LEVELS_PER_GRADE + 1)
_FIRST_OFFERS = 4
_LATER_OFFERS = 12
_MARKS_PER_LEVEL = 256
"""A power of two, so that scaling a height by it is exact."""


class TutorWeb(Policy):
    """Asks harder questions as the grade rises, and brings back those that were answered wrong."""

    sees_grade = True

    follow_grade: bool = Field(True, description="Let difficulty follow the grade.")
    repeat_wrong: bool = Field(True, description="Favour recent errors over recent successes.")
    review: float = Field(0.0, ge=0, le=1, description="Chance of an item from earlier lectures.")
    power: float = Field(1.0, gt=0, description="Difficulty follows (grade/10) to this power.")

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        _stamp_latest_answers(state)
        earlier = range(state.current.start)
        reviewing = np.zeros(state.learners, bool)
        if self.review and earlier:
            reviewing = rng.random(state.learners) < self.review
        chosen = np.full(state.learners, state.current.start)
        for pool, who in ((state.current, ~reviewing), (earlier, reviewing)):
            rows = np.flatnonzero(who & state.active)
            if len(rows):
                chosen[rows] = self._draw(state, pool, rows, rng)
        return chosen

    def by_rank(self, items: int, grades: Floats) -> Floats:
        """Grades × ranks, the easiest first: the chance of each, before any bias."""
        place = np.arange(1, items + 1) / (items + 1)
        peak = (grades[:, None] / FULL_GRADE) ** self.power
        sharpness = items / 10 if self.follow_grade else 0.0
        logs = sharpness * (peak * np.log(place) + (1 - peak) * np.log1p(-place))
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _draw(self, state: DrillState, pool: range, rows: Codes, rng: Generator) -> Codes:
        """By rejection: offers come by rank alone, and are taken in proportion to their bias."""
        size = len(pool)
        tie_breaks = rng.random(size)
        easiest_first = pool.start + np.lexsort(
            (tie_breaks, state.wrong_share[pool.start : pool.stop])
        )
        if size not in state.memory:
            state.memory[size] = _Ladder(self.by_rank(size, _LEVELS / _LEVELS_PER_GRADE))
        level = np.rint(_LEVELS_PER_GRADE * state.grade[rows]).astype(np.intp)[:, None]
        bias = _bias_by_stamp(state.step)
        highest_bias = BIAS[:, : state.step + 1].max(initial=1)

        chosen = np.empty(len(rows), np.intp)
        waiting = np.arange(len(rows))
        offers = _FIRST_OFFERS if self.repeat_wrong else 1
        while len(waiting):
            rank_luck, taking_luck = rng.random((2, len(waiting), offers))
            rank = state.memory[size].ranks(level.take(waiting, axis=0), rank_luck)
            offered = easiest_first.take(rank, mode="clip")
            if not self.repeat_wrong:
                return offered[:, 0]
            stamp = state.memory["stamps"].take(rows[waiting][:, None] * state.items + offered)
            taken = taking_luck * highest_bias < bias.take(stamp)
            first_taken = np.arange(0, taken.size, offers) + taken.argmax(axis=1)
            chosen[waiting] = offered.take(first_taken)
            waiting = waiting[~taken.take(first_taken)]
            offers = _LATER_OFFERS
        return chosen


class _Ladder:
    """The cumulative chances of the ranks at each level of grade, as rungs in one rising array.

    Level k runs from k to k + 1, so that one search serves learners of all grades. Even marks
    along it say how many rungs lie below them, which spares most draws that search.
    """

    def __init__(self, chances: Floats) -> None:
        self._items = chances.shape[1]
        self._rungs = (chances.cumsum(axis=1).clip(max=1) + _LEVELS[:, None]).ravel()
        next_mark = np.ceil(self._rungs * _MARKS_PER_LEVEL).astype(np.intp)
        self._below_mark = np.bincount(next_mark).cumsum()

    def ranks(self, level: Codes, luck: Floats) -> Codes:
        """The ranks that some uniform luck draws, at some levels of grade."""
        height = (level + luck).ravel()
        below = self._below_mark[(height * _MARKS_PER_LEVEL).astype(np.intp)]
        (further,) = (self._rungs.take(below, mode="clip") <= height).nonzero()
        below[further] = self._rungs.searchsorted(height[further], "right")
        return below.reshape(luck.shape) - level * self._items


def _stamp_latest_answers(state: DrillState) -> None:
    """Keep the question at which each item was last asked: negative if it was right, 0 if never."""
    if state.step == 0:
        state.memory["stamps"] = np.zeros((state.learners, state.items), np.int16)
    else:
        stamps = np.where(state.correct[:, -1], -state.step, state.step)
        cells = np.arange(state.learners) * state.items + np.maximum(state.asked[:, -1], 0)
        state.memory["stamps"].ravel()[cells] = stamps


def _bias_by_stamp(step: int) -> Floats:
    """The bias of an item with each stamp. Negative ones count from the end."""
    if_wrong, if_right = BIAS.take(np.arange(step, 0, -1), axis=1, mode="clip")
    return np.concatenate([[1], if_wrong, if_right[::-1]])
