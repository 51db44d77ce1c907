"""What an allocation policy sees, and what it is."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Codes, Columns, Flags, Floats, lend
from edusim.core.components import Component
from edusim.core.specs import Function, named, slot
from edusim.drills.items.response import Items, Reals
from edusim.drills.session.grading import Grading

DONE = -1
"""In place of an item: this learner is done for this session."""


@dataclass(frozen=True, eq=False)
class DrillState:
    """What a real system knows before a question. A plug-in gets a read-only copy."""

    learners: int
    """How many learners there are."""
    items: int
    """How many items there are, in all lectures."""
    current: range
    """The items of the present lecture. Those of earlier lectures come before them."""
    step: int
    """How many questions of this session have been asked."""
    asked: NDArray[np.int32]
    """Learners × questions so far: the item, or −1 after a learner has stopped."""
    correct: Flags
    """Learners × questions so far: whether the answer was right."""
    seconds: Floats
    """Learners × questions so far: the time taken, with any reading about an error, or 0."""
    seen: NDArray[np.uint8]
    """Learners × items: the times asked, up to 255."""
    active: Flags
    """Who is still working in this session."""
    grade: Floats
    """Each learner's grade in this lecture's latest session, from 0 to 10."""
    ability: Floats
    """Each learner's ability, as estimated from their answers."""
    bank: Items
    """The items as the system believes them to be, with their `chance` and `information`."""
    wrong_share: Floats
    """The share of each item's answers that were wrong, or ½ until it has more than five."""
    skill: Codes
    """Each item's skill, from 0. Where a drill declares none, each lecture is one."""
    prerequisites: Flags
    """Skills × skills: whether the row's skill builds on the column's."""
    day: float
    """The day of this session, from 0."""
    clock: Floats
    """Each learner's time now, in seconds from 0. Their answers and the gaps advance it."""
    last_seen: Reals
    """Learners × items: the day on which the item was last asked, or NaN."""
    earlier: Columns
    """An earlier class's log, as arrays named `learner`, `item`, `order` and `correct`."""
    memory: dict[Any, Any]
    """The policy's own, to write in. It is empty at the start of each replicate."""

    @property
    def difficulty(self) -> Reals:
        """Each item's difficulty in log-odds, estimated from all answers so far."""
        return self.bank.b


class Policy(Component):
    """Chooses each learner's next item."""

    role = "policy"
    sees_truth: ClassVar[bool] = False
    """Only the oracle does. A plug-in that says so is shown nothing more."""
    sees_grade: ClassVar[bool] = False
    """Whether it needs `grade` and `wrong_share` at every step. A plug-in always has them."""

    grading: Annotated[Grading, slot("grading")] = named("tutor-web", "How answers make the grade.")

    @abstractmethod
    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        """One item for each learner, stopped ones included. −1 ends a learner's session."""


class FunctionPolicy(Function, Policy):
    """A plain function as a policy."""

    role = "policy"
    takes = ("state", "rng")


AnyPolicy = Annotated[Policy, slot("policy")]


def newest_answers(state: DrillState) -> tuple[Codes, Codes, Flags]:
    """Who has answered since the policy last called this, their items, and who was right."""
    questions = state.asked.shape[1]
    if state.memory.get("questions read", 0) == questions:
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, bool)
    state.memory["questions read"] = questions
    item = state.asked[:, -1]
    (who,) = (item != DONE).nonzero()
    return who, item[who].astype(np.intp), state.correct[:, -1][who]


def lent(state: DrillState) -> DrillState:
    """A state as a plug-in gets it."""
    # The memory is the policy's own, and the session has lent the log once for all steps.
    copy = lend(replace(state, memory={}, earlier={}))
    return replace(copy, memory=state.memory, earlier=state.earlier)
