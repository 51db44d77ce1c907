"""Any estimator, applied to each experiment of a family and then pooled."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field
from scipy.special import ndtri

from edusim.core.arrays import Floats
from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Answer, Estimate, only_estimate
from edusim.effects.estimator import AnyEstimator, Estimator, Traits
from edusim.effects.estimators.base import is_yes_or_no
from edusim.effects.estimators.splitting import about, in_part
from edusim.effects.pooling.model import Pool, Pooling


class Pooled(Estimator, Pooling):
    """Estimate each experiment's effect, then shrink them towards their mean.

    It gives each experiment's effect as "experiment", and the mean effect over all such
    experiments as "overall". With pooling = "none" it gives only the first, unshrunk. With
    by = "subgroup" it shrinks the subgroups' effects, and gives each under its own name.
    """

    traits = Traits(wraps="of", pools=True)

    of: AnyEstimator = named("raw", "The estimator for each experiment.")
    by: Literal["experiment", "subgroup"] = Field("experiment", description="What is pooled.")
    report: Literal["each", "best"] = Field(
        "each", description="Every experiment, or only the one with the largest estimate."
    )

    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        parts = self._split(cohort, rng)
        alone = [self._estimate_in(part, number, rng) for number, part in parts.items()]
        if self.pooling == "none":
            return _best(alone) if self.report == "best" else self._named(alone)
        values = np.array([each.value for each in alone])
        pool = self.pool(values, _errors(alone, parts, self.by), cohort.alpha)
        shrunk = [_in_place_of(old, new) for old, new in zip(alone, pool.studies, strict=True)]
        if self.report == "best":
            return _best(shrunk)
        if self.by == "subgroup":
            return self._named(shrunk)
        return {"overall": _overall(pool, like=alone[0]), "experiment": shrunk}

    def _named(self, estimates: list[Estimate]) -> Answer:
        """Experiments are alike, and are measured together. Each subgroup matters by itself."""
        if self.by == "experiment":
            return {"experiment": estimates}
        return {f"subgroup {each.subgroup}": each for each in estimates}

    def _split(self, cohort: Cohort, rng: Generator) -> dict[int, Cohort]:
        """Each experiment's students, by its number."""
        experiment = getattr(cohort, self.by)
        if experiment is None:
            needed = "by" if self.by == "subgroup" else self.by
            raise InputError(f"pooling needs several {self.by}s.", "needs option", option=needed)
        cohort = self.of.before_splitting(cohort, rng)
        order = np.argsort(experiment, kind="stable")
        numbers, starts = np.unique(experiment[order], return_index=True)
        parts = [cohort.take(rows) for rows in np.split(order, starts[1:])]
        return dict(zip(numbers.tolist(), parts, strict=True))

    def _estimate_in(self, part: Cohort, number: int, rng: Generator) -> Estimate:
        try:
            estimate = only_estimate(self.of(part, rng))
        except InputError as error:
            raise in_part(self.by, number, error) from error
        if estimate.groups is not None or estimate.weights is not None:
            raise InputError("pooling needs given groups, not ones formed from activities.")
        return about(estimate, self.by, number)


def _best(estimates: list[Estimate]) -> Estimate:
    return max(estimates, key=lambda each: each.value)


def _in_place_of(old: Estimate, new: Estimate) -> Estimate:
    """The new numbers, as an answer to the old one's question."""
    return replace(
        new,
        target=old.target,
        outcome=old.outcome,
        experiment=old.experiment,
        subgroup=old.subgroup,
        notes=old.notes,
        unpooled=old,
    )


def _overall(pool: Pool, like: Estimate) -> Estimate:
    return replace(
        pool.overall, target=like.target, outcome=like.outcome, overall=True, notes=pool.notes
    )


def _errors(estimates: list[Estimate], by_number: dict[int, Cohort], by: str) -> Floats:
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
