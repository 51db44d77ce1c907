"""Long work, done in a process of its own, which is killed as soon as nobody waits for it.

Work and news travel through pipes, so students' records stay in this machine's memory.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import chdir
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from shiny import Session, reactive

from edusim.app.controls import as_control
from edusim.core.errors import InputError, describe
from edusim.core.wording import speaking

Job = Callable[[], Iterator[Any]]
"""It yields its news, which is never None. It must be fit to pickle, and so must the news."""
_LONGEST_FOLDER = 70
"""Forking goes through a socket in the temporary folder, and a socket's path must be short."""
_CAN_FORK = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
_PROCESSES: Any = multiprocessing.get_context("forkserver" if _CAN_FORK else "spawn")
_POLL_SECONDS = 0.05


def prepare_workers(modules: list[str]) -> None:
    """Import some modules once, in the process of which each worker is then a copy."""
    if _CAN_FORK:
        forkserver.set_forkserver_preload(modules)
        with chdir(sys.prefix):  # it would import from the user's folder first
            forkserver.ensure_running()


class Latest:
    """Runs the newest job alone."""

    def __init__(self, session: Session) -> None:
        self._job: Job | None = None
        session.on_ended(self.stop)

    def start(self, job: Job, receive: Callable[[Any], Awaitable[None]]) -> None:
        """Drop the job in hand, and begin this one. Its last news may be an `InputError`."""
        self._job = job
        loop = asyncio.get_running_loop()

        async def deliver(news: object) -> None:
            async with reactive.lock():
                if self._job is job:
                    await receive(news)
                    await reactive.flush()

        def tell(news: object) -> None:
            asyncio.run_coroutine_threadsafe(deliver(news), loop).result()

        Thread(target=self._follow, args=(job, tell), daemon=True).start()

    def stop(self) -> None:
        """Drop the job in hand. Nothing more is heard of it."""
        self._job = None

    def _follow(self, job: Job, tell: Callable[[object], None]) -> None:
        inlet, outlet = _PROCESSES.Pipe(duplex=False)
        worker = _PROCESSES.Process(target=_work, args=(job, outlet), daemon=True)
        with outlet:
            worker.start()
        try:
            while self._job is job:
                if inlet.poll(_POLL_SECONDS):
                    if (news := inlet.recv()) is None:
                        return
                    tell(news)
        except (EOFError, OSError):
            tell(InputError("the work broke off, perhaps for lack of memory. Make it smaller."))
        finally:
            worker.kill()
            worker.join()


def _work(job: Job, outlet: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the app, which then ends this
    Thread(target=_end_with_the_app, daemon=True).start()
    try:
        with speaking(as_control):
            for news in job():
                outlet.send(news)
    except Exception as error:  # the visitor must hear of it, or would wait for ever
        outlet.send(error if isinstance(error, InputError) else InputError(describe(error)))
    outlet.send(None)


def _end_with_the_app() -> None:
    _PROCESSES.parent_process().join()
    os._exit(1)
