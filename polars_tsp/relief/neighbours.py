"""The neighbours of a block of targets, given their distances (targets × rows)."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from polars_tsp.relief.options import Settings
from polars_tsp.relief.table import Indices, Reals

if TYPE_CHECKING:
    from polars_tsp._kernels.relief.neighbours import Neighbours

_POWERS = {"distance": 1, "squared_distance": 2}


def nearest_by_class(
    distances: Reals,
    targets: Indices,
    labelings: NDArray[np.int32],
    sizes: Indices,
    settings: Settings,
    orders: Indices | None = None,
) -> "Neighbours":
    """The k nearest rows of each class, but for the target and its duplicates.

    `orders` may list just the rows that could be neighbours, nearest first, if none of them tie.
    """
    from polars_tsp._kernels.relief.neighbours import deal_to_classes, refill_by_heap

    k, shared = count_neighbours(distances.shape[1], settings), settings.ties == "shared"
    # One place beyond k shows whether a tie crosses the k-th. Only then does the heap matter.
    found = _empty(len(targets), len(labelings), sizes if shared else np.minimum(sizes, k + 1))
    orders = np.argsort(distances, axis=1) if orders is None else orders
    deal_to_classes(distances, orders, targets, labelings, k, 0.0, found)
    every_place_counts = settings.estimator.search == "best_k"
    if not shared and (tied := found.counts > (0 if every_place_counts else k)).any():
        np.minimum(found.counts, k, out=found.counts)
        ranks = _ranks(distances, orders)
        ranks[distances == 0] = ranks[np.arange(len(targets)), targets] = -1
        refill_by_heap(ranks, labelings, _positions(tied), found)
    return _weighed(distances, found, settings)


def nearest_rows(distances: Reals, targets: Indices, settings: Settings) -> "Neighbours":
    """The k nearest rows, duplicates included, as one list of one labeling."""
    from polars_tsp._kernels.relief.neighbours import deal_to_classes, refill_by_heap

    n_rows = distances.shape[1]
    k, one_class = count_neighbours(n_rows, settings), np.zeros((1, n_rows), np.int32)
    orders = np.argsort(distances, axis=1)
    if settings.ties == "shared":
        found = _empty(len(targets), 1, np.array([n_rows]))
        deal_to_classes(distances, orders, targets, one_class, k, -1.0, found)
        return _weighed(distances, found, settings)
    # CORElearn takes k + 1 rows and drops the first, which stands in if the target comes later.
    found = _empty(len(targets), 1, np.array([k + 1]))
    found.counts[:] = min(k + 1, n_rows)
    refill_by_heap(_ranks(distances, orders), one_class, _positions(found.counts > 0), found)
    first, rest = found.rows[..., :1], found.rows[..., 1:]
    found.rows[..., :k] = np.where(rest == targets[:, None, None], first, rest)
    found.counts[:] -= 1
    return _weighed(distances, found, settings)


def hit_and_miss(
    distances: Reals, targets: Indices, labelings: NDArray[np.int32], settings: Settings
) -> "Neighbours":
    """The nearest row of the target's class, then the nearest of any other."""
    from polars_tsp._kernels.relief.neighbours import find_hit_and_miss

    shared = settings.ties == "shared"
    found = _empty(len(targets), len(labelings), np.full(2, distances.shape[1] if shared else 1))
    find_hit_and_miss(distances, targets, labelings, shared, found)
    return found


def at_neighbours(by_row: Reals, found: "Neighbours") -> Reals:
    """From targets × rows to targets × labelings × places."""
    return np.take_along_axis(by_row[:, None], found.rows, axis=2)


def count_neighbours(n_rows: int, settings: Settings) -> int:
    estimator, most = settings.estimator, max(1, n_rows - 1)
    if estimator.search != "k_nearest":
        return most if estimator.search == "best_k" else 1
    k = settings.k_nearest_equal if estimator.weights == "equal" else settings.k_nearest_exp_rank
    return min(k or most, most)


def rank_weights(n_rows: int, settings: Settings) -> Reals:
    """The weight of each of the k places."""
    k = count_neighbours(n_rows, settings)
    if settings.estimator.weights != "rank":
        return np.ones(k)
    with np.errstate(over="ignore"):
        return np.exp(-np.square(np.arange(k) / settings.quotient_exp_rank_distance))


def _empty(n_targets: int, n_labelings: int, room: Indices) -> "Neighbours":
    """Empty lists, with `room` places for each group."""
    from polars_tsp._kernels.relief.neighbours import Neighbours

    starts = np.concatenate([[0], np.cumsum(room)])
    places, lists = (n_targets, n_labelings, int(starts[-1])), (n_targets, n_labelings, len(room))
    rows, counts = np.zeros(places, np.int32), np.zeros(lists, np.int64)
    return Neighbours(rows, np.zeros(places), starts, counts, np.zeros(lists))


def _ranks(distances: Reals, orders: Indices) -> Indices:
    from polars_tsp._kernels.relief.neighbours import fill_ranks

    ranks = np.empty_like(orders)
    fill_ranks(distances, orders, ranks)
    return ranks


def _positions(chosen: NDArray[np.bool_]) -> Indices:
    return np.ascontiguousarray(np.argwhere(chosen))


def _weighed(distances: Reals, found: "Neighbours", settings: Settings) -> "Neighbours":
    from polars_tsp._kernels.relief.neighbours import weigh_by_distance, weigh_by_rank

    weigh_by_rank(distances, rank_weights(distances.shape[1], settings), found)
    if power := _POWERS.get(settings.estimator.weights):
        weigh_by_distance(distances, power, found)
    return found
