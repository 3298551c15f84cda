"""Whatever the feet, the floor and the robot's own shape ask for, no step throws the pelvis."""

from dataclasses import replace
from functools import cache
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from ik_node import Frame, Model, Pipeline
from ik_node.geometry.rotations import angle_between
from ik_node.model.proportions import measure
from ik_node.model.roles import PELVIS
from ik_node.operator.tracking.calibration import exact_calibration
from test.actor import KNEELING, LYING, SQUATTING, STANDING, Actor, mix, play, soles
from test.robots import trembling

LEG_JOINTS = {"hip_flexion": (-0.4, 1.0), "hip_abduction": (-0.35, 0.3), "knee": (0, 1.2), "ankle_flexion": (-0.7, 0.3)}


def stride(front, back):
    """The front foot is about to land on its heel, and the other is on its toes."""
    legs = {f"{front}_hip_flexion": 0.5, f"{back}_hip_flexion": -0.3, f"{back}_knee": 0.3}
    return STANDING | dict.fromkeys(LEG_JOINTS, 0.0) | legs | {f"{back}_ankle_flexion": -0.2, "pitch": 0.0}


def random_motion(random):
    """Poses 0.5 s apart: two strides, legs anywhere and even crossed, and then down to the floor and up."""
    anywhere = [
        STANDING
        | {f"{side}_{name}": random.uniform(*ends) for side in ("left", "right") for name, ends in LEG_JOINTS.items()}
        for _ in range(2)
    ]
    low = [KNEELING, SQUATTING, LYING][random.integers(3)]
    keys = [STANDING, stride("left", "right"), stride("right", "left"), *anywhere, low, STANDING]
    keys = [key | {"x": 0.3 * index, "heading": random.uniform(-0.4, 0.4)} for index, key in enumerate(keys)]
    keys = [
        {f"{side}_{name}": key.get(name, 0) for side in ("left", "right") for name in LEG_JOINTS} | key for key in keys
    ]
    return lambda time: mix(*keys[min(int(2 * time), 5) :][:2], 2 * time - min(int(2 * time), 5))


def random_robot(robot, random):
    """The bundled one on small balls that make a pointed sole, with other ankles, and with bulges on its legs."""
    urdf = ElementTree.fromstring(robot.tree.description.portable_xml())
    toe, half_width, point = random.uniform((0.08, 0.015, 0.002), (0.16, 0.05, 0.03))
    outline = [(toe + point, 0), *((x, y) for x in (-0.05, toe) for y in (-half_width, half_width))]
    bulge, ankle = random.uniform((0.04, 0.25), (0.075, 0.8))
    for side in ("left", "right"):
        foot, shin = (urdf.find(f"link[@name='{side}_{part}']") for part in ("foot", "shin"))
        foot[:] = [foot.find("inertial"), *(ball((x, y, -0.05), 0.01) for x, y in outline)]
        shin.append(ball((0, 0, -0.15), bulge))
        urdf.find(f"joint[@name='{side}_ankle_pitch']/limit").set("upper", str(ankle))
        urdf.find(f"joint[@name='{side}_ankle_roll']/limit").attrib |= {
            "lower": str(-ankle / 2),
            "upper": str(ankle / 2),
        }
    return Model.from_xml(ElementTree.tostring(urdf, encoding="unicode"))


def ball(centre, radius):
    origin = " ".join(map(str, centre))
    return ElementTree.fromstring(
        f'<collision><origin xyz="{origin}"/><geometry><sphere radius="{radius}"/></geometry></collision>'
    )


def turning_speeds(poses, rate):
    return rate * np.array([angle_between(one.rotation, other.rotation) for one, other in pairwise(poses)])


def performance(model, angles_at, seconds, rate):
    """The results after a T-pose has calibrated, and in each of them the model's pelvis and the person's."""
    actor = Actor()
    poses_at = cache(lambda time: trembling(actor.poses(mix({}, angles_at(max(time - 1.5, 0)), 2 * time - 2)), time))
    results = play(model, poses_at, 1.5 + seconds, rate=rate, calibration="t-pose")[round(1.5 * rate) :]
    ours = [result.solution.kinematics.pose(model.anatomy.pelvis) for result in results]
    return results, ours, [poses_at(result.time)["pelvis"] for result in results]


def apart(ours, theirs):
    """From the person's pelvis, at the model's size, to the model's."""
    ours, theirs = (np.array([pose.position for pose in poses]) for poses in (ours, theirs))
    return ours - ours[0] - ours[0, 2] / theirs[0, 2] * (theirs - theirs[0])


@pytest.mark.parametrize("seed, rate", list(enumerate([30, 50, 60, 120, 24, 90])))
def test_no_step_throws_the_pelvis(robot, seed, rate):
    random = np.random.default_rng(seed)
    results, ours, theirs = performance(random_robot(robot, random), random_motion(random), 3, rate)
    # The trackers' filter lags too, where the seat hits the floor at 3 m/s.
    assert np.linalg.norm(np.diff(apart(ours, theirs), axis=0), axis=1).max() * rate < 1.5
    assert (turning_speeds(ours, rate) - turning_speeds(theirs, rate)).max() < 7
    assert np.linalg.norm(apart(ours, theirs), axis=1).max() < 0.1
    assert soles(results)[..., 2].min() > -0.003


def test_a_real_jump_is_followed_though_it_lands_in_one_frame(robot):
    def angles_at(time):
        flown = np.clip(time - 0.2, 0, 0.6)
        return STANDING | {"z": 9.81 / 2 * flown * (0.6 - flown)}

    results, ours, _ = performance(robot, angles_at, 1.1, 60)
    heights = np.array([pose.position[2] for pose in ours])
    assert np.ptp(heights) > 0.25
    assert heights == pytest.approx([result.operator.scaled.poses[PELVIS].position[2] for result in results], abs=0.03)


def test_a_pinned_root_is_not_carried_off_by_the_operator(avatar):
    results = play(avatar, lambda time: Actor().poses(STANDING | {"x": time}), 0.5, **{"rig.root": "pinned"})
    assert results[-1].base.position == pytest.approx(results[0].base.position, abs=1e-3)


@pytest.mark.parametrize("name", ["avatar", "robot"])
@pytest.mark.parametrize("after", [STANDING | {"x": 4}, LYING | {"y": 2, "heading": -2}], ids=["looped", "spliced"])
def test_a_body_catches_up_after_a_cut_in_a_capture(request, name, after):
    model, actor = request.getfixturevalue(name), Actor()
    pipeline = Pipeline(model, calibration=replace(exact_calibration(measure(actor.model)), exact=False))
    for frame in range(35):
        result = pipeline.step(Frame(frame / 60, actor.poses(after if frame >= 5 else STANDING)))
    ours, wanted = result.solution.kinematics.pose(model.anatomy.pelvis), result.operator.scaled.poses[PELVIS]
    assert ours.position == pytest.approx(wanted.position, abs=0.05)
    assert angle_between(ours.rotation, wanted.rotation) < 0.3
