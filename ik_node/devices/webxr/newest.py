"""A value that pages ask for by long polling."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Generic, TypeVar

Value = TypeVar("Value")
_LONGEST_WAIT = 0.2  # seconds, so that a page can tell a quiet server from a dead one


class Newest(Generic[Value]):
    """A page asks for the next value when it has the last, so nothing queues up on a slow network."""

    def __init__(self, loop: asyncio.AbstractEventLoop, lifetime: float) -> None:
        """A value that has not been put again for `lifetime` seconds is stale."""
        self._loop, self._lifetime, self._changed = loop, lifetime, asyncio.Event()
        self._value: Value | None = None
        self._number, self._time = 0, -math.inf

    def put(self, value: Value) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self._take, value)

    async def after(self, number: str | None) -> tuple[str, Value | None]:
        """The newest value and its number, as soon as that is not `number`, or after a short wait. None if stale."""
        if number == str(self._number):
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _LONGEST_WAIT)
        return str(self._number), self._value if time.monotonic() - self._time < self._lifetime else None

    def _take(self, value: Value) -> None:
        self._time = time.monotonic()
        if value != self._value:
            self._value, self._number = value, self._number + 1
            self._changed.set()
            self._changed = asyncio.Event()
