"""Rival models of one answer log, compared on held-out learners."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError
from edusim.drills.logs.features import count_earlier, count_terms, tutor_web_terms
from edusim.drills.logs.logistic import NO_ITEM, Logistic, LogRows, fit_logistic
from edusim.drills.logs.memory import FittedTraces, fit_traces
from edusim.drills.logs.reading import Log
from edusim.drills.logs.tracing import Sequences, fit_tracing

_HOLD_OUT_EVERY = 5
MODELS = ("rasch", "tutor-web", "counts", "bkt", "traces")


@dataclass(frozen=True)
class Fits:
    """All models of one log."""

    held_out: dict[str, Floats]
    """Each model's chance for each held-out answer, one step ahead."""
    outcomes: Floats
    """Those answers."""
    models: dict[str, Logistic]
    """The logistic ones."""
    traces: FittedTraces
    """The written world's own model."""
    testing: Flags
    """Which rows were held out."""
    stops_at_mastery: bool


def fit_log(
    log: Log, names: Sequence[str] = MODELS, done: Callable[[], None] = lambda: None
) -> Fits:
    """Fit some models and `traces` in any case, and call `done` after each.

    Every fifth learner is held out. Only BKT ignores unmarked trials.
    """
    is_held_out = log.learner % _HOLD_OUT_EVERY == 0
    training = log.marked & ~is_held_out
    testing = log.marked & is_held_out
    if len(set(log.correct[testing])) < 2:
        raise InputError("the held-out fifth of the learners needs both right and wrong answers.")

    traces = fit_traces(log, training)
    models = {}
    held_out = {}
    for name in names:
        if name == "bkt":
            tracing, _ = fit_tracing(_sequences(log, training), log.skill.max() + 1)
            held_out[name] = tracing.one_step_ahead(_sequences(log, testing))
        else:
            is_fitted = name == "traces"
            data = traces.answers if is_fitted else _data_of(name, log, training)
            models[name] = (
                traces.model if is_fitted else fit_logistic(data[training], len(log.item_names))
            )
            held_out[name] = models[name].one_step_ahead(data[testing])
        done()

    return Fits(
        held_out=held_out,
        outcomes=log.correct[testing],
        models=models,
        traces=traces,
        testing=testing,
        stops_at_mastery=_stops_at_mastery(log),
    )


def _data_of(name: str, log: Log, training: Flags) -> LogRows:
    if name == "tutor-web":
        answers = LogRows.of(log, tutor_web_terms(log, training))
        return replace(answers, item=np.full(len(log.item), NO_ITEM))
    return LogRows.of(log, count_terms(log) if name == "counts" else {})


def _sequences(log: Log, rows: Flags) -> Sequences:
    return Sequences(log.learner[rows], log.skill[rows], log.correct[rows])


def _stops_at_mastery(log: Log) -> bool:
    """Whether sequences end far more often after a right answer than after a wrong one."""
    learner = log.learner[log.marked]
    skill = log.skill[log.marked]
    wrong = log.correct[log.marked] == 0
    place = count_earlier(learner, skill)
    is_last = count_earlier(learner[::-1], skill[::-1])[::-1] == 0
    # Compared at the same place in a sequence, so that learning alone does not look like it.
    share_wrong = np.bincount(place, wrong) / np.bincount(place)
    expected = share_wrong[place[is_last]].sum()
    return bool((is_last & wrong).sum() < expected / 2 - np.sqrt(expected))
