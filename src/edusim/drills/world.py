"""The drill world: what follows from its design, and the classes that it draws."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import PrivateAttr, model_validator

from edusim.core import limits
from edusim.core.arrays import Codes, Columns, Flags, Floats
from edusim.core.components import name_of
from edusim.core.errors import InputError
from edusim.drills.design import DrillDesign
from edusim.drills.items.bank import MOST_ITEMS
from edusim.drills.items.response import Items, Reals
from edusim.drills.items.skills import SkillMap, split
from edusim.drills.learning.calibration import Calibration, calibrate
from edusim.drills.session.tracker import ItemRecord, earlier_log, record_from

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


class Drill(DrillDesign):
    """Learners answer items that a policy chooses, and may learn from them.

    An answer is right with the chance c + (1 − c)/(1 + exp(−a·(θ − b))). θ is the learner's
    ability, plus the skill gained so far, plus their memory of that very item.
    """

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
        widest = max(items * self.learning.cells_an_item, questions + _TRACE_CELLS * traces)
        limits.require_within(self.learners * widest, limits.ARRAY_CELLS, "array cells in a draw")
        # At each question a policy may weigh every item, and the grade every answer of the session.
        steps = self.learners * questions * (items + self.stop.after + _TRACE_STEPS * traces)
        limits.require_within(steps, limits.DRILL_WORK, "steps of work in a draw")
        if self.lectures > items:
            raise InputError(f"{self.lectures} lectures need more than {items} items.")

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
            earlier=earlier_log(self.material.items, self.earlier_answers, self.ability_sd, rng),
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
    earlier: Columns
    """The log of an earlier class, which the system has."""
    luck_seed: int
    """Replays the learners' luck for every policy."""

    @cached_property
    def item_record(self) -> ItemRecord:
        """What the system knows of the items from the earlier class."""
        return record_from(self.earlier, len(self.world.material.items))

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
