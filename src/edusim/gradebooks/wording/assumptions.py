"""What the answers rest on, in sentences that are made from the methods' traits."""

from edusim.core.errors import listing
from edusim.gradebooks.analysis.findings import Finding, of_whole_cohort
from edusim.gradebooks.analysis.record import Record

_MOST_LISTED = 50


def assumptions(analysis: Record) -> list[str]:
    """The methods' caveats, and what they assume or, in a trial, how precise they are."""
    findings = of_whole_cohort(analysis.findings)
    premises = _precision if analysis.options.is_randomised else _assumed
    return [*_caveats(findings), *premises(findings)]


def _caveats(findings: list[Finding]) -> list[str]:
    """State each method's known weakness, once."""
    sentences = [f"{each.label} {each.traits.caveat}." for each in findings if each.traits.caveat]
    return list(dict.fromkeys(sentences))


def _assumed(findings: list[Finding]) -> list[str]:
    """State each assumption with the answers that need it, and what would erase each of them."""
    titles_by_assumption: dict[str, list[str]] = {}
    has_brackets = False
    for finding in findings:
        if not finding.traits.assumes:
            continue
        title = finding.title
        if finding.erasing_strength is not None:
            title += f" ({finding.erasing_strength:.0%})"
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


def _rivals(findings: list[Finding]) -> list[str]:
    """The range between the answer for selection on grades and that for selection on ability."""
    on_grades = next((each for each in findings if each.traits.selection_on == "grades"), None)
    on_ability = next((each for each in findings if each.traits.selection_on == "ability"), None)
    if on_grades is None or on_ability is None:
        return []
    low, high = sorted([on_grades.value, on_ability.value])
    return [
        f"{on_grades.title} and {on_ability.title} answer under rival assumptions, which the data "
        f"cannot tell apart: the effect is {low:.3g} to {high:.3g} if the truth lies between them. "
        "Sampling error comes on top."
    ]


def _precision(findings: list[Finding]) -> list[str]:
    """Say what each standard error is worth in students, beside the raw difference's."""
    baselines = {each.arm: each for each in findings if each.traits.is_baseline}
    worth = {}
    for each in findings:
        raw = baselines.get(each.arm)
        if raw is None or each.label == raw.label or each.estimate.target == "compliers":
            continue
        if each.students == raw.students and _error(each) > 0 and _error(raw) > 0:
            title = each.in_its_part(each.label)
            worth[title] = each.students * ((_error(raw) / _error(each)) ** 2 - 1)
    if not worth:
        return []
    listed = ", ".join(f"{title} {extra:+z.0f}" for title, extra in worth.items())
    return [f"Precision over raw, in equivalent extra students: {listed}."]


def _error(finding: Finding) -> float:
    """For these students. That of a mean over all such terms also holds how terms differ."""
    estimate = finding.estimate
    at_hand = estimate.unpooled if estimate.overall else estimate
    return (at_hand and at_hand.se) or 0.0
