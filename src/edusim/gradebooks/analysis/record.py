"""What an analysis of real data found, as numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from edusim.core.arrays import Flags
from edusim.core.errors import InputError
from edusim.core.phrases import listed
from edusim.core.streams import method_stream
from edusim.core.threads import single_threaded
from edusim.core.wording import option
from edusim.effects.estimator import Estimator
from edusim.gradebooks.analysis.explanation import Explanation
from edusim.gradebooks.analysis.findings import Finding, apply_methods, of_whole_cohort, paired
from edusim.gradebooks.analysis.options import AnalyzeOptions
from edusim.gradebooks.analysis.overruled import Overruled
from edusim.gradebooks.analysis.rerun import rerun
from edusim.gradebooks.analysis.short_names import ShortNames
from edusim.gradebooks.analysis.subgroups import SubgroupTest, subgroup_tests
from edusim.gradebooks.analysis.zeros import BothWays
from edusim.gradebooks.reading.gradebook import Reading, Sections, cohort_in
from edusim.predictors.predictor import Predictor
from edusim.predictors.symbolic.predictor import Symbolic

_COLUMNS = ["method", "estimate", "se", "low", "high", "p", "n"]
_EVERYONE = "all"
_MAIN_KINDS = ("who", "rows", "doubt")


@dataclass(repr=False, kw_only=True)
class Record:
    """The estimates, and checks on them that are made when they are first asked for."""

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
    overruled: Overruled
    audit: pd.DataFrame
    """How the methods did on regroupings of this class. It is empty without `replications`."""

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

    @cached_property
    def short(self) -> ShortNames:
        """Rewrites a text with the columns' short names."""
        return ShortNames(self.reading.table.header)

    @property
    def shown_table(self) -> pd.DataFrame:
        """The table in the file's own words, for a reader."""
        table = self.table.copy()
        if self.reading.subgroup_names:
            is_part = [bool(each.subgroup) for each in self.findings]
            table.loc[is_part, "subgroup"] = f"{self.subgroup_column} = " + table["subgroup"]
        return self.short.within(table)

    @property
    def main_notes(self) -> list[str]:
        """The notes on the data that count who was used, or that raise a doubt."""
        return [note for note in self.reading.notes if getattr(note, "kind", "") in _MAIN_KINDS]

    @property
    def treatment(self) -> str:
        """The title of the column of groups, or else the activities'."""
        names = [self.options.group] if self.options.group else self.options.activity
        return listed(map(self.reading.table.title, names))

    @cached_property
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

    @cached_property
    def jointly(self) -> list[Finding]:
        """The headline, with intervals that all hold together (Bonferroni's rule).

        It is the `headline` unchanged, if its method cannot give such wide ones.
        """
        if self.comparisons == 1:
            return self.headline
        stricter = replace(self.reading.cohort, alpha=self.options.alpha / self.comparisons)
        label = self.findings[0].label
        method = {label: self.methods[label]}
        reading = self.reading.revised(stricter)
        again, _ = apply_methods(reading, method, self.options.fixed_seed, optional=method)
        wider = [each for _, each in paired(self.headline, again)]
        return wider if len(wider) == len(self.headline) else self.headline

    @property
    def subgroups(self) -> list[Finding]:
        """What the first method found in each subgroup, for each arm."""
        own = [each for each in self._first_methods if each.subgroup and not each.estimate.overall]
        return [each for each in own if each.estimate.experiment is None]

    def subgroups_of(self, headline: Finding) -> list[Finding]:
        """The same, for the comparison of one `headline`."""
        about = (headline.arm, headline.name)
        return [each for each in self.subgroups if (each.arm, each.name) == about]

    @property
    def subgroup_column(self) -> str:
        """The title of the column of subgroups, where there is one."""
        return self.reading.table.title(self.options.by or "")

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
            _, again = rerun(everyone, options, label)
        except InputError:
            return []
        return [each for _, each in paired(self.headline, again)]

    @cached_property
    def zeros(self) -> BothWays | None:
        """The answers with and without a pile of zeros, if there is one."""
        if not self.absentees.any():
            return None
        present = self.reading.revised(self.reading.cohort.take(~self.absentees))
        again, _ = apply_methods(present, self.methods, self.options.fixed_seed, self.methods)
        pairs = paired(of_whole_cohort(self.findings), again)
        if not pairs:
            return None
        return BothWays(
            students=int(self.absentees.sum()),
            pairs=pairs,
            deciding=self.deciding(again),
            has_headline=bool(paired(self.headline, again)),
        )

    def deciding(self, others: list[Finding]) -> list[Finding]:
        """Those of some `others`, on other students, that differ from the headline's answers."""
        alpha = self.options.alpha / self.comparisons
        pairs = paired(self.headline, others)
        return [other for shown, other in pairs if shown.differs(other, alpha)]

    @property
    def is_about_added_value(self) -> bool:
        """Whether Added Value gave the headline, or one of the paper's designs was used."""
        first = self.headline[0]
        was_chosen = first.estimate.chosen == "added-value-corrected"
        return bool(self.options.design or first.traits.added_values or was_chosen)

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
                    return finding.label, getattr(finding.estimator, "predictor", Symbolic())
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
