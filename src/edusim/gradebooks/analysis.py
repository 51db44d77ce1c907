"""Everything that an analysis of real data produced."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from edusim.commands.paged import PagedResult
from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.core.wording import option
from edusim.effects.estimator import Estimator
from edusim.gradebooks import plain_words
from edusim.gradebooks.assumptions import assumptions, caveats
from edusim.gradebooks.audit import audit_coverage
from edusim.gradebooks.explanation import Explanation
from edusim.gradebooks.findings import Finding, apply_methods, of_whole_cohort
from edusim.gradebooks.methods import chosen_methods
from edusim.gradebooks.options import AnalyzeOptions
from edusim.gradebooks.preparation import prepare
from edusim.gradebooks.reading.gradebook import Reading, Sections, cohort_in
from edusim.gradebooks.steadiness import steadied
from edusim.gradebooks.subgroups import SubgroupTest, subgroup_tests
from edusim.gradebooks.trial_checks import notes_on_precision
from edusim.gradebooks.zeros import BothWays, Pair
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.predictor import Symbolic

_COLUMNS = ["method", "estimate", "se", "low", "high", "p", "n"]
_EVERYONE = "all"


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

    @property
    def answer(self) -> list[str]:
        """The headline, in plain words."""
        cohort = self.reading.cohort
        sentences = [
            plain_words.effect(each, cohort, self._treatment(each)) for each in self.headline
        ]
        if self.beyond:
            sentences.append(plain_words.beyond(self.beyond, cohort))
        if self.zeros and self.zeros.decisive:
            sentences.append("But some methods' answers rest on scores of zero: see below.")
        return sentences

    def _treatment(self, finding: Finding) -> str:
        """What a finding is the effect of, in words that can follow "students with"."""
        activities = self.reading.cohort.activities
        if finding.name is not None and finding.name in activities:
            is_dose = finding.cohort is None
            return finding.name if is_dose else f"a top score in {finding.name}"
        if self.options.design == "preference":
            return f"a preference for {next(iter(activities))}"
        arm = self.reading.arm_names.index(finding.arm) if finding.arm else 1
        return list(self.groups)[arm - 1]

    @property
    def questions(self) -> dict[str, str]:
        """What a reader should ask of the headline, with the answers."""
        first = self.headline[0]
        asked = {}
        if first.cohort is not None:
            asked["Did the groups differ beforehand?"] = plain_words.beforehand(first.cohort)
        if not self.options.is_randomised:
            asked["What hidden selection would erase this?"] = plain_words.hidden_selection(first)
        smallest = plain_words.detectable(first, self.reading.cohort)
        asked["How small an effect could this class have shown?"] = smallest
        return asked

    @cached_property
    def zeros(self) -> BothWays | None:
        """The answers with and without a pile of zeros, if there is one."""
        if not self.absentees.any():
            return None
        present = self.reading.revised(self.reading.cohort.take(~self.absentees))
        seed = self.options.fixed_seed
        again, _ = apply_methods(present, self.methods, seed, optional=self.methods)
        without = {each.title: each for each in again}
        pairs = [
            Pair(with_zeros=each, without=without[each.title])
            for each in of_whole_cohort(self.findings)
            if each.title in without
        ]
        if not pairs:
            return None
        return BothWays(count=int(self.absentees.sum()), pairs=pairs, alpha=self.options.alpha)

    @cached_property
    def audit(self) -> pd.DataFrame:
        """How often each method's interval holds a known effect on this course."""
        cohort = self.reading.cohort
        # An audit assigns the groups anew, which neither activities nor uptake can follow.
        if cohort.activities or cohort.received is not None or self.options.replications == 0:
            return pd.DataFrame()
        try:
            with single_threaded():
                return audit_coverage(cohort, self.methods, self.options)
        except InputError:
            return pd.DataFrame()  # the course is too small to be regrouped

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
