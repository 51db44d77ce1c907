"""Bayesian knowledge tracing (Corbett and Anderson 1995), fitted by EM for all skills at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edusim.core.arrays import Codes, Floats

_STARTS = np.array([[0.3, 0.1, 0.2, 0.1], [0.1, 0.3, 0.3, 0.3], [0.6, 0.03, 0.1, 0.2]])
"""Prior, learn, guess and slip. EM finds a local best, so it starts from several."""


class Sequences:
    """Each learner's answers on each skill, grouped by their place in the sequence."""

    def __init__(self, learner: Codes, skill: Codes, correct: Floats) -> None:
        _, sequence, lengths = np.unique(
            learner * (skill.max() + 1) + skill, return_inverse=True, return_counts=True
        )
        place = np.empty(len(skill), np.intp)
        place[np.argsort(sequence, kind="stable")] = np.arange(len(skill)) - np.repeat(
            lengths.cumsum() - lengths, lengths
        )
        # The longest first, so that those still running at each place are a leading slice.
        self.order = np.lexsort((sequence, -lengths[sequence], place))
        self.skill, self.correct, self.place = (
            skill[self.order],
            correct[self.order],
            place[self.order],
        )
        sizes = np.bincount(place)
        self.steps = [
            slice(end - size, end) for size, end in zip(sizes, sizes.cumsum(), strict=True)
        ]


@dataclass(frozen=True)
class Tracing:
    parameters: Floats
    """Prior, learn, guess and slip × skills."""

    def one_step_ahead(self, answers: Sequences) -> Floats:
        _, _, guess, slip = self.parameters[:, answers.skill]
        return self._in_log_order(
            answers, guess + _forward(self.parameters, answers)[0] * (1 - slip - guess)
        )

    def for_new_learners(self, answers: Sequences) -> Floats:
        prior, learn, guess, slip = self.parameters[:, answers.skill]
        known = 1 - (1 - prior) * (1 - learn) ** answers.place
        return self._in_log_order(answers, guess + known * (1 - slip - guess))

    @staticmethod
    def _in_log_order(answers: Sequences, values: Floats) -> Floats:
        return values[np.argsort(answers.order)]


def _forward(parameters: Floats, answers: Sequences) -> tuple[Floats, Floats, Floats]:
    """The chance that the skill is known before and after each answer, and that of the answer."""
    prior, learn, guess, slip = parameters[:, answers.skill]
    if_known, if_not = np.abs(answers.correct - slip), np.abs(1 - answers.correct - guess)
    before, after, chance = np.empty((3, len(prior)))
    known = prior
    for step in answers.steps:
        before[step] = known = known[: step.stop - step.start]
        chance[step] = known * if_known[step] + (1 - known) * if_not[step]
        after[step] = known * if_known[step] / chance[step]
        known = after[step] + (1 - after[step]) * learn[step]
    return before, after, chance


def _improved(parameters: Floats, answers: Sequences) -> tuple[Floats, Any]:
    """One step of EM, and each skill's log-likelihood before it."""
    before, known, chance = _forward(parameters, answers)
    skills, learning, waiting = parameters.shape[1], np.zeros(len(known)), np.zeros(len(known))
    for step, later in zip(answers.steps[-2::-1], answers.steps[:0:-1], strict=True):
        going = slice(step.start, step.start + later.stop - later.start)
        # Nothing is forgotten, so whoever knows it now knows it later.
        known[going] = np.minimum(known[going] * known[later] / before[later], known[later])
        learning[going], waiting[going] = known[later] - known[going], 1 - known[going]

    def ratio(top: Floats, bottom: Floats) -> Floats:
        above, below = (np.bincount(answers.skill, each, skills) for each in (top, bottom))
        return np.clip((above + 1e-9) / (below + 2e-9), 1e-4, 1 - 1e-4)

    first, right = (answers.place == 0) * 1.0, answers.correct
    pairs = (
        (known * first, first),
        (learning, waiting),
        ((1 - known) * right, 1 - known),
        (known * (1 - right), known),
    )
    return np.array([ratio(*pair) for pair in pairs]), np.bincount(
        answers.skill, np.log(chance), skills
    )


def fit_tracing(answers: Sequences, skills: int) -> tuple[Tracing, Floats]:
    """The best fit for each skill, and its log-likelihood."""
    best, highest = np.zeros((4, skills)), np.full(skills, -np.inf)
    for start in _STARTS:
        parameters, reached = np.repeat(start[:, None], skills, axis=1), np.full(skills, -np.inf)
        for _ in range(200):
            last, (parameters, reached) = reached, _improved(parameters, answers)
            if (reached - last < 1e-6 * np.abs(reached) + 1e-4).all():
                break
        best, highest = np.where(reached > highest, parameters, best), np.maximum(reached, highest)
    return Tracing(best), highest
