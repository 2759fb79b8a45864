"""Keeps sequencing depth from passing for biology.

A shallow sample has more zeros, which tie, and more noise, which swaps genes of like level. Either
changes how often a ≥ b holds, with no change in either gene.
"""

import numpy as np

from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.design import Design
from polars_tsp.study.association import AssociationTest
from polars_tsp.study.depth import downsampling
from polars_tsp.study.depth.lattice import Lattice
from polars_tsp.study.depth.proxies import DepthProxy, proxy_of_noise, proxy_of_zeros
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import Depth
from polars_tsp.study.precision.comparison import DIFFERS, extremes
from polars_tsp.study.precision.detection_limit import floor_at_limit
from polars_tsp.study.subsample import some_columns

_EVEN = 0.02  # As rarefied totals are, once rare features are dropped.
_ARRAYS_DIFFER = 1.5  # Older microarrays hold whole numbers too, clipped at a floor.
_MOST_FOLD = 5
_FEW_FEATURES = 30
_KEEP = f"{ref('depth', 'keep')} if this is the biology"


def even_depth(
    measurements: FeatureMatrix, test: AssociationTest, depth: Depth
) -> tuple[FeatureMatrix, Design, list[Note]]:
    """For "auto" and "check": the study with depth taken out, and notes on what was done."""
    if downsampling.were_rarefied(measurements):
        return measurements, test.design, []
    counts, subsample, lattice = measurements, some_columns(measurements), None
    as_given = downsampling.are_counts(subsample) and downsampling.have_singles(subsample)
    if measurements.shape[1] >= downsampling.LEAST_FEATURES and not as_given:
        lattice = Lattice.find(measurements)
    if lattice:
        counts = lattice.counts(measurements)
        subsample = some_columns(counts)
    if downsampling.are_counts(subsample):
        columns = downsampling.count_columns(counts)
        totals = downsampling.sum_rows(counts, columns)
        if _depth_differs(totals, subsample, test):
            proxy = DepthProxy("total count", totals, "a sample has {} counts", ",.0f")
            if depth == "check":
                raise _refusal(proxy, test)
            thinned, design, notes = _thin(counts, columns, proxy, test, lattice)
            return _clip_again(thinned, measurements, subsample), design, notes
    if as_given or lattice:
        measurements, notes = floor_at_limit(measurements, test)
        return measurements, test.design, notes
    return _even_by_proxy(measurements, test, depth)


def _even_by_proxy(
    measurements: FeatureMatrix, test: AssociationTest, depth: Depth
) -> tuple[FeatureMatrix, Design, list[Note]]:
    """Depth's zeros resemble a limit of detection, and imputed values resemble its noise."""
    notes, is_wide = list[Note](), measurements.shape[1] >= _FEW_FEATURES
    if not (proxy := proxy_of_zeros(measurements, test) if is_wide else None):
        measurements, notes = floor_at_limit(measurements, test)
        proxy = proxy_of_noise(measurements, test) if is_wide else None
    if not proxy:
        return measurements, test.design, notes
    if depth == "check":
        raise _refusal(proxy, test)
    design, note = _adjust(proxy, test)
    return measurements, design, [*notes, note]


def _depth_differs(totals: Reals, counts: Reals, test: AssociationTest) -> bool:
    """A few genes can move the totals, but only depth moves the typical genes too."""
    if totals.std() <= _EVEN * totals.mean() or not test.is_associated(totals, DIFFERS):
        return False
    means = test.means(totals)
    if downsampling.are_clipped(counts) and means.max() < _ARRAYS_DIFFER * means.min():
        return False
    counts = np.abs(np.nan_to_num(counts))
    deep, shallow = (
        counts[test.levels == at].mean(axis=0) for at in (means.argmax(), means.argmin())
    )
    folds = np.log((deep + 0.5) / (shallow + 0.5))
    # Among a few features, biology can move half of them.
    if len(folds) < _FEW_FEATURES and np.mean(folds > 0) < 0.9:
        return False
    typical = np.abs(folds - np.median(folds)) <= np.log(_MOST_FOLD)
    return test.is_associated(np.log1p(counts[:, typical]).sum(axis=1), DIFFERS)


def _thin(
    counts: FeatureMatrix,
    columns: Mask,
    totals: DepthProxy,
    test: AssociationTest,
    lattice: Lattice | None,
) -> tuple[FeatureMatrix, Design, list[Note]]:
    design = test.design
    matched = downsampling.matched_totals(totals.values, test.levels, test.projection.strata)
    shares = matched / np.where(totals.values > 0, totals.values, 1)
    thinned = downsampling.thin_by_share(counts, columns, shares)
    which = "The counts behind the values were worked out and" if lattice else "Counts were"
    sentence = (
        f"{_sign(totals, test)} {which} thinned at random to even that out, which kept "
        f"{matched.sum() / totals.values.sum():.0%} of them."
    )
    # Depth can still follow the target within a bin of amounts, or given the covariates.
    if test.is_associated(matched, 0.05):
        design = design.with_covariate(totals.name, np.log1p(matched))
        sentence += " Pairs were adjusted for the differences that remained."
    thinned = lattice.values(thinned, shares) if lattice else thinned
    return thinned, design, [Note("depth.downsampled", "change", sentence)]


def _clip_again(thinned: FeatureMatrix, given: FeatureMatrix, counts: Reals) -> FeatureMatrix:
    """Thinning takes deep samples below any floor at which the table was clipped."""
    least = np.fmin.reduce(counts, axis=1, keepdims=True)
    piles, above = ((counts == least + step).sum(axis=1) for step in (0, 1))
    clipped = (least[:, 0] > 0) & (piles > np.maximum(1.5 * above, 0.05 * counts.shape[1]))
    if clipped.mean() < 0.1:
        return thinned
    floors = np.concatenate([np.fmin.reduce(block, axis=1) for block in given.blocks()])
    floor = np.quantile(floors[clipped], 0.9, method="higher")
    return thinned.mapped(lambda _, block: np.maximum(block, floor))


def _adjust(proxy: DepthProxy, test: AssociationTest) -> tuple[Design, Note]:
    sign, design = _sign(proxy, test), test.design.with_covariate(proxy.name, proxy.values)
    if proxy.holds_biology:
        obstacle = "in so sparse a table, depth cannot be told from biology"
    elif _separates(design, test):
        obstacle = f"the classes overlap too little in their {proxy.name} to adjust for it"
    else:
        fact = f"{sign} Pairs were adjusted for each sample's {proxy.name}."
        return design, Note("depth.adjusted", "change", fact)
    raise InputError(
        f"{sign} That alone makes pairs significant, and {obstacle}. Give the raw counts, which "
        f"can be thinned, or pass {_KEEP}."
    )


def _separates(adjusted: Design, test: AssociationTest) -> bool:
    """Whether the classes of all but a handful of samples can be read from the covariates."""
    if test.is_binned:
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
    return (
        f"Sequencing depth seems to differ with {test.outcome.name!r}: "
        f"{extremes(test, proxy.values, proxy.wording, proxy.form)}."
    )
