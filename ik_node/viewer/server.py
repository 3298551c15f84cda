"""Starts the viewer's server, for its own page only."""

from http import HTTPStatus
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import viser
import websockets.asyncio.server
from viser._messages import RunJavascriptMessage
from websockets.http11 import Request

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def start_server(host: str, port: int) -> viser.ViserServer:
    """It answers 403 to a page of any other site, which could otherwise read the scene and work the controls."""
    serve = websockets.asyncio.server.serve

    def guarded_serve(*arguments: Any, process_request: Any, **options: Any) -> Any:
        def guarded(connection: websockets.asyncio.server.ServerConnection, request: Request) -> Any:
            if _admits(request, host):
                return process_request(connection, request)
            return connection.respond(HTTPStatus.FORBIDDEN, "This is not the viewer's own page.\n")

        return serve(*arguments, process_request=guarded, **options)

    # viser has no hook for a request. It is listening by the time that its constructor returns.
    with patch.object(websockets.asyncio.server, "serve", guarded_serve):
        server = viser.ViserServer(host, port, label="ik_node", verbose=False)
    script = Path(__file__).with_name("page.js").read_text("utf-8")
    server._websock_server.queue_message(RunJavascriptMessage(script))  # as viser itself loads Plotly
    return server


def _admits(request: Request, host: str) -> bool:
    """Any site that the user has open can reach a local port, directly or under a name of its own."""
    asked = request.headers.get("Host", "")
    if any(origin.partition("://")[2] != asked for origin in request.headers.get_all("Origin")):
        return False
    return host not in _LOOPBACK or urlsplit(f"//{asked}").hostname in _LOOPBACK
