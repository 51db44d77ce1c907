"""Serves the app to this machine alone."""

import signal
import socket
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import uvicorn
from shiny import App, Inputs, Outputs, Session, ui
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

from edusim.app.background import prepare_workers
from edusim.app.course import course_page, course_server
from edusim.app.guards import SameOrigin
from edusim.app.lessons import lessons_page, lessons_server
from edusim.app.playground import playground_page, playground_server
from edusim.core.errors import InputError

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8642
"""A link that a teacher hands out works where the app has the same port."""
_SHUTDOWN_SECONDS = 2
_SCRIPTS = ("tabs", "course", "playground", "lessons")
_FOR_WORKERS = ["edusim.app.warm_up"]


def _application(uploads: Path) -> ASGIApp:
    def server(input: Inputs, output: Outputs, session: Session) -> None:
        course_server("course", uploads)
        playground_server("play")
        lessons_server("lessons")

    own = files("edusim.app")
    script = "\n".join((own / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    page = ui.page_navbar(
        ui.nav_panel("Your course", course_page("course")),
        ui.nav_panel("Playground", playground_page()),
        ui.nav_panel("Lessons", lessons_page()),
        header=ui.head_content(
            ui.tags.link(rel="icon", href="data:,"),
            ui.tags.style(ui.HTML((own / "tabs.css").read_text("utf-8"))),
            ui.tags.script(ui.HTML(script), type="module"),
        ),
        navbar_options=ui.navbar_options(collapsible=False),
        id="tab",
        title="edusim",
        lang="en",
    )
    # A page from elsewhere must not reach the app under a name that it points at this machine.
    return TrustedHostMiddleware(SameOrigin(App(page, server)), [_LOOPBACK, "localhost"])


def serve(port: int, browse: bool) -> None:
    """Serve the app until Ctrl-C. Port 0 is the usual or a free one. `browse` opens a browser."""
    _leave_tidily_when_killed()
    prepare_workers(_FOR_WORKERS)
    with _listening(port) as listener, _folder_of_uploads() as uploads:
        _, port = listener.getsockname()
        address = f"http://{_LOOPBACK}:{port}"
        print(f"edusim is at {address}. Press Ctrl-C to stop.", flush=True)
        if browse:
            webbrowser.open(address)
        config = uvicorn.Config(
            _application(uploads), log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
        )
        uvicorn.Server(config).run([listener])


def _leave_tidily_when_killed() -> None:
    """Uvicorn shuts down on SIGTERM and then raises it again, which would skip all cleaning up."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _listening(port: int) -> socket.socket:
    if not port:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, _USUAL_PORT))
    try:
        return socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port} ({error}). Choose another port.") from None


@contextmanager
def _folder_of_uploads() -> Iterator[Path]:
    """All temporary files land here, so that even a half-finished upload goes with the app."""
    with tempfile.TemporaryDirectory(prefix="edusim-") as folder:
        uploads = Path(folder).resolve()
        before = tempfile.tempdir
        tempfile.tempdir = str(uploads)
        try:
            yield uploads
        finally:
            tempfile.tempdir = before
