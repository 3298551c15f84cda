import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import IkError, Pipeline, open_recording
from ik_node.geometry.rotations import unit
from test.amass import standing, write_amass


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
            r"poses has the shape \(4, 100\), and should have \(frames, 66 or 72 or 156 or 165\)",
        ),
        ({"poses": np.zeros((0, 156))}, "poses has the shape"),
        ({"poses": np.array(Explosive())}, "poses is pickled"),
        ({"trans": np.zeros((5, 3))}, r"trans has the shape \(5, 3\), and should have \(4, 3\)"),
        ({"trans": np.full((4, 3), np.nan)}, "frame 0 of trans"),
        ({"trans": np.full((4, 3), "x")}, "trans should hold numbers"),
        ({"mocap_framerate": None}, "no array 'mocap_framerate'"),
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
