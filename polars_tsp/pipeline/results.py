"""The files of a finished run."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Self

from polars_tsp._checks import FilePath
from polars_tsp.io import staged_folder, write_table
from polars_tsp.pipeline.request import Request
from polars_tsp.report import render_report
from polars_tsp.report.methods import installed_versions
from polars_tsp.report.text import printable
from polars_tsp.screening import ScreenResult
from polars_tsp.signature import Signature, Validation

FORMAT_VERSION = 1
FILES = (
    "pairs.parquet",
    "pairs.tsv",
    "features.parquet",
    "signature.json",
    "report.html",
    "run.json",
)


@dataclass(frozen=True)
class Source:
    """The `name` and `sha256` of the files that were read, and the reader's notes."""

    input: dict[str, Any]
    labels: dict[str, Any] | None
    notes: list[str]


@dataclass(frozen=True)
class Learnt:
    """A signature with its cross-validation, or why there is none."""

    signature: Signature | None = None
    validation: Validation | None = None
    no_signature: str | None = None


@dataclass(frozen=True)
class Results:
    """All that a run has to write. It holds no time, path or thread count, so reruns match."""

    request: Request
    screen: ScreenResult
    learnt: Learnt
    record: dict[str, Any]
    report: str

    @classmethod
    def of(cls, request: Request, source: Source, screen: ScreenResult, learnt: Learnt) -> Self:
        report = render_report(
            screen,
            input_name=source.input["name"],
            input_notes=source.notes,
            signature=learnt.signature,
            validation=learnt.validation,
            no_signature=learnt.no_signature,
        )
        return cls(request, screen, learnt, _record(request, source, screen, learnt), report)

    def write(self, folder: FilePath) -> None:
        """Replace the files of an earlier run, all of them or none."""
        with staged_folder(folder, FILES, inputs=self.request.inputs) as drafts:
            write_table(self.screen.summary, drafts / "pairs.parquet")
            write_table(self.screen.summary, drafts / "pairs.tsv")
            write_table(self.screen.features, drafts / "features.parquet")
            if self.learnt.signature is not None:
                self.learnt.signature.save(drafts / "signature.json")
            (drafts / "report.html").write_text(self.report, "utf-8", errors="replace")
            (drafts / "run.json").write_text(json.dumps(self.record, indent=2) + "\n")

    def summary(self, folder: FilePath) -> str:
        """For a terminal: the finding, the top pairs and the signature's accuracy."""
        signature = self.learnt.no_signature or f"Signature: {self.learnt.validation}"
        lines = [*signature.split("\n"), f"The results are in {folder}. Start with report.html."]
        return "\n".join([str(self.screen), "", *map(printable, lines)])


def check_destination(
    folder: FilePath, inputs: Iterable[FilePath | None], names: Iterable[str] = FILES
) -> None:
    """Refuse, before the work, a folder that cannot be written or would lose an input."""
    with suppress(_Rehearsal), staged_folder(folder, names, inputs=inputs):
        raise _Rehearsal


class _Rehearsal(Exception):
    """Leaves a staged folder as it was."""


def _record(
    request: Request, source: Source, screen: ScreenResult, learnt: Learnt
) -> dict[str, Any]:
    layout = {key: value for key, value in asdict(request.layout).items() if key != "labels"}
    validation = learnt.validation
    return {
        "format_version": FORMAT_VERSION,
        "versions": installed_versions(),
        "input": source.input,
        "labels": source.labels,
        "seed": screen.options["seed"],
        "options": layout | request.options | screen.options | {"signature": request.signature},
        "n_samples": len(screen.groups),
        "n_features": screen.n_features,
        "n_pairs": screen.n_pairs,
        "n_significant": screen.significant.height,
        "balanced_accuracy": None if validation is None else validation.balanced_accuracy,
        "no_signature": learnt.no_signature,
        "left_out": screen.left_out,
        "notes": [*source.notes, *screen.notes],
    }
