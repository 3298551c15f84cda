"""Writes a ROS 2 bag as one file. It has the URDF and every link's transform, so RViz needs nothing else."""

from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Configuration
from ik_node.trajectory.trajectory import Trajectory

_START = 10**9  # nanoseconds; a stamp of zero means "the newest" to TF
_NEVER = QosTime(0, 0)
_KEEP_LAST = QosHistory.KEEP_LAST, 1, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL
_LATCHED = Qos(*_KEEP_LAST, _NEVER, _NEVER, QosLiveliness.AUTOMATIC, _NEVER, False)


def write_bag(path: Path, motion: Trajectory, joints: list[int], world: str) -> None:
    """Writes `/joint_states` and TF under the frame `world`. `path` must be in a scratch folder."""
    model, tree = motion.model, motion.model.tree
    storage = StoragePlugin.MCAP if path.suffix.lower() == ".mcap" else StoragePlugin.SQLITE3
    kinematics, folder = model.kinematics(model.neutral()), path.parent / "bag"
    joints = [joint for joint in joints if joint in tree.urdf_joints]
    names = [model.joint_names[joint] for joint in joints]
    (velocities,) = motion.derived(lambda piece: {"velocities": piece.velocities[:, joints]}).values()

    def edges(is_fixed: bool) -> list[tuple[Pose, str, str]]:
        chosen = [joint for joint in tree.description.joints if (joint.kind == "fixed") == is_fixed]
        poses = {link: kinematics.pose(tree.site(link)) for joint in chosen for link in (joint.parent, joint.child)}
        return [(poses[joint.parent].inverse() @ poses[joint.child], joint.parent, joint.child) for joint in chosen]

    with Writer(folder, version=8, storage_plugin=storage) as writer:  # the newest version that Humble reads
        bag, root = _Bag(writer), tree.description.root
        bag.write("/robot_description", bag.new("std_msgs/msg/String", tree.description.portable_xml()), latched=True)
        bag.write("/tf_static", bag.transforms(edges(is_fixed=True)), latched=True)
        for time, q, velocity in zip(motion.times, motion.q, velocities, strict=True):
            bag.now = _START + round(time * 1e9)
            kinematics.update(Configuration(q))
            state = names, kinematics.configuration.positions[joints], velocity, np.empty(0)
            bag.write("/joint_states", bag.new("sensor_msgs/msg/JointState", bag.header(""), *state))
            placing = [(kinematics.pose(tree.site(root)), world, root)] if root != world else []
            bag.write("/tf", bag.transforms(placing + edges(is_fixed=False)))
    next(folder.glob(f"*{path.suffix.lower()}")).replace(path)


def is_our_bag(path: Path) -> bool:
    """Whether `write_bag` wrote it: by its topics, and by a start that no recorder's clock gives."""
    with Reader(path) as reader:
        topics = {connection.topic for connection in reader.connections}
        return topics == {"/robot_description", "/tf_static", "/joint_states", "/tf"} and reader.start_time == _START


class _Bag:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._store = get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[str, Any] = {}
        self.now = _START

    def new(self, kind: str, *fields: Any) -> Any:
        return self._store.types[kind](*fields)

    def header(self, frame: str) -> Any:
        return self.new("std_msgs/msg/Header", self.new("builtin_interfaces/msg/Time", *divmod(self.now, 10**9)), frame)

    def transforms(self, edges: list[tuple[Pose, str, str]]) -> Any:
        stamped = []
        for pose, parent, child in edges:
            values = pose.values()
            translation = self.new("geometry_msgs/msg/Vector3", *values[:3])
            rotation = self.new("geometry_msgs/msg/Quaternion", *values[3:])
            transform = self.new("geometry_msgs/msg/Transform", translation, rotation)
            stamped.append(self.new("geometry_msgs/msg/TransformStamped", self.header(parent), child, transform))
        return self.new("tf2_msgs/msg/TFMessage", stamped)

    def write(self, topic: str, message: Any, latched: bool = False) -> None:
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._store, offered_qos_profiles=[_LATCHED] * latched
            )
        self._writer.write(self._connections[topic], self.now, self._store.serialize_cdr(message, kind))
