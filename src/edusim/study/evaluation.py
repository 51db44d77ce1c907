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
    measure: str | Measure,
    replications: int,
    seed: int,
    workshop: Workshop | None = None,
) -> list[Performance]:
    """A measure with its MCSE: one value for each cell, method and estimand, in that order.

    A scenario with one cell and one method, which gives one estimate, has a single value.
    """
    return evaluate_all(scenario, settings, [measure], replications, seed, workshop)[0]


def evaluate_all(
    scenario: Scenario,
    settings: Settings,
    measures: list[str | Measure],
    replications: int,
    seed: int,
    workshop: Workshop | None = None,
) -> list[list[Performance]]:
    """The same for several measures, all on the same draws."""
    workshop = workshop or Workshop()
    scenario = scenario.pinned(settings).changed(replications=replications, seed=seed)
    named = [each for each in measures if isinstance(each, str)]
    cells = make_cells(scenario, workshop.context, named)
    task = cells[0].task
    wanted = [task.measure(each) if isinstance(each, str) else each for each in measures]
    ledger = Ledger()
    run_missing(cells, lambda _: replications, ledger, workshop.workers, workshop.on_piece)
    found = [each for cell in cells for each in performance(task, ledger.rows(cell.index), wanted)]
    return [found[place :: len(wanted)] for place in range(len(wanted))]


class Evaluations:
    """A scenario at many settings, which share their draws and keep their replicates."""

    def __init__(self, scenario: Scenario, measure: str, workshop: Workshop) -> None:
        self._scenario = scenario
        self._measure = measure
        self._ledger = Ledger()
        self._groups: list[list[Cell]] = []
        self.workshop = workshop
        self.cells: list[Cell] = []
        """The cells of all the settings, numbered as one study."""

    def add(self, settings: Settings) -> int:
        """Build the cells at some settings, and give their number. Nothing is run yet."""
        built = make_cells(self._scenario.pinned(settings), self.workshop.context, [self._measure])
        group = [replace(cell, index=len(self.cells) + cell.index) for cell in built]
        self.cells += group
        self._groups.append(group)
        return len(self._groups) - 1

    def measured(self, numbers: list[int], replications: int) -> list[list[list[Performance]]]:
        """Run what some settings lack, in one round. Each gives its values, cell by cell."""
        groups = [self._groups[number] for number in numbers]
        wanted = {cell.index: replications for group in groups for cell in group}
        workers, on_piece = self.workshop.workers, self.workshop.on_piece
        run_missing(self.cells, lambda cell: wanted.get(cell, 0), self._ledger, workers, on_piece)
        return [[self._performance(cell) for cell in group] for group in groups]

    def first_error(self, number: int) -> str:
        """The message of the first failure at some settings, if there was one."""
        for cell in self._groups[number]:
            for failure in failures(cell.task, self._ledger.rows(cell.index)):
                return failure.error
        return ""

    def _performance(self, cell: Cell) -> list[Performance]:
        measures = [cell.task.measure(self._measure)]
        return list(performance(cell.task, self._ledger.rows(cell.index), measures))
