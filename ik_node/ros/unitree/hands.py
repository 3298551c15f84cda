"""The topics of Dex3 and Inspire hands."""

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from ik_node.robots.unitree.hands import HandBus
from ik_node.ros.qos import NEWEST
from ik_node.ros.unitree.messages import messages_of

# The package, and the type and the field of its commands and of its states.
_MESSAGES = {
    "dex3": ("unitree_hg", ("HandCmd", "motor_cmd"), ("HandState", "motor_state")),
    "inspire": ("unitree_go", ("MotorCmds", "cmds"), ("MotorStates", "states")),
}


class HandTopics:
    """One bus's `cmd` and `state`. When commands end, the hand keeps its last, and so its grasp."""

    def __init__(self, node: Node, kind: str, topic: str, bus: HandBus) -> None:
        package, (command, self._command_field), (state, self._state_field) = _MESSAGES[kind]
        self._types, self._bus = messages_of(package), bus
        self._command_type, self._state_type = getattr(self._types, command), getattr(self._types, state)
        self._state: bytes | None = None
        self._commands = node.create_publisher(self._command_type, f"{topic}/cmd", 1)
        for prefix in ("", "/lf") if kind == "dex3" else ("",):  # Unitree's examples read the one or the other
            node.create_subscription(self._state_type, f"{prefix}{topic}/state", self._on_state, NEWEST, raw=True)

    def positions(self) -> dict[str, float]:
        """By joint, if the hand has spoken since the last call."""
        data, self._state = self._state, None
        motors = getattr(deserialize_message(data, self._state_type), self._state_field) if data else ()
        return self._bus.observe([motor.q for motor in motors], [getattr(motor, "lost", 0) for motor in motors])

    def send(self, command: JointState) -> None:
        """Passes on what it holds for this hand."""
        if commands := self._bus.commands(command.name, command.position):
            motors = [self._types.MotorCmd(**each._asdict()) for each in commands]
            self._commands.publish(self._command_type(**{self._command_field: motors}))

    def _on_state(self, data: bytes) -> None:
        self._state = data
