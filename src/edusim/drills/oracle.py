"""The one policy that sees the truth. It stands apart from those that may not."""

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Floats
from edusim.drills.items.response import batches
from edusim.drills.learning.models import Practice
from edusim.drills.policies.policy import DrillState, Policy
from edusim.drills.session.loop import Session

_STEP = 0.05
_GRID = np.arange(-15, 15, _STEP)
"""The abilities at which each skill's share right is tabulated."""
_TIE_BREAK = 1e-12


class Oracle(Policy):
    """Knows the truth, and asks what teaches most skill at the next step: a reference, no bound.

    It takes the largest expected rise in the share right on unseen twins of the items, and among
    equals the item that the learner is least likely to know. It does not see the luck to come.
    """

    sees_truth = True

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        session = state.memory["session"]
        if "curves" not in state.memory:
            state.memory["curves"] = _curves(session)
        lecture = slice(state.current.start, state.current.stop)
        chosen = np.empty(state.learners, np.intp)
        for rows in batches(state.learners, state.items):
            chosen[rows] = _worth(session, state.memory["curves"], rows, lecture).argmax(axis=1)
        return chosen + lecture.start


def _curves(session: Session) -> Floats:
    """Skills × abilities: what each skill adds to the share right on the whole bank."""
    material = session.world.material
    skills = len(material.skills.names)
    right = [np.bincount(material.skill, material.items.chance(each), skills) for each in _GRID]
    return np.column_stack(right) / len(material.items)


def _worth(session: Session, curves: Floats, rows: slice, lecture: slice) -> Floats:
    """Some learners × the lecture's items: the expected rise from asking each."""
    world = session.world
    skills = world.material.skills
    skill = skills.true[lecture]
    start = session.enrolled.ability[rows]
    learned = session.learned[rows]
    by_skill = start[:, None] + learned
    on_items = by_skill[:, skills.true]
    chance = session.chances(rows, on_items, world.material.items)[:, lecture]
    if session.recall:
        by_skill += session.recall.boost_of_skills(rows)
    ability = by_skill[:, skill]
    share = session.familiarity.novelty[rows, lecture].astype(float)
    for each in np.flatnonzero(skills.prerequisites.any(axis=1)):
        readiness = skills.readiness(start, learned, np.full(len(start), each))
        share[:, skill == each] *= np.reshape(readiness, (-1, 1))

    practice = Practice(
        chance=chance.ravel(),
        correct=np.ones(chance.size, bool),
        learned=learned[:, skill].ravel(),
        luck=np.zeros(chance.size),
        number=session.questions_of_lecture[rows].repeat(len(skill)),
    )
    rate = session.rate[rows].repeat(len(skill))
    now = _read(curves, np.arange(len(curves)), by_skill)[:, skill]
    worth: Floats = np.zeros(chance.shape)
    worth += _TIE_BREAK * (1 - chance)
    for probability, gain in world.learning.prospects(practice, rate, share.ravel()):
        rise = _read(curves, skill, ability + np.reshape(gain, chance.shape)) - now
        worth += (probability * rise.ravel()).reshape(chance.shape)
    return worth


def _read(curves: Floats, skill: Codes, ability: Floats) -> Floats:
    """The curves at some abilities, by linear interpolation."""
    place = np.clip((ability - _GRID[0]) / _STEP, 0, len(_GRID) - 2)
    below = place.astype(np.intp)
    cell = skill * len(_GRID) + below
    low = curves.take(cell)
    return low + (place - below) * (curves.take(cell + 1) - low)
