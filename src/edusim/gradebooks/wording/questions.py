"""The questions that a reader should ask of an answer, each put to every comparison."""

from scipy.special import stdtrit

from edusim.core.phrases import decimals, listed, number
from edusim.gradebooks.analysis.balance import widest_gap
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording.cautions import of_zeros
from edusim.gradebooks.wording.plain_words import Unit, sides

BIAS_IN_REAL_TRIALS = 0.3
"""In SDs: ANCOVA on the people who chose their training in Keller and others (2025)."""
_POWER = 0.8
_SLIGHT_GAP = 0.1
_CLEAR_GAP = 0.25
"""Between the groups' mean priors, in SDs."""


def questions(analysis: Record) -> dict[str, str]:
    """What a reader should ask of the headline, with the answers."""
    asked = {
        "Did the groups start level?": _start(analysis),
        "How far can you trust it?": _trust(analysis),
    }
    return {question: analysis.short(answer) for question, answer in asked.items() if answer}


def _start(analysis: Record) -> str:
    """For each comparison, the prior in which its groups differed most. A dose has no groups."""
    cohort = analysis.reading.cohort
    if not cohort.prior_names:
        return "We cannot tell: no earlier grade was given."
    gaps = [(widest_gap(each.cohort), each) for each in analysis.headline if each.cohort]
    sentences: list[str] = []
    for gap, finding in sorted(gaps, key=lambda pair: -pair[0].size):
        treated, control = sides(analysis, finding)
        side = "above" if gap.treated > gap.control else "below"
        answer, how = "No.", f"well {side}"
        if gap.size < _SLIGHT_GAP:
            answer, how = "Yes.", "about level with"
        elif gap.size < _CLEAR_GAP:
            answer, how = "Nearly.", f"a little {side}"
        first, second = (number(mean, 3 * gap.spread) for mean in (gap.treated, gap.control))
        # Several terms' tests may differ in scale, so their means would say nothing.
        means = f": {first} against {second}" if cohort.experiment is None else ""
        sentences = sentences or [answer]
        sentences.append(f"On {gap.prior}, {treated} started {how} {control}{means}.")
    if sentences and len(cohort.prior_names) > 1:
        sentences.append("The other earlier measures differ less.")
    return " ".join(sentences)


def _trust(analysis: Record) -> str:
    outcome = analysis.reading.cohort.outcome
    sentences = ["It is not proof, unless the groups were drawn by lot."]
    if analysis.options.design:
        sentences = ["It is not proof, since students were not assigned to activities by lot."]
    if analysis.options.is_randomised:
        sentences = ["Groups drawn by lot make a fair test, if both lost students alike."]
    elif analysis.headline[0].erasing_strength is not None and len(set(outcome)) > 2:
        points = BIAS_IN_REAL_TRIALS * outcome.std(ddof=1)
        largest = max(abs(each.value) for each in analysis.headline)
        weight = "could explain this result" if largest <= points else "is less than we see here"
        sentences.append(
            "In real trials, things that nobody recorded moved such answers by up to "
            f"{points:.{decimals(points, digits=2)}f} points, which {weight}."
        )
    if analysis.zeros and not analysis.zeros.deciding:
        sentences.append(of_zeros(analysis.zeros))
    return " ".join(sentences)


def smallest_effects(analysis: Record) -> str:
    """Say how large an effect this class would have shown, four times in five."""
    unit = Unit.of(analysis.reading.cohort)
    sizes = []
    for each in analysis.jointly:
        size = unit.factor * _detectable(each, (each.cohort or analysis.reading.cohort).alpha)
        whose = f" for {each.about}" if each.about else ""
        sizes.append(f"{number(size, size)} {unit.name}{whose}")
    return (
        f"This class would show an effect of about {listed(sizes)} four times in five. A smaller "
        "one could well be missed."
    )


def _detectable(finding: Finding, alpha: float) -> float:
    """From the interval, so that a method with no standard error, or a widened one, is served."""
    _, se, low, high, _ = finding.inference
    if not se > 0:
        se = finding.estimate.implied_error(alpha)
    return float((high - low) / 2 + stdtrit(finding.estimate.df, _POWER) * se)
