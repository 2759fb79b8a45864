"""Relief scores, and their permutation test."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import MAX_NPERM, require_memory
from polars_tsp._core.options import option, takes
from polars_tsp._core.parallel import Running
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.options import Stratified
from polars_tsp.data.roles import as_dataset
from polars_tsp.relief.estimators import task_of
from polars_tsp.relief.labelings import Scoring
from polars_tsp.relief.options import ReliefOptions, resolve_settings
from polars_tsp.relief.result import PermuteResult
from polars_tsp.relief.significance import long_table, summarise
from polars_tsp.stats.r_random import RStream, Seeded, resolve_seed
from polars_tsp.study.design_columns import read_strata
from polars_tsp.study.options import Supervised
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.reading import read_target

_BYTES_A_PERMUTED_SCORE = 48


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(Running, ReliefOptions, Seeded, Supervised):
    pass


@dataclass(frozen=True, kw_only=True)
class PermuteOptions(Stratified, ScoreOptions):
    nperm: int = option(100, "Shuffles of the target.", least=2, limit=MAX_NPERM)


@takes(ScoreOptions)
def score(frame: Source, options: ScoreOptions) -> pl.DataFrame:
    """Score how well each feature tells a row from its nearest neighbours, as `attrEval` does.

    Returns `feature, score` in column order, without the features that have no value.

    >>> frame = pl.DataFrame({"a": range(40), "b": [1, 5, 9, 3] * 10, "y": ["n"] * 20 + ["p"] * 20})
    >>> [(name, round(value, 3)) for name, value in score(frame, "y").rows()]
    [('a', 0.218), ('b', -0.024)]
    """
    data, target = _read(frame, options)
    scoring = Scoring.of(data.X, data.features, target, resolve_settings(options, target))
    stream = RStream(resolve_seed(options.seed))
    scores = scoring.scores(0, np.zeros(data.obs.height, np.int32), stream, options.runner)
    columns = {"feature": scoring.features.names, "score": scores[:, 0]}
    return pl.DataFrame(columns, nan_to_null=True)


@takes(PermuteOptions)
def permute(frame: Source, options: PermuteOptions) -> PermuteResult:
    """Compare each feature's Relief score with its scores under `nperm` shuffles of the target.

    This is R's `permuteRelief`, with p-values. They hold only if the features were chosen without
    looking at the target; for pairs that were chosen by it, use `screen`.

    >>> frame = pl.DataFrame({"a": range(40), "b": [1, 5, 9, 3] * 10, "y": ["n"] * 20 + ["p"] * 20})
    >>> permute(frame, "y", nperm=99, seed=1).summary.select("feature", "p_adjusted").rows()
    [('a', 0.01), ('b', 0.94)]
    """
    nperm, seed, strata = options.nperm, resolve_seed(options.seed), options.strata
    data, target = _read(frame, options)
    settings = resolve_settings(options, target)
    blocks = read_strata(data, target)
    require_memory(
        _BYTES_A_PERMUTED_SCORE * nperm * len(data.names),
        f"Keeping {nperm:,} permuted scores of {len(data.names):,} features",
        f"Lower {ref('nperm', bare=True)}, or use fewer features.",
    )
    scoring = Scoring.of(data.X, data.features, target, settings)
    names = scoring.features.names
    scores = scoring.scores(nperm, blocks, RStream(seed), options.runner)
    summary = summarise(names, scores)
    return PermuteResult(
        observed=dict(zip(names, summary["observed"], strict=True)),
        standardized=dict(zip(names, summary["standardized"], strict=True)),
        permutations=long_table(names, scores[:, 1:]),
        options={"nperm": nperm, "seed": seed, "strata": strata, **settings.as_options()},
        summary=summary,
        left_out=scoring.features.left_out,
    )


def _read(frame: Source, options: ScoreOptions) -> tuple[Dataset, Outcome]:
    task = task_of(options.estimator, options.task)
    data = as_dataset(frame, options, categories=True)
    return data, read_target(data.obs, data.target, task)
