"""What an estimate can be an estimate of. Each estimand works out its own true value."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from edusim.core.arrays import Flags, Floats
from edusim.core.errors import ContractError, InputError, unknown
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, OwnTarget
from edusim.effects.language.formulas import formula
from edusim.effects.language.values import Value
from edusim.effects.numerics.groups import without_gaps
from edusim.effects.numerics.propensity import fitted_chance
from edusim.effects.truth import Truth

Weights = Floats | Flags | None
"""One for each student, or None where all count alike."""


class Estimand(ABC):
    """Give one as an estimate's `target`, to have it scored against a truth of your own."""

    name: str

    @abstractmethod
    def true_value(self, cohort: Cohort, truth: Truth, estimate: Estimate) -> float:
        """Its value in a `cohort` with a `truth`. The `estimate` says of what outcome and whom."""


class MeanEffect(Estimand):
    """A weighted mean of the students' own effects."""

    @abstractmethod
    def weights(self, cohort: Cohort, truth: Truth) -> Weights:
        """How much each student counts."""

    def true_value(self, cohort: Cohort, truth: Truth, estimate: Estimate) -> float:
        gain = truth.gain(estimate.outcome)
        effect = _mean(gain, self.weights(cohort, truth), _scope(cohort, estimate))
        if not estimate.overall:
            return effect
        if estimate.outcome not in truth.population:
            if cohort.experiment is None:
                raise InputError(
                    "the estimate is overall=True, but this world does not know the mean effect "
                    "over all such classes. Give it as the Truth's population, or drop overall."
                )
            # A world that does not know the mean over all such experiments knows that of its own.
            return effect
        # Any target's mean lies as far from everyone's as it does in this draw.
        return truth.population[estimate.outcome] + (effect - _mean(gain))


class Everyone(MeanEffect):
    """The mean effect of all who enrolled."""

    name = "everyone"

    def weights(self, cohort: Cohort, truth: Truth) -> None:
        return None


class Treated(MeanEffect):
    """The mean effect of those who were treated."""

    name = "treated"

    def weights(self, cohort: Cohort, truth: Truth) -> Flags:
        return cohort.treated


class Overlap(MeanEffect):
    """Students count by p(1 − p), and so most where they could have been in either group."""

    name = "overlap"

    def true_value(self, cohort: Cohort, truth: Truth, estimate: Estimate) -> float:
        scope = _scope(cohort, estimate)
        if scope is not None:
            # A subgroup or an experiment may choose in its own way, so its chances are its own.
            rows = scope if cohort.compared is None else scope & cohort.compared
            cohort = replace(cohort, compared=rows)
        return super().true_value(cohort, truth, estimate)

    def weights(self, cohort: Cohort, truth: Truth) -> Weights:
        if truth.chance is not None:
            return truth.chance * (1 - truth.chance)
        if not truth.outcomes and np.ptp(truth.gain()) < 1e-12:
            return None  # where effects are alike, no weights matter
        rows = np.ones(len(cohort), bool) if cohort.compared is None else cohort.compared
        part = cohort.take(rows)
        chance = np.zeros(len(cohort))
        chance[rows] = fitted_chance(without_gaps(part.prior), part.treated, part.block)
        return chance * (1 - chance)


class Compliers(MeanEffect):
    """The mean effect of those who would take the treatment up."""

    name = "compliers"

    def weights(self, cohort: Cohort, truth: Truth) -> Flags:
        if truth.complier is not None:
            return truth.complier
        if cohort.received is None:
            raise InputError("this world does not define the target 'compliers'.")
        return cohort.received & cohort.treated


class Contrast(Estimand):
    """The same comparison that the method made, but of the true added values."""

    name = "contrast"

    def true_value(self, cohort: Cohort, truth: Truth, estimate: Estimate) -> float:
        added = truth.added(cohort, estimate.outcome)
        if estimate.weights is not None:
            return float(estimate.weights @ added)
        first, second = _groups(cohort, estimate)
        scope = _scope(cohort, estimate)
        return _mean(added, first, scope) - _mean(added, second, scope)


@dataclass
class WrittenEstimand(Estimand):
    """An expression of `true_effect` and of one draw's `values`."""

    name: str
    text: str
    values: dict[str, Value]

    def true_value(self, cohort: Cohort, truth: Truth, estimate: Estimate) -> float:
        columns = self.values | {"true_effect": truth.gain(estimate.outcome)}
        if (scope := _scope(cohort, estimate)) is not None:
            columns = {key: each[scope] if np.ndim(each) else each for key, each in columns.items()}
        students = len(columns["true_effect"])
        value = formula(self.text).of(columns, students)[0] if students else np.nan
        if not np.isfinite(value):
            raise InputError(
                f"the estimand '{self.name}' has no value: no student has any weight in it, or "
                "its arithmetic is undefined."
            )
        return float(value)


TARGETS = {kind.name: kind() for kind in (Everyone, Treated, Overlap, Compliers, Contrast)}


def estimand_of(estimate: Estimate, truth: Truth, imposed: str | None = None) -> OwnTarget:
    """What an estimate is scored against: its own target, unless another is `imposed`."""
    target = "contrast" if truth.dosed else imposed or estimate.target
    if not isinstance(target, str):
        return target
    known = {**TARGETS, **truth.estimands}
    if target not in known:
        raise ContractError(unknown("target", target, known))
    return known[target]


def true_value(estimand: OwnTarget, cohort: Cohort, truth: Truth, estimate: Estimate) -> float:
    """The value of an estimand. Of several arms, the estimand sees only the estimate's own."""
    if cohort.arm is not None:
        if estimate.arm is None:
            raise ContractError("the cohort has several arms, so the estimate must name its arm.")
        in_pair = np.isin(cohort.arm, (0, estimate.arm))
        if cohort.compared is not None:
            in_pair &= cohort.compared
        cohort = replace(cohort, treated=cohort.arm == estimate.arm, compared=in_pair, arm=None)
        truth = truth.contrast(estimate.arm)
    return estimand.true_value(cohort, truth, estimate)


def _scope(cohort: Cohort, estimate: Estimate) -> Flags | None:
    """The students whom an estimate is about, if not all."""
    scope = None
    for part in ("experiment", "subgroup"):
        number = getattr(estimate, part)
        if number is None:
            continue
        if getattr(cohort, part) is None:
            raise ContractError(f"the estimate names its {part}, but the cohort has none.")
        inside = getattr(cohort, part) == number
        scope = inside if scope is None else scope & inside
    return scope


def _groups(cohort: Cohort, estimate: Estimate) -> tuple[Flags, Flags]:
    if estimate.groups is None:
        compared = True if cohort.compared is None else cohort.compared
        return cohort.treated & compared, ~cohort.treated & compared
    if any(np.shape(group) != (len(cohort),) for group in estimate.groups):
        raise ContractError("groups must be two true-or-false arrays over the whole cohort.")
    return estimate.groups


def _mean(values: Floats, weights: Weights = None, scope: Flags | None = None) -> float:
    if scope is not None:
        weights = scope if weights is None else weights * scope
    if weights is None:
        return float(values.sum()) / len(values)
    if not weights.any():
        raise InputError("no student belongs to the target, so it has no true value.")
    return float(values @ weights / weights.sum())
