"""Which skill each item needs, which skills build on others, and when one is mastered."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Parameters
from edusim.core.errors import InputError, require_known
from edusim.core.limits import require_within
from edusim.drills.items.response import Items, ranks

Names = NDArray[np.integer | np.str_]

MOST_SKILLS = 5000
_WIDEST_ABILITY = 100.0
_HALVINGS = 40


@dataclass(frozen=True, eq=False)
class SkillMap:
    """The skills of a drill's items."""

    true: Codes
    """The skill that each item needs. A model of learning may have skills that nobody declared."""
    shown: Codes
    """What policies are told: the declared skills, or else the lectures."""
    are_declared: bool
    names: Names
    """Of the true skills."""
    prerequisites: Flags
    """Shown skills × shown skills: whether the row's skill builds on the column's."""
    mastery: Floats
    """The ability from which each true skill is mastered."""
    unready: float

    def readiness(self, ability: Floats, learned: Floats, skill: Codes) -> Floats | float:
        """The share of the usual gain that each learner gets from practising their `skill`."""
        if not np.count_nonzero(self.prerequisites):
            return 1.0
        lacking = ability[:, None] + learned < self.mastery
        return np.where((self.prerequisites[skill] & lacking).any(axis=1), self.unready, 1.0)


class Counted(Parameters):
    """A table for which a bare value may stand."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_value(cls, given: object) -> object:
        if isinstance(given, Parameters):
            return given
        table = dict(given) if isinstance(given, Mapping) else {"kind": given}
        if "kind" in table:
            bare = table.pop("kind")
            is_table = isinstance(bare, str | Path) or hasattr(bare, "columns")
            table.setdefault("file" if is_table and "file" in cls.model_fields else "count", bare)
        return table


class Skills(Counted):
    """A count of skills, or a table. Each is learned apart from the others."""

    count: int | None = Field(
        None,
        ge=1,
        le=MOST_SKILLS,
        title="Number of skills",
        description="The questions are shared out among the skills, in order. By default they "
        "keep their own skills, or else each lecture has one.",
    )
    prerequisites: Literal["chain"] | tuple[tuple[int | str, int | str], ...] = Field(
        (),
        title="Which skills must come first",
        description='Pairs [earlier, later] of names, or of numbers from 0. With "chain", each '
        "skill needs the one before it.",
    )
    unready: float = Field(
        0.25,
        ge=0,
        le=1,
        title="Share learned when not yet ready for a skill",
        description="Until the skills that must come first are mastered, a question teaches only "
        "this share of what it otherwise would.",
    )
    mastered: float = Field(
        0.8,
        gt=0,
        lt=1,
        title="Share right that counts as mastering a skill",
        description="A learner has mastered a skill once they would truly get this share of new "
        "questions on it right.",
    )

    def map_of(
        self, items: Items, named: Names | None, lectures: list[range], per_lecture: int
    ) -> SkillMap:
        """The map of some items. `per_lecture` is the model's own number of skills."""
        are_declared = named is not None or self.count is not None
        if not are_declared:
            if self.prerequisites:
                raise InputError("prerequisites need a count, or items that name their skills.")
            shown = _owners(lectures)
            true = _by_difficulty(items, lectures, per_lecture)
            names: Names = np.arange(len(lectures) * per_lecture)
        else:
            names, true = self._declared(len(items), named)
            shown = true
        return SkillMap(
            true=true,
            shown=shown,
            are_declared=are_declared,
            names=names,
            prerequisites=self._matrix(names[: shown.max() + 1]),
            mastery=_ability_for(self.mastered, items, true, len(names)),
            unready=self.unready,
        )

    def _declared(self, items: int, named: Names | None) -> tuple[Names, Codes]:
        """The skills' names, and each item's skill. Numbers rise, and words keep their order."""
        if named is None:
            assert self.count is not None
            if self.count > items:
                raise InputError(f"{self.count} skills need more than {items} items.")
            return np.arange(self.count), _owners(split(items, self.count))
        names, first, skill = np.unique(named, return_index=True, return_inverse=True)
        require_within(len(names), MOST_SKILLS, "skills")
        if self.count not in (None, len(names)):
            raise InputError(f"the count is {self.count}, but the items name {len(names)}.")
        if names.dtype.kind == "U":
            return names[first.argsort()], ranks(first)[skill]
        return names, skill

    def _matrix(self, names: Names) -> Flags:
        if self.prerequisites == "chain":
            return np.eye(len(names), k=-1, dtype=bool)
        places = {str(name): place for place, name in enumerate(names)}
        needs = np.zeros((len(names), len(names)), bool)
        graph: TopologicalSorter[str] = TopologicalSorter()
        for pair in self.prerequisites:
            earlier, later = map(str, pair)
            require_known("skill", [earlier, later], places)
            needs[places[later], places[earlier]] = True
            graph.add(later, earlier)
        try:
            graph.prepare()
        except CycleError as error:
            circle = " before ".join(error.args[1])
            raise InputError(f"the prerequisites run in a circle: {circle}.") from None
        return needs


def split(items: int, parts: int) -> list[range]:
    """Items in their order, in parts of nearly equal size."""
    edges = np.linspace(0, items, parts + 1).round().astype(int).tolist()
    return [range(start, stop) for start, stop in pairwise(edges)]


def _owners(parts: list[range]) -> Codes:
    return np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _by_difficulty(items: Items, lectures: list[range], per_lecture: int) -> Codes:
    """Each lecture has skills of its own, which share its items equally by difficulty."""
    skills = []
    for number, lecture in enumerate(lectures):
        within_lecture = ranks(items.b[lecture]) * per_lecture // len(lecture)
        skills.append(number * per_lecture + within_lecture)
    return np.concatenate(skills)


def _ability_for(share: float, items: Items, skill: Codes, skills: int) -> Floats:
    """By bisection, the ability at which a share of each skill's items is answered rightly."""
    wanted = share * np.bincount(skill, minlength=skills)
    ability = np.zeros(skills)
    for step in _WIDEST_ABILITY / 2.0 ** np.arange(1, _HALVINGS):
        right = np.bincount(skill, items.chance(ability[skill]), skills)
        ability += np.where(right < wanted, step, -step)
    return ability
