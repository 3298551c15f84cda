"""Humanoids as the makers of motion data build them, against the plainest build of the same body."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from ik_node import Frame, IkError, Model, Pipeline, Settings
from test.actor import SQUATTING, Actor
from test.model.test_mjcf_roots import SIX

mujoco = pytest.importorskip("mujoco")

AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1)}
Y_UP = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
PARTS = ("pelvis", "chest", "left_knee", "right_foot", "left_elbow", "right_hand")


def humanoid(root="<freejoint/>", place="", balls=False, wrists=(1, -1), axes=None, splay=0, collars=False, toes=False):
    """It stands in a T-pose. `axes` turns all that is written in it, and `splay` draws its legs apart by degrees."""

    def text(vector):
        return " ".join(f"{each:.12f}" for each in (axes.apply(vector) if axes else vector))

    def body(name, position, hinges, bone, *children, roll=0, size=".035"):
        joints = "".join(f'<joint name="{name}_{a}" axis="{text(AXES[a])}" range="-180 180"/>' for a in hinges)
        shape = f'<geom type="capsule" size="{size}" fromto="{text(np.multiply(bone, 0.2))} {text(bone)}"/>'
        if name.endswith("foot"):
            shape = f'<geom type="box" pos="{text((0.03, 0, -0.05))}" size="{text(bone).replace("-", "")}"/>'
        turn = f'axisangle="{text(AXES["x"])} {roll}"'
        return f'<body name="{name}" pos="{text(position)}" {turn}>{joints}{shape}{"".join(children)}</body>'

    legs, arms = [], []
    for side, out in (("left", 1), ("right", -1)):
        toe = body(f"{side}_toe", (0.11, 0, -0.05), "y", (0.05, 0, 0), size=".01") * toes
        foot = body(f"{side}_foot", (0, 0, -0.4), "yx", (0.08, 0.04, 0.02), toe)
        shin = body(f"{side}_shin", (0, 0, -0.42), "xyz" if balls else "y", (0, 0, -0.33), foot)
        legs.append(body(f"{side}_thigh", (0, 0.11 * out, -0.05), "xyz", (0, 0, -0.33), shin, roll=splay * out))
        hand = body(f"{side}_hand", (0, 0.25 * out, 0), "xyz", (0, 0.08 * out, 0)) * (out in wrists)
        forearm = body(f"{side}_forearm", (0, 0.28 * out, 0), "xyz" if balls else "z", (0, 0.2 * out, 0), hand)
        arm = body(f"{side}_arm", (0, 0.22 * out, 0.05 if collars else 0.35), "yxz", (0, 0.22 * out, 0), forearm)
        arms.append(body(f"{side}_collar", (0, 0, 0.3), "xz", (0, 0.1 * out, 0), arm) if collars else arm)
    torso = body("torso", (0, 0, 0.1), "xyz", (0, 0, 0.3), *arms, body("head", (0, 0, 0.45), "zy", (0, 0, 0.1)))
    pelvis = f'<body name="pelvis" {place}>{root}<geom size=".06"/>{"".join(legs)}{torso}</body>'
    return f'<mujoco><compiler eulerseq="XYZ"/><worldbody>{pelvis}</worldbody></mujoco>'


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def loaded(settings=None, **build):
        (path := tmp_path_factory.mktemp("mjcf") / "humanoid.xml").write_text(humanoid(**build))
        return Model.load(path, Settings().updated({"model": settings or {}}).model)

    return loaded


def squatting(model):
    kinematics = Pipeline(model).step(Frame(0, Actor().devices(SQUATTING))).solution.kinematics
    return np.array([np.vstack(kinematics.pose(model.anatomy.parts()[part])) for part in PARTS])


@pytest.fixture(scope="module")
def plain_squat(load):
    squat = squatting(load())
    assert squat[0, 0, 2] < 0.8 and squat[2, 0, 0] > squat[0, 0, 0] + 0.15  # low, with the knee ahead
    return squat


@pytest.mark.parametrize(
    "build",
    [
        {"balls": True},
        {"root": ""},
        {"root": SIX, "place": 'pos="0 0 1"'},
        {"axes": Y_UP, "place": 'pos="0 0 1" euler="90 0 90"'},
        {"axes": Y_UP, "root": "", "balls": True},
        {"place": 'pos="3 0 .2" euler="0 90 30"'},
    ],
    ids=["ball knees", "no root joint", "six root joints", "y up and turned", "y up and lying", "drawn lying"],
)
def test_each_build_takes_the_pose_that_the_plainest_does(load, plain_squat, build):
    model = load(**build)
    assert model.floating and model.tree.base_link == "pelvis" and not model.anatomy.doubts
    assert_allclose(squatting(model), plain_squat, atol=0.005)


def test_a_root_of_six_joints_is_named_and_keeps_them_on_a_fixed_base(load, caplog):
    load(root=SIX)
    assert "hinge_y are taken as a floating base" in caplog.text
    assert load({"base": "fixed"}, root=SIX).joint_names[0] == "slide_x"


def test_a_setting_frees_a_knees_spare_hinge(load):
    model = load({"joints": {"left_shin_z": {"lower": -0.2, "upper": 0.2}}}, balls=True)
    free = [model.joint_names[joint] for joint in model.limits.free]
    assert [name for name in free if "shin" in name] == ["left_shin_y", "left_shin_z", "right_shin_y"]


@pytest.mark.parametrize("build", [{"wrists": (), "balls": True}, {"wrists": (1,)}, {"collars": True}])
def test_elbows_are_found_without_wrists_and_behind_collars_that_start_at_one_point(load, build):
    model = load(**build)
    assert [model.joint_names[arm.hinge] for arm in model.anatomy.arms] == ["left_forearm_z", "right_forearm_z"]
    assert [arm.upper for arm in model.anatomy.arms] == pytest.approx([0.28, 0.28])


def test_a_foot_on_a_leg_that_is_drawn_apart_has_its_whole_sole_and_its_toe_is_no_ankle(load):
    anatomy = load(splay=20, toes=True).anatomy
    assert anatomy.legs[0].end.link == "left_foot" and anatomy.soles[1].depth == pytest.approx(0.07)
    assert_allclose(np.ptp(anatomy.soles[1].outline, axis=0), [0.16, 0.08, 0], atol=1e-4)


def test_a_root_without_z_up_is_refused_a_fixed_base_and_motors(load):
    with pytest.raises(IkError, match="'pelvis' does not have z up"):
        load({"base": "fixed"}, axes=Y_UP)
    with pytest.raises(IkError, match="cannot be commanded or simulated"):
        load(axes=Y_UP).for_motors()
    with pytest.raises(IkError, match="forward cannot be"):
        load({"anatomy": {"forward": "+y"}}, axes=Y_UP)


@pytest.mark.parametrize(("base", "floats"), [("ballast", True), ("wheel", False)])
def test_a_free_upper_body_floats_unless_it_has_wheels(tmp_path, caplog, base, floats):
    text = humanoid(root=f'<freejoint/><body name="{base}"><geom size=".1"/></body>')
    legs = slice(text.index('<body name="left_thigh"'), text.index('<body name="torso"'))
    (tmp_path / "a.xml").write_text(text.replace(text[legs], ""))
    assert Model.load(tmp_path / "a.xml").floating == floats != ("held still" in caplog.text)
