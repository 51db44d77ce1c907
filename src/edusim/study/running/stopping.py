"""How many replicates each cell needs. It is decided at fixed checkpoints, from the rows alone."""

import math
from collections.abc import Iterator

import pyarrow.compute as pc

from edusim.core.task import Task
from edusim.study.running.ledger import Ledger
from edusim.study.scenario import Scenario
from edusim.study.summary import Performance, performance

_FIRST_CHECKPOINT = 100
_GROWTH = 1.2


def checkpoints(cap: int) -> Iterator[int]:
    """The counts of replicates at which a cell is judged."""
    count = _FIRST_CHECKPOINT
    while count < cap:
        yield count
        count = math.ceil(count * _GROWTH)


class Goals:
    """A scenario's goals for Monte Carlo errors, held against the rows so far."""

    def __init__(self, scenario: Scenario, task: Task, ledger: Ledger) -> None:
        self._cap = scenario.replications
        self._goals = scenario.precision or {}
        self._task = task
        self._ledger = ledger
        self._verdicts: dict[tuple[int, int], bool] = {}

    def wanted(self, cell: int) -> int:
        """The checkpoint at which a cell stops, or else the next that it must reach."""
        for count in checkpoints(self._cap) if self._goals else ():
            is_ahead = (cell, count) not in self._verdicts and self._ledger.missing(cell, count)
            if is_ahead or self.is_met(cell, count):
                return count
        return self._cap

    def is_met(self, cell: int, count: int) -> bool:
        """Whether a cell's first replicates meet every goal, for every method that has a value."""
        if (cell, count) not in self._verdicts:
            rows = self._ledger.rows(cell).filter(pc.field("replicate") < count)
            found = performance(self._task, rows, [*map(self._task.measure, self._goals)])
            self._verdicts[cell, count] = all(
                self._uncertainty(each) <= self._goals[each.measure]
                for each in found
                if not math.isnan(each.value)
            )
        return self._verdicts[cell, count]

    def _uncertainty(self, found: Performance) -> float:
        # A share that no replicate has yet missed is uncertain by about 2/R, not by nothing.
        if self._task.measure(found.measure).is_share:
            return math.hypot(found.mcse, 2 / found.used)
        return found.mcse
