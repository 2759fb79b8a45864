"""What each job asks a scheduler for, from the table's size. The figures err on the high side."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polars_tsp.screening.labelings import MOST_PAIRS_FOR_RELIEF
from polars_tsp.screening.options import SearchOptions
from polars_tsp.search.top_k import TopK
from polars_tsp.study.reading import Study

_SHAPE = "shape.json"
_BASE_BYTES, _BASE_MINUTES = 1e9, 10  # Enough to start Python and compile the kernels.
_MINUTES_ALONE = 0.01  # Less work than this gains nothing from another thread.
_BRIEF_MINUTES = 0.25
_COMPARISONS_A_MINUTE = 60 * 2e9
_LABELINGS_A_COMPARISON = 128  # Summing so many costs as much as comparing a pair.
_BYTES_A_CANDIDATE = 7 * 32  # With its copies, while a shortlist is pruned.
_BYTES_A_LABEL = 24
_MOST_RELIEF_ROWS = 1_000
_FITS_A_SIGNATURE = 44  # With its folds, and the inner folds that calibrate each.
_ADJUSTED_COST = 4  # Beside the exact information, for each sum over the residuals.


@dataclass(frozen=True)
class Needs:
    size: float
    """The bytes that the work holds."""
    minutes: float
    """On one thread."""
    most_threads: int = 16
    n_jobs: int = 1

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
        """Whether the rule's jobs, one after another, take little longer than starting Python."""
        return self.n_jobs * self.minutes < _BRIEF_MINUTES


def record_shape(study: Study, folder: Path) -> None:
    """In a file that is quick to read."""
    cost = 1.0
    if study.outcome.is_adjusted(study.design):
        cost = _ADJUSTED_COST * max(1, study.design.covariates.shape[1] / 3)
    shape = [*study.measurements.shape, max(len(study.outcome.classes), 2), cost]
    (folder / _SHAPE).write_text(json.dumps(shape))


def needs(rule: str, input: Mapping[str, Any], options: SearchOptions, n_shards: int) -> Needs:
    """Snakemake asks again once the inputs exist, so until then any figure will do."""
    if rule == "transform":
        size = _bytes_to_read(input["tables"])
        return Needs(size, size / 2e9, most_threads=4)
    if not (shape := Path(input["study"], _SHAPE)).is_file():
        return Needs(0, 0)
    n_rows, n_features, n_classes, cost = json.loads(shape.read_text())
    n_lists = n_classes if options.per_class and n_classes > 2 else 1
    n_labelings, n_pairs = options.nperm + 1, math.comb(n_features, 2)
    cells, n_listed = n_rows * n_features, n_lists * min(options.k, n_pairs)
    one_pass = cost * (n_rows + 100) * n_pairs * max(n_classes - 1, n_lists) / _COMPARISONS_A_MINUTE
    searching = one_pass * (1 + n_labelings / _LABELINGS_A_COMPARISON) / n_shards
    labelings = _BYTES_A_LABEL * n_labelings * n_rows * (1 if cost == 1 else 2 * n_classes)

    # A permutation keeps only the pairs that Relief scores.
    few = options.part(TopK, k=min(options.k, MOST_PAIRS_FOR_RELIEF) if options.relief else 1)
    kept = options.likely_candidates(n_features) + n_labelings * few.likely_candidates(n_features)
    candidates = _BYTES_A_CANDIDATE * n_lists * kept
    compared = min(n_rows, _MOST_RELIEF_ROWS) * (n_rows + 1000) * (few.k + 20) * options.relief
    scoring = n_labelings * compared / _COMPARISONS_A_MINUTE
    results = 16 * n_rows * n_listed + 400 * n_labelings * n_lists * few.k
    cohorts = _bytes_to_read(input.get("validation", ()))
    return {
        "mim": Needs(8 * cells + labelings + candidates, searching, n_jobs=n_shards),
        "merge": Needs(labelings + candidates, n_shards * candidates / 5e10, most_threads=1),
        "relief": Needs(12 * cells + labelings + results, scoring + one_pass),
        "signature": Needs(48 * cells + cohorts, _FITS_A_SIGNATURE * one_pass),
        # Every pair may hold up, and is then sorted and written.
        "report": Needs(8 * cells + results + 1e9, 2 * one_pass + n_pairs / 2e8),
    }[rule]


def _bytes_to_read(tables: Iterable[str]) -> int:
    """Counts take as little as half a byte when packed."""
    files = filter(Path.is_file, map(Path, tables))
    return sum(
        f.stat().st_size * (16 if f.suffix in (".csv", ".tsv", ".txt") else 64) for f in files
    )
