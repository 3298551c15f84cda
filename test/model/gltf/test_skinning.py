import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ik_node import Configuration, IkError, Model, Pose, skinned
from test.figures import write_figure


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Model.load(write_figure(tmp_path_factory.mktemp("figure") / "me.glb", twist_bones=True, rolled=True))


def posed(model, **angles):
    positions = np.array([angles.get(name, 0.0) for name in model.joint_names])
    return model.kinematics(Configuration.of(Pose(np.array([0, 0, 0.97])), positions))


def ring(model, y):
    vertices = model.skin.character.surfaces[0].vertices
    return np.isclose(vertices[:, 1], y, atol=1e-5) & (vertices[:, 2] > 1.2)


def girth(vertices):
    return np.linalg.norm(vertices - vertices.mean(0), axis=1).max()


def test_a_forearm_twisted_by_half_a_turn_keeps_its_girth_only_with_dual_quaternions(model):
    character = model.skin.character
    surface, motions = character.surfaces[0], np.tile(np.eye(4), (len(character.links), 1, 1))
    hand, turn = character.links.index("LeftHand"), Rotation.from_rotvec([0, np.pi, 0]).as_matrix()
    motions[hand, :3] = np.column_stack([turn, (np.eye(3) - turn) @ character.points[hand]])
    wrist = ring(model, 0.73) & (surface.weights[:, 1] > 0)
    assert girth(skinned(surface, motions, "dual")[wrist]) == pytest.approx(0.03, abs=1e-5)
    assert girth(skinned(surface, motions, "linear")[wrist]) < 1e-5


@pytest.mark.parametrize("method", ["dual", "linear"])
def test_a_rigid_motion_moves_the_whole_skin_rigidly(model, method):
    surface, motion = model.skin.character.surfaces[0], np.eye(4)
    motion[:3] = np.column_stack([Rotation.from_rotvec([2, -1, 2]).as_matrix(), [1, 2, 3]])
    moved = skinned(surface, np.tile(motion, (len(model.skin.character.links), 1, 1)), method)
    assert moved == pytest.approx(surface.vertices @ motion[:3, :3].T + [1, 2, 3], abs=1e-5)


@pytest.mark.parametrize(
    ("joint", "bone"), [("left_forearm_roll", "LeftForeArmTwist"), ("left_shoulder_twist", "LeftArmTwist")]
)
def test_a_twist_bone_takes_its_share_of_the_roll_and_the_wrist_stays(model, joint, bone):
    character, motions = model.skin.character, model.skin.motions(posed(model, **{joint: 1.2}))
    twist, hand = (motions[character.links.index(name)] for name in (bone, "LeftHand"))
    assert Rotation.from_matrix(twist[:3, :3]).as_rotvec() == pytest.approx([0, 0.6, 0], abs=1e-5)
    assert Rotation.from_matrix(hand[:3, :3]).as_rotvec() == pytest.approx([0, 1.2, 0], abs=1e-5)
    assert hand @ [0, 0.73, 1.42, 1] == pytest.approx([0, 0.73, 1.42, 1], abs=1e-5)


def test_stretch_and_morphs_change_the_shape_and_not_the_pose(model):
    kinematics = posed(model)
    (usual,), (longer,) = (
        model.skin.vertices(kinematics, stretch=each) for each in (None, {"LeftForeArm": (1.5, 0.5)})
    )
    assert girth(longer[ring(model, 0.6)]) == pytest.approx(0.015, abs=1e-5)
    assert longer[:, 1].max() - usual[:, 1].max() == pytest.approx(0.13, abs=1e-5)
    (taller,) = model.skin.vertices(kinematics, morphs={"hat": 0.5})
    assert taller[:, 2].max() - usual[:, 2].max() == pytest.approx(0.05, abs=1e-5)
    with pytest.raises(IkError, match="hat"):
        model.skin.vertices(kinematics, morphs={"hut": 1})
