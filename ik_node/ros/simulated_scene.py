"""The simulator's camera and objects as topics."""

from typing import Any

from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import ColorRGBA, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from ik_node.config.settings import Settings
from ik_node.devices.camera import Picture
from ik_node.robots.mujoco.simulation import Simulation
from ik_node.ros.messages import to_frame, write_pose
from ik_node.ros.qos import LATCHED

_MARKERS = {"box": (Marker.CUBE, 1), "cylinder": (Marker.CYLINDER, (2, 2, 1)), "sphere": (Marker.SPHERE, 2)}
_OBJECTS_PERIOD, _SCENE_PERIOD = 0.015, 5.0  # simulated seconds


class SimulatedScene:
    """`camera.topic`, `objects` and `scene`. The objects are put back when the robot is home between episodes."""

    def __init__(self, node: Node, robot: Simulation, settings: Settings) -> None:
        self._robot = robot
        is_at_table = robot.table and not robot.model.floating
        self._world = robot.model.tree.base_link if is_at_table else settings.node.world_frame
        self._prefix = settings.node.frame_prefix
        self._parent = self._prefix + self._world if is_at_table else self._world
        self._due = self._ahead = 0.0  # the second is how far the shared clock is ahead of this simulation's own
        self._camera = None
        if settings.simulation.camera:
            self._pictures = node.create_publisher(CompressedImage, settings.camera.topic or "simulator_camera", 1)
            self._camera = robot.look(settings, self._publish_picture)
        self._objects = node.create_publisher(TFMessage, "objects", 10)
        self._tf = node.create_publisher(TFMessage, "/tf", 10)
        self._scene, self._shapes = node.create_publisher(MarkerArray, "scene", LATCHED), self._markers()
        self._scene_due = 0.0
        self._state = ""
        self._is_recording = False
        node.create_subscription(String, "ik_node/state", self._on_state, LATCHED)
        node.create_subscription(String, "ik_node/episode", self._on_episode, LATCHED)

    def publish(self, stamp: Any) -> None:
        """Call it after each step of physics."""
        self._ahead = Time.from_msg(stamp).nanoseconds / 1e9 - self._robot.now()
        if self._robot.time >= self._scene_due:  # RViz shows an error for markers that came before their frames
            self._scene_due = self._robot.time + _SCENE_PERIOD
            self._scene.publish(self._shapes)
        if self._robot.time >= self._due:
            self._due = self._robot.time + _OBJECTS_PERIOD
            self._robot.tidy_up(self._state, self._is_recording)
            if poses := self._robot.objects.poses():
                self._objects.publish(to_frame(poses, self._parent, stamp))
                self._tf.publish(to_frame({self._prefix + name: poses[name] for name in poses}, self._parent, stamp))

    def close(self) -> None:
        """Stops the camera."""
        if self._camera:
            self._camera.close()

    def _on_state(self, message: String) -> None:
        self._state = message.data

    def _on_episode(self, message: String) -> None:
        self._is_recording = message.data.startswith("recording")

    def _publish_picture(self, picture: Picture) -> None:
        message = CompressedImage(format="jpeg")
        message.header.stamp = Time(nanoseconds=round((picture.stamp + self._ahead) * 1e9)).to_msg()
        message.data.frombytes(picture.data)
        self._pictures.publish(message)

    def _markers(self) -> MarkerArray:
        markers: list[Marker] = []
        for name, shapes in self._robot.objects.shapes.items():
            for shape in shapes:
                (kind, factor), colour = (
                    _MARKERS[shape.kind],
                    ColorRGBA(**dict(zip("rgba", shape.colour or (), strict=False))),
                )
                markers.append(marker := Marker(id=len(markers), type=kind, color=colour, frame_locked=True))
                marker.header.frame_id = self._prefix + name if name else self._parent
                write_pose(marker.pose.position, marker.pose.orientation, shape.origin)
                marker.scale.x, marker.scale.y, marker.scale.z = (shape.size * factor).tolist()
        return MarkerArray(markers=markers)
