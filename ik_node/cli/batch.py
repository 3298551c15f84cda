"""Solves many recordings on every core, and passes over those that are done."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ik_node.checking.report import A_REPORT, REPORT, ranked, write_report
from ik_node.cli.jobs import Job
from ik_node.cli.manifest import Manifest, digest_of, recipe_of
from ik_node.cli.options import model_from
from ik_node.clip import files_read, solve_clip
from ik_node.config.settings import Settings
from ik_node.errors import IkError, InputError, os_errors_as
from ik_node.formats.output import atomic_path, check_replaceable, refuse_to_overwrite
from ik_node.formats.write.writing import chosen_joints, kind_of
from ik_node.model.model import Model

_REMEDY = "choose another folder, delete it, or give --force"


@dataclass(frozen=True, eq=False)
class _Config:
    settings: Settings
    scene: str | None
    recipe: str
    force: bool


def solve_all(
    jobs: list[Job], folder: Path, settings: Settings, scene: str | None, others: list[Path], workers: int, force: bool
) -> list[dict[str, Any]]:
    """Solves the jobs that are not up to date, writes the report, and returns its rows, worst first.

    `others` are further files that must not be overwritten, such as the settings. Without `force`, only an earlier
    output of the same input is replaced.
    """
    model = model_from(settings)
    chosen_joints(model, settings.output)
    files, outputs = files_read(model, settings, scene), [folder / REPORT, *(job.output for job in jobs)]
    refuse_to_overwrite([*others, *files, *(path for job in jobs for path in (job.source, *job.scene_files))], outputs)
    check_replaceable(folder / REPORT, None if force else A_REPORT)
    config = _Config(settings, scene, recipe_of((settings, scene, model.tree.description.portable_xml()), files), force)
    rows = {job: row for job in jobs if (row := _earlier_row(job, config))}
    pending = sorted((job for job in jobs if job not in rows), key=_size, reverse=True)
    with os_errors_as(f"cannot write in {folder}"):
        for job in pending:
            for path in (job.output, job.manifest):
                path.parent.mkdir(parents=True, exist_ok=True)
        (folder / REPORT).unlink(missing_ok=True)  # or a batch that is stopped would leave one that is out of date
    in_series = ((job, _solve(job, config, model)) for job in pending)
    finished = _in_parallel(pending, config, workers) if min(workers, len(pending)) > 1 else in_series
    rows.update(tqdm(finished, total=len(jobs), initial=len(rows), unit=" files", disable=None, leave=False))
    names = {job: {"input": str(job.source), "output": "" if "error" in rows[job] else str(job.output)} for job in jobs}
    ordered = ranked([names[job] | rows[job] for job in jobs])
    write_report(folder, ordered)
    return ordered


def _earlier_row(job: Job, config: _Config) -> dict[str, Any]:
    """The report's row, if the output is up to date. Raises if the file in its place may not be replaced."""
    manifest, output = Manifest.load(job.manifest, job.output), digest_of(job.output)
    if not (manifest and output == manifest.output != ""):
        check_replaceable(job.output, None if config.force else kind_of(job.output))
    if not (manifest and output and output in (manifest.output, manifest.replaced)):
        return {}
    origin = (job.output.parent / manifest.input).resolve()
    try:
        is_unchanged = manifest.source == digest_of(job.source) != ""
    except IkError:  # its row will say why
        is_unchanged = False
    if not (config.force or is_unchanged or origin == job.source.resolve()):
        raise InputError(f"{job.output} was made from {origin}, not from {job.source}: {_REMEDY}")
    if not (is_unchanged and (manifest.recipe, manifest.output) == (job.recipe(config.recipe), output)):
        return {}
    if manifest.input != job.relative_source:  # it was moved
        manifest._replace(input=job.relative_source).save(job.manifest)
    return {"status": "skipped"} | manifest.figures


def _size(job: Job) -> int:
    """In bytes. The longest are solved first, so that the cores finish together."""
    return sum(path.stat().st_size for path in (job.source, *job.source.glob("*")) if path.is_file())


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
        source, replaced = digest_of(job.source), digest_of(job.output)
        earlier = Manifest.load(job.manifest, job.output)
        may_replace = config.force or not replaced or (earlier and replaced in (earlier.output, earlier.replaced))
        with atomic_path(job.output) as draft:
            summary = solve_clip(model, config.settings, job.source, draft, config.scene, quiet=True)
            figures = summary.figures | ({"status": "failed", "error": summary.failure} if summary.failure else {})
            # An output that has lost its manifest shows where it came from by being the same.
            if (output := digest_of(draft)) != replaced and not may_replace:
                raise InputError(f"{job.output} is no batch's output for this input: {_REMEDY}")
            Manifest(job.relative_source, source, job.recipe(config.recipe), output, replaced, figures).save(
                job.manifest
            )
    except Exception as error:  # whatever one file does, the others go on
        cause = str(error) if isinstance(error, IkError) else repr(error)
        is_left = os.path.exists(job.output) and str(job.output) not in cause
        return {"status": "failed", "error": cause + f"; the earlier {job.output} is out of date" * is_left}
    return {"status": "solved"} | figures
