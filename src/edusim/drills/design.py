"""The parameters of a drill."""

from typing import Annotated, ClassVar

from pydantic import Field

from edusim.core import limits
from edusim.core.components import World
from edusim.core.specs import named, slot
from edusim.drills.items.bank import Bank
from edusim.drills.items.skills import Skills
from edusim.drills.learning.models import Learning
from edusim.drills.session.rules import Behaviour, Forgetting, Sessions, Stop


class DrillDesign(World):
    """All that a scenario says of a drill, before its items are read and its rates calibrated."""

    task: ClassVar[str] = "drill"

    learners: int = Field(500, ge=2, le=limits.STUDENTS, description="Learners in the class.")
    ability_sd: float = Field(1.0, gt=0, le=5, description="SD of their ability, in log-odds.")
    items: Bank = Field(Bank(), description="A count, a table of parameters, or a CSV of a, b, c.")
    lectures: int = Field(1, ge=1, le=100, description="Lectures that share the items, in order.")
    skills: Skills = Field(Skills(), description="A count, or a table with prerequisites.")
    sessions: Sessions = Field(Sessions(), description="A count, or a table with the days between.")
    reserved: int = Field(
        20, ge=1, le=1000, description="Further items, which no policy can serve."
    )
    learning: Annotated[Learning, slot("learning")] = named("flat", "What a question teaches.")
    rate: float = Field(0.03, ge=0, le=2, description="Log-odds that a new item adds under flat.")
    repeat_decay: float = Field(
        0.5, ge=0, le=1, description="Each repeat of an item teaches this share less of the skill."
    )
    calibrated: bool = Field(True, description="Give every model flat's curve under uniform.")
    forgetting: Forgetting | None = Field(
        None, description="Let gains fade; {} for the defaults, which several sessions imply."
    )
    behaviour: Behaviour = Field(Behaviour(), description="Guessing, time and quitting.")
    stop: Stop = Field(Stop(after=30), description="When a session ends. Default: after 30.")
    earlier_answers: int = Field(
        3000, ge=0, le=5_000_000, description="Size of the earlier class's log that the system has."
    )
    true_items: bool = Field(
        False, description="Tell the system, and so every policy, the true items."
    )
    first_tries_only: bool = Field(
        False, description="Let the system's estimates ignore repeats of an item, as in a test."
    )
    pass_grade: float = Field(5.0, gt=0, le=10, description="The grade that passes.")

    @property
    def most_questions(self) -> int:
        """How many questions a learner can be asked in all."""
        return self.lectures * self.sessions.count * self.stop.after

    @property
    def fading(self) -> Forgetting | None:
        """The forgetting in force."""
        return self.forgetting or (Forgetting() if self.sessions.count > 1 else None)
