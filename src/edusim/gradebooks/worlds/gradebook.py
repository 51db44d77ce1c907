"""A real course, with its own groups' effect taken out and a known one put in."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, InstanceOf, PrivateAttr, ValidationInfo, model_validator
from scipy.special import ndtr

from edusim.core import limits
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import Overview, World
from edusim.core.errors import InputError
from edusim.core.sources import AnySource
from edusim.core.specs import Context
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.controls import normal_scores
from edusim.effects.truth import Truth
from edusim.effects.worlds.selection import correlated
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.reading.sections import with_sections
from edusim.gradebooks.worlds.course import RealCourse, Roster, arm_of
from edusim.gradebooks.worlds.likeness import likeness

_FEWEST_FOR_A_MODEL = 10


class Regrouping(World):
    """Assigns a real course's students anew. A subclass says where the course comes from."""

    effect: float = Field(0.3, description="Effect to inject, in SDs of the outcome.")
    assignment: Literal["random", "prior"] = Field(
        "prior", description="At random, or as the real groups depend on the prior grades."
    )
    hidden: float = Field(
        0.0,
        gt=-1,
        lt=1,
        description="Correlation of the choice with what prior grades miss of the outcome.",
    )
    students: int | None = Field(
        None,
        ge=4,
        le=limits.STUDENTS,
        description="A subsample of the class or, past its size, drawn ones. Default: everyone.",
    )
    drawn: bool = Field(
        False, description="Draw new students from a model of the course, at any size."
    )
    floor: float | None = Field(None, description="Lowest score. Default: the lowest seen.")
    ceiling: float | None = Field(None, description="Highest score. Default: the highest seen.")
    _real: RealCourse = PrivateAttr()

    @abstractmethod
    def real_course(self, context: Context) -> RealCourse:
        """Get the course. The `context` holds what other cells have read already."""

    @model_validator(mode="after")
    def _fits_the_course(self, info: ValidationInfo) -> Self:
        self._real = self.real_course(info.context or Context())
        outcome = self._real.cohort.outcome
        if self._is_drawn():
            if len(outcome) < _FEWEST_FOR_A_MODEL:
                raise InputError(
                    f"the gradebook has {len(outcome)} complete cases, and drawing new students "
                    f"takes {_FEWEST_FOR_A_MODEL}."
                )
            cells = (self.students or 0) * len(self._real.cohort.prior_names)
            limits.require_within(cells, limits.ARRAY_CELLS, "prior grades")
            _ = self._real.model  # fitted here, once, and not by each worker
        floor, ceiling = self._range()
        if floor > outcome.min() or ceiling < outcome.max():
            raise InputError("the gradebook has scores outside floor and ceiling.")
        return self

    def notes(self) -> list[str]:
        """Say what was done to the course, and what an audit cannot show."""
        floor, ceiling = self._range()
        notes = list(self._real.notes)
        if self._is_drawn():
            notes.append(
                f"Students are drawn from a model of the {len(self._real.cohort):,} real ones. "
                "Monte Carlo errors leave out how far that class may differ from the next."
            )
        return [
            *notes,
            f"Injected scores stay between {floor:g} and {ceiling:g}, so the true effect can be "
            "smaller than the one asked for.",
            "An audit cannot detect hidden selection in the real groups. Judge methods by bias "
            "and coverage; RMSE would reward shrinking a small effect.",
        ]

    def overview(self) -> Overview | None:
        """Real against drawn students, if any are drawn."""
        return likeness(self._real) if self._is_drawn() else None

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        """Form new groups with `rng`, and give the treated the effect."""
        course: Roster = self._real
        if self._is_drawn():
            # A smaller class is cut from a full one, so its sections thin out as real ones do.
            course = self._real.drawn(max(self.students or 0, len(course.cohort)), rng)
        treated, chance = self._assign(course, rng)
        untreated = np.clip(course.untreated, *self._range())
        boosted, mean_effect = self._inject(untreated, rng)
        outcome = np.where(treated, boosted, untreated)
        cohort = replace(course.cohort, outcome=outcome, treated=treated)
        if cohort.arm is not None:
            cohort = replace(cohort, arm=self._deal_arms(course, treated, rng))
        rows = np.sort(rng.permutation(len(cohort))[: self.students])
        truth = Truth(
            untreated=untreated[rows],
            treated=boosted[rows],
            chance=chance[rows],
            traits={"residual": course.residual[rows]},
            population={None: mean_effect},
            arms=dict.fromkeys(range(2, arm_of(course.cohort).max() + 1), boosted[rows]),
        )
        return cohort.take(rows), truth

    def _is_drawn(self) -> bool:
        return self.drawn or (self.students or 0) > len(self._real.cohort)

    def _assign(self, course: Roster, rng: Generator) -> tuple[Flags, Floats]:
        """Who is treated, and each student's chance of it."""
        chance = course.by_unit(course.chance)
        if self.assignment == "random":
            chance = course.share_treated()
        # Normal scores keep the share treated the same, however skewed the residuals are.
        unrecorded = normal_scores(course.by_unit(course.residual))
        luck = rng.standard_normal(len(chance))
        urge = correlated(unrecorded, luck, self.hidden)
        treated = ndtr(urge) > 1 - chance
        return treated[course.unit], chance[course.unit]

    def _deal_arms(self, course: Roster, treated: Flags, rng: Generator) -> Codes:
        """Deal the treated units to the arms, in the real shares. Every arm has the same effect."""
        real_arms = arm_of(course.cohort)[course.cohort.treated]
        units = rng.permutation(np.unique(course.unit[treated]))
        places = (np.arange(len(units)) + 0.5) * len(real_arms) / max(len(units), 1)
        arm = np.zeros(course.unit.max() + 1, np.intp)
        arm[units] = np.sort(real_arms)[places.astype(np.intp)]
        return arm[course.unit]

    def _inject(self, untreated: Floats, rng: Generator) -> tuple[Floats, float]:
        """Everyone's treated score, and the effect that is expected."""
        real = np.clip(self._real.untreated, *self._range())
        shift = self.effect * real.std(ddof=1)
        if not self._real.is_two_valued:
            gain = np.clip(real + shift, *self._range()) - real
            return np.clip(untreated + shift, *self._range()), float(gain.mean())
        goal = real.max() if shift > 0 else real.min()
        room = goal - real.mean()
        chance = min(1.0, shift / room)
        flipped = rng.random(len(untreated)) < chance
        return np.where(flipped, goal, untreated), float(chance * room)

    def _range(self) -> tuple[float, float]:
        outcome = self._real.cohort.outcome
        floor = outcome.min() if self.floor is None else self.floor
        ceiling = outcome.max() if self.ceiling is None else self.ceiling
        return floor, ceiling


class GradebookFile(Columns):
    """A gradebook, and which of its columns is what."""

    file: Annotated[AnySource, Field(description="The gradebook.")]

    def _key(self) -> tuple[int | str, ...]:
        """What is the same for all the cells that read the file alike."""
        given = [value for name, value in self if name in GradebookFile.model_fields]
        # A DataFrame's text leaves rows out, so it goes by its identity.
        return tuple(id(each) if hasattr(each, "columns") else str(each) for each in given)


class Gradebook(Regrouping, GradebookFile):
    """A real course's students, assigned anew, with a known effect injected.

    ANCOVA's estimate for the real groups is taken out first. This shows what a method does to a
    known effect on this course. It cannot detect hidden selection in the real groups: `hidden` is
    a what-if. Past the real size, new students are drawn from a model of the course.
    """

    def real_course(self, context: Context) -> RealCourse:
        """Read the file, once for all the cells that share a `context`."""
        key = self._key()
        if key not in context.cache:
            reading = with_sections(read_cohort(self.file, self), self)
            context.cache[key] = RealCourse.of(reading.cohort, reading.notes)
        return context.cache[key]


class CourseAtHand(Regrouping):
    """The gradebook world, for a course that an analysis has read and prepared already."""

    course: InstanceOf[RealCourse]

    def real_course(self, context: Context) -> RealCourse:
        """Give the course that it holds, whatever the `context`."""
        return self.course
