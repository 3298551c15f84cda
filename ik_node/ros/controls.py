"""The operator's topics and services: buttons in, a prompt and a velocity out."""

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, String

from ik_node.ros.joy import from_joy
from ik_node.ros.qos import LATCHED, NEWEST, subscribe_to_all
from ik_node.ros.services import add_trigger, seconds
from ik_node.session import Session
from ik_node.teleop.prompt import prompt_for

_PROMPT_PERIOD = 0.1  # seconds


class Controls:
    """`joy`, `robot_fault` and `~/calibrate` in, and `~/prompt` out. `cmd_vel` is in if we walk, and else out."""

    def __init__(self, node: Node, session: Session) -> None:
        model, settings = session.pipeline.model, session.pipeline.settings
        self._node = node
        self._session = session
        self._settings = settings.controls
        self._calibration = session.t_pose.state
        self._base = settings.node.frame_prefix + model.tree.base_link
        self._prompts = node.create_publisher(String, "~/prompt", LATCHED)
        self._velocities = None
        add_trigger(node, "~/calibrate", session.calibrate)
        twist = TwistStamped if settings.controls.stamped else Twist
        if settings.command.is_on and settings.controls.enabled and not model.floating:
            self._velocities = node.create_publisher(twist, "cmd_vel", 1)
        if session.pipeline.profile.legs.are_driven:
            node.create_subscription(twist, "cmd_vel", self._on_velocity, NEWEST)
        if settings.controls.enabled or (settings.command.is_on and settings.command.needs_dead_man):
            subscribe_to_all(node, Joy, "joy", self._on_joy)
            session.hears_pedals = True
        if settings.command.is_on:
            node.create_subscription(String, "robot_fault", lambda message: session.report_fault(message.data), LATCHED)
        if settings.command.is_on and settings.camera.topic:
            node.create_subscription(Bool, "view_frozen", lambda message: session.see(message.data), LATCHED)
        node.create_timer(_PROMPT_PERIOD, self._publish_prompt, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def publish(self) -> None:
        """Publishes the base's velocity, and logs how a calibration goes. Call it at a steady rate."""
        if self._velocities and (velocity := self._session.velocity(seconds(self._node))):
            message = TwistStamped()
            message.header.stamp, message.header.frame_id = self._node.get_clock().now().to_msg(), self._base
            message.twist.linear.x, message.twist.linear.y, message.twist.angular.z = velocity
            self._velocities.publish(message if self._settings.stamped else message.twist)
        if (state := self._session.t_pose.state) != self._calibration:
            self._calibration = state
            if state.startswith("waiting"):  # its reason changes with every move
                self._node.get_logger().info(state, throttle_duration_sec=2)
            else:
                self._node.get_logger().info(f"calibration: {state}")

    def _publish_prompt(self) -> None:
        """Again and again, so that a headset can tell when this node has stalled."""
        if self._velocities:
            self._session.can_drive = self._velocities.get_subscription_count() > 0
        self._prompts.publish(String(data=prompt_for(self._session)))

    def _on_velocity(self, message: Twist | TwistStamped) -> None:
        twist = message.twist if self._settings.stamped else message
        self._session.drive((twist.linear.x, twist.linear.y, twist.angular.z), seconds(self._node))

    def _on_joy(self, messages: list[Joy]) -> None:
        for message in messages:
            self._session.read(from_joy(message), seconds(self._node))
