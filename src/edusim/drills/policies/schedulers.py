"""Spaced repetition: each answer sets the day on which its item is due again."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.drills import fsrs6
from edusim.drills.items.response import Reals
from edusim.drills.policies.policy import DONE, DrillState, Policy, newest_answers

_AHEAD = 0.5
"""With nothing else to do, a learner takes what is due within so many days."""


class Scheduler(Policy):
    """Asks what is due, then new items, then today's errors until they are right. Then stops."""

    numbers: ClassVar[int]
    """How many numbers it keeps of each item. All start at 0."""

    new: int = Field(10, ge=1, description="The most new items in a session.")
    keep_going: bool = Field(
        False, description="In place of stopping, ask the item seen least, even if it is new."
    )

    @abstractmethod
    def review(self, cards: Reals, correct: Flags, elapsed: Reals) -> tuple[Floats, Floats]:
        """The numbers of some cards after an answer, a row each, and the days until they are due.

        `elapsed` is the days since each was last seen, or NaN.
        """

    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        memory = state.memory
        if "due" not in memory:
            memory["due"] = np.full((state.learners, state.items), np.inf, np.float32)
            memory["cards"] = np.zeros((state.learners * state.items, self.numbers), np.float32)
            memory["introduced"] = np.zeros(state.learners, np.intp)
            memory["reached"] = 1  # no item from here on has been asked, so none is due
            # One index into a flattened matrix is much faster than a row and a column.
            memory["rows"] = np.arange(state.learners) * state.items
        else:
            self._reschedule(state)
        rows, introduced = memory["rows"], memory["introduced"]
        saw_next = state.seen.take(rows + introduced, mode="clip") > 0
        introduced += saw_next & (introduced < state.items)
        if state.step == 0:
            memory["allowed"] = np.minimum(introduced + self.new, state.current.stop)

        first = memory["due"][:, : memory["reached"]].argmin(axis=1)
        wait = memory["due"].take(rows + first) - state.day
        spare = state.seen[:, : state.current.stop].argmin(axis=1) if self.keep_going else DONE
        chosen = np.where(wait < _AHEAD, first, spare)
        takes_new = (introduced < memory["allowed"]) & (wait >= fsrs6.DAY_ROUNDING)
        np.putmask(chosen, takes_new, introduced)
        memory["elapsed"] = state.day - state.last_seen.take(rows + chosen)
        return chosen

    def _reschedule(self, state: DrillState) -> None:
        memory = state.memory
        who, item, correct = newest_answers(state)
        cells = memory["rows"][who] + item
        before = memory["cards"].take(cells, axis=0)
        memory["cards"][cells], days = self.review(before, correct, memory["elapsed"][who])
        memory["reached"] = item.max(initial=memory["reached"] - 1) + 1
        # An error is due a little later today, and after the errors that came before it.
        soon = _AHEAD * (state.step + 1) / (state.step + 100)
        memory["due"].ravel()[cells] = state.last_seen.take(cells) + np.where(correct, days, soon)


class Leitner(Scheduler):
    """Leitner's boxes: a right answer makes a question return later, and an error soon.

    A right answer moves an item one box up, and an error sends it to the start.
    """

    numbers = 1

    boxes: int = Field(5, ge=1, le=16, description="Boxes, reviewed after 1, 2, 4, … days.")

    def review(self, cards: Reals, correct: Flags, elapsed: Reals) -> tuple[Floats, Floats]:
        """A card's number is its box."""
        box = np.minimum(cards[:, 0].astype(float) + 1, self.boxes) * correct
        return box[:, None], np.exp2(box - 1)


class Sm2(Scheduler):
    """SuperMemo 2: repeats a question after 1 day, after 6, and then at ever longer gaps.

    Each gap is the last one times the item's ease. A right answer has the quality 4, which keeps
    the ease. A lapse starts the intervals again, and keeps the ease too, as step 6 of the published
    algorithm says.
    """

    numbers = 1

    ease: float = Field(2.5, ge=1.3, description="What multiplies an item's intervals.")

    def review(self, cards: Reals, correct: Flags, elapsed: Reals) -> tuple[Floats, Floats]:
        """A card's number is its interval."""
        days = cards[:, 0].astype(float)
        longer = np.minimum(np.ceil((days * self.ease).round(6)), fsrs6.LONGEST_INTERVAL)
        days = np.where(days == 1, 6, np.maximum(longer, 1)) * correct
        return days[:, None], days


class Fsrs(Scheduler):
    """Repeats a question when the predicted chance to recall it has fallen to a set level.

    The prediction is that of FSRS-6.
    """

    numbers = 2

    retention: float = Field(0.9, gt=0, lt=1, description="The recall at which an item is due.")
    weights: fsrs6.Weights = Field(fsrs6.WEIGHTS, description="The 21 parameters of FSRS-6.")

    def review(self, cards: Reals, correct: Flags, elapsed: Reals) -> tuple[Floats, Floats]:
        """A card's numbers are its stability and its difficulty."""
        rating = fsrs6.rating_of(correct)
        days = fsrs6.whole_days(elapsed)
        after = fsrs6.review(cards[:, 0], cards[:, 1], rating, days, self.weights)
        return np.array(after).T, fsrs6.interval(after[0], self.retention, self.weights)
