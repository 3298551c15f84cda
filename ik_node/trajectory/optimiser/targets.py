"""What a person's motion asks of a model, at the model's size. Travel is scaled by the length of the legs."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import LEVEL, UP, Array, directions
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL, measure
from ik_node.model.roles import CHEST, FEET, OUTWARD, PELVIS
from ik_node.trajectory.person.contacts import (
    FOOT_PARTS,
    NOISE_TIME,
    PARTS,
    ROUGHNESS_TIME,
    Contacts,
    add_slides,
    find_contacts,
    slowest_speeds,
)
from ik_node.trajectory.person.flights import find_flights
from ik_node.trajectory.person.person import Person
from ik_node.trajectory.scene import FLOOR, Scene, Support
from ik_node.trajectory.series import PerFrame, derivative, dots, nearest_true, norms, smoothed, turned

_SINGLE = np.float32  # for what needs no more precision, as a long clip's targets are all in memory
_APPROACH = 0.04  # seconds from a contact in which its weight falls by a factor of e
# The same for a place on the terrain; and on the object, which a hand must get around if it has its real size.
_REACHING, _REACHING_AROUND = 0.12, 0.7
_LETTING_GO = 0.2  # of the weight against sliding, just outside a contact, so that a part does not snap to its place
_FLAT, _TILTED = np.radians([8, 20])  # a foot that is down lies flat below the first, and is left as it is above both
_LIFT, _SWINGING = 0.02, (0.25, 0.8)  # metres that a foot clears the ground by, as its speed grows between these m/s
_PIVOTING = 1.2  # rad/s, of a part that turns on the spot
_CLASPED, _UNCLASPED = 0.12, 0.3  # metres between a person's palms


@dataclass(frozen=True, eq=False)
class ContactTargets(PerFrame):
    """Arrays of (frames, parts, ...). A part's nearest point should be on the plane normal . x = level."""

    supports: Array
    nearness: Array  # 1 in a contact, and falling off before and after it
    normals: Array
    levels: Array
    moves: Array  # metres that this point should move by the next frame: none if it rests, or else as the person's does
    grips: Array  # how much that matters: 1 while it rests, and falling off before and after
    steadies: Array  # whether it should not turn about the normal either
    lifts: Array  # metres that it should keep from everything, so that a foot that swings does not scuff


@dataclass(frozen=True, eq=False)
class Targets(PerFrame):
    """Arrays with a row for each frame, in the model's world."""

    rate: float
    scene: Scene
    pelvis: Array
    joints: Array  # the person's, only scaled, in the order of `joint_sites`
    bones: Array  # (frames, 9, 3): the directions of the limbs' upper bones, their lower ones, and the trunk
    rotations: Array  # by role
    places: Array  # (frames, 4, 3): the middles of the soles and the palms
    holds: Array  # (frames, 4): from 0 to 1, how much that place is one on the terrain or the object
    between_palms: Array  # from the right to the left
    clasp: Array  # from 0 to 1, where one hand is on the other
    contacts: ContactTargets
    is_flying: Array


def targets_of(model: Model, person: Person, scene: Scene) -> Targets:
    """For a humanoid with arms and legs. The scene is at the person's size."""
    shape = measure(model)
    scale = shape.leg / TYPICAL.leg
    own_scene = scene.scaled(scale)
    found = find_contacts(person, scene)
    is_flying = find_flights(person, found)
    add_slides(found, ~is_flying, person.rate)
    contacts = _contact_targets(person, found, scene, own_scene, scale)
    trunk = directions(person.positions[:, CHEST] - person.positions[:, PELVIS])
    rotations = person.rotations.astype(_SINGLE)
    for side, role in enumerate(FEET):
        rotations[:, role] = _flattened(rotations[:, role], contacts.normals[:, side], contacts.nearness[:, side])
    places, holds = _places(person, found, scene, own_scene, scale)
    # The feet are further apart by as much as the hips are, so that the legs point as the person's do.
    wider = person.rotations[:, PELVIS, :, 1] * LEVEL * (shape.hip - scale * person.hip)
    places[:, FOOT_PARTS] += (1 - holds[:, FOOT_PARTS, None]) * wider[:, None] * np.array(OUTWARD)[:, None]
    between_palms = person.palm(0) - person.palm(1)
    return Targets(
        person.rate,
        own_scene,
        scale * person.positions[:, PELVIS] + UP * (shape.ankle - scale * TYPICAL.ankle),
        (scale * person.joints).astype(_SINGLE),
        np.concatenate([person.upper_bones, person.lower_bones, trunk[:, None]], 1, dtype=_SINGLE),
        rotations,
        places,
        holds,
        between_palms * shape.arm / TYPICAL.arm,
        np.interp(norms(between_palms), [_CLASPED, _UNCLASPED], [1, 0]) ** 2,
        contacts,
        is_flying,
    )


def _contact_targets(person: Person, found: Contacts, scene: Scene, own_scene: Scene, scale: float) -> ContactTargets:
    """Before and after a contact, a part is as far from that surface as the person's is, so that it lands gently."""
    stays = found.rests & np.roll(found.rests, -1, 0)
    nearness, lifts, grips = np.zeros((3, *stays.shape), _SINGLE)
    normals = np.zeros_like(found.normals, _SINGLE)
    levels = np.zeros(stays.shape)
    steadies = np.zeros_like(stays)
    for index, part in enumerate(PARTS):
        frames_away, nearest = nearest_true(found.touches[:, index])
        nearness[:, index] = np.exp(-frames_away / (_APPROACH * person.rate))
        point, normal = found.points[nearest, index], found.normals[nearest, index]
        surface = point - normal * (found.gaps[nearest, index, None] + part.depth)
        own_surface, is_carried = scale * surface, found.supports[nearest, index] == Support.OBJECT
        if scene.handled and own_scene.handled:  # that place on it, wherever it is now
            then, now = nearest[is_carried], np.flatnonzero(is_carried)
            on_object = smoothed(scene.handled.local(surface, nearest), ROUGHNESS_TIME * person.rate)
            own_surface[now] = own_scene.handled.in_world(on_object[now], now)
            point[now] = scene.handled.in_world(scene.handled.local(point[now], then), now)
            turns = scene.handled.rotations[now] @ scene.handled.rotations[then].swapaxes(1, 2)
            normal[now] = turned(turns, normal[now])
        calm = nearness[:, index]
        if part.role in FEET:
            swing = np.interp(slowest_speeds(person, part, FLOOR), _SWINGING, [0, 1])
            lifts[:, index] = scale * _LIFT * swing * ~found.touches[:, index]
            calm = np.maximum(calm, 1 - swing)  # a foot that hangs still should too
        risen = scale * dots(normal, found.points[:, index] - point)
        normals[:, index] = normal
        levels[:, index] = dots(normal, own_surface) + np.maximum(risen, lifts[:, index])
        # A hand shifts its grip on an object, so it is kept there by its place.
        grips[:, index] = np.where(stays[:, index], 1, _LETTING_GO * calm) * ~is_carried
        is_pivoting = np.abs(dots(normal, _spin(person.rotations[:, part.role], person.rate))) > _PIVOTING
        steadies[:, index] = stays[:, index] & ~is_pivoting & ~is_carried
    moves = scale * _moves(person, found.points) * ~stays[..., None]
    return ContactTargets(found.supports, nearness, normals, levels, moves, grips, steadies, lifts)


def _moves(person: Person, points: Array) -> Array:
    """(frames, parts, 3): how far each of these points of the person's parts has moved by the next frame."""
    roles, moves = [part.role for part in PARTS], np.zeros_like(points, _SINGLE)
    joints, rotations = person.positions[:, roles], person.rotations[:, roles]
    offsets = turned(rotations[:-1].swapaxes(2, 3), (points - joints)[:-1])
    moves[:-1] = joints[1:] + turned(rotations[1:], offsets) - points[:-1]
    return moves


def _places(person: Person, found: Contacts, scene: Scene, own_scene: Scene, scale: float) -> tuple[Array, Array]:
    """Where the soles and the palms belong, and how much that matters, which it does on and around a mesh."""
    soles = [person.point(role, TYPICAL.sole.mean(0)) for role in FEET]
    points = np.stack([*soles, person.palm(0), person.palm(1)], 1)
    places, holds = scale * points, np.zeros(points.shape[:2])
    frames = np.arange(len(person))
    for index, supports in enumerate(found.supports.T[: points.shape[1]]):
        frames_away, nearest = nearest_true(np.isin(supports, list(scene.solids)[1:]))
        is_carried = supports[nearest] == Support.OBJECT
        holds[:, index] = np.exp(-frames_away / (np.where(is_carried, _REACHING_AROUND, _REACHING) * person.rate))
        if scene.handled and own_scene.handled:
            on_object = own_scene.handled.in_world(scene.handled.local(points[:, index], frames), frames)
            share = holds[:, index] * is_carried
            places[:, index] += share[:, None] * (on_object - places[:, index])
    return places, holds


def _flattened(rotations: Array, normals: Array, nearness: Array) -> Array:
    """A foot's rotations, with a slight tilt from its support taken out. Soft soles and loose markers cause that."""
    axes = np.cross(rotations[..., 2], normals)
    tilts = np.arctan2(norms(axes), dots(rotations[..., 2], normals))
    turns = (tilts - np.interp(tilts, [_FLAT, _TILTED, np.pi], [0, _TILTED, np.pi])) * np.sqrt(nearness)
    return np.asarray(Rotation.from_rotvec(directions(axes) * turns[:, None]).as_matrix() @ rotations)


def _spin(rotations: Array, rate: float) -> Array:
    """Angular velocity: w = sum over the axes of (a x da/dt) / 2."""
    axes = rotations.swapaxes(1, 2)
    return np.asarray(np.cross(axes, derivative(smoothed(axes, NOISE_TIME * rate), rate)).sum(1) / 2)
