"""What keeps other pages, and other files, out of the app."""

import os
from http import HTTPStatus
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from edusim.core.errors import InputError
from edusim.core.sources import Content


class SameOrigin:
    """Refuses requests from other pages. A browser lets any page open a WebSocket anywhere."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on to the app, if it comes from the app's own page."""
        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Foreign origin", HTTPStatus.FORBIDDEN)(scope, receive, send)


def _is_own(headers: Headers) -> bool:
    return all(origin == f"http://{headers.get('host')}" for origin in headers.getlist("origin"))


def take_upload(described: object, uploads: Path) -> Content:
    """Move an upload into memory. The client can describe any path, so only ours are touched."""
    match described:
        case [{"name": str(name), "datapath": str(datapath)}]:
            path = Path(os.path.normpath(datapath))
            if path.is_relative_to(uploads) and path.is_file() and path.resolve() == path:
                try:
                    return Content.of(path, name)
                finally:
                    path.unlink()
    raise InputError("that file was not uploaded. Choose it again.")
