"""Writes a character as a URDF with a rigid, textured mesh on each link that moves."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO
from xml.etree.ElementTree import ElementTree, SubElement, indent

import numpy as np

from ik_node.errors import InputError, os_errors_as
from ik_node.geometry.rotations import Array, directions
from ik_node.model.avatar.character import Character
from ik_node.model.avatar.urdf import describe
from ik_node.model.description import Description
from ik_node.model.source import cache_folder

URDF = "avatar.urdf"
_OVERLAP = 0.4  # of a face's weight, from which a link has it too. That covers most of the gap in a bent joint.


def convert(character: Character, folder: Path) -> Path:
    """Writes the URDF and its meshes atomically into a new or empty folder, and returns the URDF's path."""
    with os_errors_as(f"cannot write {folder}"):
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty: name a new folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".ik_node-", dir=folder.resolve().parent) as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            _write(character, draft)
            draft.replace(folder.resolve())
    return folder / URDF


def cached(character: Character) -> Description:
    """The converted URDF, from the user's cache. Its folder's name changes with all that is in it."""
    content = hashlib.sha256(character.gltf.binary)
    elements = [each.attrib for each in describe(character).iter()]
    content.update(repr((character.gltf.json, character.scale, elements)).encode())
    folder = cache_folder() / content.hexdigest()[:24]
    path = folder / URDF if (folder / URDF).is_file() else convert(character, folder)
    return Description.read(path, {})


def _write(character: Character, draft: Path) -> None:
    # Files are numbered, so that no bone's name is in a path.
    robot, counts = describe(character), dict[int, int]()
    _write_materials(character, draft)
    for number, surface in enumerate(character.surfaces):
        (bones, weights), vertices = character.link_weights(surface), character.at_rest(surface)
        normals, by_face = _normals(vertices, surface.faces), weights[surface.faces].mean(1)
        is_kept = by_face >= np.minimum(by_face.max(1, keepdims=True), _OVERLAP)
        for bone, kept in zip(bones.tolist(), is_kept.T, strict=True):
            if kept.any():
                used, faces = np.unique(surface.faces[kept], return_inverse=True)
                with (draft / f"{bone}.obj").open("a") as file:
                    file.write(f"{'' if bone in counts else 'mtllib skin.mtl'}\no part{number}\nusemtl skin{number}\n")
                    placed = character.in_link(bone, vertices[used]), normals[used] @ character.to_t_pose[bone].T
                    _write_part(file, *placed, surface.uvs[used], faces.reshape(-1, 3) + counts.get(bone, 0) + 1)
                counts[bone] = counts.get(bone, 0) + 2 * len(used)
    links = {link.get("name"): link for link in robot.findall("link")}
    for bone in counts:
        geometry = SubElement(SubElement(links[character.links[bone]], "visual"), "geometry")
        SubElement(geometry, "mesh", filename=f"{bone}.obj")
    indent(robot)
    ElementTree(robot).write(draft / URDF, "utf-8", xml_declaration=False)


def _write_part(file: TextIO, vertices: Array, normals: Array, uvs: Array, faces: Array) -> None:
    """Both sides, so that nobody looks through an open end."""
    np.savetxt(file, np.tile(vertices, (2, 1)), "v %.6f %.6f %.6f")
    np.savetxt(file, np.tile(uvs * [1, -1] + [0, 1], (2, 1)), "vt %.6f %.6f")
    np.savetxt(file, np.vstack([normals, -normals]), "vn %.4f %.4f %.4f")
    np.savetxt(file, np.vstack([faces, faces[:, ::-1] + len(vertices)]).repeat(3, axis=1), "f" + " %d/%d/%d" * 3)


def _write_materials(character: Character, folder: Path) -> None:
    lines, images = [], dict[bytes, str]()
    for number, material in enumerate(surface.material for surface in character.surfaces):
        colour = " ".join(f"{value ** (1 / 2.2):.4f}" for value in material.colour[:3])
        lines += [f"newmtl skin{number}", f"Ka {colour}", f"Kd {colour}", "Ks 0 0 0"]
        if material.image:
            suffix = "png" if material.image.startswith(b"\x89PNG") else "jpg"
            lines.append(f"map_Kd {images.setdefault(material.image, f'texture{len(images)}.{suffix}')}")
    for image, name in images.items():
        (folder / name).write_bytes(image)
    (folder / "skin.mtl").write_text("\n".join(lines) + "\n")


def _normals(vertices: Array, faces: Array) -> Array:
    first, second, third = vertices[faces.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(second - first, third - first)[:, None])
    return directions(normals)
