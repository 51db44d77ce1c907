"""What one class did, question by question: as a log, and as arrays for figures."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from edusim.core.arrays import Columns
from edusim.drills.items.response import ranks
from edusim.drills.session.loop import Session, Step

GRADE_BANDS = {"grade below 2.5": 0, "2.5 to 5": 2.5, "5 to 7.5": 5, "7.5 and up": 7.5}
"""The lowest grade of each band."""
DIFFICULTY_BANDS = 10
SHOWN_ANSWERS = 200
_FEWEST_LEARNERS = 20
_MOST_POINTS = 100


def as_log(session: Session, reveal: bool) -> Columns:
    """A traced session, with one row an answer. `reveal` adds the truth."""
    material = session.world.material
    trace, answers = _stacked(session)
    learner, order = np.nonzero(trace.active)
    log: Columns = {
        "learner": learner,
        "item": answers.item,
        "skill": material.skills.names[material.skill[answers.item]],
        "order": order,
        "correct": answers.correct,
        "seconds": answers.seconds,
    }
    if session.world.sessions.count > 1:
        log["day"] = answers.day
    if reveal:
        log["true_ability"] = answers.ability
        log["true_difficulty"] = material.items.b[answers.item]
        log["true_chance"] = answers.chance
    return log


def as_exhibit(session: Session, rng: Generator) -> dict[str, ArrayLike]:
    """A traced session's learning curve, the items that were served, and a few of its answers."""
    trace, answers = _stacked(session)
    difficulty = session.world.material.items.b
    item = answers.item
    percentile = (ranks(difficulty)[item] + 0.5) / len(difficulty)
    edges = np.array([*GRADE_BANDS.values(), np.inf]), np.linspace(0, 1, DIFFICULTY_BANDS + 1)
    served, *_ = np.histogram2d(answers.grade, percentile, edges)
    some = rng.integers(len(item), size=SHOWN_ANSWERS)
    return _learning_curve(session, trace) | {
        "served": served,
        "ability": answers.ability[some],
        "difficulty": difficulty[item[some]],
    }


def _learning_curve(session: Session, trace: Step) -> dict[str, ArrayLike]:
    """The curve of those who are still working, for as long as there are enough of them."""
    working = trace.active.sum(axis=0)
    stride = 1 + len(working) // _MOST_POINTS
    shown = np.flatnonzero(working >= min(_FEWEST_LEARNERS, working[0]))[::stride]
    right = (trace.correct.sum(axis=0) / working)[shown]
    learned = (trace.ability - session.enrolled.ability[:, None]) * trace.active
    return {
        "question": shown + 1,
        "right": right,
        "right_se": np.sqrt(right * (1 - right) / working[shown]),
        "learned": (learned.sum(axis=0) / working)[shown],
    }


def _stacked(session: Session) -> tuple[Step, Step]:
    """All questions in one record, as learners × questions, and then only the answered ones."""
    trace = Step._make(map(np.column_stack, zip(*session.trace, strict=True)))
    return trace, Step._make(field[trace.active] for field in trace)
