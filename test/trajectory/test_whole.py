"""Clips that are solved whole. MuJoCo measures the files."""

import csv
import re
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Performer, Settings, retarget_file
from ik_node.cli.main import main
from ik_node.trajectory.optimiser.least_squares import NormalEquations
from test.actor import HANDS_AHEAD, SITTING, SQUATTING, STANDING, mix
from test.amass import jumping, positions, write_amass
from test.skeletons import write_bvh
from test.tables import write_table
from test.trajectory.clips import SCALE, acted, labelled, link_path, replayed, solved
from test.urdfs import load

ON_ALL_FOURS = {"pitch": 1.3, "hip_flexion": 1.3, "knee": 1.65, "ankle_flexion": -0.7, "shoulder_sweep": 1.5}
FLIGHT = np.arange(33, 48)  # frames of `jumping`, at 50 Hz


def falls(robot, arrays):
    return -2 * np.polyfit(FLIGHT / 50, replayed(robot, arrays).centres[FLIGHT, 2], 2)[0]


def onto_a_bench(height):
    arrays = jumping()
    arrays["trans"][:, 2] += height * ((np.arange(len(arrays["trans"])) / 60 - 0.6) / 0.4).clip(0, 1)
    return arrays


def test_a_jump_onto_a_bench_falls_at_g_and_its_feet_stay_where_they_stand(robot, tmp_path):
    arrays, _ = solved(robot, write_amass(tmp_path / "a.npz", onto_a_bench(0.2)))
    ankle = positions(tmp_path / "a.npz", onto_a_bench(0.2))["left_foot"][:, 2]
    assert falls(robot, arrays) == pytest.approx(9.81, rel=0.02)
    assert labelled(arrays, "left_foot")[[10, 40, 70]].tolist() == ["floor", "nothing", "terrain"]
    foot = link_path(arrays, "left_foot")
    assert np.ptp(foot[:27], axis=0).max() < 0.002 and np.ptp(foot[54:], axis=0).max() < 0.002
    assert foot[-1, 2] - foot[0, 2] == pytest.approx(SCALE * (ankle[-1] - ankle[0]), abs=0.003)


def test_a_flight_that_need_not_be_ballistic_is_only_scaled(robot, tmp_path):
    arrays, _ = solved(robot, write_amass(tmp_path / "a.npz", jumping()), output__ballistic=False)
    pelvis = positions(tmp_path / "a.npz", jumping())["pelvis"][38:58, 2]
    assert falls(robot, arrays) == pytest.approx(-2 * SCALE * np.polyfit(np.arange(20) / 60, pelvis, 2)[0], rel=0.03)


def test_slow_and_stiff_knees_keep_their_limits_in_a_jump(robot, tmp_path):
    knee = {"speed": 3.0, "upper": 1.0}
    weak = load(robot.tree.description.portable_xml(), joints={"left_knee": knee, "right_knee": knee})
    arrays, _ = solved(weak, write_amass(tmp_path / "a.npz", jumping()))
    angles = arrays["joint_pos"][:, 7 + weak.joint_index("left_knee")]
    assert 0.95 < angles.max() < 1.00001 and 2.8 < np.abs(np.diff(angles)).max() * 50 < 3.0001
    assert min(gaps.min() for gaps in replayed(weak, arrays).gaps.values()) > -0.002


def test_a_jump_ducks_under_a_ceiling(robot, tmp_path):
    source = write_amass(tmp_path / "a.npz", jumping())

    def top(arrays):
        above = (9, 9, 1), np.tile([0, 0, 3], (len(arrays["joint_pos"]), 1))
        return 2 - min(gaps.min() for gaps in replayed(robot, arrays, above).gaps.values())

    height = top(solved(robot, source)[0]) - 0.04
    ceiling = {"shape": "plane", "position": [0, 0, float(height)], "turn": [np.pi, 0, 0]}
    assert top(solved(robot, source, collision__obstacles__ceiling=ceiling)[0]) < height


def test_hands_and_knees_rest_on_the_floor_and_do_not_slide(robot, tmp_path):
    def rocking(time):
        """The capture's hands and knees creep by some centimetres."""
        return ON_ALL_FOURS | {"x": 0.03 * np.sin(3 * time), "hip_flexion": 1.3 + 0.03 * np.sin(4 * time)}

    arrays, _ = solved(robot, acted(tmp_path / "a.bvh", rocking, 1.0), input__up="z")
    gaps = replayed(robot, arrays).gaps
    for part, link in (("left_hand", "left_hand"), ("right_knee", "right_shin")):
        assert set(labelled(arrays, part)) == {"floor"} and np.abs(gaps[link]).max() < 0.003
        assert np.ptp(link_path(arrays, link), axis=0).max() < 0.008  # the link rolls, but the capture moves 2 cm
    assert min(each.min() for each in gaps.values()) > -0.003


def test_someone_who_sits_on_a_bench_is_labelled_so_and_someone_who_squats_is_not(robot, tmp_path):
    sitting, squatting = (
        solved(robot, acted(tmp_path / "a.bvh", lambda _, p=pose: p, 0.4))[0] for pose in (SITTING, SQUATTING)
    )
    assert set(labelled(sitting, "seat")) == {"terrain"} and set(labelled(squatting, "seat")) == {"nothing"}
    assert set(labelled(sitting, "left_knee")) == {"nothing"} and set(labelled(sitting, "left_foot")) == {"floor"}


def test_hands_that_meet_still_meet_on_a_body_with_shorter_arms(robot, tmp_path):
    clasped = STANDING | {"shoulder_raise": 0, "shoulder_sweep": 1.8, "shoulder_twist": 0, "elbow": 0}
    arrays, _ = solved(robot, acted(tmp_path / "a.bvh", lambda time: mix(STANDING, clasped, time / 0.6), 1.0))
    assert labelled(arrays, "hands")[[0, -1]].tolist() == ["nothing", "hand"]
    assert np.linalg.norm(link_path(arrays, "left_hand") - link_path(arrays, "right_hand"), axis=1)[-1] < 0.15


def test_a_capture_whose_height_drifts_stays_on_the_floor(robot, tmp_path):
    arrays, _ = solved(robot, acted(tmp_path / "a.bvh", lambda time: STANDING | {"z": 0.05 * time}, 4), output__rate=20)
    assert np.abs(replayed(robot, arrays).gaps["left_foot"]).max() < 0.002 and np.ptp(arrays["joint_pos"][:, 2]) < 0.005


def test_a_hand_that_swings_close_by_a_thigh_goes_around_it(robot, tmp_path):
    """The robot's hips are as wide as its shoulders, so the person's bones would take its hand through them."""

    def swinging(time):
        return STANDING | {
            "shoulder_raise": -1.6,
            "shoulder_sweep": 0,
            "shoulder_twist": 0.7 * np.cos(3 * time),
            "elbow": 0,
        }

    arrays, summary = solved(robot, acted(tmp_path / "a.bvh", swinging, 1.0))
    hand = link_path(arrays, "left_hand")
    assert summary.figures["self_penetration_mm"] < 1 and np.abs(np.diff(hand, 2, axis=0)).max() * 50**2 < 15


def test_the_bases_quaternion_keeps_its_sign_through_a_turn(robot, tmp_path):
    """Those who read a table or GMR's pickle may interpolate its numbers."""
    source = acted(tmp_path / "a.bvh", lambda time: STANDING | {"heading": -3 * time}, 0.8)
    retarget_file(source, tmp_path / "a.csv", robot, Settings().updated({"output.solve": "whole"}))
    assert np.abs(np.diff(table(tmp_path / "a.csv")[:, 4:8], axis=0)).max() < 0.1


def test_windows_leave_no_seam(robot, tmp_path, monkeypatch):
    source = acted(tmp_path / "a.bvh", lambda time: mix(STANDING, SQUATTING, np.sin(2 * time) ** 2), 2.4)
    whole = solved(robot, source)[0]["joint_pos"]
    monkeypatch.setattr("ik_node.trajectory.optimiser.optimiser._WINDOW", 35)
    windowed = solved(robot, source)[0]["joint_pos"]
    seams = np.add.outer([35, 70, 105], [-2, -1, 0])
    kinks = [np.abs(np.diff(each, 2, axis=0)).max(1)[seams].max(1) * 50**2 for each in (whole, windowed)]
    assert (kinks[1] < kinks[0] + 8).all() and np.abs(windowed - whole)[:, :3].max() < 0.02


def test_a_contact_that_cannot_be_kept_is_named_with_its_times_and_is_not_labelled(robot, tmp_path):
    """An obstacle covers the floor to a height of 5 cm."""
    mat = {"shape": "plane", "position": [0, 0, 0.05]}
    arrays, summary = solved(robot, acted(tmp_path / "a.bvh", lambda _: STANDING, 0.4), collision__obstacles__mat=mat)
    assert "contact 0.00-0.40" in summary.figures["fault_times_s"] and "at 0.00-0.40 s" in summary.text(1)
    assert summary.figures["residual_mean_mm"] == summary.figures["residual_worst_mm"] == ""  # as none is measured
    assert summary.figures["contact_gap_mm"] == pytest.approx(56, abs=4) and not arrays["contacts"].any()


def test_fingers_follow_a_captures(handed, tmp_path):
    arrays, _ = solved(handed, write_bvh(tmp_path / "a.bvh", [HANDS_AHEAD] * 4, fingers=True))
    retarget_file(tmp_path / "a.bvh", tmp_path / "a.csv", handed)
    *_, causal = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    fingers = [index for index, name in enumerate(handed.joint_names) if "index" in name or "thumb" in name]
    expected = [float(causal[handed.joint_names[index]]) for index in fingers]
    assert fingers and arrays["joint_pos"][-1, 7:][fingers] == pytest.approx(expected, abs=0.05)


def test_three_trackers_are_solved_whole_after_a_first_pass(robot, tmp_path):
    source = write_table(tmp_path / "a.csv", islice(Performer(), 30))
    (whole, summary), (causal, _) = (solved(robot, source, output__solve=how) for how in ("auto", "causal"))
    assert set(labelled(whole, "left_foot")) == {"floor"} and "contacts" not in causal and not summary.figures["faults"]
    assert np.abs(link_path(whole, "left_hand") - link_path(causal, "left_hand")).max() < 0.03


def stance(arrays):
    return np.linalg.norm(link_path(arrays, "left_foot") - link_path(arrays, "right_foot"), axis=1)[-1]


def test_a_first_pass_keeps_the_width_of_its_stance(robot, tmp_path):
    source = write_table(tmp_path / "a.csv", islice(Performer(), 10))
    whole, causal = (solved(robot, source, output__solve=how)[0] for how in ("auto", "causal"))
    assert stance(whole) == pytest.approx(stance(causal), abs=0.005)


def test_a_cartoons_wide_hips_do_not_splay_the_legs(robot, tmp_path):
    source = write_bvh(tmp_path / "a.bvh", [STANDING] * 3)
    usual = stance(solved(robot, source)[0])
    hips = r"(UpLeg\s*{\s*OFFSET )(\S+)"
    text, count = re.subn(hips, lambda found: f"{found[1]}{3 * float(found[2])}", source.read_text())
    source.write_text(text)
    assert count == 2 and stance(solved(robot, source)[0]) == pytest.approx(usual, abs=0.005)


def solve(source, output, *options):
    return main(["solve", "--robot=robot", f"--input={source}", f"--output={output}", *options])


def table(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def test_the_command_and_python_give_the_same_file(robot, tmp_path):
    arrays, _ = solved(robot, source := write_amass(tmp_path / "a.npz", jumping()))
    assert solve(source, tmp_path / "b.npz", "--layout=holosoma") == 0
    assert all(np.array_equal(each, arrays[key]) for key, each in np.load(tmp_path / "b.npz").items())


def test_a_table_stays_causal_unless_it_is_asked_to_be_whole_and_either_can_be_trimmed(robot, tmp_path):
    source, output = acted(tmp_path / "a.bvh", lambda time: mix(STANDING, SQUATTING, time), 0.8), tmp_path / "a.csv"

    def rows(**settings):
        retarget_file(source, output, robot, Settings().updated({"output": settings}))
        return table(output)

    causal, whole = rows(), rows(solve="whole")
    assert np.array_equal(rows(end=0.41), causal[:13])
    assert 1e-4 < np.abs(rows(solve="whole", end=0.41)[-1] - whole[12]).max() < 0.1
    assert_allclose(rows(start=0.49)[:, 0], np.arange(15, 25) / 30, atol=1e-5)
    assert_allclose(rows(solve="whole", start=0.49)[:, 3], whole[15:, 3], atol=0.02)


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_clips_stand(robot, tmp_path, frames):
    arrays, _ = solved(robot, write_bvh(tmp_path / "a.bvh", [STANDING] * frames), output__rate=30)
    assert len(arrays["joint_pos"]) == frames and np.abs(replayed(robot, arrays).gaps["left_foot"]).max() < 0.025


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--start=5"], "has no frame from 5 s on"),
        (["--start=2", "--end=1"], "must be later"),
        (["--whole", "--profile=robot"], "under the avatar profile"),
        (["--terrain=a.obj", "--trackers=head"], "all its trackers"),
        (["--poses=a.csv"], "need scene.object"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, capsys, options, cause):
    assert solve(write_bvh(tmp_path / "a.bvh", [STANDING] * 3), tmp_path / "a.csv", *options) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "a.csv").exists()


def test_a_clip_is_solved_on_one_thread_and_the_caller_gets_its_own_back(robot, tmp_path, monkeypatch):
    threadpoolctl = pytest.importorskip("threadpoolctl")
    blas, solve, counts = threadpoolctl.ThreadpoolController().select(user_api="blas"), NormalEquations.solve, set()

    def counted(equations):
        counts.update(library["num_threads"] for library in blas.info())
        return solve(equations)

    monkeypatch.setattr(NormalEquations, "solve", counted)
    with blas.limit(limits=2):
        before = blas.info()
        solved(robot, acted(tmp_path / "standing.bvh", lambda time: STANDING, 0.3))
        assert counts == {1} and blas.info() == before
