"""Any estimator, applied to each arm against the control, or to each subgroup."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Answer, Estimate, named_estimates
from edusim.effects.estimator import AnyEstimator, Estimator, Traits


class EachArm(Estimator):
    """Compare each arm with the control, leaving out the other arms.

    A study does this by itself for any estimator, where a world has three or more arms.
    """

    traits = Traits(wraps="of", takes_arms=True)

    of: AnyEstimator = named("raw", "The estimator for each arm.")

    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        arms = cohort.arm
        if arms is None:
            return self.of(cohort, rng)
        cohort = self.of.before_splitting(cohort, rng)
        answers: dict[str, list[Estimate]] = {}
        for arm in range(1, arms.max() + 1):
            rows = np.isin(arms, (0, arm))
            answers |= _answers(self.of, cohort.contrast(arm), rows, "arm", arm, rng)
        return answers


class EachSubgroup(Estimator):
    """Estimate each subgroup's own effect. To shrink them, use `pooled` with by = "subgroup"."""

    traits = Traits(wraps="of")

    of: AnyEstimator = named("raw", "The estimator for each subgroup.")

    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        subgroup = cohort.subgroup
        if subgroup is None:
            raise InputError("this method needs subgroups.", "needs option", option="by")
        cohort = self.of.before_splitting(cohort, rng)
        answers: dict[str, list[Estimate]] = {}
        for number in np.unique(subgroup).tolist():
            rows = subgroup == number
            answers |= _answers(self.of, cohort.take(rows), rows, "subgroup", number, rng)
        return answers


def in_part(part: str, number: int, cause: InputError) -> InputError:
    """A fault in one arm, subgroup or experiment, which an analysis can name as the user does."""
    error = InputError(f"{part} {number}: {cause}", f"in {part}", number=number, cause=str(cause))
    if "option" in cause.fields:
        error.fields["option"] = cause.fields["option"]
    return error


def _answers(
    method: Estimator, cohort: Cohort, rows: Flags, part: str, number: int, rng: Generator
) -> dict[str, list[Estimate]]:
    """A method's estimates on some rows of the whole cohort, each named after that part."""
    try:
        answer = method(cohort, rng)
    except InputError as error:
        raise in_part(part, number, error) from error
    answers: dict[str, list[Estimate]] = {}
    for name, estimate in named_estimates(answer):
        title = f"{part} {number}: {name}" if name else f"{part} {number}"
        answers.setdefault(title, []).append(_over_all_rows(about(estimate, part, number), rows))
    return answers


def about(estimate: Estimate, part: str, number: int) -> Estimate:
    """The `estimate`, marked as being about the arm, subgroup or experiment of some number."""
    return replace(estimate, **{part: number})  # type: ignore[arg-type]


def _over_all_rows(estimate: Estimate, rows: Flags) -> Estimate:
    """Groups and weights that a method formed must speak of the whole cohort."""

    def widened(values: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(rows), values.dtype)
        whole[rows] = values
        return whole

    if estimate.groups is not None:
        first, second = estimate.groups
        estimate = replace(estimate, groups=(widened(first), widened(second)))
    if estimate.weights is not None:
        estimate = replace(estimate, weights=widened(estimate.weights))
    return estimate
