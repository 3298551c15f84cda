"""The measures by which retargeters are compared, on motions from geometry."""

import numpy as np
import pytest

from test.trajectory.motions import posed

gmr = pytest.importorskip("benchmarks.gmr")


def test_feet_that_glide_above_the_floor_are_counted_while_the_persons_rest(robot):
    motion = np.array([posed(robot, (0.003 * frame, 0, 0.7), [(0.003 * frame, 0.03)] * 2).q for frame in range(10)])
    heights = {"Toe": 0.02, "Leg": 0.5, "Hand": 0.9}
    person = {side + joint: np.tile([0, 0, z], (10, 1)) for side in ("Left", "Right") for joint, z in heights.items()}
    assert list(gmr.contacts(robot, motion, person).values()) == pytest.approx([100, 9])


def test_a_pelvis_that_sways_twice_as_far_as_the_persons_accelerates_twice_as_hard(robot):
    path = np.outer(0.02 * np.sin(np.arange(20)), [1, 0, 0]) + np.array([0, 0, 0.7])
    motion = np.array([posed(robot, pelvis, [(0, 0)] * 2).q for pelvis in path])
    assert next(iter(gmr.smoothness(robot, motion, path / 2).values())) == pytest.approx(2)
