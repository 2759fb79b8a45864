"""`rank` and `screen`, on a frame."""

from dataclasses import replace

import polars as pl

from polars_tsp._core.options import takes
from polars_tsp.data.dataset import Source
from polars_tsp.screening.assembly import build_result
from polars_tsp.screening.binning import searched_outcome
from polars_tsp.screening.options import RankOptions, ScreenOptions
from polars_tsp.screening.pair_names import name_pairs, refuse_shared_labels
from polars_tsp.screening.result import ScreenResult
from polars_tsp.screening.stages import RankedStudy, prepare_screen, search_shard
from polars_tsp.search.choice import statistic_for
from polars_tsp.study.label_free import filter_features
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.permutations import note_split_groups, require_testable
from polars_tsp.study.reading import Study, read_study


@takes(RankOptions)
def rank(frame: Source, options: RankOptions) -> pl.DataFrame:
    """The `k` pairs for which "is a ≥ b?" holds most information about `target`, best first.

    For classes and no design, this is praznik's `MIM(tspTransform(x), y, k)`. It gives no
    p-values, and the best of millions of pairs looks good even in noise: for that, see `screen`.

    Returns `pair`, `a`, `b`, `mi` (nats), and `margin`: the spread of the class means of
    rank(a) − rank(b), with ranks taken within each sample.

    >>> table = pl.DataFrame({"y": list("aaabbb"), "p": [1, 2, 3, 7, 8, 9], "q": [5] * 6})
    >>> rank(table, "y").select("pair", pl.col("mi").round(4), "margin").rows()
    [('p__q', 0.6931, 2.0)]
    """
    return rank_study(read_study(frame, options), options)


def rank_study(study: Study, options: RankOptions) -> pl.DataFrame:
    runner = options.runner
    study = replace(study, dataset=filter_features(study.dataset, study.design, options)[0])
    if not study.design.is_plain:
        model = NullModel.of(study.outcome, study.design)
        note_split_groups(model, study.design)
        require_testable(model, study.design, permuted=False)

    from polars_tsp.search.driver import best_pairs, margins

    ranks = RankedStudy.of(study, options, runner).ranks
    statistic = statistic_for(searched_outcome(study.outcome, options), study.design)
    best, labels = best_pairs(ranks, statistic, options, runner), statistic.labels[0]
    pairs = name_pairs(study.measurements.names, best, options.sep)
    refuse_shared_labels(pairs["pair"])
    return pairs.with_columns(
        mi=best["score"].copy(), margin=margins(ranks, labels, best, options, runner)
    )


@takes(ScreenOptions)
def screen(frame: Source, options: ScreenOptions) -> ScreenResult:
    """Find the `k` best pairs, score them with Relief, and tell which of them beat chance.

    The whole search is repeated for each permutation of the target, so the p-values allow for
    having chosen among all pairs. A pair holds up when its `mi_p_adjusted` is at most 0.05.

    >>> from polars_tsp.datasets import golub
    >>> result = screen(golub()[:, :302], "class", k=5, nperm=99, seed=1)
    >>> result.summary.select("a", "b", "favours", "mi_p_adjusted").row(0)
    ('D80008_at', 'D14874_at', 'ALL', 0.01)
    """
    ranked = prepare_screen(frame, options)
    return build_result(ranked, options, search_shard(ranked, options))
