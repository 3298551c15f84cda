"""A chain laid along a smooth curve."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from ik_node.chains.chain import RIGID, Chain, ChainSolution, Stretch, checked
from ik_node.chains.fabrik import solve_fabrik
from ik_node.errors import InputError
from ik_node.geometry.rotations import IDENTITY, Array, Vector, from_rotation_vector, length, swing, unit

_SAMPLES = 256
_DEEPEST_SAG = 1e3  # times the curve's own


def solve_spline(
    chain: Chain,
    controls: Sequence[Vector] | Array,
    pin: Literal["root", "end", "both"] = "root",
    twist: float = 0.0,
    stretch: Stretch = RIGID,
) -> ChainSolution:
    """The curve passes through three or more `controls`, and a pinned end of the chain is on its first or its last.

    A chain that is pinned at both ends flattens or deepens the curve to fit, as a rope does. `twist` is the radians
    by which the last bone is rolled, of which the others get their part. The chain's limits are not used.
    """
    if len(controls) < 3 or pin not in ("root", "end", "both"):
        raise InputError("a spline needs three or more controls, and its root, its end or both pinned")
    curve = _curve(np.array([checked(control) for control in controls]))
    scales = stretch.scales(chain.lengths, _length(curve))
    lengths = chain.lengths * scales
    if pin == "both":
        points = _between_ends(curve, lengths, chain)
    elif pin == "root":
        points = _along(curve, lengths, chain.bones[0])
    else:
        points = _along(curve[::-1], lengths[::-1], -chain.bones[-1])[::-1]
    turns, carried, shares = [], IDENTITY, np.cumsum(lengths) / max(lengths.sum(), 1e-12)
    for bone, way, share in zip(chain.bones, np.diff(points, axis=0), shares, strict=True):
        carried = swing(carried.dot(bone), way).dot(carried)
        turns.append(from_rotation_vector(unit(way) * (twist * share)).dot(carried))
    goals = {0: curve[0]} if pin == "end" else {len(lengths): curve[-1]}
    moved = replace(chain, points=chain.points - chain.points[0] + points[0])
    return moved.solution(np.array(turns), scales, stretch, goals)


def _curve(controls: Array) -> Array:
    knots = np.cumsum([0, *np.sqrt(np.linalg.norm(np.diff(controls, axis=0), axis=1)) + 1e-6])  # which makes no loops
    return np.asarray(CubicSpline(knots, controls, bc_type="natural")(np.linspace(0, knots[-1], _SAMPLES)))


def _length(curve: Array) -> float:
    return float(np.linalg.norm(np.diff(curve, axis=0), axis=1).sum())


def _along(curve: Array, lengths: Array, usual: Vector) -> Array:
    """Each bone is a chord of the curve. Past its end, they go straight on."""
    onward = curve[-1] - curve[-2]
    beyond = unit(onward if length(onward) > 1e-12 else usual) * (2 * lengths.sum() + _length(curve))
    curve = np.vstack((curve, curve[-1] + beyond))
    points, index = [curve[0]], 0
    for size in lengths.tolist():
        steps = int((np.linalg.norm(curve[index + 1 :] - points[-1], axis=1) >= size).argmax())
        index += steps
        start = curve[index] if steps else points[-1]
        inside, way = start - points[-1], unit(curve[index + 1] - start)
        ahead = float(inside.dot(way))
        points.append(start + way * (np.sqrt(max(ahead**2 + size**2 - inside.dot(inside), 0)) - ahead))
    return np.array(points)


def _between_ends(curve: Array, lengths: Array, chain: Chain) -> Array:
    line = np.linspace(curve[0], curve[-1], len(curve))
    way = unit(curve[-1] - curve[0])
    sag = curve - line - np.outer((curve - line) @ way, way)

    def shaped(depth: float) -> Array:
        return np.asarray(curve + (depth - 1) * (sag if depth > 1 else curve - line))

    def excess(depth: float) -> float:
        return _length(shaped(depth)) - float(lengths.sum())

    depth = 0.0 if excess(0) >= 0 else brentq(excess, 0, _DEEPEST_SAG) if excess(_DEEPEST_SAG) > 0 else 1.0
    # Chords are shorter than their arcs, so a little is left to take up.
    return solve_fabrik(Chain(_along(shaped(depth), lengths, chain.bones[0])), curve[-1], 200, 1e-7).points
