"""Whatever undermines a headline, for the first box."""

from collections.abc import Iterator
from typing import NamedTuple

from edusim.core.phrases import counted, listed, percent
from edusim.core.wording import option
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.analysis.zeros import BothWays
from edusim.gradebooks.audit.of_answer import FALLS_SHORT
from edusim.gradebooks.wording.plain_words import allowed_for, in_brief

_SLIGHT_LOSS = 0.1
"""As a share of the students."""


class Caution(NamedTuple):
    """A reason not to take the headline at face value."""

    sentence: str
    other: Finding | None = None
    """The answer that stands against the headline, if there is one."""
    other_name: str = ""


def cautions(analysis: Record) -> Iterator[Caution]:
    """Every such reason that an analysis has."""
    cohort = analysis.reading.cohort

    def against(others: list[Finding], reason: str, name: str) -> Caution:
        return Caution(f"{reason} {in_brief(analysis, others[0])}.", others[0], name)

    if titles := analysis.overruled.units:
        yield Caution(
            f"The groups follow {listed(titles)}, and you said to ignore that. If those are "
            "classes, teachers or years, this may only show how they differ, and the range is too "
            "narrow."
        )
    if _ignores_priors(analysis):
        advice = f"Add an earlier grade with {option('prior')}."
        yield Caution(
            "No earlier grade was allowed for, so this may only show how the groups differed to "
            f"begin with. {'Choose a method that adjusts.' if cohort.prior_names else advice}"
        )
    if (zeros := analysis.zeros) and zeros.deciding:
        yield against(zeros.deciding, f"{of_zeros(zeros)} Without them,", "without the zeros")
    lost = analysis.reading.lacking_priors
    everyone = lost + len(cohort)
    if lost > _SLIGHT_LOSS * everyone and (others := analysis.deciding(analysis.with_missing_kept)):
        reason = (
            f"{lost} of {everyone} students were left out for lack of an earlier grade, which "
            f"changes the answer. With them ({option('missing', 'keep')}),"
        )
        yield against(others, reason, "with those left out")
    titles = [each.title for each in analysis.headline]
    for _, trial in analysis.audit.iterrows():
        if trial.method in titles and trial.verdict == FALLS_SHORT:
            yield Caution(
                "This method failed a test on your own students, regrouped. It found an effect "
                f"that was not there in {trial.false_alarms:.0%} of {trial.used} tries, and its "
                f"range missed a known one in {1 - trial.coverage:.0%}. Both should be "
                f"{percent(cohort.alpha)}."
            )
            break


def _ignores_priors(analysis: Record) -> bool:
    """A method that does not say what it does is trusted to use the priors that it was given."""
    first = analysis.headline[0]
    may_use_them = first.traits.adjusts is None or first.traits.compares == "gains"
    if analysis.reading.cohort.prior_names and may_use_them:
        return False
    return not (analysis.options.is_randomised or allowed_for(first))


def overruled_doubts(analysis: Record) -> Iterator[str]:
    """A sentence for each other refusal that the user set aside."""
    cohort = analysis.reading.cohort
    for title, claims in analysis.overruled.doubted.items():
        yield f"The column {title} raised a doubt, and you said to take it as it is."
        yield from (f"So we assume that {claim}." for claim in claims)
        if title in (*cohort.prior_names, *cohort.activities):
            yield "If it contains the outcome, or is no true mark, this answer is wrong."
        else:
            yield "If that was mistaken, this answer may be wrong."


def of_zeros(zeros: BothWays) -> str:
    """How many `zeros` there are, and whether they matter."""
    weight = "Leaving them out changes little"
    if not zeros.has_headline:
        weight = "Without them, the rest give no answer"
    if zeros.deciding:
        weight = "They decide the answer, so check them"
    students = counted(zeros.students, "student")
    return f"We found zeros that may be missed tests, for {students}. {weight}."
