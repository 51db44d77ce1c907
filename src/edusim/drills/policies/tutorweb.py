"""The allocation of tutor-web, as it runs in production."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Floats
from edusim.drills.policies.policy import DrillState, Policy

_WINDOW = 21
_AGES = np.arange(_WINDOW + 2)
BIAS = np.where(_AGES > _WINDOW, 1.0, [1.05 ** (_AGES - 3.0), np.full(len(_AGES), 0.5)])
"""By whether an item's latest answer was right, and by its age, 1 being the newest."""
_OFFERS = 4


class TutorWeb(Policy):
    """Draws harder items as the grade rises, and brings back those that were answered wrong."""

    follow_grade: bool = Field(True, description="Let difficulty follow the grade.")
    repeat_wrong: bool = Field(True, description="Favour recent errors over recent successes.")
    review: float = Field(0.0, ge=0, le=1, description="Chance of an item from earlier lectures.")
    power: float = Field(1.0, gt=0, description="Difficulty follows (grade/10) to this power.")

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        if not state.step:
            # The question at which each item was last asked; negative if it was answered right.
            state.memory["latest"] = np.zeros((state.learners, state.items), np.int16)
        else:
            stamps = np.where(state.correct[:, -1], -state.step, state.step)
            state.memory["latest"][np.arange(state.learners), state.asked[:, -1]] = stamps
        chosen, reviewing = (
            np.full(state.learners, state.current.start),
            np.zeros(state.learners, bool),
        )
        if self.review and state.current.start:
            reviewing = rng.random(state.learners) < self.review
        for pool, who in ((state.current, ~reviewing), (range(state.current.start), reviewing)):
            if len(rows := np.flatnonzero(who & state.active)):
                chosen[rows] = self._draw(state, pool, rows, rng)
        return chosen

    def by_rank(self, items: int, grades: Floats) -> Floats:
        """Grades × ranks, the easiest first: the chance of each, before any bias."""
        x, u = np.arange(1, items + 1) / (items + 1), (grades[:, None] / 10) ** self.power
        logs = self.follow_grade * items / 10 * (u * np.log(x) + (1 - u) * np.log1p(-x))
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _draw(self, state: DrillState, pool: range, rows: Codes, rng: Generator) -> Codes:
        """By rejection: offers come by rank alone, and are taken in proportion to their bias."""
        shares = state.wrong_share[pool.start : pool.stop]
        ranked = pool.start + np.lexsort((rng.random(len(pool)), shares))
        # Grades go to the nearest 0.05, which holds tutor-web's own exactly.
        if len(pool) not in state.memory:
            steps = self.by_rank(len(pool), np.arange(201) / 20).cumsum(axis=1).clip(max=1)
            state.memory[len(pool)] = (steps + np.arange(201)[:, None]).ravel()
        level = np.rint(20 * state.grade[rows]).astype(np.intp)[:, None]
        chosen, waiting = np.empty(len(rows), np.intp), np.arange(len(rows))
        highest, offers = BIAS[:, : state.step + 1].max(initial=1), _OFFERS
        while len(waiting):
            spot, mood = rng.random((2, len(waiting), offers if self.repeat_wrong else 1))
            place = state.memory[len(pool)].searchsorted(level[waiting] + spot, "right")
            offered = ranked[np.minimum(place - level[waiting] * len(pool), len(pool) - 1)]
            stamp = state.memory["latest"][rows[waiting, None], offered]
            age = np.where(
                stamp == 0, _WINDOW + 1, np.minimum(state.step + 1 - np.abs(stamp), _WINDOW + 1)
            )
            taken = (mood * highest < BIAS[(stamp < 0) * 1, age]) | (not self.repeat_wrong)
            chosen[waiting] = offered[np.arange(len(waiting)), taken.argmax(axis=1)]
            waiting, offers = waiting[~taken.any(axis=1)], 3 * _OFFERS
        return chosen
