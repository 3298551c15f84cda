"""The whole job: from an emulated headset to a simulated robot, and from our commands to a mock Unitree."""

import signal
import subprocess
from types import SimpleNamespace

import launch_pytest
import numpy as np
import pytest
from geometry_msgs.msg import Twist
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from ik_node import Pose, rest_configuration
from ik_node.robots.unitree.arm_sdk import MotorCommand, checksum
from ik_node.ros.qos import LATCHED, NEWEST
from test.actor import HANDS_AHEAD, Actor
from test.command.unitree.robots import unitree_urdf
from test.headset import headset_at
from test.network import free_port
from test.ros.launching import SHARE, including
from test.ros.test_sources import needs_rosbag


@launch_pytest.fixture
def simulated(namespace, tmp_path):
    pytest.importorskip("mujoco")
    (tmp_path / "settings.yaml").write_text(f"source: {{port: {(port := free_port())}}}\ncommand: {{blend: 0.5}}")
    files = {"params_file": str(tmp_path / "settings.yaml"), "bag": str(tmp_path / "bag")}
    return including("manipulate", namespace=namespace, record="true", **files), port


@needs_rosbag
@pytest.mark.launch(fixture=simulated)
def test_engage_reach_grasp_clutch_let_go_and_go_home(simulated, probe, handed, tmp_path):
    commands, poses = probe.record(JointState, "simulator_commands", 20_000), Actor().devices(HANDS_AHEAD)

    probe.joint_states = probe.record(JointState, "joint_states", NEWEST)  # a queue would fall behind

    def hand():
        return probe.position(handed, "right_hand")

    def curl():
        return probe.joint_states[-1].position[probe.joint_states[-1].name.index("right_index_curl")]

    def move(*shift):
        start = poses["right_hand"]
        for share in np.linspace(0, 1, 25):
            poses["right_hand"] = Pose(start.position + share * np.array(shift), start.rotation)
            headset.place(poses)
            wait(0.03)
        wait(0.6)

    def wait(seconds):
        """Of simulated time, which is slower on a busy machine."""

        def now():
            return probe.joint_states[-1].header.stamp.sec + probe.joint_states[-1].header.stamp.nanosec / 1e9

        stale = now()  # nothing is heard while the browser is talked to
        probe.until(lambda: now() > stale, period=0.005)
        end = now() + seconds
        probe.until(lambda: now() > end, period=0.005, seconds=40)

    def press(button, until):
        headset.press("right", button)
        probe.until(lambda: headset.state.startswith(until))
        headset.press("right", button, 0)

    probe.until(lambda: probe.count_publishers("joy") and probe.joint_states)
    with headset_at(f"http://127.0.0.1:{simulated[1]}") as headset:
        headset.place(poses)
        probe.until(lambda: "3 tracked" in headset.state)
        wait(1.5)  # the emulator has leapt from its own first pose, and the trackers are blended after it
        headset.press("right", "squeeze")
        press("a-button", "engaged")
        wait(3.5)

        before = hand()
        move(0, 0, 0.15)
        assert hand()[2] - before[2] == pytest.approx(0.11, abs=0.03), headset.state
        headset.press("right", "trigger")
        probe.until(lambda: curl() > 1.1)

        before = hand()
        headset.press("left", "squeeze")
        probe.until(lambda: "clutched" in headset.state)
        move(0, 0, -0.15)
        headset.press("left", "squeeze", 0)
        wait(0.6)
        assert np.linalg.norm(hand() - before) < 0.015 and headset.state.startswith("engaged\n")

        headset.press("right", "squeeze", 0)
        probe.until(lambda: "the right grip was released" in headset.state)
        headset.press("right", "trigger", 0)
        move(0, 0.1, 0)
        assert np.linalg.norm(hand() - before) < 0.015

        headset.press("right", "squeeze")
        press("b-button", "engaged, going home")
        probe.until(lambda: "at home" in headset.state, seconds=40)
    probe.until(lambda: commands[-1].header.stamp.sec >= probe.joint_states[-1].header.stamp.sec - 1)

    elbow = handed.joint_index("right_elbow")
    assert probe.joint_states[-1].position[elbow] == pytest.approx(
        rest_configuration(handed).positions[elbow], abs=0.05
    )
    assert curl() > 1.1 and probe.transforms["pelvis"][1].position[2] > 0.6
    times = np.array([each.header.stamp.sec + each.header.stamp.nanosec / 1e9 for each in commands])
    changes, joints = (
        np.abs(np.diff([each.position for each in commands], axis=0)),
        list(map(handed.joint_index, commands[0].name)),
    )
    assert (changes <= np.diff(times)[:, None] * handed.limits.speed[joints] + 1e-9).all()
    arms = ["elbow" in name or "shoulder" in name for name in commands[0].name]
    speeds = changes[:, arms].max(1) / np.maximum(np.diff(times), 1e-9)
    assert speeds.max() <= 3.0, times[speeds.argmax()] - times[0]  # rad/s, where a jump would take the limit of 10
    assert sum(file.stat().st_size for file in (tmp_path / "bag").glob("*.mcap")) > 10**6


@launch_pytest.fixture
def walking(namespace, tmp_path):
    pytest.importorskip("mujoco")
    (tmp_path / "settings.yaml").write_text("source: {name: none}")
    return including("manipulate", namespace=namespace, walk="true", params_file=str(tmp_path / "settings.yaml"))


@pytest.mark.launch(fixture=walking)
@pytest.mark.slow
def test_a_simulated_robot_is_set_up_to_walk_when_asked(walking, probe):
    probe.until(lambda: probe.count_subscribers("cmd_vel"), seconds=60)


def test_walking_is_refused_where_it_would_not_be_used():
    words = "manipulate.launch.py", "hardware:=own"
    run = subprocess.run(
        ["ros2", "launch", "ik_node", *words, "walk:=true"], capture_output=True, text=True, timeout=60
    )
    assert run.returncode != 0 and "walk:=" in run.stdout + run.stderr


def test_a_pedal_engages_and_hands_have_topics_of_their_own(probe, start, handed):
    hands = {"command.hands.right.message": "array", "model.xacro.hands": "'true'", "command.message": "joint_state"}
    start(robot="robot", profile="robot", params_file=SHARE / "config/pedals.yaml", **hands)
    arms, fingers = probe.record(JointState, "joint_commands"), probe.record(Float64MultiArray, "right_hand_commands")
    states, pedals, poses = probe.record(String, "ik_node/state", LATCHED), [0, 0, 0], Actor().devices(HANDS_AHEAD)

    def act():
        probe.send_frame(poses)
        probe.send("joy", Joy(buttons=pedals))
        probe.send(
            "joint_states", JointState(name=handed.joint_names, position=rest_configuration(handed).positions.tolist())
        )

    probe.until(lambda: probe.says("trackers") == "3 tracked", act)
    pedals[0] = 1
    probe.until(lambda: arms and fingers, act)
    pedals[0] = 0
    probe.until(lambda: "dead-man" in states[-1].data, act)
    assert len(fingers[0].data) == 7 and not any("index" in name for name in arms[0].name)


@launch_pytest.fixture
def unitree(namespace, tmp_path):
    messages = pytest.importorskip("unitree_hg.msg", reason="Unitree's unitree_hg messages are not installed")
    (tmp_path / "g1.urdf").write_text(unitree_urdf())
    (tmp_path / "settings.yaml").write_text("source: {name: none}")
    files = {"robot": str(tmp_path / "g1.urdf"), "params_file": str(tmp_path / "settings.yaml")}
    return including("manipulate", namespace=namespace, hardware="unitree", **files), messages


@pytest.mark.launch(fixture=unitree)
@pytest.mark.slow
def test_a_mock_g1_gets_its_arms_driven_and_is_walked_and_never_sent_lowcmd(unitree, probe):
    state, sent = unitree[1].LowState(mode_machine=5), probe.record(unitree[1].LowCmd, "/arm_sdk")
    velocities, poses, pad = probe.record(Twist, "cmd_vel"), Actor().devices(HANDS_AHEAD), SimpleNamespace(forward=0.0)
    state.motor_state[16].q, state.motor_state[23].q, state.motor_state[3].q = 0.25, 0.25, 0.5

    def act():
        for command in sent[-1:]:
            for motor, wanted in zip(state.motor_state, command.motor_cmd, strict=True):
                motor.q += (wanted.q - motor.q) * command.motor_cmd[29].q * (wanted.kp > 0)
        probe.send("/lowstate", state)
        probe.send_frame(poses)
        probe.send("joy", Joy(axes=[0.0, pad.forward], buttons=[0] * 10 + [1]))

    probe.until(lambda: probe.joint_states and probe.says("trackers") == "3 tracked", act)
    assert probe.joint_states[-1].position[probe.joint_states[-1].name.index("left_knee_joint")] == 0.5 and not sent
    probe.until(lambda: probe.call(Trigger, "ik_node/engage", act).success, act)
    probe.until(lambda: state.motor_state[18].q > 1.0 and sent[-1].motor_cmd[29].q == 1, act)
    pad.forward = 1.0
    probe.until(lambda: velocities and velocities[-1].linear.x > 0.29, act)
    state.motor_state[25].temperature = [60, 130]
    probe.until(lambda: velocities[-1].linear.x == 0, act)
    assert probe.call(Trigger, "ik_node/engage", act).message == "the right_elbow motor is too hot"

    last = sent[-1]
    motors = [MotorCommand(each.mode, each.q, each.dq, each.tau, each.kp, each.kd) for each in last.motor_cmd]
    assert last.crc == checksum(5, motors) and last.mode_machine == 5 and motors[29].q == 1 and motors[18].tau > 0.1
    assert sent[0].motor_cmd[29].q < 0.1 and sent[0].motor_cmd[16].q == pytest.approx(0.25, abs=0.01)
    assert [each.q for each in motors[12:15]] == [0, 0, 0]  # the waist is held
    assert probe.count_publishers("/lowcmd") == 0 and not any(each.kp for each in motors[:12])


@pytest.mark.parametrize("way_out", [signal.SIGTERM, signal.SIGHUP, "an error"])
@pytest.mark.slow
def test_the_adapter_gives_the_arms_back_gently_on_every_way_out(probe, start, tmp_path, way_out):
    messages = pytest.importorskip("unitree_hg.msg")
    (tmp_path / "g1.urdf").write_text(unitree_urdf())
    process, sent = start("ik_node_unitree", robot=tmp_path / "g1.urdf"), probe.record(messages.LowCmd, "/arm_sdk")

    def act(mode_machine=5):
        probe.send("/lowstate", messages.LowState(mode_machine=mode_machine))
        probe.send("joint_commands", JointState(name=["left_elbow_joint"], position=[0.5]))

    probe.until(lambda: sent and sent[-1].motor_cmd[29].q > 0.1, act)
    if way_out == "an error":
        probe.until(lambda: process.poll() is not None, lambda: act(mode_machine=4))
        assert "23 joints" in process.communicate()[1]
    else:
        process.send_signal(way_out)
    probe.until(lambda: sent[-1].motor_cmd[29].q == 0 and process.poll() == (way_out == "an error"))
    assert np.diff([each.motor_cmd[29].q for each in sent]).min() > -0.05
