"""Writes one episode, in a thread of its own, so that the control loop never waits for the disk."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from enum import Enum
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ik_node.errors import IkError, os_errors_as
from ik_node.io.camera import Picture
from ik_node.io.episodes.folder import VERSION, episodes_in, path_of

_COMMIT_PERIOD = 0.25  # seconds. Each commit reaches the disk whole or not at all.
_LONGEST_BACKLOG = 5.0  # seconds that a sample may wait in memory
_LONGEST_DELAY = 0.25  # seconds; a picture whose stamp is further before its arrival is on another clock
_TABLES = f"""
    PRAGMA user_version = {VERSION};
    CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT);
    CREATE TABLE streams (name TEXT PRIMARY KEY, columns TEXT);
    CREATE TABLE samples (stream TEXT, time REAL, data BLOB);
"""


class Ending(Enum):
    """What becomes of an episode."""

    SAVED = "saved"
    DISCARDED = "discarded"
    CUT_SHORT = "cut short"


class _Sample(NamedTuple):
    stream: str
    time: float
    columns: Sequence[str]
    content: bytes | Callable[[], Picture]
    queued: float


class EpisodeWriter:
    """It takes the folder's next number. `ending` is set once the file is closed, which a fault can bring about."""

    def __init__(self, folder: Path, facts: Mapping[str, Any]) -> None:
        with os_errors_as(f"cannot record in {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            self.number = max((number for number, *_ in episodes_in(folder)), default=0) + 1
            self._path = path_of(folder, self.number, is_finished=False)
            self._path.touch(exist_ok=False)
        self.ending: Ending | None = None
        self.cause = ""  # of being cut short
        self._asked: Ending | None = None
        self._queue, self._streams = SimpleQueue[_Sample | None](), set[str]()
        self._thread = threading.Thread(target=self._run, args=(facts,), daemon=True)
        self._thread.start()

    @property
    def is_open(self) -> bool:
        """Whether it takes samples."""
        return not (self._asked or self.ending)

    def add(self, stream: str, now: float, columns: Sequence[str], values: ArrayLike) -> None:
        """A stream's columns never change."""
        self._queue.put(_Sample(stream, now, columns, np.asarray(values, "<f8").tobytes(), time.monotonic()))

    def add_picture(self, stream: str, now: float, make: Callable[[], Picture]) -> None:
        """`make` is called in the writer's thread."""
        self._queue.put(_Sample(stream, now, (), make, time.monotonic()))

    def end(self, ending: Ending, cause: str = "") -> None:
        """Asks for it, once all that has been added is written."""
        if self.is_open:
            self._asked, self.cause = ending, cause
            self._queue.put(None)

    def wait(self) -> None:
        """Until `ending` is set."""
        self._thread.join()

    def _run(self, facts: Mapping[str, Any]) -> None:
        try:
            with closing(sqlite3.connect(self._path)) as database:
                database.executescript(_TABLES)
                database.executemany("INSERT INTO facts VALUES (?, ?)", [(k, json.dumps(v)) for k, v in facts.items()])
                while self._write_for_a_while(database):
                    pass
            if self._asked is Ending.SAVED:
                self._path.rename(path_of(self._path.parent, self.number, is_finished=True))
            elif self._asked is Ending.DISCARDED:
                self._path.unlink()
            self.ending = self._asked
        except (sqlite3.Error, OSError, IkError) as error:
            self.cause = "the disk is full" if "full" in str(error) else str(error)
        finally:
            self.ending = self.ending or Ending.CUT_SHORT

    def _write_for_a_while(self, database: sqlite3.Connection) -> bool:
        """One transaction. Gives whether more is to come."""
        due = time.monotonic() + _COMMIT_PERIOD
        with database, suppress(Empty):
            while (left := due - time.monotonic()) > 0:
                if (sample := self._queue.get(timeout=left)) is None:
                    return False
                if time.monotonic() - sample.queued > _LONGEST_BACKLOG:
                    self.end(Ending.CUT_SHORT, "the disk is too slow")
                self._write(database, sample)
        return True

    def _write(self, database: sqlite3.Connection, sample: _Sample) -> None:
        stream, when, columns, content, _ = sample
        if stream not in self._streams:
            self._streams.add(stream)
            database.execute("INSERT INTO streams VALUES (?, ?)", (stream, json.dumps(list(columns))))
        if callable(content):
            content, stamp = content()
            when = stamp if abs(when - stamp) <= _LONGEST_DELAY else when
        database.execute("INSERT INTO samples VALUES (?, ?, ?)", (stream, when, content))
