"""Relief for many labelings, each with its own table of Boolean features."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.parallel import Runner
from polars_tsp.relief.boolean import bit_rule, boolean_regression_scores, boolean_scores
from polars_tsp.relief.draws import Draws, make_draws, may_draw
from polars_tsp.relief.engine import Job, run_jobs, score_labelings
from polars_tsp.relief.options import Settings
from polars_tsp.relief.scan import scoring_work
from polars_tsp.relief.table import ReliefTable, require_room
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.r_random import RStream

_ROWS_IN_FULL = 1_000
_FEWEST_TARGETS = 200


def for_batch(settings: Settings, n_rows: int) -> Settings:
    """Above 1,000 rows, only as many are targets as keep the work the same, but at least 200.

    Neighbours are still sought among all rows, and a caller's own `relief_iterations` stands.
    """
    if n_rows <= _ROWS_IN_FULL or "relief_iterations" not in settings.in_force():
        return settings
    sampled = max(_FEWEST_TARGETS, _ROWS_IN_FULL**2 // n_rows)
    return replace(settings, relief_iterations=settings.relief_iterations or sampled)


def score_tables(
    table_of: Callable[[int], NDArray[np.int8]],
    outcomes: NDArray[Any],
    n_classes: int,
    settings: Settings,
    stream: RStream,
    runner: Runner,
) -> list[Reals]:
    """The scores of `table_of(l)` against `outcomes[l]`, for each labeling l; NaN for no score.

    A table is rows × features of 1, 0 and −1 for missing; `table_of` may be called from any thread,
    and more than once. Outcomes are int32 class codes, or float64 with `n_classes` 0, and none is
    missing. Random numbers come from `stream` in the order of the labelings.
    """
    n_labelings, n_rows = outcomes.shape
    every_row, rule = np.arange(n_rows), bit_rule(settings)
    # Booleans have one cut, so what is drawn does not depend on the features.
    no_features = _as_table(np.empty((n_rows, 0), np.int8))

    def score(labeling: int, draws: Draws, runner: Runner) -> Reals:
        flags, outcome = table_of(labeling), np.array(outcomes[labeling])
        targets = every_row if draws.targets is None else draws.targets
        if rule and draws.rows is None and len(targets) and flags.size and flags.min() >= 0:
            if settings.estimator.is_rrelief:
                return boolean_regression_scores(flags, outcome, targets, rule, settings)
            return boolean_scores(flags, outcome, n_classes, targets, rule, settings, runner)
        table = _as_table(flags)
        return np.ravel(score_labelings(table, outcome[None], n_classes, draws, settings, runner))

    def jobs() -> Iterator[Job]:
        drawing, draws = may_draw(n_rows, settings), Draws()
        for labeling, outcome in enumerate(outcomes):
            if drawing:
                draws = make_draws(no_features, outcome, n_classes, settings, stream)
            yield partial(score, labeling, draws)

    work = scoring_work(n_rows, table_of(0).shape[1] if n_labelings else 0, settings)
    return list(run_jobs(jobs(), n_labelings, work, runner))


def _as_table(flags: NDArray[np.int8]) -> ReliefTable:
    require_room(len(flags), flags.shape[1], "Lower k.")
    return ReliefTable.of(np.where(flags < 0, np.nan, flags).T, np.zeros(flags.shape[1], np.int64))
