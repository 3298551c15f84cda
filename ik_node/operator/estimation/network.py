"""Runs a small trained network with numpy."""

from functools import cache
from pathlib import Path

import numpy as np

from ik_node.geometry.rotations import Array

WEIGHTS = Path(__file__).with_name("weights.npz")


def run_network(name: str, inputs: Array) -> Array:
    """Dense layers, with x (1 + tanh x) between them: a smooth activation gives smooth motion."""
    *hidden, (last_weight, last_bias) = _layers(name)
    values = inputs.astype(np.float32)
    for weight, bias in hidden:
        values = values.dot(weight) + bias
        values += values * np.tanh(values)
    return np.asarray(values.dot(last_weight) + last_bias, float)


@cache
def _layers(name: str) -> list[tuple[Array, Array]]:
    with np.load(WEIGHTS) as arrays:
        count = sum(key.startswith(f"{name}.weight") for key in arrays.files)
        return [(arrays[f"{name}.weight{i}"].astype(np.float32), arrays[f"{name}.bias{i}"]) for i in range(count)]
