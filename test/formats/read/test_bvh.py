import re
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Settings, open_recording, pipeline_for
from ik_node.geometry.rotations import angle_between
from test.actor import ARMS_DOWN, HANDS_AHEAD, LYING, SQUATTING, STANDING, Actor, mix, soles
from test.skeletons import Y_UP, write_bvh

pytestmark = pytest.mark.filterwarnings("ignore:Gimbal lock", "ignore:Optimal rotation")
MOTION = [mix(HANDS_AHEAD, SQUATTING | {"skull_bend": 0}, (frame - 8) / 8) for frame in range(18)]
STYLES = {
    "centimetres, y up": {},
    "inches, z up": {"unit": 39.37, "axes": np.eye(3), "order": "XYZ"},
    "six channels": {"six": True, "unit": 1.0},
    "arms down at rest": {"rest": {"shoulder_raise": -1.45, "shoulder_sweep": 0.6, "shoulder_twist": -0.95}},
    "no pose at rest": {"rolled": True},
    "meaningless names": {"rename": lambda name: f"bone{zlib.crc32(name.encode())}"},
}


@pytest.mark.parametrize("style", STYLES)
def test_any_style_of_file_gives_the_performers_joints(style, tmp_path):
    frames = list(open_recording(write_bvh(tmp_path / "a.bvh", MOTION, **STYLES[style])))
    for frame, angles in zip(frames, MOTION, strict=True):
        for role, pose in Actor().poses(angles).items():
            assert_allclose(frame.poses[role].position, pose.position, atol=0.005)
            assert angle_between(frame.poses[role].rotation, pose.rotation) < (0.5 if "hand" in role else 0.1), role


@pytest.mark.parametrize("heading", np.arange(4) * np.pi / 2)
@pytest.mark.parametrize("axes", [Y_UP, np.eye(3)], ids=["y up", "z up"])
def test_someone_who_only_lies_on_the_floor_is_not_stood_up(axes, heading, tmp_path):
    lying = LYING | {"heading": heading, "x": 3, "y": 3}
    poses = next(iter(open_recording(write_bvh(tmp_path / "a.bvh", [lying] * 3, axes=axes, along_x=True)))).poses
    trunk = [each["head"].position - each["pelvis"].position for each in (poses, Actor().poses(lying))]
    assert_allclose(*trunk, atol=0.005)


def test_an_up_axis_that_no_floor_shows_is_called_a_guess_and_can_be_set(tmp_path, caplog):
    on_a_bed = LYING | {"z": 0.6, "x": 3, "y": 3, "heading": np.pi}
    path = write_bvh(tmp_path / "a.bvh", [on_a_bed] * 3, along_x=True)
    poses = next(iter(open_recording(path, Settings().updated({"input.up": "y"})))).poses
    open_recording(write_bvh(tmp_path / "b.bvh", MOTION, along_x=True))
    assert abs(poses["head"].position[2] - poses["pelvis"].position[2]) < 0.1 and not caplog.text
    open_recording(path)
    assert "set input.up" in caplog.text


@pytest.mark.parametrize("sweep", [0, 1.4])
@pytest.mark.parametrize("style", ["along_x", "rolled"])
def test_palms_are_down_in_the_t_pose_of_a_file_with_no_rest_pose_and_no_fingers(style, sweep, tmp_path):
    motion = [{}] * 3 + [{"shoulder_sweep": sweep, "shoulder_twist": -1.3, "elbow": 1.5}] * 20
    poses = next(iter(open_recording(write_bvh(tmp_path / "a.bvh", motion, **{style: True})))).poses
    for role in ("left_hand", "right_hand"):
        assert angle_between(poses[role].rotation, np.eye(3)) < 0.05


def test_fingers_are_not_taken_for_arms_when_one_forearm_is_longer(tmp_path):
    path = write_bvh(tmp_path / "a.bvh", [{}] * 3, fingers=True)
    text, wrist = path.read_text(), r"(JOINT LeftHand\s+{\s+OFFSET )(\S+)"
    path.write_text(re.sub(wrist, lambda found: f"{found[1]}{1.2 * float(found[2])}", text))
    poses, true = next(iter(open_recording(path))).poses, Actor().poses({})
    forearm = true["left_hand"].position - true["left_elbow"].position
    assert_allclose(poses["left_hand"].position, true["left_hand"].position + 0.2 * forearm, atol=0.005)
    assert_allclose(poses["right_hand"].position, true["right_hand"].position, atol=0.005)
    path.write_text(re.sub(wrist, lambda found: f"{found[1]}{2 * float(found[2])}", text))
    with pytest.raises(IkError, match="no humanoid"):
        open_recording(path)


@pytest.mark.parametrize("end_site", [None, "0 0 0", "3 0 0"], ids=["true", "of no length", "the left hand's"])
def test_fingers_move_a_models_own(handed, end_site, tmp_path):
    lines = write_bvh(path := tmp_path / "a.bvh", [{}] * 20, fingers=True).read_text().splitlines()
    joints = [line.split()[1] for line in lines if line.startswith(("ROOT", "JOINT"))]
    rows = np.loadtxt(lines[-20:])
    rows[:, [3 + 3 * joints.index(f"LeftIndex{joint}") for joint in "123"]] = -70  # about z, toward the palm
    header = "\n".join(lines[:-20])
    header = re.sub(r"(End Site\n{\nOFFSET )-?[23]\.\d+ .*", rf"\g<1>{end_site}", header) if end_site else header
    np.savetxt(path, rows, header=header, comments="")
    capture = open_recording(path)
    last = list(map(pipeline_for(handed, Settings(), capture).step, capture))[-1]
    left, middle, right = (
        last.positions[handed.joint_index(f"{name}_curl")] for name in ("left_index", "left_middle", "right_index")
    )
    assert left > 1.1 and max(middle, right) < 0.1


def test_an_offset_with_six_numbers_is_read_by_its_first_three(tmp_path):
    write_bvh(path := tmp_path / "a.bvh", [STANDING] * 2)
    clean = [pose.values() for frame in open_recording(path) for pose in frame.poses.values()]
    path.write_text(re.sub("(OFFSET .*)", r"\1 10 20 30", path.read_text()))
    assert [pose.values() for frame in open_recording(path) for pose in frame.poses.values()] == clean


def test_the_first_frame_is_converged_and_the_feet_are_on_the_floor(avatar, tmp_path):
    capture = open_recording(write_bvh(tmp_path / "a.bvh", [SQUATTING] * 20 + [STANDING]))
    results = list(map(pipeline_for(avatar, Settings(), capture).step, capture))[:20]
    assert np.abs(results[0].positions - results[-1].positions).max() < 0.05
    assert len(results[0].trackers) == 11 and abs(soles(results)[..., 2].min()) < 0.005


def test_any_trackers_can_be_taken_from_it(avatar, tmp_path):
    settings = Settings().updated({"input.trackers": ["head", "left_hand"]})
    capture = open_recording(write_bvh(tmp_path / "a.bvh", MOTION), settings)
    assert set(pipeline_for(avatar, settings, capture).step(next(iter(capture))).trackers) == {"head", "left_hand"}


def test_a_t_pose_before_the_motion_is_not_played(tmp_path):
    first, second, *_ = open_recording(write_bvh(tmp_path / "a.bvh", [{}, *[ARMS_DOWN] * 5]))
    assert_allclose(first.poses["left_hand"].position, second.poses["left_hand"].position)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "values, but the skeleton has"),
        (lambda text: "\n".join(text.splitlines()[:-5]), "cut short"),
        (lambda text: text[:500], "not"),
        (lambda text: text.replace("Xrotation", "Wrotation", 1), "line 5"),
        (lambda text: text.replace("0.0333333", "33.3"), "not in seconds"),
        (lambda text: text + "nan " * 60, "not a finite number"),
        (lambda text: "HIERARCHY\n" + "JOINT a\n{\n" * 3000, "limit of 2000"),
        (lambda text: "ROOT a\n{\nCHANNELS 1 Xrotation\n}\nFrames: 1\nFrame Time: 0.1\n0", "no humanoid"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(damage, cause, tmp_path):
    path = write_bvh(tmp_path / "a.bvh", MOTION)
    path.write_text(damage(path.read_text()))
    with pytest.raises(IkError, match=cause):
        list(open_recording(path))


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "épaule"), ("shift_jis", "ボーン表"), ("utf-16", "é")])
def test_bones_that_are_named_in_a_windows_encoding_give_the_same_poses(encoding, word, tmp_path):
    write_bvh(path := tmp_path / "a.bvh", [STANDING] * 2)
    clean = [pose.values() for frame in open_recording(path) for pose in frame.poses.values()]
    path.write_text(path.read_text().replace("JOINT ", f"JOINT {word}"), encoding)
    assert [pose.values() for frame in open_recording(path) for pose in frame.poses.values()] == clean


@pytest.mark.parametrize("lengths", [[1, 1, 1, 0.5, 1, 1, 1], np.linspace(1, 0.3, 7)], ids=["a glitch", "a drift"])
def test_bones_whose_lengths_change_from_frame_to_frame_are_found(lengths, tmp_path):
    path = write_bvh(tmp_path / "a.bvh", [STANDING] * 7, six=True)
    lines = path.read_text().splitlines()
    column = 6 * [line.split()[1] for line in lines if line.startswith(("ROOT", "JOINT"))].index("LeftHand")
    rows = np.loadtxt(lines[-7:])
    rows[:, column : column + 3] *= np.reshape(lengths, (7, 1))
    np.savetxt(path, rows, header="\n".join(lines[:-7]), comments="")
    poses = next(iter(open_recording(path))).poses
    for role, pose in Actor().poses(STANDING).items():
        assert_allclose(poses[role].position, pose.position, atol=0.005)


def test_a_wrong_frame_time_can_be_replaced(tmp_path):
    path = write_bvh(tmp_path / "a.bvh", [STANDING] * 3)
    path.write_text(path.read_text().replace("0.0333333", "33.3"))
    assert [frame.time for frame in open_recording(path, Settings().updated({"input.rate": 25}))] == [0, 0.04, 0.08]
