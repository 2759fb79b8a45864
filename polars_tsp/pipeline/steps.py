"""The steps of a run. `run` takes them in one process, and the workflow as one job each."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._checks import FilePath
from polars_tsp._parallel import Runner
from polars_tsp.errors import InputError
from polars_tsp.io import load
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import Learnt, Results, Source
from polars_tsp.screening import ScreenResult
from polars_tsp.screening.conclusion import conclude
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.stages import RankedStudy, merge_shards, prepare_screen, search_shard
from polars_tsp.signature import fit_study, validate_study, why_no_signature
from polars_tsp.signature.options import ValidateOptions


@dataclass(frozen=True)
class Prepared:
    """The table, read and ranked."""

    ranked: RankedStudy
    source: Source


def run(request: Request, runner: Runner) -> Results:
    prepared = transform(request, runner)
    result = relief(request, prepared, search(request, prepared, runner), runner)
    return Results.of(request, prepared.source, result, learn(request, prepared, runner))


def transform(request: Request, runner: Runner) -> Prepared:
    """Read and check the table, and rank within each sample."""
    loaded, labels = load(request.input, request.layout), request.layout.labels
    ids = [] if loaded.id is None else [loaded.id]
    ranked = prepare_screen(loaded.frame, _options(request, runner), ids)
    source = Source(
        identify(request.input), None if labels is None else identify(labels), loaded.notes
    )
    return Prepared(ranked, source)


def search(
    request: Request, prepared: Prepared, runner: Runner, shard: int = 0, n_shards: int = 1
) -> NDArray[np.void]:
    return search_shard(prepared.ranked, _options(request, runner), shard, n_shards)


def merge(
    request: Request, prepared: Prepared, shortlists: Iterable[NDArray[np.void]]
) -> NDArray[np.void]:
    return merge_shards(prepared.ranked, request.screening, shortlists)


def relief(
    request: Request, prepared: Prepared, picked: NDArray[np.void], runner: Runner
) -> ScreenResult:
    return conclude(prepared.ranked, _options(request, runner), picked)


def learn(request: Request, prepared: Prepared, runner: Runner) -> Learnt:
    """Fit and cross-validate the signature. A table that allows none still gets its screen."""
    study, options = prepared.ranked.study, request.screening
    seed = study.seed if options.seed is None else options.seed
    learning = options.part(ValidateOptions, k=None, disjoint=True)
    if not request.signature:
        return Learnt(no_signature="The signature was switched off for this run.")
    if reason := why_no_signature(study):
        return Learnt(no_signature=reason)
    try:
        signature = fit_study(study, learning, runner)
    except InputError as error:
        return Learnt(no_signature=str(error))
    return Learnt(signature, validate_study(replace(study, seed=seed), learning, runner))


def identify(path: FilePath) -> dict[str, Any]:
    """A file's name and checksum."""
    try:
        with Path(path).expanduser().open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return {"name": Path(path).name, "sha256": checksum}


def _options(request: Request, runner: Runner) -> ScreenOptions:
    return replace(request.screening, threads=runner.threads, progress=runner.progress)
