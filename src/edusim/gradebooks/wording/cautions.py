"""Whatever undermines a headline, for the first box."""

from typing import TYPE_CHECKING, NamedTuple

from edusim.core.wording import option
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.audit.of_answer import FALLS_SHORT
from edusim.gradebooks.pairs import paired
from edusim.gradebooks.wording import plain_words

if TYPE_CHECKING:
    from edusim.gradebooks.analysis.record import Analysis

_SLIGHT_LOSS = 0.1
"""As a share of the students."""


class Caution(NamedTuple):
    """A reason not to take the headline at face value."""

    sentence: str
    other: Finding | None = None
    """The answer that stands against the headline, if there is one."""
    other_name: str = ""


def cautions(analysis: "Analysis") -> list[Caution]:
    """Every such reason that an analysis has."""
    checks = (_no_prior, _zeros, _lost_students, _failed_audit)
    return [caution for check in checks if (caution := check(analysis))]


def _no_prior(analysis: "Analysis") -> Caution | None:
    if analysis.options.is_randomised or plain_words.allowed_for(analysis.headline[0]):
        return None
    advice = f"Add an earlier grade with {option('prior')}."
    if analysis.reading.cohort.prior_names:
        traits = analysis.headline[0].traits
        if traits.adjusts is None or traits.compares == "gains":
            return None
        advice = "Choose a method that adjusts."
    return Caution(
        "No earlier grade was allowed for. Unless the groups were drawn by lot, this may only "
        f"show how they differed to begin with. {advice}"
    )


def _zeros(analysis: "Analysis") -> Caution | None:
    zeros = analysis.zeros
    if not zeros or not zeros.deciding:
        return None
    other = zeros.deciding[0].other
    sentence = f"{zeros.sentence} Without them, {_other_answer(analysis, other)}"
    return Caution(sentence, other, "without the zeros")


def _lost_students(analysis: "Analysis") -> Caution | None:
    alpha = analysis.options.alpha / analysis.comparisons
    lost = analysis.reading.lacking_priors
    everyone = lost + len(analysis.reading.cohort)
    if lost <= _SLIGHT_LOSS * everyone:
        return None
    pairs = paired(analysis.headline, analysis.with_missing_kept)
    other = next((pair.other for pair in pairs if pair.differs(alpha)), None)
    if other is None:
        return None
    sentence = (
        f"{lost} of {everyone} students were left out because they lack an earlier grade, and "
        f"that changes the answer. With them ({option('missing', 'keep')}), "
        f"{_other_answer(analysis, other)}"
    )
    return Caution(sentence, other, "with those left out")


def _other_answer(analysis: "Analysis", other: Finding) -> str:
    whose = f" of {name}" if (name := other.arm or other.name) else ""
    return f"the effect{whose} is {plain_words.in_brief(other, analysis.reading.cohort)}."


def _failed_audit(analysis: "Analysis") -> Caution | None:
    trial = analysis.headline_trial
    if trial is None or trial.verdict != FALLS_SHORT:
        return None
    return Caution(
        "This method failed a test on your own students, regrouped. It found an effect that was "
        f"not there in {trial.false_alarms:.0%} of {trial.used} tries, and its interval missed a "
        f"known one in {1 - trial.coverage:.0%}. Both should be {analysis.options.alpha * 100:g}%."
    )
