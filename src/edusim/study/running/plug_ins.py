"""Calling code that is not edusim's: under a name, and with the global generators seeded."""

# ruff: noqa: NPY002

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from edusim.core.components import plug_ins
from edusim.core.streams import global_seed
from edusim.study.plan import Cell
from edusim.study.running import watch

WORLD = ""
"""Stands for the world where a method would have its label, which is never empty."""
_GLOBAL_GENERATORS = threading.RLock()


def world_title(world: object) -> str:
    """How messages name a world that holds a plug-in. It is empty for a built-in one."""
    names = ", ".join(plug_ins(world))
    return names and f"the world ({names})"


def method_title(label: str, method: object) -> str:
    """How messages name a method that holds a plug-in. It is empty for a built-in one."""
    names = ", ".join(plug_ins(method))
    if names == label:
        return f"the method {label}"
    return names and f"the method {label} ({names})"


def plug_in_titles(cell: Cell) -> list[str]:
    """The titles of a cell's world and methods, where they hold plug-ins."""
    methods = (method_title(label, method) for label, method in cell.methods.items())
    return [title for title in (world_title(cell.world), *methods) if title]


def seed_global_generators(seed: int, replicate: int, user: str) -> None:
    """Other libraries often draw from these, and not from the stream that they are given."""
    number = global_seed(seed, replicate, user)
    random.seed(number)
    np.random.seed(np.frombuffer(number.to_bytes(16, "little"), "<u4"))


@contextmanager
def running_plug_ins() -> Iterator[None]:
    """Lend the global generators to one thread, and give them back to the caller as they were."""
    with _GLOBAL_GENERATORS, watch.announcing():
        python_state = random.getstate()
        numpy_state = np.random.get_state(legacy=False)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def plug_in_call(title: str, seed: int, replicate: int, user: str) -> Iterator[None]:
    """Around a single call. With no title there is no plug-in, and nothing to do."""
    if not title:
        yield
        return
    with running_plug_ins():
        seed_global_generators(seed, replicate, user)
        watch.announce(watch.Turn(title, replicate=replicate))
        yield
