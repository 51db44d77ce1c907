"""Running on other machines, through joblib's Dask backend."""

import inspect
import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cloudpickle
from joblib import parallel_config
from joblib.parallel import get_active_backend

from edusim.core.components import parts
from edusim.core.errors import InputError, describe
from edusim.core.sources import Content
from edusim.core.version import VERSION
from edusim.drills.items import Bank
from edusim.effects.cohort import Cohort
from edusim.study.plan import Plan
from edusim.study.worker import numerical_versions, require_same_versions

_LOCAL = ("LokyBackend", "SequentialBackend", "ThreadingBackend", "MultiprocessingBackend")
_CONNECT_SECONDS = 8


def is_remote() -> bool:
    return type(get_active_backend()[0]).__name__ not in _LOCAL


def dask_client() -> Any:
    """The client of the backend in use, if that is Dask."""
    return getattr(get_active_backend()[0], "client", None)


@contextmanager
def connected(plan: Plan, scheduler: str | None, send_data: bool) -> Iterator[None]:
    """Within this, work goes to the scheduler, or to whatever backend the caller has chosen."""
    remote = bool(scheduler) or is_remote()
    with _by_value(plan.objects, remote):
        if remote and not send_data and holds_data([(c.world, c.methods) for c in plan.cells]):
            raise InputError(
                "this study holds real students' rows, which would go to the cluster. Allow that "
                "with --send-data (send_data=True), or run it here."
            )
        with _dask(scheduler):
            if client := dask_client():
                _require_like_workers(client)
            yield


def holds_data(thing: object) -> bool:
    """Whether a file or a table would travel with it, at any depth. A bank of items is no data."""
    inside = list(parts(thing))
    banks = {id(each.file) for each in inside if isinstance(each, Bank)}
    if any(isinstance(each, Path) and id(each) not in banks for each in inside):
        return True
    finder = _TableFinder(io.BytesIO())
    with suppress(pickle.PicklingError, TypeError):  # what cannot travel is refused later
        finder.dump(thing)
    return finder.found


class _TableFinder(cloudpickle.Pickler):
    """Packs as for a worker, and so sees into closures and private attributes too."""

    found = False

    def persistent_id(self, thing: object) -> str | None:
        is_table = isinstance(thing, Content | Cohort) or hasattr(type(thing), "to_csv")
        self.found |= is_table
        return "left out" if is_table or isinstance(thing, Bank) else None


@contextmanager
def _dask(scheduler: str | None) -> Iterator[None]:
    if not scheduler:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'clusters are an extra. In the edusim folder: pip install ".[dask]"'
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler}: {describe(error)}"
        ) from None
    with client, parallel_config(backend="dask"):
        yield


def _require_like_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        raise InputError("the Dask scheduler has no workers. Start some, and run again.") from None
    # A lambda travels by value, so it runs even where edusim is missing.
    versions = client.run(lambda: __import__("edusim").__version__, on_error="return")
    for address, version in versions.items():
        if version != VERSION:
            has = f"edusim {version}" if isinstance(version, str) else "no edusim"
            raise InputError(f"the worker at {address} has {has}, and this is {VERSION}.")
    for address, libraries in client.run(numerical_versions, on_error="return").items():
        if isinstance(libraries, Exception):
            raise InputError(f"the worker at {address} lacks a library: {describe(libraries)}")
        require_same_versions(f"the worker at {address}", libraries, numerical_versions())


@contextmanager
def _by_value(objects: Iterable[Any], remote: bool) -> Iterator[None]:
    """The modules of users' methods and worlds travel with them, since workers may lack them.

    A local worker that is reused may also hold an older copy.
    """
    kinds = [
        each if inspect.isclass(each) or inspect.isfunction(each) else type(each)
        for each in objects
    ]
    # Local workers have what is installed. A cluster's may lack a plug-in's package.
    kinds = [
        kind
        for kind in kinds
        if not _installed(kind) or (remote and not hasattr(kind, "get_params"))
    ]
    libraries = {
        "edusim",
        "sklearn",
        "pandas",
        "numpy",
        "scipy",
        "__main__",
        *sys.stdlib_module_names,
    }
    names = {
        kind.__module__ for kind in kinds if kind.__module__.partition(".")[0] not in libraries
    }
    modules = [
        sys.modules[name]
        for name in names - cloudpickle.list_registry_pickle_by_value()
        if name in sys.modules
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _installed(kind: Any) -> bool:
    return "-packages" in (getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
