import numpy as np
import pytest

from ik_node import Frame, Pipeline, Pose, Status
from test.actor import HANDS_AHEAD, THREE, Actor, play
from test.urdfs import PLANAR_ARM, load, turn


@pytest.mark.parametrize(("roll", "status"), [(0.0, Status.REACHED), (0.4, Status.COMPROMISE)])
def test_a_link_target_is_not_reached_until_it_is_turned_as_asked(roll, status):
    targets = {"link:tip": Pose(np.array([0.7, 0.2, 0]), turn(x=roll))}
    last = play(load(PLANAR_ARM), lambda time: targets, 1)[-1]
    assert last.residuals["link:tip"] == pytest.approx((0, roll), abs=2e-3) and last.status is status


@pytest.mark.parametrize(("role", "status"), [("head", Status.COMPROMISE), ("left_elbow", Status.REACHED)])
def test_a_head_that_cannot_turn_so_far_is_a_compromise_and_an_elbow_is_only_a_hint(role, status, avatar):
    poses = Actor().poses(HANDS_AHEAD, (*THREE, "pelvis", "chest", "left_elbow"))
    poses[role] = Pose(poses[role].position, turn(z=2.5 if role == "head" else 0.3) @ poses[role].rotation)
    last = play(avatar, lambda time: poses, 0.5, calibration="exact")[-1]
    assert last.residuals[role].radians > 0.1 and last.residuals["head"].metres < 0.005
    assert last.status is status


def test_what_is_not_asked_has_no_residual(avatar):
    residuals = Pipeline(avatar).step(Frame(0.0, Actor().devices(HANDS_AHEAD))).residuals
    assert residuals["left_elbow"].metres is None and residuals["left_elbow"].texts()[0] == ""
    targets, unturned = {"link:tip": Pose(np.array([0.7, 0.2, 0]))}, {"tip": {"orientation_weights": 0}}
    (result,) = play(load(PLANAR_ARM), lambda time: targets, 1 / 60, targets=unturned)
    assert result.residuals["link:tip"].radians is None and result.residuals["link:tip"].metres < 0.005
