"""Any estimator, applied to each experiment of a family and then pooled."""

from dataclasses import replace
from typing import Any, Literal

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
from edusim.effects.estimators.pooling import Pooling


class InExperiment(InputError):
    """A fault in one experiment, which an analysis can then name as the user does."""

    def __init__(self, number: int, cause: object) -> None:
        super().__init__(
            f"experiment {number}: {cause}", "in experiment", number=number, cause=cause
        )


class Pooled(Estimator, Pooling):
    """Estimate each experiment's effect, then shrink them towards their mean.

    It gives each experiment's effect as "experiment", and the mean effect over all such
    experiments as "overall". With pooling = "none" it gives only the first, unshrunk.
    """

    traits = Traits(wraps="of", pools=True)

    of: AnyEstimator = named("raw", "The estimator for each experiment.")
    report: Literal["each", "best"] = Field(
        "each", description="Every experiment, or only the one with the largest estimate."
    )

    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        found = self._estimates(cohort, rng)
        return (
            found
            if self.report == "each"
            else max(found["experiment"], key=lambda each: each.value)
        )

    def _estimates(self, cohort: Cohort, rng: Generator) -> dict[str, Any]:
        if (experiment := cohort.experiment) is None:
            raise InputError("pooling needs several experiments (--experiment).")
        cohort = self.of.before_splitting(cohort, rng)
        order = np.argsort(experiment, kind="stable")
        numbers, starts = np.unique(experiment[order], return_index=True)
        parts = [cohort.take(rows) for rows in np.split(order, starts[1:])]
        own = [
            self._alone(part, number, rng)
            for part, number in zip(parts, numbers.tolist(), strict=True)
        ]
        if self.pooling == "none":
            return {"experiment": own}
        pool = self.pool(np.array([each.value for each in own]), _errors(own, parts), cohort.alpha)
        return {
            "overall": replace(
                pool.overall,
                target=own[0].target,
                overall=True,
                outcome=own[0].outcome,
                notes=pool.notes,
            ),
            "experiment": [
                replace(
                    new,
                    target=old.target,
                    outcome=old.outcome,
                    experiment=old.experiment,
                    notes=old.notes,
                )
                for old, new in zip(own, pool.studies, strict=True)
            ],
        }

    def _alone(self, cohort: Cohort, number: int, rng: Generator) -> Estimate:
        try:
            estimate = only_estimate(self.of(cohort, rng))
        except InputError as error:
            raise InExperiment(number, error) from error
        if estimate.groups is not None or estimate.weights is not None:
            raise InputError("pooling needs given groups, not ones formed from activities.")
        return replace(estimate, experiment=number)


def _errors(estimates: list[Estimate], parts: list[Cohort]) -> Floats:
    """Pooling takes errors as known, so each is as wide as the interval that allows for doubt."""
    alpha, arms = parts[0].alpha, []
    low, high = np.array([each.inference(alpha)[2:4] for each in estimates]).T
    errors = (high - low) / 2 / ndtri(1 - alpha / 2)
    for part in parts:
        scores = part.outcomes.get(estimates[0].outcome or "", part.outcome)
        arms += [scores[arm & ~np.isnan(scores)] for arm in (part.treated, ~part.treated)]
    if all(len(arm) and np.count_nonzero(arm) == np.count_nonzero(arm == 1) for arm in arms):
        rates, sizes = np.array([(arm.mean(), len(arm)) for arm in arms]).T.reshape(2, -1, 2)
        errors *= _steadied(rates, sizes)
    for number in np.flatnonzero(~(errors > 0)):
        raise InExperiment(estimates[number].experiment or 0, "its standard error is not positive.")
    return errors


def _steadied(rates: Floats, sizes: Floats) -> Floats:
    """What takes each error from its arms' own rates to those that the common effect implies.

    A rate's variance moves with the rate, so weights from each arm's own would bias the mean.
    """
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    common = np.average(rates[:, 0] - rates[:, 1], weights=1 / (1 / sizes).sum(axis=1))
    smooth = (rates * shares).sum(axis=1, keepdims=True) + common * shares[:, ::-1] * [1, -1]
    own, steady = (
        (each * (1 - each) / sizes).sum(axis=1)
        for each in (rates, smooth.clip(0.5 / sizes, 1 - 0.5 / sizes))
    )
    return np.sqrt(np.divide(steady, own, out=np.ones(len(own)), where=own > 0))
