"""Solves many recordings on every core, and passes over those that are done."""

import csv
import hashlib
import json
import logging
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

import ik_node
from ik_node.cli.clip import solve_clip
from ik_node.cli.options import model_from
from ik_node.errors import IkError, InputError, os_errors_as
from ik_node.io.output import Kind, atomic_open, check_replaceable, refuse_to_overwrite
from ik_node.io.read.motion import is_motion
from ik_node.io.read.table import as_text
from ik_node.io.tabular.text import lines_of
from ik_node.io.write.writing import chosen_joints, kind_of
from ik_node.model.model import Model
from ik_node.recordings import RECORDINGS, is_bag
from ik_node.settings import Settings

REPORT = "report.csv"
_MANIFESTS = ".ik_node"  # a folder of what each output was made from
_A_REPORT = Kind("a report", lambda path: next(lines_of(path)).startswith("input,output,status,"))


@dataclass(frozen=True)
class Job:
    """One recording to solve. `manifest` is a JSON file that records what `output` was made from."""

    source: Path
    output: Path
    manifest: Path

    @property
    def relative_source(self) -> str:
        """The source as seen from the output's folder, so that both can be moved together."""
        return os.path.relpath(self.source.resolve(), self.output.parent.resolve())


@dataclass(frozen=True, eq=False)
class _Config:
    settings: Settings
    scene: str | None
    digest: str
    force: bool


def jobs_for(inputs: Sequence[Path], folder: Path, extension: str) -> list[Job]:
    """A job for each recording in these files and folders. Outputs in `folder` mirror an input folder's layout."""
    jobs: dict[Path, Job] = {}
    for given in inputs:
        if given.resolve() == folder.resolve():
            raise InputError(f"{folder} is both an input and the output, so results would be taken for recordings")
        is_many = given.is_dir() and not is_bag(given)
        for source in _recordings_in(given, folder.resolve()) if is_many else [given]:
            name = source.relative_to(given) if is_many else Path(source.resolve().name)
            name = name.with_name(f"{name.name if source.is_dir() else name.stem}.{extension}")
            job = Job(source, folder / name, folder / _MANIFESTS / f"{name}.json")
            if (other := jobs.setdefault(name, job)).source.resolve() != source.resolve():
                raise InputError(f"{other.source} and {source} would both be written to {job.output}")
    if not jobs:
        raise InputError(f"there is no recording ({', '.join(RECORDINGS)}) in {', '.join(map(str, inputs))}")
    return list(jobs.values())


def solve_all(
    jobs: list[Job], folder: Path, settings: Settings, scene: str | None, others: list[Path], workers: int, force: bool
) -> list[dict[str, Any]]:
    """Solves the jobs that are not up to date, writes the report, and returns its rows, worst first.

    `others` are further files that must not be overwritten, such as the settings. Without `force`, nothing is written
    unless every file in the way is an earlier output of the same input.
    """
    refuse_to_overwrite([*others, *(job.source for job in jobs)], [folder / REPORT, *(job.output for job in jobs)])
    if not force:
        check_replaceable(folder / REPORT, _A_REPORT)
        reported = _reported_inputs(folder)
        for job in jobs:
            _check_same_input(job, reported.get(job.output.resolve()))
    model = model_from(settings)
    chosen_joints(model, settings.output)
    config = _Config(settings, scene, _digest(model, settings, scene), force)
    rows = {job: row for job in jobs if (row := _cached_row(job, config))}
    pending = [job for job in jobs if job not in rows]
    pending.sort(key=lambda job: -_size_and_mtime(job.source)[0])  # longest first
    with os_errors_as(f"cannot write in {folder}"):
        for job in pending:
            for path in (job.output, job.manifest):
                path.parent.mkdir(parents=True, exist_ok=True)
    in_series = ((job, _solve(job, config, model)) for job in pending)
    finished = _in_parallel(pending, config, workers) if min(workers, len(pending)) > 1 else in_series
    rows.update(tqdm(finished, total=len(jobs), initial=len(rows), unit=" files", disable=None, leave=False))
    outputs = {job: "" if "error" in rows[job] else str(job.output) for job in jobs}
    ordered = [{"input": str(job.source), "output": outputs[job]} | rows[job] for job in jobs]
    ordered.sort(key=lambda row: -math.inf if "error" in row else -float(row.get("severity", 0)))
    _write_report(folder / REPORT, ordered)
    return ordered


def _reported_inputs(folder: Path) -> dict[Path, Path]:
    """The input of each output in the last report."""
    with suppress(IkError, KeyError, TypeError, ValueError, csv.Error):
        rows = csv.DictReader(lines_of(folder / REPORT))
        return {Path(row["output"]).resolve(): Path(row["input"]).resolve() for row in rows}
    return {}


def _check_same_input(job: Job, reported: Path | None) -> None:
    """An input is known by its path or, once it has been moved, by its size and the time that it was changed."""
    check_replaceable(job.output, kind_of(job.output))
    if not (job.output.exists() and job.output.stat().st_size):
        return
    source = None
    with suppress(OSError, ValueError, LookupError, TypeError):
        manifest = json.loads(job.manifest.read_bytes())
        _, source_stamp, (size, _) = manifest["made_from"]
        if size == job.output.stat().st_size:  # or else another command has written it since
            source = (job.output.parent / manifest["input"]).resolve() if "input" in manifest else reported
            is_moved = not (source and source.exists()) and source_stamp == _size_and_mtime(job.source)
            if is_moved or source == job.source.resolve():
                return
    origin = f"was made from {source}, not from {job.source}" if source else f"is no batch's output for {job.source}"
    raise InputError(f"{job.output} {origin}: choose another folder, delete it, or give --force")


def _recordings_in(folder: Path, output: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.resolve() == output:
            continue
        if is_bag(path) or (path.is_file() and path.suffix.lower() in RECORDINGS and not _is_no_capture(path)):
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _recordings_in(path, output)


def _is_no_capture(path: Path) -> bool:
    """AMASS keeps each person's shape beside their motions, and earlier outputs may lie there too."""
    return path.suffix.lower() == ".npz" and (path.stem == "shape" or path.stem.endswith("_stagei") or is_motion(path))


def _in_parallel(jobs: list[Job], config: _Config, workers: int) -> Iterator[tuple[Job, dict[str, Any]]]:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the matrices are small, and every core has a job already
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (config,))
    try:
        futures = {pool.submit(_solve_in_worker, job): job for job in jobs}
        for future in as_completed(futures):
            died = {"status": "failed", "error": "a worker was killed, perhaps for lack of memory: try fewer --jobs"}
            yield futures[future], died if future.exception() else future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in multiprocessing.active_children():
            worker.terminate()


_worker: list[tuple[_Config, Model]] = []


def _start_worker(config: _Config) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    logging.disable(logging.WARNING)  # the parent has given the model's warnings
    _worker.append((config, model_from(config.settings)))


def _exit_with_parent() -> None:
    """A parent that is killed outright cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _solve_in_worker(job: Job) -> dict[str, Any]:
    try:
        return _solve(job, *_worker[0])
    except SystemExit:  # its draft is cleared away by now, and the pool would only hand it the next job
        os._exit(1)


def _solve(job: Job, config: _Config, model: Model) -> dict[str, Any]:
    try:
        source = _size_and_mtime(job.source)
        summary = solve_clip(
            model, config.settings, job.source, job.output, config.scene, quiet=True, force=config.force
        )
        figures = summary.figures() | ({"status": "failed", "error": summary.failure} if summary.failure else {})
        with atomic_open(job.manifest) as file:
            made_from = [config.digest, source, _size_and_mtime(job.output)]
            json.dump({"input": job.relative_source, "made_from": made_from, "figures": figures}, file)
    except Exception as error:  # whatever one file does, the others go on
        return {"status": "failed", "error": str(error) if isinstance(error, IkError) else repr(error)}
    return {"status": "solved"} | figures


def _cached_row(job: Job, config: _Config) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads(job.manifest.read_bytes())
        made_from = [config.digest, _size_and_mtime(job.source), _size_and_mtime(job.output)]
        if (manifest["input"], manifest["made_from"]) == (job.relative_source, made_from):
            return {"status": "skipped"} | dict(manifest["figures"])
    return {}


def _size_and_mtime(path: Path) -> list[int]:
    """In bytes and nanoseconds. For a folder, its files' total size and latest change."""
    stats = [each.stat() for each in (path.iterdir() if path.is_dir() else [path]) if each.exists()]
    return [sum(stat.st_size for stat in stats), max((stat.st_mtime_ns for stat in stats), default=0)]


def _digest(model: Model, settings: Settings, scene: str | None) -> str:
    files = settings.robot, settings.calibration, settings.input.layer, settings.rig.terrain.file, scene
    named = [_size_and_mtime(Path(name)) for name in files if name and Path(name).is_file()]
    everything = settings, scene, named, model.tree.description.portable_xml(), _code_digest()
    return hashlib.sha256(repr(everything).encode()).hexdigest()


@cache
def _code_digest() -> str:
    """A hash of ik_node's own files, so that outputs of another release are solved again."""
    files = sorted(path for path in Path(ik_node.__file__).parent.rglob("*") if path.suffix in (".py", ".npz"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _write_report(path: Path, rows: list[dict[str, Any]]) -> None:
    columns = [*dict.fromkeys(name for row in rows for name in row if name != "error"), "error"]
    with atomic_open(path) as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({name: as_text(cell) if isinstance(cell, str) else cell for name, cell in row.items()})
