"""The drill world: its items and rules, and the classes that it draws."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PrivateAttr, model_validator

from edusim.core import limits
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import World, name_of
from edusim.core.errors import InputError
from edusim.core.specs import named, slot
from edusim.drills.items.bank import MOST_ITEMS, Bank
from edusim.drills.items.response import Items, Reals
from edusim.drills.items.skills import SkillMap, Skills, split
from edusim.drills.learning.calibration import Calibration, calibrate
from edusim.drills.learning.models import Counts, Learning
from edusim.drills.session.rules import Behaviour, Forgetting, Sessions, Stop
from edusim.drills.session.tracker import ItemRecord, from_earlier_class

_NOTABLE_OVERSHOOT = 0.01
_CURVE_POINTS = 200
_MOST_QUESTIONS = 100_000
_TRACE_CELLS = 3
_TRACE_STEPS = 10
"""A trace of practice takes so many array cells to keep, and so many steps to look at."""


@dataclass(frozen=True, eq=False)
class Material:
    """What is worked out once for a drill, and shared by all of its classes."""

    items: Items
    lectures: list[range]
    """The items of each lecture."""
    skills: SkillMap
    reserved: Codes
    """The items whose unseen twins test transfer."""
    calibration: Calibration
    notes: list[str]
    """How the items' file was read."""

    @property
    def skill(self) -> Codes:
        """The skill that each item needs."""
        return self.skills.true


class Drill(World):
    """Learners answer items that a policy chooses, and may learn from them.

    An answer is right with the chance c + (1 − c)/(1 + exp(−a·(θ − b))). θ is the learner's
    ability, plus the skill gained so far, plus their memory of that very item.
    """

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
    pass_grade: float = Field(5.0, gt=0, le=10, description="The grade that passes.")
    _material: Material = PrivateAttr()

    @model_validator(mode="after")
    def _prepare(self) -> Self:
        try:
            items, named_skills, notes = self.items.read()
        except InputError as error:
            raise InputError(f"items: {error}") from None
        self._require_room_for(len(items))
        lectures = split(len(items), self.lectures)
        try:
            skills = self.skills.map_of(items, named_skills, lectures, self.learning.skills)
        except InputError as error:
            raise InputError(f"skills: {error}") from None
        self._material = Material(
            items=items,
            lectures=lectures,
            skills=skills,
            reserved=_spread_over(items, skills, self.reserved),
            calibration=calibrate(self, items[: lectures[0].stop], skills),
            notes=notes,
        )
        return self

    def _require_room_for(self, items: int) -> None:
        limits.require_within(items, MOST_ITEMS, "items")
        questions = self.most_questions
        limits.require_within(questions, _MOST_QUESTIONS, "questions for a learner")
        traces = questions if self.learning.keeps_traces else 0
        widest = max(items, questions + _TRACE_CELLS * traces)
        limits.require_within(self.learners * widest, limits.ARRAY_CELLS, "array cells in a draw")
        # At each question a policy may weigh every item, and the grade every answer of the session.
        steps = self.learners * questions * (items + self.stop.after + _TRACE_STEPS * traces)
        limits.require_within(steps, limits.DRILL_WORK, "steps of work in a draw")
        if self.lectures > items:
            raise InputError(f"{self.lectures} lectures need more than {items} items.")

    @property
    def most_questions(self) -> int:
        """How many questions a learner can be asked in all."""
        return self.lectures * self.sessions.count * self.stop.after

    @property
    def fading(self) -> Forgetting | None:
        """The forgetting in force."""
        return self.forgetting or (Forgetting() if self.sessions.count > 1 else None)

    def novelty(self, times: Counts) -> Floats:
        """The share of its gain in skill that an item gives after it was seen so many times."""
        return ((1 - self.repeat_decay) ** np.arange(times.max() + 1.0))[times.astype(np.intp)]

    @property
    def material(self) -> Material:
        """The items, and all that follows from them."""
        return self._material

    def notes(self) -> list[str]:
        """How the items were read, and whether calibration fell short."""
        notes = list(self.material.notes)
        overshoot = self.material.calibration.overshoot
        if not abs(overshoot) < _NOTABLE_OVERSHOOT:
            notes.append(
                f"{name_of(self.learning)} cannot follow flat's curve here: its share of right "
                f"answers ends {overshoot:+.2f} from it. Models of learning then differ in how "
                "much is learned, too."
            )
        return notes

    def draw(self, rng: Generator) -> "EnrolledClass":
        """A class that is about to drill."""
        return EnrolledClass(
            world=self,
            luck_seed=int(rng.integers(2**63)),
            ability=self.ability_sd * rng.standard_normal(self.learners),
            guessing=rng.random(self.learners) < self.behaviour.guessers,
            item_record=from_earlier_class(
                self.material.items, self.earlier_answers, self.ability_sd, rng
            ),
        )


class Scores(NamedTuple):
    """Each learner's true expected share of right answers."""

    bank: Reals
    reserved: Reals


@dataclass(frozen=True, eq=False)
class EnrolledClass:
    """One draw of a drill: a class before its first question. Every policy meets it afresh."""

    world: Drill
    ability: Floats
    guessing: Flags
    """Who only guesses."""
    item_record: ItemRecord
    """What the system knows of the items from an earlier class."""
    luck_seed: int
    """Replays the learners' luck for every policy."""

    @cached_property
    def starting_scores(self) -> Scores:
        """The scores before any practice, read off a curve over ability."""
        material = self.world.material
        grid = np.linspace(self.ability.min(), self.ability.max(), _CURVE_POINTS)
        chances = material.items.chance(grid[:, None])
        return Scores(
            bank=np.interp(self.ability, grid, chances.mean(axis=1)),
            reserved=np.interp(self.ability, grid, chances[:, material.reserved].mean(axis=1)),
        )


def _spread_over(items: Items, skills: SkillMap, count: int) -> Codes:
    """Some items, evenly over the declared skills, and over difficulty."""
    places = (np.arange(count) + 0.5) * len(items) / count
    order = np.lexsort((items.b, skills.true)) if skills.are_declared else items.b.argsort()
    return order[places.astype(int)]
