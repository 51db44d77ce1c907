"""The questions that a reader should ask of an answer, each put to every comparison."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from edusim.core.phrases import decimals, number
from edusim.effects.cohort import Cohort
from edusim.gradebooks.analysis.balance import widest_gap
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording.plain_words import unit_of
from edusim.gradebooks.wording.short_names import ShortNames

BIAS_IN_REAL_TRIALS = 0.3
"""In SDs: ANCOVA on the people who chose their training in Keller and others (2025)."""
_POWER = 0.8
_SLIGHT_GAP = 0.1
_CLEAR_GAP = 0.25
"""Between the groups' mean priors, in SDs."""
_USUAL_ASSUMPTION = "nothing but the priors steered both the choice of group and the score"


def questions(analysis: Record) -> dict[str, str]:
    """What a reader should ask of the headline, with the answers."""
    headline = analysis.jointly
    first = headline[0]
    cohort = analysis.reading.cohort
    asked = {}
    if grouped := [each for each in headline if each.cohort is not None]:
        asked["Did the groups differ beforehand?"] = _of_each(grouped, _beforehand)
    if not analysis.options.is_randomised:
        premise = f"The answer assumes that {first.traits.assumes or _USUAL_ASSUMPTION}. "
        has_premise = first.traits.assumes or first.erasing_strength is not None
        erasing = _of_each(headline, _hidden_selection)
        asked["What hidden selection would erase this?"] = premise * bool(has_premise) + erasing
        if first.erasing_strength is not None and len(np.unique(cohort.outcome)) > 2:
            asked["How much bias has it left in real trials?"] = _yardstick(cohort)
    smallest = _of_each(headline, lambda each: _detectable(each, cohort))
    asked["How small an effect could this class have shown?"] = (
        f"{smallest} An effect of that size would show four times in five. A smaller one could "
        "well be missed."
    )
    short = ShortNames(analysis.reading.table.header)
    return {question: short(sentence) for question, sentence in asked.items()}


def _of_each(findings: list[Finding], answer: Callable[[Finding], str]) -> str:
    """The `answer` for each comparison under its name, or once if they are all the same."""
    answers = {each.arm or each.name: answer(each) for each in findings}
    if len(set(answers.values())) == 1:
        return answers.popitem()[1]
    return " ".join(f"For {name}: {text[0].lower()}{text[1:]}" for name, text in answers.items())


def _yardstick(cohort: Cohort) -> str:
    points = BIAS_IN_REAL_TRIALS * cohort.outcome.std(ddof=1)
    return (
        "In real trials, differences that nobody recorded moved answers like this by up to "
        f"{points:.{decimals(points, digits=2)}f} points."
    )


def _beforehand(finding: Finding) -> str:
    """Say whether the groups differed in their priors, and where most."""
    cohort = finding.cohort
    if cohort is None or (gap := widest_gap(cohort)) is None:
        return "No earlier grade was given, so there is no telling whether the groups were alike."
    size = f"{gap.size:.2f} SD within terms"
    if cohort.experiment is None:
        treated, control = (number(mean, 3 * gap.spread) for mean in (gap.treated, gap.control))
        size = f"{treated} against {control}, or {gap.size:.2f} SD"
    return f"{_how_much(gap.size)}. The widest gap was in {gap.prior}: {size}."


def _how_much(gap: float) -> str:
    if gap < _SLIGHT_GAP:
        return "Hardly"
    if gap < _CLEAR_GAP:
        return "A little"
    return "Yes"


def _hidden_selection(finding: Finding) -> str:
    """Say how strong a hidden factor would have to be to erase an answer."""
    traits = finding.traits
    if finding.erasing_strength is not None:
        return (
            "Something unrecorded, such as motivation, would erase it if it explained "
            f"{finding.erasing_strength:.0%} of what the priors leave unexplained in both the "
            "group and the score."
        )
    if traits.assumes:
        return "Anything unrecorded that breaks this could account for it."
    if traits.adjusts is None:
        return f"There is no telling: the method {finding.label} does not say what it allows for."
    return "Anything that differs between the groups could account for this answer."


def _detectable(finding: Finding, cohort: Cohort) -> str:
    """Say how large an effect this class would have shown, four times in five."""
    unit = unit_of(cohort)
    df = finding.estimate.df
    # From the interval, so that a method with no standard error, or a widened one, is served too.
    margin = (finding.inference.high - finding.inference.low) / 2
    se = finding.inference.se
    if not se > 0:
        se = margin / stdtrit(df, 1 - (finding.cohort or cohort).alpha / 2)
    size = unit.factor * (margin + stdtrit(df, _POWER) * se)
    return f"About {number(size, size)} {unit.name}."
