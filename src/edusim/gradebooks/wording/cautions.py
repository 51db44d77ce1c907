"""Whatever undermines a headline, for the first box."""

from typing import NamedTuple

from edusim.core.errors import listing
from edusim.core.phrases import number
from edusim.core.wording import option
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.analysis.zeros import BothWays
from edusim.gradebooks.audit.of_answer import FALLS_SHORT
from edusim.gradebooks.wording import plain_words

_SLIGHT_LOSS = 0.1
"""As a share of the students."""


class Caution(NamedTuple):
    """A reason not to take the headline at face value."""

    sentence: str
    other: Finding | None = None
    """The answer that stands against the headline, if there is one."""
    other_name: str = ""


def cautions(analysis: Record) -> list[Caution]:
    """Every such reason that an analysis has."""
    checks = (_ignored_classes, _no_prior, _zeros, _lost_students, _failed_audit)
    return [caution for check in checks if (caution := check(analysis))]


def _ignored_classes(analysis: Record) -> Caution | None:
    titles = analysis.overruled.units
    if not titles:
        return None
    return Caution(
        f"The groups follow {listing(titles)}, and you said to ignore that. If those are classes, "
        "teachers or years, this may only show how they differ, and the interval is too narrow."
    )


def overruled_doubts(analysis: Record) -> list[str]:
    """A sentence for each other refusal that the user set aside."""
    used = {*analysis.reading.cohort.prior_names, *analysis.reading.cohort.activities}
    return [
        f"The column {title} raised a doubt, and you said to take it as it is. "
        + (
            "If it contains the outcome, or is no true mark, this answer is wrong."
            if title in used
            else "If that was mistaken, this answer may be wrong."
        )
        for title in analysis.overruled.doubted
    ]


def _no_prior(analysis: Record) -> Caution | None:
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


def _zeros(analysis: Record) -> Caution | None:
    zeros = analysis.zeros
    if not zeros or not zeros.deciding:
        return None
    other = zeros.deciding[0]
    sentence = f"{of_zeros(zeros)} Without them, {_other_answer(analysis, other)}"
    return Caution(sentence, other, "without the zeros")


def of_zeros(zeros: BothWays) -> str:
    """How many `zeros` there are, and whether they matter."""
    students = "1 student" if zeros.students == 1 else f"{zeros.students} students"
    verdict = "change the headline little"
    if not zeros.has_headline:
        verdict = "cannot be left out: the rest give no headline"
    if zeros.deciding:
        verdict = "decide the answer: find out whether they sat it"
    return (
        f"{students} scored 0 on the exam or an earlier test, far below the rest, as if "
        f"they never sat it. These zeros {verdict}."
    )


def note_on_zeros(zeros: BothWays) -> str:
    """The same, with each method's answer without the `zeros`."""
    without = "; ".join(f"{other.title} {in_figures(other)}" for _, other in zeros.pairs)
    return f"{of_zeros(zeros)} Without them: {without}."


def in_figures(finding: Finding) -> str:
    """An estimate and its interval."""
    value, _, low, high, _ = finding.inference
    width = high - low
    return f"{number(value, width)} ({number(low, width)} to {number(high, width)})"


def _lost_students(analysis: Record) -> Caution | None:
    lost = analysis.reading.lacking_priors
    everyone = lost + len(analysis.reading.cohort)
    if lost <= _SLIGHT_LOSS * everyone:
        return None
    other = next(iter(analysis.deciding(analysis.with_missing_kept)), None)
    if other is None:
        return None
    sentence = (
        f"{lost} of {everyone} students were left out because they lack an earlier grade, and "
        f"that changes the answer. With them ({option('missing', 'keep')}), "
        f"{_other_answer(analysis, other)}"
    )
    return Caution(sentence, other, "with those left out")


def _other_answer(analysis: Record, other: Finding) -> str:
    whose = f" of {name}" if (name := other.arm or other.name) else ""
    return f"the effect{whose} is {plain_words.in_brief(other, analysis.reading.cohort)}."


def _failed_audit(analysis: Record) -> Caution | None:
    titles = [each.title for each in analysis.headline]
    rows = (row for _, row in analysis.audit.iterrows() if row.method in titles)
    trial = next((row for row in rows if row.verdict == FALLS_SHORT), None)
    if trial is None:
        return None
    return Caution(
        "This method failed a test on your own students, regrouped. It found an effect that was "
        f"not there in {trial.false_alarms:.0%} of {trial.used} tries, and its interval missed a "
        f"known one in {1 - trial.coverage:.0%}. Both should be {analysis.options.alpha * 100:g}%."
    )
