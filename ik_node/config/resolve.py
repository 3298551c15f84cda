"""The one place that changes a user's settings, and that decides what they mean for a model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ik_node.config.profile import Legs, Pace, Profile
from ik_node.config.settings import Settings
from ik_node.errors import SettingsError
from ik_node.formats.read.recording import Recording
from ik_node.frame import LINK_PREFIX, RIG_PREFIX
from ik_node.model.commanded import commands_legs
from ik_node.model.envelope import Envelope, with_human_joints
from ik_node.model.hands import hand_sites, palm_sites
from ik_node.model.model import Model
from ik_node.model.proportions import has_human_build
from ik_node.model.roles import ROLES
from ik_node.model.tree import BASE_BODY
from ik_node.motion.feet.biped import ankle_rolls, why_not_walk
from ik_node.motion.imitated.behaviour import IMITATED
from ik_node.motion.priorities import BALANCED, FREE, MOUNTED
from ik_node.operator.tracking.drivers import check_drivers
from ik_node.operator.tracking.tracker import GENTLE, QUICK

SIMULATED_RATE = 250.0  # commands a second
_STEPPING_HANDS = 1.0  # m/s, at which the sway and the turn of a step alone can carry a hand
_log = logging.getLogger(__name__)


class Servos(Protocol):
    """A simulated robot's position servos, with their gains by joint name."""

    @property
    def stiffness(self) -> Mapping[str, float]: ...

    @property
    def damping(self) -> Mapping[str, float]: ...


@dataclass(frozen=True)
class Purpose:
    """What a pipeline is for. The default is only to solve."""

    commands: bool = False  # a robot's motors
    simulator: Servos | None = None  # whose motors it commands
    recording: Recording | None = None  # that it follows
    has_ros_axes: bool = False  # the poses are turned before they reach it


SOLVING, COMMANDING = Purpose(), Purpose(commands=True)


def resolve(settings: Settings, model: Model, purpose: Purpose = SOLVING) -> Profile:
    """The profile's model may differ from this one: its base is freed or fixed, and motors get careful speeds."""
    check_drivers(settings.trackers)
    model = model.under(settings.model)
    values = implied_values(settings, model, purpose)
    settings = settings.updated(values)
    if values.get("model.base") == "floating":
        model = model.with_base("floating")
    if not (purpose.commands or purpose.simulator):
        return _profile(model, settings, walks=False)
    # Without the legs the base is fixed, as something else keeps the robot up. With them it walks only if asked.
    model = model.for_motors(settings.model.speed)
    if settings.profile == "policy":
        return _for_policy(model.with_base("floating"), settings)
    has_legs = commands_legs(model, settings.command)
    base = "floating" if has_legs else "fixed"
    model = model.with_base(base)
    walks = has_legs and settings.command.steps
    if walks and (reason := why_it_stands(settings, model)):
        _log.warning("this robot stands, and does not walk: %s", reason)
        walks = False
    settings = replace(settings, model=model.settings)  # whose locks and ranges must not be lost
    settings = settings.updated({"model.base": base, "balance.steps": False, "command.steps": walks})
    return _profile(model, settings, walks)


def implied_values(settings: Settings, model: Model, purpose: Purpose) -> dict[str, Any]:
    """The settings that a purpose implies, by dotted name. A launch file gives them to its nodes."""
    values: dict[str, Any] = {"axes": "ros"} if purpose.has_ros_axes else {}
    if purpose.recording is not None:
        values |= _for_recording(settings, model, purpose.recording)
    if purpose.simulator:
        values |= _for_simulator(settings, model, purpose.simulator)
    return values


def why_it_stands(settings: Settings, model: Model) -> str:
    """Why a robot whose legs are commanded cannot walk with these settings, or nothing if it can."""
    if reason := why_not_walk(model):
        return reason
    if settings.rig.terrain.file:
        return "its steps would not follow the terrain"
    if settings.hand_speed < _STEPPING_HANDS:
        return f"a step can move its hands at {_STEPPING_HANDS:g} m/s, and hand_speed is lower"
    return ""


def _for_policy(model: Model, settings: Settings) -> Profile:
    """A learned controller takes the whole body, and does the balancing."""
    hands = ("hands",) * (settings.unitree.hands != "none")
    joints = settings.command.joints or ("legs", "spine", "neck", "arms", *hands)
    values: dict[str, Any] = {"model.base": "floating", "command.joints": joints, "command.steps": False}
    if walk_speed := settings.command.walk_speed:
        values["envelope.speed"] = min(walk_speed, settings.envelope.speed or walk_speed)
    settings = replace(settings, model=model.settings).updated(values)
    if not commands_legs(model, settings.command):
        raise SettingsError("the policy profile commands the whole body, and command.joints leaves out the legs")
    if settings.collision.obstacles or settings.rig.terrain.file:
        raise SettingsError("a learned controller does not say where it has walked to, so it can avoid no obstacle")
    return _profile(model, settings, walks=False)


def _for_recording(settings: Settings, model: Model, recording: Recording) -> dict[str, Any]:
    """Which roles and targets have only a position, a capture's axes, and a free base if the root has a target."""
    links = {name: name.removeprefix(LINK_PREFIX) for name in recording.names if name.startswith(LINK_PREFIX)}
    sections = {name: f"targets.{link}" for name, link in links.items()}
    sections |= {RIG_PREFIX + chain: f"rig.chains.{chain}" for chain in settings.rig.chains}
    values: dict[str, Any] = {"axes": "ros"} if recording.calibration else {}
    values |= {f"{sections[name]}.orientation_weights": 0.0 for name in recording.unoriented if name in sections}
    values |= {f"trackers.{name}.position_only": True for name in recording.unoriented if name in ROLES}
    is_open = model.settings.base == "auto" and not (model.floating or model.is_mounted or settings.command.is_on)
    if is_open and any(model.site(link).body == BASE_BODY for link in links.values()):
        values["model.base"] = "floating"
    return values


def _for_simulator(settings: Settings, model: Model, servos: Servos) -> dict[str, Any]:
    legs = model.anatomy.legs if model.anatomy and not model.floating else ()  # which only hold their pose
    joints = [name for name in servos.stiffness if not any(model.joint_index(name) in leg.joints for leg in legs)]
    values = {
        "command.joints": joints,
        "command.stiffness": [servos.stiffness[name] for name in joints],
        "command.damping": [servos.damping[name] for name in joints],
        "command.steps": settings.balance.steps,
        "command.rate": SIMULATED_RATE,
        "command.waive_dead_man": True,
        "command.simulated": True,
    }
    return values | ({"model.speed": model.assumed_speed} if model.assumed_speed else {})  # a guess harms nobody here


def _profile(model: Model, settings: Settings, walks: bool) -> Profile:
    if settings.profile == "policy":
        model = with_human_joints(model.with_base("floating"), settings.envelope)
    stands = model.anatomy.legs if model.floating and model.anatomy else ()
    if settings.profile == "robot" and settings.balance.steps and not all(ankle_rolls(model, leg) for leg in stands):
        _log.warning("this robot stands, and does not step: %s", why_not_walk(model))
        settings = settings.updated({"balance.steps": False})
    is_carried = settings.command.is_on and not model.floating
    # People touch themselves, but a robot's shape must not, even as an avatar. Its motion trains controllers.
    is_robot_shaped = bool(model.anatomy and not has_human_build(model))
    steps = model.floating and (settings.balance.steps or walks)
    avatar = Profile(
        model,
        settings,
        frame=model.tree.base_link if is_carried else settings.node.world_frame,
        legs=Legs.FREE if stands else Legs.MOUNTED,
        priorities=FREE if stands else MOUNTED,
        pace=None,
        stated_speeds=model.limits.stated_speed if is_robot_shaped else None,
        unwinding_speeds=np.minimum(model.limits.stated_speed, 12.0) if is_robot_shaped else None,
        avoids_itself=is_robot_shaped,
        always_avoids_itself=False,
        remeasure_after=0.12,  # an error of 3 mm
        least_bend=0.0,
        least_knee_bend=0.0,
        handover=QUICK,
        is_relative=bool(model.anatomy and settings.controls.enabled and not steps),
    )
    if settings.profile == "avatar":
        return avatar
    robot = replace(
        avatar,
        legs=Legs.MOUNTED if not stands else Legs.STEPPING if settings.balance.steps else Legs.STANDING,
        priorities=BALANCED if stands else MOUNTED,
        pace=Pace(hand_sites(model), settings.hand_speed, settings.hand_speed),
        stated_speeds=None,
        unwinding_speeds=np.minimum(model.limits.speed, 3.0),
        avoids_itself=True,
        always_avoids_itself=True,
        remeasure_after=0.05,  # an error of 0.5 mm
        least_bend=0.12,
        least_knee_bend=0.12,
        handover=GENTLE,
    )
    if settings.profile == "policy":
        envelope = Envelope.of(model, settings.envelope)
        # A bound on the hands in the room would be met by throwing the pelvis, whose speed the envelope bounds.
        pace = Pace([], settings.hand_speed, settings.hand_speed)
        return replace(robot, legs=Legs.LEARNED, priorities=IMITATED, pace=pace, is_relative=False, envelope=envelope)
    if not walks:
        return robot
    return replace(
        robot,
        legs=Legs.WALKING,
        # Walking adds speed of its own to the hands. A goal that outran its hand would be chased with the whole trunk.
        pace=Pace(palm_sites(model), 0.95 * settings.hand_speed, 0.75 * settings.hand_speed),
        least_knee_bend=0.45,  # or the solver's pose would stand taller than the robot will
    )
