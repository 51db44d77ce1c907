"""The few sentences that open both the page and the terminal's output."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from edusim.core.phrases import listed, verdict
from edusim.gradebooks.analysis.findings import Finding
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording.cautions import cautions, overruled_doubts
from edusim.gradebooks.wording.plain_words import MOST_NAMED, effect, in_brief, scope


class Drawn(NamedTuple):
    """An estimate that the box draws."""

    name: str
    finding: Finding
    is_aside: bool = False
    """Whether it is the same answer on other students, and not a headline."""


@dataclass(frozen=True, kw_only=True)
class Box:
    """The headline, whatever undermines it, and what it is about."""

    effects: list[str]
    warnings: list[str]
    scope: str
    rows: list[Drawn]
    """Each headline, then its subgroups, then the answers that stand against it."""

    @classmethod
    def of(cls, analysis: Record) -> Self:
        """Put an `analysis` into words."""
        short = analysis.short
        doubts = list(cautions(analysis))
        effects = list(map(short, _effects(analysis)))
        if doubts:
            effects[0] = f"Taken at face value, {effects[0][0].lower()}{effects[0][1:]}"
        rows = []
        for each in analysis.jointly:
            rows.append(Drawn(each.about or "main answer", each))
            for part in analysis.subgroups_of(each):
                rows.append(
                    Drawn(_name(part, f"{analysis.subgroup_column} = {part.subgroup}"), part)
                )
        rows += [
            Drawn(_name(other, name), other, is_aside=True) for _, other, name in doubts if other
        ]
        return cls(
            effects=effects,
            warnings=[short(f"Caution: {each.sentence}") for each in doubts],
            scope=short(" ".join([*scope(analysis), *overruled_doubts(analysis)])),
            rows=rows,
        )

    @property
    def sentences(self) -> list[str]:
        """Everything that it says, in order."""
        return [*self.effects, *self.warnings, self.scope]


def _name(finding: Finding, students: str) -> str:
    return f"{finding.about}, {students}" if finding.about else students


def _effects(analysis: Record) -> Iterator[str]:
    yield from (effect(analysis, each) for each in analysis.jointly)
    if analysis.comparisons > 1:
        remedy = "we widened the ranges"
        if analysis.jointly is analysis.headline:
            remedy = "the verdicts are stricter than the ranges"
        yield f"Luck gets a chance in each of {analysis.comparisons} comparisons, so {remedy}."
    if analysis.beyond:
        yield (
            "That holds for these terms or experiments. Over all such terms, future ones too, it "
            f"is less certain: {in_brief(analysis, analysis.beyond)}."
        )
    if analysis.reading.subgroup_names:
        yield from (" ".join(_who_gained(analysis, each)) for each in analysis.headline)


def _who_gained(analysis: Record, headline: Finding) -> Iterator[str]:
    """Whether one comparison's subgroups differ, and what each of them gained."""
    column = analysis.subgroup_column
    its_effect = f"the effect of {headline.about}" if headline.about else "the effect"
    tests = analysis.subgroup_tests
    for test in (each for each in tests if each.arm == headline.arm):
        differ = test.p < analysis.options.alpha / len(tests)
        yield verdict(f"{its_effect} depends on {column}", differ)
        if not differ:
            yield "The gaps between the next figures may be luck."
    own = analysis.subgroups_of(headline)
    answered = {each.subgroup for each in own}
    if len(own) > MOST_NAMED:
        yield "These two lie furthest apart."
        own = [pick(own, key=lambda each: each.value) for pick in (min, max)]
    for each in own:
        yield f"Among those whose {column} is {each.subgroup}, {in_brief(analysis, each)}."
    if silent := [name for name in analysis.reading.subgroup_names if name not in answered]:
        yield f"We cannot measure {its_effect} where {column} is {listed(silent)}."
