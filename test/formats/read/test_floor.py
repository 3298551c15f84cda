import numpy as np
import pytest

from test.amass import KNEES, handstand, lying, one_after_another, positions, standing

ANKLE = 0.08  # metres above the floor


def kneeling():
    """With the feet lifted behind."""
    arrays = standing(4)
    arrays["poses"][:, KNEES, 0] = 2.3
    return arrays


def raised(arrays, metres):
    return arrays | {"trans": arrays["trans"] + [0, 0, metres]}


@pytest.mark.parametrize(
    ("motion", "support"),
    [
        (handstand(), "left_hand"),
        (lying(legs_raised=1.5), "pelvis"),
        (lying(legs_raised=0.3), "pelvis"),
        (kneeling(), "left_knee"),
    ],
)
def test_the_floor_is_under_whatever_rests_on_it(tmp_path, motion, support):
    at = positions(tmp_path / "a.npz", motion, up="z")
    assert 0.02 < at[support][0, 2] < 0.15 and at["left_foot"][0, 2] > 0.3


@pytest.mark.parametrize("height", [0.12, 0.45])
@pytest.mark.parametrize("on_it", [30, 1200])
def test_someone_who_stays_on_a_box_rises_from_the_floor(tmp_path, height, on_it):
    on_the_box = raised(standing(on_it, 24), height)
    on_the_box["trans"][:, 0] = 0.5 + np.arange(on_it) / 300  # they go along it, which is no slope
    ankle = positions(tmp_path / "a.npz", one_after_another(standing(30, 24), on_the_box))["left_foot"][:, 2]
    assert ankle[0] == pytest.approx(ANKLE, abs=0.005)
    assert ankle[-1] - ankle[0] == pytest.approx(height, rel=0.15)  # the person is scaled


def test_lying_on_the_floor_shows_it_for_someone_who_then_stands_on_a_box(tmp_path):
    at = positions(tmp_path / "a.npz", one_after_another(lying(90, 1.5), raised(standing(90), 0.4)))
    assert at["pelvis"][0, 2] < 0.15 and at["left_foot"][-1, 2] > 0.4


def test_a_glitch_or_a_body_that_lies_a_little_deep_does_not_lift_the_feet(tmp_path):
    motion = one_after_another(standing(60), raised(standing(4), -0.5), standing(60), raised(lying(120, 1.5), -0.05))
    assert positions(tmp_path / "a.npz", motion)["left_foot"][0, 2] == pytest.approx(ANKLE, abs=0.005)


def test_a_floor_that_is_a_degree_off_level_is_levelled(tmp_path):
    arrays = standing(1200, 24)
    arrays["trans"] += np.outer(np.linspace(0, 8, 1200), [1, 0, np.radians(1)])
    assert np.abs(positions(tmp_path / "a.npz", arrays)["left_foot"][:, 2] - ANKLE).max() < 0.01
