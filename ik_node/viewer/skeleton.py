"""The operator as a stick figure."""

from itertools import pairwise

from ik_node.chains.two_bone import upper_bone
from ik_node.geometry.rotations import FORWARD, LEFT, LEVEL, UP, Array
from ik_node.model.roles import CHEST, FEET, HANDS, HEAD, OUTWARD, PELVIS
from ik_node.operator.operator import OperatorPose


def bones_of(operator: OperatorPose, over: Array) -> list[tuple[Array, Array]]:
    """The two ends of each bone, at the operator's own size, with their pelvis above that point."""
    poses, size, axes = operator.own.poses, operator.size, operator.own.bend_axes
    head = [poses[HEAD].apply(size.neck * point) for point in (0 * UP, UP, 0.5 * (UP + FORWARD), 0 * UP)]
    chains = [[poses[PELVIS].position, poses[CHEST].position, *head]]
    arms = CHEST, size.shoulder, size.upper_arm, size.forearm, HANDS, axes[:2]
    for trunk, half, upper, lower, ends, bends in (arms, (PELVIS, size.hip, size.thigh, size.shin, FEET, axes[2:])):
        for outward, end, axis in zip(OUTWARD, ends, bends, strict=True):
            root = poses[trunk].apply(LEFT * outward * half)
            middle = root + upper * upper_bone(poses[end].position - root, axis, upper, lower)[:, 2]
            tip = poses[end].apply(size.sole[1] if end in FEET else LEFT * outward * 0.4 * lower)
            chains.append([poses[trunk].position, root, middle, poses[end].position, tip])
    shift = (over - poses[PELVIS].position) * LEVEL
    return [(start + shift, end + shift) for chain in chains for start, end in pairwise(chain)]
