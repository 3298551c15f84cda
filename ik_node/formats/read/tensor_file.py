"""Reads the numbers of a PyTorch file that holds one plain tensor, with neither PyTorch nor an unpickler.

The file is a zip of the raw numbers and a small pickle that gives their type and shape. That pickle is never run: its
instructions are only listed, and compared with those that `torch.save` writes for a lone tensor.
"""

import pickletools
import re
import shlex
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from ik_node.errors import InputError, os_errors_as
from ik_node.formats.read.arrays import refuse_if_large
from ik_node.geometry.rotations import Array

_LONGEST_PICKLE = 1000  # bytes; a lone tensor's takes about 160
_NUMBERS = {"Half": "<f2", "Float": "<f4", "Double": "<f8"}
_BOOKKEEPING = re.compile("PROTO|FRAME|.*PUT")
_LONE_TENSOR = re.compile(
    r"torch\._utils _rebuild_tensor_v2 storage torch (?P<type>Half|Float|Double)Storage (?P<key>\w+) [\w:]+ "
    r"(?P<count>\d+) (?P<start>\d+) (?P<shape_and_strides>(\d+ \d+ ){1,3})collections OrderedDict"
)
_CONVERT = (
    "import sys, numpy, torch; numpy.save(sys.argv[2], torch.load(sys.argv[1], 'cpu', weights_only=True).detach())"
)


def read_tensor(path: Path) -> Array:
    """The tensor, as a read-only array. Any other content is refused, with the command that converts a tensor."""
    try:
        with os_errors_as(f"cannot read {path}"), ZipFile(path) as archive:
            return _tensor_in(archive, path)
    except (ValueError, TypeError, KeyError, OverflowError, EOFError, RuntimeError, BadZipFile, zlib.error):
        cause = "is not one plain tensor, and its pickle is never loaded"
        raise InputError(f"{path} {cause}. A tensor converts with: {converting_command(path)}") from None


def converting_command(path: Path) -> str:
    """The shell command with which PyTorch saves this file's tensor as a .npy beside it."""
    return f'python -c "{_CONVERT}" {shlex.join([str(path), str(path.with_suffix(".npy"))])}'


def _tensor_in(archive: ZipFile, path: Path) -> Array:
    (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
    with archive.open(name) as file:
        instructions = list(pickletools.genops(file.read(_LONGEST_PICKLE)))
    values = (str(value) for code, value, _ in instructions if value is not None and not _BOOKKEEPING.match(code.name))
    if not (tensor := _LONE_TENSOR.fullmatch(" ".join(values))):
        raise ValueError
    shape, strides = np.array(tensor["shape_and_strides"].split(), int).reshape(2, -1).tolist()
    refuse_if_large(path, "its tensor", shape)
    refuse_if_large(path, "its tensor", [int(tensor["count"])])
    kind = np.dtype(_NUMBERS[tensor["type"]])
    with archive.open(f"{name.removesuffix('.pkl')}/{tensor['key']}") as file:
        numbers = file.read(int(tensor["count"]) * kind.itemsize)
    start = int(tensor["start"]) * kind.itemsize
    return np.ndarray(shape, kind, numbers, start, [stride * kind.itemsize for stride in strides])  # checks the bounds
