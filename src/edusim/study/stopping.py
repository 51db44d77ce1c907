"""How many replicates each cell needs. It is decided at fixed checkpoints, from the rows alone."""

import math
from collections.abc import Iterator

import pyarrow.compute as pc

from edusim.core.mcse import SHARES
from edusim.core.task import Task
from edusim.study.ledger import Ledger
from edusim.study.scenario import Scenario
from edusim.study.summary import Record, performance

_FIRST, _GROWTH = 100, 1.2


def checkpoints(cap: int) -> Iterator[int]:
    count = _FIRST
    while count < cap:
        yield count
        count = math.ceil(count * _GROWTH)


def lacks(record: Record) -> bool:
    """Whether a method has no value for a measure, so that no goal on it can be met."""
    return not record["used"] or math.isnan(record["value"])


class Goals:
    def __init__(self, scenario: Scenario, task: Task, ledger: Ledger) -> None:
        self._scenario, self._task, self._ledger = scenario, task, ledger
        self._verdicts: dict[tuple[int, int], bool] = {}

    def wanted(self, cell: int) -> int:
        """The checkpoint at which a cell stops, or else the next that it must reach."""
        cap = self._scenario.replications
        for count in checkpoints(cap) if self._scenario.precision else ():
            if (cell, count) not in self._verdicts and self._ledger.missing(cell, count):
                return count
            if self.is_precise(cell, count):
                return count
        return cap

    def is_precise(self, cell: int, count: int) -> bool:
        if (cell, count) not in self._verdicts:
            goals, rows = self._scenario.precision or {}, self._ledger.rows(cell)
            records = performance(self._task, rows.filter(pc.field("replicate") < count))
            # A share that no replicate has yet missed is uncertain by about 2/R, not by nothing.
            self._verdicts[cell, count] = all(
                math.hypot(each["mcse"], 2 / each["used"] * (each["measure"] in SHARES))
                <= goals[each["measure"]]
                for each in records
                if each["measure"] in goals and not lacks(each)
            )
        return self._verdicts[cell, count]
