"""Filters of the features that never see the target, and so leave the p-values valid."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note
from polars_tsp._core.options import Options, option
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals, finite
from polars_tsp.stats.design import Design

_HIGHEST_LOGARITHM = 100


@dataclass(frozen=True, kw_only=True)
class LabelFreeFilters(Options):
    min_detected: float | None = option(
        None,
        "Keep the features that are above their lowest value in this share of the samples.",
        zero=True,
        most=1,
    )
    most_variable: int | None = option(None, "Keep so many features, by their variance.", least=2)


def filter_features(
    data: Dataset, design: Design, options: LabelFreeFilters
) -> tuple[Dataset, list[Note]]:
    """The features that pass `min_detected`, and the `most_variable` of those."""
    notes: list[Note] = []

    def keep(kept: Mask, reason: str, rule: str) -> Dataset:
        fact = f"Without regard to the target, {kept.sum():,} of {len(kept):,} features were kept"
        notes.append(Note("features.filtered", "info", f"{fact}: {rule}."))
        return data.without(dict.fromkeys(compress(data.names, ~kept), reason))

    if (least := options.min_detected) is not None:
        shares = _detected_shares(data.X)
        if np.count_nonzero(shares >= least) < 2:
            raise InputError(
                f"Fewer than two features are above their lowest value in {100 * least:g}% of the "
                f"samples. Lower {ref('min_detected')}."
            )
        rule = f"those above their lowest value in at least {100 * least:g}% of the samples"
        data = keep(shares >= least, "rarely detected", rule)
    if (most := options.most_variable) is not None and most < len(data.names):
        variances, logged = _variances(data.X, design)
        order = np.lexsort((np.array(data.names), -variances))
        rule = f"those whose {'logarithms' if logged else 'values'} vary most"
        rule += " within strata" * bool(design.strata.any())
        data = keep(np.argsort(order) < most, "not among the most variable", rule)
    return data, notes


def _detected_shares(X: FeatureMatrix) -> Reals:
    """A missing value is not detected."""
    blocks = X.column_blocks(np.arange(X.shape[1]))
    return np.concatenate([(values > np.fmin.reduce(values)).mean(axis=0) for _, values in blocks])


def _variances(X: FeatureMatrix, design: Design) -> tuple[Reals, bool]:
    """Within strata. Counts and intensities are logged, or the highest would always win."""
    ends = [(np.fmin.reduce(each, None), np.fmax.reduce(each, None)) for each in X.blocks()]
    logged = bool(np.nanmin(ends) >= 0 and np.nanmax(ends) > _HIGHEST_LOGARITHM)
    projection, found = design.within_strata(np.arange(X.shape[0])), []
    for _, values in X.column_blocks(np.arange(X.shape[1])):
        known = finite(values).T
        found.append(projection.squares(projection.apply(np.log1p(known) if logged else known)))
    return np.concatenate(found), logged
