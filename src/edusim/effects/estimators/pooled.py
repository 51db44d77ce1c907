"""Any estimator, applied to each experiment of a family and then pooled."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import ndtri

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, Part, only_estimate
from edusim.effects.estimator import Circumstances, Traits
from edusim.effects.estimators.splitting import Split, about, by_students, in_part, in_parts
from edusim.effects.numerics.groups import is_yes_or_no
from edusim.effects.pooling.model import Pool, Pooling


class Pooled(Split, Pooling):
    """Estimate each experiment's effect, then pull the estimates towards their mean.

    It gives each experiment's effect as "experiment", and the mean effect over all such
    experiments as "overall". With pooling = "none" it gives only the first, unshrunk. With
    by = "subgroup" it shrinks the subgroups' effects, and gives each under its own name.
    """

    by: Literal["experiment", "subgroup"] = Field("experiment", description="What is pooled.")
    report: Literal["each", "best", "students"] = Field(
        "each",
        description="Every experiment; only the one with the largest estimate; or every one, "
        "after the effect on these students, in which each counts by its size.",
    )

    @property
    def traits(self) -> Traits:  # type: ignore[override]
        of_terms = self.by == "experiment"
        return Traits(wraps="of", pools=of_terms, takes_subgroups=not of_terms)

    def suited(self, to: Circumstances) -> Self:
        """Two or three terms say little of all such terms, so their own students come first."""
        return super().suited(to)._unless_set(leave_out=True, report="students")

    def __call__(self, cohort: Cohort, rng: Generator) -> list[Estimate]:
        cohort = self.of.before_splitting(cohort, rng)
        found, left_out = in_parts(
            lambda part: (part, self._estimate_in(part, rng)), cohort, self.by, self.leave_out
        )
        parts = {number: part for number, (part, _) in found.items()}
        alone = [about(estimate, self.by, number) for number, (_, estimate) in found.items()]
        if len(alone) == 1 and self.leave_out:
            return [replace(estimate, left_out=left_out) for _, estimate in found.values()]
        return [replace(each, left_out=left_out) for each in self._combined(alone, parts)]

    def _estimate_in(self, part: Cohort, rng: Generator) -> Estimate:
        estimate = only_estimate(self.of(part, rng))
        if estimate.groups is not None or estimate.weights is not None:
            raise InputError("pooling needs given groups, not ones formed from activities.")
        return estimate

    def _combined(self, alone: list[Estimate], parts: dict[int, Cohort]) -> list[Estimate]:
        if self.pooling == "none":
            return self._reported(alone)
        alpha = next(iter(parts.values())).alpha
        values = np.array([each.value for each in alone])
        pool = self.pool(values, _errors(alone, parts, self.by), alpha)
        shrunk = self._reported(list(map(_in_place_of, alone, pool.studies)))
        if self.report == "best" or self.by == "subgroup":
            return shrunk
        students = [len(self.innermost().chosen(part)) for part in parts.values()]
        at_hand = by_students(alone, students, alpha)
        overall = _overall(pool, alone[0], at_hand)
        return [at_hand, overall, *shrunk] if self.report == "students" else [overall, *shrunk]

    def _reported(self, estimates: list[Estimate]) -> list[Estimate]:
        if self.report == "best":
            return [replace(max(estimates, key=lambda each: each.value), split_by=())]
        if self.by == "subgroup":
            return estimates
        return [replace(each, name="experiment") for each in estimates]


def _in_place_of(old: Estimate, new: Estimate) -> Estimate:
    """The new numbers, as an answer to the old one's question."""
    return replace(
        new,
        target=old.target,
        outcome=old.outcome,
        experiment=old.experiment,
        subgroup=old.subgroup,
        split_by=old.split_by,
        notes=old.notes,
        unpooled=old,
    )


def _overall(pool: Pool, like: Estimate, at_hand: Estimate) -> Estimate:
    return replace(
        pool.overall,
        target=like.target,
        outcome=like.outcome,
        name="overall",
        overall=True,
        notes=pool.notes,
        unpooled=at_hand,
    )


def _errors(estimates: list[Estimate], by_number: dict[int, Cohort], by: Part) -> Floats:
    """Pooling takes errors as known, so each is as wide as the interval that allows for doubt."""
    parts = list(by_number.values())
    alpha = parts[0].alpha
    intervals = [each.inference(alpha) for each in estimates]
    widths = np.array([each.high - each.low for each in intervals])
    errors = widths / 2 / ndtri(1 - alpha / 2)
    arms = [arm for part in parts for arm in _scores_by_arm(part, estimates[0].outcome)]
    if all(len(arm) and is_yes_or_no(arm) for arm in arms):
        rates = np.reshape([arm.mean() for arm in arms], (-1, 2))
        sizes = np.reshape([float(len(arm)) for arm in arms], (-1, 2))
        errors *= _steadying_factors(rates, sizes)
    if not (errors > 0).all():
        number = list(by_number)[int((errors > 0).argmin())]
        raise in_part(by, number, InputError("its standard error is not positive."))
    return errors


def _scores_by_arm(part: Cohort, outcome: str | None) -> tuple[Floats, Floats]:
    scores = part.outcomes.get(outcome or "", part.outcome)
    seen = ~np.isnan(scores)
    return scores[seen & part.treated], scores[seen & ~part.treated]


def _steadying_factors(rates: Floats, sizes: Floats) -> Floats:
    """What takes each error from its arms' own rates to those that the common effect implies.

    A rate's variance moves with the rate, so weights from each arm's own would bias the mean.
    Both arrays are experiments × (treated, control).
    """

    def variance(arm_rates: Floats) -> Floats:
        return (arm_rates * (1 - arm_rates) / sizes).sum(axis=1)

    shares = sizes / sizes.sum(axis=1, keepdims=True)
    common_effect = np.average(rates[:, 0] - rates[:, 1], weights=1 / (1 / sizes).sum(axis=1))
    level = (rates * shares).sum(axis=1, keepdims=True)
    # Each arm lies as far from the level as the other arm's share of the effect.
    implied = level + common_effect * shares[:, ::-1] * [1, -1]
    steady = variance(implied.clip(0.5 / sizes, 1 - 0.5 / sizes))
    own = variance(rates)
    return np.sqrt(np.divide(steady, own, out=np.ones(len(own)), where=own > 0))
