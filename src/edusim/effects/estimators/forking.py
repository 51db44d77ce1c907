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
        found = [
            replace(
                only_estimate(
                    self.of(replace(cohort, outcome=scores, alpha=cohort.alpha / tests), rng)
                ),
                outcome=name,
            )
            for name, scores in outcomes
        ]
        return best_of(found, cohort.alpha / tests, tests)


def adjusted(estimate: Estimate, alpha: float, tests: int) -> Estimate:
    """With an interval at the level that each of several tests gets, and a p-value to match."""
    *_, low, high, p = estimate.inference(alpha)
    return replace(estimate, low=low, high=high, p=min(1.0, p * tests))


def best_of(estimates: list[Estimate], alpha: float, tests: int) -> Estimate:
    return adjusted(min(estimates, key=lambda each: each.inference(alpha)[-1]), alpha, tests)
