"""Trackers taken from a sender that gives only an avatar's bones."""

from collections.abc import Mapping

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import length
from ik_node.model.proportions import TYPICAL
from ik_node.model.roles import SIDES
from ik_node.operator.tracking.calibration import STANDARD_DEVICES

# Unity's humanoid bones, from the trunk outward. An avatar may lack some.
TRUNK, NECK = ("Hips", "Spine", "Chest", "UpperChest"), ("Neck", "Head")
ARM, LEG = ("Shoulder", "UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
BONES = {*TRUNK, *NECK, *(side.title() + bone for side in SIDES for bone in ARM + LEG)}


def trackers_on(root: Pose, bones: Mapping[str, Pose]) -> dict[str, Pose]:
    """Device poses by role, from bones that are relative to their parents. It scales to a typical person's leg."""
    world: dict[str, Pose] = {}

    def follow(pose: Pose, names: tuple[str, ...], prefix: str = "") -> Pose:
        for name in names:
            if prefix + name in bones:
                pose = world[prefix + name] = pose @ bones[prefix + name]
        return pose

    if not {"Hips", "Head", *(side.title() + bone for side in SIDES for bone in LEG)} <= bones.keys():
        return {}
    chest = follow(root, TRUNK)
    poses = {"chest": chest, "head": follow(chest, NECK)}
    for side in SIDES:
        for start, limb, parts in ((chest, ARM, ("elbow", "hand")), (world["Hips"], LEG, ("knee", "foot"))):
            follow(start, limb, side.title())
            upper, middle, end = (world.get(side.title() + bone) for bone in limb[-3:])
            if upper and middle and end:
                poses |= {f"{side}_{parts[0]}": Pose(middle.position, upper.rotation), f"{side}_{parts[1]}": end}
    hips = (world["LeftUpperLeg"].position + world["RightUpperLeg"].position) / 2
    poses["pelvis"] = Pose(hips, world["Hips"].rotation)
    leg = length(bones["LeftLowerLeg"].position) + length(bones["LeftFoot"].position)
    if leg < 0.01:  # rotations alone say nothing of where a hand is
        return {}
    scaled = {role: Pose(position * (TYPICAL.leg / leg), rotation) for role, (position, rotation) in poses.items()}
    return {role: pose @ STANDARD_DEVICES.get(role, Pose()) for role, pose in scaled.items()}
