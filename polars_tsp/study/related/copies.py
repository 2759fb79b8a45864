"""Samples that were entered twice or measured again. Each function gives a code for each row."""

from collections.abc import Iterator

import numpy as np

from polars_tsp._core.parallel import blocks_of
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Reals, Strata, codes_of
from polars_tsp.study.related.profiles import LEAST_RAISED, Profiles, Rows, count_raised
from polars_tsp.study.subsample import WIDE, spread

LEAST_FEATURES = 10
"""Fewer features have too few orders to tell one sample from another."""

_LEAST_ROWS, _MOST_ROWS = 6, 4096
_MOST_COPIES, _MANY = 11, 10
_LEAST_DISTINCT = 6
_SURE, _LIKELY = 0.01, 0.3  # False discovery rates.
_CHANCE_SHARE = 0.35
"""Of independent samples, about so many at most lie in a set with any gap."""


def identical_rows(measurements: FeatureMatrix) -> Strata:
    keys: list[int] = []
    for block in measurements.blocks():
        rows = np.add(block, 0.0, order="C")  # Makes −0 and 0 the same bytes.
        telling = count_raised(rows) >= LEAST_RAISED
        if rows.shape[1] < WIDE:  # A few coded answers agree by chance.
            ordered = np.sort(rows)
            telling &= (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1 >= _LEAST_DISTINCT
        for row, tells in zip(rows, telling, strict=True):
            keys.append(hash(row.tobytes()) if tells else len(keys))
    return codes_of(np.array(keys))


def near_copies(
    profiles: Profiles, groups: Strata | None = None, *, inside: Strata | None = None
) -> Strata:
    """Sets of rows that are each other's nearest, with a gap to the next that chance won't leave.

    Among independent samples, the logarithm of such a gap is exponential, with the table's
    intrinsic dimension as its rate (Facco et al. 2017). That gives each set a p-value. Sets
    within one of the known `groups` are passed over, as they are no sign of unknown ones. With
    `inside`, only sets whose rows share that code count.
    """
    from scipy.special import bdtrc

    n_rows, n_features = profiles.vectors.shape
    codes, filled = np.arange(n_rows), np.flatnonzero(profiles.filled)
    if len(filled) < _LEAST_ROWS or n_features < LEAST_FEATURES:
        return codes_of(codes)
    found = [each for rows in _parts(profiles, filled) for each in _closed_sets(profiles, rows)]
    if groups is not None:
        found = [each for each in found if np.ptp(groups[each[0]])]
    if inside is not None:
        found = [each for each in found if not np.ptp(inside[each[0]])]
    taken = _discoveries(found, len(filled), _SURE)
    # Where copies are common, a weaker sign is enough.
    sure = {row for members in taken for row in members}
    others = [each for each in found if sure.isdisjoint(each[0])]
    likely = _discoveries(others, n_others := len(filled) - len(sure), _LIKELY)
    in_sets = len({row for members, _ in others for row in members})
    if in_sets and bdtrc(in_sets // 2 - 1, n_others // 2, _CHANCE_SHARE) < _SURE:
        taken += [members for members, _ in others]
    elif len({row for members in likely for row in members}) >= max(_MANY, n_others / 4):
        taken += likely
    elif len(sure) >= len(filled) / 10:
        taken += _discoveries(others, n_others, _LIKELY / 2)
    for members in sorted(taken, key=len):
        codes[members] = members[0]
    return codes_of(codes)


def _discoveries(sets: list[tuple[Rows, float]], n_rows: int, rate: float) -> list[Rows]:
    """By Benjamini and Hochberg's rule, with each row counted once."""
    sets, covered, count = sorted(sets, key=lambda each: each[1]), set[int](), 0
    for place, (members, p_value) in enumerate(sets):
        covered.update(members.tolist())
        if p_value <= rate * len(covered) / n_rows:
            count = place + 1
    return [members for members, _ in sets[:count]]


def _parts(profiles: Profiles, rows: Rows) -> Iterator[Rows]:
    """Halves of like rows, and halves of those, so that the work grows as the rows do."""
    if len(rows) <= _MOST_ROWS:
        yield rows
        return
    some = profiles.vectors[rows[spread(len(rows), 128)]]
    axis = np.linalg.svd(some - some.mean(axis=0), full_matrices=False)[2][0]
    for half in np.array_split(rows[np.argsort(profiles.vectors[rows] @ axis, kind="stable")], 2):
        yield from _parts(profiles, half)


def _closed_sets(profiles: Profiles, rows: Rows) -> Iterator[tuple[Rows, float]]:
    """Each set whose rows have each other as their nearest, with its p-value."""
    most = min(_MOST_COPIES, (len(rows) - 2) // 2)
    nearest, logs = _neighbours(profiles, rows, min(3 * most + 3, len(rows) - 1))
    # Beyond any copies, the distance to the k-th neighbour grows as k ** (1 / dimension).
    growth = (logs[:, -1] - logs[:, most]) / np.log(logs.shape[1] / (most + 1))
    gaps = np.diff(logs, axis=1) / np.maximum(growth, max(np.median(growth), 1e-3))[:, None]
    own = np.arange(len(rows))
    for size in range(1, most + 1):
        sets = np.sort(np.column_stack([own, nearest[:, :size]]), axis=1)
        sets = sets[(sets[:, 0] == own) & (gaps[:, size - 1] > 1)]
        for members in sets:
            if np.isin(nearest[members, :size], members).all():
                yield rows[members], float(np.exp(-gaps[members, size - 1].min()))


def _neighbours(profiles: Profiles, rows: Rows, count: int) -> tuple[Rows, Reals]:
    """Rows × `count`: the places in `rows` of the nearest, and the logarithms of the distances."""
    nearest, squares = np.empty((len(rows), count), np.intp), np.empty((len(rows), count))
    for start, stop in blocks_of(len(rows), len(rows)):
        block = profiles.distances(rows[start:stop], rows)
        np.fill_diagonal(block[:, start:], np.inf)
        near = np.argpartition(block, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(block, near, axis=1).argsort(axis=1)
        nearest[start:stop] = np.take_along_axis(near, order, axis=1)
        squares[start:stop] = np.take_along_axis(block, nearest[start:stop], axis=1)
    return nearest, np.log(squares.clip(1e-12)) / 2
