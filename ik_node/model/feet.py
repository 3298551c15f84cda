"""A model's feet, and when they touch the floor."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.anatomy import Anatomy
from ik_node.model.model import Model
from ik_node.model.tree import Site

TOUCHING = 0.012  # leg lengths above the floor


@dataclass(frozen=True)
class Foot:
    """A sole of points in the frame of `site`, or a ball of `radius`, at the end of a leg. Lengths are metres."""

    site: Site
    sole: Array
    radius: float
    leg: float

    def lift(self, pose: Pose) -> float:
        """The height in metres of its lowest point above z = 0, with its site at this pose in the world."""
        return float(pose.apply(self.sole)[:, 2].min()) - self.radius

    def is_down(self, pose: Pose) -> bool:
        """Whether it touches the floor, with its site at this pose in the world."""
        return self.lift(pose) < TOUCHING * self.leg


def stands_flat(anatomy: Anatomy, side: int, ankle: Pose) -> bool:
    """Whether a humanoid's whole sole touches the floor."""
    return bool(ankle.apply(anatomy.soles[side].outline)[:, 2].max() < TOUCHING * anatomy.legs[side].length)


def feet_of(model: Model, links: tuple[str, ...]) -> list[Foot]:
    """These links, each as its ball or else as a point. Without any, a humanoid's own."""
    if not links:
        pairs = zip(model.anatomy.legs, model.anatomy.soles, strict=True) if model.anatomy else ()
        return [Foot(leg.end, sole.outline, 0.0, leg.length) for leg, sole in pairs]
    feet, zero = [], model.kinematics(model.neutral())
    for site in map(model.site, links):
        link = model.tree.description.links[site.link]
        ball = next((shape for shape in link.collisions or link.visuals if shape.kind == "sphere"), None)
        joints = [zero.body_pose(body).position for body in model.tree.ancestry(site.body)[1:]]
        leg = float(np.linalg.norm(np.diff([*joints, zero.pose(site).position], axis=0), axis=1).sum())
        site, radius = (site.moved(ball.origin), float(ball.size[0])) if ball else (site, 0.0)
        feet.append(Foot(site, np.zeros((1, 3)), radius, leg))
    return feet
