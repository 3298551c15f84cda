"""What a `MoveGroup` goal and a `CollisionObject` say, in ik_node's own terms."""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from shape_msgs.msg import SolidPrimitive

from ik_node.errors import InputError
from ik_node.geometry.messages import from_parts
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, length, swing, to_roll_pitch_yaw
from ik_node.reaching.goal import LinkGoal
from ik_node.schema import updated
from ik_node.solver.constraints.obstacles import Obstacle

Resolve: TypeAlias = Callable[[Pose, str], Pose]  # from a TF frame into the solver's
Part: TypeAlias = tuple[dict[str, Any], Pose]  # an obstacle's settings but for its place, and that in its object

_GROUPS = "", "standing", "walking"
_USUAL_TIME = 30.0  # seconds
# Each of these would change what the robot does, so it is refused when it is set.
_UNHONOURED = (
    "request.start_state.joint_state.name",
    "request.start_state.multi_dof_joint_state.joint_names",
    "request.start_state.attached_collision_objects",
    *(f"request.path_constraints.{kind}_constraints" for kind in ("joint", "position", "orientation", "visibility")),
    "request.trajectory_constraints.constraints",
    "request.reference_trajectories",
    "request.max_cartesian_speed",
    "planning_options.plan_only",
    "planning_options.look_around",
    "planning_options.planning_scene_diff.world.collision_objects",
    "planning_options.planning_scene_diff.world.octomap.octomap.data",
    "planning_options.planning_scene_diff.robot_state.attached_collision_objects",
)


def read_goal(goal: Any, resolve: Resolve) -> tuple[dict[str, LinkGoal], float, bool]:
    """The arguments of `Session.reach`. Raises an InputError that names what cannot be honoured."""
    request = goal.request
    for field in _UNHONOURED:
        if reduce(lambda message, name: getattr(message, name, None), field.split("."), goal):
            raise InputError(f"{field} cannot be honoured")
    for field in ("max_velocity_scaling_factor", "max_acceleration_scaling_factor"):
        if getattr(request, field) not in (0, 1):
            raise InputError(f"request.{field} cannot be honoured: the links always move at 0.15 m/s")
    if request.group_name not in _GROUPS:
        raise InputError(f"group_name must be standing or walking, not {request.group_name!r}")
    if len(request.goal_constraints) != 1:
        raise InputError(f"goal_constraints must have one entry, not {len(request.goal_constraints)}")
    constraints = request.goal_constraints[0]
    if constraints.joint_constraints or constraints.visibility_constraints:
        raise InputError("only position and orientation constraints can be honoured")
    positions, turns = _by_link(constraints.position_constraints), _by_link(constraints.orientation_constraints)
    if alone := turns.keys() - positions.keys():
        raise InputError(f"{min(alone)} has an orientation constraint, and needs a position constraint too")
    links = {link: _link_goal(each, turns.get(link), resolve) for link, each in positions.items()}
    return links, request.allowed_planning_time or _USUAL_TIME, request.group_name == "walking"


def _by_link(constraints: list[Any]) -> dict[str, Any]:
    found = {each.link_name: each for each in constraints}
    if len(found) < len(constraints):
        raise InputError("a link has two constraints of one kind")
    return found


def _link_goal(position: Any, turn: Any, resolve: Resolve) -> LinkGoal:
    """A region counts as the largest ball in it, and three tolerances as the least of them."""
    link, region, offset = position.link_name, position.constraint_region, position.target_point_offset
    if offset.x or offset.y or offset.z:
        raise InputError(f"the target_point_offset of {link} cannot be honoured: add a link there")
    if region.meshes or len(region.primitives) != 1 or len(region.primitive_poses) != 1:
        raise InputError(f"the constraint_region of {link} must be one primitive, with its pose")
    kind, sizes = region.primitives[0].type, list(region.primitives[0].dimensions)
    if (kind, len(sizes)) not in ((SolidPrimitive.SPHERE, 1), (SolidPrimitive.BOX, 3)):
        raise InputError(f"the constraint_region of {link} must be a sphere or a box")
    metres = float(np.min(sizes)) / (2 if kind == SolidPrimitive.BOX else 1)
    point = resolve(read_pose(region.primitive_poses[0], link), position.header.frame_id).position
    if turn is None:
        return LinkGoal(point, metres=metres)
    pose = read_pose(PoseMessage(orientation=turn.orientation), link)
    radians = float(np.min([getattr(turn, f"absolute_{axis}_axis_tolerance") for axis in "xyz"]))
    return LinkGoal(point, resolve(pose, turn.header.frame_id).rotation, metres, radians)


def read_pose(message: Any, owner: str) -> Pose:
    """Raises an InputError if it is none."""
    if (pose := from_parts(message.position, message.orientation)) is None:
        raise InputError(f"the pose of {owner} needs finite numbers and a unit quaternion")
    return pose


def read_parts(message: Any) -> Iterator[Part]:
    """Of a `CollisionObject`. A cylinder, a cone or a mesh becomes the box around it."""
    kinds = (
        ("primitives", "primitive_poses", _primitive),
        ("meshes", "mesh_poses", _mesh),
        ("planes", "plane_poses", _plane),
    )
    for field, poses_field, read in kinds:
        shapes, poses = getattr(message, field), getattr(message, poses_field)
        if poses and len(poses) != len(shapes):
            raise InputError(f"{message.id} has {len(shapes)} {field}, and {len(poses)} {poses_field}")
        for index, shape in enumerate(shapes):
            values, pose = read(shape)
            yield values, read_pose(poses[index], message.id) @ pose if poses else pose


def obstacle_of(part: Part, place: Pose) -> Obstacle:
    """With its object at `place`. Raises a SettingsError for a size or a place that cannot be."""
    position, rotation = place @ part[1]
    return updated(Obstacle(), part[0] | {"position": position, "turn": to_roll_pitch_yaw(rotation)})


def _primitive(shape: Any) -> Part:
    match shape.type, list(shape.dimensions):
        case SolidPrimitive.BOX, [x, y, z]:
            return {"size": (x, y, z)}, Pose()
        case SolidPrimitive.SPHERE, [radius]:
            return {"shape": "capsule", "radius": radius, "length": 0.0}, Pose()
        case SolidPrimitive.CYLINDER | SolidPrimitive.CONE, [height, radius]:
            return {"size": (2 * radius, 2 * radius, height)}, Pose()
    raise InputError("a primitive must be a box, a sphere, a cylinder or a cone, with its dimensions")


def _mesh(shape: Any) -> Part:
    if not shape.vertices:
        raise InputError("a mesh has no vertices")
    points = np.array([(each.x, each.y, each.z) for each in shape.vertices])
    return {"size": np.ptp(points, axis=0)}, Pose((points.min(0) + points.max(0)) / 2)


def _plane(shape: Any) -> Part:
    normal, offset = np.array(shape.coef[:3]), float(shape.coef[3])
    if not 0 < (size := length(normal)) < math.inf:
        raise InputError("a plane needs a normal")
    return {"shape": "plane"}, Pose(-normal * offset / size**2, swing(UP, normal / size))
