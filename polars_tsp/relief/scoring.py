"""Relief scores, and their permutation test."""

from typing import Unpack

import numpy as np
import polars as pl

from polars_tsp._checks import whole_number
from polars_tsp._frames import Columns, Frame, choose_features, collect
from polars_tsp._limits import MAX_NPERM, require_memory
from polars_tsp._parallel import Runner
from polars_tsp._permutations import read_strata
from polars_tsp._rng import RStream, resolve_seed
from polars_tsp._target import Task, read_target
from polars_tsp.relief.estimators import task_of
from polars_tsp.relief.options import ReliefOptions, Ties, resolve_settings
from polars_tsp.relief.problem import Problem
from polars_tsp.relief.result import PermuteResult
from polars_tsp.relief.significance import long_table, summarise

_BYTES_A_PERMUTED_SCORE = 48


def score(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    estimator: str | None = None,
    seed: int | None = None,
    exclude: Columns = None,
    task: Task | None = None,
    ties: Ties = "corelearn",
    threads: int | None = None,
    progress: bool | None = None,
    **options: Unpack[ReliefOptions],
) -> pl.DataFrame:
    """Score how well each feature tells a row from its nearest neighbours, as `attrEval` does.

    Returns `feature, score` in column order, without the features that have no value.

    Args:
        frame: One row a sample.
        target: The column of classes, or of numbers for regression.
        features: Names or a selector. By default every numeric, Boolean and nominal column.
        estimator: One of `ESTIMATORS`. By default ReliefFexpRank, or RReliefFexpRank.
        seed: As in R's `set.seed`, for the options that sample.
        exclude: Columns that are no features.
        task: Settles a target that could be classes or amounts.
        ties: Among rows tied at the k-th place, "corelearn" picks as CORElearn does, by row order;
            "shared" divides the weight, so that row order cannot matter.
        threads: By default the size of polars' pool. It never changes a result.
        progress: Whether to show a bar. By default, on a terminal or in a notebook.
        **options: CORElearn's options in snake case; see `ReliefOptions`.

    >>> frame = pl.DataFrame({"a": range(40), "b": [1, 5, 9, 3] * 10, "y": ["n"] * 20 + ["p"] * 20})
    >>> [(name, round(value, 3)) for name, value in score(frame, "y").rows()]
    [('a', 0.218), ('b', -0.024)]
    """
    runner, stream, table = (
        Runner.of(threads, progress),
        RStream(resolve_seed(seed)),
        collect(frame),
    )
    outcome = read_target(table, target, task_of(estimator, task))
    settings = resolve_settings(estimator, ties, options, outcome)
    chosen = choose_features(table, features, exclude=exclude, reserved=[target], categories=True)
    problem = Problem.of(table, chosen, outcome, settings)
    scores = problem.scores(0, np.zeros(table.height, np.int32), stream, runner)
    columns = {"feature": problem.features.names, "score": scores[:, 0]}
    return pl.DataFrame(columns, nan_to_null=True)


def permute(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    nperm: int = 100,
    seed: int | None = None,
    strata: str | None = None,
    estimator: str | None = None,
    exclude: Columns = None,
    task: Task | None = None,
    ties: Ties = "corelearn",
    threads: int | None = None,
    progress: bool | None = None,
    **options: Unpack[ReliefOptions],
) -> PermuteResult:
    """Compare each feature's Relief score with its scores under `nperm` shuffles of the target.

    This is R's `permuteRelief`, with p-values. They hold only if the features were chosen without
    looking at the target; for pairs that were chosen by it, use `screen`.

    `seed` draws what R's `set.seed` draws; without one, a fresh seed is kept in the result's
    `options`. `strata` names a column of batches, and the target is shuffled within each. The other
    arguments are those of `score`.

    >>> frame = pl.DataFrame({"a": range(40), "b": [1, 5, 9, 3] * 10, "y": ["n"] * 20 + ["p"] * 20})
    >>> permute(frame, "y", nperm=99, seed=1).summary.select("feature", "p_adjusted").rows()
    [('a', 0.01), ('b', 0.94)]
    """
    nperm, seed = whole_number("nperm", nperm, least=2, limit=MAX_NPERM), resolve_seed(seed)
    runner, table = Runner.of(threads, progress), collect(frame)
    outcome = read_target(table, target, task_of(estimator, task))
    settings = resolve_settings(estimator, ties, options, outcome)
    groups = read_strata(table, strata, outcome, np.ones(table.height, np.bool_))
    reserved = [target] if strata is None else [target, strata]
    chosen = choose_features(table, features, exclude=exclude, reserved=reserved, categories=True)
    require_memory(
        _BYTES_A_PERMUTED_SCORE * nperm * len(chosen.names),
        f"Keeping {nperm:,} permuted scores of {len(chosen.names):,} features",
        "Lower nperm, or use fewer features.",
    )
    problem = Problem.of(table, chosen, outcome, settings)
    names, scores = problem.features.names, problem.scores(nperm, groups, RStream(seed), runner)
    summary = summarise(names, scores)
    return PermuteResult(
        observed=dict(zip(names, summary["observed"], strict=True)),
        standardized=dict(zip(names, summary["standardized"], strict=True)),
        permutations=long_table(names, scores[:, 1:]),
        options={"nperm": nperm, "seed": seed, "strata": strata, **settings.as_options()},
        summary=summary,
        left_out=problem.features.left_out,
    )
