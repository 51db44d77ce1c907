"""Policies within the present lecture. All but uniform repeat no item until they must."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import expit, logit

from edusim.core.arrays import Codes, Floats
from edusim.drills.items import Items, blocks
from edusim.drills.policies.policy import DrillState, Policy


class Uniform(Policy):
    """Any item, with equal chances."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        return rng.integers(state.current.start, state.current.stop, state.learners)


class EasyFirst(Policy):
    """The easiest item that the learner has not seen."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        return least(state, lambda items, _: items.b)


class MaxInformation(Policy):
    """The item that says most about the learner's ability, as in an adaptive test."""

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        ability = state.ability.astype(np.float32)[:, None]
        if state.bank.is_rasch:
            return least(state, lambda items, rows: np.abs(items.b - ability[rows]))
        return least(state, lambda items, rows: -items.information(ability[rows]))


class Target(Policy):
    """The item whose estimated chance of success is nearest to a target."""

    chance: float = Field(0.5, gt=0, lt=1, description="The chance of success to aim at.")
    spread: float = Field(0.0, ge=0, description="SD of a random shift of the aim, in log-odds.")

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        shift = self.spread * rng.standard_normal(state.learners) if self.spread else 0.0
        return aim(state, state.ability, logit(self.chance) + shift)


class Hedge(Target):
    """Aims near 65%, now higher, now lower: tuned to do tolerably under rival models."""

    chance: float = Field(0.65, gt=0, lt=1, description="The median chance of success to aim at.")
    spread: float = Field(0.4, ge=0, description="SD of a random shift of the aim, in log-odds.")


def aim(state: DrillState, ability: Floats, log_odds: Any) -> Codes:
    if state.bank.is_rasch:
        wanted = (ability - log_odds).astype(np.float32)[:, None]
        return least(state, lambda items, rows: np.abs(items.b - wanted[rows]))
    able, chance = np.array(np.broadcast_arrays(ability, expit(log_odds)), np.float32)[..., None]
    return least(state, lambda items, rows: np.abs(items.chance(able[rows]) - chance[rows]))


def least(state: DrillState, cost: Callable[[Items, slice], Any]) -> Codes:
    """Each learner's cheapest item, among those that they have seen least."""
    lecture = slice(state.current.start, state.current.stop)
    items, chosen = state.bank[lecture].single(), np.empty(state.learners, np.intp)
    for rows in blocks(state.learners, len(items)):
        seen = state.seen[rows, lecture]
        barred = seen > (seen.min(axis=1, keepdims=True) if state.step >= len(items) else 0)
        chosen[rows] = (cost(items, rows) + barred * np.float32(1e4)).argmin(axis=1)
    return chosen + lecture.start
