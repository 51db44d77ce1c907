"""Everything that an analysis of real data produced."""

from dataclasses import dataclass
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
from edusim.gradebooks.methods import for_experiments_at_hand
from edusim.gradebooks.options import AnalyzeOptions
from edusim.gradebooks.reading.gradebook import Reading
from edusim.gradebooks.trial_checks import notes_on_precision
from edusim.gradebooks.zeros import BothWays, Pair
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.predictor import Symbolic

_COLUMNS = ["method", "estimate", "se", "low", "high", "p", "n"]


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
        rows = [(each.title, *each.inference, each.students) for each in self.findings]
        return pd.DataFrame(rows, columns=_COLUMNS)

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what the answers assume."""
        notes = [*self.reading.notes, *self.reading.private, *self.remarks, *self.assumptions]
        if self.zeros:
            notes.append(self.zeros.note)
        return notes

    def files(self) -> dict[str, str]:
        """The page and its figures, by their paths in a folder."""
        from edusim.gradebooks.page import analysis_report

        return analysis_report(self)

    @property
    def headline(self) -> list[Finding]:
        """What the first method found for the whole cohort, or else for each experiment."""
        own = [each for each in self.findings if each.label == self.findings[0].label]
        return of_whole_cohort(own) or own

    @cached_property
    def _at_hand(self) -> list[Finding]:
        """The headline for the terms that were seen. Two or three say little of all such terms."""
        first = self.headline[0]
        method = self.methods[first.label]
        narrowed = for_experiments_at_hand(method)
        if narrowed is method or not first.estimate.overall:
            return self.headline
        findings, _ = apply_methods(self.reading, {first.label: narrowed}, self.options.fixed_seed)
        return findings[:1]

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
            plain_words.effect(each, cohort, self._treatment(each)) for each in self._at_hand
        ]
        if self._at_hand[0] is not self.headline[0]:
            sentences.append(plain_words.beyond(self.headline[0], cohort))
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
        return next(iter(self.groups))

    @property
    def questions(self) -> dict[str, str]:
        """What a reader should ask of the headline, with the answers."""
        first = self._at_hand[0]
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
