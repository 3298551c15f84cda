import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from ik_node import Configuration, IkError, Model, Pose, Settings

mujoco = pytest.importorskip("mujoco")

ARM = """<body name="base" {place}>{root}<geom size=".05"/>
  <body name="upper" pos=".1 0 .3"><joint name="a" axis="0 1 0" range="-60 80" ref="10"/><geom size=".02"/>
    <body name="lower" pos=".2 0 0"><joint name="b" range="-90 90" ref="-5"/><geom size=".02"/>
      <body name="tip" pos=".2 0 0"><joint name="c" axis="1 0 0"/><geom size=".02"/></body></body></body></body>"""
SIX = "".join(
    f'<joint name="{kind}_{axis}" type="{kind}" axis="{direction}"/>'
    for kind in ("slide", "hinge")
    for axis, direction in zip("xzy", ("1 0 0", "0 0 1", "0 1 0"), strict=True)
)
DRAWERS = '<body name="cabinet">{}</body>'.format('<body><joint type="slide"/><geom size=".1"/></body>' * 5)
TENDON = '<tendon><fixed name="cable" {}><joint joint="b" coef="2"/><joint joint="a" coef="-1"/></fixed></tendon>'


@pytest.fixture
def load(tmp_path):
    """Gives our model of an arm, and MuJoCo's."""

    def loaded(place="", root="", beside="", after="", **settings):
        body = ARM.format(place=place, root=root)
        (path := tmp_path / "arm.xml").write_text(f"<mujoco><worldbody>{beside}{body}</worldbody>{after}</mujoco>")
        return Model.load(path, Settings().updated({"model": settings}).model), mujoco.MjModel.from_xml_path(str(path))

    return loaded


@pytest.mark.parametrize(
    ("root", "floats"), [("", False), ("<freejoint/>", True), (SIX, False), ('<joint name="turntable"/>', False)]
)
def test_a_legless_robot_is_where_mujoco_has_it_and_is_as_free(load, root, floats):
    model, physics = load('pos=".5 -.2 .8" euler="90 20 40"', root)
    data, positions = mujoco.MjData(physics), np.random.default_rng(0).uniform(-1, 1, len(model.joint_names))
    for name, position in zip(model.joint_names, positions, strict=True):
        data.joint(name).qpos = position
    mujoco.mj_kinematics(physics, data)
    kinematics = model.kinematics(Configuration.of(model.neutral().base, positions))
    assert model.floating == floats and model.step_size == physics.nv
    for link in ("base", "tip"):
        expected = [data.body(link).xpos, *data.body(link).xmat.reshape(3, 3)]
        assert_allclose(np.vstack(kinematics.pose(model.site(link))), expected, atol=1e-9)


def test_a_base_that_is_set_floating_is_the_root_body_and_starts_where_it_is_drawn(load):
    model, _ = load('pos="1 2 3" euler="0 0 90"', SIX, base="floating")
    drawn = Pose(np.array([1.0, 2, 3]), Rotation.from_euler("z", 90, degrees=True).as_matrix())
    assert model.tree.base_link == "base" and model.joint_names == ("a", "b", "c")
    assert_allclose(np.vstack(model.neutral().base), np.vstack(drawn), atol=1e-9)


def test_furniture_with_more_joints_is_not_taken_for_the_robot_and_is_named(load, caplog):
    assert load(beside=DRAWERS)[0].joint_names == ("a", "b", "c")
    assert "'base' is taken as the robot, and the joints of 'cabinet' are left out" in caplog.text


@pytest.mark.parametrize(
    ("after", "free"),
    [
        ('<equality><joint joint1="b" polycoef=".2 0 0 0 0"/></equality>', 2),
        ('<equality><joint joint1="c" joint2="a" polycoef="0 2 0 0 0"/><joint joint1="c" joint2="b"/></equality>', 1),
        ('<equality><joint joint1="c" joint2="a"/><joint joint1="c" polycoef=".3 0 0 0 0"/></equality>', 1),
        (TENDON.format("") + '<equality><tendon tendon1="cable" polycoef=".1 0 0 0 0"/></equality>', 2),
        (TENDON.format("") + '<equality><joint joint1="b" joint2="a"/></equality>', 2),
    ],
)
def test_joints_that_equalities_lock_or_tie_satisfy_mujocos_constraints(load, caplog, after, free):
    model, physics = load(after=after)
    data = mujoco.MjData(physics)
    data.qpos = model.limits.clipped(np.array([0.4, -0.3, 0.9]))
    mujoco.mj_forward(physics, data)
    assert len(model.limits.free) == free and data.ne == physics.neq and not caplog.text
    assert_allclose(data.efc_pos[: data.ne], 0, atol=1e-9)


def test_a_tendon_on_one_joint_narrows_its_range(load):
    model, _ = load(after='<tendon><fixed range="-1 4"><joint joint="c" coef="-2"/></fixed></tendon>')
    assert (model.limits.lower[2], model.limits.upper[2]) == (-2, 0.5)


@pytest.mark.parametrize(
    ("after", "named"),
    [
        # Over 180 degrees, the best line misses the ends of x^2 / 2 by (pi / 2)^2 / 3.
        ('<equality><joint joint1="c" joint2="b" polycoef="0 0 .5 0 0"/></equality>', "c is up to 0.8"),
        (TENDON.format('range="-1 1"'), "move apart: cable"),
        (TENDON.format("") + '<actuator><motor tendon="cable"/></actuator>', "move apart: cable"),
        ('<equality><connect name="loop" body1="tip" body2="base" anchor="0 0 0"/></equality>', "leaves open: loop"),
    ],
)
def test_a_coupling_that_cannot_be_kept_is_named(load, caplog, after, named):
    load(after=after)
    assert named in caplog.text


def test_a_joint_that_is_locked_outside_its_range_is_refused(load):
    with pytest.raises(IkError, match="holds joint 'b' outside its range"):
        load(after='<equality><joint joint1="b" polycoef="3 0 0 0 0"/></equality>')


def test_radians_that_mujoco_reads_as_degrees_are_named(tmp_path, caplog):
    body = '<body><joint range="-1.57 3.14"/><geom size=".1"/></body>'
    (tmp_path / "arm.xml").write_text(f"<mujoco><worldbody>{body}</worldbody></mujoco>")
    Model.load(tmp_path / "arm.xml")
    assert '<compiler angle="radian"/>' in caplog.text
