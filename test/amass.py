"""AMASS files of simple motions. SMPL's rest pose has x to the left, y up and z forward."""

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node import Settings, open_recording

PELVIS = np.array([0, -0.223, 0.028])  # in SMPL's rest pose
UPRIGHT = Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]]).as_rotvec()  # facing +x, with z up
HIPS, KNEES, ANKLES, LEFT_SHOULDER, RIGHT_SHOULDER, LEFT_ELBOW = [1, 2], [4, 5], [7, 8], 16, 17, 18


def standing(frames, joints=52):
    """With the right arm down, the left one out to the side, and its forearm pointing ahead."""
    poses = np.zeros((frames, joints, 3))
    poses[:, 0], poses[:, RIGHT_SHOULDER, 2], poses[:, LEFT_ELBOW, 1] = UPRIGHT, 1.3, -np.pi / 2
    return {"poses": poses, "trans": np.tile([0.0, 0, 0.93], (frames, 1)), "mocap_framerate": 60.0}


def jumping(flight=0.4, rate=60):
    """A crouch, a leap of 40 cm ahead that falls at 9.81 m/s2, and a landing."""
    speed, times = 9.81 * flight / 2, np.arange(round((1.2 + flight) * rate)) / rate
    from_flight = np.maximum(0.6 - times, times - 0.6 - flight)
    height = np.where(from_flight < 0, -from_flight * (speed + 9.81 * from_flight / 2), 0)
    height -= speed * from_flight.clip(0) * (1 - from_flight.clip(0, 0.4) / 0.4) ** 2
    arrays, bend = standing(len(times)), np.arccos(1 + height.clip(max=0) / 0.78)[:, None]
    arrays["poses"][:, HIPS, 0], arrays["poses"][:, KNEES, 0], arrays["poses"][:, ANKLES, 0] = -bend, 2 * bend, -bend
    arrays["trans"] += np.column_stack([0.4 * ((times - 0.6) / flight).clip(0, 1), 0 * times, height])
    return arrays | {"mocap_framerate": float(rate)}


def handstand(frames=4):
    arrays = standing(frames)
    arrays["poses"][:, 1:] = 0
    arrays["trans"][:] = -PELVIS
    arrays["poses"][:, [LEFT_SHOULDER, RIGHT_SHOULDER], 2] = 1.5, -1.5
    return turned(arrays, Rotation.from_rotvec([0, np.pi, 0]), (0, 0, 1))


def lying(frames=4, legs_raised=0.0):
    """On the back, with the head toward -x."""
    arrays = standing(frames)
    arrays["poses"][:, HIPS, 0] = -legs_raised
    arrays["trans"][:] = -PELVIS
    return turned(arrays, Rotation.from_rotvec([0, -np.pi / 2, 0]), (0, 0, 0.1))


def one_after_another(*motions):
    return motions[0] | {key: np.vstack([each[key] for each in motions]) for key in ("poses", "trans")}


def write_amass(path, arrays):
    poses = arrays.get("poses")
    np.savez(path, **arrays | ({"poses": poses.reshape(len(poses), -1)} if np.ndim(poses) == 3 else {}))
    return path


def turned(arrays, turn, shift=(0, 0, 0)):
    """The same SMPL or SMPL-H motion, turned about the origin by this rotation and then shifted."""
    poses = arrays["poses"].copy()
    poses[:, 0] = (turn * Rotation.from_rotvec(poses[:, 0])).as_rotvec()
    return arrays | {"poses": poses, "trans": turn.apply(arrays["trans"] + PELVIS) + shift - PELVIS}


def positions(path, arrays, **settings):
    """By name, each tracker's position in every frame of a file of these arrays. `settings` are those of `input`."""
    settings = Settings().updated({f"input.{name}": value for name, value in settings.items()})
    frames = list(open_recording(write_amass(path, arrays), settings))
    return {name: np.array([frame.poses[name].position for frame in frames]) for name in frames[0].poses}
