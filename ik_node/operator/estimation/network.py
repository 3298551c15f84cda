"""Runs a small trained network with numpy."""

from functools import cache
from pathlib import Path

import numpy as np

from ik_node.geometry.rotations import Array

WEIGHTS = Path(__file__).with_name("weights.npz")


def run_network(name: str, inputs: Array) -> Array:
    """For each row of inputs. Dense layers, with x (1 + tanh x) between them, which gives smooth motion."""
    *hidden, (last_weight, last_bias) = _layers(name, len(inputs))
    values = inputs.astype(np.float32)
    for weight, bias in hidden:
        values = values.dot(weight)
        values += bias
        values += values * np.tanh(values)
    return np.asarray(values.dot(last_weight) + last_bias, float)


@cache
def _layers(name: str, rows: int) -> list[tuple[Array, Array]]:
    """Each bias is repeated for every row of inputs, as broadcasting it would cost more than adding it."""
    with np.load(WEIGHTS) as arrays:
        count = sum(key.startswith(f"{name}.weight") for key in arrays.files)
        layers = [(arrays[f"{name}.weight{i}"], arrays[f"{name}.bias{i}"]) for i in range(count)]
    return [(weight.astype(np.float32), np.tile(bias, (rows, 1))) for weight, bias in layers]
