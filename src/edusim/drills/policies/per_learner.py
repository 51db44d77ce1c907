"""A policy from one object for each learner, as most libraries keep them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import update_wrapper
from typing import Any

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes
from edusim.drills.policies.policy import DONE, DrillState, newest_answers

_OWN = ("asked", "correct", "seconds", "seen", "last_seen", "active", "grade", "ability")
"""The fields of a state that have a row for each learner."""


@dataclass(frozen=True, kw_only=True)
class LearnerView:
    """One learner's part of a `DrillState`. It has the same fields, less the axis of learners."""

    state: DrillState
    """The whole class's."""
    learner: int
    """This learner's row in it."""
    clock: float
    """Their time now, in seconds. In `update`, it is when the answer was given."""
    day: float
    """The day of the session."""
    rng: Generator
    """The policy's random numbers."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self.state, name)
        return value[self.learner] if name in _OWN else value


def per_learner(factory: Callable[[], Any]) -> Callable[[DrillState, Generator], Codes]:
    """Make a policy from a `factory`, such as a class, that gives one object for each learner.

    Its `select(view)` gives the next item, or None to end the session. Its
    `update(item, correct, view)` takes in each answer. The view is a `LearnerView`.
    """

    def policy(state: DrillState, rng: Generator) -> Codes:
        def view(learner: int, clock: float, day: float) -> LearnerView:
            return LearnerView(state=state, learner=learner, clock=float(clock), day=day, rng=rng)

        memory = state.memory
        if "tutors" not in memory:
            memory["tutors"] = [factory() for _ in range(state.learners)]
        tutors = memory["tutors"]
        for learner, item, correct in zip(
            *(each.tolist() for each in newest_answers(state)), strict=True
        ):
            # A session may have ended since, so the time is counted from the question.
            clock, day = memory["asked at"]
            answered = clock[learner] + state.seconds[learner, -1]
            tutors[learner].update(item, correct, view(learner, answered, day))
        memory["asked at"] = state.clock.copy(), state.day
        items = [DONE] * state.learners
        for learner in np.flatnonzero(state.active).tolist():
            item = tutors[learner].select(view(learner, state.clock[learner], state.day))
            items[learner] = DONE if item is None else item
        return np.array(items)

    update_wrapper(policy, factory, assigned=("__module__", "__name__", "__doc__"), updated=())
    del vars(policy)["__wrapped__"]  # or else it would seem to take the factory's arguments
    return policy
