"""Fresh learners of a fitted world follow the schedules of a log's real ones."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from edusim.core.algebra import even_shares
from edusim.core.arrays import Flags, Floats
from edusim.drills.learning.models import Flat
from edusim.drills.logs.features import count_earlier
from edusim.drills.logs.learners import breaks_of
from edusim.drills.logs.logistic import Logistic
from edusim.drills.logs.reading import Log
from edusim.drills.policies.policy import DONE
from edusim.drills.policies.simple import Uniform
from edusim.drills.session.loop import Session
from edusim.drills.world import Drill

_MOST_STEPS = 1000
_MOST_ROWS = 60_000
_MOST_LEARNERS = 800


def replayed(log: Log, wanted: Flags, model: Logistic, written: dict[str, Any]) -> Floats:
    """Each row's chance in the `written` world, given the log's own items. NaN if not replayed.

    Of a large log, only the first answers of the first `wanted` learners are replayed.
    """
    place = count_earlier(log.learner).astype(int)
    rows = np.flatnonzero(wanted & (place < _MOST_STEPS))[:_MOST_ROWS]
    learner = np.unique(log.learner[rows], return_inverse=True)[1]
    rows = rows[learner < _MOST_LEARNERS]
    learner = learner[learner < _MOST_LEARNERS]
    step = place[rows]
    people = int(learner.max()) + 1
    copies = _MOST_LEARNERS // people

    skills = log.skill.max() + 1
    pairs, item = np.unique(log.item[rows] * skills + log.skill[rows], return_inverse=True)
    items = np.full((step.max() + 1, people), DONE)
    items[step, learner] = item
    waits = np.zeros(items.shape)
    waits[step, learner] = breaks_of(log)[rows]
    bank = {
        "b": model.item_difficulties[pairs // skills].tolist(),
        "skill": (pairs % skills).tolist(),
    }
    world = Drill.model_validate(
        {key: written[key] for key in ("rate", "repeat_decay", "forgetting") if key in written}
        | {
            "learners": people * copies,
            "learning": Flat(memory=float(model.slopes[1])),
            "items": bank,
            "stop": {"after": len(items)},
            "true_items": True,
        }
    )

    rng = np.random.default_rng(0)
    # Each schedule's copies span the abilities evenly, which leaves little to chance.
    shares = rng.permuted(even_shares(world.learners).reshape(copies, people), axis=1)
    enrolled = replace(world.draw(rng), ability=model.ability_sd * ndtri(shares.ravel()))
    session = Session(enrolled, Uniform().grading, traced=True)
    session.reset()
    for choice, wait in zip(np.tile(items, copies), np.tile(waits, copies), strict=True):
        # A session has one clock for all, and these learners each have their own.
        if world.fading:
            waiting = np.flatnonzero(wait)
            session.learned[waiting] *= 0.5 ** (wait[waiting, None] / world.fading.skill_half_life)
            left = 0.5 ** (wait[waiting, None] / world.fading.memory_half_life)
            session.remembered[waiting] *= left
        session.step(choice)

    chances = np.array([question.chance for question in session.trace])
    found = np.full(len(log.item), np.nan)
    found[rows] = chances.reshape(-1, copies, people).mean(axis=1)[step, learner]
    return found
