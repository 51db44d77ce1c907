"""Designs that put questions to another estimator: by activities' scores, or by outcomes."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from edusim.core.algebra import slope_weights
from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, require_known
from edusim.core.specs import named, slot
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Answer, Estimate, only_estimate
from edusim.effects.estimator import AnyEstimator, Estimator, Traits
from edusim.effects.estimators.added_value import AddedValue, CorrectedAddedValue
from edusim.effects.numerics.groups import without_gaps

_PLACE = "place in the cohort"
"""An activity that shows which students an estimator has kept."""


def highest(fraction: float, *keys: Floats) -> Flags:
    """The top `fraction` by the first of the `keys`, then by the next. Ties go in together."""
    order = np.lexsort(keys[::-1])
    size = max(1, math.floor(fraction * len(order) + 0.5))
    last_in = order[-size]
    chosen = np.ones(len(order), bool)
    for key in reversed(keys):
        chosen = (key > key[last_in]) | ((key == key[last_in]) & chosen)
    return chosen


def preference_groups(first: Floats, second: Floats, fraction: float) -> tuple[Flags, Flags]:
    """The `fraction` who most prefer the `first` activity, and those who most prefer the `second`.

    Preference is the ratio of the two scores, each scaled to a top of 1.
    Among students with a zero in one activity, more of the other ranks as a stronger preference.
    A student with two zeros has no preference.
    """
    if min(first.min(), second.min()) < 0 or min(first.max(), second.max()) <= 0:
        raise InputError("a ratio needs scores that are never negative, and not all zero.")
    first, second = first / first.max(), second / second.max()
    idle = first + second == 0
    lead = first - second
    # Rounded, so that equal ratios tie.
    lean = np.round(lead / (first + second + idle), 12)
    top = highest(fraction, lean, lead) & ~idle
    bottom = highest(fraction, -lean, -lead) & ~idle
    if (top & bottom).any():
        raise InputError("so many ratios tie that the top and the bottom group meet.")
    return top, bottom


class Design(Estimator):
    """Turns activity scores into a question for another estimator."""

    traits = Traits(wraps="of", forms_groups=True)

    of: AnyEstimator = named("added-value-corrected", "The estimator to apply.")
    activities: tuple[str, ...] | None = Field(None, description="Default: every activity.")

    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        names = self.activities or tuple(cohort.activities)
        if not names:
            raise InputError(
                "this design needs activity scores.", "needs option", option="activity"
            )
        require_known("activity", names, cohort.activities)
        scores = {name: cohort.activities[name] for name in names}
        if any(np.isnan(score).any() for score in scores.values()):
            raise InputError("this design needs every student's activity scores.")
        return self.answer(cohort, scores, rng)

    @abstractmethod
    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Answer:
        """The answer from a `cohort` and the `scores` of the chosen activities, with `rng`."""

    def contrast(self, cohort: Cohort, first: Flags, second: Flags, rng: Generator) -> Estimate:
        """Apply the estimator, with `rng`, to a `first` and a `second` group of a `cohort`."""
        regrouped = replace(cohort, treated=first, compared=first | second)
        estimate = only_estimate(self.of(regrouped, rng))
        return _as_contrast(estimate, first, second)


class Preference(Design):
    """Compare those who most prefer the first of two activities with those who least do."""

    fraction: float = Field(0.1, gt=0, lt=0.5, description="Share of the class in each group.")

    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Estimate:
        if len(scores) != 2:
            raise InputError(f"a preference needs two activities, not {len(scores)}.")
        first, second = scores.values()
        top, bottom = preference_groups(first, second, self.fraction)
        return self.contrast(cohort, top, bottom, rng)


class Top(Design):
    """For each activity, compare its top performers with the rest of the class.

    The paper's way is against = "class", adjust = false and report = "best". That counts the top
    students on both sides, and ignores that the best of several was chosen.
    """

    fraction: float = Field(0.1, gt=0, lt=1, description="Share of the class in a top group.")
    against: Literal["rest", "class"] = Field("rest", description="Whom the top group meets.")
    adjust: bool = Field(True, description="Widen for the number of activities (Bonferroni).")
    report: Literal["each", "best"] = Field(
        "each", description="Every activity, or only the one with the least p-value."
    )

    @model_validator(mode="after")
    def _class_needs_added_values(self) -> Self:
        if self.against == "class" and not isinstance(self.of, AddedValue):
            raise InputError('against = "class" is the paper\'s way, and needs of = "added-value".')
        return self

    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Answer:
        tests = len(scores) if self.adjust else 1
        cohort = replace(cohort, alpha=cohort.alpha / tests, compared=None)
        tops = {name: highest(self.fraction, score) for name, score in scores.items()}
        if crowded := [name for name, top in tops.items() if top.all()]:
            raise InputError(
                f"so many students tie on '{crowded[0]}' that all are in its top group."
            )
        estimates = self._estimates(cohort, list(tops.values()), rng)
        if self.report == "best":
            return best_of(estimates, cohort.alpha, tests)
        return [
            replace(bonferroni(estimate, cohort.alpha, tests), name=name)
            for name, estimate in zip(tops, estimates, strict=True)
        ]

    def _estimates(self, cohort: Cohort, tops: list[Flags], rng: Generator) -> list[Estimate]:
        """An estimate for each top group. The Added Value methods fit the exam once for all."""
        if isinstance(self.of, AddedValue) and self.against == "class":
            return _against_the_class(self.of, cohort, tops, rng)
        if isinstance(self.of, CorrectedAddedValue):
            return _against_the_rest(self.of, cohort, tops, rng)
        return [self.contrast(cohort, top, ~top, rng) for top in tops]


def _against_the_rest(
    estimator: CorrectedAddedValue, cohort: Cohort, tops: list[Flags], rng: Generator
) -> list[Estimate]:
    usable, groups = _usable_with(estimator, cohort, tops)
    estimates = estimator.against_the_rest(usable, groups, rng)
    return [
        _as_contrast(replace(estimate, outcome=estimator.outcome), top, ~top)
        for estimate, top in zip(estimates, tops, strict=True)
    ]


def _against_the_class(
    estimator: AddedValue, cohort: Cohort, tops: list[Flags], rng: Generator
) -> list[Estimate]:
    usable, groups = _usable_with(estimator, cohort, tops)
    added = estimator.added(usable, rng)
    everyone = np.ones(len(cohort), bool)
    estimates = []
    for group, top in zip(groups, tops, strict=True):
        # The top students come first as the treated, and then again with the whole class.
        rows = np.concatenate([np.flatnonzero(group), np.arange(len(added))])
        doubled = replace(added.take(rows), treated=np.arange(len(rows)) < group.sum())
        estimate = replace(estimator.judge(doubled), outcome=estimator.outcome)
        estimates.append(_as_contrast(estimate, top, everyone))
    return estimates


def _usable_with(
    estimator: Estimator, cohort: Cohort, columns: list[Flags] | list[Floats]
) -> tuple[Cohort, NDArray[Any]]:
    """The students that an estimator uses, and a row of their values for each of some columns."""
    places = {_PLACE: np.arange(len(cohort), dtype=float)}
    usable = estimator.chosen(replace(cohort, activities={**cohort.activities, **places}))
    return usable, np.array(columns)[:, usable.activities[_PLACE].astype(np.intp)]


def _as_contrast(estimate: Estimate, first: Flags, second: Flags) -> Estimate:
    return replace(estimate, target="contrast", groups=(first, second))


def _gives_slopes(estimator: Estimator) -> CorrectedAddedValue:
    if not isinstance(estimator, CorrectedAddedValue):
        raise InputError('a dose has no groups, and needs of = "added-value-corrected".')
    return estimator


class Dose(Design):
    """Use the whole class to ask what more of each activity adds, the others being equal.

    The answer is for one SD more of the activity.
    """

    of: Annotated[CorrectedAddedValue, BeforeValidator(_gives_slopes), slot("estimator")] = named(
        "added-value-corrected", "The estimator to apply."
    )
    adjust: bool = Field(True, description="Widen for the number of activities (Bonferroni).")

    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Answer:
        if constant := [name for name, score in scores.items() if np.ptp(score) == 0]:
            raise InputError(f"the activity '{constant[0]}' is constant.")
        doses = {name: (score - score.mean()) / score.std() for name, score in scores.items()}
        # Its truth is the same slope, of the true added values.
        prior = without_gaps(cohort.prior)
        design = np.column_stack([*doses.values(), prior - prior.mean(axis=0)])
        weights = slope_weights(design)[: len(doses)]
        usable, usable_doses = _usable_with(self.of, cohort, list(doses.values()))
        slopes = self.of.slopes(usable, usable_doses, rng)
        tests = len(doses) if self.adjust else 1
        answer = []
        for name, slope, own in zip(doses, slopes, weights, strict=True):
            estimate = replace(slope, target="contrast", weights=own, outcome=self.of.outcome)
            answer.append(replace(bonferroni(estimate, cohort.alpha / tests, tests), name=name))
        return answer


class BestOutcome(Estimator):
    """Try a method on every outcome, and report only the most significant result.

    That is the one with the least p-value.
    """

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
