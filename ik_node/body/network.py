"""Runs a small trained network with numpy."""

from pathlib import Path

import numpy as np

from ik_node.geometry.rotations import Array

WEIGHTS = Path(__file__).with_name("weights.npz")


class Network:
    """Dense layers, with x (1 + tanh x) between them: a smooth activation gives smooth motion."""

    def __init__(self, name: str) -> None:
        with np.load(WEIGHTS) as arrays:
            count = sum(key.startswith(f"{name}.weight") for key in arrays.files)
            self._layers = [
                (arrays[f"{name}.weight{index}"].astype(np.float32), arrays[f"{name}.bias{index}"])
                for index in range(count)
            ]

    def __call__(self, inputs: Array) -> Array:
        values = inputs.astype(np.float32)
        for weight, bias in self._layers[:-1]:
            values = values.dot(weight) + bias
            values += values * np.tanh(values)
        weight, bias = self._layers[-1]
        return np.asarray(values.dot(weight) + bias, float)
