"""From observed and permuted scores to the tables of a `PermuteResult`."""

import numpy as np
import polars as pl

from polars_tsp._core.parallel import blocks_of
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.permutations import less_rounding, p_values


def summarise(names: list[str], scores: Reals) -> pl.DataFrame:
    """A row a feature, from features × labelings with the real labeling first; NaN is no score."""
    parts, largest = [], np.full(scores.shape[1], -np.inf)
    for start, stop in blocks_of(len(names), scores.shape[1]):
        studentised = _studentised(scores[start:stop])
        largest = np.fmax(largest, np.fmax.reduce(studentised, axis=0))
        parts.append(np.array([*_by_feature(scores[start:stop]), studentised[:, 0]]))
    observed, mean, sd, standardized, p_value, studentised = np.hstack(parts)
    columns = {
        "observed": observed,
        "null_mean": mean,
        "null_sd": sd,
        "standardized": standardized,
        "p_value": p_value,
        # Studentising magnifies rounding, which must not take it below the unadjusted value.
        "p_adjusted": np.maximum(p_value, p_values(studentised, largest[1:])),
    }
    return pl.DataFrame({"feature": names, **columns}, nan_to_null=True)


def long_table(names: list[str], permuted: Reals) -> pl.DataFrame:
    """From features × permutations."""
    features, nperm = pl.Series(names, dtype=pl.String), permuted.shape[1]
    parts = (
        {
            "permutation": np.tile(np.arange(1, nperm + 1), stop - start),
            "feature": features.gather(np.repeat(np.arange(start, stop), nperm)),
            "value": permuted[start:stop].ravel(),
        }
        for start, stop in blocks_of(len(names), nperm)
    )
    return pl.concat((pl.DataFrame(part, nan_to_null=True) for part in parts), rechunk=False)


def _by_feature(scores: Reals) -> tuple[Reals, ...]:
    observed, permuted = scores[:, 0], scores[:, 1:]
    mean, sd = permuted.mean(axis=1), permuted.std(axis=1, ddof=1)
    sd[(sd > 0) & ~_varies(permuted)] = 0
    standardized = (observed - mean) / np.where(sd > 0, sd, np.nan)
    at_or_above = (permuted >= less_rounding(observed)[:, None]).sum(axis=1)
    p_value = np.where(np.isnan(observed), 1, (1 + at_or_above) / scores.shape[1])
    return observed, mean, sd, standardized, p_value


def _studentised(scores: Reals) -> Reals:
    """Over all labelings alike, which keeps them exchangeable. NaN where none differs."""
    studentised = np.full(scores.shape, np.nan)
    varying = scores[varies := _varies(scores)]
    centred = varying - np.nanmean(varying, axis=1, keepdims=True)
    studentised[varies] = centred / np.nanstd(varying, axis=1, ddof=1, keepdims=True)
    return studentised


def _varies(scores: Reals) -> Mask:
    """By more than rounding."""
    least, most = np.fmin.reduce(scores, axis=1), np.fmax.reduce(scores, axis=1)
    return np.asarray(least < less_rounding(most))
