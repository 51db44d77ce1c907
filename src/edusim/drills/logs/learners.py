"""The drill world's own model of a log: learning within skills, memory of items, and forgetting."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import expit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.logs.features import History
from edusim.drills.logs.logistic import Logistic, LogRows, fit_logistic
from edusim.drills.logs.reading import Log

NEVER = 100_000.0
"""A half-life, in days, that stands for no forgetting."""
_HALF_LIVES = (NEVER, 100.0, 30.0, 10.0, 5.0, 3.0, 2.0, 1.0, 0.5)
_DECAYS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SHORTEST_BREAK = 0.25
"""So many days without an answer end a sitting."""
_MOST_FADING = 40
_CLEAR_GAIN = 6.0
"""The chi-squared that a decay or forgetting must gain over having neither."""
_TERMS = ("tries at the skill", "ln(1 + times seen)")


@dataclass(frozen=True, kw_only=True)
class Learners:
    """How the learners of a log learn and forget."""

    model: Logistic
    """Its slopes are the rate of learning, and then the memory of items."""
    repeat_decay: float
    skill_half_life: float
    memory_half_life: float


def breaks_of(log: Log) -> Floats:
    """The days that passed before each row. As in a drill, none pass within a sitting."""
    if log.days is None:
        return np.zeros(len(log.item))
    gaps = np.diff(log.days, prepend=0)
    goes_on = np.diff(log.learner, prepend=-1) == 0
    return np.where(goes_on & (gaps >= _SHORTEST_BREAK), gaps, 0)


def fit_learners(log: Log, history: History, rows: Flags) -> Learners:
    """Fit some rows with no decay and no forgetting, and then again with the best of those."""
    day = breaks_of(log).cumsum()
    half_lives = _HALF_LIVES if day.any() else _HALF_LIVES[:1]
    decays = _DECAYS if history.times_seen.any() else _DECAYS[:1]
    of_skill = _Earlier(log.learner, log.skill, day)
    shapes = list(product(decays, half_lives[::2]))
    teaches = {decay: (1 - decay) ** history.times_seen for decay in decays}
    practice = [of_skill.faded_sum(teaches[decay], life)[rows] for decay, life in shapes]
    since_seen = _Earlier(log.learner, log.item, day).days_since()[rows]
    unfaded = np.log1p(history.times_seen[rows])
    memory = [unfaded * np.exp2(-since_seen / life) for life in half_lives]

    def fitted(skill: int, item: int) -> Logistic:
        answers = LogRows(
            learner=log.learner[rows],
            item=log.item[rows],
            correct=log.correct[rows],
            features=np.column_stack([practice[skill], memory[item]]),
            terms=_TERMS,
        )
        model = fit_logistic(answers, len(log.item_names))
        # In a drill, practice does no harm: a term that would is left out.
        while (harms := model.slopes < 0).any():
            answers = replace(answers, features=answers.features * ~harms)
            model = fit_logistic(answers, len(log.item_names))
            model = replace(model, slopes=model.slopes * answers.features.any(axis=0))
        return model

    model = fitted(0, 0)
    skill, item = _best_pair(model, log.learner[rows], log.correct[rows], practice, memory)
    return Learners(
        model=fitted(skill, item) if skill or item else model,
        repeat_decay=shapes[skill][0],
        skill_half_life=shapes[skill][1],
        memory_half_life=half_lives[item],
    )


def _best_pair(
    model: Logistic, learner: Codes, correct: Floats, practice: list[Floats], memory: list[Floats]
) -> tuple[int, int]:
    """Which two terms fit best, by one step of weighted least squares within learners."""
    chance = expit(model.fitted).clip(0.01, 0.99)
    weight = chance * (1 - chance)
    response = model.slopes @ [practice[0], memory[0]] + (correct - chance) / weight
    columns = np.array([*practice, *memory, response])
    starts = np.flatnonzero(np.diff(learner, prepend=-1))
    weighted = columns * weight
    sums = np.add.reduceat(weighted, starts, axis=1)
    precision = np.add.reduceat(weight, starts) + model.ability_sd**-2
    products = weighted @ columns.T - (sums / precision) @ sums.T
    # The intercept is free as well.
    left = model.ability_sd**-2 / precision
    with_intercept = sums @ left
    products -= np.outer(with_intercept, with_intercept) / (np.add.reduceat(weight, starts) @ left)

    def gain(pair: tuple[int, int]) -> float:
        terms = [pair[0], len(practice) + pair[1]]
        own = products[np.ix_(terms, terms)] + 1e-6 * np.eye(2)
        target = products[terms, -1]
        slopes = np.linalg.solve(own, target)
        alone = target.clip(min=0) ** 2 / own.diagonal()
        explained = slopes @ target if (slopes >= 0).all() else alone.max()
        return explained - _CLEAR_GAIN * np.count_nonzero(pair)

    return max(product(range(len(practice)), range(len(memory))), key=gain)


class _Earlier:
    """Each row's earlier rows of the same learner, and of the same skill or item."""

    def __init__(self, learner: Codes, unit: Codes, day: Floats) -> None:
        group = learner * (unit.max() + 1) + unit
        self._order = np.argsort(group, kind="stable")
        self._is_first = np.diff(group[self._order], prepend=-1) != 0
        self._gaps = np.where(self._is_first, 0, np.diff(day[self._order], prepend=0))

    def days_since(self) -> Floats:
        """The days since the latest of them."""
        return self._in_log_order(self._gaps)

    def faded_sum(self, values: Floats, half_life: float) -> Floats:
        """The sum of their values, each halved for every half-life since."""
        fading = np.minimum(self._gaps / half_life, _MOST_FADING)
        kept = np.exp2(-fading) * ~self._is_first
        total = kept * np.roll(values[self._order], 1)
        # Each pass doubles how far back the sums reach.
        reach = 1
        while kept.any():
            total[reach:] += kept[reach:] * total[:-reach]
            kept[reach:] = kept[reach:] * kept[:-reach]
            reach *= 2
        return self._in_log_order(total)

    def _in_log_order(self, values: Floats) -> Floats:
        found = np.empty(len(values))
        found[self._order] = values
        return found
