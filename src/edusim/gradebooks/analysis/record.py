"""Everything that an analysis of real data produced."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd

from edusim.commands.paged import PagedResult
from edusim.commands.printed import Printed
from edusim.core.arrays import Flags
from edusim.core.errors import InputError, printable
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.core.wording import encodable, option
from edusim.effects.estimator import Estimator
from edusim.gradebooks.analysis.explanation import Explanation
from edusim.gradebooks.analysis.findings import Finding, apply_methods, of_whole_cohort
from edusim.gradebooks.analysis.methods import chosen_methods
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.preparation import prepare
from edusim.gradebooks.analysis.subgroups import SubgroupTest, subgroup_tests
from edusim.gradebooks.analysis.zeros import BothWays
from edusim.gradebooks.audit.of_answer import QuickAudit, Trial
from edusim.gradebooks.pairs import paired
from edusim.gradebooks.reading.gradebook import Reading, Sections, cohort_in
from edusim.gradebooks.steadiness import steadied
from edusim.gradebooks.trial_checks import notes_on_precision
from edusim.gradebooks.wording import legend, plain_words
from edusim.gradebooks.wording.assumptions import adjusted_cohort, assumptions, caveats
from edusim.gradebooks.wording.box import Box
from edusim.gradebooks.wording.short_names import ShortNames
from edusim.gradebooks.worlds.course import RealCourse
from edusim.gradebooks.yardstick import yardstick
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.predictor import Symbolic
from edusim.reports.text import aligned

_COLUMNS = ["method", "estimate", "se", "low", "high", "p", "n"]
_EVERYONE = "all"
_OF_ROWS = ("who", "rows")
"""The kinds of note that count who was used, and who was not."""


@dataclass(repr=False, kw_only=True)
class Analysis(PagedResult):
    """A `table` with a row for each method, `notes`, each student's `added_values`, the `model`."""

    options: AnalyzeOptions
    reading: Reading
    groups: dict[str, Flags]
    """The groups to draw, by name."""
    methods: dict[str, Estimator]
    """The methods that answered, by label."""
    findings: list[Finding]
    """The headline method's come first."""
    remarks: list[str]
    """What the methods said of their own answers."""
    absentees: Flags
    """The students who seem never to have sat the exam."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each estimate. The first method is the headline."""
        rows = [(each.row, *each.inference, each.students) for each in self.findings]
        table = pd.DataFrame(rows, columns=_COLUMNS)
        if self.reading.subgroup_names:
            table.insert(1, "subgroup", [each.subgroup or _EVERYONE for each in self.findings])
        if self.reading.arm_names:
            table.insert(1, "arm", [each.arm for each in self.findings])
        return table

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what the answers assume."""
        notes = [*self.reading.notes, *self.reading.private, *self.remarks, *self.assumptions]
        notes += [test.note for test in self.subgroup_tests]
        if self.zeros:
            notes.append(self.zeros.note)
        return notes

    def files(self) -> dict[str, str]:
        """The page and its figures, by their paths in a folder."""
        from edusim.gradebooks.page import analysis_report

        return analysis_report(self)

    @property
    def headline(self) -> list[Finding]:
        """What the first method found for these students: a finding for each arm or activity."""
        own = [each for each in self._first_methods if not each.estimate.overall]
        return of_whole_cohort(own) or of_whole_cohort(self._first_methods) or own

    @property
    def _first_methods(self) -> list[Finding]:
        return [each for each in self.findings if each.label == self.findings[0].label]

    @property
    def beyond(self) -> Finding | None:
        """With several terms and two groups, the first mean over all such terms."""
        means = [each for each in of_whole_cohort(self.findings) if each.estimate.overall]
        if not means or self.reading.arm_names or means[0] is self.headline[0]:
            return None
        return means[0]

    @property
    def comparisons(self) -> int:
        """How many arms meet the control. The table's p-values do not allow for their number."""
        return max(len(self.reading.arm_names) - 1, 1)

    @property
    def subgroups(self) -> list[Finding]:
        """What the first method found in each subgroup, for each arm."""
        own = [each for each in self._first_methods if each.subgroup and not each.estimate.overall]
        return [each for each in own if each.estimate.experiment is None]

    @cached_property
    def subgroup_tests(self) -> list[SubgroupTest]:
        """Whether the subgroups' effects differ: one test, or one for each arm."""
        return subgroup_tests(self.subgroups, self.options.alpha)

    @property
    def sections(self) -> list[Sections]:
        """The sections that were compared within, and those that were the units."""
        return self.reading.sections

    @cached_property
    def with_missing_kept(self) -> list[Finding]:
        """The headline with the students who lack a prior. It is empty if none were left out."""
        if not self.reading.lacking_priors:
            return []
        options = self.options.model_copy(update={"missing": "keep"})
        label = self.findings[0].label
        try:
            everyone = cohort_in(self.reading.table.unnoted(), options, keep_gaps=True)
            with single_threaded():
                reading = prepare(replace(everyone, subgroup_names=[]), options, []).reading
            method = steadied(chosen_methods(options)[label], reading.cohort)
            again, _ = apply_methods(reading, {label: method}, options.fixed_seed)
        except InputError:
            return []
        titles = {each.title for each in self.headline}
        return [each for each in again if each.title in titles]

    @cached_property
    def assumptions(self) -> list[str]:
        """The methods' caveats, and what they assume or, in a trial, how precise they are."""
        findings = of_whole_cohort(self.findings)
        if self.options.is_randomised:
            return [*caveats(findings), *notes_on_precision(findings)]
        return [*caveats(findings), *assumptions(findings)]

    @cached_property
    def short(self) -> ShortNames:
        """Rewrites a text with the columns' short names."""
        return ShortNames(self.reading.table.header)

    @cached_property
    def box(self) -> Box:
        """What the page and the terminal open with."""
        return Box.of(self)

    @property
    def answer(self) -> list[str]:
        """The headline in plain words, with whatever undermines it, and what it is about."""
        return self.box.sentences

    def printed(self) -> Printed:
        """The answer, the table, and who was used. The other notes are on the page."""
        who = [note for note in self.reading.notes if getattr(note, "kind", "") in _OF_ROWS]
        notes = [legend.columns(self.options.alpha), *map(self.short, who), *self.reading.private]
        lines = [*map(printable, self.answer), "", *aligned(self.short.within(self.table))]
        return Printed(self.table, ["", *notes], "\n".join(lines), self.answer)

    def __repr__(self) -> str:
        printed = self.printed()
        return encodable("\n".join([printed.text or "", *map(printable, printed.notes)]))

    def _repr_html_(self) -> str:
        opening = "".join(f"<p>{escape(sentence)}</p>" for sentence in self.answer)
        return opening + super()._repr_html_()

    @property
    def questions(self) -> dict[str, str]:
        """What a reader should ask of the headline, with the answers."""
        first = self.headline[0]
        asked = {}
        if first.cohort is not None:
            asked["Did the groups differ beforehand?"] = plain_words.beforehand(first.cohort)
        if not self.options.is_randomised:
            asked["What hidden selection would erase this?"] = plain_words.hidden_selection(first)
            adjusted = adjusted_cohort(first)
            if adjusted is not None and (told := yardstick(adjusted)):
                asked["How much bias has it left in real trials?"] = told
        smallest = plain_words.detectable(first, self.reading.cohort)
        asked["How small an effect could this class have shown?"] = smallest
        return {question: self.short(sentence) for question, sentence in asked.items()}

    @cached_property
    def zeros(self) -> BothWays | None:
        """The answers with and without a pile of zeros, if there is one."""
        if not self.absentees.any():
            return None
        present = self.reading.revised(self.reading.cohort.take(~self.absentees))
        seed = self.options.fixed_seed
        again, _ = apply_methods(present, self.methods, seed, optional=self.methods)
        pairs = paired(of_whole_cohort(self.findings), again)
        if not pairs:
            return None
        return BothWays(
            count=int(self.absentees.sum()),
            pairs=pairs,
            alpha=self.options.alpha / self.comparisons,
            headline=self.findings[0].label,
        )

    @cached_property
    def _quick_audit(self) -> QuickAudit | None:
        """Of the comparison in the table's first row."""
        first = self.headline[0]
        cohort = first.cohort if first.estimate.experiment is None else self.reading.cohort
        # An audit assigns the groups anew, which neither activities nor uptake can follow.
        if cohort is None or cohort.activities or cohort.received is not None:
            return None
        if self.options.replications == 0:
            return None
        try:
            with single_threaded():
                return QuickAudit(RealCourse.of(cohort), self.options)
        except InputError:
            return None  # the course is too small to be regrouped

    @cached_property
    def headline_trial(self) -> Trial | None:
        """How the headline's method does on this course, with a known effect and with none."""
        if self._quick_audit is None:
            return None
        label = self.findings[0].label
        return self._quick_audit.trial(label, self.methods[label], is_headline=True)

    @cached_property
    def audit(self) -> pd.DataFrame:
        """How often each method's interval holds a known effect, and the first's false alarms."""
        if self._quick_audit is None:
            return pd.DataFrame()
        _, *others = self.methods.items()
        trials = [self._quick_audit.trial(*each, is_headline=False) for each in others]
        return pd.DataFrame([self.headline_trial, *trials])

    @cached_property
    def model(self) -> Explanation:
        """The model of the outcome behind the Added Values: its formulas, importance and R²."""
        cohort = self.reading.cohort
        if not cohort.prior_names:
            raise InputError(f"Added Values need at least one prior grade ({option('prior')}).")
        label, predictor = self._predictor_of_added_values()
        with single_threaded():
            rng = method_stream(self.options.fixed_seed, 0, label)
            return Explanation.of(cohort, predictor, rng)

    def _predictor_of_added_values(self) -> tuple[str, Predictor]:
        """With its method's label, whose stream then gives the very model behind the estimate."""
        for fit in ("in sample", "out of fold"):
            for finding in self.findings:
                if finding.traits.added_values == fit:
                    return finding.label, dict(finding.estimator).get("predictor", Symbolic())
        return "added-value", Symbolic()

    @cached_property
    def added_values(self) -> pd.DataFrame:
        """Each student's outcome less its prediction. Students go by row, or by `id` if given."""
        names = np.array(list(self.groups))
        memberships = np.column_stack(list(self.groups.values()))
        return pd.DataFrame(
            {
                **self.reading.students,
                "group": [", ".join(names[row]) for row in memberships],
                "outcome": self.reading.cohort.outcome,
                "predicted": self.model.predicted,
                "added_value": self.model.added,
            }
        )
