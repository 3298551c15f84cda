"""Serves the page, takes one operator's poses over a WebSocket, and gives out the prompt and the camera's pictures."""

import asyncio
import ipaddress
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web

from ik_node.devices.camera import Picture
from ik_node.devices.room import Room
from ik_node.devices.source import Reading, Source
from ik_node.devices.webxr.message import parse
from ik_node.devices.webxr.newest import Newest
from ik_node.devices.webxr.pairing import pairing_token, tls_context
from ik_node.model.roles import SIDES
from ik_node.operator.gamepad import Gamepad

PORT = 8443
LARGEST_MESSAGE = 8192  # bytes
MOST_MESSAGES = 1000  # in a second. Headsets send up to 144, and more after a stall of the network.
BUSY = 4000  # the close code for a second operator
_SILENCE = 3.0  # seconds after which an operator's place is given up
_PROMPT_LIFETIME, _PICTURE_LIFETIME = 0.6, 0.25  # seconds
_FAREWELL = 0.3  # seconds in which pages can fetch the last prompt
_NO_CONTROLLERS = Gamepad(lost=SIDES)  # said once, as they go
_FILES = {"": ("page.html", "text/html")}
_FILES |= {f"{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "poses", "panel", "display")}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # or another site could embed the camera's pictures
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class WebXrSource(Source):
    """A web server in a thread of its own. Off loopback it uses HTTPS, and a secret token in its address."""

    def __init__(self, host: str, port: int) -> None:
        self._is_local, self._host, self._port = _is_loopback(host), host, port or PORT
        self._prefix = "/" if self._is_local else f"/{pairing_token()}/"
        self.address = f"{'http' if self._is_local else 'https'}://{_name_for(host)}:{self._port}{self._prefix}"
        self._has_operator = False
        self._newest: Reading | None = None
        self._arrived, self._room = threading.Condition(), Room()

        application = web.Application()
        application.router.add_get("/{path:.*}", self._on_request)
        self._loop = asyncio.new_event_loop()
        self._prompts = Newest[tuple[str, str]](self._loop, _PROMPT_LIFETIME)
        self._pictures = Newest[tuple[Picture, bool]](self._loop, _PICTURE_LIFETIME)
        self._runner = web.AppRunner(application, access_log=None)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        except OSError:
            self.close()
            raise

    @property
    def directions(self) -> str:
        if not self._is_local:
            return (
                f"Open {self.address} in the headset's browser, accept the certificate, and press Start.\n"
                "Bookmark it. Anyone who has this address can see through the robot and operate it."
            )
        return (
            f"Open {self.address} in the headset's browser, and press Start. Only this machine can reach it.\n"
            f"Over USB, first run: adb reverse tcp:{self._port} tcp:{self._port}\n"
            "Over Wi-Fi, start again with --listen 0.0.0.0, or listen:=0.0.0.0 for a launch file."
        )

    def read(self, timeout: float) -> Reading | None:
        with self._arrived:
            self._arrived.wait_for(lambda: self._newest, timeout)
            newest, self._newest = self._newest, None
        return newest

    def show(self, text: str, warning: str = "") -> None:
        self._prompts.put((text, warning))

    def show_picture(self, picture: Picture, is_stereo: bool) -> None:
        self._pictures.put((picture, is_stereo))

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self) -> None:
        await self._runner.setup()
        context = None if self._is_local else tls_context(_name_for(self._host))
        await web.TCPSite(self._runner, self._host, self._port, ssl_context=context).start()

    async def _stop(self) -> None:
        """Connections are cut, as a headset that is asleep would not answer a polite close."""
        await asyncio.sleep(_FAREWELL)
        for connection in self._runner.server.connections if self._runner.server else ():
            if connection.transport:
                connection.transport.abort()
        await self._runner.cleanup()

    async def _on_request(self, request: web.Request) -> web.StreamResponse:
        if not self._admits(request):
            raise web.HTTPForbidden(text="Open the whole address that ik_node printed.")
        if not request.path.startswith(self._prefix):
            raise web.HTTPFound(self._prefix)
        match name := request.path.removeprefix(self._prefix):
            case "poses":
                return await self._on_operator(request)
            case "prompt":
                number, prompt = await self._prompts.after(request.query.get("after"))
                answer = {"prompt": prompt, "directions": self.directions}
                return web.json_response(answer, headers=_HEADERS | {"Number": number})
            case "picture":
                number, shown = await self._pictures.after(request.query.get("after"))
                if shown is None or number == request.query.get("after"):
                    return web.Response(status=204, headers=_HEADERS | {"Number": number})
                return web.Response(
                    body=shown[0].data, headers=_HEADERS | {"Number": number, "Eyes": f"{1 + shown[1]}"}
                )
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
        second, count, had_buttons = 0, 0, False
        try:
            while (message := await connection.receive(_SILENCE)).type is WSMsgType.TEXT:
                now = int(time.monotonic())
                second, count = now, count + 1 if now == second else 1
                if count > MOST_MESSAGES:
                    return
                reading, resets = parse(message.data)
                gamepad = reading.gamepad or (_NO_CONTROLLERS if had_buttons else None)
                had_buttons = reading.gamepad is not None
                self._deliver(self._room.placed(reading._replace(gamepad=gamepad), (connection, resets)))
        finally:
            if had_buttons:  # the dead-man is let go at once, so that the next page cannot inherit a moving robot
                self._deliver(Reading({}, _NO_CONTROLLERS))

    def _deliver(self, reading: Reading) -> None:
        with self._arrived:
            unread = self._newest and self._newest.gamepad  # or word that the controllers have gone could be missed
            self._newest = reading._replace(gamepad=reading.gamepad or unread)
            self._arrived.notify()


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
