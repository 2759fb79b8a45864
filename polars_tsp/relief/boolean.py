"""A fast path for complete Boolean features, such as pairs, under the usual estimators."""

from functools import lru_cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner, spans
from polars_tsp._kernels.relief import TILE
from polars_tsp.relief.costs import class_factors
from polars_tsp.relief.neighbourhoods import KNearest
from polars_tsp.relief.options import Settings
from polars_tsp.relief.regression import from_totals, outcome_ramp
from polars_tsp.relief.scan import PROGRESS_LABEL, targets_a_block
from polars_tsp.relief.table import EPSILON
from polars_tsp.stats.arrays import Codes, Indices, Reals

_WORDS_A_BLOCK = 2**23
_HEAP_WORDS = 8

_by_rank = lru_cache(maxsize=4)(KNearest.by_rank)


def bit_rule(settings: Settings) -> KNearest | None:
    """The estimator's neighbourhood, if it can take the fast path."""
    estimator, rule = settings.estimator, settings.estimator.neighbourhood
    usual = not (estimator.merit or estimator.with_mse or settings.binary_evaluation)
    if usual and type(rule) is KNearest and not rule.power and settings.ties == "corelearn":
        return rule
    return None


def _pack(flags: NDArray[Any]) -> NDArray[np.uint32]:
    """From rows × features to words × rows."""
    packed = np.packbits(flags, axis=1, bitorder="little")
    padded = np.zeros((len(flags), -(-flags.shape[1] // TILE) * 4), np.uint8)
    padded[:, : packed.shape[1]] = packed
    return np.ascontiguousarray(padded.view("<u4").T, dtype=np.uint32)


def boolean_scores(
    flags: NDArray[Any],
    labels: Codes,
    n_classes: int,
    targets: Indices,
    rule: KNearest,
    settings: Settings,
    runner: Runner,
) -> Reals:
    """The score of each feature of rows × features."""
    from polars_tsp._kernels.relief.boolean import add_boolean_scores, scratch_for
    from polars_tsp._kernels.relief.heap import HEAPS

    words, sizes = _pack(flags), np.bincount(labels, minlength=n_classes)
    by_class = words.take(labels.argsort(kind="stable"), axis=1)
    factors, by_rank = (
        class_factors(sizes, rule.costs, settings),
        _by_rank(rule, len(labels), settings),
    )

    def sums_of(span: tuple[int, int]) -> Reals:
        block, sums = targets[slice(*span)], np.zeros((len(words), TILE))
        own, by_list = words.take(block, axis=1), factors.take(labels.take(block), axis=0)
        scratch = scratch_for(len(labels), len(by_rank))
        add_boolean_scores(by_class, sizes, own, by_list, by_rank, EPSILON, scratch, sums)
        return sums

    listed = min(len(labels), n_classes * len(by_rank))
    work = (len(labels) + _HEAP_WORDS * listed) * (len(words) + _HEAP_WORDS)
    blocks = spans(len(targets), max(HEAPS, _WORDS_A_BLOCK // work))
    total = reduce(np.add, runner.stream(sums_of, blocks, PROGRESS_LABEL))
    return np.ravel(total)[: flags.shape[1]] / len(targets)


def boolean_regression_scores(
    flags: NDArray[Any], outcome: Reals, targets: Indices, rule: KNearest, settings: Settings
) -> Reals:
    """The score of each feature of rows × features, summed in the same blocks as any other's."""
    from polars_tsp._kernels.relief.boolean import add_boolean_regression, scratch_for

    words, ramp = _pack(flags), outcome_ramp(outcome, settings)
    by_rank, totals = _by_rank(rule, len(flags), settings), np.zeros((2, 1 + len(words) * TILE))
    scratch = scratch_for(len(flags), len(by_rank))
    for start, stop in spans(len(targets), targets_a_block(len(flags), flags.shape[1], rule)):
        part = np.zeros_like(totals)
        add_boolean_regression(words, targets[start:stop], outcome, ramp, by_rank, scratch, part)
        totals += part
    return np.ravel(from_totals(totals[:, None, : 1 + flags.shape[1]], len(targets), rule))
