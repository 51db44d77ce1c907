"""A real course, with its own groups' effect taken out and a known one put in."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, InstanceOf, PrivateAttr, ValidationInfo, model_validator
from scipy.special import ndtr, ndtri

from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.components import World
from edusim.core.errors import InputError, listing
from edusim.core.sources import AnySource
from edusim.core.specs import Context
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import require_two_groups, without_gaps
from edusim.effects.estimators.blocks import block_means
from edusim.effects.estimators.propensity import fitted_chance
from edusim.effects.estimators.robust import regress
from edusim.effects.truth import Truth
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.reading.sections import with_sections
from edusim.predictors.linear import ridge


@dataclass(frozen=True, kw_only=True, eq=False)
class RealCourse:
    """What is worked out once from a real course."""

    cohort: Cohort
    untreated: Floats
    """Each student's score, with the real groups' estimated effect taken out."""
    residual: Floats
    """What the priors miss of that score."""
    chance: Floats
    """Each student's chance of having been treated, given the priors and any block."""
    unit: Codes
    """What is assigned as a whole: each student's cluster, or else the student."""
    is_two_valued: bool
    notes: list[str]

    @classmethod
    def of(cls, cohort: Cohort, earlier_notes: Sequence[str] = ()) -> Self:
        """Study a `cohort`. The `earlier_notes` say how it was read."""
        prior = without_gaps(cohort.prior)
        require_two_groups(cohort)
        notes = list(earlier_notes)
        is_two_valued = len(np.unique(cohort.outcome)) == 2
        if is_two_valued:
            untreated = cohort.outcome
            notes.append("The outcome has two values, so an effect flips some.")
        else:
            arm = _arm(cohort)
            effects = [_ancova(cohort.contrast(number)) for number in range(1, arm.max() + 1)]
            untreated = cohort.outcome - np.array([0, *effects])[arm]
            taken_out = listing(f"{effect:.3g}" for effect in effects)
            notes.append(f"The real groups' ANCOVA estimate, {taken_out}, was taken out.")
        unit: Codes = np.arange(len(cohort))
        if cohort.cluster is not None:
            unit = cohort.cluster
            notes.append("Whole clusters are assigned together, as the real groups were.")
        if cohort.block is not None:
            notes.append("Each section keeps its own chance of treatment.")
        return cls(
            cohort=cohort,
            untreated=untreated,
            residual=untreated - ridge(prior, untreated).predict(prior),
            chance=fitted_chance(prior, cohort.treated, cohort.block),
            unit=unit,
            is_two_valued=is_two_valued,
            notes=notes,
        )

    def by_unit(self, values: Floats | Flags) -> Floats:
        """Average the students' `values` within each unit."""
        return np.bincount(self.unit, values) / np.bincount(self.unit)

    def share_treated(self) -> Floats:
        """For each unit, the share of units that were treated in its block, or else in all."""
        treated = self.by_unit(self.cohort.treated)
        block = np.zeros(len(treated), np.intp)
        if self.cohort.block is not None:
            block[self.unit] = self.cohort.block
        return block_means(treated, block)


def _arm(cohort: Cohort) -> Codes:
    return cohort.treated.astype(np.intp) if cohort.arm is None else cohort.arm


def _ancova(cohort: Cohort) -> float:
    prior = without_gaps(cohort.prior)
    return regress(cohort.outcome, cohort.treated, prior, None, cohort.block).value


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
        None, ge=4, description="Subsample to this size, without replacement. Default: everyone."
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
        if self.students and self.students > len(outcome):
            raise InputError(
                f"students is {self.students}, but the gradebook has {len(outcome)} complete "
                "cases, and a repeated student would leak between folds."
            )
        floor, ceiling = self._range()
        if floor > outcome.min() or ceiling < outcome.max():
            raise InputError("the gradebook has scores outside floor and ceiling.")
        return self

    def notes(self) -> list[str]:
        """Say what was done to the course, and what an audit cannot show."""
        floor, ceiling = self._range()
        return [
            *self._real.notes,
            f"Injected scores stay between {floor:g} and {ceiling:g}, so the true effect can be "
            "smaller than the one asked for.",
            "An audit cannot detect hidden selection in the real groups. Judge methods by bias "
            "and coverage; RMSE would reward shrinking a small effect.",
        ]

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        """Form new groups with `rng`, and give the treated the effect."""
        real = self._real
        treated, chance = self._assign(rng)
        untreated = np.clip(real.untreated, *self._range())
        boosted, mean_effect = self._inject(untreated, rng)
        outcome = np.where(treated, boosted, untreated)
        cohort = replace(real.cohort, outcome=outcome, treated=treated)
        if cohort.arm is not None:
            cohort = replace(cohort, arm=self._deal_arms(treated, rng))
        rows = np.sort(rng.permutation(len(cohort))[: self.students])
        truth = Truth(
            untreated=untreated[rows],
            treated=boosted[rows],
            chance=chance[rows],
            traits={"residual": real.residual[rows]},
            population={None: mean_effect},
            arms=dict.fromkeys(range(2, _arm(real.cohort).max() + 1), boosted[rows]),
        )
        return cohort.take(rows), truth

    def _assign(self, rng: Generator) -> tuple[Flags, Floats]:
        """Who is treated, and each student's chance of it."""
        real = self._real
        chance = real.by_unit(real.chance)
        if self.assignment == "random":
            chance = real.share_treated()
        # Normal scores keep the share treated the same, however skewed the residuals are.
        unrecorded = _normal_scores(real.by_unit(real.residual))
        luck = rng.standard_normal(len(chance))
        urge = self.hidden * unrecorded + np.sqrt(1 - self.hidden**2) * luck
        treated = ndtr(urge) > 1 - chance
        return treated[real.unit], chance[real.unit]

    def _deal_arms(self, treated: Flags, rng: Generator) -> Codes:
        """Deal the treated units to the arms, in the real shares. Every arm has the same effect."""
        real = self._real
        real_arms = _arm(real.cohort)[real.cohort.treated]
        units = rng.permutation(np.unique(real.unit[treated]))
        places = (np.arange(len(units)) + 0.5) * len(real_arms) / max(len(units), 1)
        arm = np.zeros(real.unit.max() + 1, np.intp)
        arm[units] = np.sort(real_arms)[places.astype(np.intp)]
        return arm[real.unit]

    def _inject(self, untreated: Floats, rng: Generator) -> tuple[Floats, float]:
        """Everyone's treated score, and the effect that is expected."""
        shift = self.effect * untreated.std(ddof=1)
        if not self._real.is_two_valued:
            boosted = np.clip(untreated + shift, *self._range())
            return boosted, float(np.mean(boosted - untreated))
        goal = untreated.max() if shift > 0 else untreated.min()
        room = goal - untreated.mean()
        chance = min(1.0, shift / room)
        flipped = rng.random(len(untreated)) < chance
        return np.where(flipped, goal, untreated), float(chance * room)

    def _range(self) -> tuple[float, float]:
        outcome = self._real.cohort.outcome
        floor = outcome.min() if self.floor is None else self.floor
        ceiling = outcome.max() if self.ceiling is None else self.ceiling
        return floor, ceiling


def _normal_scores(values: Floats) -> Floats:
    """Each value's rank as a normal quantile. Ties share their middle rank."""
    _, place, ties = np.unique(values, return_inverse=True, return_counts=True)
    middle_ranks = np.cumsum(ties) - ties / 2
    return ndtri(middle_ranks[place] / len(values))


class _GradebookFile(Columns):
    """A gradebook, and which of its columns is what."""

    file: Annotated[AnySource, Field(description="The gradebook.")]


class Gradebook(Regrouping, _GradebookFile):
    """A real course's students, assigned anew, with a known effect injected.

    ANCOVA's estimate for the real groups is taken out first. This shows what a method does to a
    known effect on this course. It cannot detect hidden selection in the real groups: `hidden` is
    a what-if.
    """

    def real_course(self, context: Context) -> RealCourse:
        """Read the file, once for all the cells that share a `context`."""
        given = [value for name, value in self if name in _GradebookFile.model_fields]
        # A DataFrame's text leaves rows out, so it goes by its identity.
        key = tuple(id(each) if hasattr(each, "columns") else str(each) for each in given)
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
