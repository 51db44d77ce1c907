"""Serves the app to this machine alone."""

import socket
import tempfile
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvicorn
from shiny import App, ui
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

from edusim.app.course import course_page, course_server
from edusim.app.guards import SameOrigin
from edusim.app.playground import playground_page, playground_server
from edusim.core.errors import InputError

_LOOPBACK = "127.0.0.1"


def _application(uploads: Path) -> ASGIApp:
    def server(input: Any, output: Any, session: Any) -> None:
        course_server("course", uploads)
        playground_server("play")

    page = ui.page_navbar(
        ui.nav_panel("Your course", course_page("course")),
        ui.nav_panel("Playground", playground_page("play")),
        title="edusim",
        fillable=["Playground"],
        lang="en",
    )
    # A page from elsewhere must not reach the app under a name that it points at this machine.
    return TrustedHostMiddleware(SameOrigin(App(page, server)), [_LOOPBACK, "localhost"])


def serve(port: int, browse: bool) -> None:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on port {port} ({error}). Choose another with --port."
        ) from None
    address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}"
    print(f"edusim is at {address}. Press Ctrl-C to stop.", flush=True)
    if browse:
        webbrowser.open(address)
    # Uploads land in this folder, so that even a half-finished one goes when the app closes.
    with listener, tempfile.TemporaryDirectory(prefix="edusim-") as folder, ExitStack() as after:
        after.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        uploads = Path(folder).resolve()
        tempfile.tempdir = str(uploads)
        app = _application(uploads)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run(
            [listener]
        )
