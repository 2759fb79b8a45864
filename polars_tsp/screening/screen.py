"""The steps of a screen, in one call."""

from typing import Unpack

from polars_tsp._frames import Columns, Frame, collect
from polars_tsp._parallel import Runner
from polars_tsp._rng import resolve_seed
from polars_tsp._target import Task
from polars_tsp.ranking.pair_names import check_sep
from polars_tsp.relief import ReliefOptions, Ties
from polars_tsp.relief.batch import resolve_settings, task_of
from polars_tsp.screening.conclusion import conclude
from polars_tsp.screening.depth import Depth
from polars_tsp.screening.labelings import Labelings, check_nperm, search_shard
from polars_tsp.screening.result import ScreenResult
from polars_tsp.screening.study import prepare
from polars_tsp.search.rules import Rules, TieBreak


def screen(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    k: int = 20,
    nperm: int = 999,
    seed: int | None = None,
    strata: str | None = None,
    disjoint: bool = True,
    both_orders: bool = True,
    tie_break: TieBreak = "margin",
    estimator: str | None = None,
    ties: Ties = "corelearn",
    bins: int = 3,
    depth: Depth = "check",
    scale: bool = False,
    sep: str = "__",
    exclude: Columns = None,
    task: Task | None = None,
    threads: int | None = None,
    progress: bool | None = None,
    **options: Unpack[ReliefOptions],
) -> ScreenResult:
    """Find the `k` best pairs, score them with Relief, and tell which of them beat chance.

    The whole search is repeated for each permutation of the target, so the p-values allow for
    having chosen among all pairs. A pair holds up when its `mi_p_adjusted` is at most 0.05.

    Args:
        nperm: Permutations. The smallest adjusted p-value is 1 / (nperm + 1).
        seed: As for R's `set.seed`. By default a fresh one, which the result's `options` keeps.
        strata: A column of batches. The target is permuted within each.
        estimator: A Relief estimator; by default ReliefFexpRank, or RReliefFexpRank.
        ties: How Relief treats neighbours tied at the last place: `"corelearn"` or `"shared"`.
        bins: The quantile bins into which the search cuts a numeric target.
        depth: `"check"` stops if the share of zeros differs between classes, `"thin"` brings raw
            counts to equal depth, and `"keep"` takes the table as it is.
        **options: Relief's options. The other arguments are those of `rank`.

    >>> from polars_tsp.datasets import golub
    >>> result = screen(golub()[:, :302], "class", k=5, nperm=99, seed=1)
    >>> result.summary.select("a", "b", "favours", "mi_p_adjusted").row(0)
    ('D80008_at', 'D14874_at', 'ALL', 0.01)
    """
    rules, nperm, sep = (
        Rules(k, disjoint, both_orders, tie_break),
        check_nperm(nperm),
        check_sep(sep),
    )
    runner, seed = Runner.of(threads, progress), resolve_seed(seed)
    study = prepare(
        collect(frame),
        target,
        features,
        exclude=exclude,
        strata=strata,
        task=task_of(estimator, task),
        bins=bins,
        scale=scale,
        depth=depth,
        seed=seed,
        runner=runner,
    )
    settings = resolve_settings(estimator, ties, options, study.target)
    labelings = Labelings.draw(study, nperm, seed)
    picked = search_shard(study, labelings, rules, runner, shard=0, n_shards=1)
    return conclude(study, labelings, picked, rules, settings, sep, runner)
