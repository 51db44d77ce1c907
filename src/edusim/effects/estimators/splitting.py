"""The one way to split a cohort by arm, subgroup or experiment, and to combine the answers."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from edusim.core.errors import CannotAnswer, ContractError, InputError, describe
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, LeftOut, Part, listed
from edusim.effects.estimator import AnyEstimator, Estimator, Traits

Found = TypeVar("Found")


def in_parts(
    apply: Callable[[Cohort], Found], cohort: Cohort, by: Part, leave_out: bool
) -> tuple[dict[int, Found], tuple[LeftOut, ...]]:
    """What `apply` finds in each part of a `cohort`, by its number, and the parts that failed.

    A failure is an error unless `leave_out` is true. It always is if no part answers.
    """
    found = {}
    left_out = []
    for number, part in _parts(cohort, by):
        try:
            found[number] = apply(part)
        except Exception as error:
            if leave_out and _may_be_left_out(error, by):
                cause = error.why if isinstance(error, CannotAnswer) else describe(error)
                left_out.append(LeftOut(by, number, cause))
            elif isinstance(error, InputError):
                raise in_part(by, number, error) from error
            else:
                raise
    if not found:
        raise CannotAnswer(f"no {by} can answer by itself. In the first, {left_out[0].cause}")
    return found, tuple(left_out)


def _may_be_left_out(error: Exception, by: Part) -> bool:
    """Too few students are a reason, and a bug is none. No other answer rests on a subgroup's."""
    if isinstance(error, InputError) and not isinstance(error, ContractError):
        return "option" not in error.fields
    return by == "subgroup"


def _parts(cohort: Cohort, by: Part) -> Iterator[tuple[int, Cohort]]:
    """Each subgroup or experiment by itself, or each arm with the control."""
    codes = getattr(cohort, by)
    if codes is None:
        needed = "by" if by == "subgroup" else by
        raise InputError(f"this method needs several {by}s.", "needs option", option=needed)
    if by == "arm":
        return ((arm, cohort.contrast(arm)) for arm in range(1, codes.max() + 1))
    order = np.argsort(codes, kind="stable")
    numbers, starts = np.unique(codes[order], return_index=True)
    return zip(numbers.tolist(), map(cohort.take, np.split(order, starts[1:])), strict=True)


def in_part(by: Part, number: int, error: InputError) -> InputError:
    """The same `error`, with the parts in which it arose, so that an analysis can name them."""
    cause = error.args[0]
    fields = {"cause": cause, **error.fields}
    fields["parts"] = [(by, number), *error.fields.get("parts", [])]
    return type(error)(f"{by} {number}: {cause}", "in part", **fields)


def about(estimate: Estimate, by: Part, number: int) -> Estimate:
    """The `estimate`, marked as being about one part. Experiments are measured together."""
    split_by = estimate.split_by if by == "experiment" else (by, *estimate.split_by)
    return replace(estimate, split_by=split_by, **{by: number})  # type: ignore[arg-type]


def by_students(estimates: list[Estimate], students: list[int], alpha: float) -> Estimate:
    """The mean of independent `estimates`, each weighted by its number of `students`.

    Weights by precision would favour a term near the ceiling, which has no room to gain.
    """
    shares = np.array(students) / sum(students)
    variances = (shares * [each.implied_error(alpha) for each in estimates]) ** 2
    doubt = (variances**2 / [each.df for each in estimates]).sum()
    return Estimate(
        value=float(shares @ [each.value for each in estimates]),
        se=math.sqrt(variances.sum()),
        df=variances.sum() ** 2 / doubt if doubt else math.inf,  # Satterthwaite's
        target="compliers" if estimates[0].target == "compliers" else "everyone",
        outcome=estimates[0].outcome,
    )


class Split(Estimator):
    """Applies another estimator to the parts of a cohort."""

    of: AnyEstimator = named("raw", "The estimator for each part.")
    leave_out: bool = Field(False, description="Pass over a part that gives no answer by itself.")

    def _each(self, cohort: Cohort, by: Part, rng: Generator) -> list[Estimate]:
        """Every part starts from the same random numbers, so that none depends on another."""
        cohort = self.of.before_splitting(cohort, rng)

        def apply(part: Cohort) -> list[Estimate]:
            estimates = listed(self.of(part, deepcopy(rng)))
            for each in estimates:
                each.inference(part.alpha)  # a faulty one fails here, in its own part
            return estimates

        found, left_out = in_parts(apply, cohort, by, self.leave_out)
        first, *rest = (
            about(_over_all_rows(each, cohort, by, number), by, number)
            for number, estimates in found.items()
            for each in estimates
        )
        return [replace(first, left_out=first.left_out + left_out), *rest]


class EachArm(Split):
    """Compare each treatment with the control group, leaving out the other treatments.

    A study does this by itself for any estimator, where a world has three or more arms.
    """

    traits = Traits(wraps="of", takes_arms=True)

    def __call__(self, cohort: Cohort, rng: Generator) -> list[Estimate]:
        return (
            listed(self.of(cohort, rng)) if cohort.arm is None else self._each(cohort, "arm", rng)
        )


class EachSubgroup(Split):
    """Estimate each subgroup's effect from its own students alone.

    To shrink the estimates, use `pooled` with by = "subgroup".
    """

    traits = Traits(wraps="of", takes_subgroups=True)

    whole: bool = Field(False, description="First give the effect in the whole cohort.")

    def __call__(self, cohort: Cohort, rng: Generator) -> list[Estimate]:
        if not self.whole:
            return self._each(cohort, "subgroup", rng)
        estimates = listed(self.of(cohort, deepcopy(rng)))
        # The whole cohort's answer stands, even if no subgroup has one.
        try:
            return estimates + self._each(cohort, "subgroup", rng)
        except CannotAnswer:
            if not self.leave_out:
                raise
            return estimates


def _over_all_rows(estimate: Estimate, cohort: Cohort, by: Part, number: int) -> Estimate:
    """Groups and weights that a method formed in one part must speak of the whole `cohort`."""

    def widened(values: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(cohort), values.dtype)
        whole[np.isin(getattr(cohort, by), [0, number] if by == "arm" else number)] = values
        return whole

    if estimate.groups is not None:
        first, second = estimate.groups
        estimate = replace(estimate, groups=(widened(first), widened(second)))
    if estimate.weights is not None:
        estimate = replace(estimate, weights=widened(estimate.weights))
    return estimate
