"""The topics and services for recording episodes."""

from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ik_node.config.settings import Settings
from ik_node.geometry.messages import stamped_pose
from ik_node.recording.folder import HEAD_CAMERA
from ik_node.recording.writer import Ending
from ik_node.ros.camera import CameraTopic
from ik_node.ros.qos import LATCHED, subscribe_to_newest
from ik_node.ros.services import add_trigger, seconds
from ik_node.teleop.episodes import EpisodeRecorder


class EpisodeTopics:
    """The cameras and `objects` in, `~/episode` out, and the services that start, save and discard."""

    def __init__(self, node: Node, recorder: EpisodeRecorder, settings: Settings) -> None:
        self._node, self._recorder, self._state = node, recorder, ""
        self._states = node.create_publisher(String, "~/episode", LATCHED)
        add_trigger(node, "~/episode/start", recorder.start)
        add_trigger(node, "~/episode/save", partial(recorder.end, Ending.SAVED))
        add_trigger(node, "~/episode/discard", partial(recorder.end, Ending.DISCARDED))
        subscribe_to_newest(node, TFMessage, "objects", self._on_objects)
        for camera, topic in ({HEAD_CAMERA: settings.camera.topic} | settings.episodes.cameras).items():
            if topic:
                CameraTopic(node, topic, partial(self._on_picture, camera))

    def publish(self) -> None:
        """Publishes and logs the recorder's state, if it has changed."""
        if (state := self._recorder.state) != self._state:
            self._state = state
            self._states.publish(String(data=state))
            self._node.get_logger().info(state)

    def close(self) -> None:
        """Keeps an open episode."""
        self._recorder.close()
        self.publish()

    def _on_picture(self, camera: str, make: Any) -> None:
        self._recorder.add_picture(camera, seconds(self._node), make)

    def _on_objects(self, message: TFMessage) -> None:
        poses = {each.child_frame_id: stamped_pose(each) for each in message.transforms}
        self._recorder.add_poses("object", seconds(self._node), poses)
