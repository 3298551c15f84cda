"""Draws a character's skinned surface. viser moves only meshes of one colour, so a texture is cut into patches."""

import io
import logging
import math

import numpy as np
import viser
from PIL import Image
from scipy.sparse import csr_array

from ik_node.geometry.rotations import Array
from ik_node.model.avatar.skin import Skin
from ik_node.model.gltf.skinning import skinned
from ik_node.model.gltf.surfaces import Material
from ik_node.model.kinematics import Kinematics

_FINE_FACES, _FINEST = 40_000, 16  # in all; and the most parts into which an edge is cut
_COLOURS, _FEWEST_COLOURS = 96, 6  # in all, and for one surface
_PLAIN = 40  # of 255; a face whose colours differ by less is not cut
_LARGEST_TEXTURE = 1024  # pixels across, as it is sampled
_log = logging.getLogger(__name__)


class SkinView:
    """A character's skin as one-coloured meshes. `method` is the skinning method, `dual` or `linear`."""

    def __init__(self, scene: viser.SceneApi, skin: Skin) -> None:
        self._skin, self.method = skin, "dual"
        self._patches: list[tuple[int, csr_array, viser.MeshHandle]] = []
        surfaces = skin.character.surfaces
        textures = {material: _texture(material) for material in {surface.material for surface in surfaces}}
        # Corners are welded, for smooth shading, only if no motion can part them.
        any_motion = np.random.default_rng(0).normal(size=(len(skin.character.links), 4, 4))
        for index, surface in enumerate(surfaces):
            texture, vertices = textures[surface.material], skin.character.at_rest(surface)
            scrambled = skinned(surface, any_motion, "linear", morphs=dict.fromkeys(surface.morphs, 1.0))
            faces, blends, colours = _subdivide(surface.faces, surface.uvs, texture, _FINE_FACES // len(surfaces))
            for colour, chosen in _by_colour(colours, max(_COLOURS // len(surfaces), _FEWEST_COLOURS)):
                corners, weights = faces[chosen].repeat(3, axis=0), blends[chosen].reshape(-1, 3)
                points = np.einsum("nk,nkj->nj", weights, vertices[corners])
                marks = np.einsum("nk,nkj->nj", weights, scrambled[corners]).round(6)
                _, first, welded = np.unique(marks, axis=0, return_index=True, return_inverse=True)
                rows = np.arange(len(first)).repeat(3)
                blend = csr_array((weights[first].ravel(), (rows, corners[first].ravel())), (len(first), len(vertices)))
                name, mesh = f"/model/{len(self._patches)}", (points[first], welded.reshape(-1, 3))
                handle = scene.add_mesh_simple(name, *mesh, color=colour, side="double", receive_shadow=False)
                self._patches.append((index, blend, handle))

    def show(self, kinematics: Kinematics) -> None:
        """Skins the meshes to this pose."""
        vertices = self._skin.vertices(kinematics, self.method)
        for index, blend, handle in self._patches:
            handle.vertices = (blend @ vertices[index]).astype(np.float32)


def _texture(material: Material) -> Array:
    """(rows, columns, 4) from 0 to 255, with the material's own colour multiplied in."""
    pixels = np.full((1, 1, 4), 255.0)
    if material.image:
        try:
            image = Image.open(io.BytesIO(material.image), formats=("PNG", "JPEG")).convert("RGBA")
            size = (min(image.width, _LARGEST_TEXTURE), min(image.height, _LARGEST_TEXTURE))
            pixels = np.array(image.resize(size, Image.Resampling.NEAREST), float)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            _log.warning("cannot show a texture: %s", error)
    pixels *= np.power(material.colour, [1 / 2.2] * 3 + [1])
    pixels[..., 3] = pixels[..., 3] if material.is_cut_out else 255
    return pixels


def _subdivide(faces: Array, uvs: Array, texture: Array, budget: int) -> tuple[Array, Array, Array]:
    """For each piece: the face that it is of, its corners as (3, 3) blends of that face's, and its colour."""

    def colours(faces: Array, blends: Array) -> Array:
        places = np.einsum("pk,fkj->fpj", blends.mean(1), uvs[faces]) % 1
        columns, rows = np.moveaxis((places * texture.shape[1::-1]).astype(int), -1, 0)
        return np.asarray(texture[rows % len(texture), columns % texture.shape[1]])

    samples = colours(faces, _grid(4))
    is_varied = np.ptp(samples, axis=1).max(1) > _PLAIN
    plain, varied = faces[~is_varied], faces[is_varied]
    pieces = _grid(min(max(math.isqrt(budget // max(len(varied), 1)), 1), _FINEST))
    piece_faces = np.vstack([plain, varied.repeat(len(pieces), axis=0)])
    blends = np.vstack([np.tile(_grid(1), (len(plain), 1, 1)), np.tile(pieces, (len(varied), 1, 1))])
    return piece_faces, blends, np.vstack([samples[~is_varied].mean(1), colours(varied, pieces).reshape(-1, 4)])


def _grid(cuts: int) -> Array:
    """(cuts squared, 3, 3): the small triangles of a face, in barycentric coordinates."""
    cells = [(i, j) for i in range(cuts) for j in range(cuts - i)]
    upright = [((i, j), (i + 1, j), (i, j + 1)) for i, j in cells]
    hanging = [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in cells if i + j < cuts - 1]
    shares = np.array(upright + hanging) / cuts
    return np.concatenate([1 - shares.sum(2, keepdims=True), shares], 2)


def _by_colour(colours: Array, count: int) -> list[tuple[tuple[int, int, int], Array]]:
    shown = np.flatnonzero(colours[:, 3] > 127)
    if not len(shown):
        return []
    strip = Image.fromarray(colours[None, shown, :3].astype(np.uint8)).quantize(count, Image.Quantize.MAXCOVERAGE, 3)
    labels, palette = np.array(strip)[0], np.reshape(strip.getpalette() or [], (-1, 3))
    return [(tuple(palette[label].tolist()), shown[labels == label]) for label in np.unique(labels)]
