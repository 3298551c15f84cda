"""A robot does what the person did."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ik_node import Frame, Model, Pipeline, Pose, Settings
from ik_node.chains.hinges import hinge_angles
from ik_node.geometry.rotations import angle_between, from_heading, from_rotation_vector, unit
from ik_node.geometry.smoothing import smoothstep
from ik_node.model.proportions import measure
from ik_node.operator.tracking.calibration import exact_calibration
from test.actor import HANDS_AHEAD, KNEELING, LYING, STANDING, Actor, angles_of, mix, path, play
from test.robots import trembling

SIDEWAYS = STANDING | {"shoulder_raise": 0, "shoulder_sweep": 0, "shoulder_twist": 0, "elbow": 0.1}
BONES = ("shoulder", "elbow"), ("elbow", "hand"), ("hip", "knee"), ("knee", "foot")


@pytest.fixture(scope="module")
def supple(robot):
    """With shoulders that turn as far as a Unitree G1's, so that they have two ways to every overhead pose."""
    description = robot.tree.description.portable_xml()
    ranges = {"shoulder_pitch": (-3.09, 2.67), "shoulder_roll": (-2.25, 2.25), "shoulder_yaw": (-2.62, 2.62)}
    for joint in robot.tree.joints:
        if ends := ranges.get(joint.name.partition("_")[2]):
            head, rest = description.split(f'<joint name="{joint.name}"')
            before, after = rest.split("<limit", 1)
            limit = f'<limit lower="{ends[0]}" upper="{ends[1]}" effort="50" velocity="20"'
            description = f'{head}<joint name="{joint.name}"{before}{limit}{after[after.index("/>") :]}'
    return Model.from_xml(description)


def arms_turned(rotation, elbow):
    """Three devices, with the left arm turned from a T-pose as a whole, and the right one its mirror image."""
    actor = Actor()
    poses = actor.devices(SIDEWAYS | {"elbow": elbow})
    for side, mirror in (("left", [1, 1, 1]), ("right", [-1, 1, -1])):
        shoulder = Pose(actor.poses(SIDEWAYS)["chest"].position + np.array([0, 0.18 * mirror[0], 0]))
        turn = Pose(rotation=from_rotation_vector(rotation.as_rotvec() * mirror))
        poses[f"{side}_hand"] = shoulder @ turn @ shoulder.inverse() @ poses[f"{side}_hand"]
    return poses


def up_sideways_and_down_in_front(time):
    keys = [(0, -72, 0), (0, -72, 0), (0, 0, 0), (0, 75, -90), (-90, 75, -90), (-90, 0, -90), (0, -72, 0)]
    angles = [np.interp(time, 1.2 * np.arange(len(keys)), each) for each in zip(*keys, strict=True)]
    return trembling(arms_turned(Rotation.from_euler("ZXY", angles, degrees=True), 0.5), time)


@pytest.mark.parametrize("profile", ["avatar", "robot"])
def test_arms_that_go_up_sideways_and_down_in_front_come_back_to_their_pose(supple, profile):
    results = play(supple, up_sideways_and_down_in_front, 10, rate=30, profile=profile, controllers="grip")
    angles = angles_of(results)
    assert np.ptp(angles, axis=0).max() > 2
    assert angles[-1] == pytest.approx(angles[35], abs=np.radians(5))
    assert (np.abs(np.diff(angles, axis=0)) * 30 <= supple.limits.speed * 1.001).all()


def test_the_pose_does_not_depend_on_where_a_recording_began(supple):
    ends = [
        play(supple, up_sideways_and_down_in_front, 6.6 - start, rate=30, start=start, controllers="grip")[-1]
        for start in (0, 3.6, 4.8)
    ]
    assert np.ptp(angles_of(ends), axis=0).max() < 0.2


@pytest.mark.parametrize("count", [1, 2, 3])
def test_hinges_at_any_angles_give_back_their_turn(count):
    random = np.random.default_rng(count)
    for _ in range(50):
        axes, angles = [unit(random.normal(size=3)) for _ in range(count)], random.uniform(-3, 3, count)
        turn = np.linalg.multi_dot([np.eye(3), *map(from_rotation_vector, np.array(axes) * angles[:, None])])
        ways, errors = zip(*hinge_angles(axes, turn, lambda _, angle: angle), strict=True)
        assert len(ways) == 1 + (count == 3) and max(errors) < 1e-6
        assert min(np.abs(np.sin((way - angles) / 2)).max() for way in ways) < 1e-6


def directions(parts, kinematics):
    points = {part: kinematics.pose(site).position for part, site in parts.items()}
    return np.array([unit(points[f"left_{end}"] - points[f"left_{start}"]) for start, end in BONES])


@pytest.mark.parametrize("devices", ["poses", "worn"], ids=["a skeleton", "worn trackers"])
@pytest.mark.parametrize("elbow, knee", [(0.0, 0.0), (1.4, 1.0)], ids=["straight", "bent"])
def test_bones_point_as_the_tracked_ones_do(robot, devices, elbow, knee):
    actor, t_pose = Actor(), {}
    wanted = {"shoulder_raise": -0.5, "shoulder_sweep": 0.7, "elbow": elbow, "hip_flexion": knee / 2, "knee": knee}
    wanted["ankle_flexion"] = knee / 2
    poses_at = lambda time: getattr(actor, devices)(mix(t_pose, wanted, time - 0.5))  # noqa: E731
    last = play(robot, poses_at, 2.5, rate=30, calibration="t-pose")[-1]
    own = directions(robot.anatomy.parts(), last.solution.kinematics)
    theirs = directions(actor.model.anatomy.parts(), actor._kinematics)
    assert np.degrees(np.arccos((own * theirs).sum(1).clip(-1, 1))).max() < 5


@pytest.mark.parametrize("pose", [KNEELING, LYING, LYING | {"pitch": 1.5}], ids=["kneeling", "supine", "prone"])
def test_no_link_enters_the_floor(robot, pose):
    results = play(robot, lambda time: Actor().poses(mix(STANDING, pose, time - 0.3)), 2, rate=30)
    surfaces = {body: robot.tree.surface(body) for body in range(1, len(robot.joint_names) + 2)}
    heights = [
        result.solution.kinematics.body_pose(body).apply(points)[:, 2].min(initial=1)
        for result in results
        for body, points in surfaces.items()
    ]
    assert results[-1].base.position[2] < 0.5 and min(heights) > -0.005


@pytest.mark.parametrize("heading", [0.0, 2.0])
def test_a_still_handstand_gives_a_still_robot(supple, heading):
    poses = Actor().poses(SIDEWAYS | {"shoulder_raise": 1.5})
    hands = poses["left_hand"].position[2] + 0.03
    upside_down = Pose(np.array([0, 0, hands]), from_heading(heading) @ from_rotation_vector(np.array([0, np.pi, 0])))
    poses = {role: upside_down @ pose for role, pose in poses.items()}
    pipeline = Pipeline(supple, calibration=replace(exact_calibration(measure(Actor().model)), exact=False))
    results = [pipeline.step(Frame(time, poses)) for time in np.arange(45) / 30]
    assert np.ptp(angles_of(results[25:]), axis=0).max() < 0.03
    assert max(results[-1].link_pose(f"{side}_hand").position[2] for side in ("left", "right")) < 0.25


def test_a_leg_is_straight_by_its_pitch_axes_though_the_ankles_roll_motor_sits_behind_them(robot):
    urdf = ElementTree.fromstring(robot.tree.description.portable_xml())
    for side in ("left", "right"):
        urdf.find(f"joint[@name='{side}_ankle_roll']/origin").set("xyz", "-0.07 0 0")
    leg = Model.from_xml(ElementTree.tostring(urdf, encoding="unicode")).anatomy.legs[0]
    assert (leg.straight, leg.lower) == pytest.approx((0, 0.33), abs=1e-9)


def test_wide_feet_are_set_wide_enough_to_pass_each_other():
    wide = [x for corner in ((0.1, 0.09), (-0.1, 0.09), (-0.1, -0.09), (0.1, -0.09)) for x in (*corner, -0.06)]
    model = Model.load("robot", Settings().updated({"model.anatomy.soles": {"left": wide, "right": wide}}).model)
    poses = Actor().poses(STANDING)
    for side, y in (("left", 0.05), ("right", -0.05)):  # a person's feet then nearly touch
        poses[f"{side}_foot"] = Pose(poses[f"{side}_foot"].position * [1, 0, 1] + [0, y, 0])
    pipeline = Pipeline(model, calibration=replace(exact_calibration(measure(Actor().model)), exact=False))
    last = [pipeline.step(Frame(time, poses)) for time in np.arange(5) / 30][-1]
    assert last.link_pose("left_foot").position[1] - last.link_pose("right_foot").position[1] > 2 * 0.09


def test_a_robots_shape_keeps_its_stated_speeds_as_an_avatar():
    slow = Model.load("robot", Settings().updated({"model.joints.left_elbow.speed": 1.0}).model)
    results = play(slow, lambda time: Actor().devices(mix(STANDING, HANDS_AHEAD, 4 * time - 2)), 2, controllers="grip")
    left, right = (np.abs(np.diff(angles_of(results, f"{side}_elbow"))).max() * 60 for side in ("left", "right"))
    assert 0.9 < left < 1.001 and right > 3


@pytest.mark.parametrize(
    "base, profile", [("floating", "robot"), ("fixed", "robot"), ("floating", "avatar")], ids=lambda word: word
)
@pytest.mark.parametrize("shift, turn", [((0, 0.2, 0), 0), ((0.2, 0, -0.05), 0), ((0, 0, 0), np.pi / 4)])
@pytest.mark.slow
def test_still_hands_stay_still_when_the_head_moves(base, profile, shift, turn):
    model, devices = Model.load("robot", Settings().updated({"model.base": base}).model), Actor().devices(HANDS_AHEAD)
    pipeline = Pipeline(model, Settings().updated({"profile": profile, "balance.steps": False, "controllers": "grip"}))
    head, noise, results = devices["head"], np.random.default_rng(0), []
    for time in np.arange(210) / 60:
        share = smoothstep(time, 1.5, 2.5)
        devices["head"] = Pose(head.position + share * np.array(shift), from_heading(share * turn) @ head.rotation)
        poses = {role: Pose(pose.position + noise.normal(0, 3e-4, 3), pose.rotation) for role, pose in devices.items()}
        results.append(pipeline.step(Frame(time, poses)))
    hand = path(results[80:], "left_hand")
    assert np.linalg.norm(hand - hand[0], axis=1).max() < 0.01
    assert angle_between(*(results[index].link_pose("left_hand").rotation for index in (80, -1))) < 0.05
