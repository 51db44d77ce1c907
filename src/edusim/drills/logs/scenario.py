"""A scenario whose drill resembles a log."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from edusim.core.algebra import even_shares
from edusim.core.arrays import Codes, Floats
from edusim.drills.logs.learners import Learners, breaks_of
from edusim.drills.logs.reading import Log

_MOST_LEARNERS = 500
_MOST_QUESTIONS = 300
_MOST_SESSIONS = 20
_MOST_ITEMS = 2000
_CARDS = 20
"""So many cards stand for one person's deck."""
_HIGHEST_RATE = 2.0
_ABILITY_SD_RANGE = (0.01, 5)
_NEARLY_ALL = 0.8
_EVEN_USE = 0.3
"""Items are used evenly where the SD of their use is under this share of its mean."""
_RIVAL_MODELS = ("flat", "challenge", "success")
"""The log shows how much is learned, but not which difficulty teaches best."""
_POLICIES = ("uniform", "tutor-web", "target", "hedge")


def scenario_like(log: Log, learners: Learners) -> dict[str, Any]:
    """The tables of a scenario, from a log and the drill world's own model of it."""
    model = learners.model
    people = int(log.learner.max()) + 1
    rate, memory = map(float, model.slopes)
    questions = len(log.item) / people
    if log.is_one_person:
        questions *= _CARDS
        difficulty = model.item_difficulties[0] + model.ability_sd * ndtri(even_shares(_CARDS))
        skill = np.arange(_CARDS)
        ability_sd = 0.0
    else:
        difficulty, skill = _bank(log, model.item_difficulties)
        ability_sd = model.ability_sd

    breaks = breaks_of(log)
    sessions = min(1 + round(np.count_nonzero(breaks) / people), _MOST_SESSIONS)
    world = {
        "kind": "drill",
        "learners": min(people, _MOST_LEARNERS),
        "ability_sd": round(float(np.clip(ability_sd, *_ABILITY_SD_RANGE)), 3),
        "rate": min(round(rate, 4), _HIGHEST_RATE),
        "repeat_decay": learners.repeat_decay,
        "stop": {"after": max(1, round(min(questions, _MOST_QUESTIONS) / sessions))},
        "items": {"b": difficulty.round(3).tolist(), "skill": skill.tolist()},
    }
    if breaks.any():
        days = round(float(np.median(breaks[breaks > 0])), 2)
        world["sessions"] = {"count": sessions, "days": days}
        world["forgetting"] = {
            "skill_half_life": learners.skill_half_life,
            "memory_half_life": learners.memory_half_life,
        }
    models = [{"kind": kind, "memory": round(memory, 4)} for kind in _RIVAL_MODELS]
    return {
        "title": "Which policy suits the items and learners of this log?",
        "replications": 50,
        "world": world,
        "vary": {"learning": models},
        "methods": {name: {} for name in _POLICIES},
    }


def _bank(log: Log, difficulty: Floats) -> tuple[Floats, Codes]:
    """The difficulty and the skill of each item of the drill.

    Under uniform allocation, learners are to meet items as the log's did: as many different ones,
    and each skill and difficulty as often. Where the log's own items would not give that, each
    skill gets a share of the bank by its use, at evenly spaced quantiles of its difficulty.
    """
    use = np.bincount(log.item)
    size = _size_of_bank(log)
    if size >= _NEARLY_ALL * len(use) and use.std() < _EVEN_USE * use.mean():
        skill = np.empty(len(use), np.intp)
        skill[log.item] = log.skill
        if (skill[log.item] == log.skill).all():
            return difficulty, skill
    answers = np.bincount(log.skill)
    counts = np.maximum(1, np.round(size * answers / answers.sum())).astype(int)
    met = difficulty[log.item]
    in_order = met[np.lexsort((met, log.skill))]
    places = [
        start + (even_shares(count) * length).astype(int)
        for start, length, count in zip(answers.cumsum() - answers, answers, counts, strict=True)
    ]
    return in_order[np.concatenate(places)], np.repeat(np.arange(len(counts)), counts)


def _size_of_bank(log: Log) -> int:
    """The size at which random questions repeat an item as often as the log's did."""
    items = len(log.item_names)
    share_new = np.unique(log.learner * items + log.item).size / len(log.item)
    questions = min(len(log.item) / (log.learner.max() + 1), _MOST_QUESTIONS)
    sizes = np.arange(1, min(items, _MOST_ITEMS) + 1)
    met = sizes * (1 - (1 - 1 / sizes) ** questions)
    return int(sizes[np.abs(met - share_new * questions).argmin()])
