"""Writes episodes as a LeRobot dataset, through LeRobot's own writer."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ik_node.errors import IkError, InputError, os_errors_as
from ik_node.recording.episode import Episode
from ik_node.recording.frames import Frames

try:
    from lerobot.datasets.lerobot_dataset import LeRobotDataset
except ImportError as missing:  # from 0.6 on, plain `lerobot` lacks the libraries for datasets
    raise IkError(f"LeRobot lacks a library: `pip install 'lerobot[dataset]'`. It says: {missing}") from None


def export(paths: Sequence[Path], output: Path, rate: int, task: str) -> Iterator[int | InputError]:
    """Gives each episode's count of frames, or why it is left out. `output` appears whole at the end, or not at all.

    `task` is for episodes that have none. Nothing is uploaded.
    """
    dataset, features = None, dict[str, Any]()
    with os_errors_as(f"cannot write {output}"), TemporaryDirectory(prefix=".ik_node-", dir=output.parent) as folder:
        for path in paths:
            try:
                frames = Frames(episode := Episode(path), rate)
                features = features or frames.features()
                _check(episode, frames.features(), features, task)
                if dataset is None:
                    dataset = LeRobotDataset.create(
                        f"local/{output.name}",
                        rate,
                        deepcopy(features),
                        Path(folder, "dataset"),
                        episode.facts.get("robot"),
                    )
                _add(dataset, frames, episode.task or task, path)
            except InputError as error:
                features = {} if dataset is None else features
                yield error
            else:
                yield len(frames)
        if dataset is not None and dataset.meta.total_episodes:
            dataset.finalize()
            Path(folder, "dataset").rename(output)


def _check(episode: Episode, own: dict[str, Any], wanted: dict[str, Any], task: str) -> None:
    if not (episode.task or task):
        raise InputError(f"{episode.path} was recorded with no task: give one with --task")
    if differing := sorted(key for key in own | wanted if own.get(key) != wanted.get(key)):
        raise InputError(f"{episode.path} differs from the first episode in its {differing[0]}: export it apart")


def _add(dataset: Any, frames: Frames, task: str, path: Path) -> None:
    try:
        for frame in frames:
            dataset.add_frame(frame | {"task": task})
    except (InputError, ValueError) as error:  # a picture is damaged, or has another size
        dataset.clear_episode_buffer()
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    dataset.save_episode()
