"""Writes a joint table: `time`, the base's pose, then the joints."""

import csv
from collections.abc import Iterable
from pathlib import Path

from ik_node.export.samples import Sample
from ik_node.formats.table import FIELDS, as_text
from ik_node.model.model import Model
from ik_node.tracking.frame import BASE_NAMES


def write_table(path: Path, samples: Iterable[Sample], model: Model, joints: list[int]) -> None:
    columns = [*range(len(FIELDS)), *(len(FIELDS) + joint for joint in joints)]
    row = "%r" + ",%.8f" * len(columns) + "\n"
    with path.open("w", encoding="utf-8", newline="") as file:
        names = [as_text(model.joint_names[joint]) for joint in joints]
        csv.writer(file, lineterminator="\n").writerow(["time", *BASE_NAMES, *names])
        file.writelines(row % (sample.time, *sample.configuration.q[columns].tolist()) for sample in samples)
