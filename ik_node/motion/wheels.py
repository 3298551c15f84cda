"""What a humanoid without legs stands on."""

from contextlib import suppress
from functools import lru_cache

import numpy as np
from scipy.spatial import QhullError

from ik_node.geometry.polygon import Polygon
from ik_node.model.model import WHEEL_WORDS, Model
from ik_node.model.tree import Site, body_moved_by, joint_moving
from ik_node.motion.rest import rest_configuration


def wheels_of(model: Model) -> list[Site]:
    """The links of a legless humanoid that carry no body part, and are named as wheels or turn without end."""
    tree, anatomy = model.tree, model.anatomy
    if anatomy is None or anatomy.legs:
        return []
    upper = {body_moved_by(joint) for joint in (*anatomy.neck_joints, *(arm.joints[0] for arm in anatomy.arms))}
    return [
        site
        for joint in tree.description.joints
        if joint.kind == "continuous" or WHEEL_WORDS.search(joint.child)
        if upper.isdisjoint(tree.ancestry((site := tree.site(joint.child)).body))
        and joint_moving(site.body) not in anatomy.spine_joints
    ]


@lru_cache(maxsize=8)
def footprint(model: Model) -> Polygon | None:
    """The polygon that a wheeled humanoid stands on at rest, in its base link's frame. None for any other model.

    It is the wheels' convex hull. Where they alone could not bear the robot, the URDF has left out its casters, and
    the outline of the chassis stands for them.
    """
    if model.floating or not model.tree.mass or not (wheels := wheels_of(model)):
        return None
    rest, tree = model.kinematics(rest_configuration(model)), model.tree
    centres = np.array([rest.pose(wheel).position for wheel in wheels])
    chassis = max(set.intersection(*(set(tree.ancestry(wheel.body)) for wheel in wheels)))
    for points in (centres, np.vstack([centres, rest.body_pose(chassis).apply(tree.surface(chassis))])):
        with suppress(QhullError):
            if (polygon := Polygon.around(points)).depth(rest.centre_of_mass()) > 0:
                return polygon
    return None
