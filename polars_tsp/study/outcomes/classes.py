"""An outcome that is one of several classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp._core.parallel import blocks_of
from polars_tsp._core.wording import Wording
from polars_tsp.data.labels import positive_position
from polars_tsp.stats import class_metrics
from polars_tsp.stats.arrays import NO_RIDGE, Mask, Reals, Strata, codes_of
from polars_tsp.stats.class_weights import absent_classes, balanced_weights, class_sizes
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.design import Design
from polars_tsp.stats.effects import Adjustment, odds_ratios
from polars_tsp.stats.logistic import fit_logistic
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores
from polars_tsp.stats.permutations import Runs, swap_by_odds
from polars_tsp.stats.projection import LITTLE_LEFT, Projection
from polars_tsp.stats.r_random import RStream
from polars_tsp.stats.softmax import fit_softmax, platt_scaling
from polars_tsp.study.outcomes.base import SLOPES, Grouping, Outcome
from polars_tsp.study.outcomes.columns import as_classes

_SEPARATION_RIDGE = 1.0
_RARE_SIZE, _RARE_SHARE = 15, 1 / 4  # Of the largest class.
_LEAST_SAMPLES = 3


@dataclass(frozen=True, kw_only=True)
class Classes(Outcome):
    task = "classification"
    penalty = 0.005
    link = "softmax"
    trend_sign = -1  # The residuals are those of the first class.
    wording = Wording(
        description="with {} classes",
        shares="in …",
        order="by class, then by any stratum, and then in the table’s order",
        high_side="the favoured class",
        residuals="residuals of a logistic model of the class",
        permuted="the target",
        matched_on="fitted probability, refitting each time",
        effect="odds ratio",
        effect_of="Of that class",
        effect_source="from a logistic model",
        effect_subject=" of the marked class",
        effect_guard="half a case and half a control were added as a prior",
        regression="logistic",
        prediction="each class's probability",
        intervals="DeLong's for the AUC, and Wilson's for shares",
    )

    positive: int = 1
    """Of two classes, the position of the one that sensitivity, AUC and odds ratios speak of."""

    @classmethod
    def read(cls, column: pl.Series, name: str) -> Self:
        return cls(name, *as_classes(column, name)).with_positive(None)

    def with_positive(self, label: str | None) -> Self:
        used = np.unique(self.values[self.present]).tolist()
        position = positive_position([self.classes[code] for code in used], label)
        return replace(self, positive=used[position]) if len(used) == 2 else self

    @property
    def present(self) -> Mask:
        return np.asarray(self.values >= 0)

    @property
    def positive_class(self) -> int | None:
        return self.positive if len(self.classes) == 2 else None

    def compact(self) -> Self:
        codes, names = self.categories()
        positive = int(names[0] != self.classes[self.positive]) if len(names) == 2 else 1
        return replace(self, values=codes.astype(np.int32), classes=tuple(names), positive=positive)

    def worded(self, *, covariates: bool) -> Wording:
        positive = f"for {self.classes[self.positive]}" if len(self.classes) == 2 else None
        wording = replace(
            self.wording,
            metrics="Balanced accuracy is the share of right predictions, averaged over the "
            f"classes. Sensitivity and specificity are {positive or 'averaged over the classes'}.",
        )
        if len(two := self.compact().classes) == 2:
            name = two[self.compact().positive]
            wording = replace(
                wording, positive=name, effect_of=f"Of {name}", effect_subject=f" of “{name}”"
            )
        if covariates:
            return wording
        source, guard = "the Mantel–Haenszel estimate", "half a sample was added to each cell"
        return replace(wording, effect_source=source, effect_guard=guard)

    def follows_rows(self) -> bool:
        return False

    def categories(self) -> tuple[NDArray[np.int16], list[str]]:
        used, labels = np.unique(self.values, return_inverse=True)
        return labels.astype(np.int16), [self.classes[code] for code in used]

    def variables(self) -> list[tuple[NDArray[Any], bool]]:
        return [(self.values, False)]

    def against_rest(self, code: int) -> Self:
        """Two classes: the rest, and then the one with this code."""
        values = (self.values == code).astype(np.int32)
        return replace(self, values=values, classes=("the rest", self.classes[code]), positive=1)

    def contrasts(self) -> list[Self]:
        codes = np.unique(self.values).tolist()
        return [self.against_rest(code) for code in codes[len(codes) == 2 :]]

    def per_class(self) -> list[Self]:
        return contrasts if len(contrasts := self.contrasts()) > 1 else [self]

    @property
    def favoured(self) -> str:
        return self.classes[1]

    def order(self, design: Design) -> NDArray[Any]:
        return design.strata

    def sizes(self) -> dict[str, Any]:
        return {"class_sizes": np.bincount(self.values).tolist()}

    def to_data(self) -> dict[str, Any]:
        return {"positive": self.positive}

    @classmethod
    def from_data(
        cls, name: str, values: NDArray[Any], classes: tuple[str, ...], data: Mapping[str, Any]
    ) -> Self:
        return cls(name, values, classes, positive=data.get("positive", 1))

    def fold_labels(self) -> NDArray[np.intp]:
        return np.asarray(self.values, dtype=np.intp)

    def residuals(self, projection: Projection) -> tuple[Reals, Reals]:
        residuals, fitted = self._refit(projection, np.arange(len(self.values))[None], NO_RIDGE)
        return residuals[0], fitted[0]

    def draw_within(self, runs: Runs, stream: RStream, count: int) -> NDArray[np.int32]:
        orders = super().draw_within(runs, stream, count)
        swap_by_odds(orders, codes_of(self.values)[runs.first_rows], runs, stream)
        return orders

    def permuted(self, orders: NDArray[np.int32]) -> NDArray[Any]:
        return self.values[orders]

    def are_relabelled(self, real: Reals, orders: NDArray[np.int32]) -> Mask:
        _, examples, codes = np.unique(self.values, return_index=True, return_inverse=True)
        labels = codes.astype(np.int16)[orders]
        return np.asarray((labels[:, examples][:, codes] == labels).all(axis=1))

    def perfect_splits(self, orders: NDArray[np.int32]) -> Reals | None:
        codes, names = self.categories()
        return codes[orders].astype(float) if len(names) == 2 else None

    def keeps_covariance(self, projection: Projection) -> bool:
        return not len(projection.basis)

    def permuted_residuals(
        self, projection: Projection, units: Strata, real: Reals, orders: NDArray[np.int32]
    ) -> Reals:
        left = self._refit(projection, orders, NO_RIDGE)[0]
        separated = (np.linalg.eigvalsh(projection.products(left)) <= LITTLE_LEFT).any(axis=1)
        if len(projection.basis) and separated.any():
            left[separated] = self._refit(projection, orders[separated], _SEPARATION_RIDGE)[0]
        return left

    def padding(self, weights: Reals) -> Reals:
        """What more samples of the rare classes, of three or more, would add.

        Otherwise a pair that isolates a rare class scores χ² = n. Some pair does so by chance under
        every permutation, and nothing else could hold up.
        """
        sizes = np.bincount(self.codes(), weights)
        least = min(_RARE_SIZE, _RARE_SHARE * sizes.max()) if len(sizes) > 2 else 0
        residuals = (np.eye(len(sizes)) - sizes / sizes.sum())[:, :-1]
        return np.asarray(residuals.T * np.maximum(least - sizes, 0) @ residuals)

    def is_determined(self, projection: Projection, covariates: Reals) -> bool:
        """Separation leaves no residuals, by which the null model tells it."""
        return False

    def grouping(self, projection: Projection) -> Grouping:
        levels, names = self.categories()
        axes = 1.0 * (levels == np.arange(len(names) if len(names) > 2 else 1)[:, None])
        return Grouping(axes, levels, [f"in {name!r}" for name in names], is_binned=False)

    def is_adjusted(self, design: Design) -> bool:
        return not design.is_plain

    def high_rows(self, residuals: Reals) -> Mask:
        return np.asarray(self.values == 1)

    def effects(self, sides: Reals, adjustment: Adjustment) -> Reals:
        return odds_ratios(self.values == self.positive, sides, adjustment)

    def weights(self, design: Design) -> Reals:
        return balanced_weights(self.values, design)

    def members(self) -> Mask:
        return np.asarray(self.values[:, None] == np.unique(self.values))

    def learnable(self, design: Design) -> tuple[Mask, list[Note]]:
        """A class of one or two would weigh as much as any other, and spoil their signature."""
        sizes = class_sizes(self.values, design)
        if not sizes.any():
            raise InputError(
                f"No stratum has two classes of {self.name!r}, so class and stratum cannot be told "
                f"apart. If they are patients, give them as {ref('groups')}, not {ref('strata')}."
            )
        least = _LEAST_SAMPLES if np.count_nonzero(sizes >= _LEAST_SAMPLES) > 1 else 1
        if (kept := sizes[self.values] >= least).all():
            return kept, []
        names = listing(self.classes[code] for code in np.unique(self.values[~kept]))
        where = " beside another class in a stratum" * bool(design.strata.any())
        needs = f"a class needs {_LEAST_SAMPLES} independent samples{where}"
        return kept, [warning("classes.too_small", f"The signature leaves out {names}: {needs}.")]

    def sample_size(self, groups: Strata) -> tuple[int, int, str]:
        sizes = sorted(len(set(groups[rows])) for rows in self.members().T)
        return sizes[-2], 1, "samples in each of two classes"

    def regress(self, x: Reals, design: Design, shares: Reals, penalty: float) -> Reals:
        both = Projection.of(design.strata, shares, design.covariates).beside(x, penalty)
        absent = absent_classes(self.codes(), design)
        weights = fit_softmax(both, self.members().astype(float), shares, absent, penalty)
        return np.vstack([weights[: len(x)], weights[-1]])

    def calibrate(self, sums: Reals, rows: NDArray[np.intp], design: Design) -> tuple[float, Reals]:
        """A small class fits too well in training, so without a shift it is called too rarely."""
        labels, members, weights = self.codes(), self.members(), self.weights(design)[rows]
        absent = absent_classes(labels, design)[rows]
        doubt = (2 / (np.bincount(labels[rows], weights)[labels[rows]] + 2))[:, None]
        evenly = ~absent / np.count_nonzero(~absent, axis=1, keepdims=True)
        rarity = -np.log((members * design.weights[:, None]).sum(axis=0))
        truth = (1 - doubt) * members[rows] + doubt * evenly
        return platt_scaling(sums, truth, weights, absent, rarity - rarity.mean(), SLOPES)

    def chance(self, weights: Reals) -> float:
        return 1 / len(set(self.values[weights > 0]) or self.classes)

    def figure_options(self) -> set[str]:
        return {"prevalence", "threshold"} if len(self.classes) == 2 else set()

    def estimator(self, plain: MetricEstimator) -> MetricEstimator:
        return class_metrics.estimator_for(self.values, self.positive_class, plain)

    def metrics(self, scores: Scores, estimator: MetricEstimator) -> Iterator[tuple[str, Estimate]]:
        return class_metrics.overall(self.values, self.positive_class, scores, estimator)

    def ranking(self, scores: Scores, estimator: MetricEstimator) -> tuple[str, Estimate]:
        return class_metrics.ranking(self.values, scores, estimator)

    def curves(self, repeats: list[Scores], estimator: MetricEstimator) -> list[Chart]:
        return [
            *class_metrics.charts(
                self.values, self.classes, self.positive_class, repeats, estimator
            )
        ]

    def likelihood_fit(self, x: Reals, within: Projection, ridge: float) -> tuple[float, Reals]:
        members, slopes = self.members().T, np.zeros((len(x), len(self.classes)))
        chances, fitted = fit_logistic(x, members[None], within.weights, within.strata, ridge)
        slopes[:, np.unique(self.values)[:-1]] = fitted[0].T
        return float(within.weights @ np.log(chances[0].T[members.T])), slopes

    def _refit(
        self, projection: Projection, orders: NDArray[np.integer], ridge: float
    ) -> tuple[Reals, Reals]:
        """Under each labeling, the residuals of all classes but the last, and the probabilities.

        The fit and the probabilities take the classes as they first appear, however they are spelt.
        """
        codes, residuals, fitted = codes_of(self.values), [], []
        by_name = codes[np.unique(self.values, return_index=True)[1]]
        within = projection.weights, projection.strata
        for start, stop in blocks_of(len(orders), orders.shape[1] * len(by_name) ** 2):
            members = codes[orders[start:stop]][:, None] == np.arange(len(by_name))[:, None]
            fitted.append(fit_logistic(projection.predictors, members, *within, ridge)[0])
            residuals.append(projection.apply((members - fitted[-1])[:, by_name[:-1]]))
        return np.concatenate(residuals), np.concatenate(fitted)
