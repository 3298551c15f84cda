"""Draws what stands still: terrain, obstacles and the surfaces that can be held."""

import trimesh
import viser

from ik_node.pipeline import Pipeline
from ik_node.solver.constraints.obstacles import Obstacle

_GROUND, _OBSTACLE = (150, 170, 130), (235, 140, 70)


def draw_scenery(scene: viser.SceneApi, pipeline: Pipeline) -> None:
    """Adds the pipeline's terrain, obstacles and surfaces to the scene, in the world frame."""
    if terrain := pipeline.rig.terrain:
        scene.add_mesh_simple("/terrain", *terrain.mesh(), color=_GROUND, flat_shading=True)
    obstacles = *pipeline.settings.collision.obstacles.values(), *pipeline.settings.rig.surfaces.values()
    for number, obstacle in enumerate(obstacles):
        mesh = _mesh(obstacle)
        points = obstacle.pose.apply(mesh.vertices)
        scene.add_mesh_simple(f"/things/{number}", points, mesh.faces, color=_OBSTACLE, flat_shading=True, opacity=0.6)


def _mesh(obstacle: Obstacle) -> trimesh.Trimesh:
    if obstacle.shape == "capsule":
        return trimesh.creation.capsule(obstacle.length, obstacle.radius)
    return trimesh.creation.box(obstacle.drawn_sides)
