import re
import runpy
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from ik_node import Frame, Performer, Pose
from ik_node.cli.main import main
from test.actor import STANDING
from test.figures import write_puppet
from test.skeletons import write_bvh
from test.tables import write_table
from test.urdfs import joint, urdf
from test.viewer.pages import viewer_of, window_of

pytestmark = pytest.mark.xdist_group("viewer")


def test_the_demo_plays_before_it_is_solved_and_slows_pauses_and_scrubs():
    with window_of() as player:
        player.advance(0)
        assert player.facts["Beside it"] == "robot" and len(player.clip.moments) < player.clip.count / 2
        while len(player.clip.moments) < 40:
            player.advance(0)
        player.advance(0.205)
        assert player.frame.value == 12
        player.speed.value = "0.25x"
        player.advance(0.2)
        assert player.frame.value == 15
        player.playing.value, player.frame.value = False, 30
        player.advance(0.2)
        player.advance(0.2)
        assert player.frame.value == 30 and "0.50 s" in player.readout.content
        while len(player.clip.moments) < 600:
            player.clip.solve_for(1)
    robot = [moment.beside for moment in player.clip.moments[:600]]
    bases = np.array([result.base.position for result in robot])
    assert max((each.link_pose("right_hand").position - each.base.position)[0] for each in robot[:240]) > 0.35
    assert np.ptp(bases[:, 2]) > 0.25 and bases[-1, 0] > 0.6  # in its first ten seconds


def test_a_links_name_stays_text_on_the_page(tmp_path):
    (tmp_path / "<b>.urdf").write_text(urdf(joint("hinge", "base", "&lt;script&gt;")))
    write_table(tmp_path / "<i>.csv", [Frame(n / 60, {"link:<script>": Pose()}) for n in range(3)])
    with window_of("--robot", tmp_path / "<b>.urdf", "--input", tmp_path / "<i>.csv") as player:
        player.advance(0)
        assert "link:&lt;script&gt;" in player.readout.content and "&lt;i&gt;.csv" in player._heading.content


@pytest.mark.parametrize("other", ["--simulate", "--input=take.csv", "--source=vmc", "--beside=robot"])
def test_posing_refuses_what_it_would_ignore(other, capsys):
    assert main(["view", "--pose", other]) == 1
    assert f"give --pose or {other.partition('=')[0]}, not both" in capsys.readouterr().err


def test_a_recording_is_trimmed_as_solve_trims_it(tmp_path):
    source = write_table(tmp_path / "a.csv", [Performer().frame(index / 10) for index in range(10)])
    with window_of("--input", source, "--set=output.start=0.3", "--set=output.end=0.5") as player:
        assert player.clip.count == 3
        player.clip.solve_for(30)
        assert [moment.result.time for moment in player.clip.moments] == pytest.approx([0.3, 0.4, 0.5])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set=scene.terrain=stairs.obj"], "leave out scene.*"),
        (["--set=output.solve=whole"], "which are for `ik-node solve`"),
        (["--source=vmc", "--set=output.end=1"], "a live source cannot be trimmed"),
    ],
)
def test_a_setting_that_the_viewer_cannot_honour_is_refused(options, cause, capsys):
    assert main(["view", *options]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_page_explains_a_recording_and_keeps_its_body_in_view(tmp_path, browser):
    def frame(index):
        poses = {
            name: Pose(np.array([0, index / 30, 0])) @ pose
            for name, pose in Performer().frame(2.4 + index / 600).poses.items()
        }
        return Frame(index / 60, poses | ({"left_hand": None} if 20 < index < 70 else {}))

    write_table(tmp_path / "stroll.csv", list(map(frame, range(120))))
    with viewer_of("--robot", "robot", "--input", tmp_path / "stroll.csv") as viewer:
        window, box = viewer.window, viewer.page.locator("input[inputmode]")
        viewer.until(lambda: window.clip.is_solved and "a target that is met" in viewer.text)
        assert all(words in viewer.text for words in ("robot: 31 joints", "stroll.csv", "Following", "right hand"))
        assert "pelvis" not in viewer.text and "compromise" not in viewer.text
        viewer.type(box, "60")
        viewer.says("its tracker is lost")
        viewer.type(box, "119")
        viewer.until(lambda: "At 1.98 s" in viewer.text and "is lost" not in viewer.text)
        pelvis = window.clip.moments[-1].result.base.position
        viewer.until(lambda: pelvis[1] > 2.5 and 150 < viewer.pixel_of(pelvis)[0] < 330)
        beside, operator = pelvis + np.array([0, -1, 0]), window.server.scene.get_handle_by_name("/world/operator")
        viewer.switch("Operator")
        viewer.until(lambda: len(operator.points))
        assert (
            np.linalg.norm(operator.points[0, 0, :2] - beside[:2]) < 0.2 and 1.5 < operator.points[..., 2].max() < 1.9
        )
        viewer.type(box, "-2000")
        viewer.until(lambda: "At 0.00 s" in viewer.text and window.frame.value == 0)


@pytest.mark.slow
def test_two_bodies_that_walk_apart_stay_in_a_small_window_whose_timeline_takes_a_slow_mouse(tmp_path, browser):
    def frame(index):
        away = Pose(np.array([0, -max(index - 100, 0) / 20, 0]))
        poses = {name: away @ pose for name, pose in Performer().frame(index / 6000).poses.items()}
        too_high = away @ Pose(np.array([0, 0.3, 2.4]))
        return Frame(index / 60, poses | {"link:left_hand": too_high if index >= 150 else None})

    def is_in_view(moment):
        width, height = viewer.page.evaluate("(({clientWidth: w, clientHeight: h}) => [w, h])(__viserMutable.canvas)")
        links = "head", "left_hand", "right_hand", "left_foot", "right_foot"
        places = zip(moment, (0, np.array(window._figures[1].node.position)), strict=True)
        points = [result.link_pose(link).position + place for result, place in places for link in links]
        return all(10 < x < width - 10 and 10 < y < height - 10 for x, y in map(viewer.pixel_of, points))

    write_table(tmp_path / "leap.csv", list(map(frame, range(201))))
    with viewer_of("--input", tmp_path / "leap.csv", "--beside=robot", size=(860, 600)) as viewer:
        window, box = viewer.window, viewer.page.locator("input[inputmode]")
        viewer.until(lambda: window.clip.is_solved and "Bad frames in" in viewer.text)
        viewer.until(lambda: is_in_view(window.clip.moments[0]))
        window.speed.value = "0.1x"
        viewer.mouse(viewer.on_timeline(0.4))
        viewer.until(lambda: 79 <= window.frame.value <= 82)
        assert window.playing.value
        viewer.mouse(viewer.on_timeline(0.9))
        viewer.until(lambda: not window.playing.value and box.input_value() == "180" and "Bad frame: " in viewer.text)
        viewer.until(lambda: is_in_view(window.clip.moments[180]))
        viewer.mouse(*map(viewer.on_timeline, (0.3, 0.2, 0.1)))
        viewer.until(lambda: box.input_value() == "20")


@pytest.mark.slow
def test_a_batch_is_reviewed_worst_first_and_its_timeline_leads_to_bad_frames(tmp_path, browser):
    (tmp_path / "in").mkdir()
    write_bvh(tmp_path / "in/calm.bvh", [STANDING] * 5)
    write_bvh(tmp_path / "in/slide.bvh", [STANDING | {"x": 0.02 * n + 0.5 * (n > 40)} for n in range(60)])
    assert (
        main(["solve", "--input", str(tmp_path / "in"), "--output", str(tmp_path / "out"), "--format=npz", "--jobs=1"])
        == 0
    )
    (tmp_path / "out/cut.npz").write_bytes((tmp_path / "out/calm.npz").read_bytes()[:500])
    with viewer_of("--input", tmp_path / "out") as viewer:
        viewer.until(lambda: viewer.window.clip.is_solved and "Bad frames in" in viewer.text)
        assert viewer.window.clip.count == 60 and "Playing a solved motion" in viewer.text
        assert "a link is from where its last motion led" in viewer.window.clip.fault(41)
        viewer.press("Next")
        viewer.says("Bad frame: ")
        viewer.mouse(viewer.on_timeline(0.004))
        viewer.until(lambda: "At 0.00 s" in viewer.text and "Bad frame: " not in viewer.text)
        viewer.mouse(viewer.on_timeline(41 / 59))
        viewer.says("Bad frame: ")
        assert "the first 1 cannot be played" in viewer.text
        viewer.window._choice.value = "damaged: cut.npz"
        viewer.until(lambda: "is cut short" in viewer.text and "Bad frame" not in viewer.text)
        viewer.window._choice.value = "calm.npz"
        viewer.says("No bad frames")


def test_a_missed_target_is_one_band_and_its_batch_says_so_though_the_stored_motion_is_sound(tmp_path):
    def frame(index):
        beyond = 0.14 * (20 <= index < 32)  # along the one joint's axis, where it cannot go
        return Frame(index / 60, {"link:tip": Pose(np.array([0, 0, 0.3 + beyond]))})

    def shown(player):
        player.advance(0)
        while not player.clip.is_solved:
            player.advance(0)
        player._jump(is_forward=True)
        player.advance(0)
        return player.readout.content

    (robot := tmp_path / "hinge.urdf").write_text(urdf(joint("hinge", "base", "tip", xyz="0 0 0.3")))
    (inputs := tmp_path / "in").mkdir()
    write_table(inputs / "reach.csv", list(map(frame, range(60))))
    write_table(inputs / "short.csv", [Frame(n / 60, {"link:tip": Pose(np.array([0, 0, 0.35]))}) for n in range(9)])
    (inputs / "notes.bvh").write_text("not a capture")
    with window_of("--robot", robot, "--input", inputs / "reach.csv") as player:
        assert "Bad frame: 140 mm from its target: link:tip" in shown(player)
        assert [(run.first, run.last) for run in player.clip.bad_runs] == [(20, 31)]
        (width,) = re.findall(r"data-frame='20'[^>]*width: ([\d.]+)%", player._timeline._html.content)
        assert float(width) == pytest.approx(20, abs=2)
    main(["solve", f"--robot={robot}", f"--input={inputs}", f"--output={tmp_path / 'out'}", "--jobs=1"])
    with window_of("--robot", robot, "--input", tmp_path / "out") as player:
        assert all(words in shown(player) for words in ("in the batch: 140 mm from", "Bad frame: 140 mm from"))
        assert 20 <= player.frame.value < 32
        player._choice.value = "short.csv"
        assert "50 mm" in shown(player) and "No bad frames" not in player._timeline._html.content
        player._choice.value = f"failed: {inputs / 'notes.bvh'}"
        player.advance(0)
        assert "notes.bvh" in player.readout.content and "Cannot play" in player._heading.content


@pytest.mark.slow
def test_a_grey_link_is_that_grey_and_a_mark_shows_through_it(tmp_path, browser):
    grey = '<material name="m"><color rgba=".7 .7 .7 1"/></material>'
    box = f'<visual><geometry><box size=".5 .5 .5"/></geometry>{grey}</visual>'
    (tmp_path / "box.urdf").write_text(
        urdf(joint("hinge", "base", "tip", xyz="0 0 0.3")).replace('<link name="tip">', f'<link name="tip">{box}')
    )
    write_table(tmp_path / "still.csv", [Frame(n / 60, {"link:tip": Pose(np.array([0, 0, 0.3]))}) for n in range(3)])
    with viewer_of("--robot", tmp_path / "box.urdf", "--input", tmp_path / "still.csv") as viewer:
        viewer.until(lambda: (colour := viewer.colour_at([0, 0, 0.3]))[1] > colour[0] + 60)
        viewer.until(lambda: np.abs(viewer.colour_at([0.25, 0.1, 0.2]) - 0.7 * 255).max() < 25)


@pytest.mark.slow
def test_a_vrm_whose_mesh_hangs_on_a_bone_is_shown_in_its_texture(tmp_path, browser):
    write_table(tmp_path / "still.csv", list(islice(Performer(), 3)))
    with viewer_of("--robot", write_puppet(tmp_path / "me.vrm"), "--input", tmp_path / "still.csv") as viewer:
        pose = viewer.window.clip.moments[0].result.base
        viewer.until(lambda: viewer.colour_at(pose.apply(np.array([0, 0, 0.35]))) @ [1, -1, -1] > 80)  # red above
        assert viewer.colour_at(pose.apply(np.array([0, 0.09, -0.55]))) @ [-1, -1, 1] > 80  # and blue below


def test_an_example_can_be_watched(monkeypatch):
    windows, folder = [], Path(__file__).parents[2] / "examples"
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr("sys.argv", ["example", "--view"])
    monkeypatch.setattr(pytest.importorskip("ik_node.viewer.window").Window, "run", lambda self: windows.append(self))
    runpy.run_path(str(next(folder.glob("04_*.py"))), run_name="__main__")
    windows[0].advance(0.1)
    windows[0].server.stop()
    assert "rig:" in windows[0].readout.content
