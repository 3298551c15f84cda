"""What takes and episodes share: a thread that writes, so that the control loop never waits for the disk."""

import threading
import time
from abc import ABC, abstractmethod
from queue import Empty, SimpleQueue
from sqlite3 import Error as DatabaseError
from typing import Generic, TypeVar

from ik_node.errors import IkError

Item = TypeVar("Item")
TOO_SLOW = "the disk is too slow"
LONGEST_WAIT = 5.0  # seconds that an item may wait in memory


class Recorder(ABC, Generic[Item]):
    """A disk that fills, fails or falls behind ends the recording, and nothing else.

    The side that puts also watches the queue, as a thread that is stuck in a write cannot.
    """

    def __init__(self) -> None:
        """Starts the thread, so a subclass calls it last."""
        self.is_open = True  # it takes items
        self.cause = ""  # of having been cut short
        self._queue = SimpleQueue[tuple[Item | None, float]]()
        self._caught_up = time.monotonic()  # all that was put before this time has been taken
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wait(self, timeout: float | None = None) -> bool:
        """Until the file is closed. Gives whether it is."""
        self._thread.join(timeout)
        return not self._thread.is_alive()

    @abstractmethod
    def _write_all(self) -> None:
        """In the thread: writes what `_take` gives, up to a None."""

    def _put(self, item: Item) -> None:
        if not self.is_open:
            return
        now = time.monotonic()
        if self._queue.empty():
            self._caught_up = now
        self._queue.put((item, now))
        if now - self._caught_up > LONGEST_WAIT:
            self._end(TOO_SLOW)

    def _take(self, timeout: float | None = None) -> list[Item | None]:
        """All that is waiting, as soon as there is anything. Empty after `timeout` seconds without."""
        try:
            taken = [self._queue.get(timeout=timeout)]
        except Empty:
            return []
        taken += [self._queue.get() for _ in range(self._queue.qsize())]
        self._caught_up = taken[-1][1]
        return [item for item, _ in taken]

    def _end(self, cause: str = "") -> None:
        """What has been put is still written, if it can be."""
        self.cause = cause or self.cause
        self.is_open = False
        self._queue.put((None, time.monotonic()))

    def _run(self) -> None:
        try:
            self._write_all()
        except (OSError, DatabaseError, IkError) as error:
            text = str(getattr(error, "strerror", None) or error)
            self._end("the disk is full" if "disk is full" in text or "No space left" in text else text)
        finally:
            self.is_open = False
