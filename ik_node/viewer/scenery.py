"""Draws the surroundings: light, the floor, terrain, obstacles and a simulated scene's objects."""

from collections.abc import Mapping

import trimesh
import viser

from ik_node.model.shapes import Shape
from ik_node.outcome import Outcome
from ik_node.pipeline import Pipeline
from ik_node.solver.constraints.obstacles import Obstacle
from ik_node.viewer.legend import OBSTACLE
from ik_node.viewer.nodes import WORLD, add_shapes, place

_GROUND, _GRID = (150, 170, 130), ((226, 228, 232), (200, 204, 211))


class Scenery:
    """`obstacles` is the node of the user's obstacles and surfaces, or None without any."""

    def __init__(
        self, scene: viser.SceneApi, pipeline: Pipeline, first: Outcome, objects: Mapping[str, list[Shape]]
    ) -> None:
        # Even light from all sides keeps colours near their own. The default lights add shape and a shadow.
        scene.configure_environment_map(None)
        scene.add_light_hemisphere("/sky", ground_color=(225, 225, 225), intensity=2.5, position=(0, 0, 1))
        floor = scene.add_grid(f"{WORLD}/floor", 400, 400, cell_size=0.25, fade_distance=14, shadow_opacity=0.2)
        floor.cell_color, floor.section_color, floor.position = *_GRID, (0, 0, _floor_height(first))
        if terrain := pipeline.rig.terrain:
            scene.add_mesh_simple(f"{WORLD}/terrain", *terrain.mesh(), color=_GROUND, flat_shading=True)
        obstacles = *pipeline.settings.collision.obstacles.values(), *pipeline.settings.rig.surfaces.values()
        self.obstacles = scene.add_frame(f"{WORLD}/obstacles", show_axes=False) if obstacles else None
        for number, obstacle in enumerate(obstacles):
            name, mesh = f"{WORLD}/obstacles/{number}", _mesh(obstacle)
            scene.add_mesh_simple(
                name, obstacle.pose.apply(mesh.vertices), mesh.faces, color=OBSTACLE, flat_shading=True, opacity=0.6
            )
        self._objects = {
            name: scene.add_frame(f"{WORLD}/objects/{n}", show_axes=False) for n, name in enumerate(objects)
        }
        for name, node in self._objects.items():
            add_shapes(scene, node.name, objects[name])

    def show(self, result: Outcome) -> None:
        """Moves the loose objects."""
        for name in result.objects.keys() & self._objects.keys():
            place(self._objects[name], result.objects[name])


def _floor_height(result: Outcome) -> float:
    """A model that is no standing humanoid may reach below its world's origin."""
    model, kinematics = result.solution.model, result.solution.kinematics
    bodies = () if model.floating and model.anatomy else model.tree.moving_bodies
    return float(
        min([0, *(kinematics.body_pose(body).apply(model.tree.surface(body))[:, 2].min(initial=0) for body in bodies)])
    )


def _mesh(obstacle: Obstacle) -> trimesh.Trimesh:
    if obstacle.shape == "capsule":
        return trimesh.creation.capsule(obstacle.length, obstacle.radius)
    return trimesh.creation.box(obstacle.drawn_sides)
