"""Long work, done off the event loop in short steps, so that it can be dropped when stale."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from typing import Generic, TypeVar

from shiny import Session, reactive

from edusim.app.controls import as_control
from edusim.core.errors import InputError, describe
from edusim.core.wording import speaking

T = TypeVar("T")
_THREAD = ThreadPoolExecutor(max_workers=1)
"""One is enough, since jobs take turns at every step."""


async def in_background(work: Callable[[], T]) -> T:
    """Do some work while the app goes on answering."""
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work)


class Latest(Generic[T]):
    """Runs the newest job alone. A job yields its news, or None where it merely pauses."""

    def __init__(self, session: Session, receive: Callable[[T | InputError], object]) -> None:
        self._receive = receive
        self._job: Iterator[T | None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        session.on_ended(self.stop)

    def start(self, job: Iterator[T | None]) -> None:
        """Drop the job in hand, and begin this one."""
        self._job = job
        # A fresh context, so that the job is no part of the reaction that starts it.
        task = asyncio.create_task(self._follow(job), context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def stop(self) -> None:
        """Drop the job in hand. Nothing more is heard of it."""
        self._job = None

    async def _follow(self, job: Iterator[T | None]) -> None:
        def step() -> list[T | InputError | None]:
            """The next news in a list, which is empty at the end."""
            try:
                with speaking(as_control):
                    return [next(job)] if self._job is job else []
            except StopIteration:
                return []
            except Exception as error:  # the visitor must hear of it, or would wait for ever
                return [InputError(describe(error))]

        while news := await in_background(step):
            async with reactive.lock():
                if news[0] is not None and self._job is job:
                    self._receive(news[0])
                    await reactive.flush()
