"""Trackers that cannot be a person's are refused with the cause, and people in odd poses are not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Performer, Pose, Settings, open_recording, pipeline_for, rest_configuration
from ik_node.geometry.axes import from_ros
from ik_node.operator.tracking.calibration import STANDARD_DEVICES
from test.actor import BENDING, HANDS_AHEAD, KNEELING, LYING, SITTING, SIX, STANDING, Actor, avatar_of
from test.tables import write_table
from test.urdfs import turn

TIMES = np.arange(90) / 30
HEADINGS = np.arange(8) * np.pi / 4


@pytest.fixture
def check(avatar, tmp_path):
    def run(poses_at, times=TIMES, edit=lambda text: text, **settings):
        path = write_table(tmp_path / "a.csv", [Frame(time, poses_at(index / 30)) for index, time in enumerate(times)])
        path.write_text(edit(path.read_text()))
        settings = Settings().updated(settings)
        return pipeline_for(avatar, settings, open_recording(path, settings))

    return run


def performing(heading=0.0, start=20.1, lift=0.0):
    room = Pose(np.array([0, 0, lift]), turn(z=heading))
    return lambda time: {name: room @ pose for name, pose in Performer().frame(start + time).poses.items()}


def w_first(text):
    for role in ("head", "left_hand", "right_hand"):
        usual, rolled = (",".join(f"{role}.q{axis}" for axis in order) for order in ("xyzw", "yzwx"))
        text = text.replace(usual, rolled)
    return text


def swapped(part):
    return lambda text: (
        text.replace(f"left_{part}", "?").replace(f"right_{part}", f"left_{part}").replace("?", f"right_{part}")
    )


@pytest.mark.parametrize("heading", HEADINGS)
def test_w_first_quaternions_are_named_at_any_heading(heading, check):
    with pytest.raises(IkError, match="w came first"):
        check(performing(heading), edit=w_first)


def test_w_first_quaternions_are_named_before_a_t_pose_could_hide_them(check):
    with pytest.raises(IkError, match="w came first"):
        check(performing(start=0), edit=w_first, calibration="t-pose")


@pytest.mark.parametrize("start", [0, 2.5, 6, 15])
@pytest.mark.parametrize("heading", HEADINGS)
def test_swapped_hands_are_named_at_any_heading(heading, start, check):
    with pytest.raises(IkError, match="left hand is on the right"):
        check(performing(heading, start), edit=swapped("hand"))


def test_swapped_feet_are_named(check):
    with pytest.raises(IkError, match="left foot is on the right"):
        check(lambda time: Actor().poses(STANDING | {"x": time}, SIX), edit=swapped("foot"), calibration="exact")


@pytest.mark.parametrize(
    ("poses_at", "calibration"),
    [
        (performing(lift=-0.8), "auto"),
        (lambda time: Actor().devices(HANDS_AHEAD | {"x": time, "z": -0.6}), "auto"),
        (lambda time: Actor().poses(STANDING | {"z": -0.3}, SIX), "exact"),
    ],
)
def test_a_floor_below_zero_is_named(poses_at, calibration, check):
    with pytest.raises(IkError, match="z = 0 must be the floor"):
        check(poses_at, calibration=calibration)


def test_a_low_head_in_a_take_that_is_too_short_to_tell_gets_a_warning(check, caplog):
    check(performing(lift=-0.8), TIMES[:6])
    assert "z = 0 is not the floor" in caplog.text


@pytest.mark.parametrize("times", [np.full(12, 1.76e9), np.floor(TIMES)])
def test_a_time_that_stands_still_is_named(times, check):
    with pytest.raises(IkError, match="time stands still"):
        check(performing(), times)


def test_a_hand_that_never_has_an_orientation_is_named_unless_it_is_left_out(check):
    def blanked(text):
        header, *rows = (line.split(",") for line in text.splitlines())
        return "\n".join(map(",".join, [header, *([*row[:11], "", "", "", "", *row[15:]] for row in rows)]))

    with pytest.raises(IkError, match="left_hand has a position but never"):
        check(performing(), edit=blanked)
    check(performing(), edit=blanked, input={"trackers": ["head", "right_hand"]})


def test_a_tracker_that_is_always_lost_gets_a_warning(check, caplog):
    check(lambda time: performing()(time) | {"left_hand": None})
    assert "left_hand is lost in all" in caplog.text


def test_front_and_back_mirrored_is_named(check):
    with pytest.raises(IkError, match="axes to unity"):
        check(lambda time: {name: from_ros(pose, "unity") for name, pose in performing()(time).items()}, axes="openxr")


def folded_arms(heading):
    """Each forearm lies across the chest, from an elbow in front of its own shoulder."""
    joints = {
        "head": Pose(np.array([0, 0, 1.57])),
        "left_hand": Pose(np.array([0.22, -0.17, 1.25]), turn(z=np.pi)),
        "right_hand": Pose(np.array([0.25, 0.17, 1.22]), turn(z=np.pi)),
    }
    return {role: Pose(rotation=turn(z=heading)) @ pose for role, pose in joints.items()}


@pytest.mark.parametrize("heading", HEADINGS)
def test_folded_arms_are_not_taken_for_swapped_hands(heading, check):
    check(lambda time: folded_arms(heading), calibration="exact")
    check(lambda time: {role: pose @ STANDARD_DEVICES[role] for role, pose in folded_arms(heading).items()})


@pytest.mark.parametrize("axes", ["ros", "openxr", "unity"])
@pytest.mark.parametrize("angles", [STANDING, SITTING, KNEELING, BENDING, LYING, STANDING | {"z": -1.6}])
def test_someone_who_holds_a_pose_is_not_refused(angles, axes, check):
    for heading in HEADINGS[::3]:
        devices = {name: from_ros(pose, axes) for name, pose in Actor().devices(angles | {"heading": heading}).items()}
        check(lambda time, devices=devices: devices, TIMES[::9], axes=axes)


def test_a_small_humanoid_that_hangs_two_metres_up_is_solved(tmp_path):
    model = avatar_of(0.45)
    rest, links = model.kinematics(rest_configuration(model)), ("chest", "left_foot", "right_foot", "left_hand")
    poses = {f"link:{link}": Pose(np.array([0, 0, 2.0])) @ rest.pose(model.site(link)) for link in links}
    recording = open_recording(write_table(tmp_path / "a.csv", [Frame(0.0, poses)]))
    result = pipeline_for(model, Settings(), recording).step(next(iter(recording)))
    assert_allclose(result.link_pose("left_foot").position, poses["link:left_foot"].position, atol=1e-3)
