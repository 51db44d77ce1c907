"""Rates that give every model of learning the same curve under uniform allocation.

Otherwise the model with the largest gains would decide a comparison by its size, not its shape.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from edusim.core.algebra import even_shares
from edusim.core.arrays import Codes, Floats
from edusim.drills.design import DrillDesign
from edusim.drills.items.response import Items
from edusim.drills.items.skills import SkillMap
from edusim.drills.learning.familiarity import Familiarity
from edusim.drills.learning.models import Flat, Learning, Practice

_LEARNERS = 4000
_ROWS = np.arange(_LEARNERS)
_PROBES = 8
"""On how many items each learner's accuracy is followed."""
_MOST_TIMES_FLATS_RATE = 30
_NO_RISE = 1e-9


class Calibration(NamedTuple):
    """What makes a model of learning follow the curve of `flat`."""

    rates: Floats
    """The rate at each of a learner's own questions in a lecture, over all of its sessions."""
    overshoot: float = 0.0
    """How far above that curve the accuracy ends, where no rates can follow it."""


def calibrate(world: DrillDesign, items: Items, skills: SkillMap) -> Calibration:
    """Find, question by question, the rate that keeps a large class's accuracy on flat's curve.

    Args:
        world: The drill, for its model of learning and its rules.
        items: The items of the first lecture.
        skills: The skills of all items.
    """
    model = world.learning
    questions = world.sessions.count * world.stop.after
    if isinstance(model, Flat) or not (model.learns and world.calibrated):
        # A model multiplies the rate by its own number of skills, which declared ones replace.
        own_skills = model.skills if skills.are_declared else 1
        return Calibration(np.full(questions, world.rate / own_skills))
    has_usual_memory = type(model).remembered is Learning.remembered
    flat_model = Flat(memory=model.memory) if has_usual_memory else Flat()
    asking = _Asking(len(items), questions)
    flat = _LargeClass(world, flat_model, items, skills, skills.shown, asking)
    learners = _LargeClass(world, model, items, skills, skills.true, asking)
    rates = np.zeros(questions)
    tried_rate = world.rate

    for number in range(questions):
        if number and number % world.stop.after == 0 and world.fading:
            days = world.sessions.days_before(number // world.stop.after)
            flat.fade(*world.fading.left_after(days))
            learners.fade(*world.fading.left_after(days))
        asking.ask()
        flat.answer(number)
        learners.answer(number)
        wanted = flat.accuracy(world.rate)
        without = learners.accuracy(None)
        rise = learners.accuracy(tried_rate) - without
        # Gains are nearly linear in the rate, and the next question makes up what is left.
        if rise > _NO_RISE:
            needed = tried_rate * (wanted - without) / rise
            rates[number] = np.clip(needed, 0, _MOST_TIMES_FLATS_RATE * world.rate)
            tried_rate = max(rates[number], world.rate)
        flat.learn(world.rate)
        learners.learn(rates[number])
    return Calibration(rates, learners.accuracy(None) - flat.accuracy(None))


class _Asking:
    """Items at random, the same in every run.

    Each learner meets new items in an order of their own. So only the first places of that order
    need a record, however large the bank.
    """

    def __init__(self, items: int, questions: int) -> None:
        self._rng = np.random.default_rng(0)
        self._order = self._rng.permutation(items)
        self._start = self._rng.integers(items, size=(_LEARNERS, 1))
        self._met = np.zeros(_LEARNERS, np.intp)
        places = min(items, questions)
        self.shape = _LEARNERS, places + 1
        probes = self._rng.integers(items, size=(_LEARNERS, _PROBES))
        self.probes = self._items_at(probes)
        self.probe_cells = _ROWS[:, None], np.minimum(probes, places)

    def ask(self) -> None:
        """Draw everyone's next item and luck."""
        drawn = self._rng.integers(len(self._order), size=_LEARNERS)
        self.place = np.minimum(drawn, self._met)
        self._met += self.place == self._met
        self.item = self._items_at(self.place[:, None])[:, 0]
        self.learning_luck = self._rng.permutation(even_shares(_LEARNERS))
        self.answer_luck = self._rng.random(_LEARNERS)

    def _items_at(self, places: Codes) -> Codes:
        return self._order[(self._start + places) % len(self._order)]


@dataclass
class _LargeClass:
    """Learners of every ability, who learn by one model."""

    world: DrillDesign
    model: Learning
    items: Items
    skills: SkillMap
    skill: Codes
    asking: _Asking

    def __post_init__(self) -> None:
        self._ability = self.world.ability_sd * ndtri(even_shares(_LEARNERS))
        self._probe_items = self.items[self.asking.probes]
        self._probe_skills = self.skill[self.asking.probes]
        self.learned = np.zeros((_LEARNERS, self.skill.max() + 1))
        self._familiarity = Familiarity(self.model, self.world.repeat_decay, self.asking.shape)

    def fade(self, of_skill: float, of_memory: float) -> None:
        """Keep these shares of skill, and of memory of items."""
        self.learned *= of_skill
        self._familiarity.fade(of_skill, of_memory)

    def answer(self, number: int) -> None:
        """Let everyone answer the question that was asked, but learn nothing from it yet."""
        asking = self.asking
        familiarity = self._familiarity
        self._practised = self.skill[asking.item]
        learned = self.learned[_ROWS, self._practised]
        memory = familiarity.remembered[_ROWS, asking.place]
        chance = self.items.chance(self._ability + learned + memory, asking.item)
        self._practice = Practice(
            luck=asking.learning_luck,
            correct=asking.answer_luck < chance,
            chance=chance,
            learned=learned,
            number=number,
        )
        readiness = self.skills.readiness(self._ability, self.learned, self._practised)
        self._share = familiarity.novelty[_ROWS, asking.place].astype(float) * readiness
        familiarity.practise(_ROWS * asking.shape[1] + asking.place)
        self._without_skill = self._ability[:, None] + familiarity.remembered[asking.probe_cells]

    def learn(self, rate: float) -> None:
        """Let the latest question teach at a rate."""
        gain = self.model.taught(self._practice, rate, self._share)
        self.learned[_ROWS, self._practised] += gain

    def accuracy(self, rate: float | None) -> float:
        """The expected share right on the probes: now, or if the question taught at a rate."""
        skill = np.take_along_axis(self.learned, self._probe_skills, axis=1)
        if rate is not None:
            gain = self.model.taught(self._practice, rate, self._share)
            skill += gain[:, None] * (self._probe_skills == self._practised[:, None])
        return float(self._probe_items.chance(self._without_skill + skill).mean())
