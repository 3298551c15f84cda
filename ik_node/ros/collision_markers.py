"""A model's capsules and the user's obstacles as RViz markers. They ride on TF, so they are seldom sent."""

import numpy as np
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ik_node.config.frames import Frames
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import FORWARD, UP, Array, from_x_and_z, length
from ik_node.model.tree import from_se3
from ik_node.pipeline import Pipeline
from ik_node.ros.messages import to_point, write_pose

_COLOURS = {"capsules": ColorRGBA(r=0.3, g=0.7, b=1.0, a=0.2), "obstacles": ColorRGBA(r=1.0, g=0.5, b=0.2, a=0.5)}
_COLOURS["terrain"], _TERRAIN_POINTS = ColorRGBA(r=0.55, g=0.65, b=0.5, a=1.0), 60


def collision_markers(pipeline: Pipeline, frames: Frames) -> MarkerArray:
    """Capsules in their links' frames; terrain and obstacles in the solver's. They replace any from before."""
    world, markers = frames.solved, [Marker(action=Marker.DELETEALL)]

    def add(group: str, frame: str, kind: int, pose: Pose, size: Array) -> None:
        marker = Marker(ns=group, id=len(markers), type=kind, color=_COLOURS[group], frame_locked=True)
        marker.header.frame_id = frame
        write_pose(marker.pose.position, marker.pose.orientation, pose)
        marker.scale.x, marker.scale.y, marker.scale.z = np.maximum(size, 1e-4).tolist()
        markers.append(marker)

    def add_capsule(group: str, frame: str, ends: Array, radius: float) -> None:
        span = ends[1] - ends[0]
        middle = Pose(ends.mean(0), from_x_and_z(FORWARD.tolist(), span.tolist()))
        add(group, frame, Marker.CYLINDER, middle, np.array([2 * radius, 2 * radius, length(span)]))
        for end in ends:
            add(group, frame, Marker.SPHERE, Pose(end), np.full(3, 2 * radius))

    tree, clearance = pipeline.model.tree, pipeline.safeguards.clearance
    if pipeline.profile.avoids_itself or clearance.obstacles:
        capsules = clearance.capsules
        for body, ends, radius in zip(capsules.bodies, capsules.ends, capsules.radii, strict=True):
            if links := tree.links_of(body):
                add_capsule(
                    "capsules",
                    frames.of(links[0]),
                    from_se3(tree.site(links[0]).placement).inverse().apply(ends),
                    radius,
                )
    if terrain := pipeline.rig.terrain:
        vertices, faces = terrain.mesh(_TERRAIN_POINTS)
        add("terrain", world, Marker.TRIANGLE_LIST, Pose(), np.ones(3))
        markers[-1].points = list(map(to_point, vertices[faces.ravel()]))
    for obstacle in (*clearance.obstacles.values(), *pipeline.settings.rig.surfaces.values()):
        if obstacle.shape == "capsule":
            ends = obstacle.pose.apply(np.outer([-0.5, 0.5], UP * obstacle.length))
            add_capsule("obstacles", world, ends, obstacle.radius)
        else:
            add("obstacles", world, Marker.CUBE, obstacle.pose, obstacle.drawn_sides)
    return MarkerArray(markers=markers)
