"""The files of a finished run."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from polars_tsp._core.checks import FilePath
from polars_tsp.io.writing import write_draft
from polars_tsp.pipeline.folder import (
    ALWAYS,
    SIGNATURE,
    Writers,
    as_writers,
    possible_exports,
    write_run,
)
from polars_tsp.pipeline.precompile import compiling_search
from polars_tsp.pipeline.prepared import Prepared
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.signature_run import SignatureRun, learn
from polars_tsp.pipeline.values import file_names, files_of
from polars_tsp.report import render_report
from polars_tsp.report.text import printable
from polars_tsp.screening import ScreenResult
from polars_tsp.screening.assembly import build_result
from polars_tsp.screening.stages import search_shard

BY_STRATUM, FDR = "by_stratum.tsv", "fdr.parquet"


@dataclass(frozen=True)
class Results:
    """All that a run has to write. It holds no time, path or thread count, so reruns match."""

    request: Request
    prepared: Prepared
    screen: ScreenResult
    learnt: SignatureRun

    @classmethod
    def of(cls, request: Request) -> Self:
        """All stages, in this process."""
        options = request.screening
        prepared = Prepared.of(request)
        with compiling_search(prepared.ranked, options):
            # Before the search, so that a fault in a validation table need not wait for it.
            learnt = learn(prepared.ranked.study, request.layout, options, request.learning)
            learnt.exports("svg")  # Its figures are kept for the report, and fill any wait.
        screen = build_result(prepared.ranked, options, search_shard(prepared.ranked, options))
        return cls(request, prepared, screen, learnt)

    def write(self, folder: FilePath) -> None:
        """Replace the files of an earlier run, all of them or none."""
        request, screen, learnt = self.request, self.screen, self.learnt
        report = render_report(
            screen,
            input_name=file_names(request.tables),
            input_notes=self.prepared.notes,
            **learnt.report_values(),
        )
        significant = partial(screen.write_significant, threads=request.screening.threads)
        writers: Writers = {
            "report.html": partial(Path.write_bytes, data=report.encode()),
            "pairs.tsv": partial(write_draft, screen.summary),
            "pairs.parquet": partial(write_draft, screen.summary),
            "significant.parquet": significant,
            "genes.tsv": partial(write_draft, screen.genes),
            "features.parquet": partial(write_draft, screen.features),
        }
        if learnt.signature is not None:
            writers[SIGNATURE] = learnt.signature.save
        if request.screening.strata and screen.by_stratum.height:
            writers[BY_STRATUM] = partial(write_draft, screen.by_stratum)
        if request.output.fdr is not None:
            writers[FDR] = partial(significant, fdr=request.output.fdr)
        if (kind := request.output.figures) is not None:
            from polars_tsp.report.figures import screen_exports

            writers |= as_writers(screen_exports(screen, kind) | learnt.exports(kind))
        write_run(folder, writers, self._record(), request.inputs)

    def __str__(self) -> str:
        """For a terminal: the finding, the top pairs and the signature's accuracy."""
        return "\n".join([str(self.screen), "", *map(printable, str(self.learnt).split("\n"))])

    def _record(self) -> dict[str, Any]:
        request, screen = self.request, self.screen
        files = {"labels", *self.prepared.files, *files_of(request.learning)}
        options = {key: value for key, value in request.settings.items() if key not in files}
        return {
            **dict.fromkeys(["input", "labels"]) | self.prepared.files,
            "seed": screen.options["seed"],
            "options": options | screen.options,
            "n_samples": len(screen.groups),
            "n_features": screen.n_features,
            "n_pairs": screen.n_pairs,
            "n_significant": screen.n_significant,
            "score": "adjusted" if screen.adjusted else "information",
            "effect": screen.effect_kind,
            "design": screen.design.terms._asdict(),
            "changes": screen.changes,
            "no_relief": screen.no_relief,
            **self.learnt.record(),
            "left_out": screen.left_out,
            "notes": [*self.prepared.notes, *screen.notes],
        }


def planned_files(request: Request, folder: FilePath) -> list[str]:
    """The files that a run may write to `folder`."""
    optional = {
        SIGNATURE: request.learning.signature,
        BY_STRATUM: request.screening.strata,
        FDR: request.output.fdr,
    }
    exports = possible_exports(folder) if request.output.figures else []
    return [*ALWAYS, *filter(optional.get, optional), *exports]


def signpost(folder: str | Path) -> str:
    return printable(f"The results are in {folder}. Start with report.html.")
