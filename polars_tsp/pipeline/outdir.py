"""The workflow's `outdir`. Snakemake deletes a job's old outputs and logs, so they must be ours."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polars_tsp._core.errors import OptionError, ref
from polars_tsp.pipeline.config import Setup
from polars_tsp.pipeline.folder import (
    RECORD,
    check_folder,
    checksum,
    listed_files,
    own_files,
    read_record,
    refuse_foreign,
)
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import planned_files, signpost

WORK, LOGS = "intermediates", "logs"
SETTINGS = "settings.json"
LOG_HEAD = "# A log of polars-tsp"

_STAGES = {
    "transform": "prepare",
    "merge": "search",
    "relief": "result",
    "signature": "learn",
    "report": "write",
}
"""Rule → the stage whose options it takes."""
_SHARD = r"\d+-of-\d+"
_LOG = re.compile(rf"({'|'.join(_STAGES)}|results|signature_file|mim\.{_SHARD})\.log")
_STORED = re.compile(
    r"(state|shape|settings)\.json|\d+\.(npy|arrow)|\.snakemake_timestamp|\.unfinished-.*"
)


@dataclass(frozen=True)
class Outdir:
    path: Path

    @property
    def rendered(self) -> Path:
        """Where the results wait until they are published."""
        return self.path / WORK / "report"

    @property
    def logs(self) -> list[Path]:
        return sorted(log for log in (self.path / LOGS).glob("*.log") if _LOG.fullmatch(log.name))

    def check(self, request: Request) -> None:
        """Refuse, before any job, to lose an input or a file of the user's."""
        doomed = [path.resolve() for path in (*self._stage_folders(), *self.logs)]
        doomed += [(self.path / name).resolve() for name in planned_files(request, self.path)]
        for path in request.inputs:
            if any(map(Path(path).resolve().is_relative_to, doomed)):
                raise OptionError(
                    f"The workflow would replace {path}. Choose another {ref('outdir')}."
                )
        check_folder(self.path, planned_files(request, self.path), request.inputs, self.rendered)
        foreign = [*self._foreign_intermediates(), *self._foreign_logs()]
        refuse_foreign(self.path, [path.relative_to(self.path).as_posix() for path in foreign])

    def outdated(self, setup: Setup) -> list[Path]:
        """The outputs that must be made anew, though their times do not show it.

        Another run may have put its results here, and Snakemake knows the settings of a job only
        if it ran from the same working directory.
        """
        stale = [self.path / RECORD] if self._has_other_results() else []
        for rule, stage in _STAGES.items():
            folder = self.path / WORK / rule
            if _text(folder / SETTINGS) != as_text(setup.options(stage)):
                stale.append(folder)
        return [path for path in stale if path.exists()]

    def _has_other_results(self) -> bool:
        """Whether the results are not those that the workflow last published here, whole."""
        with suppress(OSError):
            if self.receipt() in _text(self.path / LOGS / "results.log"):
                names = listed_files(read_record(self.path))
                return not all((self.path / name).exists() for name in names)
        return True

    def receipt(self) -> str:
        return f"# {RECORD} has SHA-256 {checksum(self.path / RECORD)}"

    def _stage_folders(self) -> list[Path]:
        work = self.path / WORK
        shards = [path for path in work.glob("mim/*") if re.fullmatch(_SHARD, path.name)]
        return [*(work / rule for rule in _STAGES), *shards]

    def _foreign_intermediates(self) -> Iterator[Path]:
        for folder in (self.path / LOGS, self.path / WORK, self.path / WORK / "mim"):
            if folder.is_file():
                yield folder
        for folder in self._stage_folders():
            if folder.is_symlink() or folder.is_file():
                yield folder
                continue
            ours = {folder / name for name in own_files(folder)}
            for path in sorted(folder.rglob("*")):
                stored = _STORED.fullmatch(path.relative_to(folder).parts[0])
                if not (stored or path in ours or path.is_dir()):
                    yield path

    def _foreign_logs(self) -> Iterator[Path]:
        # Up to version 0.2.0 logs had no head, and only a run's other traces show whose they are.
        closing = "".join(_text(log) for log in self.logs if log.stem in ("report", "results"))
        ran = signpost("").rpartition(". ")[2] in closing
        ran = ran or any((self.path / WORK).glob("transform*/state.json"))
        if not ran or LOG_HEAD in closing:
            for log in self.logs:
                if log.is_dir() or (log.stat().st_size and not _text(log).startswith(LOG_HEAD)):
                    yield log


def as_text(settings: Mapping[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""
