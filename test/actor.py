"""An operator for tests: the bundled avatar, posed by its joints, and the trackers that it would wear."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node import Configuration, Frame, Model, Pipeline, Pose, Settings
from ik_node.model.roles import ROLES
from test.urdfs import turn

THREE, SIX = ROLES[:3], ROLES[:6]
ARMS_DOWN = {"shoulder_raise": -1.45, "shoulder_sweep": 0.6, "shoulder_twist": -0.95, "elbow": 0.5}
STANDING = ARMS_DOWN | {"hip_flexion": 0.08, "knee": 0.16, "ankle_flexion": 0.08}
HANDS_AHEAD = STANDING | {"elbow": 1.5}
SQUATTING = HANDS_AHEAD | {"hip_flexion": 2.0, "knee": 2.1, "ankle_flexion": 0.6, "pitch": 0.5, "skull_bend": -0.4}
BENDING = STANDING | {"hip_flexion": 1.05, "knee": 0.2, "ankle_flexion": -0.05, "pitch": 0.8, "lumbar_bend": 0.35}
BENDING |= {"shoulder_raise": -0.6, "shoulder_sweep": 1.0, "skull_bend": -0.4}
SITTING = HANDS_AHEAD | {"hip_flexion": 1.5, "knee": 1.5, "ankle_flexion": 0.0}
KNEELING = HANDS_AHEAD | {"hip_flexion": 0.0, "knee": 1.75, "ankle_flexion": 0.3}
LYING = STANDING | {"pitch": -1.5, "ankle_flexion": 0.0}


def grip_pose(outward):
    """OpenXR's grip pose, from the wrist of a T-pose with the palms down. `outward` is 1 on the left, -1 on the right.

    Its -z runs through the fist from the little finger to the thumb, and its +x points out of the left palm and into
    the right one. In ROS axes those are +x and -y. A handle lies about 15 degrees askew in an adult's fist, 7 cm beyond
    the wrist, and half a hand's thickness plus its own radius below it.
    """
    askew = np.radians(15)
    x, y = np.array([np.cos(askew), outward * np.sin(askew), 0]), np.array([0, 0, outward])
    return Pose(np.array([0, outward * 0.07, -(0.015 + 0.017)]), np.column_stack([x, y, np.cross(x, y)]))


# Where the devices are, from the joint centres. The figures are a typical adult's, and on purpose not ik_node's, so
# that a mistake in those shows. The eyes are about 9 cm ahead of the base of the skull, and 6.5 cm above it.
DEVICES = {"head": Pose(np.array([0.09, 0, 0.065])), "left_hand": grip_pose(1), "right_hand": grip_pose(-1)}


def mix(start, end, share):
    share = np.clip(share, 0, 1)
    share = share * share * (3 - 2 * share)
    return {name: (1 - share) * start.get(name, 0) + share * end.get(name, 0) for name in start | end}


class Actor:
    def __init__(self, height=1.75):
        self.model = avatar_of(height)
        self._kinematics = _kinematics_of(self.model)
        self._parts = self.model.anatomy.parts()

    def poses(self, angles, roles=ROLES):
        """At the joint centres. A name without a side sets both; x, y, z, heading and pitch place the body.

        The balls of the feet stay at x, y, and the lowest of the feet and the seat stays at z.
        """
        names, get = self.model.joint_names, angles.get
        positions = [get(name, get(name.removeprefix("left_").removeprefix("right_"), 0)) for name in names]
        self._kinematics.update(Configuration.of(Pose(rotation=turn(y=get("pitch", 0))), np.array(positions, float)))
        poses = {role: self._kinematics.pose(self._parts[role]) for role in ROLES}
        balls = np.array([self._kinematics.pose(self.model.site(f"{s}_toe")).position for s in ("left", "right")])
        floor = min(balls[:, 2].min(), poses["pelvis"].position[2] - 0.1)
        place = Pose(np.array([get("x", 0), get("y", 0), get("z", 0)], float), turn(z=get("heading", 0)))
        place = place @ Pose(-np.array([balls[:, 0].mean() - 0.13, 0, floor]))
        return {role: place @ poses[role] for role in roles}

    def devices(self, angles, devices=DEVICES):
        """A headset and two controllers."""
        return {role: pose @ devices[role] for role, pose in self.poses(angles, THREE).items()}

    def worn(self, angles, seed=0, devices=DEVICES):
        """Eleven devices, all but the headset strapped on any way round."""
        turns = Rotation.random(len(ROLES), random_state=seed).as_matrix()
        poses = self.poses(angles)
        poses["chest"] = poses["chest"] @ Pose(np.array([0, 0, -0.1]))
        for role, rotation in zip(ROLES[1:], turns, strict=False):
            offset = devices[role].position if role in THREE else np.array([0.08, 0, 0.02])
            poses[role] = poses[role] @ Pose(offset, rotation)
        return poses | {"head": poses["head"] @ devices["head"]}


@cache
def avatar_of(height):
    return Model.load("avatar", Settings().updated({"model.xacro.height": height}).model)


@cache
def _kinematics_of(model):
    return model.kinematics(model.neutral())


def play(model, poses_at, seconds, rate=60, start=0.0, **settings):
    """The results of a pipeline that is given `poses_at(time)`."""
    pipeline = Pipeline(model, Settings().updated(settings))
    return [pipeline.step(Frame(time, poses_at(time))) for time in start + np.arange(round(seconds * rate)) / rate]


def path(results, link):
    return np.array([result.link_pose(link).position for result in results])


def angles_of(results, joint=None):
    positions = np.array([result.positions for result in results])
    return positions[:, results[0].solution.model.joint_index(joint)] if joint else positions


def soles(results):
    """(frames, 2, corners, 3)."""
    anatomy = results[0].solution.model.anatomy
    pairs = list(zip(anatomy.legs, anatomy.soles, strict=True))
    return np.array([[r.solution.kinematics.pose(leg.end).apply(sole.outline) for leg, sole in pairs] for r in results])


def slip(results, touching=0.003):
    """Metres that the feet slid in all: the least travel of a corner that is down, added up over the frames."""
    corners = soles(results)
    is_down = np.maximum(corners[1:, ..., 2], corners[:-1, ..., 2]) < touching
    travel = np.where(is_down, np.linalg.norm(np.diff(corners[..., :2], axis=0), axis=-1), np.inf).min(-1)
    return travel[np.isfinite(travel)].sum()


def largest_jump(results):
    """The greatest change of any body part's velocity between frames, in metres per frame."""
    sites = results[0].solution.model.anatomy.parts().values()
    points = np.array([[r.solution.kinematics.pose(site).position for site in sites] for r in results])
    return np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).max()
