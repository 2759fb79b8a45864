"""The files of a finished run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from polars_tsp._core.checks import FilePath
from polars_tsp._core.installation import installed_versions
from polars_tsp.io.writing import write_draft
from polars_tsp.pipeline.folder import ALWAYS, FILES, RECORD, SIGNATURE, checksum, replacing
from polars_tsp.pipeline.prepared import Prepared
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.signature_run import SignatureRun, learn
from polars_tsp.pipeline.values import file_names, files_of
from polars_tsp.report import render_report
from polars_tsp.report.text import printable
from polars_tsp.screening import ScreenResult
from polars_tsp.screening.assembly import build_result
from polars_tsp.screening.stages import search_shard

FORMAT_VERSION = 2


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
        # Before the search, so that a fault in a validation table need not wait for it.
        learnt = learn(prepared.ranked.study, request.layout, options, request.learning)
        screen = build_result(prepared.ranked, options, search_shard(prepared.ranked, options))
        return cls(request, prepared, screen, learnt)

    def write(self, folder: FilePath) -> None:
        """Replace the files of an earlier run, all of them or none."""
        screen, learnt, threads = self.screen, self.learnt, self.request.screening.threads
        report = render_report(
            screen,
            input_name=file_names(self.request.tables),
            input_notes=self.prepared.notes,
            signature=learnt.signature,
            validation=learnt.validation,
            no_signature=learnt.no_signature,
            cohorts=learnt.cohorts,
        )
        names = ALWAYS if learnt.signature is None else FILES
        with replacing(folder, names, self.request.inputs) as drafts:
            write_draft(screen.summary, drafts / "pairs.parquet")
            write_draft(screen.summary, drafts / "pairs.tsv")
            screen.write_significant(drafts / "significant.parquet", threads=threads)
            write_draft(screen.genes, drafts / "genes.tsv")
            write_draft(screen.features, drafts / "features.parquet")
            if learnt.signature is not None:
                learnt.signature.save(drafts / SIGNATURE)
            (drafts / "report.html").write_bytes(report.encode())
            files = {name: checksum(drafts / name) for name in names if name != RECORD}
            record = self._record() | {"files": files}
            (drafts / RECORD).write_bytes(f"{json.dumps(record, indent=2)}\n".encode())

    def __str__(self) -> str:
        """For a terminal: the finding, the top pairs and the signature's accuracy."""
        return "\n".join([str(self.screen), "", *map(printable, str(self.learnt).split("\n"))])

    def _record(self) -> dict[str, Any]:
        request, screen = self.request, self.screen
        files = {"labels", *self.prepared.files, *files_of(request.learning)}
        options = {key: value for key, value in request.settings.items() if key not in files}
        return {
            "format_version": FORMAT_VERSION,
            "versions": installed_versions(),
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
    return list(FILES if request.learning.signature else ALWAYS)


def signpost(folder: str | Path) -> str:
    return printable(f"The results are in {folder}. Start with report.html.")
