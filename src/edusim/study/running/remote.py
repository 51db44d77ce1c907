"""Running on other machines, through joblib's Dask backend."""

import inspect
import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import TYPE_CHECKING

import cloudpickle
from joblib import parallel_config
from joblib.parallel import get_active_backend

from edusim.core.components import parts
from edusim.core.errors import InputError, describe
from edusim.core.names import VERSION
from edusim.core.sources import Content
from edusim.core.wording import option
from edusim.study.plan import Plan
from edusim.study.running.errands import numerical_versions, require_same_versions

if TYPE_CHECKING:
    from distributed import Client

_LOCAL_BACKENDS = ("LokyBackend", "SequentialBackend", "ThreadingBackend", "MultiprocessingBackend")
_CONNECT_SECONDS = 8
_EVERYWHERE = {
    "edusim",
    "numpy",
    "pandas",
    "scipy",
    "sklearn",
    "__main__",
    *sys.stdlib_module_names,
}
"""The packages that never need to travel to a worker."""


def is_remote() -> bool:
    """Whether joblib would send work to other machines."""
    backend, _ = get_active_backend()
    return type(backend).__name__ not in _LOCAL_BACKENDS


def dask_client() -> "Client | None":
    """The client of the backend in use, if that is Dask."""
    backend, _ = get_active_backend()
    return getattr(backend, "client", None)


@contextmanager
def connected(plan: Plan, scheduler: str | None, send_data: bool) -> Iterator[None]:
    """Within this, work goes to the scheduler, or to whatever backend the caller has chosen."""
    remote = bool(scheduler) or is_remote()
    travelling = [(cell.world, cell.methods) for cell in plan.cells]
    with _by_value(plan.objects, remote):
        if remote and not send_data and holds_data(travelling):
            raise InputError(
                "this study holds real students' rows, which would go to the cluster. Allow that "
                f"with {option('send_data', True)}, or run it here."
            )
        with _dask(scheduler):
            if client := dask_client():
                _require_like_workers(client)
            yield


def holds_data(thing: object) -> bool:
    """Whether a file or a table would travel with it, at any depth."""
    inside = list(parts(thing))
    without_students = [each for each in inside if _declares(each) is False]
    harmless = {id(part) for each in without_students for part in parts(each)}
    if any(isinstance(each, Path) and id(each) not in harmless for each in inside):
        return True
    finder = _TableFinder(io.BytesIO())
    with suppress(pickle.PicklingError, TypeError):  # what cannot travel is refused later
        finder.dump(thing)
    return finder.found


def _declares(thing: object) -> bool | None:
    """A class may say whether it holds students' rows. A bank of items, for one, does not."""
    return getattr(type(thing), "holds_students", None)


class _TableFinder(cloudpickle.Pickler):
    """It packs as for a worker, and so sees into closures and private attributes too."""

    found = False

    def persistent_id(self, thing: object) -> str | None:
        """Pickle asks this about every object, and looks no further into one that gets a name."""
        if _declares(thing) is False:
            return "left out"
        is_table = isinstance(thing, Content) or hasattr(type(thing), "to_csv")
        if is_table or _declares(thing):
            self.found = True
            return "left out"
        return None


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


def _require_like_workers(client: "Client") -> None:
    """Refuse a cluster with no workers, or with other versions than ours."""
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
def _by_value(objects: Iterable[object], remote: bool) -> Iterator[None]:
    """The modules of users' methods and worlds travel with them, since workers may lack them.

    A local worker that is reused may also hold an older copy.
    """
    names = {_travelling_module(each, remote) for each in objects}
    names -= cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names if name]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _travelling_module(thing: object, remote: bool) -> str | None:
    """The name of the module that must travel with an object, if any."""
    code = thing if inspect.isclass(thing) or inspect.isfunction(thing) else type(thing)
    package = code.__module__.partition(".")[0]
    if package in _EVERYWHERE or code.__module__ not in sys.modules:
        return None
    # Local workers have what is installed. A cluster's may lack a plug-in's package, though they
    # must have a regressor's.
    is_regressor = hasattr(code, "get_params")
    if (is_regressor or not remote) and package in _installed_packages():
        return None
    return code.__module__


@cache
def _installed_packages() -> set[str]:
    return set(packages_distributions())
