"""Rival models of one answer log, compared on held-out learners."""

from dataclasses import dataclass, replace

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import InputError
from edusim.drills.logs.features import History, Terms, count_earlier
from edusim.drills.logs.logistic import NO_ITEM, Answers, Logistic, fit_logistic
from edusim.drills.logs.reading import Log
from edusim.drills.logs.tracing import Sequences, fit_tracing

_HOLD_OUT_EVERY = 5
_FIRST_TRIES = 5


@dataclass(frozen=True)
class Curves:
    """What learning curves are drawn from, with a value for each marked answer."""

    tries: Codes
    """How many tries at the skill came before it."""
    observed: Floats
    simulated: dict[str, Floats]
    """The chance that a fresh learner would be right, under each of some models."""


@dataclass(frozen=True)
class Fits:
    """All models of one log."""

    held_out: dict[str, Floats]
    """Each model's chance for each held-out answer, one step ahead."""
    outcomes: Floats
    """Those answers."""
    models: dict[str, Logistic]
    """The logistic ones. `drill` is the drill world's own, fitted to all learners."""
    curves: Curves
    stops_at_mastery: bool


def fit_log(log: Log) -> Fits:
    """Fit every model, with every fifth learner held out. Only BKT ignores unmarked trials."""
    is_held_out = log.learner % _HOLD_OUT_EVERY == 0
    training = log.marked & ~is_held_out
    testing = log.marked & is_held_out
    if len(set(log.correct[testing])) < 2:
        raise InputError("the held-out fifth of the learners needs both right and wrong answers.")

    history = History(log)
    without_items = np.full(len(log.item), NO_ITEM)
    data = {
        "rasch": _answers(log, {}),
        "tutor-web": replace(_answers(log, history.tutor_web_terms(training)), item=without_items),
        "counts": _answers(log, history.count_terms()),
    }
    models = {name: fit_logistic(data[name][training], len(log.item_names)) for name in data}
    held_out = {name: models[name].one_step_ahead(data[name][testing]) for name in data}
    tracing, _ = fit_tracing(_sequences(log, training), log.skill.max() + 1)
    held_out["bkt"] = tracing.one_step_ahead(_sequences(log, testing))

    stops_at_mastery = _stops_at_mastery(log)
    drill_rows = log.marked
    if stops_at_mastery and log.has_skills:
        # Only the weak are left at later tries of a skill, which would hide the learning.
        drill_rows = drill_rows & (history.tries_at_skill < _FIRST_TRIES)
    drill_data = _answers(log, history.drill_terms())
    drill = fit_logistic(drill_data[drill_rows], len(log.item_names))
    # In a drill, practice does no harm.
    models["drill"] = replace(drill, slopes=drill.slopes.clip(min=0))

    curves = Curves(
        tries=history.tries_at_skill[log.marked].astype(np.intp),
        observed=log.correct[log.marked],
        simulated={
            "the written scenario": models["drill"].for_new_learners(drill_data[log.marked]),
            "tutor-web": models["tutor-web"].for_new_learners(data["tutor-web"][log.marked]),
            "bkt": tracing.for_new_learners(_sequences(log, log.marked)),
        },
    )
    return Fits(
        held_out=held_out,
        outcomes=log.correct[testing],
        models=models,
        curves=curves,
        stops_at_mastery=stops_at_mastery,
    )


def _answers(log: Log, terms: Terms) -> Answers:
    features = np.array(list(terms.values())).reshape(len(terms), len(log.item)).T
    return Answers(
        learner=log.learner,
        item=log.item,
        correct=log.correct,
        features=features,
        terms=tuple(terms),
    )


def _sequences(log: Log, rows: Flags) -> Sequences:
    return Sequences(log.learner[rows], log.skill[rows], log.correct[rows])


def _stops_at_mastery(log: Log) -> bool:
    """Whether sequences end far more often after a right answer than after a wrong one."""
    learner = log.learner[log.marked]
    skill = log.skill[log.marked]
    wrong = log.correct[log.marked] == 0
    place = count_earlier(learner, skill).astype(int)
    is_last = count_earlier(learner[::-1], skill[::-1])[::-1] == 0
    # Compared at the same place in a sequence, so that learning alone does not look like it.
    share_wrong = np.bincount(place, wrong) / np.bincount(place)
    expected = share_wrong[place[is_last]].sum()
    return bool((is_last & wrong).sum() < expected / 2 - np.sqrt(expected))
