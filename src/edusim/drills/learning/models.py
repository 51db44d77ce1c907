"""Rival models of what a question teaches. Nobody knows which is right."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats, lend
from edusim.core.components import Component, is_plug_in
from edusim.drills.items.response import Reals

Counts = NDArray[np.integer] | Floats
Gains = Reals | float
"""A gain in log-odds for each learner, or one for all."""
OneOrEach = Any
"""A number for all learners, or an array with one for each. A plug-in always gets a number."""
Prospects = Iterator[tuple[Gains, Floats]]
"""Pairs of a probability and a gain. What probability is left over gains nothing."""

_LUCKS = (np.arange(32) + 0.5) / 32
_LEAST_STEP = 0.1
"""Past the peak of tutor-web's quadratic, this is left for calibration to scale."""


@dataclass(frozen=True)
class Practice:
    """One question for each learner, just answered. A plug-in gets a read-only copy."""

    chance: Reals
    """The true chance of a right answer."""
    correct: Flags
    """Who answered rightly."""
    learned: Floats
    """The log-odds gained so far on this item's skill."""
    luck: Floats
    """Uniform between 0 and 1, and the same under every policy."""
    number: OneOrEach
    """How many questions the learner answered before it in this lecture."""


class Recall(ABC):
    """A class's memory over time. It keeps its own clock.

    It may give chances to recall items outright, or boosts to the log-odds of a right answer.
    """

    def begin(self, skill: Codes) -> None:
        """Take in each item's skill, before the first question."""
        return

    @abstractmethod
    def ask(self, item: Codes) -> tuple[Gains, Gains, Gains]:
        """Each learner's chance to recall their item now, its own boost, and its skill's boost."""

    def of_all(self, rows: slice) -> Gains:
        """Some learners × all items: the chance to recall."""
        return 0.0

    def boost_of_all(self, rows: slice) -> Gains:
        """Some learners × all items: the log-odds added, the skill's part included."""
        return 0.0

    def boost_of_skills(self, rows: slice) -> Gains:
        """Some learners × all skills: the log-odds added on an unseen item of the skill."""
        return 0.0

    @abstractmethod
    def practise(self, correct: Flags, studying: Codes, seconds: Floats) -> None:
        """Take in the answers to what was just asked, of the learners who are `studying`."""

    @abstractmethod
    def wait(self, days: float) -> None:
        """Let some days pass."""


class Learning(Component):
    """How skill grows. Memory of an item that was seen is separate, and helps on it alone."""

    role = "learning"
    learns: ClassVar[bool] = True
    """Whether skill can grow at all."""
    keeps_traces: ClassVar[bool] = False
    """Whether each question looks back over all earlier ones."""
    cells_an_item: ClassVar[int] = 1
    """How many array cells its memory takes, for each learner and item."""
    skills: ClassVar[int] = 1
    """Into how many skills, by difficulty, the items of a lecture fall, if none are declared."""

    memory: float = Field(
        0.41,
        ge=0,
        title="How much having seen a question helps on it",
        description="This is memory of that very question, in log-odds. One sight adds 0.69 times "
        "this, and further ones ever less (by the natural logarithm of one more than "
        "the times seen).",
    )

    @abstractmethod
    def __call__(self, practice: Practice, rate: float) -> Gains:
        """Each learner's gain in log-odds. It must grow with `rate`, which calibration sets."""

    def remembered(self, times: Counts) -> Floats:
        """The log-odds gained on an item by having seen it so many `times`."""
        return self.memory * np.log1p(times, dtype=float)

    def recall_of(self, last_seen: Reals, questions: int) -> Recall | None:
        """A class's memory over time, if the model has one of its own."""
        return None

    def taught(self, practice: Practice, rate: OneOrEach, share: Floats) -> Floats:
        """Each learner's gain, where a repeat or a missing prerequisite leaves only a `share`."""
        if not is_plug_in(self):
            return share * self(practice, rate)
        # Learners who have answered equally many questions share a rate, and a call.
        numbers, rates, _ = np.broadcast_arrays(practice.number, rate, share)
        gain = np.zeros(len(share))
        for number in np.unique(numbers[share > 0]).tolist():
            alike = numbers == number
            lent = lend(replace(practice, number=number))
            gain = np.where(alike, self(lent, float(rates[alike.argmax()])), gain)
        return share * gain

    def prospects(self, practice: Practice, rate: OneOrEach, share: Floats) -> Prospects:
        """What a question may teach, before its answer and its luck are known."""
        # Only a plug-in may use the answer, or luck, without saying how.
        if not is_plug_in(self):
            yield 1.0, self.taught(practice, rate, share)
            return
        for correct, chance in ((True, practice.chance), (False, 1 - practice.chance)):
            for luck in _LUCKS:
                case = replace(
                    practice, correct=np.full(len(share), correct), luck=np.full(len(share), luck)
                )
                yield chance / len(_LUCKS), self.taught(case, rate, share)


class NoLearning(Learning):
    """Nothing is learned or remembered, as in a test."""

    learns = False

    memory: float = Field(
        0.0,
        ge=0,
        title="Extra help from having seen a question",
        description="It is in log-odds, and works as in the other models of learning. In this one "
        "it is off by default.",
    )

    def __call__(self, practice: Practice, rate: float) -> Gains:
        return 0.0


class Flat(Learning):
    """Every question teaches the same."""

    def __call__(self, practice: Practice, rate: float) -> Gains:
        return rate


class Challenge(Learning):
    """A question teaches in proportion to the chance of getting it wrong."""

    def __call__(self, practice: Practice, rate: float) -> Gains:
        return rate * (1 - practice.chance)


class Peaked(Learning):
    """A question teaches most near a set chance of success."""

    peak: float = Field(
        0.7,
        gt=0,
        lt=1,
        title="Chance of success at which a question teaches most",
        description="Questions that are easier or harder than this for the learner teach less.",
    )
    width: float = Field(
        0.15,
        gt=0,
        title="How far from that best chance a question still teaches",
        description="Learning falls away in a bell curve around the best chance of success. This "
        "is the bell's standard deviation (SD).",
    )

    def __call__(self, practice: Practice, rate: float) -> Gains:
        distance = (practice.chance - self.peak) / self.width
        return rate * np.exp(-(distance**2) / 2)


class Success(Learning):
    """Only right answers teach."""

    def __call__(self, practice: Practice, rate: float) -> Gains:
        return rate * practice.correct

    def prospects(self, practice: Practice, rate: OneOrEach, share: Floats) -> Prospects:
        """What a right answer teaches, and its chance."""
        if is_plug_in(self):  # a subclass may let wrong answers teach
            yield from super().prospects(practice, rate, share)
            return
        right = replace(practice, correct=np.ones(share.shape, bool))
        yield practice.chance, self.taught(right, rate, share)


class Bkt(Learning):
    """Knowledge tracing: each of four skills is learned at a stroke, by chance, when practised.

    Unless skills are declared, they are the quarters of a lecture by difficulty. Guesses and slips
    are those of the logistic curve before and after the leap.
    """

    skills = 4

    leap: float = Field(
        3.0,
        gt=0,
        title="How much knowing a skill helps",
        description="The step from not knowing a skill to knowing it, in log-odds. A step of 3 "
        "turns an even chance into 95%.",
    )

    def __call__(self, practice: Practice, rate: float) -> Gains:
        leaps = practice.luck < self._chance(rate)
        return np.where(leaps, self.leap - practice.learned, 0.0)

    def taught(self, practice: Practice, rate: OneOrEach, share: Floats) -> Floats:
        """A `share` makes the leap rarer, and no smaller."""
        luck = np.divide(practice.luck, share, out=np.full(len(share), np.inf), where=share > 1e-99)
        return super().taught(replace(practice, luck=luck), rate, np.ones(len(share)))

    def prospects(self, practice: Practice, rate: OneOrEach, share: Floats) -> Prospects:
        """The leap, and its chance."""
        yield np.minimum(share * self._chance(rate), 1), self.leap - practice.learned

    def _chance(self, rate: float) -> float:
        return rate * self.skills / self.leap


class TutorWebLearning(Learning):
    """Equation 2 of the tutor-web paper: a cubic in times seen, and a quadratic in attempts.

    The paper prints no coefficients. These were fitted to the practice trials of the cloze log of
    Pavlik, Eglington and Harrell-Williams (2021). Calibration rescales the attempts' part.
    """

    memory: float = Field(
        1.0,
        ge=0,
        title="How much having seen a question helps on it",
        description="This multiplies the paper's curve, a cubic, for the times that a question "
        "was seen. At 1, it is as fitted.",
    )
    seen: tuple[float, float, float] = Field(
        (2.066, -0.4656, 0.03595),
        title="Curve for the times that a question was seen",
        description="The coefficients of the count, its square and its cube: the paper's β₂, β₃ "
        "and β₄.",
    )
    most_seen: int = Field(
        7,
        ge=1,
        title="Times seen after which a question gets no easier",
        description="Seeing it more often than this adds nothing to the memory of it.",
    )
    attempts: tuple[float, float] = Field(
        (0.03903, -0.000451),
        title="Curve for the questions answered so far",
        description="The coefficients of the count and its square: the paper's β₅ and β₆.",
    )

    def __call__(self, practice: Practice, rate: float) -> Gains:
        linear, square = self.attempts
        # The step of the quadratic, relative to its first.
        step = 1 + 2 * square * practice.number / (linear + square)
        return rate * np.maximum(_LEAST_STEP, step)

    def remembered(self, times: Counts) -> Floats:
        """The log-odds gained on an item: the cubic in the `times` that it was seen."""
        cubic = [*reversed(self.seen), 0]
        counted = np.minimum(times, float(self.most_seen), dtype=float)
        return self.memory * np.polyval(cubic, counted)
