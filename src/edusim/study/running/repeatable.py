"""Refuse a plug-in whose numbers do not repeat, before a run spends any time on it."""

import pickle
from contextlib import closing, suppress
from dataclasses import replace

import cloudpickle
import numpy as np

from edusim.core.arrays import Floats
from edusim.core.errors import ContractError
from edusim.core.streams import world_stream
from edusim.core.threads import single_threaded
from edusim.study.plan import Cell
from edusim.study.running.dispatch import dispatch
from edusim.study.running.plug_ins import (
    WORLD,
    method_title,
    plug_in_call,
    plug_in_titles,
    world_title,
)
from edusim.study.running.worker import run_chunk

_MOST_CELLS = 6
_MOST_REPLICATES = 4
_PATIENCE_SECONDS = 0.2


def require_repeatable(cells: list[Cell], workers: int) -> None:
    """Try the plug-ins of a few cells twice, on the workers, where a crash can be survived."""
    places = [place for place, cell in enumerate(cells) if plug_in_titles(cell)]
    if not places:
        return
    count = min(len(places), _MOST_CELLS)
    evenly_spread = np.linspace(0, len(places) - 1, count).round().astype(int)
    calls = [(places[each], ()) for each in evenly_spread]
    with closing(dispatch(_unrepeatable, cells, calls, workers)) as titles:
        if title := next(filter(None, titles), None):
            raise ContractError(
                f"{title} does not repeat: the same data and seed gave other numbers. It keeps "
                "state between replicates, or has a random generator of its own. Draw from rng."
            )


def _unrepeatable(cell: Cell) -> str:
    """The title of the first plug-in that does not repeat, if any."""
    world = world_title(cell.world)
    if world and _drawn(cell) != _drawn(cell):
        return world
    for label, method in cell.methods.items():
        title = method_title(label, method) or world
        if title and not _repeats(replace(cell, methods={label: method})):
            return title
    return ""


def _drawn(cell: Cell) -> list[bytes]:
    """The numbers of the world's first draw."""
    # A world that fails here fails in the run too, where it is counted and shown.
    with (
        suppress(Exception, SystemExit),
        single_threaded(),
        plug_in_call(world_title(cell.world), cell.seed, 0, WORLD),
    ):
        draw = cell.task.draw(cell.world, world_stream(cell.seed, 0))
        columns = cell.task.sample(draw, reveal=True).values()
        return [column.tobytes() for column in columns if column.dtype.kind in "bif"]
    return []


def _repeats(cell: Cell) -> bool:
    """Run some replicates twice, and the last of them on a copy that has seen no other."""
    fresh_copy = cell
    with suppress(Exception):  # with one job, a plug-in need not be fit to travel
        fresh_copy = pickle.loads(cloudpickle.dumps(cell))
    first = run_chunk(cell, range(_MOST_REPLICATES), _PATIENCE_SECONDS)
    second = run_chunk(cell, first.replicates)
    if not _same(first.values, second.values):
        return False
    if len(first.replicates) == 1:
        return True
    replicate_of_row = first.index[:, 0]
    last_among_others = first.values[replicate_of_row == first.replicates[-1]]
    last_alone = run_chunk(fresh_copy, first.replicates[-1:]).values
    return _same(last_among_others, last_alone)


def _same(first: Floats, second: Floats) -> bool:
    if first.shape != second.shape:
        return False
    return np.allclose(first, second, rtol=1e-9, atol=1e-12, equal_nan=True)
