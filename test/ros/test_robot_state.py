"""What is made of a robot's own topics."""

import numpy as np
import pytest
from sensor_msgs.msg import Imu, JointState

from ik_node.ros.robot_state import RobotState


@pytest.mark.parametrize(
    ("field", "reading"),
    [("orientation", "attitude"), ("angular_velocity", "gyroscope"), ("linear_acceleration", "accelerometer")],
)
def test_an_imu_lacks_the_reading_whose_covariance_starts_with_minus_one(probe, robot, field, reading):
    state, imu = RobotState(probe, robot, [0]), Imu()
    getattr(imu, f"{field}_covariance")[0] = -1.0

    def send():
        probe.send("joint_states", JointState(name=robot.joint_names, position=[0.0] * len(robot.joint_names)))
        probe.send("imu", imu)

    probe.until(lambda: state.read() and state.read().imu_link, send)
    readings = ("attitude", "gyroscope", "accelerometer")
    assert [name for name in readings if getattr(state.read(), name) is None] == [reading]


def test_an_arm_whose_publisher_stops_does_not_make_the_legs_stale(probe, robot):
    state, names = RobotState(probe, robot, list(range(len(robot.joint_names)))), list(robot.joint_names)

    def send():
        probe.send("joint_states", JointState(name=names, position=[0.0] * len(names)))

    probe.until(state.read, send)
    first = state.read().time
    names.remove("left_elbow")
    probe.until(lambda: np.isnan(state.read().positions).any(), send)
    assert np.flatnonzero(np.isnan(state.read().positions)).tolist() == [robot.joint_index("left_elbow")]
    assert state.read().time > first


def test_a_busy_node_hears_every_publisher_of_a_burst_in_one_round(probe, robot):
    state, names = RobotState(probe, robot, [0]), list(robot.joint_names)
    probe.until(state.read, lambda: probe.send("joint_states", JointState(name=names, position=[0.0] * len(names))))
    probe.spin(0.1)
    for name in names:
        probe.send("joint_states", JointState(name=[name], position=[1.0]))
    probe.until(lambda: state.read().positions.any(), period=1e-4)
    assert state.read().positions.all()
