"""The workflow's jobs. Each takes one stage, on what earlier jobs stored."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from threading import Lock
from typing import Any

from polars_tsp._core.errors import InputError
from polars_tsp._core.limits import limit_malloc_arenas
from polars_tsp.pipeline import sizing, store
from polars_tsp.pipeline.folder import copy_results, read_record
from polars_tsp.pipeline.messages import ERROR, EXPECTED, NOTE, WARNING, as_lines, in_words, say
from polars_tsp.pipeline.outdir import LOG_HEAD, SETTINGS, Outdir, as_text
from polars_tsp.pipeline.prepared import Prepared
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import Results, signpost
from polars_tsp.pipeline.signature_run import SignatureRun, learn
from polars_tsp.report.text import printable
from polars_tsp.screening import ScreenResult
from polars_tsp.screening.assembly import build_result
from polars_tsp.screening.stages import merge_shards, search_shard

_STARTED = time.time()
_ONE_AT_A_TIME = Lock()  # Warning filters belong to the whole process.


def transform(job: "Job", request: Request) -> Prepared:
    prepared = Prepared.of(request)
    sizing.record_shape(prepared.ranked.study, job.output)
    job.note(*(str(note) for note in prepared.ranked.study.notes if note.level != "change"))
    return prepared


def mim(job: "Job", request: Request, study: Prepared) -> Any:
    number, n_shards = map(int, job.output.name.split("-of-"))
    return search_shard(study.ranked, request.screening, number - 1, n_shards)


def merge(job: "Job", request: Request, study: Prepared, shards: list[Any]) -> Any:
    return merge_shards(study.ranked, request.screening, shards)


def relief(job: "Job", request: Request, study: Prepared, picked: Any) -> ScreenResult:
    return build_result(study.ranked, request.screening, picked)


def signature(job: "Job", request: Request, study: Prepared) -> SignatureRun:
    return learn(study.ranked.study, request.layout, request.screening, request.learning)


def report(
    job: "Job", request: Request, study: Prepared, screen: ScreenResult, learnt: SignatureRun
) -> None:
    (results := Results(request, study, screen, learnt)).write(job.output)
    job.note(*str(results).split("\n"))


@dataclass(frozen=True)
class Job:
    """A stage, with what its rule gives it."""

    stage: Callable[..., Any]
    request: Request
    input: dict[str, Any]
    """Folders that earlier jobs stored, and the user's files by their keys."""
    output: Path
    params: dict[str, Any]
    threads: int
    log: Path

    def run(self, *, brief: bool, standalone: bool) -> str | None:
        """The error, if any. A job gets a process that Ctrl-C can end, unless it is `brief`.

        Only a `standalone` Snakemake, which runs no workflow of the user's, is ours to tune.
        """
        self.log.write_text(f"{LOG_HEAD}\n")
        if brief:
            with _ONE_AT_A_TIME, _without_collecting() if standalone else nullcontext():
                self._attempt()
        else:
            (process := get_context("spawn").Process(target=self._alone)).start()
            process.join()
            if process.exitcode:
                self.note(f"{ERROR}The job's process ended with status {process.exitcode}.")
        errors = [line for line in _lines([self.log]) if line.startswith(ERROR)]
        return errors[0].removeprefix(ERROR) if errors else None

    def note(self, *lines: str) -> None:
        with self.log.open("a", encoding="utf-8") as log:
            log.writelines(printable(line) + "\n" for line in lines)

    def _alone(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        limit_malloc_arenas()
        self._attempt()

    def _attempt(self) -> None:
        def warn(line: str) -> None:
            self.note(line)
            if line.startswith(WARNING):
                say(line)

        try:
            with as_lines(warn):
                self._work()
        except EXPECTED as error:
            self.note(ERROR + in_words(error))

    def _work(self) -> None:
        """The options that made an input hold for this job too, whatever the config says now."""
        settings = dict(self.params)
        values = self.request.settings | {"tables": self.request.tables}
        restore = partial(_restore, settings)
        files = {key: path for key, path in self.input.items() if key in values}
        stored = {
            key: list(map(restore, path)) if isinstance(path, list) else restore(path)
            for key, path in self.input.items()
            if key not in files
        }
        values |= settings | files | {"threads": self.threads, "progress": False}
        self.output.mkdir(parents=True, exist_ok=True)
        outcome = self.stage(self, Request.of(values["tables"], values), **stored)
        store.save((settings, outcome), self.output)
        (self.output / SETTINGS).write_text(as_text(self.params))


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A brief job is mostly imports, which leave no garbage but would be searched for it often."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _restore(settings: dict[str, Any], folder: str) -> Any:
    """What a job stored. Its settings join `settings`."""
    made_with, outcome = store.restore(folder)
    for key, value in made_with.items():
        if settings.setdefault(key, value) != value:
            raise InputError(f"{folder} was made with another `{key}`. Run with --forceall.")
    return outcome


def publish(first_result: str, log: str) -> str | None:
    """Replace all results at once. Gives the error, if any."""
    outdir = Outdir(Path(first_result).parent)
    try:
        copy_results(outdir.rendered, outdir.path)
    except EXPECTED as error:
        return printable(in_words(error))
    Path(log).write_text(f"{LOG_HEAD}\n{outdir.receipt()}\n{signpost(outdir.path)}\n", "utf-8")
    return None


def confirm_signature(path: str, log: str) -> str | None:
    """`publish` has put it there, if the study allows one. Gives the error, if not."""
    Path(log).write_text(f"{LOG_HEAD}\n", "utf-8")
    if reason := read_record(Path(path).parent).get("no_signature"):
        return printable(f"There is no {path}. {reason}")
    os.utime(path)
    return None


def recap(outdir: Outdir, *, standalone: bool) -> None:
    """Repeat what this run's jobs logged, wherever they ran: the messages and the finding."""
    logs = [log for log in outdir.logs if log.stat().st_mtime >= _STARTED]
    messages = [line for line in _lines(logs) if line.startswith((NOTE, WARNING, ERROR))]
    closing = _lines(log for log in logs if log.stem in ("report", "results"))
    for line in [*dict.fromkeys(messages), *(line for line in closing if line not in messages)]:
        say(line)
    if standalone:
        gc.freeze()  # Snakemake is about to exit, and need not take numba and matplotlib apart.


def _lines(logs: Iterable[Path]) -> list[str]:
    lines = (line for log in logs for line in log.read_text("utf-8").splitlines())
    return [line for line in lines if not line.startswith("# ")]


if __name__ == "__main__":
    sys.exit(publish(*sys.argv[1:]))
