"""Send calls on cells to the workers, here or on a cluster, and name what kills a worker."""

import os
import pickle
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import cloudpickle
from joblib import Parallel, delayed
from joblib.externals.loky import ProcessPoolExecutor
from joblib.parallel import LokyBackend, get_active_backend

from edusim.core.errors import InputError, describe
from edusim.study.plan import Cell
from edusim.study.running import watch
from edusim.study.running.errands import Outcome, Parent, numerical_versions, run_for_parent
from edusim.study.running.plug_ins import method_title, plug_in_titles
from edusim.study.running.remote import dask_client, is_remote
from edusim.study.running.worker import run_chunk

if TYPE_CHECKING:
    from distributed import Client

Call = tuple[int, tuple[object, ...]]
"""A cell's place in the list, and the arguments that follow the cell."""
_Errand = tuple[Any, ...]
"""The arguments of `run_for_parent`."""
_RETRIAL_SECONDS = 20
_QUEUED_FOR_EACH_WORKER = 2


def dispatch(
    job: Callable[..., Outcome], cells: list[Cell], calls: Iterable[Call], workers: int
) -> Generator[Outcome, None, None]:
    """The outcome of `job(cell, *arguments)` for each call, in the order in which they finish."""
    remote = is_remote()
    if remote:
        parent = Parent(os.getpid(), board=None, versions=numerical_versions())
    else:
        parent = Parent(os.getpid(), board=watch.board(), versions=None)

    @lru_cache(maxsize=2)
    def parcel(place: int) -> Cell | bytes:
        return _packed(cells[place]) if workers > 1 else cells[place]

    errands = ((parent, job, parcel(place), *arguments) for place, arguments in calls)
    client = dask_client()
    try:
        if client:
            yield from _on_dask(client, errands, workers)
        else:
            yield from _on_joblib(errands, workers)
    except BrokenExecutor:
        raise InputError(f"a worker died: {_cause_of_death(cells)}") from None
    except Exception as error:
        if not remote or isinstance(error, InputError):
            raise
        titles = ", ".join(plug_in_titles(cells[0]))
        running = f" while running {titles}" if titles else ""
        raise InputError(f"the cluster failed{running}: {describe(error)}") from error


def _packed(cell: Cell) -> bytes:
    """A cell goes as bytes, since Dask would lose an object with the worker that held it."""
    try:
        return cloudpickle.dumps(cell)
    except (pickle.PicklingError, TypeError):
        raise InputError(
            "a method or world cannot be sent to a worker: it may hold an open file or a "
            "lock. Remove that, or run with one job."
        ) from None


def _on_joblib(errands: Iterator[_Errand], workers: int) -> Iterator[Any]:
    options = {}
    backend, _ = get_active_backend()
    if isinstance(backend, LokyBackend):
        options = {"initializer": watch.end_with_parent, "initargs": (os.getpid(),)}
    # Arrays travel by pickle and so never reach a shared disk.
    parallel = Parallel(
        workers, return_as="generator_unordered", batch_size=1, max_nbytes=None, **options
    )
    outcomes = parallel(delayed(run_for_parent)(*errand) for errand in errands)
    try:
        for outcome in outcomes:  # noqa: UP028, as `yield from` would close it with a warning
            yield outcome
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib's count of cancelled tasks
            outcomes.close()


def _on_dask(client: "Client", errands: Iterator[_Errand], workers: int) -> Iterator[Any]:
    """This does without joblib, which runs everything here when a cluster has only one thread."""
    from distributed import as_completed

    pending = as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for errand in islice(errands, count):
            pending.add(client.submit(run_for_parent, *errand, pure=False))

    try:
        submit(_QUEUED_FOR_EACH_WORKER * workers)
        for future in pending:
            yield future.result()
            submit(1)
    finally:
        pending.clear()  # Dask cancels the tasks that no future refers to


def _cause_of_death(cells: list[Cell]) -> str:
    """When one worker dies the rest are killed, so their plug-ins are suspects too."""
    board = watch.board()
    turns = watch.turns(board) if board else {}
    suspects = {turn.title: turn for turn in turns.values()}
    if not suspects:
        return "it ran out of memory, or a plug-in could not be imported there."
    titles = list(suspects)
    if len(suspects) > 1:
        for title, turn in suspects.items():
            if _dies_again(cells, turn):
                titles = [title]
                break
    return f"{' or '.join(titles)} crashed it, ended it, or ran out of memory."


def _dies_again(cells: list[Cell], turn: watch.Turn) -> bool:
    """Try the suspect alone, on the same replicate, in a process of its own."""
    cell = next((each for each in cells if each.index == turn.cell), cells[0])
    methods = {
        label: method
        for label, method in cell.methods.items()
        if method_title(label, method) in (turn.title, "")
    }
    parent = Parent(os.getpid(), board=None, versions=None)
    parcel = _packed(replace(cell, methods=methods))
    replicates = range(turn.replicate, turn.replicate + 1)
    executor = ProcessPoolExecutor(1, initializer=watch.end_with_parent, initargs=(parent.pid,))
    try:
        retrial = executor.submit(run_for_parent, parent, run_chunk, parcel, replicates)
        return isinstance(retrial.exception(_RETRIAL_SECONDS), BrokenExecutor)
    except TimeoutError:
        return False
    finally:
        executor.shutdown(kill_workers=True)
