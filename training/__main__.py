"""python -m training FOLDER: trains both networks on the clips in FOLDER and writes the weights."""

import argparse
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from tqdm import trange

from ik_node.geometry.rotations import Array
from ik_node.operator.estimation.features import PARTS
from ik_node.operator.estimation.network import WEIGHTS
from training import augment, clips
from training.batches import LimbBatches, TrunkBatches

CREDIT = (
    "Trained on data from mocap.cs.cmu.edu, partly through B. Hahne's BVH conversions. "
    "That database was created with funding from NSF EIA-0196217."
)
_STEPS_PER_VARIATION = 1000
# What an error in each part's position, x axis and z axis costs: hands, pelvis, feet, chest.
_COSTS = torch.tensor([[0.5, 0.05, 0.05]] * 2 + [[3, 0.3, 0.3]] + [[2, 0.15, 0.15]] * 2 + [[1, 0.4, 0.4]])
_VELOCITY_COST = 3.0


class Dense(torch.nn.Module):
    def __init__(self, sizes: list[int], dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in pairwise(sizes))
        self._dropout = dropout

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        for index, layer in enumerate(self.layers[:-1]):
            values = torch.nn.functional.silu(2 * layer(values))  # x (1 + tanh x)
            if self.training and self._dropout and index == 0:
                # One mask for both halves of a pair, or their difference would be all noise.
                values = values * (torch.rand(values.shape[1:]) > self._dropout) / (1 - self._dropout)
        return self.layers[-1](values)

    def arrays(self, name: str) -> dict[str, Array]:
        arrays = {}
        for index, layer in enumerate(self.layers):
            arrays[f"{name}.weight{index}"] = layer.weight.detach().T.contiguous().half().numpy()
            arrays[f"{name}.bias{index}"] = layer.bias.detach().numpy()
        return arrays


def trunk_loss(network: Dense, batch: tuple[Array, ...]) -> torch.Tensor:
    inputs, truth, contacts, weights = (torch.as_tensor(array, dtype=torch.float32) for array in batch)
    outputs = network(inputs)
    error = outputs[..., :-2].reshape(truth.shape) - truth
    costs = _COSTS * (1 - 0.9 * weights[0, :, 1:, None])
    distance = error.norm(dim=-1).mean(0) + _VELOCITY_COST * (error[1] - error[0]).norm(dim=-1)
    contact_loss = torch.nn.functional.binary_cross_entropy_with_logits(outputs[..., -2:], contacts)
    return (costs * distance).sum((1, 2)).mean() + 0.3 * contact_loss


def limb_loss(network: Dense, batch: tuple[Array, ...]) -> torch.Tensor:
    inputs, truth = (torch.as_tensor(array, dtype=torch.float32) for array in batch)
    return (network(inputs) - truth).norm(dim=-1).mean()


def fit(network: Dense, loss_at: Callable[[int], torch.Tensor], steps: int, decay: float) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2.5e-3, total_steps=steps, pct_start=0.05)
    average = None
    for step in (progress := trange(steps, mininterval=5)):
        loss = loss_at(step)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        average = loss.item() if average is None else 0.99 * average + 0.01 * loss.item()
        progress.set_postfix(loss=average, refresh=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--credit", default=CREDIT, help="what the data's licence asks for, kept in the weights")
    parser.add_argument("--steps", type=int, default=70_000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(0)
    files = np.array(clips.listing(arguments.folder))
    captured = [clips.load(path) for path in clips.find_clips(arguments.folder)]

    limb_batches = LimbBatches(captured, random)
    limb = Dense([24, 64, 64, 3])
    fit(limb, lambda _: limb_loss(limb, limb_batches.draw(128)), arguments.steps // 3, decay=0.1)

    def variation() -> TrunkBatches:
        varied = [augment.varied(clip, captured, random) for clip in augment.balanced(captured)]
        count = sum(map(len, varied)) // 2000  # about a sixth of all frames
        return TrunkBatches(varied + [augment.posed(captured, random) for _ in range(count)], random)

    batches = variation()
    trunk = Dense([batches.draw(1)[0].shape[-1], 192, 160, 128, 9 * (PARTS - 1) + 2], dropout=0.1)

    def loss_at(step: int) -> torch.Tensor:
        nonlocal batches
        if step % _STEPS_PER_VARIATION == _STEPS_PER_VARIATION - 1:
            batches = variation()
        return trunk_loss(trunk, batches.draw(128))

    fit(trunk, loss_at, arguments.steps, decay=0.1)
    layers = trunk.arrays("trunk") | limb.arrays("limb")
    np.savez_compressed(arguments.output, credit=np.array(arguments.credit), files=files, **layers)


if __name__ == "__main__":
    main()
