"""Cameras, episodes, and Unitree's hands and walking, over ROS."""

import json
import signal
from io import BytesIO
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import launch_pytest
import PIL.Image
import pytest
import yaml
from rcl_interfaces.msg import Log
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, JointState, Joy
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from ik_node import Episode, rest_configuration
from ik_node.ros.qos import LATCHED
from test.actor import HANDS_AHEAD, Actor
from test.command.unitree.robots import unitree_urdf
from test.network import free_port
from test.practice import SETTINGS, put_the_cube_on_the_mat
from test.ros.launching import including


@launch_pytest.fixture
def practice(namespace, tmp_path):
    pytest.importorskip("mujoco")
    settings = SETTINGS | {"source.port": (port := free_port()), "episodes.folder": str(tmp_path)}
    (tmp_path / "settings.yaml").write_text(yaml.safe_dump(settings))
    return including("practice", namespace=namespace, params_file=str(tmp_path / "settings.yaml"), task="Mat: 1"), port


@pytest.mark.launch(fixture=practice)
@pytest.mark.slow
def test_an_operator_sees_the_cube_moves_it_and_saves_the_episode(practice, probe, handed, tmp_path):
    probe.until(lambda: probe.count_publishers("joy") and probe.joint_states)
    assert put_the_cube_on_the_mat(f"http://127.0.0.1:{practice[1]}", handed, tmp_path).task == "Mat: 1"


def image(encoding="bgr8", shade=200):
    return Image(height=8, width=8, encoding=encoding, step=24, data=bytes([0, 0, shade]) * 64)


@pytest.mark.slow
def test_the_panel_names_a_camera_that_is_absent_or_of_an_unknown_encoding_and_then_shows_it(probe, start):
    start("ik_node_bridge", **{"source.name": "webxr", "source.port": (port := free_port()), "camera.topic": "eye"})
    probe.create_publisher(Image, "other_eye", 1)

    def get(path):
        return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{path}").read()

    def warning():
        probe.send("ik_node/prompt", String(data="idle"), LATCHED)
        return (json.loads(get("prompt"))["prompt"] or ["", "no prompt"])[1]

    probe.until(lambda: "/eye: nothing publishes it. There are images on" in warning())
    probe.until(lambda: "its encoding is 'bayer_rggb8'" in warning(), lambda: probe.send("eye", image("bayer_rggb8")))
    shades = iter(range(200, 10_000))
    probe.until(lambda: not warning(), lambda: probe.send("eye", image(shade=200 + next(shades) % 50)))
    red, green, _ = PIL.Image.open(BytesIO(get("picture"))).getpixel((4, 4))
    assert red > 190 and green < 10


@pytest.mark.slow
def test_services_record_an_episode_with_a_new_task_and_a_frozen_view_holds(probe, start, robot, tmp_path):
    settings = {"episodes.folder": tmp_path, "camera.topic": "eye", "command.waive_dead_man": True}
    process = start(robot="robot", profile="robot", **settings, **{"command.message": "joint_state"})
    states, episodes = (probe.record(String, f"ik_node/{topic}", LATCHED) for topic in ("state", "episode"))
    poses, rest = Actor().devices(HANDS_AHEAD), rest_configuration(robot).positions.tolist()
    commands = probe.record(JointState, "joint_commands")

    def act():
        probe.send_frame(poses)
        now = dict(zip(robot.joint_names, rest, strict=True))
        now |= dict(zip(commands[-1].name, commands[-1].position, strict=True)) if commands else {}
        probe.send("joint_states", JointState(name=list(now), position=list(now.values())))
        (picture := image()).header.stamp = probe.get_clock().now().to_msg()
        probe.send("eye", picture)

    assert "engage before" in probe.call(Trigger, "ik_node/episode/start", act).message
    probe.until(lambda: probe.call(Trigger, "ik_node/engage", act).success, act)
    task = Parameter("episodes.task", value="Wave.").to_parameter_msg()
    assert probe.call(SetParameters, "ik_node/set_parameters", act, parameters=[task]).results[0].successful
    for ending, said in (("discard", "discarded"), ("save", "saved")):
        probe.until(lambda: probe.call(Trigger, "ik_node/episode/start", act).success, act)
        assert probe.call(Trigger, f"ik_node/episode/{ending}", act).success
        probe.until(lambda said=said: episodes[-1].data == f"episode 1 {said}", act)
    episode = Episode(tmp_path / "episode_000001.sqlite")
    assert episode.task == "Wave." and episode.picture(episode.streams["camera.head"].values[0])[4, 4, 0] > 190

    probe.send("view_frozen", Bool(data=True), LATCHED)
    probe.until(lambda: "frozen" in probe.call(Trigger, "ik_node/engage", act).message, act)
    assert states[-1].data.startswith("holding") and probe.call(Trigger, "ik_node/episode/start", act).success
    process.send_signal(signal.SIGINT)
    assert "episode 2 was cut short: ik_node was stopped" in process.communicate(timeout=10)[1]


@launch_pytest.fixture(params=["dex3", "inspire"])
def unitree(request, namespace, tmp_path):
    messages = {name: pytest.importorskip(f"unitree_{name}.msg") for name in ("hg", "go", "api")}
    (tmp_path / "g1.urdf").write_text(unitree_urdf(hands=request.param))
    (tmp_path / "settings.yaml").write_text("source: {name: none}")
    files = {"robot": str(tmp_path / "g1.urdf"), "params_file": str(tmp_path / "settings.yaml")}
    launched = including(
        "manipulate", namespace=namespace, hardware="unitree", hands=request.param, walk="true", **files
    )
    return launched, SimpleNamespace(**messages, hands=request.param)


@pytest.mark.launch(fixture=unitree)
@pytest.mark.slow
def test_a_mock_g1_closes_its_right_hand_and_walks_until_any_hold(unitree, probe):
    (hg, go, api, hands), poses = vars(unitree[1]).values(), Actor().devices(HANDS_AHEAD)
    arms, walks = probe.record(hg.LowCmd, "/arm_sdk"), probe.record(api.Request, "/api/sport/request")
    if hands == "dex3":
        sent = {f"/lf/dex3/{side}/state": probe.record(hg.HandCmd, f"/dex3/{side}/cmd") for side in ("left", "right")}
    else:
        sent = {"/inspire/state": probe.record(go.MotorCmds, "/inspire/cmd")}
    state, pad, mock = (
        hg.LowState(mode_machine=5),
        Joy(axes=[0.0] * 6, buttons=[0] * 10 + [1]),
        SimpleNamespace(has_hands=True, lost=0),
    )
    prompts = probe.record(String, "ik_node/prompt", LATCHED)

    def fingers():
        if hands == "dex3":
            return [
                [each.q for each in commands[-1].motor_cmd] if commands else [0.0] * 7 for commands in sent.values()
            ]
        return [[each.q for each in commands[-1].cmds] if commands else [1.0] * 12 for commands in sent.values()]

    def act():
        for motor, wanted in zip(state.motor_state, arms[-1].motor_cmd if arms else (), strict=False):
            motor.q = wanted.q if wanted.kp else motor.q
        probe.send("/lowstate", state)
        is_dex3 = hands == "dex3"
        mock.lost += not mock.has_hands  # Unitree's service for the Inspire hand goes on publishing
        for topic, qs in zip(sent, fingers(), strict=True) if mock.has_hands or not is_dex3 else ():
            motors = [hg.MotorState(q=q) if is_dex3 else go.MotorState(q=q, lost=mock.lost) for q in qs]
            probe.send(topic, hg.HandState(motor_state=motors) if is_dex3 else go.MotorStates(states=motors))
        probe.send_frame(poses)
        probe.send("joy", pad)

    probe.until(lambda: probe.joint_states and probe.says("trackers") == "3 tracked", act)
    assert not any(sent.values()) and not walks
    probe.until(lambda: probe.call(Trigger, "ik_node/engage", act).success, act)
    probe.until(lambda: all(sent.values()) and "Sticks: drive" in prompts[-1].data, act)
    pad.axes[5] = -1.0
    if hands == "dex3":
        probe.until(lambda: min(fingers()[1][3:]) > 1.1, act)
        motors = sent["/lf/dex3/right/state"][-1].motor_cmd
        assert (
            max(fingers()[0]) < 0.01 and [each.mode for each in motors] == list(range(16, 23)) and motors[0].kp == 1.5
        )
    else:
        probe.until(lambda: max(fingers()[0][:4]) < 0.25, act)
        assert min(fingers()[0][6:10]) > 0.99

    pad.axes[1] = 1.0
    probe.until(lambda: walks, act)
    assert walks[0].header.identity.api_id == 7105
    assert json.loads(walks[0].parameter) == {"velocity": [0.3, 0, 0], "duration": 0.5}
    log = probe.record(Log, "/rosout")
    probe.until(lambda: any("does not answer" in each.msg and "/api/loco" in each.msg for each in log), act)
    mock.has_hands = False  # as when a cable comes out
    probe.until(lambda: "stale" in prompts[-1].data and json.loads(walks[-1].parameter)["velocity"] == [0, 0, 0], act)
