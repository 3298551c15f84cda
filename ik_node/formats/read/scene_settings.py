"""Which files hold what was captured with a person, apart from their reader, so that a pipeline need not import it."""

from dataclasses import dataclass
from pathlib import Path

from ik_node.schema import setting


@dataclass(frozen=True)
class SceneSettings:
    """The `scene.*` settings. In a file's name, `{}` stands for the capture's path without its extension."""

    terrain: str = setting("", "A mesh of what the person climbs or sits on, in the capture's own units and axes.")
    object: str = setting("", "A mesh of what the person handles, in the capture's own units.")
    poses: str = setting("", "The object's pose in each frame of the capture. The default is in the capture's file.")
    keep_size: bool = setting(False, "Whether the object keeps its real size, and is not scaled with the person.")


def scene_file(name: str, capture: Path) -> Path:
    """The file that a setting names for this capture."""
    return Path(name.replace("{}", str(capture.with_suffix(""))))


def scene_files(settings: SceneSettings, capture: Path | None) -> list[Path]:
    """All that the settings name for this capture."""
    return [
        scene_file(name, capture) for name in (settings.terrain, settings.object, settings.poses) if name and capture
    ]
