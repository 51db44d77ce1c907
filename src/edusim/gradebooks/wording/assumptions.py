"""What the answers rest on, in sentences that are made from the methods' traits."""

import math

from edusim.core.errors import listing
from edusim.effects.cohort import Cohort
from edusim.effects.numerics.sensitivity import Sensitivity
from edusim.gradebooks.analysis.findings import Finding

_MOST_LISTED = 50


def caveats(findings: list[Finding]) -> list[str]:
    """State each method's known weakness, once."""
    sentences = [f"{each.label} {each.traits.caveat}." for each in findings if each.traits.caveat]
    return list(dict.fromkeys(sentences))


def assumptions(findings: list[Finding]) -> list[str]:
    """State each assumption with the answers that need it, and what would erase each of them."""
    titles_by_assumption: dict[str, list[str]] = {}
    has_brackets = False
    for finding in findings:
        if not finding.traits.assumes:
            continue
        title = finding.title
        if cohort := adjusted_cohort(finding):
            title += f" ({erasing_strength(cohort, finding.value):.0%})"
            has_brackets = True
        titles_by_assumption.setdefault(finding.traits.assumes, []).append(title)
    sentences = [
        f"{listing(titles, _MOST_LISTED)}: assuming that {assumption}."
        for assumption, titles in titles_by_assumption.items()
    ]
    if has_brackets:
        sentences.append(
            "In brackets: a hidden factor would erase the answer if it explained that share of "
            "what the priors leave unexplained, in both the group and the outcome."
        )
    return [*sentences, *_rivals(findings)]


def adjusted_cohort(finding: Finding) -> Cohort | None:
    """The students and priors behind an adjusted comparison of two groups. Others give None."""
    if finding.cohort is None or not finding.traits.adjusts:
        return None
    cohort = finding.estimator.chosen(finding.cohort)
    return cohort if cohort.prior_names else None


def erasing_strength(cohort: Cohort, effect: float) -> float:
    """How much of the group and of the outcome a hidden factor must explain to erase an effect."""
    return Sensitivity(cohort).erasing_strength(effect)


def strongest_prior(cohort: Cohort) -> tuple[str, float]:
    """The prior that predicts best, and the most bias that a hidden one as strong could cause."""
    sensitivity = Sensitivity(cohort)
    column = sensitivity.best_predictor()
    return cohort.prior_names[column], sensitivity.bias_like(column)


def _rivals(findings: list[Finding]) -> list[str]:
    """The range between the answer for selection on grades and that for selection on ability."""
    on_grades = next((each for each in findings if each.traits.selection_on == "grades"), None)
    on_ability = next((each for each in findings if each.traits.selection_on == "ability"), None)
    if on_grades is None or on_ability is None:
        return []
    cohort = adjusted_cohort(on_grades)
    if cohort is None:
        return []
    low, high = sorted([on_grades.value, on_ability.value])
    name, bias = strongest_prior(cohort)
    widened = f"{low - bias:.3g} to {high + bias:.3g}" if math.isfinite(bias) else "any value"
    return [
        f"{on_grades.title} and {on_ability.title} answer under rival assumptions, which the data "
        f"cannot tell apart: the effect is {low:.3g} to {high:.3g} if the truth lies between them, "
        f"or {widened} with a hidden factor as strong as {name}. Sampling error comes on top."
    ]
