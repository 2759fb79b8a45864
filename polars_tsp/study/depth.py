"""Keeps sequencing depth from passing for biology.

A shallow sample has more zeros, which tie, and more noise, which swaps genes of like level. Either
changes how often a ≥ b holds, with no change in either gene.
"""

import numpy as np
from numpy.typing import NDArray

from polars_tsp.errors import InputError, ref, warn
from polars_tsp.study import thinning
from polars_tsp.study.contrast import Contrast
from polars_tsp.study.design import Design
from polars_tsp.study.measurements import Measurements
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import Depth
from polars_tsp.study.probe import WIDE, some_columns
from polars_tsp.study.target import Target
from polars_tsp.study.traces import Trace, find_trace

_TOTALS_DIFFER = 0.01
_KEEP = f"{ref('depth', 'keep')} if this is the biology"


def even_depth(
    measurements: Measurements, target: Target, design: Design, depth: Depth
) -> tuple[Measurements, Design, list[str]]:
    """For "auto" and "check": the study with depth taken out, and sentences on what was done."""
    if measurements.shape[1] < thinning.LEAST_FEATURES:
        return measurements, design, []
    contrast, probe = Contrast.of(target, design), some_columns(measurements)
    if thinning.are_counts(probe):
        columns = thinning.count_columns(measurements)
        totals = _totals(measurements, columns)
        # One abundant gene can move the totals, but only depth moves the other genes too.
        typical = np.nansum(np.log1p(np.abs(probe)), axis=1)
        if all(contrast.follows(each, _TOTALS_DIFFER) for each in (totals.values, typical)):
            if depth == "check":
                raise _refusal(find_trace(measurements, probe, contrast) or totals, contrast)
            return _thin(measurements, columns, totals, contrast)
        if not thinning.were_rescaled(probe):
            return measurements, design, []
    trace = find_trace(measurements, probe, contrast) if measurements.shape[1] >= WIDE else None
    if trace is None:
        return measurements, design, []
    if depth == "check":
        raise _refusal(trace, contrast)
    return measurements, *_adjust(trace, contrast)


def _totals(measurements: Measurements, columns: NDArray[np.bool_]) -> Trace:
    totals = thinning.sum_rows(measurements, columns)
    return Trace("total count", totals, "a sample has {} counts", ",.0f")


def _thin(
    measurements: Measurements,
    columns: NDArray[np.bool_],
    totals: Trace,
    contrast: Contrast,
) -> tuple[Measurements, Design, list[str]]:
    design = contrast.design
    matched = thinning.matched_totals(totals.values, contrast.levels, contrast.projection.strata)
    shares = matched / np.where(totals.values > 0, totals.values, 1)
    thinned = thinning.thin_by_share(measurements, columns, shares)
    sentence = (
        f"{_sign(totals, contrast)} Counts were thinned at random to even that out, which kept "
        f"{matched.sum() / totals.values.sum():.0%} of them."
    )
    # Depth can still follow the target within a bin of amounts, or given the covariates.
    if contrast.follows(matched, 0.05):
        design = design.with_covariate(totals.name, np.log1p(matched))
        sentence += " Pairs were adjusted for the differences that remained."
    return thinned, design, [sentence]


def _adjust(trace: Trace, contrast: Contrast) -> tuple[Design, list[str]]:
    sign = _sign(trace, contrast)
    design = contrast.design.with_covariate(trace.name, trace.values)
    if not _separates(design, contrast):
        return design, [f"{sign} Pairs were adjusted for each sample's {trace.name}."]
    if trace.beside_signal:
        caveat = "Some features differ by more than that explains, but weaker pairs may reflect it."
        return contrast.design, [warn(f"{sign} {caveat}")]
    raise InputError(
        f"{sign} That alone makes pairs significant, and the classes overlap too little in their "
        f"{trace.name} to adjust for it. Give the raw counts, which can be thinned, or pass "
        f"{_KEEP}."
    )


def _separates(adjusted: Design, contrast: Contrast) -> bool:
    """Whether the classes of all but a handful of samples can be read from the covariates."""
    if contrast.target.task != "classification":
        return False
    models = (NullModel.of(contrast.target, design) for design in (contrast.design, adjusted))
    before, after = (model.projection.squares(model.fit[0]).sum() for model in models)
    return bool(after < min(max(1.5, before / 10), before / 2))


def _refusal(trace: Trace, contrast: Contrast) -> InputError:
    return InputError(
        f"{_sign(trace, contrast)} That alone makes pairs significant. Pass "
        f"{ref('depth', 'auto')} to correct for it, {ref('depth', 'thin')} to bring raw counts to "
        f"one depth, or {_KEEP}."
    )


def _sign(trace: Trace, contrast: Contrast) -> str:
    means = contrast.means(trace.values)
    most, least = means.argmax(), means.argmin()
    return (
        f"Sequencing depth seems to differ with {contrast.target.name!r}: on average "
        f"{trace.wording.format(format(means[most], trace.form))} {contrast.places[most]}, "
        f"and {means[least]:{trace.form}} {contrast.places[least]}."
    )
