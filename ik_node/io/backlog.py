"""The queue between the control loop and a recorder's thread, so that the loop never waits for the disk."""

import time
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Item = TypeVar("Item")
TOO_SLOW = "the disk is too slow"
LONGEST_WAIT = 5.0  # seconds that an item may wait in memory


class Backlog(Generic[Item]):
    """The side that puts also watches its length, as a thread that is stuck in a write cannot."""

    def __init__(self) -> None:
        self._queue = SimpleQueue[tuple[Item, float]]()
        self._caught_up = time.monotonic()  # all that was put before this time has been taken

    def put(self, item: Item) -> bool:
        """Never waits. Gives whether the taker keeps up."""
        now = time.monotonic()
        if self._queue.empty():
            self._caught_up = now
        self._queue.put((item, now))
        return now - self._caught_up <= LONGEST_WAIT

    def take(self, timeout: float | None = None) -> list[Item]:
        """All that is waiting, as soon as there is anything. Empty after `timeout` seconds without."""
        try:
            taken = [self._queue.get(timeout=timeout)]
        except Empty:
            return []
        taken += [self._queue.get() for _ in range(self._queue.qsize())]
        self._caught_up = taken[-1][1]
        return [item for item, _ in taken]


def cause_of(error: Exception) -> str:
    """Of a failed write, for an operator."""
    text = str(getattr(error, "strerror", None) or error)
    return "the disk is full" if "disk is full" in text or "No space left" in text else text
