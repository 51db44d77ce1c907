"""Run some replicates of one cell. Workers import this, so it imports little."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edusim.core.arrays import Floats, lend
from edusim.core.errors import ContractError, describe
from edusim.core.streams import method_stream, world_stream
from edusim.core.task import Row
from edusim.core.threads import single_threaded
from edusim.study.plan import Cell, stored_columns
from edusim.study.running import watch
from edusim.study.running.plug_ins import (
    WORLD,
    method_title,
    running_plug_ins,
    seed_global_generators,
    world_title,
)

_LONGEST_MESSAGE = 300
OnFailure = Callable[[str, BaseException], None]
_Numbers = tuple[list[float], dict[str, float]]
"""Of one row: those of the task's columns, and its extras."""


class Key(NamedTuple):
    """The texts of a row."""

    method: str
    estimand: str = ""
    unit: str = ""
    error: str = ""
    """Empty unless the replicate failed."""


@dataclass(frozen=True, kw_only=True)
class Chunk:
    """The rows of consecutive replicates, packed to travel cheaply."""

    cell: int
    replicates: range
    keys: list[Key]
    """Each distinct key, once."""
    index: NDArray[np.int32]
    """For each row, its replicate and its place in `keys`."""
    values: Floats
    """Rows × the task's columns."""
    extras: dict[str, dict[int, float]] = field(default_factory=dict)
    """By name, and then by the row that has it."""
    seconds: float


def run_chunk(
    cell: Cell, replicates: range, patience: float = math.inf, on_failure: OnFailure | None = None
) -> Chunk:
    """Run replicates in order, and stop early once `patience` seconds have passed."""
    meeting = _Meeting(cell, on_failure)
    places: dict[tuple[str, ...], int] = {}
    index = []
    values: list[list[float]] = []
    extras: dict[str, dict[int, float]] = defaultdict(dict)
    with single_threaded(), running_plug_ins() if meeting.has_plug_ins else nullcontext():
        started = time.perf_counter()
        for replicate in replicates:
            for key, (numbers, further) in meeting.rows(replicate):
                for name, number in further.items():
                    extras[name][len(values)] = number
                index.append((replicate, places.setdefault(key, len(places))))
                values.append(numbers)
            if (seconds := time.perf_counter() - started) > patience:
                break
    return Chunk(
        cell=cell.index,
        replicates=range(replicates.start, replicate + 1),
        keys=[Key(*key) for key in places],
        index=np.array(index, np.int32),
        values=np.array(values, float),
        extras=extras,
        seconds=seconds,
    )


class _Meeting:
    """A cell's world and its methods, one replicate at a time."""

    def __init__(self, cell: Cell, on_failure: OnFailure | None) -> None:
        self._cell = cell
        self._on_failure = on_failure
        self._world_title = world_title(cell.world)
        self._titles = {label: method_title(label, each) for label, each in cell.methods.items()}
        self._blank: _Numbers = [math.nan] * len(cell.task.columns), {}
        self.has_plug_ins = bool(self._world_title) or any(self._titles.values())

    def rows(self, replicate: int) -> Iterator[tuple[tuple[str, ...], _Numbers]]:
        """Each row's key and numbers. A method that fails gets one row, with the message."""
        cell = self._cell
        self._begin_turn(self._world_title, replicate, WORLD)
        try:
            draw = cell.task.draw(cell.world, world_stream(cell.seed, replicate))
        except (Exception, SystemExit) as error:
            cause = f"the world failed: {self._message('the world', error)}"
            yield from ((Key(label, error=cause), self._blank) for label in cell.methods)
            return
        for label, method in cell.methods.items():
            title = self._titles[label]
            rng: Any = None
            if title or method.draws_randomly:
                rng = method_stream(cell.seed, replicate, label)
            # A plug-in in the world, such as a model of learning, may run while a method is scored.
            self._begin_turn(title or self._world_title, replicate, label)
            try:
                rows = cell.task.score(lend(draw) if title else draw, method, rng)
                found = [((label, row.estimand, row.unit, ""), self._numbers(row)) for row in rows]
            except (Exception, SystemExit) as error:
                found = [(Key(label, error=self._message(label, error)), self._blank)]
            yield from found

    def _numbers(self, row: Row) -> _Numbers:
        extras = dict(row.values)
        try:
            numbers = [float(extras.pop(name)) for name in self._cell.task.columns]
        except KeyError as error:
            raise ContractError(f"the task's score gave no value for its column {error}.") from None
        for name in extras:
            if not isinstance(name, str) or name in stored_columns(()):
                raise ContractError(f"an extra cannot be called {name!r}. Rename it.")
        return numbers, {name: float(number) for name, number in extras.items()}

    def _begin_turn(self, title: str, replicate: int, user: str) -> None:
        if title:
            seed_global_generators(self._cell.seed, replicate, user)
        if self.has_plug_ins:
            watch.announce(watch.Turn(title, self._cell.index, replicate))

    def _message(self, who: str, error: BaseException) -> str:
        if self._on_failure:
            self._on_failure(who, error)
        return describe(error)[:_LONGEST_MESSAGE].encode(errors="replace").decode() or "failed"
