"""Measures of prediction with their 95% intervals. Arrays in, numbers out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import blocks_of
from polars_tsp.stats.arrays import Mask, Reals, Strata
from polars_tsp.stats.cox import fit_cox

Z_95 = 1.959963984540054

_WIDEST_INTERVAL = 100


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


@dataclass(frozen=True)
class MetricEstimator:
    """The samples by which predictions are judged."""

    weights: Reals
    groups: Strata
    """Samples of one group are not independent."""
    strata: Strata
    """Amounts and times are compared within them."""
    inflation: float = 1.0
    """Multiplies every variance."""

    def share(self, hits: Mask, among: Mask) -> Estimate:
        """With Wilson's interval."""
        if not self.weights[among].any():
            return Estimate()
        share = np.average(hits[among], weights=self.weights[among])
        return _wilson(float(share), self._size(among))

    def auc(self, scores: Reals, members: Mask) -> Estimate:
        """The mean over the columns of the area for their members, with DeLong's interval."""
        if not all(self.weights[side].any() for one in members.T for side in (one, ~one)):
            return Estimate()
        areas, influence = zip(*map(self._placements, scores.T, members.T), strict=True)
        sizes = [(self._size(inside), self._size(~inside)) for inside in members.T]
        size = min(4 * m * n / (m + n + 2) for m, n in sizes)  # Hanley and McNeil's, near 1.
        return self._probability(float(np.mean(areas)), np.mean(influence, axis=0), size)

    def concordance(self, risks: Reals, times: Reals, events: Mask) -> Estimate:
        """Harrell's, with the infinitesimal jackknife's interval."""
        right, compared = np.zeros((2, len(risks)))
        for span in blocks_of(int(events.sum()), len(risks)):
            early = np.flatnonzero(events)[slice(*span), None]
            outlived = (times > times[early]) | ((times == times[early]) & ~events)
            pairs = (outlived & (self.strata == self.strata[early])) * self.weights
            pairs *= self.weights[early]
            ordered = pairs * ((risks[early] > risks) + (risks[early] == risks) / 2)
            for sums, cells in ((compared, pairs), (right, ordered)):
                sums += cells.sum(axis=0)
                sums[early[:, 0]] += cells.sum(axis=1)
        if not compared.any():
            return Estimate()
        share = right.sum() / compared.sum()
        influence = 2 * (right - share * compared) / compared.sum()
        return self._probability(float(share), influence, self._size(events))

    def hazard_ratio(self, high: Mask, times: Reals, events: Mask) -> Estimate:
        """Cox's, with Wald's interval. Unknown where one side has all the early events."""
        if not (events[high].any() and events[~high].any()):
            return Estimate()
        cox = fit_cox(high[None].astype(float), times, events, self.weights, self.strata)
        reach = Z_95 * (self.inflation / cox.information.item()) ** 0.5
        if reach > _WIDEST_INTERVAL:
            return Estimate()
        return Estimate(*np.exp(cox.slopes[0] + np.array([0, -reach, reach])).tolist())

    def correlation(self, predicted: Reals, actual: Reals) -> Estimate:
        """Pearson's, with Fisher's interval."""
        x, y = (np.sqrt(self.weights) * self.centred(side) for side in (predicted, actual))
        if not (lengths := np.linalg.norm(x) * np.linalg.norm(y)):
            return Estimate()
        value = float(np.clip(x @ y / lengths, -1, 1))
        freedom = self._size(self.weights > 0) - 2 - len(np.unique(self.strata))
        if freedom <= 0:
            return Estimate(value, -1.0, 1.0)
        shift = float(np.tanh(Z_95 / np.sqrt(freedom)) * (1 - 1e-12))
        return Estimate(value, *((value + end) / (1 + value * end) for end in (-shift, shift)))

    def centred(self, values: Reals) -> Reals:
        """Less their stratum's mean."""
        totals = np.bincount(self.strata, self.weights)
        means = np.bincount(self.strata, self.weights * values) / np.where(totals, totals, 1)
        return np.asarray(values - means[self.strata])

    def variance(self, influence: Reals) -> float:
        """Of a sum to which each sample adds its influence."""
        return float(np.square(np.bincount(self.groups, influence)).sum() * self.inflation)

    def _size(self, among: Mask) -> float:
        """As many independent samples of equal weight would tell as much."""
        weights = self.weights * among
        return float(weights.sum() ** 2 / self.variance(weights))

    def _placements(self, scores: Reals, inside: Mask) -> tuple[float, Reals]:
        """The area under the ROC curve, and each sample's influence on it."""
        influence = np.zeros(len(scores))
        for side, signed in ((~inside, -scores), (inside, scores)):
            order = np.argsort(rivals := signed[~side])
            below = np.r_[0, self.weights[~side][order].cumsum()]
            ends = (np.searchsorted(rivals[order], signed[side], end) for end in ("left", "right"))
            placements = sum(below[end] for end in ends) / (2 * below[-1])
            shares = self.weights[side] / self.weights[side].sum()
            area, n_groups = float(shares @ placements), len(np.unique(self.groups[side]))
            influence[side] = (
                shares * (placements - area) * np.sqrt(n_groups / max(n_groups - 1, 1))
            )
        return area, influence

    def _probability(self, value: float, influence: Reals, size: float) -> Estimate:
        reach = Z_95 * self.variance(influence) ** 0.5
        if reach < 1e-9:  # A perfect order of a few samples proves no perfect test.
            return _wilson(value, size)
        return Estimate(value, max(value - reach, 0.0), min(value + reach, 1.0))


def mean_of(parts: list[Estimate]) -> Estimate:
    """Of independent estimates, with Newcombe's interval."""
    values, lows, highs = np.transpose(parts)
    below, above = (float(np.linalg.norm(values - ends)) / len(parts) for ends in (lows, highs))
    return Estimate(mean := float(values.mean()), mean - below, mean + above)


def _wilson(share: float, size: float) -> Estimate:
    prior = Z_95**2 / size
    centre = (share + prior / 2) / (1 + prior)
    reach = (prior * (share * (1 - share) + prior / 4)) ** 0.5 / (1 + prior)
    return Estimate(share, max(centre - reach, 0.0), min(centre + reach, 1.0))
