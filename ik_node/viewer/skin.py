"""Draws a character's skinned surface, with its textures."""

import io
import logging
from functools import cache

import numpy as np
import trimesh
import viser
from PIL import Image

from ik_node.model.avatar.skin import Skin
from ik_node.model.gltf.surfaces import Material
from ik_node.model.kinematics import Kinematics

_LARGEST_TEXTURE = 2048  # pixels across
_log = logging.getLogger(__name__)


class SkinView:
    """A mesh for each material. `method` is the skinning method, `dual` or `linear`."""

    def __init__(self, scene: viser.SceneApi, name: str, skin: Skin) -> None:
        self._skin = skin
        self.method = "dual"
        self._meshes: list[tuple[list[int], viser.MeshHandle]] = []
        surfaces, texture = skin.character.surfaces, cache(_texture)
        for number, material in enumerate(dict.fromkeys(surface.material for surface in surfaces)):
            own = [index for index, surface in enumerate(surfaces) if surface.material == material]
            points, faces = trimesh.util.append_faces(
                [surfaces[i].vertices for i in own], [surfaces[i].faces for i in own]
            )
            uvs = np.vstack([surfaces[index].uvs for index in own]) * [1, -1] + [0, 1]  # trimesh's v goes up
            twin = trimesh.Trimesh(
                0 * points, faces[:1], visual=_looks(material, texture(material.image), uvs), process=False
            )
            scene.add_mesh_trimesh(f"{name}/{number}/looks", twin)  # page.js hands them over
            self._meshes.append(
                (own, scene.add_mesh_simple(f"{name}/{number}/surface", points, faces, receive_shadow=False))
            )

    def show(self, kinematics: Kinematics) -> None:
        """Skins the meshes to this pose."""
        vertices = self._skin.vertices(kinematics, self.method)
        for own, handle in self._meshes:
            handle.vertices = np.vstack([vertices[index] for index in own]).astype(np.float32)


def _texture(content: bytes) -> Image.Image:
    try:
        if content:
            image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG")).convert("RGBA")
            image.thumbnail((_LARGEST_TEXTURE, _LARGEST_TEXTURE))
            return image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        _log.warning("cannot show a texture: %s", error)
    return Image.new("RGBA", (1, 1), "white")


def _looks(material: Material, image: Image.Image, uvs: np.ndarray) -> trimesh.visual.TextureVisuals:
    painted = trimesh.visual.material.PBRMaterial(
        baseColorFactor=np.array(material.colour),
        baseColorTexture=image,
        metallicFactor=0.0,
        doubleSided=True,
        alphaMode="MASK" if material.is_cut_out else "OPAQUE",
    )
    return trimesh.visual.TextureVisuals(uvs, painted)
