"""Estimators applied to one real cohort, with their estimates under the user's own names."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edusim.core.arrays import lend
from edusim.core.errors import CannotAnswer, InputError, describe
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.core.wording import option
from edusim.effects.cohort import Cohort
from edusim.effects.estimate import Estimate, Inference, listed
from edusim.effects.estimator import Estimator, Traits
from edusim.effects.numerics.sensitivity import erasing_strength
from edusim.gradebooks.reading.gradebook import Reading
from edusim.study.running.plug_ins import method_title, plug_in_call

_SLIGHT_SHIFT = 1 / 8
"""As a share of an interval's width. A test that turns on less was on the edge anyway."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One estimate of one method."""

    label: str
    name: str | None
    """Where a method gives several estimates, this one's name, such as an activity's."""
    estimator: Estimator
    """The method, or the one at the heart of its wrappers."""
    estimate: Estimate
    inference: Inference
    students: int
    cohort: Cohort | None
    """The students, in the groups that it compared. It is None for a dose, which has none."""
    arm: str | None
    """With three or more groups, the one that is compared with the control."""
    subgroup: str | None
    """The subgroup that it is about, if not everyone."""

    @property
    def title(self) -> str:
        """What notes call it."""
        return self.in_its_part(self.row)

    def in_its_part(self, name: str) -> str:
        """A `name`, followed by this finding's arm and subgroup."""
        part = ", ".join(filter(None, [self.arm, self.subgroup]))
        return f"{name} ({part})" if part else name

    @property
    def about(self) -> str | None:
        """What tells it from the other comparisons: its arm, or else its name."""
        return self.arm or self.name

    @property
    def row(self) -> str:
        """What the table calls it, beside its arm and subgroup."""
        return self.label if self.name is None else f"{self.label}: {self.name}"

    @property
    def traits(self) -> Traits:
        """All that is known of its estimator."""
        return self.estimator.traits

    @property
    def value(self) -> float:
        """The estimated effect."""
        return self.inference.value

    @cached_property
    def erasing_strength(self) -> float | None:
        """What a hidden factor must explain to erase it, if it adjusts two groups for priors."""
        if self.cohort is None or not self.traits.adjusts:
            return None
        used = self.estimator.chosen(self.cohort)
        return erasing_strength(used, self.value) if used.prior_names else None

    def differs(self, other: "Finding", alpha: float) -> bool:
        """Whether the test at `alpha` turns, or either lies outside the `other`'s interval."""
        first = self.inference
        second = other.inference
        turns = (first.p < alpha) != (second.p < alpha)
        moves = abs(first.value - second.value) > _SLIGHT_SHIFT * (first.high - first.low)
        agree = second.low <= first.value <= second.high and first.low <= second.value <= first.high
        return (turns and moves) or not agree


def of_whole_cohort(findings: list[Finding]) -> list[Finding]:
    """Leave out the findings that are about a single experiment or subgroup."""
    return [each for each in findings if each.estimate.experiment is None and not each.subgroup]


def paired(shown: list[Finding], others: list[Finding]) -> list[tuple[Finding, Finding]]:
    """Match findings by their titles. Those without a match are left out."""
    by_title = {each.title: each for each in others}
    return [(each, by_title[each.title]) for each in shown if each.title in by_title]


def apply_methods(
    reading: Reading, methods: Mapping[str, Estimator], seed: int, optional: Collection[str] = ()
) -> tuple[list[Finding], list[str]]:
    """Get every method's estimates, and remarks on them. The `optional` methods may decline."""
    findings: list[Finding] = []
    remarks = []
    for label, method in methods.items():
        try:
            with single_threaded(), plug_in_call(method_title(label, method), seed, 0, label):
                estimates = listed(method(lend(reading.cohort), method_stream(seed, 0, label)))
            own = [_finding(reading, label, method.innermost(), each) for each in estimates]
        except (Exception, SystemExit) as error:
            cause = _cause(error, reading)
            if label in optional:
                remarks.append(f"{label} gave no estimate: {cause}")
                continue
            if isinstance(error, CannotAnswer):
                raise CannotAnswer(cause) from error
            raise InputError(f"{label}: {cause}") from error
        if findings:
            own = _without_means_at_hand(own)
        else:
            reading = reading.revised(in_terms_of(own, reading.cohort))
        findings += sorted(own, key=lambda each: each.subgroup is not None)
        remarks += [remark for each in own for remark in _remarks(each, reading)]
    return findings, list(dict.fromkeys(remarks))


def in_terms_of(findings: list[Finding], cohort: Cohort) -> Cohort:
    """The terms of a `cohort` that some `findings` used. Every method gets the headline's."""
    if cohort.experiment is None:
        return cohort
    used = [np.asarray(each.cohort.experiment) for each in findings if each.cohort is not None]
    return cohort.take(np.isin(cohort.experiment, np.concatenate(used)))


def _without_means_at_hand(findings: list[Finding]) -> list[Finding]:
    """Below the headline, a pooled method shows only the mean over all such terms, and each."""
    pooled = {(each.arm, each.subgroup) for each in findings if each.estimate.overall}
    return [each for each in findings if each.name or (each.arm, each.subgroup) not in pooled]


def _remarks(finding: Finding, reading: Reading) -> Iterator[str]:
    estimate = finding.estimate
    title = finding.in_its_part(finding.label)
    if estimate.chosen:
        yield f"{title}: it chose {estimate.chosen}."
    for by, number, cause in estimate.left_out:
        whose = title if by == "experiment" else finding.label
        yield f"{whose}: {reading.name_of(by, number)} is left out: {cause}"
    yield from (f"{title}: {note}" for note in estimate.notes)


def _cause(error: BaseException, reading: Reading) -> str:
    """Why a method failed, with the user's own names for its parts and options."""
    if not isinstance(error, InputError):
        return describe(error)
    places = [f"in {reading.name_of(*part)}, " for part in error.fields.get("parts", [])]
    cause = "".join(places) + error.fields.get("cause", error.args[0])
    if needed := error.fields.get("option"):
        cause += f" Give {option(needed)}."
    return cause


def _finding(reading: Reading, label: str, estimator: Estimator, estimate: Estimate) -> Finding:
    cohort = _students_of(estimate, reading.cohort)
    used = estimator.chosen(cohort)
    return Finding(
        label=label,
        name=reading.name_of("experiment", estimate.experiment) or estimate.name,
        estimator=estimator,
        estimate=estimate,
        inference=estimate.inference(cohort.alpha),
        students=len(used) if used.compared is None else int(used.compared.sum()),
        cohort=cohort if estimate.weights is None else None,
        arm=reading.name_of("arm", estimate.arm),
        subgroup=reading.name_of("subgroup", estimate.subgroup),
    )


def _students_of(estimate: Estimate, cohort: Cohort) -> Cohort:
    """The students whom an estimate is about, in the groups that it compared."""
    if estimate.groups is not None:
        first, second = estimate.groups
        cohort = replace(cohort, treated=first, compared=first | second)
    if estimate.arm is not None:
        cohort = cohort.contrast(estimate.arm)
    for by in ("experiment", "subgroup"):
        if (number := getattr(estimate, by)) is not None:
            cohort = cohort.take(getattr(cohort, by) == number)
    if terms := [each.number for each in estimate.left_out if each.by == "experiment"]:
        cohort = cohort.take(~np.isin(np.asarray(cohort.experiment), terms))
    return cohort
