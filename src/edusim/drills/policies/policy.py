"""What an allocation policy sees, and what it is."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Component, is_plug_in
from edusim.core.functions import Function
from edusim.core.lending import lend
from edusim.core.specs import named, slot
from edusim.drills.grading import Grading
from edusim.drills.items import Items, Reals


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
    """How many questions of this lecture have been asked."""
    asked: NDArray[np.int32]
    """Learners × questions so far: the item, or −1 after a learner has stopped."""
    correct: Flags
    """Learners × questions so far: whether the answer was right."""
    seen: NDArray[np.uint8]
    """Learners × items: the times asked, up to 255."""
    active: Flags
    """Who is still working on this lecture."""
    grade: Floats
    """Each learner's grade in this lecture so far, from 0 to 10."""
    ability: Floats
    """Each learner's ability, as estimated from their answers."""
    bank: Items
    """The items as the system believes them to be, with their `chance` and `information`."""
    wrong_share: Floats
    """The share of each item's answers that were wrong, or ½ until it has more than five."""
    memory: dict[Any, Any]
    """The policy's own, to write in. It is empty at the start of each replicate."""

    @property
    def difficulty(self) -> Reals:
        """Each item's difficulty in log-odds, estimated from all answers so far."""
        return self.bank.b


class Policy(Component):
    """Chooses each learner's next item."""

    role = "policy"

    grading: Annotated[Grading, slot("grading")] = named("tutor-web", "How answers make the grade.")

    @abstractmethod
    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        """One item for each learner, stopped ones included."""


class FunctionPolicy(Function, Policy):
    """A plain function as a policy."""

    role = "policy"
    takes = ("state", "rng")


AnyPolicy = Annotated[Policy, slot("policy")]


def choice_of(policy: Policy, state: DrillState, rng: Generator) -> Codes:
    """Ask a policy for each learner's next item."""
    if is_plug_in(policy):
        # The memory is the policy's own, so it is neither copied nor locked.
        lent = lend(replace(state, memory={}))
        state = replace(lent, memory=state.memory)
    return policy(state, rng)
