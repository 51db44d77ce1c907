"""Everything that defines a drill, but for its policy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PrivateAttr, model_validator
from scipy.special import ndtri

from edusim.core import limits
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters, name_of
from edusim.core.errors import InputError
from edusim.core.specs import slot
from edusim.drills.calibration import calibrated_rates
from edusim.drills.items import MOST_ITEMS, Bank, Items
from edusim.drills.rules import Behaviour, Forgetting, Stop
from edusim.drills.system import Knowledge, from_earlier_class


@dataclass(frozen=True, eq=False)
class Material:
    """What is worked out once for a setting."""

    items: Items
    lectures: list[range]
    skill: Codes
    """The skill that each item needs."""
    reserved: Codes
    """The items whose unseen twins test transfer."""
    rates: Floats
    off_the_curve: float
    """How far calibration ends from flat's share of right answers."""


class Setting(Parameters):
    learners: int = Field(500, ge=2, le=limits.STUDENTS, description="Learners in the class.")
    ability_sd: float = Field(1.0, gt=0, le=5, description="SD of their ability, in log-odds.")
    items: Bank = Field(Bank(), description="A count, a table of parameters, or a CSV of a, b, c.")
    lectures: int = Field(1, ge=1, le=100, description="Lectures that share the items, in order.")
    reserved: int = Field(
        20, ge=1, le=1000, description="Further items, which no policy can serve."
    )
    learning: Annotated[Any, slot("learning")] = Field(
        "flat", description="What a question teaches."
    )
    rate: float = Field(0.03, ge=0, le=2, description="Log-odds that a question adds under flat.")
    calibrated: bool = Field(True, description="Give every model flat's curve under uniform.")
    forgetting: Forgetting | None = Field(None, description="Let gains fade; {} for the defaults.")
    behaviour: Behaviour = Field(Behaviour(), description="Guessing, time and quitting.")
    stop: Stop = Field(Stop(after=30), description="When a lecture ends. Default: after 30.")
    earlier_answers: int = Field(
        3000, ge=0, le=5_000_000, description="Size of the earlier class's log that the system has."
    )
    true_items: bool = Field(
        False, description="Tell the system, and so every policy, the true items."
    )
    pass_grade: float = Field(5.0, gt=0, le=10, description="The grade that passes.")
    _material: Material = PrivateAttr()
    _item_notes: list[str] = PrivateAttr()

    @model_validator(mode="after")
    def _prepare(self) -> Self:
        try:
            items, self._item_notes = self.items.read()
        except InputError as error:
            raise InputError(f"items: {error}") from None
        limits.require_within(len(items), MOST_ITEMS, "items")
        widest = max(len(items), self.lectures * self.stop.after)
        limits.require_within(self.learners * widest, limits.ARRAY_CELLS, "array cells in a draw")
        if self.lectures > len(items):
            raise InputError(f"{self.lectures} lectures need more than {len(items)} items.")
        ends = np.linspace(0, len(items), self.lectures + 1).round().astype(int).tolist()
        lectures, parts = list(map(range, ends, ends[1:])), self.learning.skills
        skill = np.concatenate(
            [
                k * parts + items.b[each].argsort().argsort() * parts // len(each)
                for k, each in enumerate(lectures)
            ]
        )
        reserved = items.b.argsort()[
            ((np.arange(self.reserved) + 0.5) * len(items) / self.reserved).astype(int)
        ]
        rates, missed = np.full(self.stop.after, self.rate), 0.0
        if self.calibrated:
            first, abilities = lectures[0], self.ability_sd * ndtri((np.arange(999) + 0.5) / 999)
            rates, missed = calibrated_rates(
                self.learning, items[first], skill[first], abilities, self.rate, len(rates)
            )
        self._material = Material(items, lectures, skill, reserved, rates, missed)
        return self

    @property
    def material(self) -> Material:
        return self._material

    def notes(self) -> list[str]:
        if abs(missed := self.material.off_the_curve) < 0.01:
            return [*self._item_notes]
        return [
            *self._item_notes,
            f"{name_of(getattr(self.learning, 'function', self.learning))} cannot follow flat's "
            f"curve here: its share of right answers ends {missed:+.2f} from it. Models of "
            "learning then differ in how much is learned, too.",
        ]

    def enrol(self, rng: Generator) -> "Class":
        seed, ability = (
            int(rng.integers(2**63)),
            self.ability_sd * rng.standard_normal(self.learners),
        )
        guessing = rng.random(self.learners) < self.behaviour.guessers
        known = from_earlier_class(self.material.items, self.earlier_answers, self.ability_sd, rng)
        return Class(self, ability, guessing, known, seed)


@dataclass(frozen=True, eq=False)
class Class:
    """One draw: the learners, and a seed for their luck, which is replayed for every policy."""

    setting: Setting
    ability: Floats
    guessing: Flags
    known: Knowledge
    seed: int

    @cached_property
    def before(self) -> Floats:
        """Each learner's expected score at the start: on the bank, and on the reserved items."""
        material, grid = (
            self.setting.material,
            np.linspace(self.ability.min(), self.ability.max(), 200),
        )
        chances = material.items.chance(grid[:, None])
        curves = chances.mean(axis=1), chances[:, material.reserved].mean(axis=1)
        return np.array([np.interp(self.ability, grid, curve) for curve in curves])
