"""What worlds of several experiments, and with a remnant, share."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core import limits
from edusim.core.arrays import Floats
from edusim.core.components import Parameters, World
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.truth import Truth
from edusim.effects.worlds.selection import correlated

_FEWEST_STUDENTS = 4


class Remnant(Parameters):
    """Untreated students from outside the experiment, with the same prior columns."""

    students: int = Field(
        0,
        ge=0,
        le=limits.STUDENTS,
        title="Students from outside the experiment",
        description="Untreated students, such as those of past years, from whom a method can "
        "learn to predict scores. They are called the remnant. 0 means none.",
    )
    agreement: float = Field(
        1.0,
        ge=-1,
        le=1,
        title="How alike the outside students are",
        description="How their earlier grades relate to their outcome: at 1 as in the experiment, "
        "at 0 not at all, and at −1 in reverse.",
    )
    shift: float = Field(
        0.0,
        title="How much higher the outside students' grades are",
        description="How much higher their earlier grades stand than those in the experiment, in "
        "standard deviations (SDs) of those grades.",
    )

    def differing(self, cohort: Cohort, rng: Generator) -> Cohort:
        """An untreated `cohort` as a remnant, with its priors changed by the use of `rng`."""
        prior = cohort.prior
        if self.agreement != 1 or self.shift:
            centre = np.nanmean(prior, axis=0)
            own = prior - centre
            mixed = correlated(own, rng.permutation(own), self.agreement)
            prior = centre + mixed + self.shift * np.nanstd(prior, axis=0)
        return replace(cohort, prior=prior, treated=np.zeros(len(cohort), bool), probability=None)


class Family(World):
    """A world that can draw several experiments, whose mean effects differ."""

    students: int
    effect: float
    experiments: int = Field(
        1,
        ge=1,
        le=limits.STUDIES,
        title="Number of experiments",
        description="How many experiments, or terms of a course, one study holds.",
    )
    sizes: tuple[int, ...] = Field(
        (),
        title="Students in each experiment",
        description="The experiments take these sizes in turn. By default, each has the number in "
        "`students`.",
    )
    effect_between: float = Field(
        0.0,
        ge=0,
        title="How much the effect differs between experiments",
        description="The standard deviation (SD) of the experiments' true effects, in the "
        "effect's own unit.",
    )
    outlier: float = Field(
        0.0,
        title="Extra effect in one odd experiment",
        description="This is added to the effect of the first experiment alone.",
    )
    remnant: Remnant = Field(
        Remnant(),
        title="Outside students",
        description="Untreated students from outside the experiment, such as those of past years.",
    )

    def each_size(self) -> list[int]:
        """How many students each experiment has."""
        sizes = self.sizes or (self.students,)
        return [sizes[k % len(sizes)] for k in range(self.experiments)]

    def each_effect(self, rng: Generator) -> Floats:
        """Each experiment's mean effect, drawn with `rng`."""
        effects = self.effect + self.effect_between * rng.standard_normal(self.experiments)
        effects[0] += self.outlier
        return effects

    def require_room(self, columns: int) -> None:
        """Refuse sizes that are too small, or too large with so many `columns` a student."""
        if min(self.each_size()) < _FEWEST_STUDENTS:
            raise InputError(f"sizes: an experiment needs at least {_FEWEST_STUDENTS} students.")
        if len(self.sizes) > 1 and self.experiments == 1:
            raise InputError("sizes: say how many experiments there are, in experiments.")
        total = sum(self.each_size()) + self.remnant.students
        limits.require_within(total, limits.STUDENTS, "students in a draw")
        limits.require_within(total * columns, limits.ARRAY_CELLS, "array cells in a draw")


def joined(draws: list[tuple[Cohort, Truth]]) -> tuple[Cohort, Truth]:
    """The `draws` of several experiments as one cohort, each with clusters of its own."""
    cohorts, truths = zip(*draws, strict=True)
    cohort = replace(cohorts[0], **_stacked([vars(each) for each in cohorts]))
    truth = replace(truths[0], **_stacked([vars(each) for each in truths]))
    experiment = np.repeat(np.arange(len(draws)), [len(each) for each in cohorts])
    cluster = cohort.cluster
    if cluster is not None:
        cluster = cluster + experiment * (cluster.max() + 1)
    return replace(cohort, experiment=experiment, cluster=cluster), truth


def _stacked(parts: list[Any]) -> Any:
    """Like values as one: arrays end to end, also within dicts and tuples, and else the first."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate(parts)
    if isinstance(first, dict):
        return {key: _stacked([part[key] for part in parts]) for key in first}
    if isinstance(first, tuple):
        return tuple(_stacked(list(items)) for items in zip(*parts, strict=True))
    return first
