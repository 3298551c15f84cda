"""A node that stands where a user's own would."""

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from ik_node import Configuration, Pose
from ik_node.geometry.messages import from_parts
from ik_node.ros.messages import to_transform, write_pose


class Probe(Node):
    def __init__(self, namespace):
        super().__init__("probe", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self._outlets, self.transforms, self.diagnostics = {}, {}, {}
        self.joint_states = self.record(JointState, "joint_states")
        self.create_subscription(TFMessage, "/tf", self._on_tf, 100)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)

    def close(self):
        self._executor.shutdown()
        self.destroy_node()

    def record(self, kind, topic, qos=1000):
        messages = []
        self.create_subscription(kind, topic, messages.append, qos)
        return messages

    def until(self, condition, each=lambda: None, period=0.02, seconds=20):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out; diagnostics: {self.diagnostics}"
            each()
            self.spin(period)

    def spin(self, seconds, each=None, period=0.02):
        end = time.monotonic() + seconds
        if each:
            self.until(lambda: time.monotonic() > end, each, period, seconds + 1)
        while time.monotonic() < end:
            self._executor.spin_once(0.002)  # always the same, or rclpy starts over and starves the last in line

    def send(self, topic, message, qos=qos_profile_sensor_data):
        """Best effort by default. The first message waits for a subscriber."""
        if topic not in self._outlets:
            self._outlets[topic] = self.create_publisher(type(message), topic, qos)
            self.until(self._outlets[topic].get_subscription_count)
            self.spin(0.2)  # for the other side to learn of us too
        self._outlets[topic].publish(message)

    def send_pose(self, topic, pose, frame=""):
        message = PoseStamped()
        message.header.frame_id = frame
        write_pose(message.pose.position, message.pose.orientation, pose)
        self.send(topic, message)

    def send_frame(self, poses, stamp=None):
        stamp = stamp or JointState().header.stamp
        self.send(
            "trackers", TFMessage(transforms=[to_transform(pose, "world", name, stamp) for name, pose in poses.items()])
        )

    def call(self, kind, service, each=lambda: None, **fields):
        client = self.create_client(kind, service)
        self.until(client.service_is_ready, each)
        self.spin(0.1, each)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done, each)
        self.destroy_client(client)
        return future.result()

    def position(self, model, link):
        """Of a link, from the published joints and base. NaN until both have come."""
        if not self.joint_states or model.tree.base_link not in self.transforms:
            return np.full(3, np.nan)
        joints = dict(zip(self.joint_states[-1].name, self.joint_states[-1].position, strict=True))
        positions = np.array([joints[name] for name in model.joint_names])
        base = self.transforms[model.tree.base_link][1]
        return model.kinematics(Configuration.of(base, positions)).pose(model.site(link)).position

    def is_at(self, model, link, position, within=0.002):
        position = position.position if isinstance(position, Pose) else position
        return lambda: np.linalg.norm(self.position(model, link) - position) < within

    def _on_tf(self, message):
        for each in message.transforms:
            pose = from_parts(each.transform.translation, each.transform.rotation)
            child = each.child_frame_id.removeprefix(self.get_namespace()[1:] + "/")  # a simulated robot's prefix
            self.transforms[child] = each.header.frame_id, pose, each.header.stamp

    def _on_diagnostics(self, message):
        for status in message.status:
            if status.name.startswith(self.get_namespace() + "/"):
                self.diagnostics[status.name.split(": ")[1]] = {"message": status.message} | {
                    p.key: p.value for p in status.values
                }

    def says(self, section, key="message"):
        return self.diagnostics.get(section, {}).get(key, "")
