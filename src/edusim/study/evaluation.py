"""Measure a scenario at some settings, without a result folder."""

from collections.abc import Callable
from dataclasses import dataclass, field

from edusim.core.components import Settings
from edusim.core.measure import Measure
from edusim.core.specs import Context
from edusim.study.ledger import Ledger, Piece
from edusim.study.plan import make_cells
from edusim.study.runner import run_missing
from edusim.study.scenario import Scenario
from edusim.study.summary import Performance, performance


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
