"""Terrain and objects that were captured with the person. MuJoCo measures the files."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, Pose
from ik_node.cli.main import main
from ik_node.errors import InputError
from ik_node.formats.read.terrain_file import read_mesh
from ik_node.trajectory.scene import Mesh
from test.actor import HANDS_AHEAD, SQUATTING, STANDING, Actor, mix
from test.tables import write_table
from test.trajectory.clips import SCALE, acted, labelled, link_path, replayed, solved, write_box


def rising(time):
    return mix(mix(HANDS_AHEAD, SQUATTING, 0.4), HANDS_AHEAD, time / 0.8)


@pytest.fixture
def lift(tmp_path):
    """The actor stands up with a box between the palms. Gives the capture, and the box's half sides and centres."""
    palms = [
        [pose.apply(np.array([0, 0.08 * outward, 0])) for pose, outward in zip(hands.values(), (1, -1), strict=True)]
        for hands in (Actor().poses(rising(frame / 30), ("left_hand", "right_hand")) for frame in range(25))
    ]
    half, centres = np.array([0.1, palms[0][0][1] - 0.02, 0.1]), np.mean(palms, 1)
    write_box(tmp_path / "box.obj", -half, half)
    np.savez(tmp_path / "poses.npz", object_pos_w=centres, object_quat_w=np.tile([1.0, 0, 0, 0], (25, 1)))
    return acted(tmp_path / "lift.bvh", rising, 0.8), half, centres


def with_box(robot, source, poses="poses.npz", **settings):
    files = {"scene__object": str(source.with_name("box.obj")), "scene__poses": str(source.with_name(poses))}
    return solved(robot, source, output__rate=30, **files | settings)


@pytest.mark.parametrize("size", [SCALE, 1.0], ids=["scaled", "real"])
def test_hands_stay_on_a_box_and_nothing_enters_it(robot, lift, size):
    source, half, centres = lift
    arrays, summary = with_box(robot, source, scene__keep_size=size == 1)
    assert (arrays["scene_scale"], arrays["object_scale"]) == pytest.approx((SCALE, size), rel=0.01)
    assert_allclose(arrays["object_pos_w"] - [0, 0, size * half[2]], SCALE * (centres - [0, 0, half[2]]), atol=0.01)
    assert_allclose(arrays["object_lin_vel_w"], np.gradient(arrays["object_pos_w"], 1 / 30, axis=0), atol=1e-3)
    gaps = replayed(robot, arrays, (arrays["object_scale"] * half, arrays["object_pos_w"])).gaps
    assert min(each.min() for each in gaps.values()) > -0.004 and not summary.figures["faults"]
    for hand in ("left_hand", "right_hand"):
        assert set(labelled(arrays, hand)) == {"object"} and gaps[hand].max() < 0.004
        assert np.ptp(link_path(arrays, hand) - arrays["object_pos_w"], axis=0).max() < 0.04  # the wrist turns


def test_a_table_of_poses_at_another_rate_gives_the_same_motion(robot, lift):
    source, _, centres = lift
    frames = [Frame(7 + index / 15, {"object": Pose(centre)}) for index, centre in enumerate(centres[::2])]
    write_table(source.with_name("poses.csv"), frames)
    paths = [with_box(robot, source, name)[0]["object_pos_w"] for name in ("poses.csv", "poses.npz")]
    assert_allclose(*paths, atol=0.001)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda poses: {key: each[:20] for key, each in poses.items()},
            "has 20 poses of the object, and the capture has 25",
        ),
        (lambda poses: poses | {"fps": 60}, "last 0.40 s, and the capture's 25 frames at 30 Hz last 0.80 s"),
        (lambda poses: poses | {"object_pos_w": 100 * poses["object_pos_w"]}, "never comes within"),
        (lambda poses: poses | {"object_quat_w": 0 * poses["object_quat_w"]}, "no unit quaternion"),
        (lambda poses: poses | {"object_pos_w": poses["object_pos_w"].astype(object)}, "is never loaded"),
    ],
    ids=["length", "rate", "units", "quaternion", "pickle"],
)
def test_poses_that_do_not_fit_get_one_line(robot, lift, change, cause):
    poses = lift[0].with_name("poses.npz")
    np.savez(poses, **change(dict(np.load(poses))))
    with pytest.raises(InputError, match=cause) as error:
        with_box(robot, lift[0])
    assert "\n" not in str(error.value)


def on_a_box(folder, name, top=0.3, unit=1):
    """The capture has the soles 3 cm above the box."""
    write_box(folder / f"{name}.obj", unit * np.array([-0.4, -0.4, 0]), unit * np.array([0.4, 0.4, top]), True)
    return acted(folder / f"{name}.bvh", lambda time: STANDING | {"z": 0.33}, 0.2)


def test_someone_who_stands_on_terrain_throughout_stands_on_it_at_the_robots_scale(robot, tmp_path):
    arrays, _ = solved(robot, on_a_box(tmp_path, "a"), scene__terrain="{}.obj")
    half = arrays["scene_scale"] * np.array([0.4, 0.4, 0.15])
    gaps = replayed(robot, arrays, (half, np.tile(arrays["terrain_pos_w"] + [0, 0, half[2]], (11, 1)))).gaps
    assert np.abs(gaps["left_foot"]).max() < 0.002 and set(labelled(arrays, "left_foot")) == {"terrain"}


def test_a_mesh_that_does_not_fit_stops_no_batch_and_a_mended_one_is_solved_again(tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    on_a_box(folder, "good"), on_a_box(folder, "huge", unit=1000), on_a_box(folder, "deep", top=1.0)
    on_a_box(folder, "lost").with_suffix(".obj").unlink()

    def statuses():
        options = ["--robot=robot", "--layout=mjlab", "--jobs=1", "--terrain={}.obj"]
        assert main(["solve", f"--input={folder}", f"--output={tmp_path}/out/", *options]) == 1
        rows = csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines())
        return {row["input"][-8:-4]: row["error"] or row["status"] for row in rows}

    rows = statuses()
    assert rows["good"] == "solved" and "capture's units" in rows["huge"] and "cannot read the mesh" in rows["lost"]
    assert "deep inside" in rows["deep"] and len(capsys.readouterr().err.splitlines()) == 4
    assert statuses()["good"] == "skipped"
    on_a_box(folder, "good", top=0.31)
    assert statuses()["good"] == "solved"


def test_a_meshs_distances_are_a_boxs_even_where_a_scan_has_folds(tmp_path):
    vertices, faces = read_mesh(write_box(tmp_path / "a.obj", [-0.2] * 3, [0.2] * 3))
    fold = [[0.201, 0, 0], [0.201, 0, 0.02], [0.201, 0.02, 0]]  # which faces inward
    mesh = Mesh(np.vstack([vertices, fold]), np.vstack([faces, len(vertices) + np.arange(3)]), 0.01)
    points = np.random.default_rng(0).uniform(-0.3, 0.3, (3000, 3)) * [1, 0.1, 1]
    excess = np.abs(points) - 0.2
    expected = np.linalg.norm(excess.clip(0), axis=1) + excess.max(1).clip(max=0)
    distances = mesh.distances(points)[0]
    assert np.quantile(np.abs(distances - expected), 0.6) < 0.001 and (distances[expected > 0.01] > 0).all()
    # Off an edge, the mean of two planes' distances is down to cos 45 degrees of the true one.
    assert (np.abs(distances - expected) < 0.015 + 0.3 * np.abs(expected))[points[:, 0] < 0].all()
