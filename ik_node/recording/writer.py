"""Writes one episode, as an SQLite database."""

import json
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ik_node.devices.camera import Picture
from ik_node.errors import os_errors_as
from ik_node.recording.folder import VERSION, episodes_in, path_of
from ik_node.recording.recorder import Recorder

_COMMIT_PERIOD = 0.25  # seconds. Each commit reaches the disk whole or not at all.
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


class EpisodeWriter(Recorder[_Sample]):
    """`ending` is set once the file is closed, which a fault can bring about. Only its thread touches the disk."""

    def __init__(self, folder: Path, facts: Mapping[str, Any], number: int = 1) -> None:
        """`number` is the one that it is expected to get. It takes the folder's next."""
        self.number = number
        self.ending: Ending | None = None
        self.has_file = False
        self._folder = folder
        self._facts = facts
        self._asked = Ending.CUT_SHORT  # unless `end` asks for another
        self._streams = set[str]()
        super().__init__()

    def add(self, stream: str, now: float, columns: Sequence[str], values: ArrayLike) -> None:
        """A stream's columns never change."""
        self._put(_Sample(stream, now, columns, np.asarray(values, "<f8").tobytes()))

    def add_picture(self, stream: str, now: float, make: Callable[[], Picture]) -> None:
        """`make` is called in the writer's thread."""
        self._put(_Sample(stream, now, (), make))

    def end(self, ending: Ending, cause: str = "") -> None:
        """Asks for it, once all that has been added is written."""
        if self.is_open:
            self._asked = ending
            self._end(cause)

    def _run(self) -> None:
        try:
            super()._run()
        finally:  # only now is its cause known
            self.ending = self.ending or Ending.CUT_SHORT

    def _write_all(self) -> None:
        path = self._new_file(self._folder)
        try:
            self._fill(path, self._facts)
        finally:
            if self._asked is Ending.DISCARDED:  # also if its last samples could not be written
                path.unlink()
                self.ending = Ending.DISCARDED
        if self._asked is Ending.SAVED:
            path.rename(path_of(self._folder, self.number, is_finished=True))
        self.ending = self._asked

    def _new_file(self, folder: Path) -> Path:
        with os_errors_as(f"cannot record in {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            self.number = max((number for number, *_ in episodes_in(folder)), default=0) + 1
            path = path_of(folder, self.number, is_finished=False)
            path.touch(exist_ok=False)
        self.has_file = True
        return path

    def _fill(self, path: Path, facts: Mapping[str, Any]) -> None:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_TABLES)
            database.executemany("INSERT INTO facts VALUES (?, ?)", [(k, json.dumps(v)) for k, v in facts.items()])
            while self._write_for_a_while(database):
                pass

    def _write_for_a_while(self, database: sqlite3.Connection) -> bool:
        """One transaction. Gives whether more is to come."""
        due = time.monotonic() + _COMMIT_PERIOD
        with database:
            while (left := due - time.monotonic()) > 0:
                for sample in self._take(left):
                    if sample is None:
                        return False
                    self._write(database, sample)
        return True

    def _write(self, database: sqlite3.Connection, sample: _Sample) -> None:
        stream, when, columns, content = sample
        if stream not in self._streams:
            self._streams.add(stream)
            database.execute("INSERT INTO streams VALUES (?, ?)", (stream, json.dumps(list(columns))))
        if callable(content):
            content, stamp = content()
            when = stamp if abs(when - stamp) <= _LONGEST_DELAY else when
        database.execute("INSERT INTO samples VALUES (?, ?, ?)", (stream, when, content))
