"""What every kind of outcome supplies. The defaults suit one that is a number."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.notes import Note
from polars_tsp._core.wording import Wording
from polars_tsp.stats.arrays import Mask, Reals, Strata, sum_by
from polars_tsp.stats.bins import quantile_bins
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.design import Design
from polars_tsp.stats.effects import Adjustment
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores
from polars_tsp.stats.permutations import Runs, draw_permutations
from polars_tsp.stats.projection import Projection
from polars_tsp.stats.r_random import RStream
from polars_tsp.stats.risk import RiskScale
from polars_tsp.stats.softmax import softmax
from polars_tsp.study.outcomes.columns import as_numbers

HIGH = "high"
"""What every pair of a signature favours where the outcome is an amount or a risk."""
SLOPES = 0.02, 50.0
"""The range of a calibration's factor. It stays above 0, to keep the order of the scores."""

Link: TypeAlias = Literal["identity", "softmax"]
LINKS: dict[Link, Callable[[Reals], Reals]] = {"identity": np.asarray, "softmax": softmax}

_ROWS_A_FOLD_BIN, _MOST_FOLD_BINS = 10, 20
_ROWS_A_LEVEL, _MOST_LEVELS = 12, 5
_ALL_BUT = 1e-6


class Grouping(NamedTuple):
    """What a quick test of association compares."""

    axes: Reals
    """Directions × rows."""
    codes: NDArray[np.int16]
    places: list[str]
    """Each level in words, such as "in 'AML'"."""
    is_binned: bool
    """Whether the outcome may vary within a level."""


@dataclass(frozen=True)
class Outcome(ABC):
    """A checked target, with one entry for each row."""

    task: ClassVar[str]
    wording: ClassVar[Wording]
    penalty: ClassVar[float]
    """A panel's λ in mean loss + λ ‖weights‖² / 2, as a share of the mean ‖ranks‖²."""
    ends: ClassVar[tuple[str, str]]
    """The samples with the lowest and with the highest residuals, in words."""
    is_one_column: ClassVar[bool] = True
    link: ClassVar[Link] = "identity"
    """What turns a linear model's sums into its scores."""
    trend_sign: ClassVar[int] = 1
    """Turns its first residual so that it rises with what pairs favour."""
    beyond_relief: ClassVar[str] = ""
    """What it has that Relief cannot allow for."""

    name: str
    values: NDArray[Any]
    """Numbers with NaN for missing, or int32 positions in `classes` with −1."""
    classes: tuple[str, ...] = ()
    """An Enum's levels, unused ones too; otherwise the sorted distinct values, as text."""

    @classmethod
    def read(cls, column: pl.Series, name: str) -> Self:
        """From a column in which null is missing."""
        return cls(name, as_numbers(column, name))

    @property
    def present(self) -> Mask:
        return np.asarray(~np.isnan(self.values))

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, values=self.values[rows])

    def with_positive(self, label: str | None) -> Self:
        """With this class as the positive one, or else the one that the names suggest."""
        if label is not None:
            raise OptionError(f"{ref('positive')} needs classes, and {self.name!r} has none.")
        return self

    @property
    def positive_class(self) -> int | None:
        """The class that the figures speak of, where there is one."""
        return None

    def followed_by(self, others: Sequence[Self]) -> Self:
        """With the rows of outcomes of the same kind after its own."""
        return replace(self, values=np.concatenate([each.values for each in (self, *others)]))

    def compact(self) -> Self:
        """Without the classes that no row has."""
        return self

    def worded(self, *, covariates: bool) -> Wording:
        """`wording`, with what depends on these rows and on whether covariates were fitted."""
        return self.wording

    def codes(self) -> NDArray[np.intp]:
        """A number for each row, equal where the outcome is."""
        return np.unique(self.values, return_inverse=True)[1]

    def labels(self) -> NDArray[np.intp]:
        """Each row's column of `members`, in which replicates of one condition agree."""
        return np.asarray(self.members().argmax(axis=1))

    def follows_rows(self) -> bool:
        """Whether it only rises or only falls down the table, as a series of doses does."""
        steps = np.diff(self.values)
        return not ((steps > 0).any() and (steps < 0).any())

    def categories(self) -> tuple[NDArray[np.int16], list[str]]:
        """The class or bin of each row, with none empty, and their names."""
        return quantile_bins(self.values, 3)

    def variables(self) -> list[tuple[NDArray[Any], bool]]:
        """The columns that it is made of, and whether the values of each have an order."""
        return [(self.values, True)]

    def contrasts(self) -> list[Self]:
        """What a pair can favour: a high value, the second of two classes, or each of more."""
        return [self]

    def against_rest(self, code: int) -> Self:
        """The contrast of one column of a signature's scores."""
        return self

    def per_class(self) -> list[Self]:
        """What a search for each class's own pairs is about."""
        raise OptionError(f"{ref('per_class')} needs classes, and {self.name!r} has none.")

    @property
    def favoured(self) -> str:
        """What the pairs of this contrast favour."""
        return HIGH

    def binned(self, cut: Callable[[Reals], tuple[NDArray[np.int16], list[str]]]) -> "Outcome":
        """As the classes that `cut` makes, if it is an amount."""
        return self

    def order(self, design: Design) -> NDArray[Any]:
        """What a figure sorts the samples of one category by."""
        return self.values

    def sizes(self) -> dict[str, Any]:
        """For a signature's record of its training."""
        return {"n_samples": len(self.values)}

    def to_data(self) -> dict[str, Any]:
        """Its fields after `classes`, as JSON can hold them."""
        return {}

    @classmethod
    def from_data(
        cls, name: str, values: NDArray[Any], classes: tuple[str, ...], data: Mapping[str, Any]
    ) -> Self:
        return cls(name, values, classes)

    def fold_labels(self) -> NDArray[np.intp]:
        """The classes or narrow bins, of which each fold gets its share."""
        n_rows = len(self.values)
        bins = min(n_rows // _ROWS_A_FOLD_BIN + 1, _MOST_FOLD_BINS)
        return np.searchsorted(np.sort(self.values), self.values) * bins // n_rows

    @abstractmethod
    def residuals(self, projection: Projection) -> tuple[Reals, Reals]:
        """Components × rows: what the null model leaves, and what rows are matched on."""

    def require_permutable(self, projection: Projection) -> None:  # noqa: B027
        """Refuse a design in which its permutations would find too much."""

    def draw_within(self, runs: Runs, stream: RStream, count: int) -> NDArray[np.int32]:
        """`count` orders of the units, each of which stays in its run of like ones."""
        return draw_permutations(stream, runs.codes, count)

    def permuted(self, orders: NDArray[np.int32]) -> NDArray[Any]:
        """Labelings × rows, equal for labelings that give the same residuals."""
        return orders

    def are_relabelled(self, real: Reals, orders: NDArray[np.int32]) -> Mask:
        """The labelings under which every pair scores as under the `real` residuals."""
        moved = (rounded := real[0].round(9))[orders]
        return np.asarray((moved == rounded).all(axis=1) | (moved == -rounded).all(axis=1))

    def perfect_splits(self, orders: NDArray[np.int32]) -> Reals | None:
        """Labelings × rows: the pair that would leave nothing to explain, if one can."""
        return None

    def keeps_covariance(self, projection: Projection) -> bool:
        """Whether its residuals have the same covariance under every labeling."""
        return False

    def permuted_residuals(
        self, projection: Projection, units: Strata, real: Reals, orders: NDArray[np.int32]
    ) -> Reals:
        """Labelings × components × rows, in which row i takes the outcome of `orders[i]`."""
        shared = (sum_by(real[0], units) / np.bincount(units))[units]
        return projection.apply(real[0] - shared + shared[orders])[:, None]

    def padding(self, weights: Reals) -> Reals:
        """What is added to the residuals' covariance before they are whitened."""
        return np.zeros((1, 1))

    def is_determined(self, projection: Projection, covariates: Reals) -> bool:
        """Whether the covariates are the outcome, or any rising function of it."""

        def ranked(values: Reals) -> Reals:
            return np.unique(values, return_inverse=True)[1].astype(np.float64)

        ranks = np.column_stack([ranked(column) for column in covariates.T])
        on_ranks = Projection.of(projection.strata, projection.weights, ranks)
        tries = [(projection, 1.0 * values) for values, _ in self.variables()]
        return any(
            p.squares(p.apply(y)) < _ALL_BUT * p.squares(y - y.mean())
            for p, y in [*tries, (on_ranks, ranked(self.values))]
        )

    def grouping(self, projection: Projection) -> Grouping:
        axes = self.residuals(projection)[0]
        n_bins = min(max(2, len(self.values) // _ROWS_A_LEVEL), _MOST_LEVELS)
        levels, names = quantile_bins(axes[0].round(9), n_bins)
        places = [self.ends[0], *["in between"] * (len(names) - 2), self.ends[1]]
        return Grouping(axes, levels, places, is_binned=True)

    def is_adjusted(self, design: Design) -> bool:
        """Whether pairs get the adjusted score, rather than the exact information."""
        return True

    def margin_classes(self, projection: Projection) -> NDArray[np.int16]:
        """The rows between which a pair's margin is taken."""
        return self.categories()[0]

    def directions(self, projection: Projection) -> tuple[list[str], Reals, Reals]:
        """What a pair can favour: names, and rows × names of weights, raw and adjusted."""
        (codes, names), weights = self.categories(), projection.weights[:, None]
        members = (np.arange(len(names))[:, None] == codes).astype(np.float64)
        return names, members.T * weights, projection.apply(members).T * weights

    def high_rows(self, residuals: Reals) -> Mask:
        """Those of the second of two classes, or those above what the null model expects."""
        return np.asarray(residuals[0] > 0)

    @abstractmethod
    def effects(self, sides: Reals, adjustment: Adjustment) -> Reals:
        """For pairs × rows of 1, 0 and NaN: the effect of a ≥ b, and the ends of its interval."""

    def compare(self, sides: Mapping[str, Mask]) -> Chart | None:
        """The outcome in some sets of rows, where a table of shares does not show it."""
        return None

    def weights(self, design: Design) -> Reals:
        """What each row weighs when a signature is fitted."""
        return design.weights

    def members(self) -> Mask:
        """Rows × the columns of a signature's scores: those that are a row's own."""
        return np.ones((len(self.values), 1), np.bool_)

    def for_signature(self) -> Self:
        """As a signature's search scores it."""
        return self

    def learnable(self, design: Design) -> tuple[Mask, list[Note]]:
        """The rows that a signature can learn from, and notes on the others."""
        return self.present, []

    @abstractmethod
    def sample_size(self, groups: Strata) -> tuple[int, int, str]:
        """What limits a cross-validation: how many there are, how many a fold needs, of what."""

    @abstractmethod
    def regress(self, x: Reals, design: Design, shares: Reals, penalty: float) -> Reals:
        """Ridge weights for predictors × rows, then the intercepts, with a column for each score.

        Covariates are fitted beside the predictors, and then left at their means.
        """

    @abstractmethod
    def calibrate(self, sums: Reals, rows: NDArray[np.intp], design: Design) -> tuple[float, Reals]:
        """The factor and shifts that make the held-out sums of `rows` as sure as they are right."""

    def risk_scale(
        self, held_out: Reals, rows: NDArray[np.intp], fitted: Reals, weights: Reals
    ) -> RiskScale:
        """From the held-out sums of `rows`, and the `fitted` sums of all rows."""
        return RiskScale()

    @abstractmethod
    def chance(self, weights: Reals) -> float:
        """What guessing gives for the first of `metrics`."""

    def figure_options(self) -> set[str]:
        """The options of a validation that its figures have a use for."""
        return set()

    def estimator(self, plain: MetricEstimator) -> MetricEstimator:
        """With the weights and defaults under which this outcome's figures are taken."""
        return plain

    @abstractmethod
    def metrics(self, scores: Scores, estimator: MetricEstimator) -> Iterator[tuple[str, Estimate]]:
        """How good the predictions are, the main figure first."""

    def ranking(self, scores: Scores, estimator: MetricEstimator) -> tuple[str, Estimate]:
        """The one of `metrics` by which models and strata are compared."""
        return next(self.metrics(scores, estimator))

    def tests(self, scores: Scores, estimator: MetricEstimator) -> dict[str, float]:
        """P-values of the predictions, by name."""
        return {}

    @abstractmethod
    def curves(self, repeats: list[Scores], estimator: MetricEstimator) -> list[Chart]:
        """The figures, to be drawn."""

    def likelihood_fit(self, x: Reals, within: Projection, ridge: float) -> tuple[float, Reals]:
        """For predictors × rows: the log likelihood, and slopes with a column for each score."""
        left, y = (np.sqrt(within.weights) * within.apply(each) for each in (x, self.values))
        slopes = np.linalg.solve(left @ left.T + ridge * np.eye(len(x)), left @ y)
        squares = max(float(np.square(y - slopes @ left).sum()), 1e-300)
        return -within.weights.sum() * np.log(squares) / 2, slopes.astype(float)[:, None]
