"""Measures of prediction with their 95% intervals. Arrays in, numbers out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import blocks_of
from polars_tsp.stats.arrays import Mask, Reals, Strata
from polars_tsp.stats.class_weights import overlap_weights
from polars_tsp.stats.design import Design
from polars_tsp.stats.projection import Projection

Z_95 = 1.959963984540054
LEAST_PROBABILITY = 1e-15

_FEW_SAMPLES = 7.5
_LOG_RANGE = 100
_TINY = 1e-300


class Estimate(NamedTuple):
    """NaN where the samples cannot tell."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "unknown"
        return f"{self.value:z.2f} ({self.low:z.2f} to {self.high:z.2f})"


@dataclass(frozen=True)
class Scores:
    """One prediction for each sample."""

    calls: NDArray[np.int64]
    """The column of `values` that is predicted, or −1 for none."""
    values: Reals
    """Samples × classes, or × 1 for an amount or a risk. NaN for none."""
    name: str
    """What a class's value is, such as "probability". Empty if only the calls are known."""
    survival: Reals | None = None
    """Samples × the estimator's times: the predicted chance of having had no event."""

    def take(self, rows: NDArray[np.intp]) -> Self:
        survival = None if self.survival is None else self.survival[rows]
        return replace(self, calls=self.calls[rows], values=self.values[rows], survival=survival)

    def terms(self) -> Reals:
        """Predictors × samples, on the scale of a regression: log odds for probabilities."""
        values = self.values.T
        if len(values) > 1 and self.name == "probability":
            values = np.log(np.maximum(values, LEAST_PROBABILITY))
        return values if len(values) == 1 else values[1:] - values[0]

    def at_threshold(self, positive: int, threshold: float) -> Self:
        """Of two classes, with the calls made anew."""
        own = self.values[:, positive]
        calls = np.where(own >= threshold, positive, 1 - positive)
        return replace(self, calls=np.where(np.isnan(own), -1, calls))


@dataclass(frozen=True)
class MetricEstimator:
    """The samples by which predictions are judged. Only those of one stratum are compared.

    A score of NaN ties with every other, so a missing prediction can never look like a good one.
    """

    weights: Reals
    design: Design
    inflation: float = 1.0
    """Multiplies every variance."""
    times: tuple[float, ...] = ()
    """At which survival is judged."""
    prevalence: float = np.nan
    """The share of the positive class for which predictive values are given."""

    @classmethod
    def of(cls, design: Design, inflation: float = 1.0) -> Self:
        return cls(design.weights, design, inflation)

    def without_covariates(self) -> Self:
        return replace(self, design=replace(self.design, covariates=self.design.covariates[:, :0]))

    @cached_property
    def projection(self) -> Projection:
        return Projection.of(self.design.strata, self.design.weights, self.design.covariates)

    def balanced(self, labels: NDArray[np.integer]) -> Self:
        """With weights under which strata and covariates say nothing of these classes."""
        if not (self.design.strata.any() or self.design.covariates.size):
            return self
        return replace(self, weights=overlap_weights(labels, self.weights, self.projection))

    def share(self, hits: Mask, among: Mask) -> Estimate:
        """With Wilson's interval."""
        if not self.weights[among].any():
            return Estimate()
        share = np.average(hits[among], weights=self.weights[among])
        return _wilson(float(share), self._size(among))

    def contrast_shares(self, inside: Mask) -> Reals:
        """Each sample's share of its side. A stratum weighs the harmonic mean of its sides."""
        ours, theirs = (self._totals(self.weights * side) for side in (inside, ~inside))
        shares = self.weights * np.where(inside, theirs, ours) / np.maximum(ours + theirs, _TINY)
        return np.asarray(shares / max(shares[inside].sum(), _TINY))

    def auc(self, scores: Reals, members: Mask) -> Estimate:
        """The mean over the columns of the area for their members, with DeLong's interval."""
        if not all(self.contrast_shares(inside).any() for inside in members.T):
            return Estimate()
        areas, influence = zip(*map(self._placements, scores.T, members.T), strict=True)
        sizes = np.array([(self._size(inside), self._size(~inside)) for inside in members.T])
        size = min(4 * m * n / (m + n + 2) for m, n in sizes)  # Hanley and McNeil's, near 1.
        area = float(np.mean(areas))
        return self._probability(area, np.mean(influence, axis=0), size, sizes.min())

    def concordance(self, risks: Reals, times: Reals, events: Mask, expected: Reals) -> Estimate:
        """Harrell's, with the infinitesimal jackknife's interval.

        A pair weighs the chance that the `expected` log hazards gave to the other order.
        """
        order = np.lexsort((~events, times, self.design.strata))
        hazards = np.exp(np.clip(expected, -_LOG_RANGE, _LOG_RANGE))
        columns: tuple[Any, ...] = self.design.strata, times, events, risks, hazards, self.weights
        right, compared = np.zeros((2, len(risks)))
        right[order], compared[order] = _concordant_pairs(*(each[order] for each in columns))
        if not compared.any():
            return Estimate()
        share, size = right.sum() / compared.sum(), self._size(events)
        influence = 2 * (right - share * compared) / compared.sum()
        return self._probability(float(share), influence, size, size)

    def correlation(self, predicted: Reals, actual: Reals) -> Estimate:
        """Pearson's, of what strata and covariates leave, with Fisher's interval."""
        projection = self.projection
        x, y = (np.sqrt(self.weights) * projection.apply(side) for side in (predicted, actual))
        if not (varies(x, predicted) and varies(y, actual)):
            return Estimate()
        value = float(np.clip(x @ y / np.linalg.norm(x) / np.linalg.norm(y), -1, 1))
        n_terms = len(self.design.strata_names) + len(projection.basis)
        if (freedom := self._size(self.weights > 0) - 2 - n_terms) <= 0:
            return Estimate(value, -1.0, 1.0)
        shift = float(np.tanh(Z_95 / np.sqrt(freedom)) * (1 - 1e-12))
        return Estimate(value, *((value + end) / (1 + value * end) for end in (-shift, shift)))

    def variance(self, influence: Reals) -> float:
        """Of a sum to which each sample adds its influence."""
        return float(np.square(np.bincount(self.design.groups, influence)).sum() * self.inflation)

    def _totals(self, values: Reals) -> Reals:
        """For each sample, the sum over its stratum."""
        return np.asarray(np.bincount(self.design.strata, values)[self.design.strata])

    def _size(self, among: Mask) -> float:
        """As many independent samples of equal weight would tell as much."""
        weights = self.weights * among
        return 1 / self.variance(weights / weights.sum())

    def _placements(self, scores: Reals, inside: Mask) -> tuple[float, Reals]:
        """The area under the ROC curve, and each sample's influence on it."""
        strata, known = self.design.strata.astype(np.int64), ~np.isnan(scores)
        order = strata * len(scores) + np.unique(scores, return_inverse=True)[1]
        ties = np.unique(order, return_inverse=True)[1]
        shares, influence = self.contrast_shares(inside), np.zeros(len(scores))
        for side, sign in ((~inside, -1), (inside, 1)):
            rivals = self.weights * ~side
            rivals = known * rivals / np.maximum(self._totals(rivals), _TINY)
            tied, whole = np.bincount(ties, rivals), np.bincount(strata, rivals)
            # Rivals below less those above, from running sums that pass through earlier strata.
            lead = (2 * tied.cumsum() - tied)[ties] - (2 * whole.cumsum() - whole)[strata]
            placements = (1 + sign * known * lead)[side] / 2
            area = round(float(shares[side] @ placements), 14)
            n_groups = len(np.unique(self.design.groups[side & (shares > 0)]))
            influence[side] = shares[side] * (placements - area)
            influence[side] *= np.sqrt(n_groups / max(n_groups - 1, 1))
        return area, influence

    def _probability(self, value: float, influence: Reals, size: float, fewest: float) -> Estimate:
        """A perfect order, or a few samples on one side, show less spread than there is."""
        reach = Z_95 * self.variance(influence) ** 0.5
        low, high = max(value - reach, 0.0), min(value + reach, 1.0)
        if reach < 1e-9 or fewest < _FEW_SAMPLES:
            wide = _wilson(value, size)
            low, high = min(low, wide.low), max(high, wide.high)
        return Estimate(value, low, high)


def varies(left: Reals, whole: Reals) -> bool:
    """Whether what a projection left of some values is more than their rounding."""
    return bool(np.abs(left).max() > 1e-10 * np.abs(np.nan_to_num(whole)).max())


def least_ratio(above: Estimate, below: Estimate) -> float:
    """The low end of the interval for a ratio of independent shares, by Donner and Zou."""
    product, near = above.value * below.value, above.low * (2 * above.value - above.low)
    root = max(product**2 - near * below.high * (2 * below.value - below.high), 0.0) ** 0.5
    return near / (product + root) if near > 0 else 0.0


def averaged(repeats: list[Estimate]) -> Estimate:
    """Repeats steady a figure, but add no samples, so they do not narrow its interval."""
    return Estimate(*np.mean(repeats, axis=0).tolist())


def mean_of(parts: list[Estimate]) -> Estimate:
    """Of independent estimates, with Newcombe's interval."""
    values, lows, highs = np.transpose(parts)
    below, above = (float(np.linalg.norm(values - ends)) / len(parts) for ends in (lows, highs))
    return Estimate(mean := float(values.mean()), mean - below, mean + above)


def _wilson(share: float, size: float) -> Estimate:
    prior = Z_95**2 / size
    centre = (share + prior / 2) / (1 + prior)
    reach = (prior * (share * (1 - share) + prior / 4)) ** 0.5 / (1 + prior)
    low, high = np.clip([centre - reach, centre + reach], [0, share], [share, 1]).tolist()
    return Estimate(share, low, high)


def _concordant_pairs(
    strata: Strata, times: Reals, events: Mask, risks: Reals, hazards: Reals, weights: Reals
) -> tuple[Reals, Reals]:
    """The weight of each row's rightly ordered pairs, and of all its comparable ones.

    Rows are sorted by stratum and time, so an event meets only the rest of its stratum.
    """
    (right, compared), ended = np.zeros((2, len(risks))), np.flatnonzero(events)
    for span in blocks_of(len(ended), len(risks), share=1 / 32):
        early = ended[slice(*span), None]
        late = slice(early[0, 0], np.searchsorted(strata, strata[early[-1, 0]], "right"))
        outlived = (times[late] > times[early]) | ((times[late] == times[early]) & ~events[late])
        pairs = (outlived & (strata[late] == strata[early])) * (weights[late] * hazards[late])
        pairs *= weights[early] / (hazards[late] + hazards[early])
        ordered = pairs * (1.0 + (risks[early] > risks[late]) - (risks[early] < risks[late])) / 2
        for sums, cells in ((compared, pairs), (right, ordered)):
            sums[late] += cells.sum(axis=0)
            sums[early[:, 0]] += cells.sum(axis=1)
    return right, compared
