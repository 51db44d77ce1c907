"""Models in which the timing of practice matters. They give the chance to recall an item.

A learner who recalls an item is right. One who does not may still work it out. Skill grows as under
`flat`, and the memory has its published parameters, so nothing is calibrated.
"""

import numpy as np
from pydantic import Field
from scipy.special import expit

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills import fsrs6
from edusim.drills.items.response import Reals
from edusim.drills.learning.models import Counts, Flat, Recall
from edusim.drills.learning.traces import SECONDS_A_DAY

_NOT_STUDIED = -1
_NO_STRENGTH = 1e-300


class FsrsLearning(Flat):
    """Items are recalled as FSRS-6 says, with a right answer as "good" and a wrong as "again"."""

    memory: float = Field(
        0.0,
        ge=0,
        title="Extra help from having seen a question",
        description="It is in log-odds, and works as in the other models of learning. In this one "
        "it is off by default.",
    )
    weights: fsrs6.Weights = Field(
        fsrs6.WEIGHTS,
        title="Parameters of the FSRS-6 model of memory",
        description="There are 21 of them.",
    )

    def recall_of(self, last_seen: Reals, questions: int) -> Recall:
        """A class's memory, before its first question."""
        return _FsrsRecall(self.weights, last_seen)


class ActR(Flat):
    """Pavlik and Anderson (2005): each practice leaves a trace, which fades faster if it was easy.

    An item's strength is the sum of its traces, each age^−d with the age in seconds.
    """

    keeps_traces = True

    memory: float = Field(
        0.0,
        ge=0,
        title="Extra help from having seen a question",
        description="It is in log-odds, and works as in the other models of learning. In this one "
        "it is off by default.",
    )
    decay: float = Field(
        0.177,
        gt=0,
        title="How fast a first practice fades",
        description="Each practice leaves a trace in memory. This is the rate, d, at which the "
        "first one fades.",
    )
    massing: float = Field(
        0.217,
        ge=0,
        title="How much faster crammed practice fades",
        description="A new trace's rate of fading rises by this much for each unit of strength "
        "that the memory still has.",
    )
    threshold: float = Field(
        -0.704,
        title="Strength of memory needed for recall",
        description="At this strength, half of the learners recall the answer. It is given as a "
        "natural logarithm.",
    )
    noise: float = Field(
        0.255,
        gt=0,
        title="How much luck there is in recall",
        description="The scale of the S-shaped (logistic) curve from strength to recall. Near 0, "
        "learners recall just when their memory is strong enough.",
    )
    pace: float = Field(
        0.025,
        ge=0,
        title="How fast memory fades between sessions",
        description="A second between sessions counts as this many seconds within one.",
    )

    def recall_of(self, last_seen: Reals, questions: int) -> Recall:
        """A class's memory, before its first question."""
        return _ActRRecall(self, last_seen, questions)


class _FsrsRecall(Recall):
    def __init__(self, weights: fsrs6.Weights, last_seen: Reals) -> None:
        self._weights = weights
        self._last_seen = last_seen
        self._first_cards = np.arange(0, last_seen.size, last_seen.shape[1])
        self._day = 0.0
        self.stability = np.zeros(last_seen.shape, np.float32)
        self.difficulty = np.zeros(last_seen.shape, np.float32)

    def ask(self, item: Codes) -> tuple[Floats, float, float]:
        self._cards = self._first_cards + item
        self._days = fsrs6.whole_days(self._day - self._last_seen.take(self._cards))
        return fsrs6.recall(self.stability.take(self._cards), self._days, self._weights), 0.0, 0.0

    def of_all(self, rows: slice) -> Reals:
        days = fsrs6.whole_days(self._day - self._last_seen[rows])
        return fsrs6.recall(self.stability[rows], days, self._weights)

    def practise(self, correct: Flags, studying: Codes, seconds: Floats) -> None:
        cards = self._cards[studying]
        stability, difficulty = self.stability.ravel(), self.difficulty.ravel()
        rating = fsrs6.rating_of(correct[studying])
        stability[cards], difficulty[cards] = fsrs6.review(
            stability[cards], difficulty[cards], rating, self._days[studying], self._weights
        )

    def wait(self, days: float) -> None:
        self._day += days


class _ActRRecall(Recall):
    """Keeps one trace for each question of each learner."""

    def __init__(self, model: ActR, last_seen: Reals, questions: int) -> None:
        self._model = model
        learners, self._items = last_seen.shape
        self._clock = np.zeros(learners)
        self._count = 0
        # Every question searches these, so they take as few bytes as can be.
        self._item = np.full((questions, learners), _NOT_STUDIED, np.min_scalar_type(-self._items))
        self._time = np.empty((questions, learners))
        self._decay = np.empty((questions, learners), np.float32)

    def ask(self, item: Codes) -> tuple[Floats, float, float]:
        self._asked = item.astype(self._item.dtype)
        (same,) = (self._item[: self._count] == self._asked).ravel().nonzero()
        learner = same % len(item)
        self._strength = np.bincount(learner, self._traces(same, learner), len(item))
        return self._chance(self._strength), 0.0, 0.0

    def of_all(self, rows: slice) -> Floats:
        studied = self._item[: self._count, rows]
        question, learner = np.nonzero(studied != _NOT_STUDIED)
        card = learner * self._items + studied[question, learner]
        learner += rows.start
        traces = self._traces(question * len(self._clock) + learner, learner)
        strength = np.bincount(card, traces, studied.shape[1] * self._items)
        return self._chance(strength.reshape(-1, self._items))

    def practise(self, correct: Flags, studying: Codes, seconds: Floats) -> None:
        self._decay[self._count] = self._model.decay + self._model.massing * self._strength
        self._item[self._count][studying] = self._asked[studying]
        self._time[self._count] = self._clock
        self._count += 1
        self._clock += seconds

    def wait(self, days: float) -> None:
        self._clock += self._model.pace * SECONDS_A_DAY * days

    def _traces(self, cells: Codes, learner: Codes) -> Floats:
        age = np.maximum(self._clock[learner] - self._time.take(cells), 1)
        return age ** -self._decay.take(cells)

    def _chance(self, strength: Counts) -> Floats:
        activation = np.log(np.maximum(strength, _NO_STRENGTH))
        return expit((activation - self._model.threshold) / self._model.noise)
