import pickle
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from ik_node import IkError, Pipeline, Settings, open_recording
from ik_node.geometry.rotations import unit
from test.amass import ANKLES, HIPS, KNEES, PELVIS, jumping, positions, standing, write_amass


class Explosive:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def split(arrays):
    poses = arrays.pop("poses")
    return {"global_orient": poses[:, 0], "body_pose": poses[:, 1:24], "transl": arrays["trans"], "fps": 60}


def y_up(arrays):
    arrays["poses"][:, 0] = 0
    return arrays | {"trans": arrays["trans"][:, [1, 2, 0]] + [0, 0.23, 0]}


def stage_two(arrays):
    return arrays | {"mocap_frame_rate": arrays.pop("mocap_framerate"), "markers_meta": np.array(Explosive())}


@pytest.mark.parametrize(("joints", "saved"), [(24, dict), (52, dict), (55, stage_two), (24, split), (52, y_up)])
def test_every_kind_gives_a_person_who_stands_on_the_floor_with_an_arm_ahead(tmp_path, joints, saved):
    frames = list(open_recording(write_amass(tmp_path / "a.npz", saved(standing(4, joints)))))
    at = frames[-1].poses
    assert frames[-1].time == pytest.approx(0.05) and ("left_index_tip" in at) == (joints > 24)
    assert at["left_foot"].position[2] == pytest.approx(0.08, abs=0.01) and 1.45 < at["head"].position[2] < 1.7
    assert_allclose(unit(at["left_hand"].position - at["left_elbow"].position), [1, 0, 0], atol=0.05)
    assert at["left_elbow"].position[1] - at["chest"].position[1] > 0.4 and at["right_hand"].position[2] < 1
    assert_allclose(at["left_hand"].rotation[:, 2], [0, 0, 1], atol=0.05)  # the palm is down
    assert_allclose(at["pelvis"].rotation, np.eye(3), atol=0.05)


def test_someone_who_lies_along_y_is_not_stood_up(tmp_path):
    arrays = standing(4)
    arrays["poses"][:, 0], arrays["trans"][:, 2] = 0, 0.1
    at = next(iter(open_recording(write_amass(tmp_path / "a.npz", arrays)))).poses
    assert at["head"].position[2] < 0.3


def test_a_short_persons_stance_foot_does_not_slide_on_the_typical_skeleton(tmp_path):
    arrays, swing = standing(30), np.linspace(-0.25, 0.25, 30)
    arrays["poses"][:, 1, 0], arrays["poses"][:, 7, 0], arrays["poses"][:, 5, 0] = swing, -swing, 1.5
    arrays["trans"][:, 0], arrays["trans"][:, 2] = 0.68 * np.sin(swing), 0.15 + 0.68 * np.cos(swing)  # legs of 68 cm
    feet = np.array(
        [frame.poses["left_foot"].position for frame in open_recording(write_amass(tmp_path / "a.npz", arrays))]
    )
    assert np.ptp(feet[:, 0]) < 0.01  # where the file's own travel would leave 5 cm


@pytest.mark.parametrize(("joints", "first"), [(52, 22), (55, 25)])
def test_fingers_move_a_models_own(handed, tmp_path, joints, first):
    arrays = standing(30, joints)
    arrays["poses"][:, first : first + 3, 2] = -1.2  # the left index finger curls
    recording = open_recording(write_amass(tmp_path / "a.npz", arrays))
    last = list(map(Pipeline(handed, calibration=recording.calibration).step, recording))[-1]
    left, middle, right = (
        last.positions[handed.joint_index(f"{name}_curl")] for name in ("left_index", "left_middle", "right_index")
    )
    assert left > 1.1 and max(middle, right) < 0.1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"poses": None}, "no array 'poses': it has trans"),
        (
            {"poses": np.zeros((4, 100))},
            r"poses has the shape \(4, 100\), and should have \(frames, 66 or 72 or 156 or 165 or .*\)",
        ),
        ({"poses": np.zeros((0, 156))}, "poses has the shape"),
        ({"poses": np.array(Explosive())}, "poses is pickled"),
        ({"trans": np.zeros((5, 3))}, r"trans has the shape \(5, 3\), and should have \(4, 3\)"),
        ({"trans": np.full((4, 3), np.nan)}, "frame 0 of trans"),
        ({"trans": np.full((4, 3), "x")}, "trans should hold numbers"),
        ({"mocap_framerate": None}, "no array 'mocap_framerate'.*set input.rate"),
        ({"poses": np.ones((4, 24, 3, 3))}, "does not hold rotation matrices"),
        ({"poses": np.zeros((4, 69))}, "no array 'root_orient'"),
        ({"mocap_framerate": 1 / 120}, "mocap_framerate is 0.0083"),
    ],
)
def test_a_wrong_key_shape_or_rate_is_named(tmp_path, change, cause):
    arrays = {key: value for key, value in (standing(4) | change).items() if value is not None}
    with pytest.raises(IkError, match=cause):
        open_recording(write_amass(tmp_path / "a.npz", arrays))


def test_a_file_that_is_cut_short_is_named(tmp_path):
    path = write_amass(tmp_path / "a.npz", standing(4))
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(IkError, match="cut short"):
        open_recording(path)


def grasping(joints):
    """A jump, with the left index finger curled."""
    arrays = jumping(rate=30)
    poses = np.pad(arrays["poses"][:, :22], ((0, 0), (0, joints - 22), (0, 0)))
    if joints > 24:
        poses[:, -30:-27, 2] = -1.2
    return arrays | {"poses": poses}


def as_the_smplx_library(poses, trans):
    hands = {"left_hand_pose": poses[:, -30:-15], "right_hand_pose": poses[:, -15:]}
    return {"global_orient": poses[:, 0], "body_pose": poses[:, 1:22], "transl": trans} | hands


def as_amass_parts(poses, trans):
    return {"root_orient": poses[:, 0], "pose_body": poses[:, 1:22], "pose_hand": poses[:, -30:], "trans": trans}


def with_a_jaw(poses, trans):
    return as_amass_parts(poses, trans) | {"pose_jaw": poses[:, 22]}


def with_its_model_named(poses, trans):
    return as_the_smplx_library(poses, trans) | {"surface_model_type": "smplh"}


def as_easymocap(poses, trans):
    """Its body is turned about the origin: V = R X + T."""
    root = poses[:, 0].copy()
    poses[:, 0] = 0
    return {"poses": poses, "Rh": root, "Th": trans + PELVIS - Rotation.from_rotvec(root).apply(PELVIS)}


def as_wham(poses, trans):
    return {"pose": 0 * poses, "trans": 0 * trans, "pose_world": poses, "trans_world": trans}


def as_matrices(poses, trans):
    matrices = Rotation.from_rotvec(poses.reshape(-1, 3)).as_matrix().reshape(len(poses), -1, 3, 3)
    return {"global_orient": matrices[:, :1], "body_pose": matrices[:, 1:], "transl": trans}


@pytest.mark.parametrize(
    ("joints", "saved"),
    [
        (55, as_the_smplx_library),
        (55, with_a_jaw),
        (52, as_amass_parts),
        (52, with_its_model_named),
        (24, as_easymocap),
        (24, as_wham),
        (24, as_matrices),
    ],
)
def test_each_tools_keys_give_the_motion_that_whole_poses_give(tmp_path, caplog, joints, saved):
    arrays = grasping(joints)
    expected = positions(tmp_path / "whole.npz", arrays)
    found = positions(tmp_path / "a.npz", saved(arrays["poses"], arrays["trans"]) | {"fps": 30})
    assert found.keys() == expected.keys() and not caplog.text
    assert_allclose(list(found.values()), list(expected.values()), atol=0.001)


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ({"left_hand_pose": np.ones((4, 12))}, "left_hand_pose"),
        ({"jaw_pose": np.ones((4, 3))}, "jaw_pose"),
        ({"object_trans": np.ones((4, 3))}, "object_trans"),
        ({"poses": standing(4, 29)["poses"]}, "PCA"),
    ],
)
def test_motion_that_is_not_read_is_named_and_nothing_else_is(tmp_path, caplog, more, named):
    no_motion = {"betas": np.ones((4, 10)), "dmpls": np.ones((4, 8)), "pose_eye": np.zeros((4, 6))}
    open_recording(write_amass(tmp_path / "a.npz", standing(4, 24) | no_motion | more))
    assert named in caplog.text and not any(key in caplog.text for key in no_motion)


@pytest.mark.parametrize("joints", [24, 55])
@pytest.mark.parametrize("bend", [0, 0.15, 0.6])
def test_feet_knees_and_elbows_that_are_not_turned_out_point_ahead(tmp_path, joints, bend):
    arrays = standing(4, joints)
    arrays["poses"][:, 1:] = 0
    arrays["poses"][:, HIPS + ANKLES, 0], arrays["poses"][:, KNEES, 0] = -bend, 2 * bend
    at = next(iter(open_recording(write_amass(tmp_path / "a.npz", arrays)))).poses
    for role in ("left_foot", "right_foot", "left_knee", "right_knee"):
        assert abs(at[role].rotation[0, 1]) < np.radians(7), role  # the hinge lies across the body
    assert at["left_elbow"].rotation[0, 0] > np.cos(np.radians(10))


@pytest.mark.parametrize(
    ("key", "factor", "unit"), [("trans", 100, {"length": "cm"}), ("poses", 180 / np.pi, {"angle": "deg"})]
)
@pytest.mark.parametrize("from_its_start", [False, True])
def test_other_units_are_refused_until_they_are_stated(tmp_path, key, factor, unit, from_its_start):
    path, arrays = tmp_path / "a.npz", jumping(rate=30)
    arrays["trans"] -= from_its_start * arrays["trans"][0]
    expected, scaled = positions(path, arrays)["left_hand"], arrays | {key: factor * arrays[key]}
    with pytest.raises(IkError, match="set input.{} to {}".format(*unit, *unit.values())):
        positions(path, scaled)
    assert_allclose(positions(path, scaled, **unit)["left_hand"], expected, atol=0.002)
    assert_allclose(positions(path, arrays, **unit)["left_hand"], expected)  # the unit is another file's


@pytest.mark.parametrize("stated", [{"mocap_frame_rate": 120.0}, {}])
def test_a_wrong_or_missing_frame_rate_can_be_set(tmp_path, stated):
    arrays = {key: value for key, value in standing(4).items() if key in ("poses", "trans")} | stated
    frames = open_recording(write_amass(tmp_path / "a.npz", arrays), Settings().updated({"input.rate": 50}))
    assert [frame.time for frame in frames] == [0, 0.02, 0.04, 0.06]


@pytest.mark.parametrize("kind", ["<f8", "|i1"])
def test_an_array_that_would_fill_the_memory_is_refused_before_it_is_unpacked(tmp_path, kind):
    with ZipFile(tmp_path / "a.npz", "w", ZIP_DEFLATED) as archive, archive.open("poses.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": kind, "fortran_order": False, "shape": (400_000, 156)})
    with pytest.raises(IkError, match="499 MB of memory, and the limit is 200 MB"):
        open_recording(tmp_path / "a.npz")


@pytest.mark.parametrize(("name", "what"), [("a.npy", "one NumPy array"), ("a.pt", "PyTorch"), ("a.pkl", "pickle")])
def test_another_tools_motion_file_is_told_what_it_is_and_how_to_save_it(tmp_path, name, what):
    (tmp_path / name).write_bytes(pickle.dumps(Explosive()))
    with pytest.raises(IkError, match=f"{what}.*npz file of poses, trans and fps"):
        open_recording(tmp_path / name)
