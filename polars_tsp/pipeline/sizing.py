"""What each job asks a scheduler for, from the table's size. The figures err on the high side."""

import json
import math
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import Self

from polars_tsp.pipeline.plan import Plan

_BASE_BYTES, _BASE_MINUTES = 1e9, 10  # Enough to start Python and compile the kernels.
_MOST_THREADS = 16
_MINUTES_A_THREAD = 0.25  # Less work than this gains nothing from another thread.
_COMPARISONS_A_MINUTE = 60 * 2e9
_LABELINGS_AT_ONCE = 128  # As many as cost one comparison.
_BYTES_A_CANDIDATE = 32
_FITS_A_SIGNATURE = 6


@dataclass(frozen=True)
class Needs:
    threads: int
    mem_mb: int
    runtime: int
    """In minutes."""

    @classmethod
    def of(cls, size: float, minutes: float, most_threads: int = _MOST_THREADS) -> Self:
        """For work that holds `size` bytes, and takes `minutes` on one thread."""
        threads = min(most_threads, 1 + int(minutes / _MINUTES_A_THREAD))
        mem_mb = math.ceil((_BASE_BYTES + size) / 1e6)
        return cls(threads, mem_mb, _BASE_MINUTES + math.ceil(minutes / threads))


def needs(plan: Plan, rule: str, n_shards: int) -> Needs:
    """Snakemake asks again once `transform` has run, so until then any figure will do."""
    if rule == "transform" or not Path(plan.facts).exists():
        return _reading(Path(plan.request.input))
    facts = json.loads(Path(plan.facts).read_text())
    n_rows, n_features, n_groups = facts["n_rows"], facts["n_features"], facts["n_groups"]
    rules, n_labelings = plan.request.screening, plan.request.options["nperm"] + 1
    cells, n_picked = n_rows * n_features, min(rules.k, comb(n_features, 2))
    one_search = (n_rows + 100) * comb(n_features, 2) * (n_groups - 1) / _COMPARISONS_A_MINUTE
    labelings = 24 * n_labelings * n_rows
    candidates = 7 * _BYTES_A_CANDIDATE * n_labelings * rules.likely_candidates(n_features)
    searching = one_search * (1 + n_labelings / _LABELINGS_AT_ONCE) / n_shards
    scoring = n_labelings * n_rows * (n_rows + 1000) * (n_picked + 20) / _COMPARISONS_A_MINUTE
    results = 16 * n_rows * n_picked + 400 * n_labelings * n_picked
    return {
        "mim": Needs.of(8 * cells + labelings + candidates, searching),
        "merge": Needs.of(labelings + candidates, n_shards * candidates / 1e10, most_threads=1),
        "relief": Needs.of(12 * cells + labelings + results, scoring),
        "signature": Needs.of(48 * cells, _FITS_A_SIGNATURE * one_search),
        "report": Needs.of(results, 0),
    }[rule]


def _reading(table: Path) -> Needs:
    """The table's shape is not known yet. Counts take as little as half a byte when packed."""
    packed = table.suffix.lower() not in (".csv", ".tsv", ".txt")
    size = table.stat().st_size * (64 if packed else 16)
    return Needs.of(size, size / 2e9, most_threads=4)
