"""ANCOVA on what the prior grades measure, not on the grades themselves."""

import math
import re
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.algebra import least_squares
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, listing, require_known
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Circumstances
from edusim.effects.estimators.base import ADJUSTING, Adjusted
from edusim.effects.numerics.blocks import count_blocks, within_blocks
from edusim.effects.numerics.groups import compared, without_gaps
from edusim.effects.numerics.robust import regress
from edusim.predictors.imputation import centred_with_gaps
from edusim.predictors.linear import first_loadings

_LEAST_AGREEMENT = 0.5
"""The least reliability of the mean grade, where it comes from the grades' agreement."""
_LEAST_ABILITY = 0.1
"""The least share of the mean grade's variance within the groups that must be ability."""
_LEAST_CORRELATION = 0.1
"""Priors whose mean correlation is less, beyond chance, are unrelated."""
_DEMOGRAPHIC = re.compile(
    r"\b(age|sex|gender|race|ethnic\w*|income|ses|escs|socio\w*|parent\w*|mother\w*|father\w*"
    r"|[mf]edu|lunch|siblings|birth\w*|zip|postcode)\b"
)


class _MeanGrade(NamedTuple):
    """Each student's mean standardised grade, and an estimate of its error variance."""

    value: Floats
    error_variance: Floats


class AncovaReliability(Adjusted):
    """Compare students of the same ability, allowing for the luck in their earlier grades.

    It is ANCOVA, corrected for error in the prior grades. It assumes that students select on the
    ability behind their grades, where ANCOVA assumes that they select on the grades. Each is biased
    under the other's assumption. The grades are standardised and averaged, and the error variance
    of that mean is taken out of the regression.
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
        None, description="The priors that measure ability. Default: grades that agree."
    )

    def suited(self, to: Circumstances) -> Self:
        return self._unless_set(missing=to.missing, reliability=to.reliability)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = compared(cohort)
        names = self.grades or _agreeing(cohort)
        require_known("grade", names, cohort.prior_names)
        is_grade = np.isin(cohort.prior_names, names)
        grade = self._mean_grade(cohort.prior[:, is_grade])
        controls = without_gaps(cohort.prior[:, ~is_grade])

        slope, added_variance = _slope_on_ability(cohort, grade, controls)
        rest = cohort.outcome - slope * grade.value
        estimate = regress(rest, cohort.treated, controls, cohort.cluster, cohort.block)
        se = math.sqrt((estimate.se or 0) ** 2 + added_variance)
        reliability = 1 - grade.error_variance.mean() / grade.value.var()
        note = (
            f"takes {listing(names, 6)} as measures of one ability; their mean has reliability "
            f"{reliability:.2f}."
        )
        target = "everyone" if cohort.block is None else "overlap"
        return replace(estimate, se=se, target=target, notes=(note,))

    def _mean_grade(self, grades: Floats) -> _MeanGrade:
        if grades.shape[1] < (1 if self.reliability else 2):
            raise InputError("it needs two prior grades, or one with its reliability stated.")
        count = (~np.isnan(grades)).sum(axis=1)
        if not count.all():
            raise InputError("it needs at least one grade of every student.")
        standard, loadings = _standardised(grades)
        standard *= np.where(loadings < 0, -1, 1)  # a count of failures measures it in reverse
        mean = standard.sum(axis=1) / count
        mean_square = (standard**2).sum(axis=1) / count
        if self.reliability:
            return _MeanGrade(mean, (1 - self.reliability) * mean_square / count)

        # A student's own grades differ by error alone. One with a single grade gets the usual.
        has_several = count > 1
        within = (mean_square - mean**2) * count / np.maximum(count - 1, 1)
        usual = within.sum() / max(has_several.sum(), 1)
        error_variance = np.where(has_several, within, usual) / count
        if not has_several.any() or error_variance.mean() > (1 - _LEAST_AGREEMENT) * mean.var():
            raise InputError(
                "the priors agree too little to be measures of one ability. Name those that are "
                "in `grades`, or state a reliability."
            )
        return _MeanGrade(mean, error_variance)


def _slope_on_ability(cohort: Cohort, grade: _MeanGrade, controls: Floats) -> tuple[float, float]:
    """The outcome's slope on ability, and the variance that its uncertainty adds to the effect."""
    block = cohort.block
    design = within_blocks(np.column_stack([np.ones(len(cohort)), cohort.treated, controls]), block)
    both = within_blocks(np.column_stack([grade.value, cohort.outcome]), block)
    fitted = design.shape[1] + count_blocks(cohort) - 1
    coefficients = least_squares(design, both)
    grade_left, outcome_left = (both - design @ coefficients).T
    error_left = grade.error_variance * (1 - fitted / len(cohort))

    grade_squares = grade_left @ grade_left
    ability_squares = grade_squares - error_left.sum()
    if ability_squares < _LEAST_ABILITY * grade_squares:
        raise InputError("within the groups the grades are nearly all error at this reliability.")
    slope = grade_left @ outcome_left / ability_squares

    influence = grade_left * (outcome_left - slope * grade_left) + slope * error_left
    if cohort.cluster is not None:
        influence = np.bincount(cohort.cluster, influence)
    # The slope's own uncertainty counts in proportion to the groups' gap in grades.
    gap_in_grades = coefficients[1, 0]
    return slope, (gap_in_grades / ability_squares) ** 2 * (influence @ influence)


def _standardised(grades: Floats) -> tuple[Floats, Floats]:
    """Standard scores with 0 in the gaps, and their loadings on the first principal component."""
    _, centred = centred_with_gaps(grades)
    counts = np.maximum((~np.isnan(grades)).sum(axis=0), 1)
    sd = np.sqrt((centred**2).sum(axis=0) / counts)
    standard = centred / (sd + 1e-150)
    return standard, first_loadings(standard)


def _agreeing(cohort: Cohort) -> list[str]:
    """The priors that go together. One such as age stays in the model, taken as free of error."""
    numeric = _could_be_grades(cohort)
    if not numeric.any():
        return []
    names = np.array(cohort.prior_names)[numeric]
    standard, loadings = _standardised(cohort.prior[:, numeric])
    chosen = np.abs(loadings) >= np.abs(loadings).max() / 2
    # Unrelated columns have a first component too. Then only the best predictor is a grade.
    if _are_unrelated(standard[:, chosen], np.sign(loadings[chosen])):
        best = np.abs(cohort.outcome @ standard).argmax()
        return [str(names[best])]
    return names[chosen].tolist()


def _could_be_grades(cohort: Cohort) -> Flags:
    """Not categories, marks of yes or no, or demographics, however well those agree."""
    could_be = np.array(
        [
            name not in cohort.indicators
            and not _DEMOGRAPHIC.search(_words(name))
            and len(np.unique(column[~np.isnan(column)])) > 2
            for name, column in zip(cohort.prior_names, cohort.prior.T, strict=True)
        ]
    )
    if not could_be.any():
        return could_be
    # Under any name, a measure of ability foretells the exam about as well as the others do.
    standard, _ = _standardised(cohort.prior[:, could_be])
    outcome = cohort.outcome - cohort.outcome.mean()
    lengths = np.linalg.norm(standard, axis=0) * np.linalg.norm(outcome)
    correlations = np.abs(outcome @ standard) / (lengths + 1e-150)
    could_be[could_be] = correlations >= correlations.max() / 2 - len(cohort) ** -0.5
    return could_be


def _words(name: str) -> str:
    return re.sub(r"_|(?<=[a-z])(?=[A-Z0-9])", " ", name).lower()


def _are_unrelated(standard: Floats, signs: Floats) -> bool:
    students, columns = standard.shape
    summed_correlations = (standard @ signs).var() - columns
    by_chance = students**-0.5 / columns * 2
    return bool(summed_correlations < (_LEAST_CORRELATION + by_chance) * columns * (columns - 1))
