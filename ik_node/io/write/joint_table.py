"""Writes a joint table: `time`, the base's pose, then the joints."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from ik_node.frame import BASE_NAMES
from ik_node.io.read.motion import is_bare_table
from ik_node.io.read.table import FIELDS, as_text
from ik_node.io.tabular.text import lines_of
from ik_node.io.write.samples import Sample
from ik_node.model.model import Model


def write_table(path: Path, samples: Iterable[Sample], model: Model, joints: list[int]) -> None:
    """In seconds, metres and radians. A `.tsv` has tabs between its cells, and any other name commas."""
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    columns = [*range(len(FIELDS)), *(len(FIELDS) + joint for joint in joints)]
    row = "%r" + f"{separator}%.8f" * len(columns) + "\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        names = [as_text(model.joint_names[joint]) for joint in joints]
        csv.writer(file, delimiter=separator, lineterminator="\n").writerow(["time", *BASE_NAMES, *names])
        file.writelines(row % (sample.time, *sample.configuration.q[columns].tolist()) for sample in samples)


def is_our_table(path: Path) -> bool:
    """Whether ik_node wrote it. Its eight decimals tell it from a joint table that was made elsewhere."""
    lines = (line.replace("\t", ",") for line in lines_of(path))
    first = next(lines)
    row = next(lines) if first.startswith(",".join(["time", *BASE_NAMES])) else first if is_bare_table(path) else ""
    return bool(re.fullmatch(r"[^,]+(,-?\d+\.\d{8})+\n", row))
