"""Which files a workflow run needs, and where they are.

Each intermediate is named after a digest of all that decides its content. So a change reruns
exactly the steps that it touches, whatever the clocks and Snakemake's own records say.

The results in `outdir` are not declared by the job that writes them, since Snakemake deletes the
outputs of a job that fails. It replaces them in one go, and its output is a receipt with their
checksums.
"""

import hashlib
import json
import re
import shutil
import warnings
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from polars_tsp.errors import OptionError, TspWarning
from polars_tsp.io import staged
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import FILES, check_destination
from polars_tsp.pipeline.steps import identify
from polars_tsp.relief.options import check_settings
from polars_tsp.report.methods import installed_versions
from polars_tsp.screening.options import SearchOptions
from polars_tsp.study.target import Target

INTERMEDIATES, LOGS = "intermediates", "logs"

_NOTES = Path(".snakemake", "polars-tsp")
_OURS = re.compile(r"(transform|mim|merge|relief|signature|report)-[0-9a-f]{16}")
_SAFE_IN_RULES = re.compile(r"[\w./+-]+", re.ASCII)


@dataclass(frozen=True)
class Plan:
    config: dict[str, Any]
    """Checked, with absolute paths."""
    files: list[dict[str, Any]]
    """The names and checksums of the inputs."""
    digests: dict[str, str]
    """One for each rule."""
    root: str
    """`outdir`, by a path that holds nothing special to Snakemake or to a shell."""

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        """Check all that can be checked without reading the table."""
        request, outdir = Request.of(config["input"], config), Path(config["outdir"])
        files = [identify(path) for path in request.inputs]
        _check_outdir(outdir, request)
        study = _study_digest(request, files, outdir)
        options = request.options
        search = _digest(study, request.screening.part(SearchOptions).as_dict())
        digests = {"transform": study, "mim": search, "merge": search}
        digests["relief"] = _digest(search, options, request.relief_options)
        digests["signature"] = _digest(study, options["seed"], request.signature)
        digests["report"] = _digest(digests)
        plan = cls(config, files, digests, _safe_path(outdir))
        plan._check_relief_options()
        plan._drop_false_receipt()
        return plan

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls(**json.loads(Path(path).read_text()))

    def save(self) -> Path:
        """Jobs read this file rather than the config, which may change while they wait."""
        with staged(path := _NOTES / f"{_digest(asdict(self))}.json") as draft:
            draft.write_text(json.dumps(asdict(self)))
        return path

    @cached_property
    def request(self) -> Request:
        return Request.of(self.config["input"], self.config)

    @property
    def outdir(self) -> Path:
        return Path(self.config["outdir"])

    def output(self, rule: str, name: str = "state.json") -> str:
        return str(Path(self.root, INTERMEDIATES, f"{rule}-{self.digests[rule]}", name))

    def log(self, name: str) -> str:
        return str(Path(self.root, LOGS, f"{name}.log"))

    @property
    def facts(self) -> str:
        """The table's size and target, in a file that is quick to read."""
        return self.output("transform", "facts.json")

    @property
    def receipt(self) -> str:
        return self.output("report", "receipt.json")

    @property
    def results(self) -> list[str]:
        """The results that every run has."""
        return [str(Path(self.root, name)) for name in FILES if name != "signature.json"]

    def published(self) -> list[dict[str, Any]]:
        """The names and checksums of the results that are in `outdir` now."""
        return [identify(path) for name in FILES if (path := self.outdir / name).is_file()]

    def tidy(self) -> None:
        """Remove the intermediates of earlier settings, and what is left of the shards."""
        needed = {f"{rule}-{digest}" for rule, digest in self.digests.items() if rule != "mim"}
        for folder in (self.outdir / INTERMEDIATES).iterdir():
            if _OURS.fullmatch(folder.name) and folder.name not in needed:
                shutil.rmtree(folder, ignore_errors=True)

    def _check_relief_options(self) -> None:
        """`transform` does this when it runs. Otherwise the facts that it left are enough."""
        if facts := _read(Path(self.facts)):
            no_rows: Any = np.empty(0)
            target = Target("", facts["task"], no_rows, no_rows, tuple(facts["classes"]))
            with warnings.catch_warnings(action="ignore", category=TspWarning):
                check_settings(self.request.screening, target)

    def _drop_false_receipt(self) -> None:
        """So that results which were deleted or replaced are written again."""
        receipt = Path(self.receipt)
        if receipt.exists() and _read(receipt) != self.published():
            receipt.unlink()


def _study_digest(request: Request, files: list[dict[str, Any]], outdir: Path) -> str:
    options = request.options
    decisive = [
        installed_versions(),
        files,
        asdict(request.layout) | {"labels": None},
        [options[name] for name in ("features", "bins", "scale", "depth")],
        options["seed"] if options["depth"] == "thin" else None,
    ]
    # An estimator implies a task. Where that is the task found before, the study still serves.
    for task in (None, "classification", "regression"):
        digest = _digest(decisive, task)
        facts = _read(outdir / INTERMEDIATES / f"transform-{digest}" / "facts.json")
        if facts and request.screening.task in facts["serves"]:
            return digest
    return _digest(decisive, request.screening.task)


def _check_outdir(outdir: Path, request: Request) -> None:
    check_destination(outdir, request.inputs)
    for path in request.inputs:
        for folder in (outdir / INTERMEDIATES, outdir / LOGS):
            if Path(path).resolve().is_relative_to(folder.resolve()):
                raise OptionError(
                    f"{path} is in {folder}, whose files the workflow replaces. "
                    "Move it, or choose another `outdir`."
                )


def _safe_path(outdir: Path) -> str:
    """Snakemake reads braces as wildcards, and does not fully quote what it sends to a cluster."""
    here = Path.cwd()
    path = str(outdir.relative_to(here) if outdir.is_relative_to(here) else outdir)
    if _SAFE_IN_RULES.fullmatch(path) and not path.startswith("-"):
        return path
    link = _NOTES / f"outdir-{_digest(str(outdir))}"
    for folder in (outdir, _NOTES):
        folder.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(outdir, target_is_directory=True)
    return str(link)


def _read(path: Path) -> Any:
    return json.loads(path.read_text()) if path.is_file() else None


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
