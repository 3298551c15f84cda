"""The `ik_node_bridge` node: publishes a live source on `trackers`, `joy` and `face`."""

import threading
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Bool, String
from tf2_msgs.msg import TFMessage

from ik_node.devices.camera import Picture
from ik_node.devices.live import open_source
from ik_node.ros.camera import CameraTopic
from ik_node.ros.joy import to_joy
from ik_node.ros.messages import to_frame
from ik_node.ros.parameters import declare_settings
from ik_node.ros.qos import LATCHED, NEWEST
from ik_node.ros.running import run_node

_HEALTH_PERIOD = 0.2  # seconds


class BridgeNode(Node):
    """Relays each reading of the source in `source.name` as it arrives, and shows the prompt and the camera on it."""

    def __init__(self) -> None:
        super().__init__("ik_node_bridge", automatically_declare_parameters_from_overrides=True)
        settings = declare_settings(self)
        self._source, self._world = open_source(settings.source), settings.node.world_frame
        self._trackers = self.create_publisher(TFMessage, "trackers", NEWEST)
        self._joy = self.create_publisher(Joy, "joy", 10)
        self._face = self.create_publisher(JointState, "face", NEWEST)
        self.create_subscription(String, "ik_node/prompt", self._on_prompt, LATCHED)
        self._freezes = self.create_publisher(Bool, "view_frozen", LATCHED)
        self._is_frozen: bool | None = None
        self._is_stereo, topic = settings.camera.stereo, settings.camera.topic
        self._camera = CameraTopic(self, topic, self._on_picture) if topic and settings.source.name == "webxr" else None
        self._awaits_picture = self._camera is not None  # nobody works a robot that they were to see, and cannot
        self.create_timer(_HEALTH_PERIOD, self._raise_any_error)
        self._error: Exception | None = None
        self._is_stopping = False
        # In a thread of its own, so that a pose goes out as it arrives.
        self._thread = threading.Thread(target=self._relay, daemon=True)
        self._thread.start()
        print(self._source.directions, flush=True)  # not in the log, which ROS sends to the whole network

    def destroy_node(self) -> None:
        self._is_stopping = True
        self._thread.join()
        self._source.close()
        super().destroy_node()

    def _on_prompt(self, message: String) -> None:
        self._source.show(message.data, self._camera.problem if self._camera else "")

    def _on_picture(self, make: Callable[[], Picture]) -> None:
        self._source.show_picture(make(), self._is_stereo)
        self._awaits_picture = False

    def _relay(self) -> None:
        try:
            for _, reading in self._source.readings():
                if self._is_stopping:
                    return
                stamp = self.get_clock().now().to_msg()
                if reading and (is_frozen := reading.is_view_frozen or self._awaits_picture) != self._is_frozen:
                    self._is_frozen = is_frozen
                    self._freezes.publish(Bool(data=self._is_frozen))
                if reading and (face := reading.face):
                    self._face.publish(JointState(name=list(face), position=list(face.values())))
                if reading and reading.poses:
                    self._trackers.publish(to_frame(reading.poses, self._world, stamp))
                if reading and (pad := reading.gamepad):
                    self._joy.publish(to_joy(pad, stamp))
        except Exception as error:
            self._error = error

    def _raise_any_error(self) -> None:
        if self._error:
            raise self._error


def main() -> int:
    return run_node(BridgeNode)
