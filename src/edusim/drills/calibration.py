"""Rates that give every model of learning the same curve under uniform allocation.

Otherwise the model with the largest gains would decide a comparison by its size, not its shape.
"""

from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Floats
from edusim.drills.bank import even_shares
from edusim.drills.items import Items
from edusim.drills.learning import Flat, Learning, Practice, gain_from, memory_from

_LEARNERS = 4000
_PROBES = 8
"""On how many items each learner's accuracy is followed."""
_MOST_TIMES_FLATS_RATE = 30
_NO_RISE = 1e-9


class Calibration(NamedTuple):
    """What makes a model of learning follow the curve of `flat`."""

    rates: Floats
    """The rate at each question of a lecture."""
    overshoot: float = 0.0
    """How far above that curve the accuracy ends, where no rates can follow it."""


def calibrate(
    model: Learning, items: Items, *, skill: Codes, abilities: Floats, flat_rates: Floats
) -> Calibration:
    """Find, question by question, the rate that keeps a large class's accuracy on flat's curve.

    Args:
        model: The model of learning.
        items: The items of one lecture.
        skill: The skill that each of them needs.
        abilities: Values that show how ability is spread.
        flat_rates: The rate of `flat`, once for each question.
    """
    if isinstance(model, Flat) or not model.learns:
        return Calibration(flat_rates)
    has_usual_memory = type(model).remembered is Learning.remembered
    flat = Flat(memory=model.memory) if has_usual_memory else Flat()
    flat_rate = float(flat_rates[0])
    learners = _LargeClass(model, items, skill, abilities, len(flat_rates))
    rates = np.zeros(len(flat_rates))
    trial_rate = flat_rate

    for number in range(len(rates)):
        practice = learners.answer()
        flat_learned = np.full(learners.learned.shape, flat_rate * (number + 1))
        wanted = learners.accuracy(flat_learned, flat.remembered(learners.probes_seen))
        memory = memory_from(model, learners.probes_seen)
        without = learners.accuracy(learners.learned, memory)
        rise = learners.accuracy(learners.after(practice, trial_rate), memory) - without
        # Gains are nearly linear in the rate, and the next question makes up what is left.
        if rise > _NO_RISE:
            needed = trial_rate * (wanted - without) / rise
            rates[number] = np.clip(needed, 0, _MOST_TIMES_FLATS_RATE * flat_rate)
            trial_rate = max(rates[number], flat_rate)
        learners.learned = learners.after(practice, rates[number])
    return Calibration(rates, learners.accuracy(learners.learned, memory) - wanted)


class _LargeClass:
    """Learners of every ability, who answer items at random. It is the same in every run."""

    def __init__(
        self, model: Learning, items: Items, skill: Codes, abilities: Floats, questions: int
    ) -> None:
        self._model = model
        self._items = items
        self._skill = skill
        self._rng = np.random.default_rng(0)
        self._rows = np.arange(_LEARNERS)
        self._ability = np.quantile(abilities, even_shares(_LEARNERS))
        self._probes = self._rng.integers(len(items), size=(_LEARNERS, _PROBES))
        self._probe_items = items[self._probes]
        self._asked = np.empty((questions, _LEARNERS), np.intp)
        self._answered = 0
        self.probes_seen = np.zeros(self._probes.shape)
        self.learned = np.zeros((_LEARNERS, model.skills))

    def answer(self) -> Practice:
        """Let everyone answer one more question, but learn nothing from it yet."""
        item = self._rng.integers(len(self._items), size=_LEARNERS)
        times_seen = (self._asked[: self._answered] == item).sum(axis=0)
        learned = self.learned[self._rows, self._skill[item]]
        ability = self._ability + learned + memory_from(self._model, times_seen)
        chance = self._items[item].chance(ability)
        practice = Practice(
            luck=self._rng.permutation(even_shares(_LEARNERS)),
            correct=self._rng.random(_LEARNERS) < chance,
            chance=chance,
            learned=learned,
            number=self._answered,
        )
        self._asked[self._answered] = item
        self._answered += 1
        self.probes_seen += self._probes == item[:, None]
        return practice

    def after(self, practice: Practice, rate: float) -> Floats:
        """What they would have learned of each skill, if the latest question taught at a rate."""
        learned = self.learned.copy()
        latest = self._asked[self._answered - 1]
        learned[self._rows, self._skill[latest]] += gain_from(self._model, practice, rate)
        return learned

    def accuracy(self, learned: Floats, memory: Floats) -> float:
        """The expected share right on the probes, given skills and memory of those items."""
        skill = np.take_along_axis(learned, self._skill[self._probes], axis=1)
        return float(self._probe_items.chance(self._ability[:, None] + skill + memory).mean())
