"""Finds a batch's recordings, and names the output of each."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ik_node.cli.manifest import recipe_of
from ik_node.errors import InputError
from ik_node.formats.read.motion import is_motion
from ik_node.formats.read.scene_settings import SceneSettings, scene_files
from ik_node.inputs import RECORDINGS, is_bag, is_recording, unread_motion

_MANIFESTS = ".ik_node"  # a folder of what each output was made from
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One recording to solve. `manifest` is a JSON file that records what `output` was made from."""

    source: Path
    output: Path
    manifest: Path
    scene_files: tuple[Path, ...] = ()  # that belong to the source

    @property
    def relative_source(self) -> str:
        """The source as seen from the output's folder, so that both can be moved together."""
        return os.path.relpath(self.source.resolve(), self.output.parent.resolve())

    def recipe(self, shared: str) -> str:
        """The digest of all that the output depends on but the source, from that of what all jobs share."""
        return recipe_of(shared, filter(Path.is_file, self.scene_files)) if self.scene_files else shared


def jobs_for(inputs: Sequence[Path], folder: Path, extension: str, scene: SceneSettings) -> list[Job]:
    """A job for each recording in these files and folders. Outputs in `folder` mirror an input folder's layout."""
    jobs: dict[Path, Job] = {}
    for given in inputs:
        if given.resolve() == folder.resolve():
            raise InputError(f"{folder} is both an input and the output, so results would be taken for recordings")
        is_many = given.is_dir() and not is_bag(given)
        sources = list(_recordings_in(given, folder.resolve())) if is_many else [given]
        beside = {
            path.resolve() for each in sources for path in scene_files(scene, each) if path.resolve() != each.resolve()
        }
        for source in (each for each in sources if each.resolve() not in beside):
            name = source.relative_to(given) if is_many else Path(source.resolve().name)
            name = name.with_name(f"{name.name if source.is_dir() else name.stem}.{extension}")
            job = Job(source, folder / name, folder / _MANIFESTS / f"{name}.json", tuple(scene_files(scene, source)))
            if (other := jobs.setdefault(name, job)).source.resolve() != source.resolve():
                raise InputError(f"{other.source} and {source} would both be written to {job.output}")
    if not jobs:
        raise InputError(f"there is no recording ({', '.join(RECORDINGS)}) in {', '.join(map(str, inputs))}")
    return list(jobs.values())


def _recordings_in(folder: Path, output: Path) -> Iterator[Path]:
    paths = sorted(folder.iterdir())
    unread = {path.suffix.lower(): path for path in reversed(paths) if unread_motion(path)}
    for path in unread.values():
        _log.warning("%s is passed over, like any such file in its folder: %s", path, unread_motion(path))
    for path in paths:
        if path.name.startswith(".") or path.resolve() == output:
            continue
        if is_recording(path) and not _is_no_capture(path):
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _recordings_in(path, output)


def _is_no_capture(path: Path) -> bool:
    """AMASS keeps each person's shape beside their motions, and earlier outputs may lie there too."""
    return path.suffix.lower() == ".npz" and (path.stem == "shape" or path.stem.endswith("_stagei") or is_motion(path))
