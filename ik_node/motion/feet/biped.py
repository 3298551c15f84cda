"""What dynamic walking takes from a model. Every number here is a ratio, so none belongs to one robot."""

import math

import numpy as np

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import GRAVITY
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.model.tree import body_moved_by
from ik_node.motion.clearance import capsules_of
from ik_node.motion.feet.footsteps import FootstepPlanner, Strides
from ik_node.motion.rest import rest_configuration

# These are in leg lengths.
_FORWARD, _BACKWARD, _SIDEWAYS, _CHANGE = 0.62, 0.3, 0.25, 0.15
_LIFT, _REACH = 0.05, 0.8  # of a swinging foot; of a step that catches a fall
_NEAR = 0.12  # enough to its goal to stay standing
_GAPS = 0.03, 0.07, 0.3  # between the legs: the least, in full stride, and the most at ease
# These are in time constants of the inverted pendulum, sqrt(height / g).
_SWING, _SLOWEST_SWING, _TRANSFER = 1.25, 2.0, 0.25

_TURN = 0.6  # radians in a step
_USABLE_SOLE = 0.85  # a foot that presses at its very edge tips over
_JOINT_TRAVEL = 1.8  # radians: a knee's peak speed times the time of a swing
_KNEE_LEVER = 0.2  # leg lengths from a bent knee to the line of the weight


class Biped:
    """A gait's measures, in metres, radians and seconds. `why_not_walk` must have found nothing."""

    def __init__(self, model: Model, top_speed: float | None = None) -> None:
        """`top_speed` shortens the strides."""
        assert model.anatomy
        self.model, self.anatomy = model, model.anatomy
        legs, soles, rest = self.anatomy.legs, self.anatomy.soles, model.kinematics(rest_configuration(model))
        self.is_leg = np.isin(range(len(model.joint_names)), [joint for limb in legs for joint in limb.joints])
        self.joints = [joint for limb in legs for joint in limb.joints if joint in model.limits.free]
        self.leg = leg = legs[0].length
        self.lift, self.reach = _LIFT * leg, _REACH * leg
        self.hip_height = float(rest.pose(self.anatomy.pelvis).position[2])  # at rest

        # On the floor, forward is real and leftward is imaginary.
        low, high = _usable_sole(model, rest)
        self.half_sole, centre = complex(*(high - low) / 2), complex(*(high + low) / 2)
        self.sole_centres = [centre, centre.conjugate()]  # from the ankles
        self.sole_depth = soles[0].depth

        self.time_constant = _time_constant(model)
        self.transfer_time = _TRANSFER * self.time_constant
        self.swing_time = max(_SWING * self.time_constant, _JOINT_TRAVEL / model.limits.speed[legs[0].hinge])
        self.period = self.transfer_time + self.swing_time

        left, right = (Place.below(rest.pose(limb.end)) for limb in legs)
        touching = max(np.ptp(soles[0].outline[:, 1]), abs(left.point - right.point) - 2 * _room_inward(model, rest))
        self.narrowest, striding, widest = (touching + gap * leg for gap in _GAPS)
        self.width = float(np.clip(abs(left.point - right.point), striding, widest))
        longest = (top_speed or math.inf) * self.period
        forward, backward, sideways = (min(each * leg, longest) for each in (_FORWARD, _BACKWARD, _SIDEWAYS))
        strides = Strides(forward, backward, sideways, _TURN, _CHANGE * leg, self.width - striding, coupling=1.0)
        self.planner = FootstepPlanner(leg, self.width, strides, _NEAR)
        self.top_speed = forward / self.period


def _time_constant(model: Model) -> float:
    return math.sqrt(model.kinematics(rest_configuration(model)).centre_of_mass()[2] / GRAVITY)


def _usable_sole(model: Model, rest: Kinematics) -> tuple[Array, Array]:
    """Two corners of the rectangle in which the left foot can bear the whole weight, by its size and its motors."""
    assert model.anatomy
    leg, sole = model.anatomy.legs[0], model.anatomy.soles[0]
    half = _USABLE_SOLE * np.ptp(sole.outline[:, :2], axis=0) / 2
    axes = np.abs(rest.jacobian(leg.end)[[4, 3]][:, np.add(leg.end_joints, 6)])  # a pitch presses forward
    efforts = [model.tree.joints[leg.end_joints[index]].effort or np.inf for index in axes.argmax(1)]
    farthest = np.divide(efforts, model.tree.mass * GRAVITY)
    return np.maximum(sole.centre[:2] - half, -farthest), np.minimum(sole.centre[:2] + half, farthest)


def _room_inward(model: Model, rest: Kinematics) -> float:
    """How far the left foot can move toward the middle before its shin is there. The leg turns about the hip."""
    assert model.anatomy
    leg, capsules = model.anatomy.legs[0], capsules_of(model)
    is_low = np.isin(capsules.bodies, [body_moved_by(joint) for joint in (*leg.middle_joints, *leg.end_joints)])
    ends, hip = capsules.in_world(rest.body_poses())[is_low], rest.pose(leg.root).position[2]
    rooms = (ends[..., 1] - capsules.radii[is_low, None]) * leg.length / np.maximum(hip - ends[..., 2], 1e-3)
    return float(rooms.min(initial=np.inf))


def ankle_rolls(model: Model, leg: Limb) -> bool:
    """Whether it rolls as well as pitches. Only then can the weight move sideways over a flat foot."""
    return sum(joint in model.limits.free for joint in leg.end_joints) > 1


def why_not_walk(model: Model) -> str:
    """What a model lacks for dynamic walking, or an empty text."""
    anatomy, limits = model.anatomy, model.limits
    if not (anatomy and anatomy.legs and model.tree.mass):
        return "it needs two legs, and masses"
    for side, leg in zip(SIDES, anatomy.legs, strict=True):
        free = [joint for joint in leg.joints if joint in limits.free]
        if not ankle_rolls(model, leg):
            return f"its {side} ankle does not both pitch and roll"
        if len(free) != 6:
            return f"its {side} leg has {len(free)} free joints, and not six"
    torque = _KNEE_LEVER * anatomy.legs[0].length * model.tree.mass * GRAVITY
    speed = _JOINT_TRAVEL / (_SLOWEST_SWING * _time_constant(model))
    for joint in (joint for leg in anatomy.legs for joint in leg.joints if joint in limits.free):
        name, effort = model.joint_names[joint], model.tree.joints[joint].effort
        is_knee, chosen = any(joint == leg.hinge for leg in anatomy.legs), model.settings.joints.get(name)
        if limits.speed[joint] < speed:
            return f"{name} may do {limits.speed[joint]:g} rad/s, and a step needs over {speed:.1f}"
        for key in ("acceleration", "lower", "upper"):
            if getattr(chosen, key, None) is not None:
                return f"model.joints.{name}.{key} is set, and a leg that catches a fall could not keep to it"
        if is_knee and 0 < effort < torque:
            return f"{name} gives {effort:g} Nm, and bearing the weight on one bent leg needs {torque:.0f}"
    low, high = _usable_sole(model, model.kinematics(rest_configuration(model)))
    return "" if (low < high).all() else "its ankles cannot hold its weight over any part of a sole"
