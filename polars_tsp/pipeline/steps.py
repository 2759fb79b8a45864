"""The steps of a run. `run` takes them in one process, and the workflow as one job each."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._checks import FilePath
from polars_tsp._parallel import Runner
from polars_tsp._rng import resolve_seed
from polars_tsp.errors import InputError
from polars_tsp.io import load
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import Learnt, Results, Source
from polars_tsp.screening import ScreenResult
from polars_tsp.screening.conclusion import conclude
from polars_tsp.screening.labelings import Labelings, search_shard
from polars_tsp.screening.study import Study, prepare
from polars_tsp.signature import fit_study, validate_study, why_no_signature


@dataclass(frozen=True)
class Prepared:
    """The table, read and ranked."""

    study: Study
    source: Source
    drawn_seed: int
    """Drawn once, here, for all later steps of a request that names no seed."""

    def seed(self, request: Request) -> int:
        return _seed(request, self.drawn_seed)

    def labelings(self, request: Request) -> Labelings:
        return Labelings.draw(self.study, request.options["nperm"], self.seed(request))


def run(request: Request, runner: Runner) -> Results:
    prepared = transform(request, runner)
    result = relief(request, prepared, search(request, prepared, runner), runner)
    return Results.of(request, prepared.source, result, learn(request, prepared, runner))


def transform(request: Request, runner: Runner) -> Prepared:
    """Read and check the table, and rank within each sample."""
    loaded, options = load(request.input, request.layout), request.options
    drawn_seed = resolve_seed(None)
    study = prepare(
        loaded.frame,
        request.target,
        options["features"],
        exclude=None,  # The reader has dropped them.
        strata=request.layout.strata,
        task=request.task,
        bins=options["bins"],
        scale=options["scale"],
        depth=options["depth"],
        seed=_seed(request, drawn_seed),
        runner=runner,
        ids=[] if loaded.id is None else [loaded.id],
    )
    request.relief_settings(study.target)  # A bad option must not wait for the search.
    labels = request.layout.labels
    source = Source(
        identify(request.input), None if labels is None else identify(labels), loaded.notes
    )
    return Prepared(study, source, drawn_seed)


def search(
    request: Request, prepared: Prepared, runner: Runner, shard: int = 0, n_shards: int = 1
) -> NDArray[np.void]:
    """One shard's candidates under every labeling. A lone shard's need no merging."""
    labelings = prepared.labelings(request)
    return search_shard(prepared.study, labelings, request.rules, runner, shard, n_shards)


def merge(
    request: Request, prepared: Prepared, shortlists: Iterable[NDArray[np.void]]
) -> NDArray[np.void]:
    from polars_tsp.search.shortlist import pick

    n_labelings = len(prepared.labelings(request).distinct)
    return pick(shortlists, request.rules, n_labelings, prepared.study.ranks.n_columns)


def relief(
    request: Request, prepared: Prepared, picked: NDArray[np.void], runner: Runner
) -> ScreenResult:
    study, labelings = prepared.study, prepared.labelings(request)
    settings = request.relief_settings(study.target)
    return conclude(
        study, labelings, picked, request.rules, settings, request.options["sep"], runner
    )


def learn(request: Request, prepared: Prepared, runner: Runner) -> Learnt:
    """Fit and cross-validate the signature. A table that allows none still gets its screen."""
    study = prepared.study
    if not request.signature:
        return Learnt(no_signature="The signature was switched off for this run.")
    if reason := why_no_signature(study):
        return Learnt(no_signature=reason)
    try:
        signature = fit_study(study, runner=runner)
    except InputError as error:
        return Learnt(no_signature=str(error))
    return Learnt(signature, validate_study(study, seed=prepared.seed(request), runner=runner))


def identify(path: FilePath) -> dict[str, Any]:
    """A file's name and checksum."""
    try:
        with Path(path).expanduser().open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return {"name": Path(path).name, "sha256": checksum}


def _seed(request: Request, drawn: int) -> int:
    given: int | None = request.options["seed"]
    return drawn if given is None else given
