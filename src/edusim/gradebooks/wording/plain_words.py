"""The answer of an analysis, for an instructor with no training in methods."""

import re
from typing import NamedTuple

from edusim.core.phrases import from_to, higher_or_lower, listed, number, percent, verdict
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.groups import is_yes_or_no
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record

MOST_NAMED = 6
_YES_AND_NO = re.compile(r"(1([.,]0+)?|y|yes|true|x)/(0([.,]0+)?|n|no|false|blank)", re.I)
_WORD = re.compile(r"(?!(yes|no|true|false)$)[^\W\d]", re.I)
"""A value that can name a group without its column."""
_GENERIC = re.compile(r"group|^(arm|condition)$", re.I)
"""A name that cannot stand before the word "group"."""
_CHANGES = {"greater": "raised scores", "less": "lowered scores", None: "made a difference"}


class Unit(NamedTuple):
    """What effects are told in."""

    factor: float
    name: str

    @classmethod
    def of(cls, cohort: Cohort) -> "Unit":
        """That of a `cohort`'s outcome."""
        return cls(100, "percentage points") if is_yes_or_no(cohort.outcome) else cls(1, "points")

    def figures(self, finding: Finding) -> tuple[float, float, float]:
        """An estimate, and the ends of its interval."""
        value, _, low, high, _ = finding.inference
        return self.factor * value, self.factor * low, self.factor * high


def group_names(analysis: Record) -> list[str]:
    """What a person would call the groups: "workshop" and "non-workshop", or "lab" and "video"."""
    column = analysis.treatment
    values = [name.removeprefix(f"{column} = ") for name in analysis.groups]
    if _YES_AND_NO.fullmatch("/".join(values)):
        return ["treated", "control"] if _GENERIC.search(column) else [column, f"non-{column}"]
    if all(map(_WORD.match, values)):
        return values
    return [f"“{name}”" for name in analysis.groups]


def sides(analysis: Record, finding: Finding) -> list[str]:
    """The two groups that a `finding` compares."""
    if analysis.options.design == "preference":
        return [f"the group that prefers {name}" for name in analysis.reading.cohort.activities]
    if analysis.options.design:
        return [f"the highest scorers in {finding.name or 'one activity'}", "the rest of the class"]
    names = group_names(analysis)
    arm = finding.estimate.arm or 1
    pair = (names[arm - 1], names[-1])
    return [name if _GENERIC.search(name) else f"the {name} group" for name in pair]


def effect(analysis: Record, finding: Finding) -> str:
    """The verdict on one comparison, its estimate, and its interval."""
    cohort = analysis.reading.cohort
    is_beyond_luck = finding.inference.p < cohort.alpha / analysis.comparisons
    direction = side = finding.traits.one_sided
    if is_beyond_luck and not side:
        direction = "less" if finding.value < 0 else "greater"
    cause, who, against = _comparison(analysis, finding)
    size, interval = _size_and_interval(cohort, finding)
    sentences = [
        verdict(f"{cause} {_CHANGES[direction]}", is_beyond_luck),
        f"{who[0].upper()}{who[1:]} scored {size} on {cohort.outcome_name}{against}.",
        f"Allowing for luck, the true effect could range from {interval} "
        f"(the {percent(1 - cohort.alpha)} interval).",
    ]
    if side:
        sentences.append("The test looked in that direction alone.")
    return " ".join(sentences)


def in_brief(analysis: Record, finding: Finding) -> str:
    """An estimate and its interval, as a clause."""
    _, who, _ = _comparison(analysis, finding)
    size, interval = _size_and_interval(analysis.reading.cohort, finding)
    return f"{who} scored {size} (range: {interval})"


def _size_and_interval(cohort: Cohort, finding: Finding) -> tuple[str, str]:
    unit = Unit.of(cohort)
    value, low, high = unit.figures(finding)
    return higher_or_lower(value, high - low, unit.name), from_to(low, high)


def _comparison(analysis: Record, finding: Finding) -> tuple[str, str, str]:
    """The supposed cause, who had it, and the words that say what they are set against."""
    cohort = analysis.reading.cohort
    traits = finding.traits
    if finding.cohort is None:
        scores = cohort.activities.get(finding.name or "")
        step = "one step" if scores is None else number(scores.std(), scores.std())
        dose = f"more in {finding.name or analysis.treatment}"
        who = f"students with {step} {dose} (a typical gap)"
        return f"doing {dose}", who, " than otherwise similar students"
    if traits.compares == "users" or finding.estimate.target == "compliers":
        others = "all others" if traits.compares == "users" else "they would have without"
        return "taking part", "students who took the treatment up", f" than {others}"
    treated, control = sides(analysis, finding)
    against = f" than similar students in {control}" if allowed_for(finding) else f" than {control}"
    if traits.compares == "gains" and cohort.prior_names:
        against += f", going by what each gained since {cohort.prior_names[0]}"
    elif traits.adjusts is None:
        against = f", by the method {finding.label}"
    return f"being in {treated}", treated, against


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


def scope(analysis: Record) -> list[str]:
    """Say whose effect the headline is, and what was allowed for."""
    finding = analysis.headline[0]
    traits = finding.traits
    subject = "Each figure" if len(analysis.headline) > 1 or analysis.options.by else "This"
    sentences = [f"{subject} is an average for {_whose(analysis)}."]
    if finding.cohort is not None and finding.estimate.experiment is None:
        terms = enumerate(analysis.reading.experiment_names)
        used = finding.cohort.experiment
        if used is not None and (unused := [name for term, name in terms if term not in used]):
            sentences.append(f"Left out, as giving no answer alone: {listed(unused, MOST_NAMED)}.")
    if names := allowed_for(finding):
        sentences.append(f"It allows for differences in {listed(names, MOST_NAMED)}.")
    elif traits.adjusts is None and traits.compares != "gains":
        sentences.append("The method does not say what it allows for.")
    elif traits.compares != "gains":
        sentences.append("It allows for no earlier grade.")
    for each in analysis.sections if traits.adjusts is not None else ():
        if each.role == "block":
            sentences.append(
                f"Students are compared only with others in their section (column {each.title})."
            )
        else:
            sentences.append(
                f"The groups are whole sections (column {each.title}), so this compares "
                f"{each.number} sections and not single students, which widens the range."
            )
    if analysis.options.is_randomised:
        return [*sentences, "It takes the groups to have been drawn by lot."]
    return [*sentences, "Anything unrecorded, such as motivation, is not allowed for."]


def _whose(analysis: Record) -> str:
    finding, *further = analysis.headline
    if finding.estimate.target == "compliers":
        return "those who took the treatment up because it was offered"
    if finding.estimate.target == "treated":
        return "the treated students"
    students = "the students compared" if further else f"the {finding.students} students compared"
    return f"{students}, over all their terms" if analysis.reading.experiment_names else students
