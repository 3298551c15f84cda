"""A robot's hands go down to the floor with its operator's."""

from xml.etree import ElementTree

import numpy as np

from ik_node import Model, Pose
from test.actor import BENDING, STANDING, Actor, mix, path, play
from test.motion.test_robot import margins
from test.robots import trembling

PICKING_UP = BENDING | {"hip_flexion": 2.3, "knee": 1.6, "ankle_flexion": 0.35, "pitch": 1.05, "lumbar_bend": 0.45}
PICKING_UP |= {"shoulder_raise": 0.0, "shoulder_sweep": 1.45, "shoulder_twist": 0.0, "elbow": 0.1}
SCALE = 0.72 / 0.923  # the robot's hip height over the actor's


def test_the_hands_go_down_to_the_floor_in_balance(robot):
    actor = Actor()
    wanted = SCALE * actor.poses(PICKING_UP)["left_hand"].position[2]
    assert wanted < 0.15

    def poses_at(time):
        return trembling(actor.devices(mix(STANDING, PICKING_UP, time / 2 - 0.2)), time)

    results = play(robot, poses_at, 4, rate=30, profile="robot")
    for hand in ("left_hand", "right_hand"):
        assert 0.03 < path(results, hand)[-1, 2] < wanted + 0.08
    assert margins(results).min() > 0.015


def test_it_does_not_bow_after_a_controller_that_is_dropped(robot):
    poses = Actor().devices(STANDING)

    def poses_at(time):
        position, rotation = poses["left_hand"]
        return trembling(poses | {"left_hand": Pose(position * [1, 1, np.clip(1.5 - time, 0.05, 1)], rotation)}, time)

    heights = path(play(robot, poses_at, 2.5, rate=30, profile="robot"), "head")[:, 2]
    assert np.ptp(heights) < 0.05


def test_a_robot_with_weak_hips_bows_no_further_than_its_operator(robot):
    urdf = ElementTree.fromstring(robot.tree.description.portable_xml())
    for joint in urdf.findall("joint"):
        if "hip" in joint.get("name") and joint.find("limit") is not None:
            joint.find("limit").set("effort", "40")
    weak, actor = Model.from_xml(ElementTree.tostring(urdf, encoding="unicode")), Actor()
    results = play(weak, lambda time: trembling(actor.devices(PICKING_UP), time), 1.5, rate=30, profile="robot")
    assert results[-1].link_pose("torso").rotation[2, 2] > actor.poses(PICKING_UP)["chest"].rotation[2, 2] - 0.15


def test_it_bows_for_careful_work_but_not_for_a_quick_dip(robot):
    actor = Actor()

    def lowest_head(seconds):
        def poses_at(time):
            down = mix(STANDING, PICKING_UP, (time - 0.3) / seconds)
            return trembling(actor.devices(mix(down, STANDING, (time - 0.8) / seconds - 1)), time)

        return path(play(robot, poses_at, 2 * seconds + 0.8, rate=30, profile="robot"), "head")[:, 2].min()

    assert lowest_head(0.6) > lowest_head(2.0) + 0.1
