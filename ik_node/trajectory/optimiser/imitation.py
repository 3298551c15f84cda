"""The terms that make each pose look like the person's.

Errors are in radians or leg lengths, so that the weights fit a model of any size. A bone's direction has a weight of 1.
"""

from collections.abc import Iterator

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import LEFT, Array
from ik_node.goals import joint_stiffness
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.roles import CHEST, OUTWARD, ROLES
from ik_node.model.tree import Site
from ik_node.motion.rest import rest_configuration
from ik_node.trajectory.optimiser.bones import BONES, HIPS_MIDDLE, joint_sites
from ik_node.trajectory.optimiser.least_squares import Cost, Differences, PoseRows
from ik_node.trajectory.optimiser.linearised import JOINTS, Coordinates, Linearised
from ik_node.trajectory.optimiser.surface import surface_of
from ik_node.trajectory.optimiser.targets import Targets
from ik_node.trajectory.series import norms, small_turns, turned

# A limb's twist shows only while it is straight. A robot's wrist and trunk cannot turn as a person's do.
_TURNS = {"head": 0.3, "chest": 0.5, "pelvis": 0.7, "elbow": 0.15, "hand": 0.4, "knee": 0.25, "foot": 1.0}
_PELVIS = np.array([2.0, 2.0, 1.0])  # its height follows from the legs and the contacts
_FREE_PLACES = np.array([1.0, 1.0, 0.0, 0.0])  # soles and palms. A free hand goes where its arm's bones lead.
_HELD_PLACE = 7.0  # so a miss of 1 cm costs about as much as 7 degrees of a bone
_CLASP = 4.0
_POSTURE, _UNGUIDED_POSTURE = 0.03, 0.2  # the second is for the joints that no bone of the person decides


class Imitation:
    """Bones, rotations, places and posture."""

    def __init__(self, model: Model, coordinates: Coordinates) -> None:
        anatomy, rest = model.anatomy, rest_configuration(model)
        assert anatomy
        limbs, parts = anatomy.arms + anatomy.legs, anatomy.parts()
        self._leg = measure(model).leg
        self._joints = joint_sites(anatomy)
        self._roles = [role for role, name in enumerate(ROLES) if name != "head" or anatomy.neck_joints]
        self._turned = [parts[ROLES[role]] for role in self._roles]
        self._turn_weights = np.array([_TURNS[ROLES[role].rpartition("_")[2]] for role in self._roles])
        soles = [leg.end.moved(Pose(sole.centre)) for leg, sole in zip(anatomy.legs, anatomy.soles, strict=True)]
        self._ends = soles + [_palm(model, arm.end, side) for side, arm in enumerate(anatomy.arms)]
        at_rest = model.kinematics(rest)
        pelvis, chest = at_rest.pose(anatomy.pelvis), at_rest.pose(anatomy.chest)
        self._chest_ahead = (chest.position - pelvis.position) @ pelvis.rotation[:, 0] / measure(model).trunk
        weights = np.full(len(model.joint_names), _UNGUIDED_POSTURE)
        weights[[joint for limb in limbs for joint in limb.joints if joint not in limb.collar_joints]] = _POSTURE
        weights[list(anatomy.neck_joints)] = _POSTURE
        self._posture_weights = np.append(np.zeros(6), np.array(joint_stiffness(model, weights))[coordinates.joints])
        self._rest = rest.positions[coordinates.joints]

    def costs(self, now: Linearised, targets: Targets) -> Iterator[Cost]:
        """All of them, at these poses."""
        sites = self._joints + self._ends
        points, _ = now.poses(sites)
        jacobians = now.point_jacobians(points, [site.body for site in sites])
        ends = slice(len(self._joints), None)
        rows = [
            self._bone_rows(points, jacobians, targets),
            self._rotation_rows(now, targets),
            self._pelvis_rows(points[:, [HIPS_MIDDLE]], jacobians[:, [HIPS_MIDDLE]], targets),
            self._place_rows(points[:, ends], jacobians[:, ends], targets),
            self._clasp_rows(points[:, -2:], jacobians[:, -2:], targets),
        ]
        residuals, jacobians = (np.concatenate(each, 1) for each in zip(*rows, strict=True))
        yield PoseRows(residuals.reshape(len(now), -1), jacobians.reshape(len(now), -1, now.coordinates.size))
        errors = np.zeros((len(now), now.coordinates.size))
        errors[:, JOINTS] = now.joints - self._rest
        yield Differences(0, errors, self._posture_weights)

    def bone_errors(self, now: Linearised, targets: Targets) -> Array:
        """(frames, 8): the radians by which each bone of the limbs points off."""
        starts, ends = now.poses(self._joints)[0][:, BONES[:, :8]].swapaxes(0, 1)
        chords = norms((ends - starts) / norms(ends - starts)[..., None] - targets.bones[:, :8])
        return np.asarray(2 * np.arcsin((chords / 2).clip(max=1)))

    def _bone_rows(self, points: Array, jacobians: Array, targets: Targets) -> tuple[Array, Array]:
        """r = u - u*, where u = v / |v| is the direction of a bone v. So J = (I - u u') J_v / |v|."""
        starts, ends = BONES
        bones = points[:, ends] - points[:, starts]
        lengths = norms(bones)[..., None] + 1e-9
        along = bones / lengths
        across = (np.eye(3) - along[..., None] * along[..., None, :]) / lengths[..., None]
        residuals = along - targets.bones
        residuals[:, -1] -= self._chest_ahead * targets.rotations[:, CHEST, :, 0]
        return residuals, across @ (jacobians[:, ends] - jacobians[:, starts])

    def _rotation_rows(self, now: Linearised, targets: Targets) -> tuple[Array, Array]:
        """r = axis * sin(angle) of R R*'. It fades toward half a turn, so a wrist at its limit is not flung across."""
        residuals = small_turns(now.poses(self._turned)[1], targets.rotations[:, self._roles])
        jacobians = now.turn_jacobians([site.body for site in self._turned])
        return _weighted(residuals, jacobians, self._turn_weights[:, None])

    def _pelvis_rows(self, point: Array, jacobian: Array, targets: Targets) -> tuple[Array, Array]:
        """r = p - p*."""
        return _weighted(point - targets.pelvis[:, None], jacobian, _PELVIS / self._leg)

    def _place_rows(self, points: Array, jacobians: Array, targets: Targets) -> tuple[Array, Array]:
        """r = p - p*, of the soles and the palms. Their places on a mesh count along it; contacts say how near it."""
        normals = targets.contacts.normals[:, : len(_FREE_PLACES), :, None]
        along = np.eye(3) - normals * normals.swapaxes(2, 3)
        holds = targets.holds[..., None, None]
        weights = (np.maximum(_FREE_PLACES[:, None, None], holds) * np.eye(3) + _HELD_PLACE * holds * along) / self._leg
        return turned(weights, points - targets.places), weights @ jacobians

    def _clasp_rows(self, palms: Array, jacobians: Array, targets: Targets) -> tuple[Array, Array]:
        """r = (p_left - p_right) - (p_left - p_right)*, as hands that meet on one body would not on another."""
        residuals = palms[:, :1] - palms[:, 1:] - targets.between_palms[:, None]
        weights = _CLASP * targets.clasp * (1 - targets.holds[:, 2:].max(1)) / self._leg
        return _weighted(residuals, jacobians[:, :1] - jacobians[:, 1:], weights[:, None, None])


def _weighted(residuals: Array, jacobians: Array, weights: Array) -> tuple[Array, Array]:
    return residuals * weights, jacobians * weights[..., None]


def _palm(model: Model, wrist: Site, side: int) -> Site:
    """Halfway from the wrist to the end of the hand."""
    surface, outward = surface_of(model), OUTWARD[side] * LEFT
    at_rest = model.kinematics(rest_configuration(model))
    lengths = [
        (at_rest.pose(wrist).inverse() @ at_rest.body_pose(body)).apply(points.reshape(-1, 3)) @ outward
        for body, points in zip(surface.bodies.tolist(), surface.points, strict=True)
        if wrist.body in model.tree.ancestry(body)
    ]
    return wrist.moved(Pose(outward * np.max(lengths, initial=0) / 2))
