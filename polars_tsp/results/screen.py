"""What a screen found."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.notes import Note
from polars_tsp._core.wording import Wording
from polars_tsp.stats.arrays import Mask, Reals
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.design import Design
from polars_tsp.stats.max_t import SCORE_STEP, MaxT
from polars_tsp.stats.permutations import ALPHA, critical_value
from polars_tsp.stats.ranks import pair_signs, share_of

FEWEST_PAIRS_FOR_RELIEF = 5
MOST_DRAWN = 6
"""So many of the best pairs get figures of their own."""


@dataclass(frozen=True)
class ScreenMethod:
    """What the options and the design do not tell of how a screen was run."""

    wording: Wording
    """Of the outcome as it was searched, which may be in bins."""
    binned: bool
    per_class: bool
    covariates: bool
    """Whether any was fitted. One that is constant within each stratum is not."""
    mixed_groups: bool
    """Whether the outcome varies within a group."""
    several_components: bool
    padded: bool
    """Whether rare classes were given less weight."""
    matched: bool
    """Whether the strata are small sets, such as a patient's samples."""
    clustered: bool
    """Whether some samples share one outcome, as a patient's do."""
    exhaustive: bool
    """Whether every arrangement of the target was used once, rather than `nperm` drawn."""
    smallest_p: float
    """The adjusted p-value of a pair that beats all that any other arrangement can give."""


@dataclass(frozen=True, repr=False, eq=False)
class ScreenRecord:
    summary: pl.DataFrame
    """One row a pair, best first. A pair holds up when `mi_p_adjusted` ≤ 0.05."""
    by_stratum: pl.DataFrame
    """`pair, stratum, n, effect, low, high`, for each row of `summary` in turn."""
    permutations: pl.DataFrame
    """`permutation, pair, a, b, mi, relief`: each permuted labeling's own best pairs."""
    test: MaxT
    options: dict[str, Any]
    """The options in force, with the seed."""
    features: pl.DataFrame
    """Each sample's identifiers, target and design, then one Boolean column a chosen pair."""
    values: pl.DataFrame
    """The features of the chosen pairs, as they were compared."""
    groups: pl.Series
    """Each sample's class, its bin of a numeric target, or its event, as an Enum."""
    genes: pl.DataFrame
    """One row a gene, by falling `n_pairs`. Its `role` is `marker`, `reference` or null."""
    order: NDArray[Any]
    """What a figure sorts the samples of one group by."""
    sides: tuple[Chart, ...]
    """Any amounts or times on each side of the best pairs."""
    forests: tuple[Chart, ...]
    """Any effects of the best pairs in each stratum."""
    wording: Wording
    design: Design
    method: ScreenMethod
    adjusted: bool
    """Whether `mi` is the adjusted score, rather than the exact information."""
    no_relief: str | None
    """Why Relief's columns are null, if they are."""
    changed_relief_options: dict[str, Any]
    """Those of Relief's `options` that differ from their defaults."""
    left_out: dict[str, str]
    """Column → why it was not searched."""
    coded_notes: tuple[Note, ...]

    @property
    def notes(self) -> list[str]:
        return [str(note) for note in self.coded_notes]

    @property
    def changes(self) -> list[str]:
        """What a default did to keep a finding true. `notes` has these too."""
        return [str(note) for note in self.coded_notes if note.level == "change"]

    @property
    def effect_kind(self) -> str:
        return self.wording.effect

    @property
    def n_features(self) -> int:
        return self.genes.height

    @property
    def n_pairs(self) -> int:
        """How many pairs were searched."""
        return comb(self.n_features, 2)

    @property
    def n_permutations(self) -> int:
        """`nperm`, or fewer if those are all that there are."""
        return len(self.test.null)

    @property
    def can_hold_up(self) -> bool:
        """Whether the design and `nperm` let an adjusted p-value reach ALPHA."""
        return self.method.smallest_p <= ALPHA

    @property
    def margin_decides(self) -> bool:
        """Whether the best pair only ties with the score to beat, so the margin decides."""
        best = self.summary["mi"].head(1)
        return self.options["tie_break"] == "margin" and bool(self.at_critical_score(best).any())

    def at_critical_score(self, scores: pl.Series) -> Mask:
        return np.asarray(np.abs(scores.to_numpy() - self.test.critical.real) <= SCORE_STEP)

    @property
    def n_significant(self) -> int:
        """How many of all pairs hold up, whatever `k` and `disjoint`."""
        return int(self.genes["n_pairs"].sum()) // 2

    @property
    def significant(self) -> pl.DataFrame:
        """The rows of `summary` that hold up."""
        return self.summary.filter(pl.col("mi_p_adjusted") <= ALPHA)

    @property
    def markers(self) -> pl.DataFrame:
        """The rows of `genes` that hold up by themselves, best first."""
        markers = self.genes.filter(role="marker")
        return markers.sort("own_score", descending=True, maintain_order=True)

    def share(self, row: int, samples: Any, holds: np.ufunc = np.greater_equal) -> float:
        """Of those `samples` that have both values of a pair, the share in which a ≥ b `holds`."""
        a, b = (self.values[self.summary[end][row]].to_numpy()[samples] for end in "ab")
        signs = pair_signs(a, b)
        return float(share_of(holds(signs, 0), signs, np.ones(len(signs), np.bool_)))

    def best_permuted(self, score: str) -> Reals:
        """Each permutation's best `mi` or `relief`, or −∞ if it has no pair."""
        best, scored = np.full(self.n_permutations, -np.inf), self.permutations.drop_nulls(score)
        np.maximum.at(best, scored["permutation"].to_numpy() - 1, scored[score].to_numpy())
        return best

    def score_to_beat(self, score: str) -> float | None:
        """What a score must exceed for its adjusted p-value to reach ALPHA."""
        least = critical_value(self.best_permuted(score))
        return None if least == -np.inf else least
