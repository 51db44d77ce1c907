"""What a run's numbers support, in sentences. The first one answers the title."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain

from edusim.core.errors import printable
from edusim.core.phrases import listed
from edusim.reports.figures import Figures
from edusim.reports.on_ideals import Claim, on_ideal
from edusim.reports.on_rivals import on_best, on_level, on_pair, on_trend
from edusim.study import verdicts

IN_VIEW = 4
"""So many findings open a report. The rest are folded away."""


class Evidence(Figures):
    """A run's figures outside its what-ifs, tested against their ideals and against each other."""

    @cached_property
    def findings(self) -> list[str]:
        """The task's own findings, and then what limits them. The gravest limits stay in view."""
        found = [] if self.rows.empty else list(self.run.task.findings(self))
        warnings = [*self._on_truth(), *self._on_failures()]
        found[IN_VIEW - len(warnings) : IN_VIEW - len(warnings)] = warnings
        texts = (re.sub("`(.*?)`", self._labelled, each) for each in [*found, *self._on_limits()])
        return [printable(" ".join(each.split())) for each in texts]

    def _labelled(self, name: re.Match[str]) -> str:
        return f"`{self.run.scenario.label(name[1])}`"

    def in_general(
        self, measures: Iterable[str] | None = None, claims: Mapping[str, Claim] | None = None
    ) -> list[str]:
        """Two sentences on the first of some `measures`, one on each other, and then the rest.

        By default they are the headline ones, and any whose ideal is missed. The `claims` say, by
        measure, what it means to meet that ideal.
        """
        missed = self.judged.loc[self.judged["misses"], "measure"]
        names = [*self.run.headline, *missed] if measures is None else measures
        told = [self._on(name, (claims or {}).get(name)) for name in dict.fromkeys(names)]
        first, *others = [each for each in told if each] or [[]]
        leading = [*first[:2], *(each[0] for each in others)]
        return list(dict.fromkeys(chain(leading, first, *others)))

    def _on(self, name: str, claim: Claim | None) -> list[str]:
        """What the title asks of a measure comes first: a trend, a pair, a level or the best."""
        scenario = self.run.scenario
        measure = self.run.task.measure(name)
        rows = self.of(name)
        on_ideals = on_ideal(self, name, claim)
        if len(rows) and scenario.about and scenario.about in self.cells:
            return [*on_trend(self, rows, scenario.about), *on_ideals]
        rows = rows[~rows.index.isin(self.judged.index)]
        if rows.empty:
            return on_ideals
        own = rows[rows["method"] == scenario.about]
        levels = on_level(self, own if len(own) else rows, measure)
        is_contest = measure.better and measure.paired
        # A method can win on a measure that is sometimes a fault, as on power by its bias.
        best = on_best(self, measure) if is_contest and measure.ideal is None else []
        if is_contest and scenario.about and scenario.versus:
            found = on_pair(self, measure, scenario.about, scenario.versus)
            found += best * (rows["method"].nunique() > 2)
        else:
            found = [*levels, *best] if len(own) else best
        found = found or levels
        return [found[0], *on_ideals[:1], *found[1:], *on_ideals[1:]]

    def _on_truth(self) -> list[str]:
        if error := max(self.run.manifest.truth_errors, default=0):
            return [
                f"The truth has a standard error of its own, of up to {error:.2g}, so a bias of "
                "two or three times that can go unseen, and no other measure is judged."
            ]
        return []

    def _on_failures(self) -> list[str]:
        measured = verdicts.by_cell(self.run, self.run.measured)
        counts = measured.groupby(["method", "cell"], sort=False)[["used", "failed"]].max()
        totals = counts.groupby("method", sort=False).sum()
        failing = totals[totals["failed"] > 0].sort_values("failed", ascending=False, kind="stable")
        if failing.empty:
            return []
        each = [
            f"`{row.Index}` ({row.failed:,} of {row.used + row.failed:,})"
            for row in failing.itertuples()
        ]
        return [f"Replicates failed for {listed(each)}, and any figure rests on the others alone."]

    def _on_limits(self) -> list[str]:
        tests = self.judged
        passed = tests[~tests["misses"] & tests["measure"].isin(self.run.headline)]
        limits = []
        if len(passed) and passed["used"].max() < (
            wanted := verdicts.replicates_wanted(len(tests))
        ):
            limits.append(f"To rule out small misses, it takes more replicates: about {wanted:,}.")
        if self.run.what_ifs():
            key = self.run.scenario.label(self.run.scenario.what_if)
            limits.append(f"Settings where “{key}” is not 0 are what-ifs, and not judged.")
        return limits
