"""What an allocation policy sees, and what it is."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Component
from edusim.core.functions import Function
from edusim.core.specs import slot
from edusim.drills.items import Items


@dataclass(frozen=True, eq=False)
class DrillState:
    """What a real system knows before a question, read-only and with a row a learner."""

    learners: int
    items: int
    current: range
    """The items of the present lecture. Those of earlier lectures come before them."""
    step: int
    """How many questions of this lecture have been asked."""
    asked: NDArray[np.int32]
    """Learners × questions so far: the item, or −1 after a learner has stopped."""
    correct: Flags
    seen: NDArray[np.uint8]
    """Learners × items: the times asked, up to 255."""
    active: Flags
    grade: Floats
    ability: Floats
    """Estimated from the learner's answers."""
    bank: Items
    """The items as the system believes them to be, with their `chance` and `information`."""
    wrong_share: Floats
    """Of each item's answers, or ½ until it has more than five."""
    memory: dict[Any, Any]
    """The policy's own, fresh in each replicate."""

    @property
    def difficulty(self) -> Floats:
        """Each item's, in log-odds, estimated from all answers so far."""
        return self.bank.b


class Policy(Component):
    """Chooses each learner's next item."""

    role = "policy"

    grading: Annotated[Any, slot("grading")] = Field(
        "tutor-web", description="How answers make the grade."
    )

    @abstractmethod
    def __call__(self, state: DrillState, rng: Generator) -> Codes:
        """One item for each learner, stopped ones included."""


class FunctionPolicy(Function, Policy):
    """A plain function as a policy."""

    role = "policy"
    takes = ("state", "rng")


AnyPolicy = Annotated[Any, slot("policy")]
