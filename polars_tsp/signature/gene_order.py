"""The usual order of a signature's genes, and the tables whose values cannot be read by it.

Genes differ in level far more than samples do, so most keep their order on any platform. Where
that order is reversed or gone, the values are no amounts, and every prediction would be wrong.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.units import could_be_cycles
from polars_tsp.signature.samples import NewSamples
from polars_tsp.signature.scaling import sign_of_scaling
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Reals, finite
from polars_tsp.stats.ranks import fractional_ranks, pair_signs
from polars_tsp.study.subsample import spread

_LEAST_GENES, _MOST_GENES, _MOST_ROWS = 20, 100, 200
_STABLE = 1.5
"""Two genes keep their order if their ranks differ by so many standard deviations."""
_USUAL = 0.5
"""By so many, they have one order in most samples, which tells something only of many rows."""
_LEAST_PAIRS, _MANY_ROWS = 3, 10
_REVERSED, _REVERSED_IN_ONE = -0.3, -0.5


class UsualRank(NamedTuple):
    """The mean and standard deviation of a gene's rank among those listed, in training."""

    gene: str
    rank: float
    sd: float


def genes_to_watch(training: TrainingSet, genes: list[str]) -> list[str]:
    """A few genes may have no usual order, so others from all levels join them."""
    if len(genes) >= _LEAST_GENES:
        return genes[:_MOST_GENES]
    levels, names = training.ranks.doubled.sum(axis=1, dtype=np.int64), list(training.positions)
    others = [names[at] for at in np.lexsort((names, levels)) if names[at] not in genes]
    return [*genes, *(others[at] for at in spread(len(others), _LEAST_GENES - len(genes)))]


def usual_order(genes: list[str], values: Reals, weights: Reals) -> tuple[UsualRank, ...]:
    ranks = np.ma.masked_invalid(fractional_ranks(values))
    means = np.ma.average(ranks, axis=0, weights=weights)
    deviations = np.ma.average((ranks - means) ** 2, axis=0, weights=weights) ** 0.5
    figures = (np.ma.filled(each, 0.5).round(3).tolist() for each in (means, deviations))
    return tuple(map(UsualRank, genes, *figures))


def check_order(
    order: Sequence[UsualRank], new: NewSamples, units: str | None, *, may_be_scaled: bool
) -> None:
    """Refuse values that are reversed, or were scaled gene by gene. `units` are the training's."""
    data, values = new.dataset, finite(new.values_of([each.gene for each in order]))
    some = values[spread(len(values), _MOST_ROWS)]
    agreement = _agreement(order, some, _STABLE, _LEAST_PAIRS)
    had_order = len(_ordered_pairs(order, _STABLE)[0]) > 0  # So training was not scaled too.
    if had_order and (sign := sign_of_scaling(values, agreement, data)):
        if may_be_scaled:
            return
        remedy = (
            f"Read the AnnData's `raw` with {ref('use_raw', True)}."
            if data.has_raw and not data.use_raw
            else f"Give the unscaled values, which AnnData may have in `raw` or a {ref('layer')}."
        )
        raise InputError(
            f"The table was scaled gene by gene ({sign}), so the order of genes within a sample "
            f"means nothing. {remedy}"
        )
    if data.units == "expression":
        return
    if agreement is None and (data.units == "ct" or could_be_cycles(values)):
        agreement = _agreement(order, some, _USUAL if len(some) >= _MANY_ROWS else _STABLE, 1)
    if agreement is not None and agreement < _reversal_limit(values):
        remedy = (
            f"They were negated as cycles. If higher means more, pass {ref('units', 'expression')}."
            if data.units == "ct"
            else f"If higher means less, as with qPCR cycles, pass {ref('units', 'ct')}. If higher "
            f"does mean more, pass {ref('units', 'expression')}."
        )
        raise InputError(
            f"The order of the table's genes is reversed: {(1 - agreement) / 2:.0%} of the "
            f"comparisons that were stable in training go the other way. {remedy}"
        )
    if units == "ct" and data.units is None and (agreement is None or agreement < -_REVERSED):
        raise InputError(
            "The signature was learnt from qPCR cycles, and the order of these genes does not "
            f"tell whether they are cycles too. Pass {ref('units', 'ct')} if higher means less, "
            f"or else {ref('units', 'expression')}."
        )


def _ordered_pairs(order: Sequence[UsualRank], gap: float) -> tuple[NDArray[np.intp], ...]:
    """The positions of a and b, where a's rank is higher by `gap` standard deviations."""
    ranks, deviations = np.array([[each.rank, each.sd] for each in order]).T
    return np.nonzero(ranks[:, None] - ranks > gap * np.hypot(deviations[:, None], deviations))


def _agreement(order: Sequence[UsualRank], values: Reals, gap: float, least: int) -> float | None:
    """From 1 if the ordered pairs all keep their order to −1. None if too few can be compared."""
    a, b = _ordered_pairs(order, gap)
    signs = np.nan_to_num(pair_signs(values[:, a], values[:, b]))
    if np.count_nonzero(signs.any(axis=0)) < least:
        return None
    return float(signs.sum() / np.count_nonzero(signs))


def _reversal_limit(values: Reals) -> float:
    """One sample strays further by chance than many. In the range of cycles, less is enough."""
    if could_be_cycles(values):
        return _REVERSED / 3
    return _REVERSED + (_REVERSED_IN_ONE - _REVERSED) / len(values)
