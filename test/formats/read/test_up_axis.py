import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from test.amass import handstand, jumping, lying, one_after_another, positions, standing, turned

# From z up.
Y_UP, Y_DOWN, Z_DOWN = (Rotation.from_euler("x", angle, degrees=True) for angle in (-90, 90, 180))


def leaning():
    return turned(standing(4), Rotation.from_euler("y", 35, degrees=True))


def heights(path, arrays, **settings):
    return np.array(list(positions(path, arrays, **settings).values()))[..., 2]


@pytest.mark.parametrize("motion", [lambda: jumping(rate=20), leaning, handstand, lying])
@pytest.mark.parametrize("heading", [0, 90, 180, 270])
def test_a_motion_on_a_floor_at_zero_is_the_same_with_y_up_or_z_up(tmp_path, motion, heading):
    path, arrays = tmp_path / "a.npz", turned(motion(), Rotation.from_euler("z", heading, degrees=True))
    expected = heights(path, arrays, up="z")
    assert_allclose(heights(path, arrays), expected)
    assert_allclose(heights(path, turned(arrays, Y_UP)), expected, atol=0.002)


@pytest.mark.parametrize("motion", [lambda: jumping(rate=20), leaning])
@pytest.mark.parametrize(
    ("turn", "shift", "warning"),
    [
        (Y_UP, (0, -0.95, -1), ""),
        (Y_DOWN, (0, 1, 4), "-y is taken as up, as in a camera's axes"),
        (Y_DOWN, (0, 1.55, 3), "camera"),  # it is level with the head
        (Z_DOWN, (0, 2, 1.5), "-z is taken as up, which is a guess"),
    ],
)
def test_with_no_floor_at_zero_up_is_the_way_that_the_person_stands(tmp_path, caplog, motion, turn, shift, warning):
    expected = heights(tmp_path / "a.npz", motion(), up="z")
    assert_allclose(heights(tmp_path / "a.npz", turned(motion(), turn, shift)), expected, atol=1e-6)
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_someone_on_a_bed_is_not_taken_for_a_cameras_view(tmp_path, caplog):
    arrays = turned(lying(), Rotation.from_euler("z", 90, degrees=True), (0, 3, 0.5))  # the head is toward -y
    assert positions(tmp_path / "a.npz", arrays)["head"][0, 2] < 0.3 and "set input.up" in caplog.text


def test_an_axis_with_a_sign_can_be_set(tmp_path, caplog):
    expected = heights(tmp_path / "a.npz", handstand())
    assert_allclose(heights(tmp_path / "a.npz", turned(handstand(), Y_DOWN, (0, 1, 4)), up="-y"), expected, atol=1e-6)
    assert not caplog.text


@pytest.mark.parametrize("heading", [0, 90, 180, 270])
@pytest.mark.parametrize("frames_down", [8, 10, 16])
def test_someone_who_stands_and_then_lies_down_keeps_z_up(tmp_path, heading, frames_down):
    arrays = one_after_another(standing(10), lying(frames_down))
    arrays = turned(arrays, Rotation.from_euler("z", heading, degrees=True))
    assert_allclose(heights(tmp_path / "a.npz", arrays), heights(tmp_path / "a.npz", arrays, up="z"))
