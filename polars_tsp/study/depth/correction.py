"""Keeps sequencing depth from passing for biology.

A shallow sample has more zeros, which tie, and more noise, which swaps genes of like level. Either
changes how often a ≥ b holds, with no change in either gene.
"""

import numpy as np

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask
from polars_tsp.stats.design import Design
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.depth import downsampling
from polars_tsp.study.depth.proxies import DepthProxy, find_depth_proxy
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import Depth
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import WIDE, some_columns

_TOTALS_DIFFER = 0.01
_KEEP = f"{ref('depth', 'keep')} if this is the biology"


def even_depth(
    measurements: FeatureMatrix, outcome: Outcome, design: Design, depth: Depth
) -> tuple[FeatureMatrix, Design, list[Note]]:
    """For "auto" and "check": the study with depth taken out, and notes on what was done."""
    if measurements.shape[1] < downsampling.LEAST_FEATURES:
        return measurements, design, []
    test, subsample = AssociationTest.of(outcome, design), some_columns(measurements)
    if downsampling.are_counts(subsample):
        columns = downsampling.count_columns(measurements)
        totals = _totals(measurements, columns)
        # One abundant gene can move the totals, but only depth moves the other genes too.
        typical = np.nansum(np.log1p(np.abs(subsample)), axis=1)
        if all(test.is_associated(each, _TOTALS_DIFFER) for each in (totals.values, typical)):
            if depth == "check":
                raise _refusal(find_depth_proxy(measurements, subsample, test) or totals, test)
            return _thin(measurements, columns, totals, test)
        if not downsampling.were_rescaled(subsample):
            return measurements, design, []
    proxy = (
        find_depth_proxy(measurements, subsample, test) if measurements.shape[1] >= WIDE else None
    )
    if proxy is None:
        return measurements, design, []
    if depth == "check":
        raise _refusal(proxy, test)
    return measurements, *_adjust(proxy, test)


def _totals(measurements: FeatureMatrix, columns: Mask) -> DepthProxy:
    totals = downsampling.sum_rows(measurements, columns)
    return DepthProxy("total count", totals, "a sample has {} counts", ",.0f")


def _thin(
    measurements: FeatureMatrix,
    columns: Mask,
    totals: DepthProxy,
    test: AssociationTest,
) -> tuple[FeatureMatrix, Design, list[Note]]:
    design = test.design
    matched = downsampling.matched_totals(totals.values, test.levels, test.projection.strata)
    shares = matched / np.where(totals.values > 0, totals.values, 1)
    thinned = downsampling.thin_by_share(measurements, columns, shares)
    sentence = (
        f"{_sign(totals, test)} Counts were thinned at random to even that out, which kept "
        f"{matched.sum() / totals.values.sum():.0%} of them."
    )
    # Depth can still follow the target within a bin of amounts, or given the covariates.
    if test.is_associated(matched, 0.05):
        design = design.with_covariate(totals.name, np.log1p(matched))
        sentence += " Pairs were adjusted for the differences that remained."
    return thinned, design, [Note("depth.downsampled", "change", sentence)]


def _adjust(proxy: DepthProxy, test: AssociationTest) -> tuple[Design, list[Note]]:
    sign = _sign(proxy, test)
    design = test.design.with_covariate(proxy.name, proxy.values)
    if not _separates(design, test):
        fact = f"{sign} Pairs were adjusted for each sample's {proxy.name}."
        return design, [Note("depth.adjusted", "change", fact)]
    if proxy.beside_signal:
        caveat = "Some features differ by more than that explains, but weaker pairs may reflect it."
        return test.design, [warning("depth.unadjusted", f"{sign} {caveat}", level="change")]
    raise InputError(
        f"{sign} That alone makes pairs significant, and the classes overlap too little in their "
        f"{proxy.name} to adjust for it. Give the raw counts, which can be thinned, or pass "
        f"{_KEEP}."
    )


def _separates(adjusted: Design, test: AssociationTest) -> bool:
    """Whether the classes of all but a handful of samples can be read from the covariates."""
    if not test.outcome.is_refitted:
        return False
    models = (NullModel.of(test.outcome, design) for design in (test.design, adjusted))
    before, after = (model.projection.squares(model.fit[0]).sum() for model in models)
    return bool(after < min(max(1.5, before / 10), before / 2))


def _refusal(proxy: DepthProxy, test: AssociationTest) -> InputError:
    return InputError(
        f"{_sign(proxy, test)} That alone makes pairs significant. Pass "
        f"{ref('depth', 'auto')} to correct for it, {ref('depth', 'thin')} to bring raw counts to "
        f"one depth, or {_KEEP}."
    )


def _sign(proxy: DepthProxy, test: AssociationTest) -> str:
    means = test.means(proxy.values)
    most, least = means.argmax(), means.argmin()
    return (
        f"Sequencing depth seems to differ with {test.outcome.name!r}: on average "
        f"{proxy.wording.format(format(means[most], proxy.form))} {test.places[most]}, "
        f"and {means[least]:{proxy.form}} {test.places[least]}."
    )
