"""Policies within the present lecture. All but uniform repeat no item until they must."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import expit, logit

from edusim.core.arrays import Codes, Floats
from edusim.drills.items.response import Items, Reals, batches
from edusim.drills.policies.policy import DrillState, Policy, newest_answers

_COST_OF_A_REPEAT = np.float32(1e4)


class Uniform(Policy):
    """Asks a question at random, each with the same chance."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        return rng.integers(state.current.start, state.current.stop, state.learners)


class RoundRobin(Policy):
    """Asks every question in turn, going on from where the learner left off."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        following = state.memory.setdefault("following", np.zeros(state.learners, np.intp))
        who, item, _ = newest_answers(state)
        following[who] = item + 1
        in_lecture = (following >= state.current.start) & (following < state.current.stop)
        return np.where(in_lecture, following, state.current.start)


class EasyFirst(Policy):
    """Asks the easiest question that the learner has not seen."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        return cheapest(state, lambda items, _: items.b)


class MaxInformation(Policy):
    """Asks the question that says most about the learner's ability, as in an adaptive test."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        if state.bank.is_rasch:
            return nearest_in_difficulty(state, state.ability)
        ability = _as_column(state.ability)
        return cheapest(state, lambda items, rows: -items.information(ability[rows]))


class Target(Policy):
    """Asks the question on which the learner's chance of success seems nearest to a target."""

    chance: float = Field(0.5, gt=0, lt=1, description="The chance of success to aim at.")
    spread: float = Field(0.0, ge=0, description="SD of a random shift of the aim, in log-odds.")

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        shift = self.spread * rng.standard_normal(state.learners) if self.spread else 0.0
        return aim(state, logit(self.chance) + shift)


class Hedge(Target):
    """Mixes easier and harder questions around 65% right, in case we misjudge which teach most."""

    chance: float = Field(0.65, gt=0, lt=1, description="The median chance of success to aim at.")
    spread: float = Field(0.4, ge=0, description="SD of a random shift of the aim, in log-odds.")


class Ramp(Policy):
    """Asks questions that go steadily from easy to hard for the learner during a session."""

    start: float = Field(0.75, gt=0, lt=1, description="The chance to aim at first.")
    end: float = Field(0.45, gt=0, lt=1, description="The chance to aim at last.")
    questions: int = Field(30, ge=2, description="The question at which it gets there.")

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        ends = logit([self.start, self.end])
        return aim(state, float(np.interp(state.step, [0, self.questions - 1], ends)))


def aim(state: DrillState, log_odds: Floats | float) -> Codes:
    """Each learner's item whose estimated log-odds of success are nearest to those given."""
    if state.bank.is_rasch:
        return nearest_in_difficulty(state, state.ability - log_odds)
    ability = _as_column(state.ability)
    wanted = _as_column(np.broadcast_to(expit(log_odds), state.learners))
    return cheapest(state, lambda items, rows: np.abs(items.chance(ability[rows]) - wanted[rows]))


def nearest_in_difficulty(state: DrillState, difficulty: Floats) -> Codes:
    """Each learner's item whose estimated difficulty is nearest to the one given for them."""
    wanted = _as_column(difficulty)
    return cheapest(state, lambda items, rows: np.abs(items.b - wanted[rows]))


def cheapest(state: DrillState, cost: Callable[[Items, slice], Reals]) -> Codes:
    """Each learner's cheapest item, among those that they have seen least.

    `cost` takes the lecture's items and the rows of some learners, and gives learners × items.
    """
    lecture = slice(state.current.start, state.current.stop)
    items = state.bank[lecture].as_float32()
    must_repeat = state.asked.shape[1] >= len(items)
    chosen = np.empty(state.learners, np.intp)
    for rows in batches(state.learners, len(items)):
        seen = state.seen[rows, lecture]
        fewest = seen.min(axis=1, keepdims=True) if must_repeat else 0
        costs = (seen > fewest) * _COST_OF_A_REPEAT
        costs += cost(items, rows)
        chosen[rows] = costs.argmin(axis=1)
    return chosen + lecture.start


def _as_column(values: Floats) -> Reals:
    return values.astype(np.float32)[:, None]
