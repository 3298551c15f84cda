import logging

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, IkError, Model, Pose, Settings
from test.urdfs import PLANAR_ARM, joint, load, urdf

MESH = '<link name="base"><visual><geometry><mesh filename="{}"/></geometry></visual></link>'


def test_kinematics_agree_with_pinocchios_own_urdf_reader(robot):
    theirs = pin.buildModelFromXML(robot.tree.description.portable_xml())
    data, positions = theirs.createData(), np.random.default_rng(0).uniform(robot.limits.lower, robot.limits.upper)
    q = positions[[robot.joint_index(name) for name in list(theirs.names)[1:]]]
    pin.framesForwardKinematics(theirs, data, q)
    kinematics = robot.kinematics(Configuration.of(Pose(), positions))
    for link in robot.tree.links:
        expected = data.oMf[theirs.getFrameId(link, pin.BODY)].homogeneous
        assert_allclose(kinematics.placement(robot.site(link)).homogeneous, expected, atol=1e-9)


def test_every_kind_of_joint_moves_its_link():
    model = load(
        urdf(
            joint("slide", "base", "a", "prismatic"),
            joint("spin", "a", "b", "continuous"),
            joint(
                "copy", "b", "c", "prismatic", axis="1 0 0", extra='<mimic joint="slide" multiplier="2" offset="0.1"/>'
            ),
        )
    )
    configuration = model.advanced(model.neutral(), np.array([0.2, 2.5 * np.pi]))
    assert_allclose(model.kinematics(configuration).pose(model.site("c")).position, [0, 0.5, 0.2], atol=1e-12)
    assert model.limits.upper.tolist()[:2] == [1.2, np.inf]  # the mimic's range binds its leader


def test_a_floating_joint_under_world_is_the_base():
    model = load(urdf(joint("free", "world", "body", "floating"), joint("hinge", "body", "arm"), root="world"))
    assert (model.floating, model.tree.base_link, model.joint_names) == (True, "body", ("hinge",))


def test_a_floating_joint_elsewhere_has_six_coordinates():
    model = load(urdf(joint("hinge", "base", "arm"), joint("prop", "arm", "cup", "floating")))
    assert model.joint_names[1:] == ("prop.x", "prop.y", "prop.z", "prop.yaw", "prop.pitch", "prop.roll")


def test_settings_lock_and_narrow_joints_but_never_widen_them():
    model = load(PLANAR_ARM, joints={"shoulder": {"lock": 0.4}, "elbow": {"lower": -3, "upper": 1, "speed": 5}})
    assert model.neutral().positions.tolist() == [0.4, 0, 0] and model.step_size == 2
    assert (model.limits.lower[1], model.limits.upper[1], model.limits.speed[1]) == (-2.5, 1, 2)


@pytest.mark.parametrize("speed", [0, 100, 1e9])
def test_a_placeholder_speed_becomes_a_careful_one(speed):
    assert load(urdf(joint("hinge", "base", "arm", speed=speed))).limits.speed[0] == 3


def test_missing_meshes_give_one_warning(caplog, monkeypatch):
    # With ROS sourced, launch's pytest plugin stops loggers from propagating.
    monkeypatch.setattr(logging.getLogger("ik_node.model.description"), "propagate", True)
    shapes = "".join(f'<visual><geometry><mesh filename="package://gone/{n}.stl"/></geometry></visual>' for n in "abc")
    model = load(PLANAR_ARM.replace('<link name="base"/>', f'<link name="base">{shapes}</link>'))
    assert len(caplog.records) == 1 and "3 meshes" in caplog.text
    assert "mesh" not in model.tree.description.portable_xml()


@pytest.mark.parametrize("address", ["../meshes/a b.stl", "meshes/a b.stl", "package://arm_description/meshes/a b.stl"])
def test_mesh_addresses_become_absolute(tmp_path, address):
    mesh, path = tmp_path / "download/meshes/a b.stl", tmp_path / "download/urdf/arm.urdf"
    for file, text in ((mesh, ""), (path, PLANAR_ARM.replace('<link name="base"/>', MESH.format(address)))):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    written = Model.load(path).tree.description.portable_xml().split('filename="')[1].split('"')[0]
    assert written == mesh.as_uri()


def test_xacro_finds_a_package_that_is_not_installed(tmp_path):
    folder = tmp_path / "arm_description"
    folder.mkdir()
    (folder / "part.xacro").write_text(PLANAR_ARM)
    include = '<xacro:include filename="$(find arm_description)/part.xacro"/>'
    (folder / "arm.xacro").write_text(f'<robot name="a" xmlns:xacro="http://www.ros.org/wiki/xacro">{include}</robot>')
    assert Model.load(folder / "arm.xacro").joint_names == ("shoulder", "elbow", "wrist")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<robot", "not valid XML"),
        ("<sdf/>", "not a URDF"),
        (urdf(joint("j", "bse", "a")), "did you mean base"),
        (urdf(joint("j", "base", "a", xyz="0,1 0 0")), "3 finite numbers"),
        (urdf(joint("j", "base", "a", axis="0 0 0")), "length zero"),
        (urdf(joint("j", "base", "a", limits=(1, -1))), "above its upper"),
        (urdf(joint("j", "base", "a", "ball")), "unknown type"),
        (urdf(joint("j", "base", "a"), joint("j", "a", "b")), "2 joints are named"),
        (urdf(joint("j", "base", "a"), '<link name="stray"/>'), "not one tree"),
        (urdf(joint("j", "b", "a"), joint("k", "a", "b")), "loop"),
        (urdf(joint("j", "base", "a", extra='<mimic joint="j"/>')), "mimics itself"),
        (urdf(joint("j", "base", "a", "fixed")), "can move"),
    ],
)
def test_a_bad_urdf_gives_one_line_with_the_cause(text, cause, capfd):
    with pytest.raises(IkError, match=cause) as error:
        load(text)
    assert "\n" not in str(error.value) and capfd.readouterr().err == ""


def test_the_avatar_is_as_tall_as_asked():
    model = Model.load("avatar", Settings().updated({"model.xacro.height": 1.5}).model)
    kinematics = model.kinematics(model.neutral())
    points = np.vstack(
        [kinematics.body_pose(b).apply(model.tree.surface(b)) for b in range(1, len(model.joint_names) + 2)]
    )
    assert np.ptp(points[:, 2]) == pytest.approx(1.5, abs=1e-3)


def test_every_bundled_limit_states_its_provenance(avatar, robot):
    assert {each.provenance for each in avatar.tree.joints + robot.tree.joints} == {"guardrail", "design choice"}


def test_a_model_too_large_for_memory_is_refused():
    with pytest.raises(IkError, match="the limit is 320"):
        load(urdf(*(joint(f"j{n}", "base", f"l{n}") for n in range(321))))
