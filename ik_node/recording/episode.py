"""Reads an episode."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ik_node.errors import InputError
from ik_node.geometry.rotations import Array
from ik_node.recording.folder import VERSION

CAMERA = "camera."


class Stream(NamedTuple):
    """Samples in order of time. A camera's have no columns, and its values are the numbers for `Episode.picture`."""

    times: Array  # seconds, on the one clock of the episode
    columns: list[str]
    values: Array

    def nearest(self, times: Array) -> Array:
        """The index of the sample that is nearest to each of these times."""
        return np.asarray(np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times))


class Episode:
    """One recorded demonstration, saved or unfinished. Raises an InputError if the file is something else."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        with self._database() as database:
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
                raise ValueError(f"its version is {version}, and this release reads {VERSION}")
            self.facts: dict[str, Any] = {
                name: json.loads(text) for name, text in database.execute("SELECT * FROM facts")
            }
            self.task = str(self.facts["task"])
            rows: dict[str, list[tuple[float, Any]]] = {}
            query = f"SELECT stream, time, iif(stream LIKE '{CAMERA}%', rowid, data) FROM samples ORDER BY time"
            for stream, time, content in database.execute(query):
                rows.setdefault(stream, []).append((time, content))
            self.streams: dict[str, Stream] = {}
            for name, columns in database.execute("SELECT * FROM streams"):
                times, contents = zip(*rows[name], strict=True)
                values = contents if name.startswith(CAMERA) else [np.frombuffer(each, "<f8") for each in contents]
                self.streams[name] = Stream(np.array(times), json.loads(columns), np.array(values))

    def picture(self, number: int) -> Array:
        """As RGB bytes of shape (height, width, 3)."""
        with self._database() as database:
            (data,) = database.execute("SELECT data FROM samples WHERE rowid = ?", (int(number),)).fetchone()
            return np.array(Image.open(BytesIO(data), formats=("JPEG", "PNG")).convert("RGB"))

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Not read-only, so that SQLite can undo the transaction that a crash left open."""
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=rw", uri=True)) as database:
                yield database
        except (sqlite3.Error, OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.path} is not a usable episode: {error}") from None
