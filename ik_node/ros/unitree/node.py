"""The `ik_node_unitree` node: /lowstate as joint states, and our commands as /arm_sdk. It never sends /lowcmd."""

import time

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ik_node.model.model import Model
from ik_node.robots.unitree.arm_sdk import RATE, ArmSdk, checksum
from ik_node.robots.unitree.hands import hand_buses
from ik_node.robots.unitree.heat import HeatWatch
from ik_node.robots.unitree.motors import check_variant
from ik_node.ros.parameters import declare_settings
from ik_node.ros.qos import LATCHED, NEWEST
from ik_node.ros.running import run_node
from ik_node.ros.unitree.hands import HandTopics
from ik_node.ros.unitree.messages import messages_of
from ik_node.ros.unitree.walking import WalkTopics


class UnitreeNode(Node):
    """Translates between ik_node's topics and a Unitree humanoid's arms, hands and walking, at a steady rate."""

    def __init__(self) -> None:
        super().__init__("ik_node_unitree", automatically_declare_parameters_from_overrides=True)
        msg = self._types = messages_of("unitree_hg")
        settings = declare_settings(self)
        self._model = Model.load(settings.robot, settings.model)
        self._arms, self._allowed_machine = ArmSdk(self._model, settings.command), settings.unitree.mode_machine
        self._machine = -1  # the robot's `mode_machine`, once it has been checked
        self._state: bytes | None = None
        self._for_hands: JointState | None = None
        buses = hand_buses(self._model, kind := settings.unitree.hands)
        self._hands = [HandTopics(self, kind, topic, bus) for topic, bus in buses.items()]
        self._walking = WalkTopics(self, self._arms.layout.name, settings.controls) if settings.unitree.walk else None
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        self._heat = HeatWatch(self._arms.layout)
        self._faults = self.create_publisher(String, "robot_fault", LATCHED)
        self._fault: str | None = None
        self._commands = self.create_publisher(msg.LowCmd, "/arm_sdk", 1)
        # It comes hundreds of times a second, so only those that are used get unpacked.
        self.create_subscription(
            msg.LowState, "/lowstate", lambda data: setattr(self, "_state", data), NEWEST, raw=True
        )
        self.create_subscription(JointState, settings.command.topic, self._on_command, NEWEST)
        self.create_timer(1 / RATE, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.get_logger().info(f"adapting a {self._arms.layout.name}")

    def destroy_node(self) -> None:
        """Stops any walk, and hands the arms back, which takes up to four seconds."""
        if self._walking:
            self._walking.stop()
        self._arms.let_go()
        due = time.monotonic()
        while self._arms.has_the_arms:
            self._send()
            due += 1 / RATE
            time.sleep(max(due - time.monotonic(), 0))
        super().destroy_node()

    def _on_command(self, message: JointState) -> None:
        self._arms.command(message.name, message.position, message.velocity)
        self._for_hands = message

    def _tick(self) -> None:
        if self._state:
            state, self._state = deserialize_message(self._state, self._types.LowState), None
            if state.mode_machine not in (self._machine, self._allowed_machine):
                check_variant(self._model, self._arms.layout, state.mode_machine)
            self._machine = state.mode_machine
            self._arms.observe([motor.q for motor in state.motor_state])
            self._heat.observe([motor.temperature for motor in state.motor_state])
            if self._heat.fault != self._fault:
                self._fault = self._heat.fault
                self._faults.publish(String(data=self._fault))
            motors = [state.motor_state[index] for index in self._arms.modelled]
            message = JointState(
                name=[self._model.joint_names[joint] for joint in self._arms.modelled.values()],
                position=[motor.q for motor in motors],
                velocity=[motor.dq for motor in motors],
                effort=[motor.tau_est for motor in motors],
            )
            self._publish(message)
        command, self._for_hands = self._for_hands, None
        for hand in self._hands:
            if positions := hand.positions():
                self._publish(JointState(name=list(positions), position=list(positions.values())))
            if command:
                hand.send(command)
        self._send()

    def _publish(self, message: JointState) -> None:
        message.header.stamp = self.get_clock().now().to_msg()
        self._joint_states.publish(message)

    def _send(self) -> None:
        if self._walking:
            self._walking.send()
        if commands := self._arms.step(1 / RATE):
            motors = [self._types.MotorCmd(**command._asdict()) for command in commands]
            crc = checksum(self._machine, commands)
            self._commands.publish(self._types.LowCmd(mode_machine=self._machine, motor_cmd=motors, crc=crc))


def main() -> int:
    return run_node(UnitreeNode)
