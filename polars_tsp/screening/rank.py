"""MIM over all pairs, without building them."""

import numpy as np
import polars as pl

from polars_tsp._options import takes
from polars_tsp.information.reading import target_codes
from polars_tsp.screening.options import RankOptions
from polars_tsp.screening.pair_names import name_pairs, refuse_shared_labels
from polars_tsp.screening.stages import RankedStudy
from polars_tsp.study.frames import Frame
from polars_tsp.study.prepare import read_study


@takes(RankOptions)
def rank(frame: Frame, options: RankOptions) -> pl.DataFrame:
    """The `k` pairs for which "is a ≥ b?" holds most information about `target`, best first.

    This is praznik's `MIM(tspTransform(x), y, k)`. It gives no p-values, and the best of millions
    of pairs looks good even in noise: for that, see `screen`.

    Returns `pair`, `a`, `b`, `mi` (nats), and `margin`: the spread of the class means of
    rank(a) − rank(b), with ranks taken within each sample.

    >>> table = pl.DataFrame({"y": list("aaabbb"), "p": [1, 2, 3, 7, 8, 9], "q": [5] * 6})
    >>> rank(table, "y").select("pair", pl.col("mi").round(4), "margin").rows()
    [('p__q', 0.6931, 2.0)]
    """
    study, runner = read_study(frame, options, permuted=False), options.runner
    # A bin can be empty, and the search needs no class to be.
    labels = np.unique(target_codes(study.target), return_inverse=True)[1].astype(np.int16)

    from polars_tsp.search.driver import best_pairs, margins
    from polars_tsp.search.information import Information

    ranks = RankedStudy.of(study, options, runner).ranks
    best = best_pairs(ranks, Information(labels[None]), options, runner)
    pairs = name_pairs(study.measurements.names, best, options.sep)
    refuse_shared_labels(pairs["pair"])
    return pairs.with_columns(
        mi=best["score"].copy(), margin=margins(ranks, labels, best, options, runner)
    )
