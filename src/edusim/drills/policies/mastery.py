"""Mastery learning, as cognitive tutors run it."""

from graphlib import TopologicalSorter

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items.response import batches
from edusim.drills.policies.policy import DONE, DrillState, Policy, newest_answers


class Mastery(Policy):
    """Drills each skill, basic ones first, until the answers suggest that it is known. Then stops.

    Prerequisites set the order, and knowledge tracing judges what is known. Within a skill, it
    draws among the items that the learner has seen least.
    """

    threshold: float = Field(0.95, gt=0, lt=1, description="The belief at which a skill is left.")
    prior: float = Field(0.3, gt=0, lt=1, description="Chance that a skill is known at the start.")
    learn: float = Field(0.1, ge=0, lt=1, description="Chance that a question teaches it.")
    guess: float = Field(0.3, gt=0, lt=1, description="Chance to be right without it.")
    slip: float = Field(0.1, gt=0, lt=1, description="Chance to be wrong with it.")

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        if "known" not in state.memory:
            state.memory["known"] = np.full((state.learners, len(state.prerequisites)), self.prior)
        known = state.memory["known"]
        who, item, correct = newest_answers(state)
        practised = who, state.skill[item]
        known[practised] = self.updated(known[practised], correct)

        lecture = slice(state.current.start, state.current.stop)
        skill = state.skill[lecture]
        if state.current not in state.memory:
            order = _prerequisites_first(state.prerequisites)
            state.memory[state.current] = order[np.isin(order, skill)]
        order = state.memory[state.current]
        unknown = known[:, order] < self.threshold
        wanted = order[unknown.argmax(axis=1)]
        working = state.active & unknown.any(axis=1)
        chosen = np.full(state.learners, DONE)
        for rows in batches(state.learners, len(skill)):
            seen = state.seen[rows, lecture]
            (who,) = working[rows].nonzero()
            # Everyone draws, so that nobody's luck depends on who else has stopped.
            cost = rng.random(seen.shape, np.float32)[who] + seen[who]
            cost[skill != wanted[rows][who, None]] = np.inf
            chosen[rows][who] = cost.argmin(axis=1) + lecture.start
        return chosen

    def updated(self, known: Floats, correct: Flags) -> Floats:
        """The belief after an answer: Bayes' rule, and then the chance to have learned."""
        if_known = known * np.where(correct, 1 - self.slip, self.slip)
        if_not = (1 - known) * np.where(correct, self.guess, 1 - self.guess)
        return (if_known + self.learn * if_not) / (if_known + if_not)


def _prerequisites_first(prerequisites: Flags) -> Codes:
    graph: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(prerequisites)), ()))
    for later, earlier in np.argwhere(prerequisites).tolist():
        graph.add(later, earlier)
    return np.array(list(graph.static_order()))
