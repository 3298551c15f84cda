"""Roles that have a position and no orientation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Pipeline, Pose, Settings, open_recording, pipeline_for
from ik_node.geometry.axes import AXES
from ik_node.geometry.rotations import angle_between, unit
from ik_node.model.roles import ROLES
from test.actor import HANDS_AHEAD, SIX, SQUATTING, THREE, Actor, largest_jump, mix, play


def position_only(roles):
    return {role: {"position_only": True} for role in roles}


def table(tmp_path, poses, axes="ros", more=""):
    header = ",".join(f"{role}.{axis}" for role in poses for axis in "xyz")
    row = ",".join(str(value) for pose in poses.values() for value in pose.position @ AXES[axes])
    rows = [f"{index / 30},{row}" + ",0" * more.count(",") for index in range(60)]
    (path := tmp_path / "a.csv").write_text("\n".join([f"time,{header}{more}", *rows]))
    return open_recording(path)


@pytest.mark.parametrize("calibration", ["auto", "exact"])
@pytest.mark.parametrize("roles", [THREE, SIX, ROLES], ids=len)
def test_a_table_of_positions_gives_an_upright_body_with_straight_wrists(avatar, tmp_path, roles, calibration):
    true = Actor().poses(HANDS_AHEAD | {"heading": 2.5})
    recording = table(tmp_path, {role: true[role] for role in roles})
    pipeline = pipeline_for(avatar, Settings(calibration=calibration), recording)
    last = [pipeline.step(frame) for frame in recording][-1]
    found = {role: last.solution.kinematics.pose(avatar.anatomy.parts()[role]) for role in ROLES}
    for role in set(roles) & set(SIX):
        assert_allclose(found[role].position, true[role].position, atol=0.02, err_msg=role)
    for role in ("head", "pelvis", "left_foot"):
        assert angle_between(found[role].rotation, true[role].rotation) < np.radians(15), role
    forearm = unit(found["left_hand"].position - found["left_elbow"].position)
    assert forearm @ found["left_hand"].rotation[:, 1] > np.cos(np.radians(10))


def test_positions_calibrate_in_a_t_pose_and_turn_the_body_smoothly(avatar):
    actor = Actor(1.6)

    def angles(time):
        return mix({"heading": 3}, SQUATTING | {"heading": 5}, (time - 0.5) / 2)

    def points(time):
        return {role: Pose(pose.position) for role, pose in actor.poses(angles(time), SIX).items()}

    results = play(avatar, points, 3.5, calibration="t-pose", trackers=position_only(SIX))
    assert results[-1].calibration.height == pytest.approx(1.6, abs=0.01) and largest_jump(results[30:]) < 0.02
    true = actor.poses(angles(4))["pelvis"].rotation
    assert angle_between(results[-1].link_pose("pelvis").rotation, true) < np.radians(20)


def test_a_foot_without_an_orientation_faces_as_the_headset_does(avatar):
    angles = HANDS_AHEAD | {"heading": -2}
    true = Actor().poses(angles, ["left_foot"])["left_foot"]
    poses = Actor().devices(angles) | {"left_foot": Pose(true.position)}
    last = play(avatar, lambda time: poses, 0.5, trackers=position_only(["left_foot"]))[-1]
    assert angle_between(last.link_pose("left_foot").rotation, true.rotation) < np.radians(5)


def test_positions_with_another_up_axis_are_refused(avatar, tmp_path):
    recording = table(tmp_path, Actor().poses(HANDS_AHEAD, THREE), "openxr")
    with pytest.raises(IkError, match="Set axes to openxr"):
        pipeline_for(avatar, Settings(), recording)
    assert pipeline_for(avatar, Settings(axes="openxr"), recording).step(next(iter(recording))).trackers


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (",head.qx,head.qy,head.qz,head.qw", "never a unit quaternion"),
        (",head.qx,head.qy,head.qz", "no column 'head.qw'"),
        (",head_q0,head_q1,head_q2,head_q3", "head_q0"),
    ],
)
def test_a_broken_orientation_is_not_taken_for_none(avatar, tmp_path, more, cause):
    with pytest.raises(IkError, match=cause):
        pipeline_for(avatar, Settings(), table(tmp_path, Actor().poses(HANDS_AHEAD, THREE), more=more))


def test_only_a_role_can_do_without_an_orientation(avatar):
    with pytest.raises(IkError, match="left_hand"):
        Pipeline(avatar, Settings().updated({"trackers": position_only(["left_hnd"])}))
