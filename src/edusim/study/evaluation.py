"""Measure a scenario at some settings, without a result folder."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from edusim.core.components import Settings
from edusim.core.measure import Measure
from edusim.core.specs import Context
from edusim.study.plan import Cell, make_cells
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.running.runner import run_missing
from edusim.study.scenario import Scenario
from edusim.study.summary import Performance, failures, performance


@dataclass(frozen=True, kw_only=True)
class Workshop:
    """Where evaluations are done."""

    context: Context = field(default_factory=Context)
    workers: int = 1
    on_piece: Callable[[Piece], None] = lambda piece: None
    """Called as work is finished, to show progress."""


def evaluate(
    scenario: Scenario,
    settings: Settings,
    measure: str | Measure | list[str | Measure],
    replications: int,
    seed: int,
    workshop: Workshop | None = None,
) -> list[Performance]:
    """A value with its MCSE for each cell, method, estimand and measure, in that order."""
    scenario = scenario.pinned(settings).changed(replications=replications, seed=seed)
    measures = measure if isinstance(measure, list) else [measure]
    evaluations = Evaluations(scenario, measures, workshop or Workshop())
    (cells,) = evaluations.measured([evaluations.add({})], replications)
    return [each for cell in cells for each in cell]


class Evaluations:
    """A scenario at many settings, which share their draws and keep their replicates."""

    def __init__(
        self, scenario: Scenario, measures: list[str | Measure], workshop: Workshop
    ) -> None:
        self._scenario = scenario
        self._measures = measures
        self.ledger = Ledger()
        self._groups: list[list[Cell]] = []
        self.workshop = workshop
        self.cells: list[Cell] = []
        """The cells of all the settings, numbered as one study."""

    def add(self, settings: Settings) -> int:
        """Build the cells at some settings, and give their number. Nothing is run yet."""
        named = [each for each in self._measures if isinstance(each, str)]
        built = make_cells(self._scenario.pinned(settings), self.workshop.context, named)
        group = [replace(cell, index=len(self.cells) + cell.index) for cell in built]
        self.cells += group
        self._groups.append(group)
        return len(self._groups) - 1

    def measured(self, numbers: list[int], replications: int) -> list[list[list[Performance]]]:
        """Run what some settings lack, in one round. Each gives its values, cell by cell."""
        groups = [self._groups[number] for number in numbers]
        wanted = {cell.index: replications for group in groups for cell in group}
        workers, on_piece = self.workshop.workers, self.workshop.on_piece
        run_missing(self.cells, lambda cell: wanted.get(cell, 0), self.ledger, workers, on_piece)
        return [[self._performance(cell) for cell in group] for group in groups]

    def first_error(self, number: int) -> str:
        """The message of the first failure at some settings, if there was one."""
        for cell in self._groups[number]:
            for failure in failures(cell.task, self.ledger.rows(cell.index)):
                return failure.error
        return ""

    def _performance(self, cell: Cell) -> list[Performance]:
        measures = [
            cell.task.measure(each) if isinstance(each, str) else each for each in self._measures
        ]
        return list(performance(cell.task, self.ledger.rows(cell.index), measures))
