"""Samples that were entered twice or measured again. Each function gives a code for each row."""

from collections.abc import Iterator

import numpy as np

from polars_tsp._core.parallel import blocks_of
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals, Strata, codes_of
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
_MOST_SHARING, _SHARING_RATE = 4, 0.1
_MOST_CONTROLS, _MOST_USUAL = 512, 128
_GAP_SPARED = 20
_LEAST_FOR_NORMAL = 20
"""With fewer features, chance correlations have a longer tail than Fisher's z allows."""
_CLOSE = 0.7
"""The correlation from which two samples share half their variance. Subtypes reach less."""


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


def alike_with_one_record(profiles: Profiles, records: Strata) -> Strata:
    """Sets of a few rows that share a record, and are among each other's nearest.

    A record that few share, such as a survival time, names the candidates, so no gap is needed:
    a candidate's place among the row's neighbours is its p-value.
    """
    codes, filled = np.arange(len(records)), np.flatnonzero(profiles.filled)
    if len(filled) < _LEAST_ROWS or profiles.vectors.shape[1] < LEAST_FEATURES:
        return codes_of(codes)
    records, found = records[filled], list[tuple[Rows, float]]()
    sizes = np.bincount(records)
    shared = np.flatnonzero((sizes > 1) & (sizes <= _MOST_SHARING))
    sharing, controls = (
        np.flatnonzero(np.isin(records, shared)),
        spread(len(filled), _MOST_CONTROLS),
    )
    to_controls = profiles.distances(filled[sharing], filled[controls])
    for record in shared:
        own, others = records[sharing] == record, records[controls] != record
        members = filled[sharing[own]]
        farthest = profiles.distances(members, members).max(axis=1, keepdims=True)
        nearer = (to_controls[own][:, others] <= farthest).sum(axis=1).max()
        found.append((members, (nearer + 1) / (others.sum() + 1)))
    for members in _discoveries(found, len(sharing), _SHARING_RATE):
        codes[members] = members[0]
    return codes_of(codes)


def alike_without_ids(profiles: Profiles, ids: Strata, known: Mask, outcomes: Strata) -> Strata:
    """The `ids`, with rows that have none joined where they are as alike as those of one id.

    Such rows must share their outcome, and be nearer than rows of different ids are by chance.
    """
    from scipy.sparse.csgraph import connected_components

    rows, blank = np.flatnonzero(known & profiles.filled), np.flatnonzero(~known & profiles.filled)
    if not 2 <= len(blank) <= min(len(rows), _MOST_ROWS):
        return ids
    rows = rows[np.argsort(ids[rows], kind="stable")[:_MOST_CONTROLS]]
    first, second = (rows[each] for each in np.triu_indices(len(rows), 1))
    squares = profiles.distances(rows, rows)[np.triu_indices(len(rows), 1)]
    same = ids[first] == ids[second]
    if len(rows) > 2 * same.sum() or same.all() or profiles.vectors.shape[1] < LEAST_FEATURES:
        return ids
    limit = np.quantile(squares[~same], _SHARING_RATE / len(blank))
    if np.median(squares[same]) > limit:
        return ids
    links = (profiles.distances(blank, blank) < limit) & (outcomes[blank, None] == outcomes[blank])
    sets = connected_components(links, directed=False)[1]
    # What is far larger than any patient is a class, such as controls who were given no id.
    small = np.bincount(sets)[sets] <= 2 * np.bincount(ids).max()
    codes = ids.copy()
    codes[blank[small]] = -1 - sets[small]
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
    own, tails = np.arange(len(rows)), _chance_of_so_near(profiles, rows, np.exp(2 * logs))
    for size in range(1, most + 1):
        sets = np.sort(np.column_stack([own, nearest[:, :size]]), axis=1)
        sets = sets[(sets[:, 0] == own) & (gaps[:, size - 1] > 1)]
        for members in sets:
            if np.isin(nearest[members, :size], members).all():
                by_gap = np.exp(-gaps[members, size - 1].min())
                # A likeness far beyond that of any other two samples needs less of a gap.
                tail = tails[members, size - 1].max()
                yield rows[members], float(np.clip(tail, by_gap / _GAP_SPARED, by_gap))


def _chance_of_so_near(profiles: Profiles, rows: Rows, squares: Reals) -> Reals:
    """That any of the `rows` lies within these squared distances, or 1 if they are not close.

    Fisher's z of the correlations between independent samples is taken as normal.
    """
    from scipy.special import ndtr

    def fisher(squares: Reals) -> Reals:
        return np.asarray(np.arctanh(np.clip(1 - squares / 2, -0.999, 0.999)))

    if profiles.vectors.shape[1] < _LEAST_FOR_NORMAL:
        return np.ones_like(squares)
    some = rows[spread(len(rows), _MOST_USUAL)]
    usual = fisher(profiles.distances(some, some)[np.triu_indices(len(some), 1)])
    middle, high = np.quantile(usual, [0.5, ndtr(1.5)])
    z = (fisher(squares) - middle) / max((high - middle) / 1.5, 1e-3)
    return np.where(1 - squares / 2 >= _CLOSE, len(rows) * ndtr(-z), 1)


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
