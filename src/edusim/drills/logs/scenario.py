"""A scenario whose drill resembles a log."""

from typing import Any

import numpy as np

from edusim.drills.logs.logistic import Logistic
from edusim.drills.logs.reading import Log

_MOST_LEARNERS = 500
_MOST_QUESTIONS = 200
_HIGHEST_RATE = 2.0
_ABILITY_SD_RANGE = (0.01, 5)
_RIVAL_MODELS = ("flat", "challenge", "success")
"""The log shows how much is learned, but not which difficulty teaches best."""
_POLICIES = ("uniform", "tutor-web", "target", "hedge")


def scenario_like(log: Log, drill: Logistic) -> dict[str, Any]:
    """The tables of a scenario, from a log and the drill world's own model of it."""
    answers_each = np.bincount(log.learner)
    learners = len(answers_each)
    per_try, memory = map(float, drill.slopes)
    # The drill has one skill, and each of the log's questions practised only one of its many.
    pairs = log.learner * (log.skill.max() + 1) + log.skill
    skills_each = np.unique(pairs).size / learners
    world = {
        "kind": "drill",
        "learners": min(learners, _MOST_LEARNERS),
        "ability_sd": round(float(np.clip(drill.ability_sd, *_ABILITY_SD_RANGE)), 3),
        "rate": min(round(per_try / skills_each, 4), _HIGHEST_RATE),
        "stop": {"after": min(int(np.median(answers_each)), _MOST_QUESTIONS)},
        "items": {"b": drill.item_difficulties.round(3).tolist()},
    }
    models = [{"kind": kind, "memory": round(memory, 4)} for kind in _RIVAL_MODELS]
    return {
        "title": "Which policy suits the items and learners of this log?",
        "replications": 50,
        "world": world,
        "vary": {"learning": models},
        "methods": {name: {} for name in _POLICIES},
    }
