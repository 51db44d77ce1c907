"""Rival models of one answer log, compared on held-out learners."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.logs.logistic import Answers, Logistic, fit_logistic
from edusim.drills.logs.reading import Log
from edusim.drills.logs.tracing import Sequences, fit_tracing

_FIRST_TRIES = 5


def earlier(weights: Any, *keys: Codes) -> Floats:
    """For each row, the sum of the weights of earlier rows with the same keys."""
    order = np.lexsort(keys)
    ordered = np.broadcast_to(weights, len(order))[order] * 1.0
    fresh = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    totals, sums = ordered.cumsum() - ordered, np.empty(len(order))
    sums[order] = totals - totals[fresh][fresh.cumsum() - 1]
    return sums


@dataclass(frozen=True)
class Fits:
    held_out: dict[str, Floats]
    """Each model's chance for each held-out answer, one step ahead."""
    outcomes: Floats
    """Those answers."""
    models: dict[str, Logistic]
    """The logistic ones. `drill` is the drill world's own, fitted to all learners."""
    opportunity: Codes
    simulated: dict[str, Floats]
    """For every answer: as observed, and as fresh learners would give it under some models."""
    stops_at_mastery: bool


def fit_log(log: Log) -> Fits:
    """Every fifth learner is held out. But for BKT, a trial with no mark counts as practice."""
    scored, items = ~np.isnan(log.correct), len(log.item_names)
    held, learning = log.learner[scored] % 5 == 0, scored & (log.learner % 5 != 0)
    attempts, tries, seen = (
        earlier(1, log.learner, *key) for key in ((), (log.skill,), (log.item,))
    )
    right, asked = (
        np.bincount(log.item[learning], each, items) for each in (log.correct[learning], None)
    )
    rank = ((right + 1) / (asked + 2)).argsort()[::-1].argsort()[log.item] / max(items - 1, 1)
    counts = [
        np.log1p(earlier(log.correct == mark, log.learner, key))
        for key in (log.item, log.skill)
        for mark in (1, 0)
    ]

    def answers(*features: Floats, item: Codes = log.item) -> Answers:
        table = np.array(features).reshape(len(features), len(item)).T
        return Answers(log.learner, item, table, log.correct)[scored]

    data = {
        "rasch": answers(),
        "tutor-web": answers(
            rank, seen, seen**2, seen**3, attempts, attempts**2, item=np.full(len(rank), -1)
        ),
        "counts": answers(*counts, np.log1p(seen), np.log1p(attempts)),
    }
    models = {name: fit_logistic(each[~held], items) for name, each in data.items()}
    held_out = {name: models[name].one_step_ahead(each[held]) for name, each in data.items()}

    def sequences(rows: Any) -> Sequences:
        return Sequences(
            *(column[scored][rows] for column in (log.learner, log.skill, log.correct))
        )

    tracing, _ = fit_tracing(sequences(~held), log.skill.max() + 1)
    held_out["bkt"] = tracing.one_step_ahead(sequences(held))

    own, stops = answers(tries, np.log1p(seen)), _stops_at_mastery(log, scored)
    # Only the weak are left at later tries of a skill, which would hide the learning.
    early = own[own.features[:, 0] < _FIRST_TRIES] if stops and log.skill.any() else own
    models["drill"] = drill = fit_logistic(early, items)
    if (drill.slopes < 0).any():
        models["drill"] = replace(drill, slopes=drill.slopes.clip(min=0))
    simulated = {
        "observed": own.correct,
        "the written scenario": models["drill"].for_new_learners(own),
        "tutor-web": models["tutor-web"].for_new_learners(data["tutor-web"]),
        "bkt": tracing.for_new_learners(sequences(slice(None))),
    }
    return Fits(
        held_out, own.correct[held], models, tries[scored].astype(np.intp), simulated, stops
    )


def _stops_at_mastery(log: Log, scored: Flags) -> bool:
    """Whether sequences end far more often after a right answer than after a wrong one."""
    learner, skill, right = log.learner[scored], log.skill[scored], log.correct[scored] == 1
    place, last = (
        earlier(1, learner, skill).astype(int),
        earlier(1, learner[::-1], skill[::-1])[::-1] == 0,
    )
    # Compared at the same place in a sequence, so that learning alone does not look like it.
    expected = (np.bincount(place, ~right) / np.bincount(place))[place][last].sum()
    return bool((last & ~right).sum() < expected / 2 - np.sqrt(expected))
