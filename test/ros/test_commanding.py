"""Commands over real DDS: to the simulator, to a robot that the test plays, and to ros2_control."""

import json
import time

import launch_pytest
import numpy as np
import pytest
import yaml
from ament_index_python.packages import get_packages_with_prefixes
from geometry_msgs.msg import Twist
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from ik_node.cli.main import main
from ik_node.ros.qos import LATCHED
from test.actor import HANDS_AHEAD, Actor, mix
from test.ros.launching import including

RAISED = HANDS_AHEAD | {"right_shoulder_raise": 0.6, "right_elbow": 0.6}


class Operator:
    """Raises the right arm in the two seconds after `begin`. Can let go of things."""

    def __init__(self, probe):
        self._probe, self._actor, self._began = probe, Actor(), np.inf
        self.lost, self.dead_man = (), 1
        self.states = probe.record(String, "ik_node/state", LATCHED)

    def begin(self):
        self._began = time.monotonic()

    def act(self):
        devices = self._actor.devices(mix(HANDS_AHEAD, RAISED, (time.monotonic() - self._began) / 2))
        self._probe.send_frame({name: pose for name, pose in devices.items() if name not in self.lost})
        self._probe.send("joy", Joy(buttons=[0, self.dead_man]))

    def sees(self, state):
        return lambda: self.states and state in self.states[-1].data.replace("not engaged", "")


def engage(probe, each):
    probe.until(lambda: probe.call(Trigger, "ik_node/engage", each).success, each)


@launch_pytest.fixture
def simulation(namespace, tmp_path):
    pytest.importorskip("mujoco")
    (tmp_path / "settings.yaml").write_text("command: {dead_man: 1, blend: 0.5}")
    return including("sim", namespace=namespace, performer="false", params_file=str(tmp_path / "settings.yaml"))


@pytest.mark.launch(fixture=simulation)
@pytest.mark.slow
def test_the_simulated_robot_follows_trackers_and_stands_through_holds(probe, robot):
    operator, commands = Operator(probe), probe.record(JointState, "simulator_commands")
    probe.until(operator.sees("engaged"), operator.act)
    operator.begin()
    probe.until(lambda: probe.position(robot, "right_hand")[2] > 1.2, operator.act)
    assert probe.count_publishers("joint_states") == 1  # the simulator's

    for fault, value, reason in (("lost", ("left_hand",), "left_hand tracker is lost"), ("dead_man", 0, "dead-man")):
        sound = getattr(operator, fault)
        setattr(operator, fault, value)
        probe.until(operator.sees(reason), operator.act)
        setattr(operator, fault, sound)
        probe.spin(0.8, operator.act)
        assert operator.sees("holding")() and np.ptp([each.position for each in commands[-20:]], axis=0).max() < 0.03
        engage(probe, operator.act)
    probe.call(Trigger, "ik_node/calibrate", operator.act)
    probe.until(operator.sees("calibrated"), operator.act)
    assert probe.transforms["pelvis"][1].position[2] > 0.6


@pytest.mark.launch(fixture=simulation)
@pytest.mark.slow
def test_cmd_vel_walks_the_simulated_robot_and_rviz_is_shown_its_plan(probe):
    operator, markers, twist = Operator(probe), probe.record(MarkerArray, "ik_node/markers"), Twist()
    commands = probe.record(JointState, "simulator_commands")
    twist.linear.x = 0.4

    def drawn(name):
        return [marker for marker in markers[-1].markers if marker.ns == name and marker.points] if markers else []

    def drive():
        operator.act()
        probe.send("cmd_vel", twist)

    probe.until(operator.sees("engaged"), operator.act)
    probe.until(lambda: probe.transforms["pelvis"][1].position[0] > 0.5, drive, seconds=60)
    assert all(drawn(name)[0].header.frame_id.endswith("/pelvis") for name in ("footsteps", "capture_point", "support"))
    assert max(point.x for point in drawn("footsteps")[0].points) > 0.3
    probe.until(lambda: not drawn("footsteps"), operator.act, seconds=60)  # nothing more comes on cmd_vel
    assert operator.sees("engaged")() and probe.transforms["pelvis"][1].position[2] > 0.6
    assert commands[-1].position and not commands[-1].velocity  # which a servo would add to the target's own


def test_a_robot_whose_collision_mesh_is_missing_is_not_commanded(start, robot, tmp_path):
    mesh = '<collision><geometry><mesh filename="gone.stl"/></geometry></collision></link>'
    (tmp_path / "robot.urdf").write_text(robot.tree.description.portable_xml().replace("</link>", mesh, 1))
    process = start(robot=tmp_path / "robot.urdf", profile="robot", **{"command.message": "array"})
    assert "collision mesh gone.stl was not found" in process.communicate(timeout=20)[1] and process.returncode == 1


def test_with_commands_on_the_solver_steps_between_a_slow_sources_poses(probe, start):
    start(robot="robot", profile="robot", **{"command.message": "array", "command.dead_man": 1})
    references, operator, sent = probe.record(JointState, "ik_node/reference"), Operator(probe), []
    probe.until(lambda: probe.says("trackers") == "3 tracked", operator.act)
    references.clear()
    probe.until(lambda: len(sent) == 20, lambda: sent.append(operator.act()), period=0.08)
    assert len(references) > 1.5 * len(sent)


def test_a_robot_gets_nothing_until_engaged_and_each_of_its_faults_ends_in_a_hold(probe, start, robot):
    start(
        robot="robot",
        profile="robot",
        **{"command.message": "array", "command.joints": "[arms]", "command.dead_man": 1},
    )
    names = [robot.joint_names[joint] for arm in robot.anatomy.arms for joint in arm.joints]
    operator, commands = Operator(probe), probe.record(Float64MultiArray, "joint_commands")
    own = {"speaks": True, "lag": 0.0}

    def both():
        operator.act()
        if own["speaks"]:
            positions = np.array(commands[-1].data if commands else [0.2] * len(names)) + own["lag"]
            probe.send("joint_states", JointState(name=names, position=positions.tolist()))

    assert "no joint states" in probe.call(Trigger, "ik_node/engage", operator.act).message
    probe.spin(0.5, both)
    assert not commands
    engage(probe, both)
    probe.until(lambda: commands, both)
    assert np.abs(np.array(commands[0].data) - 0.2).max() < 0.02

    for key, value, reason in (
        ("speaks", False, "stale"),
        ("lag", 0.6, "following error"),
        ("lag", np.nan, "no position"),
    ):
        sound, own[key] = own[key], value
        probe.until(operator.sees(reason), both)
        own[key] = sound
        engage(probe, both)
    probe.call(Trigger, "ik_node/reset", both)
    probe.until(lambda: "holding" in probe.says("command"), both)
    assert np.abs(np.diff([each.data for each in commands], axis=0)).max() < 0.1


def test_engage_is_refused_until_a_dead_man_is_held(probe, start, robot):
    start(robot="robot", profile="robot", **{"command.message": "array"})
    operator, buttons = Operator(probe), [0] * 11

    def both():
        probe.send_frame(Actor().devices(HANDS_AHEAD))
        probe.send("joint_states", JointState(name=robot.joint_names, position=[0.0] * len(robot.joint_names)))
        probe.send("joy", Joy(buttons=buttons))

    probe.until(lambda: probe.says("trackers") == "3 tracked", both)
    assert "dead-man" in probe.call(Trigger, "ik_node/engage", both).message
    buttons[10] = 1
    engage(probe, both)
    probe.until(operator.sees("engaged"), both)


@pytest.mark.slow
def test_a_simulated_fall_is_named_on_the_state_topic(probe, start, robot, tmp_path, capsys):
    pytest.importorskip("mujoco")
    from ik_node.robots.mujoco.mjcf import to_mjcf

    (scene := tmp_path / "slope.xml").write_text(to_mjcf(robot).replace("<option ", '<option gravity="4 0 -9" '))
    assert main(["urdf", "--json", f"--simulate={scene}"]) == 0
    parameters = json.loads(capsys.readouterr().out)["parameters"]
    (file := tmp_path / "settings.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    operator = Operator(probe)
    for node in ("ik_node", "ik_node_simulator"):
        start(node, params_file=str(file))
    probe.until(operator.sees("fallen"))


def test_commands_are_refused_under_the_avatar_profile(start):
    process = start(robot="robot", **{"command.message": "array"})
    assert "profile: robot" in process.communicate(timeout=20)[1] and process.returncode == 1


@launch_pytest.fixture(params=["array", "trajectory"])
def mock_hardware(namespace, request):
    if "joint_trajectory_controller" not in get_packages_with_prefixes():
        pytest.skip("ros2_control is not installed")
    return including("mock_hardware", namespace=namespace, message=request.param, lag="0.02")


@pytest.mark.launch(fixture=mock_hardware)
def test_ros2_control_moves_the_upper_body_and_never_the_legs(probe):
    trajectories = probe.record(JointTrajectory, "trajectory_controller/joint_trajectory")

    def angle(joint):
        return dict(zip(probe.joint_states[-1].name, probe.joint_states[-1].position, strict=True))[joint]

    probe.until(lambda: probe.joint_states and probe.says("trackers") == "3 tracked")
    probe.spin(1)  # for the controller to be activated too
    assert abs(angle("right_shoulder_roll")) < 0.05
    engage(probe, lambda: None)
    probe.until(lambda: angle("right_elbow") > 0.8)
    assert abs(angle("left_knee")) < 0.05 and probe.says("command") == "engaged"
    for message in trajectories[-1:]:
        (point,) = message.points
        assert (message.header.stamp.sec, len(point.velocities), point.time_from_start.nanosec) == (0, 0, 30_000_000)

    # A hold sends one goal again and again. A joint that lags must not be pulled back at each.
    probe.call(Trigger, "ik_node/hold")
    probe.spin(1)
    assert np.ptp([each.position for each in probe.joint_states[-50:]], axis=0).max() < 1e-6
    for message in trajectories[-1:]:
        goal = message.points[0].positions[message.joint_names.index("right_elbow")]
        assert angle("right_elbow") == pytest.approx(goal + 0.02, abs=1e-4)
