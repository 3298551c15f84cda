"""The poser's handles as interactive markers."""

import math
import time
from functools import partial

from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import Quaternion, Vector3
from interactive_markers import InteractiveMarkerServer
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import ColorRGBA, String
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerFeedback, Marker, MenuEntry
from visualization_msgs.msg import InteractiveMarkerControl as Control

from ik_node.config.frames import Frames
from ik_node.errors import IkError, InputError
from ik_node.geometry.messages import from_parts
from ik_node.ros.messages import to_point, write_pose
from ik_node.ros.rigging import listen
from ik_node.session import Session
from ik_node.teleop.posing.arcs import limit_arcs
from ik_node.teleop.posing.poser import Poser

_COLOURS = {"end": (0.15, 0.75, 0.35), "pole": (0.67, 0.3, 0.86), "link": (0.95, 0.75, 0.1)}
_ARC_COLOUR = ColorRGBA(r=0.3, g=0.55, b=1.0, a=1.0)
# Seconds. RViz takes one update for each frame that it draws, and starts again when it has missed one.
_UPDATE_PERIOD = 0.25
_HALF = math.sqrt(0.5)
_RINGS = [Quaternion(x=x, y=y, z=z, w=_HALF) for x, y, z in ((_HALF, 0.0, 0.0), (0.0, _HALF, 0.0), (0.0, 0.0, _HALF))]


class PoseMarkers:
    """An interactive marker on each of the poser's handles, and the topics `~/save_pose` and `~/load_pose`."""

    def __init__(self, node: Node, session: Session) -> None:
        self._node, self._model, self._frame = node, session.pipeline.model, Frames(session.pipeline.profile).solved
        self.poser = Poser(session)
        self._server = InteractiveMarkerServer(
            node, f"{node.get_name()}/handles", feedback_sub_qos=QoSProfile(depth=100)
        )
        self._limits = node.create_publisher(Marker, "~/limits", 1)
        self._dragged, self._shown = "", self.poser.result.configuration.q + 1
        self._quiet_until = 0.0
        listen(node, String, "~/save_pose", self._save)
        listen(node, String, "~/load_pose", self._load)
        self._insert_handles()

    def show(self) -> None:
        """Moves the handles to the current pose, and draws the joint limits if anything subscribes to them."""
        result = self.poser.result
        if self._limits.get_subscription_count():
            arcs = limit_arcs(self._model, result.solution.kinematics, 0.06 * self.poser.size).reshape(-1, 3)
            marker = Marker(type=Marker.LINE_LIST, scale=Vector3(x=0.002 * self.poser.size), color=_ARC_COLOUR)
            marker.header.frame_id, marker.points = self._frame, list(map(to_point, arcs))
            self._limits.publish(marker)
        if time.monotonic() > self._quiet_until and abs(result.configuration.q - self._shown).max() > 1e-4:
            self._shown, self._quiet_until = result.configuration.q, time.monotonic() + _UPDATE_PERIOD
            for name in self.poser.handles.keys() - {self._dragged}:
                self._server.setPose(name, self._pose_of(name))
            self._server.applyChanges()

    def _insert_handles(self) -> None:
        """The menu lists the saved poses, so this is done again for each new one."""
        poser = self.poser
        self._menu = [
            ("Unpin", poser.unpin),
            ("Unpin all", lambda _: poser.unpin()),
            ("Rest", lambda _: poser.rest()),
            ("Save", lambda _: self._save("")),
        ]
        for name in poser.saved():
            for verb, share in (("Load", 1.0), ("Halfway to", 0.5)):
                load = partial(lambda name, share, _: poser.load(name, share), name, share)
                self._menu.append((f"{verb} {name}", load))
        for name, handle in poser.handles.items():
            red, green, blue = _COLOURS[handle.kind]
            ball = Marker(type=Marker.SPHERE, color=ColorRGBA(r=red, g=green, b=blue, a=0.45))
            ball.scale.x = ball.scale.y = ball.scale.z = 2 * handle.radius
            scale = max(2.6 * handle.radius, 0.13 * poser.size)
            marker = InteractiveMarker(name=name, pose=self._pose_of(name), scale=scale)
            marker.header.frame_id = self._frame
            marker.controls = [Control(interaction_mode=Control.MOVE_3D, always_visible=True, markers=[ball])]
            for ring in _RINGS if handle.kind == "end" else ():
                modes = Control.ROTATE_AXIS, Control.MOVE_AXIS
                marker.controls += [Control(interaction_mode=mode, orientation=ring) for mode in modes]
            marker.menu_entries = [MenuEntry(id=number, title=title) for number, (title, _) in enumerate(self._menu, 1)]
            self._server.insert(marker, feedback_callback=self._on_feedback)
        self._server.applyChanges()

    def _pose_of(self, name: str) -> PoseMessage:
        message = PoseMessage()
        write_pose(message.position, message.orientation, self.poser.where(name))
        return message

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        name, pose = feedback.marker_name, from_parts(feedback.pose.position, feedback.pose.orientation)
        if feedback.event_type == feedback.POSE_UPDATE and pose:
            self._dragged, self._quiet_until = name, time.monotonic() + 2 * _UPDATE_PERIOD  # each is echoed already
            self.poser.drag(name, pose)
        elif feedback.event_type == feedback.MOUSE_UP:
            self._dragged, self._shown = "", self._shown + 1
            self.poser.let_go(name)
        elif feedback.event_type == feedback.MENU_SELECT and 0 < feedback.menu_entry_id <= len(self._menu):
            try:
                self._menu[feedback.menu_entry_id - 1][1](name)
            except IkError as error:
                self._node.get_logger().warning(str(error))

    def _save(self, name: str) -> None:
        self._node.get_logger().info(f"the pose is saved as {self.poser.save(name)}")
        self._insert_handles()

    def _load(self, text: str) -> None:
        """NAME, or FROM,TO,SHARE."""
        match [part.strip() for part in text.split(",")]:
            case [name]:
                self.poser.load(name)
            case [start, name, share] if share.replace(".", "", 1).isdecimal():
                self.poser.load(name, float(share), start)
            case _:
                raise InputError("give a pose's name, or FROM,TO,SHARE to blend two")
