"""Publishes results."""

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from ik_node.geometry.pose import Pose
from ik_node.model.model import Model
from ik_node.result import Result
from ik_node.ros.markers import to_markers
from ik_node.ros.messages import to_transform


class Outputs:
    def __init__(self, node: Node, model: Model, world: str) -> None:
        self._tree, self._world = model.tree, world
        self._joint_states = node.create_publisher(JointState, "joint_states", 10)
        self._tf = node.create_publisher(TFMessage, "/tf", 100)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self.diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # A floating joint's six coordinates go out as a transform, which is how robot_state_publisher leaves it.
        in_urdf = {joint.name for joint in model.tree.description.joints}
        self._joints = [index for index, name in enumerate(model.joint_names) if name in in_urdf]
        self._message = JointState(name=[model.joint_names[index] for index in self._joints])

    def publish(self, result: Result, now: Time) -> None:
        message, tree = self._message, self._tree
        stamp = message.header.stamp = now.to_msg()
        message.position = result.positions[self._joints].tolist()
        message.velocity = result.velocities[self._joints].tolist()
        self._joint_states.publish(message)

        anchor = tree.anchor_link or self._world
        edges = [(Pose(), self._world, anchor), (result.base, anchor, tree.base_link)]
        for joint in tree.floating_joints:
            edges.append(
                (result.link_pose(joint.parent).inverse() @ result.link_pose(joint.child), joint.parent, joint.child)
            )
        if transforms := [to_transform(pose, parent, child, stamp) for pose, parent, child in edges if parent != child]:
            self._tf.publish(TFMessage(transforms=transforms))

    def show(self, result: Result | None) -> None:
        if result and self._markers.get_subscription_count():
            self._markers.publish(to_markers(result, self._world))
