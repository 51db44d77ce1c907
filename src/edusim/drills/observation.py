"""What a policy may see, as the arrays of fixed shape that a trained agent takes."""

import numpy as np
from numpy.typing import NDArray

from edusim.drills.policies.policy import DrillState

Observation = dict[str, NDArray[np.float32]]


def drill_observation(state: DrillState) -> Observation:
    """A policy's `state` as `drill_env` shows it, with one row a learner, for an agent."""
    learners, questions = np.nonzero(state.correct)
    right = np.zeros(state.seen.shape, np.float32)
    np.add.at(right, (learners, state.asked[learners, questions]), np.float32(1))
    current = np.zeros(state.items)
    current[state.current] = 1
    of_items = {
        "chance": state.bank.chance(state.ability[:, None]),
        "difficulty": state.difficulty,
        "seen": state.seen,
        "right": right,
        "current": current,
        "skill": state.skill,
        "days_since": np.nan_to_num(state.day - state.last_seen, nan=-1),
    }
    of_learners = {
        "ability": state.ability,
        "grade": state.grade,
        "active": state.active,
        "step": np.array(state.step),
        "day": np.array(state.day),
    }
    return {
        **{name: _filled(each, state.seen.shape) for name, each in of_items.items()},
        **{name: _filled(each, (1, state.learners)).T for name, each in of_learners.items()},
    }


def _filled(values: NDArray[np.generic], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """A copy, so that an agent can neither change the drill nor be surprised by its next step."""
    return np.broadcast_to(values, shape).astype(np.float32, order="C")
