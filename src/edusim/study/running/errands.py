"""How a worker process takes a job from its parent."""

import os
import pickle
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from edusim.core.errors import InputError
from edusim.study.plan import Cell
from edusim.study.running import watch

_NUMERICAL = ("edusim", "numpy", "scipy", "sklearn", "gplearn")
Outcome = TypeVar("Outcome")


def numerical_versions() -> dict[str, str]:
    """Of the libraries that decide a study's numbers."""
    return {name: import_module(name).__version__ for name in _NUMERICAL}


def require_same_versions(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    """Refuse a worker whose libraries differ from ours."""
    if different := [name for name in ours if theirs.get(name) != ours[name]]:
        name = different[0]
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
    """Do `job(cell, *arguments)` for a cell that may have come as bytes."""
    if parent.versions:
        require_same_versions("a worker", numerical_versions(), parent.versions)
    if os.getpid() != parent.pid and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with watch.using(parent.board):
        return job(pickle.loads(parcel) if isinstance(parcel, bytes) else parcel, *arguments)
