"""The practice scene, without ROS."""

import signal
import subprocess
import sys
from importlib.util import find_spec
from io import BytesIO
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from ik_node import Frame, IkError, Model, Pipeline, Settings
from ik_node.cli.main import main
from ik_node.control import Phase
from ik_node.operator.gamepad import GRIPS, A, Gamepad
from ik_node.robots.mujoco.table import table_values
from test.actor import HANDS_AHEAD, Actor
from test.headset import where
from test.network import free_port
from test.practice import RED, SETTINGS, assert_the_cube_moved, put_the_cube_on_the_mat
from test.robots import trembling

loop = pytest.importorskip("ik_node.robots.mujoco.loop")


@pytest.mark.parametrize("then", ["nothing more", "lerobot"])
@pytest.mark.slow
def test_an_operator_sees_the_cube_moves_it_and_saves_the_episode(handed, tmp_path, then):
    if (then == "lerobot") != bool(find_spec("lerobot")):
        pytest.skip("`make test-lerobot` runs the one, and `make test` the other")
    settings = SETTINGS | {"source.port": (port := free_port()), "episodes.folder": tmp_path}
    words = ["practice", "--no-browser", f"--port={free_port()}", *(f"--set={k}={v}" for k, v in settings.items())]
    with subprocess.Popen([sys.executable, "-m", "ik_node", *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert str(port) in process.stdout.readline()
            episode = put_the_cube_on_the_mat(f"http://127.0.0.1:{port}", handed, tmp_path)
        finally:
            process.send_signal(signal.SIGINT)
        assert "episode 1 saved" in process.communicate(timeout=10)[0] and process.returncode == 0
    assert episode.task == "Put the red cube on the green mat."
    if then == "lerobot":
        from lerobot.datasets.lerobot_dataset import LeRobotDataset

        assert main(["export", str(tmp_path), "--output", str(tmp_path / "set"), "--rate", "10"]) == 0
        dataset = LeRobotDataset("local/set", root=tmp_path / "set")
        first, last = dataset[0], dataset[len(dataset) - 1]
        assert_the_cube_moved(
            *(255 * each["observation.images.head"].permute(1, 2, 0).numpy() for each in (first, last))
        )
        sideways = dataset.features["objects"]["names"].index("cube.y")
        assert last["objects"][sideways] - first["objects"][sideways] > 0.1


def at_the_table(handed, **values):
    values |= {"profile": "robot", "model.xacro.hands": "true", "simulation.table": True} | table_values(handed)
    settings = Settings().updated(values)
    return loop.SimulatedSession(Pipeline(Model.load("robot", settings.model), settings))


def test_going_home_puts_the_objects_back(handed):
    session, poses = at_the_table(handed, **{"simulation.engage": False}), Actor().devices(HANDS_AHEAD)
    start = session.step(Frame(0, {})).objects["can"].position
    session.robot._data.body("can").xfrc_applied[0] = 3
    assert session.step(Frame(0.2, trembling(poses, 0.2))).objects["can"].position[0] > start[0] + 0.02
    session.robot._data.body("can").xfrc_applied[0] = 0
    session.engage(0.2, Phase.HOMING)
    results = [session.step(Frame(time, trembling(poses, time))) for time in np.arange(0.24, 4, 0.04)]
    assert results[-1].command_state == "holding: at home"
    np.testing.assert_allclose(results[-1].objects["can"].position, start)


def test_a_simulation_stops_engaging_by_itself_once_the_operator_has_buttons(handed):
    session, poses = at_the_table(handed, **{"controls.enabled": True}), Actor().devices(HANDS_AHEAD)
    times = iter(np.arange(0, 1, 0.02))

    def state_after(*down):
        for time in islice(times, 3):
            if down:
                session.read(Gamepad(buttons=tuple(button in down for button in range(11))), time)
            result = session.step(Frame(time, trembling(poses, time)))
        return result.command_state.partition(":")[0]

    presses = (), [GRIPS[1]], [GRIPS[1], A], [A]
    assert [state_after(*down) for down in presses] == ["engaged", "holding", "engaged", "holding"]


def test_a_stereo_camera_sees_a_near_thing_further_right_with_its_left_eye(handed):
    session, pictures = at_the_table(handed, **{"simulation.camera": "head", "camera.stereo": True}), []
    camera = session.look(pictures.append)
    for time in (0, 0.01):
        session.step(Frame(time, {}))
    camera.close()
    left, right = np.hsplit(np.array(Image.open(BytesIO(pictures[0].data))).astype(int), 2)
    # Eyes that are 6.4 cm apart, 0.53 m away, in a view that is 86 degrees wide.
    assert left.shape == (480, 640, 3) and where(left, RED)[0] - where(right, RED)[0] == pytest.approx(0.065, abs=0.015)


def test_a_robot_without_hands_and_an_unknown_camera_are_refused(robot, handed):
    with pytest.raises(IkError, match="a hand or a gripper"):
        table_values(robot)
    with pytest.raises(IkError, match="unknown camera 'wrist'"):
        at_the_table(handed, **{"simulation.camera": "wrist"}).look(print)
