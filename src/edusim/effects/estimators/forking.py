"""Trying several outcomes, and reporting the best."""

from dataclasses import replace
from typing import Self

from numpy.random import Generator
from pydantic import Field, model_validator

from edusim.core.errors import InputError
from edusim.core.specs import named
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, only_estimate
from edusim.effects.estimator import AnyEstimator, Estimator, Traits


class BestOutcome(Estimator):
    """Apply an estimator to every outcome, and report the one with the least p-value."""

    traits = Traits(wraps="of")

    of: AnyEstimator = named("raw", "The estimator to apply.")
    adjust: bool = Field(True, description="Widen for the number of outcomes (Bonferroni).")

    @model_validator(mode="after")
    def _tries_every_outcome(self) -> Self:
        if getattr(self.of, "outcome", None):
            raise InputError("of: this tries every outcome, so its estimator cannot name one.")
        return self

    def __call__(self, cohort: Cohort, rng: Generator) -> Estimate:
        outcomes = [(None, cohort.outcome), *cohort.outcomes.items()]
        tests = len(outcomes) if self.adjust else 1
        alpha = cohort.alpha / tests
        estimates = []
        for name, scores in outcomes:
            answer = self.of(replace(cohort, outcome=scores, alpha=alpha), rng)
            estimates.append(replace(only_estimate(answer), outcome=name))
        return best_of(estimates, alpha, tests)


def bonferroni(estimate: Estimate, alpha: float, tests: int) -> Estimate:
    """An `estimate` as one of several `tests`, each of which gets the level `alpha`."""
    found = estimate.inference(alpha)
    return replace(estimate, low=found.low, high=found.high, p=min(1.0, found.p * tests))


def best_of(estimates: list[Estimate], alpha: float, tests: int) -> Estimate:
    """Of some `estimates`, that with the least p-value, as one of several `tests` at `alpha`."""
    best = min(estimates, key=lambda each: each.inference(alpha).p)
    return bonferroni(best, alpha, tests)
