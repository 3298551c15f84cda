"""A link's visual and collision geometry."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

import coal
import numpy as np
from scipy.spatial import ConvexHull

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, unit

_ANGLES = np.arange(16) * np.pi / 8
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(16)])
_BOX = np.array(list(product((-0.5, 0.5), repeat=3)))
_CYLINDER = np.vstack([_CIRCLE + np.array([0, 0, end]) for end in (-0.5, 0.5)])
# Few enough that only one is near the floor: a ball stands on a point.
_SPHERE = np.array([unit(np.array(to)) for to in product((-1.0, 0.0, 1.0), repeat=3) if np.count_nonzero(to) in (1, 3)])


@dataclass(frozen=True)
class Shape:
    """One <visual> or <collision> geometry of a link, in metres."""

    kind: str  # box, cylinder, sphere or mesh
    size: Array  # a box's sides; (radius, radius, length); three radii; a mesh's scale
    origin: Pose  # in the link
    colour: tuple[float, ...] | None = None  # red, green, blue, alpha
    file: Path | None = None

    def points(self) -> Array:
        """(n, 3) points that span its convex hull, in the link's frame. None at all for a mesh that cannot be read."""
        if self.kind == "mesh":
            changed = self.file.stat().st_mtime_ns if self.file and self.file.exists() else 0
            return self.origin.apply(_hull_vertices(self.file, changed) * self.size)
        return self.origin.apply({"box": _BOX, "cylinder": _CYLINDER, "sphere": _SPHERE}[self.kind] * self.size)


@lru_cache(maxsize=256)
def _hull_vertices(file: Path | None, changed: int) -> Array:
    """`changed` is the file's time, so that an edited mesh is read again."""
    try:
        loader = coal.MeshLoader(coal.NODE_TYPE.BV_AABB)  # its tree of boxes is not used, and these are the quickest
        vertices = np.array(loader.load(str(file)).vertices())
        return np.asarray(vertices[ConvexHull(vertices).vertices])
    except (ValueError, RuntimeError):  # unreadable, or flat
        return np.empty((0, 3))
