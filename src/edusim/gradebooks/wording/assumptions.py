"""What the answers rest on, in sentences that are made from the methods' traits."""

from edusim.core.phrases import listed, with_interval
from edusim.gradebooks.analysis.findings import Finding, of_whole_cohort
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording.cautions import of_zeros
from edusim.gradebooks.wording.questions import smallest_effects

_USUAL_ASSUMPTION = "nothing but the priors steered both the choice of group and the score"


def notes_on_methods(analysis: Record) -> list[str]:
    """All that is said of the methods' answers, beyond the box."""
    notes = [smallest_effects(analysis)]
    if analysis.headline[0].estimate.target == "overlap":
        notes.append("In the answer, students who could well be in either group count most.")
    notes += [*analysis.remarks, *assumptions(analysis)]
    notes += [test.note for test in analysis.subgroup_tests]
    if zeros := analysis.zeros:
        without = "; ".join(f"{other.title} {_in_figures(other)}" for _, other in zeros.pairs)
        notes.append(f"{of_zeros(zeros)} Without them: {without}.")
    return notes


def _in_figures(finding: Finding) -> str:
    return with_interval(finding.value, finding.inference.low, finding.inference.high)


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
    for finding in findings:
        strength = finding.erasing_strength
        title = finding.title if strength is None else f"{finding.title} ({strength:.0%})"
        if finding.traits.assumes or strength is not None:
            assumption = finding.traits.assumes or _USUAL_ASSUMPTION
            titles_by_assumption.setdefault(assumption, []).append(title)
    sentences = [
        f"{listed(titles)}: assuming that {assumption}."
        for assumption, titles in titles_by_assumption.items()
    ]
    if any(each.erasing_strength is not None for each in findings):
        sentences.append(
            "In brackets: a hidden factor, such as motivation, would erase the answer if it "
            "explained that share of what the priors leave unexplained, in both the group and the "
            "outcome."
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
    extras = ", ".join(f"{title} {extra:+z.0f}" for title, extra in worth.items())
    return [f"Precision over raw, in equivalent extra students: {extras}."]


def _error(finding: Finding) -> float:
    """For these students. That of a mean over all such terms also holds how terms differ."""
    estimate = finding.estimate
    at_hand = estimate.unpooled if estimate.overall else estimate
    return (at_hand and at_hand.se) or 0.0
