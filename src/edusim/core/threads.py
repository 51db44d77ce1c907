"""Keeps work on one core of this machine, and Python's garbage collector out of its way."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread gives the same sums everywhere.

    And inside a user's `parallel_config` block, a forest must not send rows to a cluster.
    """
    from joblib import parallel_config  # too slow to import for `edusim --help`

    pools = _thread_pools(len(sys.modules))
    with pools.limit(limits=1), parallel_config(backend="sequential", n_jobs=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """Finding them takes longer than a small chunk, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def collection_paused() -> Iterator[None]:
    """For importing modules or reading rows, none of which the search could free."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
