"""A scenario whose world is the model that was fitted to a log."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from edusim.core.algebra import even_shares
from edusim.drills.learning.traces import SECONDS_A_DAY
from edusim.drills.logs.memory import FittedTraces
from edusim.drills.logs.reading import Log

_MOST_LEARNERS = 500
_MOST_CELLS = 500_000
"""Learners × items. A large bank gets a smaller class."""
_MOST_QUESTIONS = 300
_MOST_SESSIONS = 20
_MOST_DAYS = 365
_SHORTEST_BREAK = 0.25
"""So many days without an answer end a sitting."""
_CARDS = 20
"""So many cards stand for one person's deck."""
_ABILITY_SD_RANGE = (0.01, 5)
_POLICIES = ("uniform", "tutor-web", "target", "hedge")


def scenario_like(log: Log, fitted: FittedTraces) -> dict[str, Any]:
    """The tables of a scenario, with the log's own items and skills."""
    model = fitted.model
    people = int(log.learner.max()) + 1
    questions = len(log.item) / people
    if log.is_one_person:
        questions *= _CARDS
        difficulty = model.item_difficulties[0] + model.ability_sd * ndtri(even_shares(_CARDS))
        skill = np.arange(_CARDS)
        ability_sd = 0.0
    else:
        item, skill = np.unique([log.item, log.skill], axis=1)
        difficulty = model.item_difficulties[item]
        ability_sd = model.ability_sd

    goes_on = np.diff(log.learner) == 0
    gaps = np.array([]) if log.days is None else np.diff(log.days)[goes_on]
    breaks = gaps[gaps >= _SHORTEST_BREAK]
    sessions = min(1 + round(len(breaks) / people), _MOST_SESSIONS)
    world: dict[str, Any] = {
        "kind": "drill",
        "learners": min(people, _MOST_LEARNERS, _MOST_CELLS // len(skill)),
        "ability_sd": round(float(np.clip(ability_sd, *_ABILITY_SD_RANGE)), 3),
        "rate": 0,  # the skills' traces do all the teaching
        "learning": {"kind": "traces"} | fitted.learning.model_dump(exclude={"memory"}),
        "stop": {"after": max(1, round(min(questions, _MOST_QUESTIONS) / sessions))},
        "items": {"b": difficulty.round(3).tolist(), "skill": skill.tolist()},
    }
    if len(breaks):
        days = min(round(float(np.median(breaks)), 2), _MOST_DAYS)
        world["sessions"] = {"count": sessions, "days": days}
    paces = gaps[(gaps > 0) & (gaps < _SHORTEST_BREAK)]
    # Between two reviews of one card, other cards were answered.
    if len(paces) and not log.is_one_person:
        seconds = float(f"{np.median(paces) * SECONDS_A_DAY:.3g}")
        world["behaviour"] = {"seconds": seconds, "error_seconds": 0}
    return {
        "title": "Which policy suits the items and learners of this log?",
        "replications": 50,
        "world": world,
        "vary": {"learning.skill": [curve.model_dump() for curve in fitted.rivals]},
        "methods": {name: {} for name in _POLICIES},
    }
