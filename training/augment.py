"""Stretches a little captured motion toward all that people do in a headset."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, HEAD, PELVIS
from training.clips import POINTS, RATE, Clip

SHOULDERS = [POINTS.index("left_shoulder"), POINTS.index("right_shoulder")]
HIPS = [POINTS.index("left_hip"), POINTS.index("right_hip")]
_ARMS = [*HANDS, *ELBOWS]
_ABOVE_WAIST = [HEAD, CHEST, *_ARMS, *SHOULDERS]
_UPPER_BODY = [*_ABOVE_WAIST, PELVIS, *HIPS]
_OTHER_SIDE = [POINTS.index(p.replace("left", "right") if "left" in p else p.replace("right", "left")) for p in POINTS]
_TRAVELLING = 0.3  # head heights a second, of the pelvis

# Postures that captures seldom hold, in head heights and radians, relative to where the person stood:
# the pelvis's x, z and pitch; the feet's x, z and pitch; and the head's pitch against the trunk.
_POSTURES = {
    "standing": (0, 0.585, 0, 0, 0.052, 0, 0),
    "sitting": (-0.25, 0.33, -0.05, 0, 0.052, 0, 0.05),
    "squatting": (-0.12, 0.2, 0.6, 0, 0.052, 0, -0.4),
    "bending": (-0.1, 0.565, 1.45, 0, 0.052, 0, -0.4),
    "kneeling": (0.38, 0.29, 0.05, 0.11, 0.088, 1.5, 0),
    "on the floor": (-0.42, 0.07, -0.1, 0, 0.052, -0.5, 0.15),
    "crawling": (0.38, 0.29, 1.4, 0.11, 0.09, 1.6, -0.6),
    "supine": (-0.52, 0.06, -1.55, 0, 0.045, -1.3, 0.1),
    "prone": (0.52, 0.06, 1.5, 0, 0.06, 2.2, -0.5),
}


def balanced(clips: list[Clip]) -> list[Clip]:
    """With each clip that travels three times over. Those are short, and they teach the legs the most."""
    speeds = (np.linalg.norm(np.diff(clip.positions[:, PELVIS, :2], axis=0), axis=1).mean() * RATE for clip in clips)
    return clips + 2 * [clip for clip, speed in zip(clips, speeds, strict=True) if speed > _TRAVELLING]


def varied(clip: Clip, others: list[Clip], random: Generator) -> Clip:
    """The clip as someone else might have performed it."""
    clip = _mirrored(clip) if random.random() < 0.5 else clip
    clip = _at_speed(clip, random.uniform(0.55, 1.3))
    if random.random() < 0.4:
        clip = _stooping(clip, random)
    if random.random() < 0.2:
        clip = _with_arms_of(clip, others[random.integers(len(others))], random)
    return _looking_about(clip, random)


def posed(others: list[Clip], random: Generator) -> Clip:
    """Someone goes into a posture, stays and gets up, with the upper body of a slowed capture."""
    clip = others[random.integers(len(others))]
    frames = 6 * RATE
    clip = _sampled(
        clip, np.minimum(random.uniform(0, len(clip)) + np.arange(frames) * random.uniform(0, 0.3), len(clip) - 1)
    )
    name = random.choice(list(_POSTURES), p=[0.27, 0.13, 0.17, 0.17, 0.08, 0.04, 0.04, 0.05, 0.05])
    goal = np.add(_POSTURES[name], random.normal(0, 1, 7) * [0.015, 0.004, 0.06, 0, 0, 0, 0.1])
    if name in ("squatting", "bending"):  # people do these to any depth
        goal += (_POSTURES["standing"] - goal) * random.uniform(0, 0.6)
    seconds = np.arange(frames) / RATE
    is_there_at_first = name != "kneeling" and random.random() < 0.25
    ramp = np.clip(np.minimum(seconds + 9 * is_there_at_first, seconds[::-1]) / random.uniform(1, 2.2), 0, 1)
    share = (ramp * ramp * (3 - 2 * ramp))[:, None]
    x, z, pitch, foot_x, foot_z, foot_pitch, nod = ((1 - share) * _POSTURES["standing"] + share * goal).T

    positions, rotations = clip.positions.copy(), clip.rotations.copy()
    # Whatever the capture's trunk did, this one is nearly straight.
    turn = _pitched(pitch) @ rotations[:, CHEST].swapaxes(1, 2)
    pelvis = np.column_stack([x, 0 * x, z])
    chest = pelvis + _pitched(pitch)[..., 2] * clip.person.trunk
    positions[:, _UPPER_BODY] = chest[:, None] + _turned(turn, positions[:, _UPPER_BODY] - positions[:, [CHEST]])
    rotations[:, _UPPER_BODY] = turn[:, None] @ rotations[:, _UPPER_BODY]
    if name in ("squatting", "bending", "crawling"):  # arms hang, or reach ahead, more than they turn with the trunk
        swing, shoulders = _pitched(-pitch * random.uniform(0.4, 1.3)), positions[:, SHOULDERS * 2]
        positions[:, _ARMS] = shoulders + _turned(swing, positions[:, _ARMS] - shoulders)
        rotations[:, _ARMS] = swing[:, None] @ rotations[:, _ARMS]
    positions[:, PELVIS], rotations[:, PELVIS] = (
        pelvis,
        _pitched(pitch * (0.8 if name in ("squatting", "bending") else 1)),
    )
    positions[:, HEAD] = chest + _pitched(pitch + nod / 3)[..., 2] * clip.person.neck
    rotations[:, HEAD] = _pitched(pitch + nod)
    positions[..., 2] = np.maximum(positions[..., 2], 0.02)
    width = random.uniform(0.05, 0.1)
    for foot, outward in zip(FEET, (1, -1), strict=True):
        positions[:, foot] = np.column_stack([foot_x, 0 * x + outward * width, foot_z])
        rotations[:, foot] = _pitched(foot_pitch) @ Rotation.from_rotvec([0, 0, 0.15 * outward]).as_matrix()
    return _looking_about(Clip(positions, rotations, clip.person), random, chance=0.7)


def _mirrored(clip: Clip) -> Clip:
    flip = np.array([1.0, -1, 1])
    return Clip(
        clip.positions[:, _OTHER_SIDE] * flip, clip.rotations[:, _OTHER_SIDE] * np.outer(flip, flip), clip.person
    )


def _at_speed(clip: Clip, speed: float) -> Clip:
    return _sampled(clip, np.arange(0, len(clip) - 1, speed))


def _sampled(clip: Clip, at: Array) -> Clip:
    before, after = clip.frames(np.floor(at).astype(int)), clip.frames(np.ceil(at).astype(int))
    share = (at % 1)[:, None, None]
    positions = before.positions + share * (after.positions - before.positions)
    return Clip(positions, before.rotations + share[..., None] * (after.rotations - before.rotations), clip.person)


def _with_arms_of(clip: Clip, other: Clip, random: Generator) -> Clip:
    """Operators' hands are busy with things that say nothing about their legs."""
    along = (random.uniform(0, len(other)) + np.arange(len(clip)) * random.uniform(0, 1)) % (2 * len(other) - 2)
    other = _sampled(other, len(other) - 1 - np.abs(len(other) - 1 - along))
    turn = clip.rotations[:, CHEST] @ other.rotations[:, CHEST].swapaxes(1, 2)
    positions, rotations = clip.positions.copy(), clip.rotations.copy()
    reaches = other.positions[:, _ARMS] - other.positions[:, SHOULDERS * 2]
    positions[:, _ARMS] = positions[:, SHOULDERS * 2] + _turned(turn, reaches) * clip.person.arm / other.person.arm
    rotations[:, _ARMS] = turn[:, None] @ other.rotations[:, _ARMS]
    return Clip(positions, rotations, clip.person)


def _stooping(clip: Clip, random: Generator) -> Clip:
    """People carry themselves differently: the trunk leans a little more or less, and the knees bend more."""
    lean, drop = random.normal(0.05, 0.12), random.exponential(0.04)  # radians, and a share of the pelvis's height
    positions, rotations = clip.positions.copy(), clip.rotations.copy()
    pelvis, forward, left = clip.positions[:, [PELVIS]], rotations[:, PELVIS, :, 0], rotations[:, PELVIS, :, 1]
    turn = Rotation.from_rotvec(left * lean).as_matrix()
    positions[:, _ABOVE_WAIST] = pelvis + _turned(turn, positions[:, _ABOVE_WAIST] - pelvis)
    rotations[:, _ABOVE_WAIST] = turn[:, None] @ rotations[:, _ABOVE_WAIST]
    back = forward[:, None] * [1, 1, 0] * (0.1 * lean)  # the hips move back, to keep the weight over the feet
    positions[:, _UPPER_BODY] -= back + pelvis * [0, 0, drop]
    return Clip(positions, rotations, clip.person)


def _looking_about(clip: Clip, random: Generator, chance: float = 0.25) -> Clip:
    if random.random() > chance:
        return clip
    time = np.arange(len(clip))[:, None] / RATE
    waves = sum(np.sin(time * random.uniform(0.2, 2.5, 3) + random.uniform(0, 7, 3)) for _ in range(2))
    glance = (waves * [0.05, 0.35, 0.25] + [0, 0.25, 0]) * random.uniform(0.3, 1.2)
    positions, rotations = clip.positions.copy(), clip.rotations.copy()
    rotations[:, HEAD] = rotations[:, HEAD] @ Rotation.from_euler("ZYX", glance[:, ::-1]).as_matrix()
    neck = 0.65 * clip.person.neck * (Rotation.from_rotvec(glance * random.uniform(0, 1)).apply([0, 0, 1]) - [0, 0, 1])
    positions[:, HEAD] += _turned(rotations[:, CHEST], neck[:, None])[:, 0]
    return Clip(positions, rotations, clip.person)


def _pitched(angles: Array) -> Array:
    return np.asarray(Rotation.from_rotvec(np.outer(angles, [0, 1, 0])).as_matrix())


def _turned(rotations: Array, vectors: Array) -> Array:
    return np.asarray(vectors @ rotations.swapaxes(-1, -2))
