"""Designs that form groups, or doses, from scores on the course's activities."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import InputError, unknown
from edusim.core.specs import named, slot
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Answer, Estimate, only_estimate
from edusim.effects.estimator import Estimator, Traits
from edusim.effects.estimators.added_value import AddedValue, CorrectedAddedValue
from edusim.effects.estimators.base import without_gaps
from edusim.effects.estimators.forking import adjusted, best_of


def highest(fraction: float, *keys: Floats) -> Flags:
    """The top fraction by the first key, then by the next. Ties at the cut go in together."""
    order = np.lexsort(keys[::-1])
    cut = order[-max(1, math.floor(fraction * len(order) + 0.5))]
    chosen = np.ones(len(order), bool)
    for key in reversed(keys):
        chosen = (key > key[cut]) | ((key == key[cut]) & chosen)
    return chosen


def preference_groups(first: Floats, second: Floats, fraction: float) -> tuple[Flags, Flags]:
    """Those who most prefer each activity, by the ratio of scores that are scaled to a top of 1.

    Among students with a zero in one activity, more of the other ranks as a stronger preference.
    A student with two zeros has no preference.
    """
    if min(first.min(), second.min()) < 0 or min(first.max(), second.max()) <= 0:
        raise InputError("a ratio needs scores that are never negative, and not all zero.")
    first, second = first / first.max(), second / second.max()
    idle, lead = first + second == 0, first - second
    # Rounded, so that equal ratios tie.
    lean = np.round(lead / (first + second + idle), 12)
    top, bottom = (highest(fraction, sign * lean, sign * lead) & ~idle for sign in (1, -1))
    if (top & bottom).any():
        raise InputError("so many ratios tie that the top and the bottom group meet.")
    return top, bottom


class Design(Estimator):
    """Turns activity scores into a question for another estimator."""

    traits = Traits(wraps="of", forms_groups=True)

    of: Annotated[Any, slot("estimator")] = named(
        "added-value-corrected", "The estimator to apply."
    )
    activities: tuple[str, ...] | None = Field(None, description="Default: every activity.")

    def __call__(self, cohort: Cohort, rng: Generator) -> Answer:
        names = self.activities or tuple(cohort.activities)
        if not names:
            raise InputError("this design needs activity scores (--activity).")
        for name in set(names) - cohort.activities.keys():
            raise InputError(unknown("activity", name, cohort.activities))
        scores = {name: cohort.activities[name] for name in names}
        if any(np.isnan(score).any() for score in scores.values()):
            raise InputError("this design needs every student's activity scores.")
        return self.answer(cohort, scores, rng)

    @abstractmethod
    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Answer: ...

    def contrast(self, cohort: Cohort, first: Flags, second: Flags, rng: Generator) -> Estimate:
        estimate = only_estimate(
            self.of(replace(cohort, treated=first, compared=first | second), rng)
        )
        return replace(estimate, target="contrast", groups=(first, second))


class Preference(Design):
    """Compare those who most prefer the first of two activities with those who least do."""

    fraction: float = Field(0.1, gt=0, lt=0.5, description="Share of the class in each group.")

    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Estimate:
        if len(scores) != 2:
            raise InputError(f"a preference needs two activities, not {len(scores)}.")
        first, second = scores.values()
        return self.contrast(cohort, *preference_groups(first, second, self.fraction), rng)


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
        for name in (name for name, top in tops.items() if top.all()):
            raise InputError(f"so many students tie on '{name}' that all are in its top group.")
        compare = self._against_the_class if self.against == "class" else self._against_the_rest
        found = compare(cohort, tops, rng)
        if self.report == "best":
            return best_of(found, cohort.alpha, tests)
        return {
            name: adjusted(each, cohort.alpha, tests)
            for name, each in zip(tops, found, strict=True)
        }

    def _against_the_rest(
        self, cohort: Cohort, tops: dict[str, Flags], rng: Generator
    ) -> list[Estimate]:
        if not isinstance(self.of, CorrectedAddedValue):
            return [self.contrast(cohort, top, ~top, rng) for top in tops.values()]
        found = self.of.against_the_rest(*self._usable(cohort, tops), rng)
        return [
            self._about(each, top, ~top) for each, top in zip(found, tops.values(), strict=True)
        ]

    def _against_the_class(
        self, cohort: Cohort, tops: dict[str, Flags], rng: Generator
    ) -> list[Estimate]:
        usable, groups = self._usable(cohort, tops)
        added, found = self.of.added(usable, rng), []
        for group, top in zip(groups, tops.values(), strict=True):
            twice = added.take(np.concatenate([np.flatnonzero(group), np.arange(len(added))]))
            estimate = self.of.judge(replace(twice, treated=np.arange(len(twice)) < group.sum()))
            found.append(self._about(estimate, top, top | True))
        return found

    def _usable(self, cohort: Cohort, tops: dict[str, Flags]) -> tuple[Cohort, Flags]:
        """The students that the estimator uses, and which of them are in each top group."""
        marks = {f"top in {name}": top.astype(float) for name, top in tops.items()}
        usable = self.of.chosen(replace(cohort, activities={**cohort.activities, **marks}))
        return usable, np.array([usable.activities[name] for name in marks], bool)

    def _about(self, estimate: Estimate, first: Flags, second: Flags) -> Estimate:
        return replace(estimate, target="contrast", groups=(first, second), outcome=self.of.outcome)


class Dose(Design):
    """Use the whole class: what does one SD more of each activity add, the others being equal?"""

    adjust: bool = Field(True, description="Widen for the number of activities (Bonferroni).")

    @model_validator(mode="after")
    def _needs_residuals(self) -> Self:
        if not isinstance(self.of, CorrectedAddedValue):
            raise InputError('a dose has no groups, and needs of = "added-value-corrected".')
        return self

    def answer(self, cohort: Cohort, scores: dict[str, Floats], rng: Generator) -> Answer:
        for name in (name for name, score in scores.items() if np.ptp(score) == 0):
            raise InputError(f"the activity '{name}' is constant.")
        doses = {name: (score - score.mean()) / score.std() for name, score in scores.items()}
        # Its truth is the same slope, of the true added values.
        prior = without_gaps(cohort.prior)
        weights = np.linalg.pinv(np.column_stack([*doses.values(), prior - prior.mean(axis=0)]))[
            : len(doses)
        ]
        usable = self.of.chosen(replace(cohort, activities={**cohort.activities, **doses}))
        slopes = self.of.slopes(usable, np.array([usable.activities[name] for name in doses]), rng)
        tests = len(doses) if self.adjust else 1
        return {
            name: adjusted(
                replace(slope, target="contrast", weights=own, outcome=self.of.outcome),
                cohort.alpha / tests,
                tests,
            )
            for name, slope, own in zip(doses, slopes, weights, strict=True)
        }
