"""The students whom the gradebook world assigns anew: real ones, or ones drawn like them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from edusim.core.algebra import least_squares
from edusim.core.arrays import Codes, Flags, Floats
from edusim.core.errors import listing
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.blocks import block_means, blocks_of, within_blocks
from edusim.effects.numerics.groups import require_two_groups, without_gaps
from edusim.effects.numerics.propensity import fitted_chance
from edusim.effects.numerics.robust import regress
from edusim.gradebooks.worlds.chain import Chain
from edusim.gradebooks.worlds.seats import Seats
from edusim.predictors.linear import Line, ridge

_NEVER = 1e-15


@dataclass(frozen=True, kw_only=True, eq=False)
class Roster:
    """Students who are ready to be assigned."""

    cohort: Cohort
    untreated: Floats
    """Each student's score, with the real groups' estimated effect taken out."""
    residual: Floats
    """What the priors miss of that score."""
    chance: Floats
    """Each student's chance of having been treated, given the priors and any block."""
    unit: Codes
    """What is assigned as a whole: each student's cluster, or else the student."""

    def by_unit(self, values: Floats | Flags) -> Floats:
        """Average the students' `values` within each unit."""
        return np.bincount(self.unit, values) / np.bincount(self.unit)

    def share_treated(self) -> Floats:
        """For each unit, the share of units that were treated in its block, or else in all."""
        treated = self.by_unit(self.cohort.treated)
        block = np.zeros(len(treated), np.intp)
        block[self.unit] = blocks_of(self.cohort)
        return block_means(treated, block)


@dataclass(frozen=True, kw_only=True, eq=False)
class RealCourse(Roster):
    """What is worked out once from a real course."""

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
            arm = arm_of(cohort)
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

    def drawn(self, students: int, rng: Generator) -> Roster:
        """New `students` from a model of this course, in sections like its own."""
        real = self.cohort
        seats = Seats.of(real).extended(students, rng)
        table = self.model.draw(seats, rng)
        priors = len(real.prior_names)
        prior, marks, untreated = table[:, :priors], table[:, priors:-1], table[:, -1]
        subgroup = None
        if real.subgroup is not None:
            levels = marks @ np.arange(1, marks.shape[1] + 1)
            subgroup = np.unique(real.subgroup)[levels.astype(np.intp)]
        # The seats' groups only say in what shares the new ones are to be formed.
        cohort = Cohort(
            outcome=untreated,
            treated=real.treated[seats.like],
            prior=prior,
            prior_names=real.prior_names,
            outcome_name=real.outcome_name,
            indicators=real.indicators,
            cluster=seats.cluster,
            block=seats.block,
            arm=None if real.arm is None else real.arm[seats.like],
            subgroup=subgroup,
        )
        level, slopes = self._log_odds
        return Roster(
            cohort=cohort,
            untreated=untreated,
            residual=untreated - self._line.predict(prior),
            chance=expit(level[seats.like] + within_blocks(prior, seats.block) @ slopes),
            unit=np.arange(students) if seats.cluster is None else seats.cluster,
        )

    @cached_property
    def model(self) -> Chain:
        """The model of the priors, any subgroup, and the untreated score."""
        real = self.cohort
        columns = [real.prior]
        categories = [
            name.partition("=")[0] + "=" if name in real.indicators else None
            for name in real.prior_names
        ]
        if real.subgroup is not None:
            columns.append((real.subgroup[:, None] == np.unique(real.subgroup)[1:]).astype(float))
            categories += ["subgroup"] * columns[-1].shape[1]
        table = np.column_stack([*columns, self.untreated])
        return Chain.of(table, [*categories, None], Seats.of(real))

    @cached_property
    def _line(self) -> Line:
        return ridge(self.cohort.prior, self.untreated)

    @cached_property
    def _log_odds(self) -> tuple[Floats, Floats]:
        """The log odds of treatment in each student's block, and their slopes on the priors."""
        block = blocks_of(self.cohort)
        log_odds = logit(np.clip(self.chance, _NEVER, 1 - _NEVER))
        level = block_means(log_odds, block)
        mixed = (self.chance > _NEVER) & (self.chance < 1 - _NEVER)
        prior = within_blocks(self.cohort.prior, block)
        slopes = least_squares(prior[mixed], (log_odds - level)[mixed])
        if self.cohort.block is None:
            level -= self.cohort.prior.mean(axis=0) @ slopes
        return level, slopes


def arm_of(cohort: Cohort) -> Codes:
    """Each student's arm in a `cohort`, even where it has only two."""
    return cohort.treated.astype(np.intp) if cohort.arm is None else cohort.arm


def _ancova(cohort: Cohort) -> float:
    prior = without_gaps(cohort.prior)
    return regress(cohort.outcome, cohort.treated, prior, None, cohort.block).value
