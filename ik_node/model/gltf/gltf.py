"""A glTF file's JSON and its bytes. The JSON stays as it came, so whatever we do not know survives an export."""

import json
import struct
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ik_node.errors import IkError, InputError, ModelError
from ik_node.geometry.rotations import Array

SUFFIXES = (".glb", ".gltf", ".vrm")
MAGIC, JSON_CHUNK, BINARY_CHUNK = b"glTF", b"JSON", b"BIN\0"
FLOAT = 5126
LARGEST_FILE = 300_000_000  # bytes, with the files that it names
_LARGEST_JSON = 100_000_000
_MOST_NUMBERS = 200_000_000  # that are read from one file; accessors may overlap, or be all zeros
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", FLOAT: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_COMPRESSIONS = {"draco": "Draco", "meshopt": "meshopt", "basisu": "Basis Universal"}


def refuse_vrm_animation(path: Path, kind: type[IkError] = InputError) -> None:
    """Raises for a .vrma file, which is glTF too, and so is easily taken for a character or its motion."""
    if path.suffix.lower() == ".vrma":
        raise kind(f"{path} is a VRM animation, which has no character of its own: give it as --input")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns any error that malformed content can cause in the block into a one-line ModelError."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except OSError as error:
        raise ModelError(f"cannot read {error.filename or path}: {error.strerror}") from None
    except KeyError as error:
        raise ModelError(f"{path} is damaged: {str(error)[:80]} is missing or unknown") from None
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError, struct.error) as error:
        raise ModelError(f"{path} is damaged, or is no glTF file: {str(error)[:120]}") from None


class Gltf:
    """Every buffer and image is gathered into `binary`, as in a GLB file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._bytes_left = LARGEST_FILE
        self._numbers_left = _MOST_NUMBERS
        self.files: list[Path] = []  # itself, and those that it names
        with reading(path):
            content = self._file(path)
            text, chunk = _chunks(content) if content.startswith(MAGIC) else (content, b"")
            if len(text) > _LARGEST_JSON:
                raise ModelError(f"{path} has more JSON than the limit of {_LARGEST_JSON // 10**6} MB")
            self.json: dict[str, Any] = json.loads(text)
            if not str(self.json["asset"]["version"]).startswith("2."):
                raise ModelError(f"{path} is not glTF 2.0")
            for word, name in _COMPRESSIONS.items():
                if any(word in extension for extension in self.json.get("extensionsRequired", [])):
                    raise ModelError(f"{path} uses {name} compression, which is not supported: export it without")
            self.binary = bytearray()
            self._gather(chunk)

    def check_limit(self, count: float, most: int, what: str) -> None:
        """Raises a ModelError if the file has more than `most` of `what`."""
        if count > most:
            raise ModelError(f"{self.path} has more {what} than the limit of {most}")

    def entry(self, kind: str, index: int) -> dict[str, Any]:
        """An element of a top-level array, such as `nodes`. Raises a ValueError for an index that is not in it."""
        if type(index) is not int or not 0 <= index < len(self.json.get(kind, [])):
            raise ValueError(f"it refers to {kind}[{index!r}], which it does not have")
        return dict(self.json[kind][index])

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view, without a copy."""
        view = self.entry("bufferViews", index)
        return memoryview(self.binary)[view.get("byteOffset", 0) :][: view["byteLength"]]

    def numbers(self, index: int) -> Array:
        """An accessor's values, one row for each element."""
        accessor = self.entry("accessors", index)
        shape, kind = (accessor["count"], _WIDTHS[accessor["type"]]), np.dtype(_COMPONENTS[accessor["componentType"]])
        self._numbers_left -= abs(shape[0]) * shape[1]
        if self._numbers_left < 0:
            raise ModelError(f"{self.path} has more numbers than the limit of {_MOST_NUMBERS // 10**6} million")
        values = self._strided(accessor, shape, kind) if "bufferView" in accessor else np.zeros(shape, kind)
        if sparse := accessor.get("sparse"):
            index_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._strided(sparse["indices"], (sparse["count"], 1), index_kind)
            values[rows[:, 0]] = self._strided(sparse["values"], (sparse["count"], shape[1]), kind)
        if not np.isfinite(values).all():
            raise ValueError(f"accessor {index} holds a number that is not finite")
        return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values

    def _strided(self, place: dict[str, Any], shape: tuple[int, int], kind: Any) -> Array:
        stride = self.entry("bufferViews", place["bufferView"]).get("byteStride") or shape[1] * kind.itemsize
        view, start = self.view(place["bufferView"]), place.get("byteOffset", 0)
        if min(start, stride) < 0 or start + stride * (shape[0] - 1) + shape[1] * kind.itemsize > len(view):
            raise ValueError("an accessor reaches outside its buffer view")
        return np.ndarray(shape, kind, view, start, (stride, kind.itemsize)).copy()

    def _gather(self, chunk: bytes) -> None:
        buffers = [self._linked(buffer["uri"]) if "uri" in buffer else chunk for buffer in self.json.get("buffers", [])]
        if sum(map(len, buffers)) > LARGEST_FILE:
            raise ValueError("its buffers repeat each other")
        starts = [self._append(buffer) for buffer in buffers]
        for view in self.json.setdefault("bufferViews", []):
            start, buffer = view.get("byteOffset", 0), view["buffer"]
            if not 0 <= start <= start + view["byteLength"] <= len(buffers[buffer]):
                raise ValueError("a buffer view reaches outside its buffer")
            if buffer:
                view.update(buffer=0, byteOffset=start + starts[buffer])
        for image in self.json.get("images", []):
            if "uri" in image:
                content = self._linked(image.pop("uri"))
                start = self._append(content)
                self.json["bufferViews"].append({"buffer": 0, "byteOffset": start, "byteLength": len(content)})
                image["bufferView"] = len(self.json["bufferViews"]) - 1
                image.setdefault("mimeType", "image/png" if content.startswith(b"\x89PNG") else "image/jpeg")

    def _append(self, content: bytes) -> int:
        start = len(self.binary)
        self.binary += content + bytes(-len(content) % 4)
        return start

    def _linked(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return b64decode(uri.partition(",")[2], validate=True)
        folder = self.path.parent.resolve()
        file = (folder / unquote(uri)).resolve()
        if ":" in uri or not file.is_relative_to(folder):
            raise ModelError(f"{self.path} refers to {uri[:80]!r}, which is outside its own folder")
        return self._file(file)

    def _file(self, path: Path) -> bytes:
        self._bytes_left -= path.stat().st_size
        if self._bytes_left < 0:
            raise ModelError(f"{self.path} is larger than the limit of {LARGEST_FILE // 10**6} MB")
        if not path.is_file():
            raise ModelError(f"{path} is not a plain file")
        self.files.append(path)
        return path.read_bytes()


def document_of(path: Path) -> dict[str, Any]:
    """A file's JSON alone, unchecked, to tell what kind of file it is."""
    with path.open("rb") as file:
        start = file.read(20)
        if start.startswith(MAGIC):
            return dict(json.loads(file.read(min(struct.unpack("<12xI4x", start)[0], _LARGEST_JSON))))
        return dict(json.loads(start + file.read(_LARGEST_JSON)))


def _chunks(content: bytes) -> tuple[bytes, bytes]:
    size, text_size, kind = struct.unpack_from("<II4s", content, 8)
    if size > len(content):
        raise ValueError(f"it is cut short, at {len(content)} of {size} bytes")
    if kind != JSON_CHUNK:
        raise ValueError("it does not start with JSON")
    return content[20 : 20 + text_size], content[28 + text_size : size]
