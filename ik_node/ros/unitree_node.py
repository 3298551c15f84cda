"""The `ik_node_unitree` node: /lowstate as joint states, and our commands as /arm_sdk. It never sends /lowcmd."""

import time

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from ik_node.command.unitree.arm_sdk import RATE, ArmSdk, checksum
from ik_node.command.unitree.motors import check_variant
from ik_node.errors import IkError
from ik_node.model.model import Model
from ik_node.ros.parameters import declare_settings
from ik_node.ros.qos import NEWEST
from ik_node.ros.running import run_node


class UnitreeNode(Node):
    """Translates between ik_node's topics and a Unitree humanoid's arm SDK, at a steady rate."""

    def __init__(self) -> None:
        super().__init__("ik_node_unitree", automatically_declare_parameters_from_overrides=True)
        try:
            from unitree_hg import msg
        except ImportError:
            raise IkError("this needs the unitree_hg messages: build and source Unitree's unitree_ros2") from None
        settings, self._types = declare_settings(self), msg
        self._model = Model.load(settings.robot, settings.model)
        self._arms, self._allowed_machine = ArmSdk(self._model, settings.command), settings.unitree.mode_machine
        self._machine = -1  # the robot's `mode_machine`, once it has been checked
        self._state: bytes | None = None
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        self._commands = self.create_publisher(msg.LowCmd, "/arm_sdk", 1)
        # It comes hundreds of times a second, so only those that are used get unpacked.
        self.create_subscription(
            msg.LowState, "/lowstate", lambda data: setattr(self, "_state", data), NEWEST, raw=True
        )
        self.create_subscription(JointState, settings.command.topic, self._on_command, NEWEST)
        self.create_timer(1 / RATE, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.get_logger().info(f"adapting a {self._arms.layout.name}")

    def destroy_node(self) -> None:
        """Hands the arms back first, which takes up to four seconds."""
        self._arms.let_go()
        due = time.monotonic()
        while self._arms.has_the_arms:
            self._send()
            due += 1 / RATE
            time.sleep(max(due - time.monotonic(), 0))
        super().destroy_node()

    def _on_command(self, message: JointState) -> None:
        self._arms.command(message.name, message.position, message.velocity)

    def _tick(self) -> None:
        if self._state:
            state, self._state = deserialize_message(self._state, self._types.LowState), None
            if state.mode_machine not in (self._machine, self._allowed_machine):
                check_variant(self._model, self._arms.layout, state.mode_machine)
            self._machine = state.mode_machine
            self._arms.observe([motor.q for motor in state.motor_state])
            motors = [state.motor_state[index] for index in self._arms.modelled]
            message = JointState(
                name=[self._model.joint_names[joint] for joint in self._arms.modelled.values()],
                position=[motor.q for motor in motors],
                velocity=[motor.dq for motor in motors],
                effort=[motor.tau_est for motor in motors],
            )
            message.header.stamp = self.get_clock().now().to_msg()
            self._joint_states.publish(message)
        self._send()

    def _send(self) -> None:
        if commands := self._arms.step(1 / RATE):
            motors = [self._types.MotorCmd(**command._asdict()) for command in commands]
            crc = checksum(self._machine, commands)
            self._commands.publish(self._types.LowCmd(mode_machine=self._machine, motor_cmd=motors, crc=crc))


def main() -> int:
    return run_node(UnitreeNode)
