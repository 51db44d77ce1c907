"""A run's figures, tested against their ideals, and the parts of sentences that cite them."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import Any, Self

import pandas as pd

from edusim.core.phrases import listed, with_error
from edusim.study import verdicts
from edusim.study.record import RunRecord

Figure = Any
"""One row of a table of figures, as `itertuples` gives it."""

MOST_NAMED = 4
"""Of more methods or settings than this, a sentence gives only the number."""


def named(methods: Iterable[str]) -> str:
    """Methods as a list in a sentence. They stand between backticks, and get their labels last."""
    return listed((f"`{method}`" for method in dict.fromkeys(methods)), most=MOST_NAMED + 1)


def _told_apart(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.loc[:, cells.nunique() > 1]


class Figures:
    """The figures outside the what-ifs. A sentence calls a cell a setting."""

    def __init__(self, run: RunRecord) -> None:
        self.run = run
        self.rows = verdicts.ordinary_rows(run)
        self.judged = verdicts.judge(verdicts.with_ideals(run, self.rows))
        self.cells = _told_apart(run.cells.loc[self.rows["cell"].unique()])
        self._scope = ""

    def among(self, cells: Iterable[int], scope: str) -> Self:
        """For sentences on some `cells` alone, which are the "settings" with this `scope`."""
        part = copy(self)
        part.cells = _told_apart(self.cells.loc[sorted(set(cells))])
        part._scope = f" {scope}" if scope and len(part.cells) < len(self.cells) else ""
        return part

    @cached_property
    def marked(self) -> pd.DataFrame:
        """The run's `measured`, with a column `misses`."""
        missed = self.judged.index[self.judged["misses"]]
        return self.run.measured.assign(misses=self.run.summary.index.isin(missed))

    def of(self, measure: str) -> pd.DataFrame:
        """The figures of one measure."""
        return self.run.task.in_question(self.rows[self.rows["measure"] == measure])

    def tests_of(self, measure: str) -> pd.DataFrame:
        """Those of them that were tested against an ideal."""
        return self.judged[self.judged["measure"] == measure]

    def figure(self, row: Figure, value: float | None = None) -> str:
        """A `row`'s figure, or another `value` with the same error, in its unit."""
        value = row.value if value is None else value
        measure = self.run.task.measure(row.measure)
        if measure.is_share or measure.bounds == (0, 1):
            return f"{with_error(100 * value, 100 * row.mcse, fewest_decimals=1)}%"
        text = with_error(value, row.mcse, fewest_decimals=3 if abs(value) < 10 else 1)
        return f"{text} {row.unit if measure.in_scores else ''}".strip()

    def estimand(self, row: Figure) -> str:
        """What a `row` is about, if its method has several such figures in a setting."""
        rows = self.of(row.measure)
        several = ((rows["method"] == row.method) & (rows["cell"] == row.cell)).sum() > 1
        return f" for “{self.run.scenario.label(row.estimand)}”" if several else ""

    def place(self, row: Figure) -> str:
        """The estimand and the setting of a `row`, as far as they need saying."""
        return self.estimand(row) + self.where([row.cell])

    def where(self, cells: Iterable[int], most: int = MOST_NAMED - 1) -> str:
        """Some cells among all: by at `most` so many values of a key, or else by their number."""
        own = self.cells.loc[sorted(set(cells))]
        count = len(self.cells)
        if len(own) == count:
            every = "both" if count == 2 else f"all {count}"
            return f" in {every} settings{self._scope}" if count > 1 else ""
        phrase = self.run.scenario.phrase
        for key in own:
            values = own[key].unique()
            if len(values) <= most and self.cells[key].isin(values).sum() == len(own):
                return " with " + listed((phrase(key, value) for value in values), joint="or")
        if len(own) == 1:
            return " with " + listed(phrase(key, own[key].iloc[0]) for key in own)
        return f" in {len(own)} of {count} settings{self._scope}"
