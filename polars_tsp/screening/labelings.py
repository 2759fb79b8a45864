"""The second step of a screen: permute the labels, and search the pairs under every labeling."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._checks import whole_number
from polars_tsp._limits import MAX_NPERM, require_memory
from polars_tsp._parallel import Runner
from polars_tsp._permutations import draw_permutations
from polars_tsp._rng import RStream
from polars_tsp.screening.study import Study
from polars_tsp.search.rules import Rules

_BYTES_A_LABEL = 24  # Its place in an order, its class and its outcome, with their copies.


def check_nperm(nperm: object) -> int:
    return whole_number("nperm", nperm, least=2, limit=MAX_NPERM)


@dataclass(frozen=True)
class Labelings:
    """The real labeling, then the permuted ones. A seed always gives the same."""

    seed: int
    orders: NDArray[np.int32]
    """Labelings × rows: whose target each row takes."""
    distinct: NDArray[np.int16]
    """The labels of each distinct labeling. Few rows allow few, and each is searched once."""
    which: NDArray[np.intp]
    """Each labeling's row in `distinct`."""
    stream: RStream
    """Where Relief's draws go on."""

    @classmethod
    def draw(cls, study: Study, nperm: int, seed: int) -> Self:
        n_rows = len(study.labels)
        require_memory(
            _BYTES_A_LABEL * nperm * n_rows,
            f"A screen with {nperm:,} permutations of {n_rows:,} rows",
            "Lower `nperm`.",
        )
        stream = RStream(seed)
        real = np.arange(n_rows, dtype=np.int32)
        orders = np.vstack([real, draw_permutations(stream, study.strata, nperm)])
        seen: dict[bytes, int] = {}
        which = [seen.setdefault(study.labels[order].tobytes(), len(seen)) for order in orders]
        distinct = np.frombuffer(bytearray().join(seen), dtype=np.int16).reshape(-1, n_rows)
        return cls(seed, orders, distinct, np.array(which), stream)


def search_shard(
    study: Study, labelings: Labelings, rules: Rules, runner: Runner, shard: int, n_shards: int
) -> NDArray[np.void]:
    """The candidates among one shard's share of the pairs."""
    from polars_tsp.search.many_labelings import shortlist_pairs

    return shortlist_pairs(
        study.ranks, labelings.distinct, rules, runner, shard=shard, n_shards=n_shards
    )
