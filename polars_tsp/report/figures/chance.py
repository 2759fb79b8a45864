"""Observed scores against those of shuffled targets."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from polars_tsp.report.figures.canvas import ACCENT, FAINT, INK, MUTED, SHUFFLED
from polars_tsp.report.figures.rows import ROW_INCHES, label_pairs, label_rows, numbered
from polars_tsp.report.finding import verdict
from polars_tsp.report.tables import by_p_value
from polars_tsp.report.text import p_value, shorten
from polars_tsp.results import (
    ALPHA,
    FEWEST_PAIRS_FOR_RELIEF,
    PermuteRecord,
    ScreenRecord,
)

Reals: TypeAlias = NDArray[np.float64]
Score: TypeAlias = Literal["mi", "relief"]

MOST_ROWS = 20

_HISTOGRAM_INCHES = 0.8
_DIGITS = 9  # Scores that differ only by rounding leave no range to cut into bins.


def chance_height(n_rows: int) -> float:
    return 1.2 + _HISTOGRAM_INCHES + ROW_INCHES * min(n_rows, MOST_ROWS)


def draw_screen_scores(figure: FigureBase, result: ScreenRecord, score: Score) -> None:
    """The permuted scores as a histogram, and under it the observed ones, a row each."""
    pairs = numbered(result)
    pairs = (pairs if score == "mi" else by_p_value(pairs, "relief")).head(MOST_ROWS)
    heights = [_HISTOGRAM_INCHES, ROW_INCHES * pairs.height]
    above, below = figure.subplots(2, sharex=True, height_ratios=heights)
    observed, pooled, best, bar = _scores(result, pairs, score)
    _draw_histograms(above, pooled, best, observed)
    if bar is not None:
        line = {"color": INK, "linestyle": "--", "linewidth": 0.9}
        above.axvline(bar, **line)
        below.axvline(bar, label=f"adjusted p = {ALPHA}", **line)
    kinds = [verdict(holds, result) for holds in (True, False)]
    _draw_observed(below, observed, pairs["holds_up"].to_numpy(), kinds)
    label_pairs(below, pairs, letters=15)
    information = "Added information (nats)" if result.adjusted else "Mutual information (nats)"
    decider = "Margin, in ranks" if result.margin_decides else information
    below.set_xlabel(decider if score == "mi" else "Relief score")
    figure.suptitle(_title(result, score), x=0.01, ha="left", size=9, weight="bold")
    figure.legend(loc="outside lower right", ncols=3, fontsize=7.5, columnspacing=1.2)


def _scores(
    result: ScreenRecord, pairs: pl.DataFrame, score: Score
) -> tuple[Reals, Reals, Reals, float | None]:
    """The observed ones, all permuted ones, each permutation's best, and the one to beat."""
    if score == "mi" and result.margin_decides:
        critical, null = result.test.critical, result.test.null
        best = null.imag[null.real == critical.real]
        observed = np.where(result.at_critical_score(pairs["mi"]), pairs["margin"], np.nan)
        return observed, best, best, critical.imag
    pooled, best = result.permutations[score].drop_nulls().to_numpy(), result.best_permuted(score)
    return pairs[score].to_numpy(), pooled, best[np.isfinite(best)], result.score_to_beat(score)


def _title(result: ScreenRecord, score: Score) -> str:
    if score == "mi" and result.margin_decides:
        return "Margins of the pairs that tie for the best score"
    if score == "mi":
        return "Information, which decides what holds up"
    if result.summary.height < FEWEST_PAIRS_FOR_RELIEF:
        return "Relief, which means little on so few pairs"
    return "Relief: each pair's weight beside the others"


def _draw_histograms(
    axes: Axes,
    pooled: Reals,
    best: Reals,
    observed: Reals,
) -> None:
    everything = np.concatenate([pooled, observed[~np.isnan(observed)]])
    edges = np.histogram_bin_edges(everything.round(_DIGITS), bins=36)

    def shares(scores: Reals) -> Reals:
        return np.asarray(np.histogram(scores.round(_DIGITS), edges)[0] / max(len(scores), 1))

    axes.stairs(shares(best), edges, label="shuffles: best pair", color=SHUFFLED, fill=True)
    if len(pooled) > len(best):
        axes.stairs(shares(pooled), edges, label="shuffles: all listed", color=MUTED, linewidth=0.8)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.tick_params(bottom=False)


def _draw_observed(
    axes: Axes, scores: Reals, strong: NDArray[np.bool_], kinds: Sequence[str]
) -> None:
    rows = np.arange(len(scores))
    across = axes.get_yaxis_transform()
    axes.hlines(rows, 0, 1, transform=across, color=FAINT, linewidth=0.4, zorder=0)
    for chosen, label, fill in zip((strong, ~strong), kinds, (ACCENT, "white"), strict=True):
        if chosen.any():
            axes.plot(scores[chosen], rows[chosen], "o", label=label, c=ACCENT, mfc=fill, ms=5)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(False)


def draw_feature_scores(axes: Axes, result: PermuteRecord) -> None:
    """Each of the best features' observed score, over the spread of its own permuted ones."""
    features = by_p_value(result.summary, "observed").head(MOST_ROWS)
    names, rows = features["feature"].to_list(), np.arange(features.height)
    permuted = result.permutations.filter(pl.col("feature").is_in(names))
    levels = (0, 0.25, 0.75, 1)
    spreads = permuted.group_by("feature").agg(
        pl.col("value").quantile(level, "linear").alias(str(level)) for level in levels
    )
    in_order = features.select("feature").join(spreads, "feature", "left", maintain_order="left")
    least, lower, upper, most = in_order.drop("feature").to_numpy().T
    axes.hlines(rows, least, most, color=MUTED, linewidth=1, label="shuffles: range")
    axes.hlines(rows, lower, upper, color=SHUFFLED, linewidth=6, label="shuffles: middle half")
    strong = (features["p_adjusted"] <= ALPHA).to_numpy()
    kinds = (f"observed, adjusted p ≤ {ALPHA}", f"observed, adjusted p > {ALPHA}")
    _draw_observed(axes, features["observed"].to_numpy(), strong, kinds)
    labels = [
        f"{shorten(name, 30)}  (p = {p_value(p)})"
        for name, p in features.select("feature", "p_value").rows()
    ]
    label_rows(axes, labels, strong.tolist())
    axes.set_xlabel(f"{result.options['estimator']} score")
