import numpy as np
import pytest
from numpy.testing import assert_allclose

from ik_node import Frame, IkError, Pipeline, Settings, Terrain
from ik_node.formats.read.terrain_file import load_terrain
from ik_node.rig.settings import TerrainSettings
from test.actor import HANDS_AHEAD, Actor, soles
from test.rig.test_rig import standing

POINTS = np.array([[0.5, 0.25], [1.0, 1.0], [1.9, 0.1]])


def test_a_mesh_a_height_map_and_a_function_give_one_slope(tmp_path):
    (tmp_path / "ramp.obj").write_text(
        "v 0 0 0\nv 2 0 0.6\nv 2 2 0.8\nv 0 2 0.2\nv 1 1 -3\nf 1 2 3\nf 1 3 4\nf 1 2 5\n"
    )
    heights = np.add.outer(0.3 * np.arange(5), 0.1 * np.arange(5)) * 0.5
    np.save(tmp_path / "ramp.npy", heights), np.savetxt(tmp_path / "ramp.csv", heights, delimiter=",")
    loaded = [
        load_terrain(TerrainSettings(str(tmp_path / f"ramp.{kind}"), cell))
        for kind, cell in (("obj", 0.02), ("npy", 0.5), ("csv", 0.5))
    ]
    for terrain in (*loaded, Terrain(lambda x, y: 0.3 * x + 0.1 * y)):
        assert_allclose(terrain.heights(POINTS), POINTS @ [0.3, 0.1], atol=1e-6)
        assert_allclose(terrain.normal(POINTS[0]), np.array([-0.3, -0.1, 1]) / 1.1**0.5, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "1,2\n3"),
        ("a.csv", "1,nan"),
        ("a.npy", "x"),
        ("a.obj", "x"),
        ("a.obj", "v 0 0 0\nv 9000 0 0\nv 0 9000 0\nf 1 2 3"),
    ],
)
def test_a_bad_terrain_is_refused(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(IkError):
        load_terrain(TerrainSettings(str(tmp_path / name)))


def test_an_operators_feet_lie_on_a_slope_and_the_pelvis_follows(avatar):
    flat, sloped = Pipeline(avatar), Pipeline(avatar)
    sloped.rig.stand_on(Terrain(lambda x, y: 0.5 + 0.2 * x - 0.25 * y))
    level, results = (
        [each.step(Frame(time / 60, Actor().devices(HANDS_AHEAD))) for time in range(60)] for each in (flat, sloped)
    )
    corners = soles(results)[-1].reshape(-1, 3)
    assert_allclose(corners[:, 2] - corners[:, :2] @ [0.2, -0.25], 0.5 + soles(level)[-1, ..., 2].ravel(), atol=6e-3)
    assert results[-1].base.position[2] - level[-1].base.position[2] == pytest.approx(0.48, abs=0.03)


def test_feet_that_slide_in_the_authored_motion_do_not_on_terrain(avatar):
    pipeline = Pipeline(avatar)
    pipeline.rig.stand_on(Terrain(lambda x, y: 0.1 * x))
    results = [pipeline.step(Frame(time / 60, {}, joints=standing(avatar, x=0.002 * time))) for time in range(60)]
    assert (
        np.ptp(soles(results), axis=0).max() < 2e-3 and results[-1].base.position[0] - results[0].base.position[0] > 0.1
    )


def test_a_balancing_robot_takes_no_terrain(robot):
    with pytest.raises(IkError, match="avatar profile"):
        Pipeline(robot, Settings(profile="robot")).rig.stand_on(Terrain(lambda x, y: x))


HEIGHTS = np.add.outer(0.15 * np.arange(5), 0.05 * np.arange(5))  # 0.3 x + 0.1 y, at 0.5 m


def rows(separator=",", scale=1, index=False):
    cells = [[str(number)] * index + [f"{scale * height:.2f}" for height in row] for number, row in enumerate(HEIGHTS)]
    return "".join(separator.join(row) + "\n" for row in cells)


@pytest.mark.parametrize(
    "text",
    [
        rows(";").replace(".", ","),
        rows("\t"),
        rows(" "),
        "Yard survey, 2024\n\n" + rows(),
        "0,1,2,3,4\n" + rows(),
        ",0,1,2,3,4\n" + rows(index=True),
        rows(index=True),
        '"V1","V2","V3","V4","V5"\n' + rows(),
        "Heights (mm)\n" + rows(scale=1000),
    ],
)
def test_a_height_map_as_people_save_it_gives_the_same_slope(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    terrain = load_terrain(TerrainSettings(str(tmp_path / "a.csv"), 0.5))
    assert_allclose(terrain.heights(POINTS), POINTS @ [0.3, 0.1], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,0,0\n#N/A,0.1,0.1\n0.2,0.2,0.2\n", "line 2: column 1 has no value"),
        ("#REF!,0,0\n0.1,0.1,0.1\n", "line 1: column 1 is '#REF!'"),
        ("0,0,0\n,,\n0.2,0.2,0.2\n", "line 2: every cell is empty"),
        ("x,y,z\n0,0,0\n0,0.5,0.1\n", "list of points"),
        (rows(scale=1000), "rig.terrain.length"),
    ],
)
def test_a_height_map_that_would_be_shifted_or_scaled_is_refused_with_the_cause(text, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(IkError, match=cause):
        load_terrain(TerrainSettings(str(tmp_path / "a.csv"), 0.5))


def test_a_mesh_with_y_up_is_refused_with_the_setting_that_then_reads_it(tmp_path):
    (path := tmp_path / "a.obj").write_text("v 0 0 0\nv 2 0.6 0\nv 2 0.8 -2\nv 0 0.2 -2\nf 1 2 3\nf 1 3 4\n")
    with pytest.raises(IkError, match=r"rig\.terrain\.up to y"):
        load_terrain(TerrainSettings(str(path)))
    assert_allclose(load_terrain(TerrainSettings(str(path), up="y")).heights(POINTS), POINTS @ [0.3, 0.1], atol=1e-6)
