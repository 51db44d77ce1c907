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

    learners: int = Field(
        500,
        ge=2,
        le=limits.STUDENTS,
        title="Learners in the class",
        description="How many learners practise.",
    )
    ability_sd: float = Field(
        1.0,
        gt=0,
        le=5,
        title="How much learners differ in ability",
        description="The standard deviation (SD) of their ability, in log-odds. One more unit "
        "turns an even chance of a right answer into 73%.",
    )
    items: Bank = Field(
        Bank(),
        title="The bank of questions",
        description="A number of questions, a table of their parameters, or a CSV file with the "
        "columns a, b and c.",
    )
    lectures: int = Field(
        1,
        ge=1,
        le=100,
        title="Number of lectures",
        description="The questions are shared out among the lectures, in order.",
    )
    skills: Skills = Field(
        Skills(),
        title="Skills",
        description="A number of skills, or a table that also says which must be learned first.",
    )
    sessions: Sessions = Field(
        Sessions(),
        title="Practice sessions",
        description="A number of sessions, or a table that also gives the days between them.",
    )
    reserved: int = Field(
        20,
        ge=1,
        le=1000,
        title="Questions kept back for the test",
        description="These further questions are never asked in practice, so they test skill and "
        "not memory.",
    )
    learning: Annotated[Learning, slot("learning"), Field(title="Model of learning")] = named(
        "flat", "What a question teaches."
    )
    rate: float = Field(
        0.03,
        ge=0,
        le=2,
        title="How much a new question teaches",
        description="What it adds to the log-odds of a right answer, in the model where all "
        "questions teach alike (flat). Near an even chance, 0.04 is one percentage "
        "point.",
    )
    repeat_decay: float = Field(
        0.5,
        ge=0,
        le=1,
        title="How much less a repeated question teaches",
        description="Each repeat teaches this share less of the skill than the time before. At 1, "
        "a repeat teaches no skill.",
    )
    calibrated: bool = Field(
        True,
        title="Make all models of learning equally fast",
        description="With questions drawn at random (uniform), every model then gives the same "
        "learning curve as the one where all questions teach alike (flat).",
    )
    forgetting: Forgetting | None = Field(
        None,
        title="Forgetting",
        description="Let what was learned fade. Write {} for the defaults, which also apply "
        "whenever there are several sessions.",
    )
    behaviour: Behaviour = Field(
        Behaviour(),
        title="How learners behave",
        description="Who guesses, how long answers take, and who quits.",
    )
    stop: Stop = Field(
        Stop(after=30),
        title="When a session ends",
        description="By default, it ends after 30 questions.",
    )
    earlier_answers: int = Field(
        3000,
        ge=0,
        le=5_000_000,
        title="Answers on record from an earlier class",
        description="The system judges from these how hard each question is.",
    )
    true_items: bool = Field(
        False,
        title="Tell the system how hard each question truly is",
        description="The system, and so every policy, then knows the questions' true parameters "
        "and need not estimate them.",
    )
    first_tries_only: bool = Field(
        False,
        title="Judge learners by first tries only",
        description="The system's estimates then ignore repeats of a question, as in a test.",
    )
    pass_grade: float = Field(
        5.0, gt=0, le=10, title="Grade needed to pass", description="Grades run up to 10."
    )

    @property
    def most_questions(self) -> int:
        """How many questions a learner can be asked in all."""
        return self.lectures * self.sessions.count * self.stop.after

    @property
    def fading(self) -> Forgetting | None:
        """The forgetting in force."""
        return self.forgetting or (Forgetting() if self.sessions.count > 1 else None)
