import struct
from zipfile import ZipFile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Settings, open_recording
from ik_node.geometry.rotations import angle_between
from ik_node.inputs import is_recording
from test.actor import HANDS_AHEAD, SQUATTING, STANDING, Actor, mix
from test.skeletons import Y_UP, bones

pytestmark = pytest.mark.filterwarnings("ignore:Optimal rotation")
MOTION = [mix(HANDS_AHEAD, SQUATTING | {"skull_bend": 0}, (frame - 8) / 8) for frame in range(18)]
ARM, LEG = "*Shoulder *Arm *ForeArm *Hand", "*UpLeg *Leg *Foot *FootTip"


def hand(fingers):
    return " ".join(f"*{finger}{joint}" for finger in fingers.split() for joint in "123")


def left_then_right(names):
    return f"{names.replace('*', 'Left')} {names.replace('*', 'Right')}"


def in_pairs(names):
    return " ".join(left_then_right(name) if "*" in name else name for name in names.split())


ORDERS = {
    "smplx": in_pairs("Hips *UpLeg Spine *Leg Spine *Foot Chest *FootTip Neck *Shoulder Head *Arm *ForeArm *Hand"),
    "lafan": f"Hips {left_then_right(LEG)} Spine Spine Chest Neck Head {left_then_right(ARM)}",
    "smplh": f"Hips {left_then_right(LEG)} Spine Spine Chest Neck Head "
    + left_then_right(f"{ARM} {hand('Index Middle Pinky Ring Thumb')}"),
    "mocap": f"Hips Spine Chest Neck Head {left_then_right(ARM + ' ' + hand('Thumb Index Middle Ring Pinky'))} "
    + f"{left_then_right(LEG)} LeftFoot RightFoot",
}


def joints(order, motion=MOTION):
    skeletons = [bones(angles, fingers=True) for angles in motion]
    return np.array([[skeleton[name][1].position for name in ORDERS[order].split()] for skeleton in skeletons])


def saved(path, values):
    np.save(path, values)
    return path


def write_tensor(path, values, function="torch._utils\n_rebuild_tensor_v2", rows=None):
    """As `torch.save` lays out a matrix of floats."""

    def number(value):
        return b"J" + struct.pack("<i", value)

    def text(value):
        return b"X" + struct.pack("<I", len(value)) + value

    storage = b"(" + text(b"storage") + b"ctorch\nFloatStorage\n" + text(b"0") + text(b"cpu") + number(values.size)
    shape = number(rows or len(values)) + number(values.shape[1]) + b"\x86"
    view = number(0) + shape + number(values.shape[1]) + number(1) + b"\x86\x89ccollections\nOrderedDict\n)R"
    with ZipFile(path, "w") as archive:
        archive.writestr("a/data.pkl", b"\x80\x02c" + function.encode() + b"\nq\x00(" + storage + b"tQ" + view + b"tR.")
        archive.writestr("a/data/0", values.astype("<f4").tobytes())
    return path


def as_intermimic(points):
    return np.pad(points.reshape(len(points), -1), ((0, 0), (162, 591 - 318)))


def assert_is_the_actor(recording):
    for frame, angles in zip(recording, MOTION, strict=True):
        for role, pose in Actor().poses(angles).items():
            assert_allclose(frame.poses[role].position, pose.position, atol=0.005)


@pytest.mark.parametrize(("order", "rate"), [("smplx", 30), ("lafan", 30), ("smplh", 30), ("mocap", 120)])
def test_each_order_gives_the_performers_joints_at_its_usual_rate(order, rate, tmp_path):
    recording = open_recording(saved(tmp_path / "a.npy", joints(order)))
    assert_is_the_actor(recording)
    assert list(recording)[-1].time == pytest.approx(17 / rate)
    assert ("left_ring_tip" in recording.names) == (order in ("smplh", "mocap"))


def test_the_bones_turn_as_the_performers_did(tmp_path):
    for frame, angles in zip(open_recording(saved(tmp_path / "a.npy", joints("mocap"))), MOTION, strict=True):
        for role, pose in Actor().poses(angles).items():
            assert angle_between(frame.poses[role].rotation, pose.rotation) < 0.1 or role == "head", role


def test_collars_a_spine_and_fingers_of_no_length_leave_the_body_as_it_was(tmp_path):
    points, names = joints("mocap", [STANDING] * 2), ORDERS["mocap"].split()
    points[:, [names.index("LeftShoulder"), names.index("RightShoulder")]] = points[:, [names.index("Neck")]]
    points[:, names.index("Spine")] = points[:, [names.index("LeftUpLeg"), names.index("RightUpLeg")]].mean(1)
    points[:, [name[-1].isdigit() for name in names]] = 0
    poses = next(iter(open_recording(saved(tmp_path / "a.npy", points)))).poses
    assert (
        len(poses) == 11 and max(angle_between(poses[role].rotation, np.eye(3)) for role in ("pelvis", "chest")) < 0.05
    )


def test_a_npy_with_a_broken_header_is_refused(tmp_path):
    path = saved(tmp_path / "a.npy", joints("smplx"))
    path.write_bytes(path.read_bytes().replace(b"3), }", b"3 ,  "))
    with pytest.raises(IkError, match="not of joint positions"):
        open_recording(path)


def test_a_straight_arm_keeps_the_twist_that_it_had_when_bent(tmp_path):
    motion = [{"shoulder_twist": -1.0, "elbow": bend} for bend in (1.2, 0.5, 0, 0, 0.5, 1.2)]
    for frame, angles in zip(open_recording(saved(tmp_path / "a.npy", joints("lafan", motion))), motion, strict=True):
        assert angle_between(frame.poses["left_elbow"].rotation, Actor().poses(angles)["left_elbow"].rotation) < 0.05


def test_units_axes_and_the_rate_are_taken_from_a_npz(tmp_path):
    np.savez(path := tmp_path / "a.npz", global_joint_positions=100 * joints("smplx") @ Y_UP.T, height=1.8, fps=20)
    assert_is_the_actor(open_recording(path))
    assert list(open_recording(path))[1].time == 0.05
    assert list(open_recording(path, Settings().updated({"input.rate": 10})))[1].time == 0.1


def test_mirrored_axes_give_the_mirrored_person_and_not_one_with_feet_backward(tmp_path):
    poses = next(iter(open_recording(saved(tmp_path / "a.npy", joints("mocap", [STANDING] * 3) * [1, -1, 1])))).poses
    assert poses["left_hand"].position[1] > 0.1
    assert min(poses[role].rotation[0, 0] for role in ("pelvis", "left_foot")) > 0.95


def test_a_point_that_was_captured_with_the_person_is_placed_with_them(tmp_path):
    points = 100 * (joints("lafan") + np.array([1, 2, 0.3])) @ Y_UP.T
    capture = open_recording(saved(tmp_path / "a.npy", points))
    wrist = ORDERS["lafan"].split().index("LeftHand")
    assert_allclose(capture.to_world(points[:, wrist]), [frame.poses["left_hand"].position for frame in capture])


def test_a_pytorch_tensor_is_read_without_pytorch(tmp_path):
    assert_is_the_actor(open_recording(path := write_tensor(tmp_path / "a.pt", as_intermimic(joints("smplh")))))
    assert is_recording(path) and not is_recording(saved(tmp_path / "heights.npy", np.zeros((9, 9))))


@pytest.mark.parametrize("change", [{"function": "builtins\nprint"}, {"rows": 19}, {"rows": -1}])
def test_any_other_pickle_is_not_run_and_is_told_how_to_convert(change, tmp_path, capsys):
    path = write_tensor(tmp_path / "my take.pt", as_intermimic(joints("smplh")), **change)
    with pytest.raises(IkError, match=r"weights_only=True.* '.*my take\.pt' '.*my take\.npy'"):
        open_recording(path)
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda points: points[:, :17], "17 joints are not in a known order.*LAFAN1 .22"),
        (lambda points: points[:, ::-1], "22 joints are not in a known order"),
        (lambda points: 0 * points, "not in a known order"),
        (lambda points: points[:0], "should have .frames, joints, 3"),
        (lambda points: np.where(np.arange(18)[:, None, None] == 5, np.nan, points), "frame 5"),
        (lambda points: np.where(np.arange(18)[:, None, None] == 5, 0, points), "frame 5 .* all in one place"),
        (lambda points: points.astype(object), "pickled"),
    ],
)
def test_other_positions_are_refused_with_the_cause(damage, cause, tmp_path):
    with pytest.raises(IkError, match=cause):
        open_recording(saved(tmp_path / "a.npy", damage(joints("smplx"))))
