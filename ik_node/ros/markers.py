"""A result as RViz markers: trackers, targets, residuals, the centre of mass, the support, and a gait."""

import numpy as np
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ik_node.config.frames import Frames
from ik_node.geometry.polygon import edges_of
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector, unit
from ik_node.outcome import ABOVE_FLOOR, Outcome
from ik_node.ros.messages import to_point
from ik_node.viewer.legend import TRACKER

_AXIS_LENGTH = 0.14  # metres
_TRACKER_SIZE = 0.11  # metres across, so that it stands out of a hand or a visor
_NAME_HEIGHT, _NAME_OFFSET = 0.06, 0.28  # metres
_NAME_LIFETIME = 1  # seconds, after which the name of a tracker that has gone is removed
_PINK = ColorRGBA(r=TRACKER[0] / 255, g=TRACKER[1] / 255, b=TRACKER[2] / 255, a=1.0)
_PALE_PINK = ColorRGBA(r=1.0, g=0.75, b=0.92, a=1.0)  # text in the balls' own pink is hard to read on RViz's grey
_RED, _GREEN, _BLUE, _YELLOW = (
    ColorRGBA(r=r, g=g, b=b, a=1.0)
    for r, g, b in ((0.9, 0.2, 0.2), (0.15, 0.75, 0.35), (0.2, 0.4, 1.0), (0.95, 0.75, 0.1))
)


def to_markers(result: Outcome, frames: Frames) -> MarkerArray:
    """One marker for each of those layers. A layer with nothing to show is deleted."""
    world = frames.solved

    def marker(
        name: str, kind: int, size: float, colour: ColorRGBA, points: list[Vector], frame: str = world
    ) -> Marker:
        message = Marker(ns=name, type=kind, color=colour, action=Marker.ADD if points else Marker.DELETE)
        message.header.frame_id = frame
        message.scale.x = size
        if kind == Marker.SPHERE_LIST:
            message.scale.y = message.scale.z = size
        message.points = [to_point(point) for point in points]
        return message

    reaches = list(result.reaches().values())
    ends = [end for at, turn in result.devices.values() for axis in turn.T for end in (at, at + _AXIS_LENGTH * axis)]
    trackers = marker("trackers", Marker.SPHERE_LIST, _TRACKER_SIZE, _PINK, [at for at, _ in result.devices.values()])
    axes = marker("tracker_axes", Marker.LINE_LIST, 0.008, _RED, ends)
    axes.colors = [_RED, _RED, _GREEN, _GREEN, _BLUE, _BLUE] * len(result.devices)
    centre = result.centre_of_mass
    corners = list(np.insert(result.support.corners, 2, ABOVE_FLOOR, axis=1)) if result.support else []
    targets = marker("targets", Marker.SPHERE_LIST, 0.036, _GREEN, [wanted for wanted, _ in reaches])
    residuals = marker("residuals", Marker.LINE_LIST, 0.008, _RED, [end for reach in reaches for end in reach])
    mass = marker("centre_of_mass", Marker.SPHERE_LIST, 0.04, _YELLOW, [centre, centre * [1, 1, 0]])
    model, frame, edges, capture = result.solution.model, world, list[Vector](), list[Vector]()
    if result.gait and model.anatomy:  # seen from the robot, so that they stay with it as its odometry drifts
        outline, steps, point = result.gait.drawn(model.anatomy, Pose())
        frame, corners, capture = frames.base, list(outline), [point]
        edges = [end for step in steps for edge in edges_of(step) for end in edge]
    support = marker("support", Marker.LINE_STRIP, 0.008, _YELLOW, corners + corners[:1], frame)
    footsteps = marker("footsteps", Marker.LINE_LIST, 0.008, _BLUE, edges, frame)
    capture_point = marker("capture_point", Marker.SPHERE_LIST, 0.04, _RED, capture, frame)
    layers = [trackers, axes, targets, residuals, mass, support, footsteps, capture_point]
    return MarkerArray(markers=layers + _tracker_names(result, world))


def _tracker_names(result: Outcome, world: str) -> list[Marker]:
    """Each is moved outward from the model's base, so that the body does not hide it."""
    names = []
    for number, (name, pose) in enumerate(sorted(result.devices.items())):
        label = Marker(ns="tracker_names", id=number, type=Marker.TEXT_VIEW_FACING, text=name, color=_PALE_PINK)
        label.header.frame_id = world
        label.pose.position = to_point(pose.position + _NAME_OFFSET * unit(pose.position - result.base.position))
        label.scale.z = _NAME_HEIGHT
        label.lifetime.sec = _NAME_LIFETIME
        names.append(label)
    return names
