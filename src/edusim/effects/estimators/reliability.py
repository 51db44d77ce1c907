"""ANCOVA on what the prior grades measure, not on the grades themselves."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.core.errors import InputError, listing, unknown
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimators.base import ADJUSTING, Adjusted, compared, without_gaps
from edusim.effects.estimators.robust import regress

_LEAST_AGREEMENT = 0.5


class AncovaReliability(Adjusted):
    """ANCOVA corrected for error in the prior grades.

    It assumes that students select on the ability behind their grades, where ANCOVA assumes that
    they select on the grades. Each is biased under the other's assumption. The grades are
    standardised and averaged, and the error variance of that mean is taken out of the regression.
    """

    traits = replace(
        ADJUSTING,
        selection_on="ability",
        assumes="students chose on the ability behind their grades, not on the grades "
        "themselves, and on nothing else that matters to the score",
    )

    reliability: float | None = Field(
        None, gt=0, le=1, description="Of one grade. Default: from the grades' agreement."
    )
    grades: tuple[str, ...] | None = Field(
        None, description="The priors that measure ability. Default: those that agree."
    )

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        names = self.grades or _agreeing(cohort)
        for name in set(names) - set(cohort.prior_names):
            raise InputError(unknown("grade", name, cohort.prior_names))
        chosen = np.isin(cohort.prior_names, names)
        mean, error = self._mean_and_error(cohort.prior[:, chosen])
        controls, treated = without_gaps(cohort.prior[:, ~chosen]), cohort.treated

        design = np.column_stack([np.ones(len(cohort)), treated, controls])
        both = np.column_stack([mean, cohort.outcome])
        fit = np.linalg.lstsq(design, both, rcond=1e-9)[0]
        grade, exam = (both - design @ fit).T
        error = error * (1 - design.shape[1] / len(cohort))  # the share that the fit left in
        ability = grade @ grade - error.sum()
        if ability < 0.1 * (grade @ grade):
            raise InputError(
                "within the groups the grades are nearly all error at this reliability."
            )
        slope = grade @ exam / ability
        pull = grade * (exam - slope * grade) + slope * error
        if cohort.cluster is not None:
            pull = np.bincount(cohort.cluster, pull)
        # The slope's own uncertainty counts in proportion to the groups' gap in grades.
        extra = (fit[1, 0] / ability) ** 2 * (pull @ pull)
        estimate = regress(cohort.outcome - slope * mean, treated, controls, cohort.cluster)
        note = (
            f"takes {listing(names, 6)} as measures of one ability; their mean has reliability "
            f"{1 - error.mean() / mean.var():.2f}."
        )
        return replace(estimate, se=math.sqrt((estimate.se or 0) ** 2 + extra), notes=(note,))

    def _mean_and_error(self, grades: Floats) -> tuple[Floats, Floats]:
        """Each student's mean standardised grade, and an estimate of its error variance."""
        if grades.shape[1] < (1 if self.reliability else 2):
            raise InputError("it needs two prior grades, or one with its reliability stated.")
        seen = ~np.isnan(grades)
        if not seen.any(axis=1).all():
            raise InputError("it needs at least one grade of every student.")
        standard, loadings = _standardised(grades)
        standard *= np.where(loadings < 0, -1, 1)  # a count of failures measures it in reverse
        count = seen.sum(axis=1)
        mean, square = standard.sum(axis=1) / count, (standard**2).sum(axis=1) / count
        if self.reliability:
            return mean, (1 - self.reliability) * square / count
        several = count > 1
        within = (square - mean**2) * count / np.maximum(count - 1, 1)
        error = np.where(several, within, within.sum() / max(several.sum(), 1)) / count
        if not several.any() or error.mean() > (1 - _LEAST_AGREEMENT) * mean.var():
            raise InputError(
                "the priors agree too little to be measures of one ability. Name those that are "
                "in `grades`, or state a reliability."
            )
        return mean, error


def _standardised(grades: Floats) -> tuple[Floats, Floats]:
    """Standard scores with 0 in the gaps, and their loadings on the first principal component."""
    seen = ~np.isnan(grades)
    counts = np.maximum(seen.sum(axis=0), 1)
    centred = np.where(seen, grades - np.nansum(grades, axis=0) / counts, 0)
    standard = centred / (np.sqrt((centred**2).sum(axis=0) / counts) + 1e-150)
    return standard, np.linalg.svd(standard, full_matrices=False)[2][0]


def _agreeing(cohort: Cohort) -> list[str]:
    """The priors that go together. One such as age stays in the model, taken as free of error."""
    numeric = ~np.isin(cohort.prior_names, cohort.indicators)
    if not numeric.any():
        return []
    standard, loadings = _standardised(cohort.prior[:, numeric])
    chosen = np.abs(loadings) >= np.abs(loadings).max() / 2
    # Unrelated columns have a first component too. Then only the best predictor is a grade.
    count, together = chosen.sum(), (standard[:, chosen] @ np.sign(loadings[chosen])).var()
    if together - count < (0.1 + len(cohort) ** -0.5 / count * 2) * count * (count - 1):
        chosen = np.arange(len(chosen)) == np.abs(cohort.outcome @ standard).argmax()
    return np.array(cohort.prior_names)[numeric][chosen].tolist()
