"""Keeps a piece of work on one core of this machine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from joblib import parallel_config
from threadpoolctl import ThreadpoolController


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread gives the same sums everywhere.

    And inside a user's `parallel_config` block, a forest must not send rows to a cluster.
    """
    pools = _thread_pools(len(sys.modules))
    with pools.limit(limits=1), parallel_config(backend="sequential", n_jobs=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small chunk, so it is done again only after an import."""
    return ThreadpoolController()
