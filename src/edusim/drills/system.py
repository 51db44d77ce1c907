"""What the drilling system works out from answers: abilities and difficulties."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items import Items

_GRID = np.linspace(-5, 7, 49)
_ANSWERS_EACH = 30
_ITEM_PRIOR = 0.5
"""Precision of the normal prior on a difficulty."""
_DRIFT = 0.12
"""In a drill, the system lets ability move by this SD with each question."""


class Knowledge(NamedTuple):
    """Of each item."""

    difficulty: Floats
    precision: Floats
    answers: Floats
    wrong: Floats


def from_earlier_class(items: Items, answers: int, ability_sd: float, rng: Generator) -> Knowledge:
    """A Rasch fit to learners who each answered 30 random items, and learned nothing."""
    learner, item = np.arange(answers) // _ANSWERS_EACH, rng.integers(len(items), size=answers)
    able = ability_sd * rng.standard_normal(answers // _ANSWERS_EACH + 1)
    wrong = rng.random(answers) >= items[item].chance(able[learner])
    ability, difficulty = np.zeros(len(able)), np.zeros(len(items))

    def newton(unit: Codes, gaps: Floats, size: int, prior: float) -> tuple[Any, Any]:
        chance = expit(ability[learner] - difficulty[item])
        precision = prior + np.bincount(unit, chance * (1 - chance), size)
        return (np.bincount(unit, chance - ~wrong, size) - prior * gaps) / precision, precision

    for _ in range(4):
        step, precision = newton(item, difficulty - difficulty.mean(), len(items), _ITEM_PRIOR)
        difficulty += step
        ability -= newton(learner, -ability, len(able), 1.0)[0]
    counts: Any = (np.bincount(item, weights, len(items)) for weights in (np.ones(answers), wrong))
    return Knowledge(difficulty, precision, *counts)


class System:
    """Abilities are posterior means under a standard normal prior. Difficulties are Rasch's."""

    def __init__(self, known: Knowledge, true_items: Items | None, drifts: bool) -> None:
        self._known = Knowledge(*(each.astype(float) for each in known))
        count, self._estimates = len(known.difficulty), true_items is None
        self.bank = true_items or Items(np.ones(count), self._known.difficulty, np.zeros(count))
        self._grid = _GRID.astype(np.float32)
        # A step to each neighbour, with the drift's variance.
        hop = drifts * (_DRIFT / (_GRID[1] - _GRID[0])) ** 2 / 2
        near = np.eye(len(_GRID), k=1) + np.eye(len(_GRID), k=-1)
        self._drift = (hop * near + (1 - 2 * hop) * np.eye(len(_GRID))).astype(np.float32)

    def begin_lecture(self, learners: int) -> None:
        """Each lecture is a new skill, so what was learned in the last says nothing of it."""
        self.ability = np.zeros(learners)
        self._posterior = np.tile(np.exp(-(self._grid**2) / 2), (learners, 1))

    @property
    def wrong_share(self) -> Floats:
        answers = self._known.answers
        return np.where(answers > 5, self._known.wrong / np.maximum(answers, 1), 0.5)

    def ability_for(self, share: float, items: range) -> float:
        """The ability at which a learner is expected to answer a share of some items."""
        curve = self.bank[items.start : items.stop].chance(_GRID[:, None]).mean(axis=1)
        return float(np.interp(share, curve, _GRID))

    def observe(self, item: Codes, correct: Flags, active: Flags) -> None:
        known, count = self._known, len(self.bank)
        known.answers[:] += np.bincount(item, active, count)
        known.wrong[:] += np.bincount(item, active & ~correct, count)
        chance = self.bank.single()[item, None].chance(self._grid)
        if self._estimates:
            expected = expit(self.ability - known.difficulty[item])
            known.precision[:] += np.bincount(item, active * expected * (1 - expected), count)
            known.difficulty[:] += (
                np.bincount(item, active * (expected - correct), count) / known.precision
            )
        # The small constant keeps tails clear of denormal numbers, which are very slow.
        updated = (self._posterior * np.abs(chance - ~correct[:, None]) + 1e-20) @ self._drift
        updated /= (updated @ np.ones_like(self._grid))[:, None]
        self._posterior = (
            updated if active.all() else np.where(active[:, None], updated, self._posterior)
        )
        self.ability = np.where(active, updated @ self._grid, self.ability)
