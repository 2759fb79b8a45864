"""MIM over all pairs, without building them."""

import numpy as np
import polars as pl

from polars_tsp._checks import flag
from polars_tsp._frames import Columns, Frame, collect
from polars_tsp._parallel import Runner
from polars_tsp._target import Task, read_target
from polars_tsp.information.reading import target_codes
from polars_tsp.pairs.scaling import standardize
from polars_tsp.ranking.measurements import Measurements
from polars_tsp.ranking.pair_names import check_sep, name_pairs, refuse_shared_labels
from polars_tsp.search.rules import Rules, TieBreak


def rank(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    k: int = 20,
    disjoint: bool = False,
    both_orders: bool = False,
    tie_break: TieBreak = "margin",
    scale: bool = False,
    sep: str = "__",
    exclude: Columns = None,
    task: Task | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """The `k` pairs for which "is a ≥ b?" holds most information about `target`, best first.

    This is praznik's `MIM(tspTransform(x), y, k)`. It gives no p-values, and the best of millions
    of pairs looks good even in noise: for that, see `screen`.

    Args:
        frame: One row a sample.
        target: The column of classes, or of numbers, which are binned as praznik bins them.
        features: Names or a selector. By default, the numeric columns that are no identifiers.
        k: The most pairs to return. Pairs without any information are never returned.
        disjoint: Use each feature in one pair at most.
        both_orders: Also try b ≥ a, which differs where values tie, and keep the better order.
        tie_break: Among equal scores, put the larger `"margin"` first, or keep pair `"order"`.
        scale: Standardise each feature first, like R's `scale()`.
        sep: What joins the two names in `pair`.
        exclude: Columns that are no features.
        task: `"classification"` or `"regression"`, where the target's values leave it open.
        threads: By default, the size of polars' pool. The result never depends on it.
        progress: By default, shown on a terminal and in a notebook.

    Returns:
        `pair`, `a`, `b`, `mi` (nats), and `margin`: the spread of the class means of
        rank(a) − rank(b), with ranks taken within each sample.

    >>> table = pl.DataFrame({"y": list("aaabbb"), "p": [1, 2, 3, 7, 8, 9], "q": [5] * 6})
    >>> rank(table, "y").select("pair", pl.col("mi").round(4), "margin").rows()
    [('p__q', 0.6931, 2.0)]
    """
    rules = Rules(k, disjoint, both_orders, tie_break)
    runner, scale, sep = Runner.of(threads, progress), flag("scale", scale), check_sep(sep)
    table = collect(frame)
    outcome = read_target(table, target, task)
    measurements = Measurements.of(
        table, features, exclude=exclude, reserved=[target], rows=outcome.present
    )
    # A bin can be empty, and the search needs no class to be.
    labels = np.unique(target_codes(outcome), return_inverse=True)[1].astype(np.int16)

    from polars_tsp.search.information import margins
    from polars_tsp.search.one_labeling import best_pairs
    from polars_tsp.search.ranks import Ranks

    ranks = Ranks.of(standardize(measurements.values) if scale else measurements.values, runner)
    best = best_pairs(ranks, labels, rules, runner)
    pairs = name_pairs(measurements.names, best, sep)
    refuse_shared_labels(pairs["pair"])
    return pairs.with_columns(
        mi=best["score"].copy(), margin=margins(ranks, labels, best, rules, runner)
    )
