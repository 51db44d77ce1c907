"""Run some replicates of one cell. Workers import this, so it imports little."""

import math
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from edusim.core import watch
from edusim.core.arrays import Floats
from edusim.core.components import is_plain
from edusim.core.errors import InputError, describe
from edusim.core.streams import method_stream, world_stream
from edusim.core.task import Row
from edusim.core.threads import single_threaded
from edusim.study.plan import Cell
from edusim.study.plug_ins import (
    WORLD,
    method_title,
    running_plug_ins,
    seed_global_generators,
    world_title,
)

KEYS = ("method", "estimand", "unit", "error")
_LONGEST_MESSAGE = 300
_NUMERICAL = ("edusim", "numpy", "scipy", "sklearn", "gplearn")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Chunk:
    """The rows of consecutive replicates, packed to travel cheaply."""

    cell: int
    replicates: range
    keys: list[tuple[str, str, str, str]]
    """The distinct combinations of KEYS."""
    index: NDArray[np.int32]
    """For each row, its replicate and its place in `keys`."""
    values: Floats
    seconds: float


def run_chunk(
    cell: Cell,
    replicates: range,
    patience: float = math.inf,
    on_failure: Callable[[str, BaseException], None] | None = None,
) -> Chunk:
    """Run replicates in order, and stop early once `patience` seconds have passed."""
    task, blank = cell.task, [Row("", "", (math.nan,) * len(cell.task.columns))]
    keys: dict[tuple[str, str, str, str], int] = {}
    index: list[tuple[int, int]] = []
    values: list[Any] = []

    random = {label for label, each in cell.methods.items() if not is_plain(each)}

    def record(replicate: int, label: str, rows: list[Row], error: str = "") -> None:
        for estimand, unit, numbers in rows:
            index.append((replicate, keys.setdefault((label, estimand, unit, error), len(keys))))
            values.append(numbers)

    def message(who: str, error: BaseException) -> str:
        if on_failure:
            on_failure(who, error)
        return describe(error)[:_LONGEST_MESSAGE].encode(errors="replace").decode() or "failed"

    world = world_title(cell.world)
    # A plug-in in the world, such as a model of learning, may also run while a method is scored.
    titles = {label: method_title(label, each) or world for label, each in cell.methods.items()}

    def begin_turn(title: str, replicate: int, user: str) -> None:
        if title:
            seed_global_generators(cell.seed, replicate, user)
        watch.announce(watch.Turn(title, cell.index, replicate))

    watched = any(titles.values())
    with single_threaded(), running_plug_ins() if watched else nullcontext():
        started = time.perf_counter()
        for replicate in replicates:
            if watched:
                begin_turn(world, replicate, WORLD)
            try:
                draw = task.draw(cell.world, world_stream(cell.seed, replicate))
            except (Exception, SystemExit) as error:
                cause = f"the world failed: {message('the world', error)}"
                for label in cell.methods:
                    record(replicate, label, blank, cause)
            else:
                for label, method in cell.methods.items():
                    rng: Any = (
                        method_stream(cell.seed, replicate, label) if label in random else None
                    )
                    if watched:
                        begin_turn(titles[label], replicate, label)
                    try:
                        record(replicate, label, task.score(draw, method, rng))
                    except (Exception, SystemExit) as error:
                        record(replicate, label, blank, message(label, error))
            if (seconds := time.perf_counter() - started) > patience:
                break
    done = range(replicates.start, replicate + 1)
    return Chunk(cell.index, done, list(keys), np.array(index, np.int32), np.array(values), seconds)


def numerical_versions() -> dict[str, str]:
    """Of the libraries that decide a study's numbers."""
    return {name: import_module(name).__version__ for name in _NUMERICAL}


def require_same_versions(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name in (name for name in ours if theirs.get(name) != ours[name]):
        raise InputError(
            f"{worker} has {name.replace('sklearn', 'scikit-learn')} {theirs.get(name)}, and this "
            f"machine {ours[name]}. That can change the numbers: install the same version on both."
        )


@dataclass(frozen=True)
class Parent:
    """What a worker needs to know of the process that it works for."""

    pid: int
    board: Path | None
    """Where to announce the plug-in that is running."""
    versions: dict[str, str] | None
    """What a cluster's worker must have. It may have joined after the run began."""


def run_for_parent(
    parent: Parent, job: Callable[..., Outcome], parcel: Cell | bytes, *arguments: object
) -> Outcome:
    if parent.versions:
        require_same_versions("a worker", numerical_versions(), parent.versions)
    if os.getpid() != parent.pid and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with watch.using(parent.board):
        return job(pickle.loads(parcel) if isinstance(parcel, bytes) else parcel, *arguments)
