import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose

from ik_node import Model
from ik_node.model.kinematics import Kinematics
from ik_node.model.large_kinematics import LargeKinematics


def test_it_agrees_with_pinocchio(robot):
    sliding = robot.tree.description.portable_xml().replace(
        '"left_knee" type="revolute"', '"left_knee" type="prismatic"'
    )
    model = Model.from_xml(sliding)
    pose = model.advanced(model.neutral(), np.random.default_rng(0).normal(size=model.step_size))
    foot, way = model.site("left_foot"), (np.eye(3), np.ones((3, 3)), np.array([5, 20, 30]), np.array([0, 1, 12]))
    ours, theirs = (
        [
            each.body_poses(),
            *each.pose(foot),
            *each.body_pose(7),
            each.jacobian(foot),
            each.rates_along(*way),
            each.centre_of_mass(),
            each.centre_of_mass_jacobian(),
        ]
        for each in (LargeKinematics(model.tree, pose), Kinematics(model.tree, pose))
    )
    assert model.tree.joints[model.joint_index("left_knee")].kind == "prismatic"
    for own, expected in zip(ours, theirs, strict=True):
        assert_allclose(own, expected, atol=1e-12)


def test_a_pipeline_for_300_joints_takes_under_500_mb():
    code = """
from benchmarks.scaling import *
from ik_node import Pipeline
pipeline = Pipeline(starfish(300))
assert not pipeline.step(Frame(0, {"link:j0_59": Pose(np.array([0.7, 0.2, 0.1]))})).solution.failed
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])"""
    assert int(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout) < 500_000
