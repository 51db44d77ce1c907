"""The headline of `analyze`: every choice that it makes from the data, and every refusal."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.arrays import Floats
from edusim.core.errors import CannotAnswer, InputError
from edusim.core.specs import named
from edusim.core.wording import Note
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate
from edusim.effects.estimator import Circumstances
from edusim.effects.estimators.added_value import CorrectedAddedValue
from edusim.effects.estimators.base import ADJUSTING, Comparison
from edusim.effects.estimators.remnant import Reloop
from edusim.effects.estimators.splitting import by_students, in_parts
from edusim.effects.estimators.unadjusted import Complier
from edusim.effects.numerics.blocks import comparable
from edusim.effects.numerics.controls import curves, section_level
from edusim.effects.numerics.groups import (
    compared,
    regress_on_group,
    require_two_groups,
    smaller_group,
    without_gaps,
)
from edusim.effects.numerics.layout import laid_out
from edusim.effects.numerics.luck import Luck, allowing_for, luck_of
from edusim.effects.numerics.overlap import require_overlap
from edusim.effects.numerics.robust import compare_means, regress
from edusim.effects.numerics.scales import on_one_scale
from edusim.predictors.predictor import AnyPredictor

_STUDENTS_FOR_A_PRIOR = 2
"""With fewer, a regression on all the priors has too little left to go on."""
_FEWEST_FOR_RELOOP = 4


class _Answer(NamedTuple):
    """One term's estimate, and how it was reached."""

    estimate: Estimate
    students: int
    luck: Luck


class Recommended(Comparison):
    """What edusim uses on a real gradebook: it chooses a method to suit the shape of the data.

    It gives the headline of `analyze`. It is ANCOVA, with any curves, and any section's own slopes,
    that predict the outcome or the group. It compares within sections that hold both groups, and
    counts whole sections, teachers and tutors as the units. It weights terms by their students, and
    widens intervals towards the long tail of a skewed score. A trial with an outside model gets
    ReLOOP, and one with uptake the compliers' effect. With fewer than two students a prior, it is
    corrected Added Value. No choice looks at the effect or its p-value.
    """

    traits = replace(ADJUSTING, pools=True)

    randomised: bool = Field(
        False,
        description="The groups were drawn by lot. A prediction, remnant, probability or uptake "
        "says so too.",
    )
    missing: Literal["drop", "keep"] = Field(
        "drop", description="Leave out students who lack a prior, or keep them."
    )
    predictor: AnyPredictor = named("ridge", "Model fitted to a remnant.")
    splits: int = Field(
        1, ge=1, le=10_000, description="Random splits, where it chooses Added Value."
    )

    def suited(self, to: Circumstances) -> Self:
        splits = max(self.splits, to.splits)
        return self._unless_set(missing=to.missing, randomised=to.randomised, splits=splits)

    def usable(self, cohort: Cohort) -> Cohort:
        """The students of a `cohort` who have what it needs."""
        needs_priors = not _has_outside_model(cohort) and cohort.received is None
        return cohort.complete(prior=needs_priors and self.missing == "drop")

    def prepare(self, cohort: Cohort) -> Cohort:
        """What it uses of a `cohort`, with its sections as blocks or as clusters."""
        cohort = laid_out(compared(self.chosen(cohort)))
        require_two_groups(cohort)
        return cohort

    def before_splitting(self, cohort: Cohort, rng: Generator) -> Cohort:
        """The `cohort` with its remnant's prediction, if it has one. The model may use `rng`."""
        if cohort.remnant is None:
            return cohort
        reloop = Reloop.model_construct(predictor=self.predictor, outcome=self.outcome)
        return reloop.before_splitting(cohort, rng)

    def compare(self, cohort: Cohort, rng: Generator) -> Estimate:
        cohort = self.before_splitting(cohort, rng)
        if cohort.experiment is None or not np.ptp(cohort.experiment):
            answer = self._answer(cohort, rng)
        else:
            answer = self._over_terms(cohort, rng)
        estimate = allowing_for(answer.luck, answer.estimate, cohort.alpha)
        if not estimate.se:
            raise CannotAnswer("every student has the same outcome.")
        return estimate

    def _over_terms(self, cohort: Cohort, rng: Generator) -> _Answer:
        notes: tuple[Note, ...] = ()
        if not _has_outside_model(cohort):
            cohort, notes = on_one_scale(cohort)
        term = np.asarray(cohort.experiment)
        if cohort.cluster is not None:
            # A term may have only one section on each side, so the error must come from all terms.
            block = term if cohort.block is None else cohort.block * (term.max() + 1) + term
            answer = self._answer(replace(cohort, block=block), rng, as_one=True)
        else:
            answer = self._by_students(cohort, rng)
        return answer._replace(estimate=replace(answer.estimate, notes=notes))

    def _by_students(self, cohort: Cohort, rng: Generator) -> _Answer:
        def in_term(part: Cohort) -> _Answer:
            require_two_groups(part)
            return self._answer(part, rng)

        found, left_out = in_parts(in_term, cohort, "experiment", leave_out=True)
        estimates, students, lucks = map(list, zip(*found.values(), strict=True))
        estimate = by_students(estimates, students, cohort.alpha)
        shares = np.array(students) / sum(students)
        variances, third_moments = np.transpose(lucks)
        chosen = estimates[np.argmax(students)].chosen
        return _Answer(
            estimate=replace(estimate, chosen=chosen, left_out=left_out),
            students=sum(students),
            luck=Luck(shares**2 @ variances, shares**3 @ third_moments),
        )

    def _answer(self, cohort: Cohort, rng: Generator, as_one: bool = False) -> _Answer:
        try:
            cohort = comparable(cohort)
        except InputError as error:
            raise CannotAnswer(str(error)) from error
        if smaller_group(cohort.treated) < 2:
            raise CannotAnswer("only one student has classmates in the other group.")
        is_trial = self.randomised or _is_evidently_a_trial(cohort)
        if not is_trial:
            require_overlap(cohort)
        controls = _covariates(cohort)
        students, covariates = controls.shape
        first, second = cohort.outcome[cohort.treated], cohort.outcome[~cohort.treated]
        has_groupings = cohort.block is not None or cohort.cluster is not None
        if not np.ptp(first) and not np.ptp(second):
            # As in a term that everyone passed, which still counts by its students.
            method, estimate = "raw", Estimate(float(first[0] - second[0]), 0.0)
            if cohort.block is not None or (covariates and not is_trial):
                estimate = replace(estimate, target="overlap")
            controls = controls[:, :0]
        elif cohort.received is not None:
            method, estimate = "complier", Complier().compare(cohort, rng)
            controls = controls[:, :0]
        elif not covariates and cohort.block is None:
            method, estimate = "raw", compare_means(cohort.outcome, cohort.treated, cohort.cluster)
        elif _suits_reloop(cohort, covariates) and not has_groupings:
            method, estimate = "reloop", Reloop().compare(cohort, rng)
        elif covariates * _STUDENTS_FOR_A_PRIOR > students:
            flexible = CorrectedAddedValue(splits=self.splits)
            estimate = flexible.compare(replace(cohort, prior=controls, prior_names=()), rng)
            method = "added-value-corrected"
            controls = controls[:, :0]
        else:
            terms = [controls, section_level(cohort, controls)]
            if not is_trial:
                terms.append(curves(cohort, controls))
            controls = np.column_stack(terms)
            method, estimate = "ancova", _ancova(cohort, controls, is_trial, as_one)
        return _Answer(
            estimate=replace(estimate, chosen=method),
            students=students,
            luck=luck_of(cohort, controls),
        )


def _has_outside_model(cohort: Cohort) -> bool:
    return cohort.prediction is not None or cohort.remnant is not None


def _is_evidently_a_trial(cohort: Cohort) -> bool:
    only_in_trials = (cohort.prediction, cohort.probability, cohort.received)
    return any(each is not None for each in only_in_trials)


def _covariates(cohort: Cohort) -> Floats:
    """The priors and any prediction. A remnant's prediction has used the priors already."""
    if cohort.prediction is None:
        return without_gaps(cohort.prior)
    if cohort.remnant is not None:
        return cohort.prediction[:, None]
    return without_gaps(np.column_stack([cohort.prior, cohort.prediction]))


def _suits_reloop(cohort: Cohort, covariates: int) -> bool:
    has_only_a_prediction = cohort.prediction is not None and covariates == 1
    return has_only_a_prediction and smaller_group(cohort.treated) >= _FEWEST_FOR_RELOOP


def _ancova(cohort: Cohort, controls: Floats, is_trial: bool, as_one: bool) -> Estimate:
    if as_one:
        return regress_on_group(cohort, controls)
    estimate = regress(cohort.outcome, cohort.treated, controls, cohort.cluster, cohort.block)
    return estimate if is_trial and cohort.block is None else replace(estimate, target="overlap")
