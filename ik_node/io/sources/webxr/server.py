"""Serves the page, and takes one operator's poses over a WebSocket."""

import asyncio
import ipaddress
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web

from ik_node.io.sources.source import Reading, Source
from ik_node.io.sources.webxr.certificate import tls_context
from ik_node.io.sources.webxr.message import parse

PORT = 8443
LARGEST_MESSAGE = 8192  # bytes
MOST_MESSAGES = 1000  # in a second. Headsets send up to 144, and more after a stall of the network.
BUSY = 4000  # the close code for a second operator
_SILENCE = 3.0  # seconds after which an operator's place is given up
_TOKEN_LETTERS, _TOKEN_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 10  # it is typed in a headset
_FILES = {"": ("page.html", "text/html")} | {name: (name, "text/javascript") for name in ("page.js", "panel.js")}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class WebXrSource(Source):
    """A web server in a thread of its own. Off loopback it uses HTTPS, and a random token in its address."""

    def __init__(self, host: str, port: int) -> None:
        self._is_local = _is_loopback(host)
        token = "".join(secrets.choice(_TOKEN_LETTERS) for _ in range(_TOKEN_LENGTH))
        self._prefix, port = "/" if self._is_local else f"/{token}/", port or PORT
        self.address = f"{'http' if self._is_local else 'https'}://{_name_for(host)}:{port}{self._prefix}"
        self._host, self._text, self._has_operator = host, "", False
        self._newest: Reading | None = None
        self._arrived = threading.Condition()

        application = web.Application()
        application.router.add_get("/{path:.*}", self._on_request)
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(application, access_log=None)
        self._is_closing = False
        try:
            self._loop.run_until_complete(self._listen(host, port))
        except OSError:
            self._loop.close()
            raise
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def read(self, timeout: float) -> Reading | None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest, timeout)
            newest, self._newest = self._newest, None
        return newest

    def show(self, text: str) -> None:
        self._text = text

    def close(self) -> None:
        self._is_closing = True
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self, host: str, port: int) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, ssl_context=None if self._is_local else tls_context()).start()

    async def _on_request(self, request: web.Request) -> web.StreamResponse:
        if not self._admits(request):
            raise web.HTTPForbidden(text="Open the whole address that ik_node printed.")
        if not request.path.startswith(self._prefix):
            raise web.HTTPFound(self._prefix)
        name = request.path.removeprefix(self._prefix)
        if name == "poses":
            return await self._on_operator(request)
        if name not in _FILES:
            raise web.HTTPNotFound
        file, kind = _FILES[name]
        return web.Response(body=Path(__file__).with_name(file).read_bytes(), content_type=kind, headers=_HEADERS)

    def _admits(self, request: web.Request) -> bool:
        """Any site that the user has open can reach a local port, directly or under a name of its own."""
        own = f"{request.scheme}://{request.host}"
        if request.headers.get("Origin", own) != own:
            return False
        if self._is_local:
            return request.host.partition(":")[0] in ("localhost", self._host)
        start = (request.raw_path + "/").encode(errors="replace")[: len(self._prefix)]
        return secrets.compare_digest(start, self._prefix.encode())

    async def _on_operator(self, request: web.Request) -> web.WebSocketResponse:
        connection = web.WebSocketResponse(max_msg_size=LARGEST_MESSAGE, compress=False, timeout=1)
        await connection.prepare(request)
        if self._has_operator:
            await connection.close(code=BUSY)
            return connection
        self._has_operator = True
        try:
            with suppress(ValueError, asyncio.TimeoutError, ConnectionError):
                await self._follow(connection)
        finally:
            self._has_operator = False
        await connection.close(code=WSCloseCode.POLICY_VIOLATION)
        return connection

    async def _follow(self, connection: web.WebSocketResponse) -> None:
        shown, second, count = None, 0, 0
        while not self._is_closing and (message := await connection.receive(_SILENCE)).type is WSMsgType.TEXT:
            now = int(time.monotonic())
            second, count = now, count + 1 if now == second else 1
            if count > MOST_MESSAGES:
                return
            reading = parse(message.data)
            with self._arrived:
                self._newest = reading
                self._arrived.notify()
            if shown != self._text:
                await connection.send_str(shown := self._text)


def _is_loopback(host: str) -> bool:
    return ipaddress.ip_address(socket.gethostbyname(host)).is_loopback


def _name_for(host: str) -> str:
    """For every interface, the address of the one with the default route."""
    if host != "0.0.0.0":
        return host
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))  # reserved for documentation; connecting a UDP socket sends nothing
        except OSError:
            return socket.gethostname()
        return str(probe.getsockname()[0])
