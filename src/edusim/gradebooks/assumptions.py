"""What adjusted answers on self-selected groups rest on, in sentences."""

import math
from collections.abc import Mapping

from edusim.core.errors import listing
from edusim.effects.cohort import Cohort
from edusim.effects.estimators.base import Adjusted
from edusim.effects.estimators.regression import Ancova
from edusim.effects.estimators.reliability import AncovaReliability
from edusim.effects.estimators.sensitivity import Sensitivity
from edusim.gradebooks.findings import Finding


def assumptions(findings: list[Finding]) -> list[str]:
    """Each assumption with the answers that need it, and what would erase each of them."""
    sharing: dict[str, list[str]] = {}
    caveats = []
    for finding in findings:
        if isinstance(method := finding.core, Adjusted) and method.traits.assumes:
            strength = "" if finding.cohort is None else f" ({erasing_strength(finding):.0%})"
            sharing.setdefault(method.traits.assumes, []).append(finding.title + strength)
            caveats += [f"{finding.label} {method.traits.caveat}."] * bool(method.traits.caveat)
    sentences = [f"{listing(who, 50)}: assuming that {what}." for what, who in sharing.items()]
    if "%)" in "".join(sentences):
        sentences.append(
            "In brackets: a hidden factor would erase the answer if it explained that share of "
            "what the priors leave unexplained, in both the group and the outcome."
        )
    return [*dict.fromkeys(caveats), *sentences, *_rivals(findings)]


def erasing_strength(finding: Finding) -> float:
    return Sensitivity(finding.core.prepare(finding.cohort)).robustness(finding.value)


def strongest_prior(cohort: Cohort) -> tuple[str, float]:
    """The prior that predicts best, and the most bias that a hidden one as strong could cause."""
    sensitivity = Sensitivity(cohort)
    column = sensitivity.best_predictor()
    return cohort.prior_names[column], sensitivity.bias_like(column)


def _rivals(findings: list[Finding]) -> list[str]:
    by_kind: Mapping[type, Finding] = {type(each.core): each for each in reversed(findings)}
    first, second = by_kind.get(Ancova), by_kind.get(AncovaReliability)
    if not (first and second and first.cohort):
        return []
    low, high = sorted([first.value, second.value])
    name, bias = strongest_prior(first.core.prepare(first.cohort))
    widened = f"{low - bias:.3g} to {high + bias:.3g}" if math.isfinite(bias) else "any value"
    return [
        f"{first.title} and {second.title} answer under rival assumptions, which the data cannot "
        f"tell apart: the effect is {low:.3g} to {high:.3g} if the truth lies between them, or "
        f"{widened} with a hidden factor as strong as {name}. Sampling error comes on top."
    ]
