"""What a run's numbers support, in sentences. A task's `findings` chooses among them."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from edusim.core.errors import printable
from edusim.core.mcse import ROUNDING
from edusim.core.measure import Measure
from edusim.core.phrases import listed, with_error
from edusim.study import verdicts
from edusim.study.record import RunRecord

Figure = Any
"""One row of a table of figures, as `itertuples` gives it."""

MOST_DETAILS = 3
"""Of more methods or cells than this, a sentence gives only the names or the number."""


def named(methods: Iterable[str]) -> str:
    """Methods' labels as a list in a sentence, each once."""
    return listed(f"`{method}`" for method in dict.fromkeys(methods))


def worst_of_each(rows: pd.DataFrame) -> list[Figure]:
    """Each method's largest gap from the ideal, with the largest first."""
    by_size = rows.sort_values("gap", key=abs, ascending=False, kind="stable")
    return list(by_size.drop_duplicates("method").itertuples())


class Evidence:
    """A run's figures outside its what-ifs, tested against their ideals and against each other."""

    def __init__(self, run: RunRecord) -> None:
        self.run = run
        self.rows = verdicts.ordinary_rows(run)
        self.judged = verdicts.judge(verdicts.with_ideals(run, self.rows))

    @cached_property
    def findings(self) -> list[str]:
        """The task's own findings, and then what limits them."""
        own = [] if self.rows.empty else self.run.task.findings(self)
        limits = [*self._on_failures(), *self._on_replicates(), *self._on_what_ifs()]
        texts = (re.sub("`(.*?)`", self._labelled, each) for each in [*own, *limits])
        return [printable(" ".join(each.split())) for each in texts]

    def _labelled(self, name: re.Match[str]) -> str:
        """Sentences put a method's name between backticks."""
        return f"`{self.run.scenario.label(name[1])}`"

    @cached_property
    def marked(self) -> pd.DataFrame:
        """The run's `measured`, with a column `misses`."""
        missed = self.judged.index[self.judged["misses"]]
        return self.run.measured.assign(misses=self.run.summary.index.isin(missed))

    def of(self, measure: str) -> pd.DataFrame:
        """The figures of one measure."""
        return self.rows[self.rows["measure"] == measure]

    def tests_of(self, measure: str) -> pd.DataFrame:
        """Those of them that were tested against an ideal."""
        return self.judged[self.judged["measure"] == measure]

    # Findings that serve any task

    def in_general(self, measures: Iterable[str] | None = None) -> list[str]:
        """Who does best, and who misses the ideals of some `measures`. By default, of all."""
        first = self.run.headline[0]
        ranked = verdicts.ranked_on(self.run)
        on_best = self.on_best(ranked) if ranked else []
        is_told = (on_best and ranked and ranked.name == first) or len(self.tests_of(first))
        found = on_best if is_told else [*self.on_range(self.of(first)), *on_best]
        for name in self.run.task.all_measures if measures is None else measures:
            found += self.on_ideal(name)
        return found

    def on_ideal(self, measure: str) -> list[str]:
        """Which methods miss a measure's ideal."""
        tests = self.tests_of(measure)
        if tests.empty:
            return []
        ideal = f"The ideal {measure} of {tests['ideal'].iloc[0]:g}"
        misses = tests[tests["misses"]]
        verdict = f"{ideal} is not clearly missed by any method."
        if len(misses):
            verdict = f"{ideal} is missed by {self.with_worst(misses)}."
        return [verdict, *self.on_doubts(measure)]

    def on_doubts(self, measure: str) -> list[str]:
        """Which other methods come close to a clear miss."""
        tests = self.tests_of(measure)
        accused = tests.loc[tests["misses"], "method"]
        doubts = tests[tests["doubtful"] & ~tests["method"].isin(accused)]
        if doubts.empty:
            return []
        return [f"More replicates are needed to judge the {measure} of {self.with_worst(doubts)}."]

    def on_range(self, rows: pd.DataFrame, subject: str = "") -> list[str]:
        """The lowest and the highest of one measure's `rows`."""
        if rows.empty:
            return []
        subject = subject or f"The measure {rows['measure'].iloc[0]}"
        in_order = list(rows.sort_values("value", kind="stable").itertuples())
        low, high = in_order[0], in_order[-1]
        if high.value - low.value < ROUNDING:
            return [f"{subject} is {with_error(low.value, low.mcse)}."]
        ends = [
            f"{with_error(row.value, row.mcse)} (`{row.method}`{self.place(row, rows)})"
            for row in (low, high)
        ]
        return [f"{subject} runs from {ends[0]} to {ends[1]}."]

    def on_best(self, measure: Measure, topic: str | None = None) -> list[str]:
        """Who does best in which cells, and whether the lead is beyond its paired error."""
        leads = verdicts.leads(self.run, measure)
        if topic is not None:
            leads = leads[leads["estimand"] == topic]
        if leads.empty:
            return []
        best = f"the {'highest' if measure.better == 'higher' else 'lowest'} {measure.name}"
        clear = leads[leads["clear"]]
        winners = clear["method"].value_counts().index
        found = []
        for method in winners[:MOST_DETAILS]:
            won = clear[clear["method"] == method]
            least = next(won.nsmallest(1, "value").itertuples())
            lead = "Its lead" if len(won) == 1 else "Its narrowest lead"
            found.append(
                f"`{method}` has {best}{self._places(won, leads)}. {lead}, "
                f"{with_error(least.value, least.mcse)} over `{least.versus}`, is beyond the "
                "paired error."
            )
        if len(winners) > MOST_DETAILS:
            others = clear[clear["method"].isin(winners[MOST_DETAILS:])]
            wins = others.groupby("method", sort=False)
            each = listed(f"`{method}`{self._places(won, leads)}" for method, won in wins)
            found.append(f"The other clear leaders are {each}.")
        return found + self._on_open_leads(leads, best)

    def _on_open_leads(self, leads: pd.DataFrame, best: str) -> list[str]:
        is_tie = (leads["value"].abs() < ROUNDING) & ~(leads["mcse"] > ROUNDING)
        undecided = leads[~leads["clear"] & ~is_tie]
        found = []
        if len(undecided):
            widest = next(undecided.nlargest(1, "value").itertuples())
            lead = "The lead" if len(undecided) == 1 else "The widest such lead"
            found.append(
                f"No method clearly has {best}{self._places(undecided, leads)}. {lead}, "
                f"{with_error(widest.value, widest.mcse)} of `{widest.method}` over "
                f"`{widest.versus}`, needs more replicates."
            )
        if is_tie.any():
            found.append(f"Methods tie for {best}{self._places(leads[is_tie], leads)}.")
        return found

    # Parts of sentences

    def with_worst(self, rows: pd.DataFrame) -> str:
        """Every method among some tested `rows`, the first few with their worst figure."""
        worst = worst_of_each(rows)
        detailed = [
            f"`{row.method}` ({self.figure(row.value, row)}{self.place(row)})"
            for row in worst[:MOST_DETAILS]
        ]
        return listed([*detailed, *(f"`{row.method}`" for row in worst[MOST_DETAILS:])])

    def figure(self, value: float, row: Figure) -> str:
        """A `value` with the MCSE of its `row`, and any error of the truth."""
        text = with_error(value, row.mcse)
        return f"{text} (truth ± {row.truth_error:.2g})" if row.truth_error else text

    def place(self, row: Figure, among: pd.DataFrame | None = None) -> str:
        """Where a `row` stands `among` others, such as " at students = 60". By default, all."""
        among = self.rows if among is None else among
        estimands = among.loc[among["method"] == row.method, "estimand"]
        estimand = (
            f" for “{self.run.scenario.label(row.estimand)}”" if estimands.nunique() > 1 else ""
        )
        settings = self._settings(row.cell)
        return estimand + (f" at {settings}" if settings else "")

    def _places(self, rows: pd.DataFrame, among: pd.DataFrame) -> str:
        """Where some contests stand among all."""
        has_topics = among["estimand"].nunique() > 1
        if len(among) == 1:
            return ""
        if len(rows) > MOST_DETAILS or len(rows) == len(among):
            return f" in {len(rows)} of {len(among)} {'comparisons' if has_topics else 'cells'}"
        places = []
        for row in rows.itertuples():
            settings = self._settings(row.cell)
            topic = f"for “{self.run.scenario.label(row.estimand)}” " if has_topics else ""
            places.append(topic + (f"at {settings}" if settings else ""))
        return " " + listed(places)

    def _settings(self, cell: int) -> str:
        """A cell's values of the keys that tell ordinary cells apart."""
        settings = self.run.settings_of(cell)
        label = self.run.scenario.label
        return ", ".join(
            f"{label(key)} = {label(settings[key], key)}" for key in self._telling_keys
        )

    @cached_property
    def _telling_keys(self) -> list[str]:
        cells = self.run.cells.drop(index=self.run.what_ifs())
        return [key for key in cells if cells[key].nunique() > 1]

    # What limits the findings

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
        return [f"Replicates failed for {listed(each)}. Figures rest on the others alone."]

    def _on_replicates(self) -> list[str]:
        tests = self.judged
        passed = tests[~tests["misses"] & tests["measure"].isin(self.run.headline)]
        if passed.empty:
            return []
        wanted = verdicts.replicates_wanted(len(tests))
        if passed["used"].max() >= wanted:
            return []
        return [f"To rule out small misses, each cell needs more replicates: about {wanted:,}."]

    def _on_what_ifs(self) -> list[str]:
        if not self.run.what_ifs():
            return []
        key = self.run.scenario.label(self.run.scenario.what_if)
        return [f"Cells where {key} is not 0 are what-ifs, and not judged."]
