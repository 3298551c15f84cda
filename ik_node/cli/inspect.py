"""Show what was found in a model: its base, joints, body parts, soles and hands."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

import numpy as np

from ik_node.cli.options import add_shared, model_from, settings_from
from ik_node.config.resolve import why_it_stands
from ik_node.config.settings import Settings
from ik_node.model.anatomy import Anatomy
from ik_node.model.hands import hands_of
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.motion.feet.biped import Biped


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("robot", help="a URDF, xacro, MJCF, glTF or VRM file, or a bundled model: avatar or robot")
    parser.add_argument("--joints", action="store_true", help="also list every joint's range and speed")
    add_shared(parser)


def run(arguments: Namespace) -> None:
    model = model_from(settings := settings_from(arguments))
    model = model.for_motors() if settings.command.is_on else model
    print(f"{model.name}: {len(model.joint_names)} joints, {len(model.limits.free)} free; {model.tree.mass:.1f} kg")
    print(f"base: {model.tree.base_link}, {'floating' if model.floating else 'fixed'}")
    if model.anatomy is None:
        print(f"No humanoid was found. It takes link targets for: {', '.join(model.tree.links)}")
    else:
        _print_anatomy(model, model.anatomy, settings)
    _print_hands(model)
    if arguments.joints:
        _print_joints(model)


def _print_anatomy(model: Model, anatomy: Anatomy, settings: Settings) -> None:
    print(f"forward: {_numbers(anatomy.facing[:, 0])} in the base link")
    parts = anatomy.parts()
    links = {part: site.link for part, site in parts.items()}
    for limbs, middle in ((anatomy.arms, "elbow"), (anatomy.legs, "knee")):
        for side, limb in zip(SIDES, limbs, strict=False):
            links[f"{side}_{middle}"] = model.tree.joints[limb.hinge].child
    width, kinematics = max(map(len, links.values())), model.kinematics(model.neutral())
    print(f"\n{'part':16}{'link':{width}}  point, and T-pose frame as a quaternion, in that link")
    for part, site in parts.items():
        values = (kinematics.pose(model.site(links[part])).inverse() @ kinematics.pose(site)).values()
        print(f"{part:16}{links[part]:{width}}  {_numbers(values[:3])}   {_numbers(values[3:])}")
    print(f"\nspine: {len(anatomy.spine_joints)} joints; neck: {len(anatomy.neck_joints)}")
    for name, limbs in (("arm", anatomy.arms), ("leg", anatomy.legs)):
        for side, limb in zip(SIDES, limbs, strict=False):
            print(f"{side} {name}: {len(limb.joints)} joints, {limb.upper:.3f} + {limb.lower:.3f} m")
    for side, sole in zip(SIDES, anatomy.soles, strict=False):
        long, wide, _ = np.ptp(sole.outline, axis=0)
        source = sole.source + (f" (model.anatomy.soles.{side} sets it)" if sole.is_guess else "")
        print(f"{side} sole: {long:.3f} by {wide:.3f} m, {sole.depth:.3f} m below the ankle, from {source}")
    if anatomy.legs:
        reason = why_it_stands(settings, model)
        print(f"walking: no, as {reason}" if reason else f"walking: {_gait(Biped(model))}")
    for doubt in anatomy.doubts:
        print(f"unsure: {doubt}")


def _gait(biped: Biped) -> str:
    return f"steps of {biped.period:.2f} s, at up to {biped.top_speed:.2f} m/s"


def _print_hands(model: Model) -> None:
    for side, hand in hands_of(model).items():
        kind = f"hand with {', '.join(hand.fingers)}" if hand.fingers else "gripper"
        print(f"\n{side} {kind}; it grasps at {_numbers(hand.grasp)}")
        for joint, opened, closed in zip(hand.joints, hand.opened, hand.closed, strict=True):
            print(f"  {model.joint_names[joint]}: open at {opened:.3f}, closed at {closed:.3f}")


def _print_joints(model: Model) -> None:
    limits, width = model.limits, max(map(len, model.joint_names))
    is_mjcf = bool(model.tree.description.mjcf)
    print(f"\n{'joint':{width}}  {'type':11}   lower   upper   speed")
    for index, joint in enumerate(model.tree.joints):
        notes = [f"mimics {joint.mimic.leader}"] if joint.mimic else [] if index in limits.free else ["locked"]
        if not math.isclose(joint.speed, limits.speed[index]):
            notes.append("an MJCF states no speed" if is_mjcf else f"the URDF's speed is {joint.speed:g}")
        notes += [joint.provenance] if joint.provenance else []
        numbers = "".join(f"{bound[index]:8.2f}" for bound in (limits.lower, limits.upper, limits.speed))
        print(f"{joint.name:{width}}  {joint.kind:11}{numbers}  {'; '.join(notes)}".rstrip())


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{round(value, 3) + 0.0:6.3f}" for value in values)
