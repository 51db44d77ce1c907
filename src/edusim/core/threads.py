"""Keeps a piece of work on one core of this machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config
from threadpoolctl import threadpool_limits


@contextmanager
def single_threaded() -> Iterator[None]:
    """One thread gives the same sums everywhere.

    And inside a user's `parallel_config` block, a forest must not send rows to a cluster.
    """
    with threadpool_limits(1), parallel_config(backend="sequential", n_jobs=1):
        yield
