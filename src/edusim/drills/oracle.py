"""The one policy that sees the truth. It stands apart from those that may not."""

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Codes, Floats
from edusim.core.components import is_plug_in
from edusim.drills.items.response import batches
from edusim.drills.learning.models import Learning, OneOrEach, Practice, Prospects
from edusim.drills.policies.policy import DrillState, Policy
from edusim.drills.session.loop import Session

_STEP = 0.05
_GRID = np.arange(-15, 15, _STEP)
"""The abilities at which each skill's share right is tabulated."""
_TIE_BREAK = 1e-12
_SMALLER_BATCH = 4
"""Its matrices are many, and in double precision, so fewer learners fit in the cache."""


class Oracle(Policy):
    """Knows the truth, as no real system can, and asks what teaches most skill right now.

    It looks one step ahead, so it is a reference and no bound. It takes the largest expected rise
    in the share right on unseen twins of the items, and among equals the item that the learner is
    least likely to know. It does not see the luck to come.
    """

    sees_truth = True

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        session = state.memory["session"]
        if "curves" not in state.memory:
            state.memory["curves"] = _curves(session)
        lecture = slice(state.current.start, state.current.stop)
        chosen = np.empty(state.learners, np.intp)
        for rows in batches(state.learners, _SMALLER_BATCH * state.items):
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
    start = session.enrolled.ability[rows]
    learned = session.learned[rows]
    # With only one skill, its column broadcasts over the items.
    of_items = skills.true if learned.shape[1] > 1 else skills.true[:1]
    skill = of_items[lecture] if learned.shape[1] > 1 else of_items
    by_skill = start[:, None] + learned
    on_items = by_skill.take(of_items, axis=1)
    chance = session.chances(rows, on_items, world.material.items)[:, lecture]
    if session.recall:
        by_skill += session.recall.boost_of_skills(rows)
    share = session.familiarity.novelty[rows, lecture].astype(float)
    for each in np.flatnonzero(skills.prerequisites.any(axis=1)):
        readiness = skills.readiness(start, learned, np.full(len(start), each))
        share[:, skill == each] *= np.reshape(readiness, (-1, 1))

    practice = Practice(
        chance=chance,
        correct=np.ones(1, bool),
        learned=learned.take(skill, axis=1),
        luck=np.zeros(1),
        number=session.questions_of_lecture[rows, None],
    )
    ability = by_skill.take(skill, axis=1)
    now = _read(curves, np.arange(len(curves)), by_skill).take(skill, axis=1)
    worth = _TIE_BREAK * (1 - chance.astype(float, copy=False))
    for probability, gain in _prospects(world.learning, practice, session.rate[rows, None], share):
        worth += probability * (_read(curves, skill, ability + gain) - now)
    return worth


def _prospects(model: Learning, practice: Practice, rate: Floats, share: Floats) -> Prospects:
    """Our own models broadcast over learners × items. A plug-in takes one row of questions."""
    if not is_plug_in(model):
        yield from model.prospects(practice, rate, share)
        return

    def in_a_row(values: Floats) -> OneOrEach:
        return np.broadcast_to(values, share.shape).flatten()

    questions = Practice(**{name: in_a_row(each) for name, each in vars(practice).items()})
    for probability, gain in model.prospects(questions, in_a_row(rate), share.ravel()):
        shaped = np.reshape(probability, share.shape if np.ndim(probability) else ())
        yield shaped, np.reshape(gain, share.shape)


def _read(curves: Floats, skill: Codes, ability: Floats) -> Floats:
    """The curves at some abilities, by linear interpolation."""
    place = ((ability - _GRID[0]) / _STEP).clip(0, len(_GRID) - 2)
    below = np.floor(place)
    cell = (below + skill * len(_GRID)).astype(np.intp)
    low = curves.take(cell)
    return low + (place - below) * (curves.ravel()[1:].take(cell) - low)
