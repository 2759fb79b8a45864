"""What each job asks a scheduler for, from the table's size. The figures err on the high side."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polars_tsp.screening.options import SearchOptions
from polars_tsp.study.prepare import Study

_SHAPE = "shape.json"
_BASE_BYTES, _BASE_MINUTES = 1e9, 10  # Enough to start Python and compile the kernels.
_MINUTES_ALONE = 0.01  # Less work than this gains nothing from another thread.
_BRIEF_MINUTES = 0.05
_COMPARISONS_A_MINUTE = 60 * 2e9
_LABELINGS_AT_ONCE = 128  # As many as cost one comparison.
_BYTES_A_CANDIDATE = 32
_FITS_A_SIGNATURE = 6


@dataclass(frozen=True)
class Needs:
    size: float
    """The bytes that the work holds."""
    minutes: float
    """On one thread."""
    most_threads: int = 16

    @property
    def threads(self) -> int:
        return min(self.most_threads, 1 + int(math.sqrt(self.minutes / _MINUTES_ALONE)))

    @property
    def mem_mb(self) -> int:
        return math.ceil((_BASE_BYTES + self.size) / 1e6)

    @property
    def runtime(self) -> int:
        return _BASE_MINUTES + math.ceil(self.minutes / self.threads)

    @property
    def brief(self) -> bool:
        """Whether a process of its own would take about as long to start as the job to run."""
        return self.minutes < _BRIEF_MINUTES


def record_shape(study: Study, folder: Path) -> None:
    """In a file that is quick to read."""
    shape = [*study.measurements.shape, max(len(study.target.classes), 2)]
    (folder / _SHAPE).write_text(json.dumps(shape))


def needs(rule: str, input: Mapping[str, Any], options: SearchOptions, n_shards: int) -> Needs:
    """Snakemake asks again once the inputs exist, so until then any figure will do."""
    first = Path(input["table"]) if rule == "transform" else Path(input["study"], _SHAPE)
    if not first.is_file():
        return Needs(0, 0)
    if rule == "transform":
        # Counts take as little as half a byte when packed.
        size = first.stat().st_size * (16 if first.suffix in (".csv", ".tsv", ".txt") else 64)
        return Needs(size, size / 2e9, most_threads=4)
    n_rows, n_features, n_classes = json.loads(first.read_text())
    n_labelings, n_pairs = options.nperm + 1, math.comb(n_features, 2)
    cells, n_picked = n_rows * n_features, min(options.k, n_pairs)
    one_search = (n_rows + 100) * n_pairs * (n_classes - 1) / _COMPARISONS_A_MINUTE
    labelings = 24 * n_labelings * n_rows
    candidates = 7 * _BYTES_A_CANDIDATE * n_labelings * options.likely_candidates(n_features)
    searching = one_search * (1 + n_labelings / _LABELINGS_AT_ONCE) / n_shards
    scoring = n_labelings * n_rows * (n_rows + 1000) * (n_picked + 20) / _COMPARISONS_A_MINUTE
    results = 16 * n_rows * n_picked + 400 * n_labelings * n_picked
    return {
        "mim": Needs(8 * cells + labelings + candidates, searching),
        "merge": Needs(labelings + candidates, n_shards * candidates / 5e10, most_threads=1),
        "relief": Needs(12 * cells + labelings + results, scoring),
        "signature": Needs(48 * cells, _FITS_A_SIGNATURE * one_search),
        "report": Needs(results, 0),
    }[rule]
