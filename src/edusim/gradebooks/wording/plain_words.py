"""The answer of an analysis, for an instructor with no training in methods."""

from typing import NamedTuple

import numpy as np

from edusim.core.errors import listing
from edusim.core.phrases import number
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.groups import is_yes_or_no
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.subgroups import SubgroupTest
from edusim.gradebooks.reading.gradebook import Reading

_MOST_NAMED = 6


class _Unit(NamedTuple):
    """What effects are told in."""

    factor: float
    name: str


class Sides(NamedTuple):
    """Who is compared with whom, in words that can follow "students with"."""

    treated: str
    control: str = ""


def unit_of(cohort: Cohort) -> _Unit:
    """What a `cohort`'s effects are told in."""
    if is_yes_or_no(cohort.outcome):
        return _Unit(100, "percentage points")
    return _Unit(1, "points")


def _told(value: float, finding: Finding, unit: _Unit) -> str:
    """A value in a unit, with the decimals that a finding's interval allows."""
    width = unit.factor * finding.inference.high - unit.factor * finding.inference.low
    return number(unit.factor * value, width)


def _interval(finding: Finding, unit: _Unit) -> str:
    low = _told(finding.inference.low, finding, unit)
    high = _told(finding.inference.high, finding, unit)
    return f"from {low} to {high}"


def effect(
    finding: Finding, cohort: Cohort, sides: Sides, comparisons: int, is_in_doubt: bool
) -> str:
    """Tell an estimate, its interval, and its test as one of several `comparisons`."""
    level = 100 - 100 * cohort.alpha
    verdict = _verdict(finding, cohort.alpha / comparisons)
    opening = "Taken at face value, " + verdict[0].lower() if is_in_doubt else verdict[0]
    interval = f"The {level:g}% interval runs {_interval(finding, unit_of(cohort))}."
    return f"{_comparison(finding, cohort, sides)} {interval} {opening}{verdict[1:]}"


def in_brief(finding: Finding, cohort: Cohort) -> str:
    """An estimate with its unit and its interval."""
    unit = unit_of(cohort)
    return f"{_told(finding.value, finding, unit)} {unit.name} ({_interval(finding, unit)})"


def allowed_for(finding: Finding) -> list[str]:
    """The columns from before the course that a method says it adjusts for."""
    if not finding.traits.adjusts or finding.estimate.target == "compliers":
        return []
    if finding.cohort is None:
        return ["the earlier grades"]
    used = finding.estimator.chosen(finding.cohort)
    names = [name.split("=")[0] if name in used.indicators else name for name in used.prior_names]
    if used.remnant is not None or used.prediction is not None:
        names.append("prediction")
    names = ["the outside prediction" if name == "prediction" else name for name in names]
    return list(dict.fromkeys(names))


def scope(finding: Finding, reading: Reading, is_randomised: bool) -> str:
    """Say whose effect an estimate is, and what was adjusted for."""
    sentences = [_whose(finding, reading)]
    if left_out := _terms_left_out(finding, reading):
        sentences.append(f"Left out, as giving no answer alone: {listing(left_out)}.")
    if names := allowed_for(finding):
        sentences.append(f"It allows for {listing(names, _MOST_NAMED)}.")
    elif finding.traits.adjusts is not None and finding.traits.compares != "gains":
        sentences.append("It allows for no earlier grade.")
    for each in reading.sections if finding.traits.adjusts is not None else ():
        sections = f"the {each.number} sections in the column {each.title}"
        if each.role == "block":
            sentences.append(f"Students are compared only within {sections}.")
        else:
            sentences.append(f"The groups are whole sections, so the evidence is {sections}.")
    if is_randomised:
        sentences.append("It takes the groups to have been drawn by lot.")
    else:
        sentences.append("Anything unrecorded, such as motivation, is not allowed for.")
    return " ".join(sentences)


def _terms_left_out(finding: Finding, reading: Reading) -> list[str]:
    cohort = finding.cohort
    if cohort is None or cohort.experiment is None or finding.estimate.experiment is not None:
        return []
    used = set(cohort.experiment.tolist())
    return [name for number, name in enumerate(reading.experiment_names) if number not in used]


def _whose(finding: Finding, reading: Reading) -> str:
    students = f"the {finding.students} students compared"
    if finding.arm or (finding.name and reading.cohort.activities):
        students = "the students compared"
    if reading.cohort.experiment is not None:
        students += ", over all their terms or experiments"
    target = finding.estimate.target
    if target == "compliers":
        return "This is the effect on those who took the treatment up because it was offered."
    if target == "treated":
        return "This is the average effect on the treated students."
    if target == "overlap":
        return f"This is an average for {students}. Those who could be in either group count most."
    return f"This is an average for {students}."


def _comparison(finding: Finding, cohort: Cohort, sides: Sides) -> str:
    """Who did how much better than whom."""
    traits = finding.traits
    unit = unit_of(cohort)
    size = f"{_told(abs(finding.value), finding, unit)} {unit.name}"
    change = f"{size} {'higher' if finding.value >= 0 else 'lower'} on {cohort.outcome_name}"
    treatment = sides.treated
    others = "similar students" if allowed_for(finding) else "students"
    others += f" with {sides.control}" if sides.control else " in the other group"
    if finding.cohort is None:
        return f"One SD more of {treatment} went with a score {change}, all else being equal."
    if traits.compares == "gains" and cohort.prior_names:
        return (
            f"From {cohort.prior_names[0]} to {cohort.outcome_name}, students with {treatment} "
            f"gained {size} {'more' if finding.value >= 0 else 'less'} than {others}."
        )
    if traits.compares == "users":
        return f"Students who took the treatment up scored {change} than all others."
    if finding.estimate.target == "compliers":
        return f"Students who took the treatment up scored {change} than they would have without."
    if traits.adjusts is None:
        return f"By the method {finding.label}, students with {treatment} scored {change}."
    return f"Students with {treatment} scored {change} than {others}."


def _verdict(finding: Finding, alpha: float) -> str:
    is_significant = finding.inference.p < alpha
    if side := finding.traits.one_sided:
        sought = "gain" if side == "greater" else "loss"
        found = "one" if is_significant else "none"
        return f"A one-sided test, for a {sought} alone, finds {found}."
    if is_significant:
        return "That is more than chance explains."
    return "The data cannot tell this from no effect."


def several(comparisons: int, are_widened: bool) -> str:
    """Say how the verdicts allow for their number, by Bonferroni's rule."""
    opening = f"With {comparisons} comparisons, chance has more room."
    if are_widened:
        return f"{opening} So the intervals above are widened to hold together. No others are."
    return f"{opening} The verdicts allow for that, but each interval stands alone."


def subgroups(test: SubgroupTest, column: str, tests: int, alpha: float) -> str:
    """Tell one of several `tests` of whether an effect differs between subgroups."""
    whose = "the effect" if test.arm is None else f"the effect of {test.arm}"
    between = f"between the {test.subgroups} subgroups of {column}"
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.2g}"
    if tests > 1:
        p += f", as one of {tests} tests"
    if test.p < alpha / tests:
        return f"{between[0].upper()}{between[1:]}, {whose} differs by more than chance ({p})."
    return (
        f"The data do not show that {whose} differs {between} ({p}), so one that stands out may "
        "be luck."
    )


def in_subgroups(findings: list[Finding], column: str, cohort: Cohort) -> str:
    """Tell who gained what, in one comparison."""
    whose = f" of {name}" if (name := findings[0].arm or findings[0].name) else ""
    gains = [f"{in_brief(each, cohort)} where {column} is {each.subgroup}" for each in findings]
    if len(gains) > _MOST_NAMED:
        by_size = np.argsort([each.value for each in findings])
        return f"The effect{whose} ranges between {gains[by_size[0]]} and {gains[by_size[-1]]}."
    return f"The effect{whose} is {', and '.join(gains)}."


def unanswered(column: str, names: list[str], arm: str | None) -> str:
    """Name the subgroups that have no estimate."""
    about = f" about {arm}" if arm else ""
    return f"These subgroups of {column} give no answer{about} by themselves: {listing(names)}."


def beyond(finding: Finding, cohort: Cohort) -> str:
    """Tell a pooled mean, as it holds for terms that were not seen."""
    unit = unit_of(cohort)
    return (
        "That holds for these terms or experiments together. Effects may differ between them, so "
        "the mean over all such, future ones too, is less certain: "
        f"{_told(finding.value, finding, unit)} {unit.name}, {_interval(finding, unit)}."
    )
