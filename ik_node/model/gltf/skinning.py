"""Moves a surface with its bones."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation as Rotations

from ik_node.errors import InputError, unknown
from ik_node.geometry.rotations import Array, nearest_rotation
from ik_node.model.gltf.surfaces import Surface

METHODS = ("dual", "linear")


def skinned(
    surface: Surface,
    motions: Array,
    method: str = "dual",
    stretches: Array | None = None,
    morphs: Mapping[str, float] | None = None,
) -> Array:
    """Its (n, 3) vertices. `motions` are each bone's rigid 4x4 change from rest, and `stretches` come before them.

    `linear` blends matrices, as glTF specifies, and thins a twisted limb. `dual` blends dual quaternions, and does not.
    """
    if method not in METHODS:
        raise InputError(unknown("skinning method", method, METHODS))
    vertices = surface.vertices
    for name, (usual, offsets) in surface.morphs.items():
        if weight := (morphs or {}).get(name, usual):
            vertices = vertices + weight * offsets
    if stretches is not None:  # a dual quaternion cannot scale
        vertices = _linear(surface, np.linalg.solve(surface.binds, stretches[surface.bones] @ surface.binds), vertices)
    return (_dual if method == "dual" else _linear)(surface, motions[surface.bones] @ surface.binds, vertices)


def _linear(surface: Surface, matrices: Array, vertices: Array) -> Array:
    blended = np.einsum("nk,nkij->nij", surface.weights, matrices[:, :3][surface.influences])
    return np.asarray(np.einsum("nij,nj->ni", blended[:, :, :3], vertices) + blended[:, :, 3])


def _dual(surface: Surface, matrices: Array, vertices: Array) -> Array:
    rotations, shifts = nearest_rotation(matrices[:, :3, :3]), matrices[:, :3, 3] / 2
    if np.abs(rotations - matrices[:, :3, :3]).max() > 1e-3:  # a bone that was scaled after it was bound
        scalings = np.pad(rotations.swapaxes(1, 2) @ matrices[:, :3, :3], ((0, 0), (0, 0), (0, 1)))
        vertices = _linear(surface, scalings, vertices)
    real = Rotations.from_matrix(rotations).as_quat()
    dual = np.column_stack([real[:, 3:] * shifts + np.cross(shifts, real[:, :3]), -(shifts * real[:, :3]).sum(1)])
    # A quaternion and its negative are one rotation. Each vertex takes those nearest to its main bone's.
    main = np.take_along_axis(surface.influences, surface.weights.argmax(1)[:, None], 1)
    weights = np.copysign(surface.weights, (real @ real.T)[main, surface.influences])
    blended = np.einsum("nk,nkq->nq", weights, np.hstack([real, dual])[surface.influences])
    blended /= np.linalg.norm(blended[:, :4], axis=1, keepdims=True)
    axis, cosine, moment, pitch = blended[:, :3], blended[:, 3:4], blended[:, 4:7], blended[:, 7:]
    swept = np.cross(axis, np.cross(axis, vertices) + cosine * vertices + moment)
    return np.asarray(vertices + 2 * (swept + cosine * moment - pitch * axis))
