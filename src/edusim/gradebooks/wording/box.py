"""The few sentences that open both the page and the terminal's output."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording import plain_words
from edusim.gradebooks.wording.cautions import Caution, cautions, overruled_doubts
from edusim.gradebooks.wording.short_names import ShortNames


class Drawn(NamedTuple):
    """An estimate that the box draws."""

    name: str
    finding: Finding
    is_aside: bool = False


@dataclass(frozen=True, kw_only=True)
class Box:
    """The headline, whatever undermines it, and what it is about."""

    effects: list[str]
    warnings: list[str]
    scope: str
    rows: list[Drawn]

    @classmethod
    def of(cls, analysis: Record) -> Self:
        """Put an `analysis` into words."""
        doubts = cautions(analysis)
        short = ShortNames(analysis.reading.table.header)
        is_randomised = analysis.options.is_randomised
        scope = plain_words.scope(analysis.headline[0], analysis.reading, is_randomised)
        return cls(
            effects=[short(each) for each in _effects(analysis, is_in_doubt=bool(doubts))],
            warnings=[short(f"Caution: {each.sentence}") for each in doubts],
            scope=short(" ".join([scope, *overruled_doubts(analysis)])),
            rows=_rows(analysis, doubts),
        )

    @property
    def sentences(self) -> list[str]:
        """Everything that it says, in order."""
        return [*self.effects, *self.warnings, self.scope]


def _effects(analysis: Record, is_in_doubt: bool) -> list[str]:
    cohort = analysis.reading.cohort
    comparisons = analysis.comparisons
    sentences = [
        plain_words.effect(each, cohort, _sides(analysis, each), comparisons, is_in_doubt)
        for each in analysis.jointly
    ]
    if comparisons > 1:
        sentences.append(plain_words.several(comparisons, analysis.jointly != analysis.headline))
    if analysis.beyond:
        sentences.append(plain_words.beyond(analysis.beyond, cohort))
    tests = analysis.subgroup_tests
    if analysis.reading.subgroup_names:
        column = analysis.subgroup_column
        sentences += [
            plain_words.subgroups(each, column, len(tests), cohort.alpha) for each in tests
        ]
        sentences += [
            plain_words.in_subgroups(own, column, cohort)
            for each in analysis.headline
            if (own := _subgroups_of(analysis, each))
        ]
        for headline in analysis.headline:
            answered = {each.subgroup for each in _subgroups_of(analysis, headline)}
            if silent := [name for name in analysis.reading.subgroup_names if name not in answered]:
                sentences.append(plain_words.unanswered(column, silent, headline.arm))
    return sentences


def _sides(analysis: Record, finding: Finding) -> plain_words.Sides:
    activities = analysis.reading.cohort.activities
    if finding.name is not None and finding.name in activities:
        is_dose = finding.cohort is None
        return plain_words.Sides(finding.name if is_dose else f"a top score in {finding.name}")
    if analysis.options.design == "preference":
        return plain_words.Sides(*(f"a preference for {name}" for name in activities))
    names = list(analysis.groups)
    arm = analysis.reading.arm_names.index(finding.arm) if finding.arm else 1
    return plain_words.Sides(names[arm - 1], "" if analysis.options.design else names[-1])


def _subgroups_of(analysis: Record, headline: Finding) -> list[Finding]:
    about = (headline.arm, headline.name)
    return [each for each in analysis.subgroups if (each.arm, each.name) == about]


def _rows(analysis: Record, doubts: list[Caution]) -> list[Drawn]:
    """Each headline, then its subgroups, then the answers that stand against it."""
    rows = []
    for each in analysis.jointly:
        rows.append(Drawn(_name(each, "") or "all compared", each))
        for part in _subgroups_of(analysis, each):
            rows.append(Drawn(_name(part, f"{analysis.subgroup_column} = {part.subgroup}"), part))
    for doubt in doubts:
        if doubt.other:
            rows.append(Drawn(_name(doubt.other, doubt.other_name), doubt.other, is_aside=True))
    return rows


def _name(finding: Finding, students: str | None) -> str:
    return ", ".join(filter(None, [finding.arm or finding.name, students]))
