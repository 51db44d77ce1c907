"""Bayesian knowledge tracing (Corbett and Anderson 1995), fitted by EM for all skills at once."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills.logs.features import count_earlier, pairs

_STARTS = np.array([[0.3, 0.1, 0.2, 0.1], [0.1, 0.3, 0.3, 0.3], [0.6, 0.03, 0.1, 0.2]])
"""Prior, learn, guess and slip. EM finds a local best, so it starts from several."""
_MOST_STEPS = 200
_STEPS_BETWEEN_CUTS = 10
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 1e-4
_LEAST_CHANCE = 1e-4
_TINY_COUNT = 1e-9
"""Added to both sides of a share, so that a skill with no answers gets ½."""


class Sequences:
    """Each learner's answers on each skill, grouped by their place in the sequence.

    Within a place the longest sequences come first, so those that go on are a leading slice.
    """

    def __init__(
        self, learner: Codes, skill: Codes, correct: Floats, weight: Floats | None = None
    ) -> None:
        sequence = pairs(learner, skill)
        place = count_earlier(sequence)
        self.order = np.lexsort((sequence, -np.bincount(sequence)[sequence], place))
        self.skill = skill[self.order]
        self.correct = correct[self.order]
        self.place = place[self.order]
        self.sequence = sequence[self.order]
        self.weight = np.ones(len(skill)) if weight is None else weight[self.order]
        """For how many like sequences an answer's own stands."""
        edges = [0, *np.bincount(place).cumsum()]
        self.rows_by_place = [slice(start, stop) for start, stop in pairwise(edges)]

    def distinct(self, copies: int, skills: int) -> "Sequences":
        """Like sequences as one, with a weight. Each copy of them has its own so many skills."""
        order = np.argsort(self.sequence, kind="stable")
        starts = np.flatnonzero(self.place[order] == 0)
        # One number holds an answer's skill and its mark.
        marks = (2 * self.skill + self.correct)[order]
        firsts: dict[bytes, int] = {}
        alike = [
            firsts.setdefault(marks[start:stop].tobytes(), number)
            for number, (start, stop) in enumerate(pairwise([*starts, len(order)]))
        ]
        weight = np.bincount(alike, minlength=len(starts))[self.sequence].astype(float)
        kept = np.flatnonzero(weight)
        rows = np.tile(kept, copies)
        skill = self.skill[rows] + skills * np.repeat(np.arange(copies), len(kept))
        return Sequences(self.sequence[rows], skill, self.correct[rows], weight[rows])

    def of_skills(self, wanted: Flags) -> "Sequences":
        """Those of some skills."""
        rows = wanted[self.skill]
        return Sequences(
            self.sequence[rows], self.skill[rows], self.correct[rows], self.weight[rows]
        )


@dataclass(frozen=True)
class Tracing:
    """A fitted model."""

    parameters: Floats
    """Prior, learn, guess and slip × skills."""

    def one_step_ahead(self, answers: Sequences) -> Floats:
        """The chance of each answer, knowing only that learner's earlier ones."""
        known = _forward(self.parameters, answers).known_before
        _, _, guess, slip = self.parameters[:, answers.skill]
        chances = guess + known * (1 - slip - guess)
        return chances[np.argsort(answers.order)]  # as they were given


def fit_tracing(answers: Sequences, skills: int) -> tuple[Tracing, Floats]:
    """The best fit for each of so many skills, and its log-likelihood."""
    starts = np.repeat(_STARTS.T, skills, axis=1)
    parameters, reached = _climb(starts, answers.distinct(len(_STARTS), skills))
    best = reached.reshape(len(_STARTS), skills).argmax(axis=0) * skills + np.arange(skills)
    return Tracing(parameters[:, best]), reached[best]


def _climb(parameters: Floats, answers: Sequences) -> tuple[Floats, Floats]:
    """Take steps of EM for each skill, until its log-likelihood no longer rises."""
    reached = np.full(parameters.shape[1], -np.inf)
    climbing = np.ones(len(reached), bool)
    for number in range(1, _MOST_STEPS + 1):
        better, likelihood = _em_step(parameters, answers)
        tolerance = _RELATIVE_TOLERANCE * np.abs(likelihood) + _ABSOLUTE_TOLERANCE
        rising = climbing & (likelihood - reached >= tolerance)
        parameters = np.where(climbing, better, parameters)
        reached = np.where(climbing, likelihood, reached)
        if not rising.any():
            break
        if number % _STEPS_BETWEEN_CUTS == 0:
            climbing = rising
            answers = answers.of_skills(climbing)
    return parameters, reached


class _Forward(NamedTuple):
    """Chances at each answer, given the earlier ones."""

    known_before: Floats
    known_after: Floats
    """This takes in the answer itself, but not what is learned from it."""
    of_answer: Floats


def _forward(parameters: Floats, answers: Sequences) -> _Forward:
    prior, learn, guess, slip = parameters.take(answers.skill, axis=1)
    if_known = np.abs(answers.correct - slip)
    if_unknown = np.abs(1 - answers.correct - guess)
    before, after, of_answer = np.empty((3, len(prior)))
    known = prior
    for rows in answers.rows_by_place:
        known = known[: rows.stop - rows.start]
        before[rows] = known
        of_answer[rows] = known * if_known[rows] + (1 - known) * if_unknown[rows]
        after[rows] = known * if_known[rows] / of_answer[rows]
        known = after[rows] + (1 - after[rows]) * learn[rows]
    return _Forward(before, after, of_answer)


def _backward(forward: _Forward, answers: Sequences) -> tuple[Floats, Floats, Floats]:
    """Given all answers: the chances of knowing, of learning next, and of having yet to learn."""
    known = forward.known_after.copy()
    learns, could_learn = np.zeros((2, len(known)))
    for later, rows in pairwise(reversed(answers.rows_by_place)):
        going_on = slice(rows.start, rows.start + later.stop - later.start)
        smoothed = known[going_on] * known[later] / forward.known_before[later]
        # Nothing is forgotten, so whoever knows it now knows it later.
        known[going_on] = np.minimum(smoothed, known[later])
        learns[going_on] = known[later] - known[going_on]
        could_learn[going_on] = 1 - known[going_on]
    return known, learns, could_learn


def _em_step(parameters: Floats, answers: Sequences) -> tuple[Floats, Floats]:
    """Better parameters, and each skill's log-likelihood under the old ones."""
    forward = _forward(parameters, answers)
    known, learns, could_learn = _backward(forward, answers)

    def by_skill(values: Floats) -> Floats:
        sums = np.bincount(answers.skill, answers.weight * values, parameters.shape[1])
        return sums.astype(float)

    def share(part: Floats, whole: Floats) -> Floats:
        found = (by_skill(part) + _TINY_COUNT) / (by_skill(whole) + 2 * _TINY_COUNT)
        return np.clip(found, _LEAST_CHANCE, 1 - _LEAST_CHANCE)

    is_first = (answers.place == 0).astype(float)
    prior = share(known * is_first, is_first)
    learn = share(learns, could_learn)
    guess = share((1 - known) * answers.correct, 1 - known)
    slip = share(known * (1 - answers.correct), known)
    return np.array([prior, learn, guess, slip]), by_skill(np.log(forward.of_answer))
