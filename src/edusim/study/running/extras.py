"""Make sure that the extras which measures read exist, before a run spends any time."""

from edusim.core.errors import ContractError, unknown
from edusim.study.plan import Cell, extras_of, extras_read_by
from edusim.study.running.ledger import run_here

_MOST_REPLICATES = 20
_PATIENCE_SECONDS = 0.2


def require_extras(cells: list[Cell], known: set[str]) -> set[str]:
    """The extras that the user's measures read. Those not `known` must show in a short trial."""
    task = cells[0].task
    readers = {name: each.name for each in task.added for name in extras_read_by(each, task)}
    seen = set(known)
    for cell in cells:
        if readers.keys() <= seen:
            break
        seen.update(
            extras_of(run_here(cell, range(_MOST_REPLICATES), _PATIENCE_SECONDS).rows.column_names)
        )
    for name, measure in readers.items():
        if name not in seen:
            columns = [*task.columns, *sorted(seen)]
            raise ContractError(f"the measure {measure}: {unknown('column', name, columns)}")
    return set(readers)
