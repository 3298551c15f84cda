import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, IkError, Pose
from ik_node.cli.main import main
from test.urdfs import MASS, PLANAR_ARM, disguised, joint, load, turn, urdf, without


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


def weighed(text, mass, centre="0 0 0", sides=(0.02, 0.02, 0.02)):
    """A joint whose link has the inertia of a solid box."""
    xx, yy, zz = mass * (np.square(sides).sum() - np.square(sides)) / 12
    inertia = f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'
    return text.replace(MASS, f'<inertial><origin xyz="{centre}"/><mass value="{mass}"/>{inertia}</inertial>')


def with_parts(model, *parts):
    return model.tree.description.portable_xml().replace("</robot>", "".join(parts) + "</robot>")


def small_biped(roll_origins=(0, 0), ankle="0 0 0", knee=(0, 2)):
    """Legs of two 15 cm bones, with no shapes. By inertia each foot is a box of 16 x 7 x 2 cm, 3 to 5 cm down."""
    parts = []
    for side, y, x in zip("ab", (0.05, -0.05), roll_origins, strict=True):
        foot = joint(f"{side}5", f"{side}_cross", f"{side}_foot", xyz=ankle, axis="1 0 0")
        parts += [
            joint(f"{side}1", "base", f"{side}_hip", xyz=f"0 {y} 0", axis="0 1 0"),
            joint(f"{side}2", f"{side}_hip", f"{side}_thigh", xyz=f"{x} 0 0", axis="1 0 0"),
            joint(f"{side}3", f"{side}_thigh", f"{side}_shin", xyz=f"{-x} 0 -0.15", axis="0 1 0", limits=knee),
            joint(f"{side}4", f"{side}_shin", f"{side}_cross", xyz="0 0 -0.15", axis="0 1 0"),
            weighed(foot, 0.7, "0.02 0 -0.04", (0.16, 0.07, 0.02)),
        ]
    return urdf(*parts)


@pytest.mark.parametrize(("link", "mass"), [("realsense", 1.0), ("head_camera", 1.0), ("part7", 0.1)])
def test_a_camera_that_tilts_on_the_head_is_not_the_head(robot, link, mass):
    text = with_parts(robot, weighed(joint("tilt", "head", link, xyz="0.06 0 0.08", axis="0 1 0"), mass))
    assert load(text).anatomy.head.link == "head"


def test_a_light_sensor_is_not_the_head_whatever_the_names(robot):
    text = with_parts(robot, weighed(joint("spin", "head", "scanner", xyz="0.1 0 0", axis="1 0 0"), 0.06))
    text, names = disguised(load(text), seed=2, turn=0)
    assert load(text).anatomy.head.link == names["head"]


def test_motors_that_face_the_same_way_on_both_sides_leave_forward_and_the_thighs_straight():
    anatomy = load(small_biped(roll_origins=(0.025, -0.025))).anatomy
    assert_allclose(anatomy.facing, np.eye(3), atol=1e-9)
    for leg in anatomy.legs:
        assert (leg.upper, leg.straight) == pytest.approx((0.15, 0))


def rod(name, parent, start, reach, mass):
    """A crank, a rod that goes this far down, and the pin at which it would close the loop."""
    return (
        weighed(joint(f"{name}1", parent, f"{name}1", xyz=start, axis="0 1 0"), mass)
        + weighed(joint(f"{name}2", f"{name}1", f"{name}2", xyz="-0.03 0 0"), mass, f"0 0 {-reach / 2}")
        + weighed(joint(f"{name}3", f"{name}2", f"{name}3", xyz=f"0 0 {-reach}"), mass / 5)
    )


LINKAGES = {
    "two on the shin": lambda s: [
        rod(f"{s}_{n}", f"{s}_shin", f"0 {y} -0.1", 0.23, 0.1) for n, y in (("a", 0.03), ("b", -0.03))
    ],
    "one on the thigh": lambda s: [rod(f"{s}_a", f"{s}_thigh", "0 0 -0.05", 0.55, 0.1)],
    "two on the forearm": lambda s: [rod(f"{s}_{n}", f"{s}_forearm", "0 0 -0.02", 0.13, 0.04) for n in "ab"],
    "heavy, but named": lambda s: [rod(f"{s}_rod_{n}", f"{s}_forearm", "0 0 -0.02", 0.13, 1) for n in "ab"],
    "heavy, but half way down": lambda s: [rod(f"{s}_{n}", f"{s}_shin", "0 0 -0.15", 0.18, 1) for n in "ab"],
    "up from the foot": lambda s: [weighed(joint(f"{s}_a", f"{s}_foot", f"{s}_a", xyz="-0.04 0 0"), 0.1, "0 0 0.1")],
}


@pytest.mark.parametrize("linkage", LINKAGES)
def test_loose_rods_do_not_end_a_limb(robot, linkage):
    anatomy = load(with_parts(robot, *LINKAGES[linkage]("left"), *LINKAGES[linkage]("right"))).anatomy
    assert [limb.end.link for limb in anatomy.arms + anatomy.legs] == [
        "left_hand",
        "right_hand",
        "left_foot",
        "right_foot",
    ]


def test_a_small_robots_foot_is_its_last_link_and_its_inertia_gives_the_sole():
    anatomy = load(small_biped(ankle="0.03 0 -0.052")).anatomy
    assert [leg.end.link for leg in anatomy.legs] == ["a_foot", "b_foot"]
    sole = anatomy.soles[0]
    assert_allclose(sole.centre, [0.03 + 0.02, 0, -0.05], atol=1e-4)  # from the pitch axis, behind the roll motor
    assert np.ptp(sole.outline, axis=0)[:2] / [0.16, 0.07] == pytest.approx(0.75, abs=0.25)


def test_a_wrist_whose_motors_are_in_a_row_keeps_its_last_joint_but_not_a_jaw(robot):
    text = without(robot, "left_hand", "right_hand").replace("</robot>", "")
    for mass, end in ((0.3, "left_last"), (0.02, "left_wrist_link")):
        ends = [
            joint(f"{s}_7", f"{s}_wrist_link", f"{s}_last", xyz="0 0 -0.09", axis="1 0 0") for s in ("left", "right")
        ]
        assert load(text + "".join(weighed(each, mass) for each in ends) + "</robot>").anatomy.arms[0].end.link == end


def test_a_guess_is_warned_of_until_its_setting_is_given(robot, caplog):
    nameless, names = disguised(robot, seed=1, turn=0)
    sideways = small_biped(knee=(-2, 2)).replace('<link name="base"/>', '<link name="base"/><link name="root"/>')
    mount = '<joint name="m" type="fixed"><parent link="root"/><child link="base"/><origin rpy="0 0 1.5708"/></joint>'
    heavy = [rod(f"{s}_{n}", f"{s}_shin", "0 0 -0.3", 0.03, 1) for s in ("left", "right") for n in "ab"]
    feet = {f"{side}_foot": {"link": f"{side}_foot"} for side in ("left", "right")}
    sole = [0.1, 0, -0.07, 0, 0.05, -0.07, 0, -0.05, -0.07]
    for text, name, answer in (
        (nameless, "parts.head.link", {"parts": {"head": {"link": names["head"]}}}),
        (sideways.replace("</robot>", mount + "</robot>"), "forward", {"forward": "+y"}),
        (small_biped(), "soles.left", {"soles": {"left": sole, "right": sole}}),
        (with_parts(robot, *heavy), "parts.left_foot.link", {"parts": feet}),
    ):
        for settings in ({}, answer):
            caplog.clear()
            load(text, anatomy=settings)
            assert (f"set model.anatomy.{name}" in caplog.text) == (not settings), name


def test_inspect_says_what_is_unsure_and_is_quiet_on_the_bundled_models(tmp_path, capsys, caplog):
    assert main(["inspect", "robot"]) == main(["inspect", "avatar"]) == 0
    assert "unsure" not in capsys.readouterr().out and not caplog.text
    (tmp_path / "a.urdf").write_text(small_biped())
    main(["inspect", str(tmp_path / "a.urdf")])
    assert (
        "unsure: a foot has no shapes, so its sole is a guess; set model.anatomy.soles.left" in capsys.readouterr().out
    )
