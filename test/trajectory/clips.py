"""Solves the actor's motions whole for the bundled robot, and replays the files in MuJoCo."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from ik_node import Settings, retarget_file
from ik_node.robots.mujoco.mjcf import to_mjcf
from test.skeletons import write_bvh

mujoco = pytest.importorskip("mujoco")
SCALE = 0.66 / 0.843  # the robot's legs over the actor's


def acted(path, angles_at, seconds):
    """A BVH file at 30 Hz, in metres with z up."""
    return write_bvh(
        path, [angles_at(frame / 30) for frame in range(round(30 * seconds) + 1)], unit=1.0, axes=np.eye(3)
    )


def solved(robot, source, **settings):
    """The arrays of holosoma's layout, and the summary. In a setting's name, two underscores stand for a dot."""
    values = {"output.layout": "holosoma"} | {name.replace("__", "."): value for name, value in settings.items()}
    summary = retarget_file(source, output := source.with_name("solved.npz"), robot, Settings().updated(values))
    return dict(np.load(output)), summary


def labelled(arrays, part):
    """The name of what the part touches, in each frame."""
    return arrays["support_names"][arrays["supports"][:, arrays["contact_names"].tolist().index(part)]]


def link_path(arrays, link):
    return arrays["body_pos_w"][:, arrays["body_names"].tolist().index(link)]


class Replay(NamedTuple):
    centres: np.ndarray  # of mass
    gaps: dict[str, np.ndarray]  # by body, metres from the box, or else from the floor


@cache
def _spec_text(robot):
    """With the links' true shapes too, which collide with nothing."""
    return to_mjcf(robot, is_seen=True)


def replayed(robot, arrays, box=None):
    """`box` is its half sides, and its centre in each frame."""
    spec = mujoco.MjSpec.from_string(_spec_text(robot))
    half, centres = box or ((50, 50, 1), np.tile([0, 0, -1], (len(arrays["joint_pos"]), 1)))
    spec.worldbody.add_body(mocap=True).add_geom(name="solid", type=mujoco.mjtGeom.mjGEOM_BOX, size=half)
    physics = spec.compile()
    data, solid, weights, gaps = mujoco.MjData(physics), physics.geom("solid").id, [], {}
    own = [geom for geom in range(physics.ngeom) if not physics.geom_contype[geom]]
    for frame, (data.qpos, data.mocap_pos[0]) in enumerate(zip(arrays["joint_pos"], centres, strict=True)):
        mujoco.mj_kinematics(physics, data)
        mujoco.mj_comPos(physics, data)
        weights.append(data.subtree_com[1].copy())
        for geom in own:
            gap = gaps.setdefault(robot.tree.bodies[physics.geom_bodyid[geom] - 1], np.ones(len(centres)))
            gap[frame] = min(gap[frame], mujoco.mj_geomDistance(physics, data, geom, solid, 1.0, None))
    return Replay(np.array(weights), gaps)


def write_box(path, low, high, inside_out=False):
    corners = [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
    sides = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
    lines = ["v {} {} {}".format(*corner) for corner in corners]
    path.write_text("\n".join(lines + ["f {} {} {} {}".format(*side[:: 1 - 2 * inside_out]) for side in sides]) + "\n")
    return path
