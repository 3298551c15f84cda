import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Configuration, IkError, Model, Pipeline, Pose, Settings
from ik_node.cli.main import main
from ik_node.command.commander import Commander
from ik_node.robots.mujoco.mjcf import to_mjcf
from test.amass import jumping, standing, write_amass
from test.robots import commanding_pipeline

mujoco = pytest.importorskip("mujoco")

SCENE = """<!-- <robot> --><mujoco model="odd arm">
  <default><joint range="-90 45"/><default class="thin"><geom size="0.02" rgba="0 1 0 1"/></default></default>
  <asset><mesh name="wedge" scale="2 1 1" vertex="0 0 0  .1 0 0  0 .1 0  0 0 .1"/></asset>
  <worldbody><body name="ball" pos="1 0 0"><freejoint/><geom size="0.1"/></body></worldbody>
  <include file="parts/arm.xml"/>
</mujoco>"""
ARM = """<mujoco><worldbody><body name="base"><geom type="ellipsoid" size=".1 .2 .05"/>
  <body name="upper" pos="0 0 .2" euler="10 20 30" childclass="thin">
    <joint name="z_first" axis="0 0 1" pos=".05 0 0" ref="20"/><joint name="a_second" axis="0 1 0" pos="0 0 .03"/>
    <geom type="capsule" fromto="0 0 0 .3 0 0"/>
    <body name="marker" pos=".1 .1 0"/>
    <body pos=".3 0 0"><joint name="slide" type="slide" axis="1 0 0" range="0 .2" ref=".05"/>
      <geom type="mesh" mesh="wedge"/>
      <body name="jaw" pos=".1 0 0"><joint name="jaw" axis="1 0 0"/><geom type="box" size=".01 .02 .03"/></body>
    </body></body></body></worldbody>
  <equality><joint joint1="jaw" joint2="z_first" polycoef=".1 -.5 0 0 0"/></equality>
  <actuator><motor joint="slide" gear="10" ctrlrange="-3 3"/></actuator></mujoco>"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/arm.xml").write_text(ARM)
    (tmp_path / "scene.xml").write_text(SCENE)
    return tmp_path / "scene.xml"


def test_bodies_shapes_and_masses_are_where_mujoco_has_them_also_in_the_urdf_for_rviz(scene, capsys):
    physics = mujoco.MjModel.from_xml_path(str(scene))
    data, loaded = mujoco.MjData(physics), Model.load(scene)
    assert loaded.joint_names == ("z_first", "a_second", "slide", "jaw") and loaded.name == "odd arm"
    assert loaded.tree.bodies == ["base", "upper", "marker", "body_5", "jaw"] and loaded.tree.joints[2].effort == 30
    assert_allclose(loaded.limits.stated[1], [np.pi / 4, np.pi / 4, 0.2, np.pi / 4])
    data.qpos[7:] = [-0.4, 0.3, 0.15, 0.1 - 0.5 * (-0.4 - np.radians(20))]
    mujoco.mj_forward(physics, data)
    assert main(["urdf", "--robot", str(scene)]) == 0
    for model in (loaded, Model.from_xml(capsys.readouterr().out)):
        kinematics = model.kinematics(Configuration.of(Pose(), model.limits.coupled(data.qpos[7:] * [1, 1, 1, 0])))
        for body, link in enumerate(loaded.tree.bodies, 2):
            assert_allclose(
                np.vstack(kinematics.pose(model.site(link))),
                [data.xpos[body], *data.xmat[body].reshape(3, 3)],
                atol=1e-9,
            )
        assert_allclose(kinematics.centre_of_mass(), data.subtree_com[2], atol=1e-9)
        links = model.tree.description.links
        assert_allclose(links["body_5"].collisions[0].points().max(0), [0.2, 0.1, 0.1], atol=1e-6)
        assert np.vstack([shape.points() for shape in links["upper"].visuals])[:, 0].max() == pytest.approx(0.32)
        assert links["upper"].visuals[0].colour == (0, 1, 0, 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('type="slide"', 'type="ball"', "'slide' is a ball joint"),
        ('mesh="wedge"', 'mesh="lost"', "MuJoCo cannot load.*lost"),
    ],
)
def test_what_cannot_be_used_is_named(scene, old, new, cause):
    (scene.parent / "parts/arm.xml").write_text(ARM.replace(old, new).replace(' ref=".05"', ""))
    with pytest.raises(IkError, match=cause):
        Model.load(scene)


def solved(robot, arrays, folder, *options):
    words = ["--input", write_amass(folder / "a.npz", arrays), "--output", folder / "out.csv", "--robot", robot]
    assert main(["solve", *map(str, words), *options]) == 0
    return np.loadtxt(folder / "out.csv", delimiter=",", skiprows=1)


def test_an_mjcf_gives_the_motion_that_its_urdf_gives(robot, tmp_path):
    (tmp_path / "robot.xml").write_text(to_mjcf(robot, is_seen=True).replace('contype="0"', 'contype="2"'))
    ours, theirs = (
        solved(each, jumping(), tmp_path, "--set=model.speed=10") for each in (tmp_path / "robot.xml", "robot")
    )
    assert np.ptp(ours, axis=0)[8:].max() > 0.8 and np.median(np.abs(ours - theirs).max(1)) < 0.03


@pytest.mark.parametrize("lacks", ["a floor", "position servos"])
def test_simulating_an_mjcf_needs_no_second_file(robot, tmp_path, lacks):
    spec = mujoco.MjSpec.from_string(to_mjcf(robot))
    for part in spec.worldbody.geoms if lacks == "a floor" else spec.actuators:
        spec.delete(part)
    (tmp_path / "robot.xml").write_text(spec.to_xml())
    assert solved(tmp_path / "robot.xml", standing(60), tmp_path, "--simulate")[-1, 3] > 0.6


def test_an_mjcf_is_solved_and_simulated_at_one_speed_but_motors_get_a_careful_one(scene, capsys):
    from ik_node.robots.mujoco.loop import SimulatedSession

    model, commanding = Model.load(scene), Settings(profile="robot").updated({"command.message": "array"})
    assert model.limits.speed[1] == 20 and commanding_pipeline(model, commanding).model.limits.speed[1] == 3
    assert SimulatedSession(Pipeline(model, Settings(profile="robot"))).pipeline.model.limits.speed[1] == 20
    with pytest.raises(IkError, match=r"set model\.speed"):
        Commander(Pipeline(model, commanding).profile)
    for options, speed in (([], "20.00"), (["--set=command.message=array"], "3.00"), (["--set=model.speed=7"], "7.00")):
        assert main(["inspect", str(scene), "--joints", *options]) == 0
        assert re.search(rf"a_second .* {speed} ", capsys.readouterr().out)
    for options, speed in ((["--set=command.message=array", "--profile=robot"], None), (["--simulate"], 20)):
        assert main(["urdf", "--json", "--robot", str(scene), *options]) == 0
        assert json.loads(capsys.readouterr().out)["parameters"].get("model.speed") == speed
