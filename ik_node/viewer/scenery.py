"""Draws what stands still: terrain, obstacles and the surfaces that can be held."""

import trimesh
import viser

from ik_node.pipeline import Pipeline
from ik_node.solver.constraints.obstacles import Obstacle

_GROUND, _THING = (150, 170, 130), (235, 140, 70)


def draw_scenery(scene: viser.SceneApi, pipeline: Pipeline) -> None:
    if terrain := pipeline.rig.terrain:
        scene.add_mesh_simple("/terrain", *terrain.mesh(), color=_GROUND, flat_shading=True)
    for number, thing in enumerate(
        (*pipeline.settings.collision.obstacles.values(), *pipeline.settings.rig.surfaces.values())
    ):
        mesh = _mesh(thing)
        scene.add_mesh_simple(
            f"/things/{number}",
            thing.pose.apply(mesh.vertices),
            mesh.faces,
            color=_THING,
            flat_shading=True,
            opacity=0.6,
        )


def _mesh(thing: Obstacle) -> trimesh.Trimesh:
    if thing.shape == "capsule":
        return trimesh.creation.capsule(thing.length, thing.radius)
    return trimesh.creation.box(thing.drawn_sides)
