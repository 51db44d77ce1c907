"""The model `traces` follows the schedules of a log: to be fitted, and to be checked."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, ndtri

from edusim.core.algebra import even_shares
from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.items.response import Reals
from edusim.drills.learning.traces import Store, Traces, added_by_practice
from edusim.drills.logs.features import count_earlier, pairs
from edusim.drills.logs.logistic import Logistic
from edusim.drills.logs.reading import Log

_REPLAYED_ROWS = 300_000
"""Schedules are copied until there are about so many answers."""
_MOST_COPIES = 50

Answering = Callable[[Codes, Reals, Reals], Flags]
"""From some places in a schedule, and their traces of item and skill, to who answers rightly."""


def follow(log: Log, rows: Codes, learner: Codes, massing: float, answer: Answering) -> None:
    """Take learners through some rows of a log, all in step."""
    skill = pairs(learner, log.skill[rows])
    item = pairs(skill, log.item[rows])
    days = np.zeros(len(rows)) if log.days is None else log.days[rows] - log.days.min()
    of_items = Store(item.max() + 1)
    of_skills = Store(skill.max() + 1)
    # A skill's traces depend on no other skill, so all of a learner's skills go at once.
    turn = count_earlier(skill)
    for now in np.split(turn.argsort(kind="stable"), np.bincount(turn).cumsum()[:-1]):
        day = days[now]
        of_item, of_skill = of_items.at(item[now], day), of_skills.at(skill[now], day)
        added = added_by_practice(of_item, answer(now, of_item, of_skill), massing)
        of_items.add(item[now], day, of_item, added)
        of_skills.add(skill[now], day, of_skill, added)


def replayed(log: Log, wanted: Flags, model: Logistic, traces: Traces) -> Floats:
    """Each row's chance for fresh learners, who give their own answers. NaN if not `wanted`."""
    copies = int(np.clip(_REPLAYED_ROWS // wanted.sum(), 1, _MOST_COPIES))
    copy, rows = np.nonzero(np.tile(wanted, (copies, 1)))
    learner = pairs(copy, log.learner[rows])
    rng = np.random.default_rng(0)
    # Each schedule's copies span the abilities evenly, which leaves little to chance.
    shares = rng.permuted(even_shares(learner.max() + 1).reshape(copies, -1), axis=1)
    ability = model.ability_sd * ndtri(shares.ravel())
    unpractised = ability[learner] - model.item_difficulties[log.item[rows]]
    chances = np.empty(len(rows))

    def answer(now: Codes, of_item: Reals, of_skill: Reals) -> Flags:
        assert traces.skill
        chances[now] = expit(unpractised[now] + traces.item(of_item) + traces.skill(of_skill))
        return (rng.random(len(now)) < chances[now]) & log.marked[rows[now]]

    follow(log, rows, learner, traces.massing, answer)
    found = np.full(len(log.item), np.nan)
    found[wanted] = chances.reshape(copies, -1).mean(axis=0)
    return found
