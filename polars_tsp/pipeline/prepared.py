"""The first stage of a run: from the files to a ranked study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from polars_tsp.pipeline.folder import checksum
from polars_tsp.pipeline.reading import read_for
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.values import files_of
from polars_tsp.screening.stages import RankedStudy, prepare_screen


@dataclass(frozen=True)
class Prepared:
    ranked: RankedStudy
    files: dict[str, Any]
    """`input`, and each option that names a file → its `name` and `sha256`, or a list of these."""
    notes: list[str]
    """The reader's."""

    @classmethod
    def of(cls, request: Request) -> Self:
        options = request.screening
        loaded, applied = read_for(request.tables, request.layout, options)
        ranked = prepare_screen(loaded.dataset, applied)
        files = {"input": list(request.tables)} | files_of(request.layout)
        if applied.features != options.features:
            files["features"] = files_of(options)["features"]
        return cls(ranked, {key: _identify(paths) for key, paths in files.items()}, loaded.notes)


def _identify(given: str | list[str]) -> Any:
    paths = [Path(path).expanduser() for path in ([given] if isinstance(given, str) else given)]
    files = [{"name": path.name, "sha256": checksum(path)} for path in paths]
    return files if len(files) > 1 else files[0]
