"""The settings for recording episodes, and how a folder of them is named."""

import re
from dataclasses import dataclass
from pathlib import Path

from ik_node.schema import setting

VERSION = 1
HEAD_CAMERA = "head"
UNFINISHED = ".unfinished"
_NAME = re.compile(rf"episode_(\d+)({re.escape(UNFINISHED)})?\.sqlite", re.ASCII)


@dataclass(frozen=True)
class EpisodeSettings:
    """The `episodes.*` settings, for recording demonstrations."""

    folder: str = setting("", "Where episodes are saved. If empty, none can be recorded.")
    task: str = setting("", "What the operator is to do, in words. It can be changed between episodes.")
    cameras: dict[str, str] = setting({}, "The topic of a further camera to record, such as one on a wrist.")

    def __post_init__(self) -> None:
        if any(name.startswith(HEAD_CAMERA) or not name.isidentifier() for name in self.cameras):
            raise ValueError(f"cameras whose names are one word, other than {HEAD_CAMERA}, which is `camera.topic`")


def path_of(folder: Path, number: int, is_finished: bool) -> Path:
    """An episode has its unfinished name until it is saved."""
    return folder / f"episode_{number:06d}{'' if is_finished else UNFINISHED}.sqlite"


def episodes_in(folder: Path) -> list[tuple[int, bool, Path]]:
    """Each one's number, whether it was saved, and its file, in order."""
    matches = ((_NAME.fullmatch(path.name), path) for path in folder.glob("episode_*"))
    return sorted((int(match[1]), not match[2], path) for match, path in matches if match)
