"""A real course, with its own groups' effect taken out and a known one put in."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator
from scipy.special import ndtr, ndtri

from edusim.core.arrays import Flags, Floats
from edusim.core.components import World
from edusim.core.errors import InputError
from edusim.core.sources import AnySource
from edusim.core.specs import Context
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import require_two_groups, without_gaps
from edusim.effects.estimators.propensity import propensity
from edusim.effects.estimators.robust import regress
from edusim.effects.truth import Truth
from edusim.gradebooks.reading.columns import Columns
from edusim.gradebooks.reading.gradebook import read_cohort
from edusim.gradebooks.reading.sections import assigned_whole, with_sections
from edusim.predictors.linear import ridge


@dataclass(frozen=True)
class _Class:
    """What is worked out once from the real course."""

    cohort: Cohort
    untreated: Floats
    chance: Floats
    residual: Floats
    by_cluster: bool
    two_valued: bool
    notes: list[str]


class Gradebook(World, Columns):
    """A real course's students, assigned anew, with a known effect injected.

    ANCOVA's estimate for the real groups is taken out first. This shows what a method does to a
    known effect on this course. It cannot detect hidden selection in the real groups: `hidden` is
    a what-if.
    """

    file: Annotated[AnySource, Field(description="The gradebook.")]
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
    _class: _Class = PrivateAttr()

    @model_validator(mode="after")
    def _read(self, info: ValidationInfo) -> Self:
        cache = (info.context or Context()).cache
        parts = (getattr(self, name) for name in ("file", *Columns.model_fields))
        key = tuple(id(each) if hasattr(each, "columns") else str(each) for each in parts)
        if key not in cache:
            reading = with_sections(read_cohort(self.file, self))
            cache[key] = _study_class(reading.cohort, reading.notes)
        self._class = cache[key]
        outcome = self._class.cohort.outcome
        if self.students and self.students > len(outcome):
            raise InputError(
                f"students is {self.students}, but the gradebook has {len(outcome)} complete "
                "cases, and a repeated student would leak between folds."
            )
        floor, ceiling = self._range()
        if floor > outcome.min() or ceiling < outcome.max():
            raise InputError("the gradebook has scores outside floor and ceiling.")
        return self

    @classmethod
    def of(cls, cohort: Cohort, randomised: bool) -> "Gradebook":
        """For a course that has been read already."""
        unnamed: Any = dict.fromkeys(("file", "outcome", "group"), "")
        world = cls.model_construct(assignment="random" if randomised else "prior", **unnamed)
        world._class = _study_class(cohort, [])
        return world

    def notes(self) -> list[str]:
        floor, ceiling = self._range()
        return [
            *self._class.notes,
            f"Injected scores stay between {floor:g} and {ceiling:g}, so the true effect can be "
            "smaller than the one asked for.",
            "An audit cannot detect hidden selection in the real groups. Judge methods by bias "
            "and coverage; RMSE would reward shrinking a small effect.",
        ]

    def draw(self, rng: Generator) -> tuple[Cohort, Truth]:
        real = self._class
        treated, chance = self._assign(rng)
        untreated = np.clip(real.untreated, *self._range())
        boosted, mean_effect = self._inject(untreated, rng)
        cohort = replace(
            real.cohort, outcome=np.where(treated, boosted, untreated), treated=treated
        )
        rows = np.sort(rng.permutation(len(cohort))[: self.students])
        traits = {"residual": real.residual[rows]}
        population: Any = {None: mean_effect}
        truth = Truth(untreated[rows], boosted[rows], chance[rows], traits, population=population)
        return cohort.take(rows), truth

    def _inject(self, untreated: Floats, rng: Generator) -> tuple[Floats, float]:
        """Everyone's treated score, and the effect that is expected."""
        shift = self.effect * untreated.std(ddof=1)
        if not self._class.two_valued:
            boosted = np.clip(untreated + shift, *self._range())
            return boosted, float(np.mean(boosted - untreated))
        goal = untreated.max() if shift > 0 else untreated.min()
        chance = min(1.0, shift / (room := goal - untreated.mean()))
        return np.where(rng.random(len(untreated)) < chance, goal, untreated), float(chance * room)

    def _assign(self, rng: Generator) -> tuple[Flags, Floats]:
        real, cluster = self._class, self._class.cohort.cluster
        unit = cluster if real.by_cluster and cluster is not None else np.arange(len(real.cohort))
        size = np.bincount(unit)
        chance = np.bincount(unit, real.chance) / size
        if self.assignment == "random":
            chance[:] = np.mean(np.bincount(unit, real.cohort.treated) / size)
        # Normal scores keep the share treated the same, however skewed the residuals are.
        _, place, ties = np.unique(
            np.bincount(unit, real.residual) / size, return_inverse=True, return_counts=True
        )
        hidden = ndtri((np.cumsum(ties) - ties / 2)[place] / len(size))
        urge = self.hidden * hidden + np.sqrt(1 - self.hidden**2) * rng.standard_normal(len(size))
        return (ndtr(urge) > 1 - chance)[unit], chance[unit]

    def _range(self) -> tuple[float, float]:
        outcome = self._class.cohort.outcome
        return (
            outcome.min() if self.floor is None else self.floor,
            outcome.max() if self.ceiling is None else self.ceiling,
        )


def _study_class(cohort: Cohort, notes: list[str]) -> _Class:
    prior = without_gaps(cohort.prior)
    require_two_groups(cohort)
    if two_valued := len(np.unique(cohort.outcome)) == 2:
        untreated, note = cohort.outcome, "The outcome has two values, so an effect flips some."
    else:
        real_effect = regress(cohort.outcome, cohort.treated, prior).value
        untreated = cohort.outcome - real_effect * cohort.treated
        note = f"The real groups' ANCOVA estimate, {real_effect:.3g}, was taken out."
    residual = untreated - ridge(prior, untreated).predict(prior)
    by_cluster = cohort.cluster is not None and assigned_whole(cohort.cluster, cohort.treated)
    notes = [*notes, note]
    if by_cluster:
        notes.append("Whole clusters are assigned together, as the real groups were.")
    chance = propensity(prior, cohort.treated)(prior)
    return _Class(cohort, untreated, chance, residual, by_cluster, two_valued, notes)
