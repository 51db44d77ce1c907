"""What the drilling system works out from answers: abilities and difficulties."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from edusim.core.arrays import Codes, Columns, Flags, Floats
from edusim.drills.items.response import Items, Places, Reals

_GRID = np.linspace(-5, 7, 49)
"""The abilities on which a posterior is kept."""
_GRID_32 = _GRID.astype(np.float32)
_ONES = np.ones_like(_GRID_32)
_DRIFT_SD = 0.12
"""Where learners learn, the tracker lets ability move by this SD with each question."""
_LEAST_DENSITY = 1e-20
"""Keeps the tails of a posterior clear of denormal numbers, which are very slow."""
_TOO_FEW_ANSWERS = 5
"""With no more answers than this, an item's share of wrong ones is taken as ½."""

_ANSWERS_EACH = 30
_NEWTON_STEPS = 4
_ITEM_PRIOR = 0.5
"""One over the variance of the normal prior on a difficulty."""
_ABILITY_PRIOR = 1.0
"""The same for an ability."""


@dataclass(eq=False)
class ItemRecord:
    """What the system has found out about each item."""

    difficulty: Floats
    inverse_variance: Floats
    """How sure it is of that difficulty."""
    answers: Floats
    wrong: Floats


def earlier_log(items: Items, answers: int, ability_sd: float, rng: Generator) -> Columns:
    """The answers of learners who each met 30 random items, and learned nothing."""
    learners = answers // _ANSWERS_EACH + 1
    learner, order = np.divmod(np.arange(answers), _ANSWERS_EACH)
    item = rng.integers(len(items), size=answers)
    true_ability = ability_sd * rng.standard_normal(learners)
    correct = rng.random(answers) < items.chance(true_ability[learner], item)
    return {"learner": learner, "item": item, "order": order, "correct": correct}


def record_from(log: Columns, items: int) -> ItemRecord:
    """A Rasch fit to an earlier class's log."""
    learner = np.asarray(log["learner"], np.intp)
    item = np.asarray(log["item"], np.intp)
    correct = np.asarray(log["correct"], bool)
    ability = np.zeros(learner.max(initial=0) + 1)
    difficulty = np.zeros(items)

    def newton(owner: Codes, offset: Floats, prior: float) -> tuple[Floats, Floats]:
        """A step in log-odds against success for each item or learner, and its curvature."""
        chance = expit(ability[learner] - difficulty[item])
        slope = np.bincount(owner, chance - correct, len(offset)) - prior * offset
        curvature = prior + np.bincount(owner, chance * (1 - chance), len(offset)).astype(float)
        return slope / curvature, curvature

    for _ in range(_NEWTON_STEPS):
        harder, inverse_variance = newton(item, difficulty - difficulty.mean(), _ITEM_PRIOR)
        difficulty += harder
        weaker, _curvature = newton(learner, -ability, _ABILITY_PRIOR)
        ability -= weaker
    return ItemRecord(
        difficulty=difficulty,
        inverse_variance=inverse_variance,
        answers=np.bincount(item, minlength=items).astype(float),
        wrong=np.bincount(item, ~correct, items).astype(float),
    )


class AbilityTracker:
    """Estimates abilities as posterior means under a standard normal prior.

    Args:
        record: What an earlier class showed of the items. Rasch difficulties go on from it.
        true_items: The items themselves, if the system is told them.
        drifts: Whether abilities may move between questions.
    """

    def __init__(self, record: ItemRecord, true_items: Items | None, drifts: bool) -> None:
        self._record = deepcopy(record)
        self._estimates_items = true_items is None
        self._drift = _drift_matrix(_DRIFT_SD if drifts else 0.0)
        count = len(record.difficulty)
        # Estimated items share the record's difficulties, and so follow its updates.
        self.bank = true_items or Items(np.ones(count), self._record.difficulty, np.zeros(count))
        self._singles = self.bank.as_float32()
        self.count_errors(np.empty(0, np.intp), np.empty(0, bool))

    def begin_lecture(self, learners: int) -> None:
        """Start afresh. Each lecture is a new skill, so the last one says nothing of it."""
        self.ability = np.zeros(learners)
        self._posterior = np.tile(np.exp(-(_GRID_32**2) / 2), (learners, 1))

    def count_errors(self, item: Codes, correct: Flags) -> None:
        """Take some answers into `wrong_share`, the share of each item's that were wrong."""
        record = self._record
        record.answers += np.bincount(item, minlength=len(self.bank))
        record.wrong += np.bincount(item, ~correct, len(self.bank))
        share = record.wrong / np.maximum(record.answers, 1)
        self.wrong_share = np.where(record.answers > _TOO_FEW_ANSWERS, share, 0.5)

    def ability_for(self, share: float, items: range) -> float:
        """The ability at which a learner is expected to answer a share of some items."""
        curve = self.bank.chance(_GRID[:, None], slice(items.start, items.stop)).mean(axis=1)
        return float(np.interp(share, curve, _GRID))

    def observe(self, item: Codes, correct: Flags, active: Flags) -> None:
        """Take in one answer from each active learner."""
        # Items and abilities are each updated from the other's value before these answers.
        likelihood = self._likelihood(item, correct)
        if self._estimates_items:
            self._update_items(item[active], correct[active], self.ability[active])
        likelihood *= self._posterior
        likelihood += _LEAST_DENSITY
        posterior = likelihood.dot(self._drift)
        posterior /= posterior.dot(_ONES)[:, None]  # faster than a sum
        self.ability = np.where(active, posterior.dot(_GRID_32), self.ability)
        (resting,) = (~active).nonzero()
        posterior[resting] = self._posterior.take(resting, axis=0)
        self._posterior = posterior

    def _likelihood(self, item: Codes, correct: Flags) -> Reals:
        """Learners × the grid: the chance of each one's answer."""
        which: Places = np.s_[:, None]
        # Each item is worked out once, unless there are more items than answers.
        if len(self.bank) > len(item):
            which, item = item[:, None], np.arange(len(item))
        right = self._singles.chance(_GRID_32, which)
        return np.concatenate([1 - right, right]).take(item + len(right) * correct, axis=0)

    def _update_items(self, item: Codes, correct: Flags, ability: Floats) -> None:
        record = self._record
        count = len(record.difficulty)
        expected = expit(ability - record.difficulty[item])
        record.inverse_variance += np.bincount(item, expected * (1 - expected), count)
        surprise = np.bincount(item, expected - correct, count)
        record.difficulty += surprise / record.inverse_variance
        self._singles.b[:] = record.difficulty


def _drift_matrix(sd: float) -> Reals:
    """The chances of staying at a point of the grid, or of moving to a neighbour, for an SD."""
    hop = (sd / (_GRID[1] - _GRID[0])) ** 2 / 2
    neighbours = np.eye(len(_GRID), k=1) + np.eye(len(_GRID), k=-1)
    return (hop * neighbours + (1 - 2 * hop) * np.eye(len(_GRID))).astype(np.float32)
