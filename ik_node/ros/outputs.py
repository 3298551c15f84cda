"""Publishes results."""

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from ik_node.config.frames import Frames
from ik_node.devices.live import avatar_sender
from ik_node.geometry.pose import Pose
from ik_node.model.commanded import TWIST2
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.ros.collision_markers import collision_markers
from ik_node.ros.markers import to_markers
from ik_node.ros.messages import to_transform, write_pose
from ik_node.ros.qos import LATCHED, NEWEST


class Outputs:
    """The solver node's publishers: joint states, TF, odometry, markers, diagnostics and the VMC stream."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        model = pipeline.model
        self._pipeline = pipeline
        self._tree = model.tree
        self._frames = Frames(pipeline.profile)
        # With a real or simulated robot, joint_states and TF are the robot's own.
        has_robot = pipeline.settings.command.is_on
        self._joint_states = node.create_publisher(JointState, "~/reference" if has_robot else "joint_states", 10)
        knows_its_place = has_robot and pipeline.settings.command.message != TWIST2 and not self._frames.has_odometry
        self._tf = None if knows_its_place else node.create_publisher(TFMessage, "/tf", 100)
        self._odometry = node.create_publisher(Odometry, "~/odometry", 10)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._collision_markers = node.create_publisher(MarkerArray, "~/collision_markers", LATCHED)
        self._show_obstacles()
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._sender = avatar_sender(model, vmc) if (vmc := pipeline.settings.output.vmc) else None
        if self._sender:
            node.create_subscription(JointState, "face", self._on_face, NEWEST)
        self._joints = model.tree.urdf_joints
        self._message = JointState(name=[model.joint_names[index] for index in self._joints])

    def publish(self, result: Outcome, now: Time) -> None:
        """Sends a step's joint states, base transform and odometry, stamped `now`."""
        message = self._message
        message.header.stamp = now.to_msg()
        message.position = result.positions[self._joints].tolist()
        message.velocity = result.velocities[self._joints].tolist()
        self._joint_states.publish(message)
        if self._tf and (edges := [edge for edge in self._edges(result) if edge[1] != edge[2]]):
            self._tf.publish(TFMessage(transforms=[to_transform(*edge, message.header.stamp) for edge in edges]))
        if self._sender:
            self._sender.send(result.solution.kinematics, result.time)
        if self._odometry.get_subscription_count():
            self._odometry.publish(self._to_odometry(result, now))

    def show(self, result: Outcome | None) -> None:
        """Sends a result's RViz markers, if anything subscribes to them."""
        if result and self._markers.get_subscription_count():
            self._markers.publish(to_markers(result, self._frames))
        if self._obstacles != self._pipeline.safeguards.clearance.obstacles:
            self._show_obstacles()

    def _show_obstacles(self) -> None:
        self._obstacles = self._pipeline.safeguards.clearance.obstacles
        self._collision_markers.publish(collision_markers(self._pipeline, self._frames))

    def _on_face(self, message: JointState) -> None:
        if self._sender:
            self._sender.face = dict(zip(message.name, message.position, strict=False))

    def _edges(self, result: Outcome) -> list[tuple[Pose, str, str]]:
        frames = self._frames
        if frames.has_odometry:  # below the base, which a simulator or a localiser may give a parent of its own
            return [(result.measured.configuration.base.inverse(), frames.base, frames.solved)]
        anchor = frames.of(self._tree.anchor_link) if self._tree.anchor_link else frames.solved
        edges = [(Pose(), frames.solved, anchor), (result.base, anchor, frames.base)]
        for joint in self._tree.floating_joints:
            pose = result.link_pose(joint.parent).inverse() @ result.link_pose(joint.child)
            edges.append((pose, frames.of(joint.parent), frames.of(joint.child)))
        return edges

    def _to_odometry(self, result: Outcome, now: Time) -> Odometry:
        message = Odometry(child_frame_id=self._frames.base)
        message.header.stamp, message.header.frame_id = now.to_msg(), self._frames.solved
        write_pose(message.pose.pose.position, message.pose.pose.orientation, result.measured.configuration.base)
        linear, angular = message.twist.twist.linear, message.twist.twist.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = result.measured.velocity[:6].tolist()
        return message
