"""What the panel and the pairs share: a calibrated ridge regression on terms of a few genes."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.blas import serial_blas
from polars_tsp._core.parallel import Runner
from polars_tsp.search.top_k import TopK
from polars_tsp.signature.base import Signature
from polars_tsp.signature.model import Terms
from polars_tsp.signature.model_options import TrainingOptions
from polars_tsp.signature.predictions import Predictions, unique_argmax
from polars_tsp.signature.rule import Rule
from polars_tsp.signature.sizes import inner_parts
from polars_tsp.signature.storage import added
from polars_tsp.signature.training import TrainingSet
from polars_tsp.stats.arrays import Reals, rounded
from polars_tsp.stats.risk import cutoff_for_share
from polars_tsp.study.outcomes.base import LINKS, SLOPES

_USUAL_SHARE = 0.95
_LEAST_RADIUS = 0.01
_FAR = 0.5
"""In standard deviations of the score, or for classes in units of `radius`."""
_STANDARD_ERRORS = 3


@dataclass(frozen=True, repr=False, kw_only=True)
class LinearSignature(Signature):
    """A term is a gene's rank or a pair's order. Each has a `centre`, `weights` and `typical`."""

    default_k: ClassVar[int] = 25
    table: ClassVar[str]
    """The field that holds the terms."""

    intercepts: tuple[float, ...] = ()
    radius: float = 1.0
    """How far from `typical` the terms of 95% of held-out samples lay."""
    level: tuple[float, ...] = added(3, ())
    """The mean of the training samples' sums."""
    spread: float | None = added(3, None)
    """The standard deviation of held-out amounts or risks."""

    @classmethod
    @abstractmethod
    def _with_terms(cls, training: TrainingSet, rules: tuple[Rule, ...]) -> Self:
        """With the terms that `rules` bring in, as yet without numbers."""

    @abstractmethod
    def _term_values(self, values: Reals) -> Reals:
        """From rows × genes to rows × terms, with NaN for missing."""

    @abstractmethod
    def _terms(self, term_values: Reals) -> Terms:
        """Centred, and with a number in place of each that is missing."""

    @classmethod
    def fit_sizes(
        cls, training: TrainingSet, options: TrainingOptions, sizes: Sequence[int], runner: Runner
    ) -> list[Self]:
        top_k = TopK(k=max(sizes), disjoint=options.disjoint)
        found = [
            training.rules(
                training.oriented(contrast, training.best_pairs(contrast, top_k, runner)), favours
            )
            for favours, contrast in training.contrasts()
        ]
        return [
            cls._regressed(training, tuple(rule for each in found for rule in each[:k]))
            for k in sizes
        ]

    @classmethod
    def fit_size(
        cls, training: TrainingSet, options: TrainingOptions, k: int, runner: Runner
    ) -> Self:
        """Fit, and then calibrate on folds that repeat the search, as its own rows fit too well."""
        (whole,) = cls.fit_sizes(training, options, [k], runner)
        if not whole.rules:
            return whole
        own = training.labels
        sums, distances = np.full((len(own), len(whole.intercepts)), np.nan), []
        for part, held_out in inner_parts(training):
            (fitted,) = cls.fit_sizes(part, options, [k], runner.quiet())
            if fitted.rules:
                terms = fitted._term_values(training.values(fitted.genes)[held_out])
                sums[held_out] = fitted._sums(terms) - np.mean(fitted.intercepts)
                distances += fitted._distances(terms, own[held_out]).tolist()
        slope, shifts = SLOPES[0], np.zeros(sums.shape[1])
        if len(rows := np.flatnonzero(~np.isnan(sums[:, 0]) & (training.weights > 0))) > 1:
            slope, shifts = training.outcome.calibrate(sums[rows], rows, training.design)
        intercepts = slope * np.array(whole.intercepts) + shifts
        radius = np.quantile(distances or [whole.radius], _USUAL_SHARE, method="higher")
        calibrated = replace(
            whole._with_numbers(weights=slope * whole._numbers("weights"))._rounded(),
            intercepts=_digits(intercepts) if training.classes else whole.intercepts,
            radius=round(max(float(radius), _LEAST_RADIUS), 6),
        )
        return calibrated._with_level(training, slope * sums[rows, 0], rows)

    @classmethod
    def _regressed(cls, training: TrainingSet, rules: tuple[Rule, ...]) -> Self:
        if not rules:
            return cls.of(training, rules=())
        blank = cls._with_terms(training, rules)
        terms = blank._term_values(training.values(blank.genes))
        centred = blank._with_numbers(centre=term_means(terms, training.weights[:, None])[0])
        weights, intercepts = fit_weights(centred._terms(terms).values, training)
        typical = term_means(terms, training.outcome.members() * training.design.weights[:, None])
        fitted = centred._with_numbers(weights=weights, typical=typical.T)
        return replace(fitted, intercepts=tuple(intercepts.tolist()))

    def _with_level(self, training: TrainingSet, held_out: Reals, rows: NDArray[np.intp]) -> Self:
        """With what is usual among the training samples. `held_out` has the scores of `rows`."""
        sums, weights = self._sums(self._term_values(training.values(self.genes))), training.weights
        levelled = replace(self, level=_digits(np.average(sums, 0, training.design.weights)))
        if training.classes or len(rows) < 2:
            return levelled
        scale = training.outcome.risk_scale(held_out, rows, sums[:, 0], weights)
        return replace(levelled, spread=rounded(held_out.std(), 3), **scale._asdict())

    def score(self, values: Reals) -> Predictions:
        terms = self._term_values(values)
        sums = self._sums(terms)
        winners = unique_argmax(sums)
        scores = LINKS[self.link](sums)
        predicted = Predictions.of(scores, winners, "equally likely classes")
        return replace(predicted, outlier_score=self._distances(terms, winners) / self.radius)

    def terms(self, values: Reals) -> Terms:
        return self._terms(self._term_values(values))

    def centred_on(self, values: Reals) -> Self:
        if not self.level:
            raise self.not_stored("training level to centre on")
        terms, typical = self._term_values(values), self._numbers("typical")
        trained = np.average(typical, axis=1, weights=self.training.get("class_sizes"))
        local = term_means(terms, np.ones((len(terms), 1)))[0]
        # The shifts of an earlier call are in `typical`, so they do not count twice.
        shifts = np.where(np.isnan(terms).all(axis=0), 0, local - trained)
        moved = self._with_numbers(
            centre=self._numbers("centre") + shifts, typical=typical + shifts[:, None]
        )._rounded()
        # Missing terms leave a little of the difference.
        left = moved._sums(terms).mean(axis=0) - self.level
        moved = replace(moved, intercepts=_digits(self.intercepts - left, 9))
        if self.cutoff is None or self.share_high is None:
            return moved
        risks = moved._sums(terms)[:, 0]
        return replace(moved, cutoff=cutoff_for_share(risks, self.share_high, self.cutoff))

    def level_shift(self, values: Reals) -> str | None:
        if not self.level:
            return None
        terms = self._term_values(values)
        if self.classes:
            if self._distance_from_mixtures(terms) < _FAR * self.radius:
                return None
            return "their genes' order is unlike that of any mix of the training classes"
        if not self.spread:
            return None
        shift = (self._sums(terms).mean() - self.level[0]) / self.spread
        if abs(shift) < max(_FAR, _STANDARD_ERRORS / len(terms) ** 0.5):
            return None
        side = "higher" if shift > 0 else "lower"
        return f"their mean prediction is {abs(shift):.1f} standard deviations {side}"

    def model_fault(self) -> str | None:
        parts = [part for entry in self._entries for part in (entry.weights, entry.typical)]
        parts += [self.intercepts, self.level or self.intercepts]
        if {len(part) for part in parts} != {len(self.classes) or 1}:
            return "'intercepts', 'level', 'weights' and 'typical' need one number a class"
        if not {gene for rule in self.rules for gene in rule[:2]} <= set(self.genes):
            return f"a rule has a gene that {self.table!r} lacks"
        return None if self.radius > 0 else "'radius' must be above 0"

    def _method_in_words(self, terms: str) -> str:
        equally = ", with classes weighed equally" if self.classes else ""
        return (
            f"a ridge {self._wording.regression} regression was fitted to {terms}{equally}. Its "
            "scores were calibrated on inner folds that repeated the search."
        )

    @property
    def _entries(self) -> tuple[Any, ...]:
        return tuple(getattr(self, self.table))

    def _numbers(self, name: str) -> Reals:
        return np.array([getattr(entry, name) for entry in self._entries])

    def _with_numbers(self, **columns: Reals) -> Self:
        """A copy with other `centre`, `weights` or `typical`, each with a row for each term."""
        cells = [
            column.tolist() if column.ndim == 1 else map(tuple, column.tolist())
            for column in columns.values()
        ]
        entries = (
            entry._replace(**dict(zip(columns, row, strict=True)))
            for entry, *row in zip(self._entries, *cells, strict=True)
        )
        changes: dict[str, Any] = {self.table: tuple(entries)}
        return replace(self, **changes)

    def _rounded(self) -> Self:
        numbers = {name: self._numbers(name) for name in ("centre", "weights", "typical")}
        return self._with_numbers(
            **{name: np.reshape(_digits(each.flat), each.shape) for name, each in numbers.items()}
        )

    def _sums(self, term_values: Reals) -> Reals:
        """Not a matrix product, whose last digits would depend on the other rows."""
        _, _, centred, weights = self._terms(term_values)
        centred = np.ascontiguousarray(centred)
        sums = np.transpose([(centred * column).sum(axis=1) for column in weights.T])
        return np.asarray(sums + self.intercepts)

    def _distances(self, term_values: Reals, classes: NDArray[np.int64]) -> Reals:
        """The root of each row's mean squared difference from its class's typical terms."""
        squares = np.square(term_values - self._numbers("typical").T[classes])
        present = np.maximum(np.count_nonzero(~np.isnan(term_values), axis=1), 1)
        return np.asarray(np.sqrt(np.nansum(squares, axis=1) / present))

    def _distance_from_mixtures(self, term_values: Reals) -> float:
        """Of the rows' mean. A batch that is all of one class is no sign of another platform."""
        present = ~np.isnan(term_values).all(axis=0)
        gaps = (self._numbers("typical")[present].T - np.nanmean(term_values[:, present], axis=0)).T
        # The shares that sum to 1 and leave the least gap.
        ones = np.ones(gaps.shape[1])
        shares = np.linalg.solve(gaps.T @ gaps + 1e-9 * np.diag(ones), ones).clip(min=0)
        return float(np.sqrt(np.mean(np.square(gaps @ shares / shares.sum()))))


def term_means(terms: Reals, weights: Reals) -> Reals:
    """Each column of `weights` gives a row of means, which are ½ where there is no value."""
    parts = np.nan_to_num(terms - 0.5), ~np.isnan(terms)
    sums, totals = (np.einsum("nc,ng->cg", weights, part) for part in parts)
    return np.asarray(0.5 + sums / np.where(totals, totals, 1))


@serial_blas
def fit_weights(terms: Reals, training: TrainingSet) -> tuple[Reals, Reals]:
    """From rows × terms, centred: terms × classes (or × 1) of weights, and the intercepts."""
    outcome, shares = training.outcome, training.weights / training.weights.sum()
    scale = max(float(np.einsum("n,ng,ng->", shares, terms, terms)), 1e-12) ** 0.5
    fitted = outcome.regress(terms.T / scale, training.design, shares, outcome.penalty)
    return fitted[:-1] / scale, fitted[-1]


def _digits(numbers: Iterable[float], digits: int = 6) -> tuple[float, ...]:
    return tuple(rounded(number, digits) for number in numbers)
