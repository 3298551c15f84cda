import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, IkError, Pose
from test.urdfs import PLANAR_ARM, disguised, joint, load, turn, urdf, without


@pytest.mark.parametrize("facing", [0, np.pi, np.pi / 2])
@pytest.mark.parametrize("name", ["avatar", "robot"])
def test_parts_are_found_without_names_whichever_way_the_root_faces(request, name, facing):
    text, names = disguised(request.getfixturevalue(name), seed=1, turn=facing)
    model = load(text)
    anatomy, parts = model.anatomy, model.anatomy.parts()
    for part in ("pelvis", "head", "left_hand", "right_hand", "left_foot", "right_foot"):
        assert parts[part].link == names[part]
    assert model.tree.joints[anatomy.legs[0].hinge].child == names["left_shin"]
    assert_allclose(anatomy.facing, turn(z=facing), atol=1e-9)


def test_t_pose_frames_line_up_with_the_world_in_a_t_pose(robot):
    # Arms out sideways from hanging leaves the palms down and the elbows bending forward.
    positions = np.array([np.pi / 2 * name.endswith("shoulder_roll") for name in robot.joint_names])
    kinematics = robot.kinematics(Configuration.of(Pose(), positions))
    for site in robot.anatomy.parts().values():
        if "shoulder" not in site.link:
            assert_allclose(kinematics.pose(site).rotation, np.eye(3), atol=1e-9)


def test_a_sole_is_the_foot_box_and_an_avatars_ends_at_the_ball(robot, avatar):
    outline = robot.anatomy.soles[0].outline
    assert_allclose([outline.min(0), outline.max(0)], [[-0.08, -0.05, -0.06], [0.14, 0.05, -0.06]], atol=1e-5)
    long_foot = avatar.tree.description.portable_xml().replace('size="0.194 ', 'size="0.3 ')
    assert load(long_foot).anatomy.soles[0].outline[:, 0].max() == pytest.approx(0.133, abs=1e-5)


def test_an_arm_without_a_wrist_ends_inside_its_forearm(robot):
    arm = load(without(robot, "left_wrist_link", "right_wrist_link")).anatomy.arms[0]
    assert arm.end.link == "left_forearm" and 0.14 < arm.lower < 0.21


def test_a_torso_without_legs_has_a_fixed_base(robot):
    model = load(without(robot, "left_hip_pitch_link", "right_hip_pitch_link"))
    assert (len(model.anatomy.arms), model.anatomy.legs, model.floating) == (2, (), False)


def test_an_arm_and_a_quadruped_are_no_humanoids():
    legs = [
        joint(f"{n}{k}", f"{n}{k - 1}" if k else "base", f"{n}{k}", xyz="0 0 -0.2" if k else at, axis="0 1 0")
        for n, at in enumerate(["0.3 0.1 0", "0.3 -0.1 0", "-0.3 0.1 0", "-0.3 -0.1 0"])
        for k in range(3)
    ]
    assert load(PLANAR_ARM).anatomy is None and load(urdf(*legs)).anatomy is None


def test_settings_override_what_was_found(robot):
    parts = {"left_hand": {"link": "left_forearm", "offset": [0, 0.1, 0]}, "head": {"link": "neck"}}
    sole = [0.1, 0, -0.07, 0, 0.05, -0.07, 0, -0.05, -0.07]
    anatomy = load(robot.tree.description.portable_xml(), anatomy={"parts": parts, "soles": {"left": sole}}).anatomy
    assert (anatomy.arms[0].end.link, anatomy.head.link) == ("left_forearm", "neck")
    assert (anatomy.arms[0].lower, anatomy.soles[0].depth) == pytest.approx((0.15, 0.07))
    assert (
        load(robot.tree.description.portable_xml(), anatomy={"forward": "-x"}).anatomy.arms[0].end.link == "right_hand"
    )


@pytest.mark.parametrize(
    ("part", "link", "cause"),
    [
        ("left_hnd", "head", "did you mean left_hand"),
        ("head", "haed", "did you mean head"),
        ("left_knee", "head", "not on"),
    ],
)
def test_a_bad_override_is_explained(robot, part, link, cause):
    with pytest.raises(IkError, match=cause):
        load(robot.tree.description.portable_xml(), anatomy={"parts": {part: {"link": link}}})
