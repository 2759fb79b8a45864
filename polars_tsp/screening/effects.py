"""The effects of the listed pairs, in all samples and in each stratum."""

from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.wording import Wording
from polars_tsp.results import MOST_DRAWN, Chart
from polars_tsp.stats.arrays import Reals, sum_by
from polars_tsp.stats.design import Design
from polars_tsp.stats.effects import Adjustment
from polars_tsp.stats.meta_analysis import MOST_FOREST_ROWS, forest, random_effects
from polars_tsp.stats.pair_tests import both_genes_p, carrying_stratum
from polars_tsp.stats.projection import Projection
from polars_tsp.study.null_model import NullModel

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks

_FEWEST_FOR_AN_EFFECT = 7


@dataclass(frozen=True)
class EffectModel:
    model: NullModel
    design: Design

    @cached_property
    def adjustment(self) -> Adjustment:
        """If every row has an outcome of its own, groups are only strata, and rows weigh alike."""
        projection, units = self.model.projection, self.model.units
        if units.max() + 1 < len(units):
            return Adjustment(projection, self.design.groups)
        alike = np.ones(len(units))
        return Adjustment(Projection.of(projection.strata, alike, self.design.covariates))

    def describe(
        self, ranks: "Ranks", pairs: NDArray[np.void], marks: NDArray[np.intp]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Columns of `summary`, and of `by_stratum`.

        With more than two classes, each pair is judged for the class that it `marks`.
        """
        outcome, names = self.model.outcome, self.design.strata_names * self._is_stratified
        contrasts, strata = outcome.contrasts(), self.design.strata
        if len(contrasts) <= 1:
            contrasts, marks = [outcome], np.zeros_like(marks)
        overall, within = np.empty((len(pairs), 3)), np.full((len(pairs), len(names), 3), np.nan)
        adds, carriers = np.empty(len(pairs)), np.full(len(pairs), -1)
        a, b = (ranks.fractions(pairs[end]) for end in "ab")
        sides = np.minimum(ranks.signs(pairs["a"], pairs["b"]) + 1, 1)
        for mark in np.unique(marks):
            contrast, own = contrasts[mark], marks == mark
            residuals = contrast.residuals(self.model.projection)[0][0]
            tested = residuals, self.model.projection, self.model.units
            overall[own] = contrast.effects(sides[own], self.adjustment)
            adds[own] = both_genes_p(a[own], b[own], *tested)
            for stratum, rows, adjustment in self._large_strata:
                within[own, stratum] = contrast.take(rows).effects(sides[own][:, rows], adjustment)
            if len(self._large_strata) > 1:
                carriers[own] = carrying_stratum(sides[own], *tested, strata)
        ratios = outcome.wording.effect.endswith("ratio")
        summary = {
            **dict(zip(["effect", "effect_low", "effect_high"], overall.T, strict=True)),
            "pair_adds_p": adds * comb(ranks.n_columns, 2) * len(contrasts),  # Bonferroni's.
            "heterogeneity": self._heterogeneity(within, ratios=ratios),
            "carried_by": pl.Series([*names, None], dtype=pl.String).gather(carriers),
        }
        sizes = sum_by(1.0 * ~np.isnan(sides), strata)[:, : len(names)]
        by_stratum = {
            "stratum": pl.Series(names * len(pairs), dtype=pl.String),
            "n": sizes.ravel().astype(np.int64),
            **dict(zip(["effect", "low", "high"], within.reshape(-1, 3).T, strict=True)),
        }
        return pl.DataFrame(summary), pl.DataFrame(by_stratum, nan_to_null=True)

    @property
    def _is_stratified(self) -> bool:
        return bool(self.design.terms.strata)

    @cached_property
    def _large_strata(self) -> list[tuple[int, NDArray[np.intp], Adjustment]]:
        """Those with enough samples for an effect of their own, unlike a matched set."""
        strata = self.design.strata
        large = np.flatnonzero((np.bincount(strata) >= _FEWEST_FOR_AN_EFFECT) & self._is_stratified)
        members = [np.flatnonzero(strata == stratum) for stratum in large]
        return [
            (int(stratum), rows, self.adjustment.take(rows))
            for stratum, rows in zip(large, members, strict=True)
        ]

    def _heterogeneity(self, within: Reals, *, ratios: bool) -> Reals:
        if len(self._large_strata) < 2:
            return np.full(len(within), np.nan)
        return np.array([random_effects(each, ratios=ratios).heterogeneity for each in within])


def forests(summary: pl.DataFrame, by_stratum: pl.DataFrame, wording: Wording) -> tuple[Chart, ...]:
    """For each of the best pairs, its largest strata, if two of them have an effect."""
    n_strata, ratios = by_stratum.height // max(summary.height, 1), wording.effect.endswith("ratio")
    drawn = by_stratum.head(MOST_DRAWN * n_strata).with_columns(
        place=pl.int_range(pl.len()) // max(n_strata, 1)
    )
    sizes = drawn.drop_nulls("effect").group_by("stratum").agg(pl.max("n"))
    shown = sizes.sort("n", "stratum", descending=[True, False])["stratum"][:MOST_FOREST_ROWS]
    if len(shown) < 2:
        return ()
    drawn = drawn.filter(pl.col("stratum").is_in(shown.implode())).with_columns(
        pl.col(pl.Float64).fill_null(np.nan)
    )
    return tuple(
        forest(
            "",
            wording.effect.capitalize() + (f" of {marks}" if marks else ""),
            drawn.filter(place=place)["stratum", "n", "effect", "low", "high"].rows(),
            float(ratios),
            ratios=ratios,
        )
        for place, marks in enumerate(summary["marks"][:MOST_DRAWN])
    )
