"""Every arrangement of the target that a small design allows, and how low a p-value can go."""

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from polars_tsp.study.null_model import NullModel
from polars_tsp.study.permutations import exchange_blocks


def all_orders(model: NullModel, most: int) -> NDArray[np.int32] | None:
    """As `draw_orders`, with each arrangement once. None if more than `most` differ from the real.

    Covariates make some arrangements likelier than others, so with them it is None too.
    """
    if len(model.projection.basis):
        return None
    first_rows = np.unique(model.units, return_index=True)[1].astype(np.int32)
    codes, blocks = model.outcome.codes(), exchange_blocks(model)
    count, places, ways = 1, [], []
    for block in np.unique(blocks):
        units = np.flatnonzero(blocks == block)
        rows = first_rows[units]
        _, examples, sizes = np.unique(codes[rows], return_index=True, return_counts=True)
        for size, so_far in zip(sizes.tolist(), sizes.cumsum().tolist(), strict=True):
            if (count := count * math.comb(so_far, size)) > most + 1:
                return None
        places.append(units)
        ways.append(_arrangements(rows[examples].tolist(), sizes.tolist()))
    orders = np.empty((count, len(first_rows)), np.int32)
    orders[:, np.concatenate(places)] = [np.concatenate(each) for each in product(*ways)]
    others = orders[(codes[orders] != codes[first_rows]).any(axis=1)]
    return np.vstack([np.arange(len(codes), dtype=np.int32), others[:, model.units]])


def _arrangements(items: list[int], sizes: list[int]) -> Iterator[list[int]]:
    """The distinct sequences that hold each item so many times."""
    if not items:
        yield []
        return
    for rest in _arrangements(items[1:], sizes[1:]):
        for places in combinations(range(sum(sizes)), sizes[0]):
            sequence = rest.copy()
            for place in places:
                sequence.insert(place, items[0])
            yield sequence


def smallest_p_value(model: NullModel, orders: NDArray[np.int32]) -> float:
    """The share of the labelings that must tie with the real one, whatever the features are.

    They only exchange the names of classes, or turn the residuals' sign.
    """
    return float(model.outcome.are_relabelled(model.fit[0], orders).mean())
