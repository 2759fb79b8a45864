import numpy as np
import polars as pl
import pytest

from polars_tsp._core.parallel import Runner
from polars_tsp.relief import ESTIMATORS, score, scoring
from polars_tsp.relief.batch import for_batch, score_tables
from polars_tsp.relief.options import ReliefOptions, resolve_settings
from polars_tsp.stats.r_random import RStream
from polars_tsp.study.outcomes.reading import target_of

N_ROWS = 90
WIDTHS = [5, 0, 33, 1, 4, 7, 2, 20, 3]


@pytest.mark.filterwarnings("ignore:(MyopicReliefF|MultiSURF) ignores")
@pytest.mark.parametrize(
    ("ties", "options"),
    [
        ("corelearn", {}),
        ("shared", {}),
        ("corelearn", {"relief_iterations": 21}),
        ("corelearn", {"attr_evaluation_instances": 50, "relief_iterations": 20}),
        ("corelearn", {"binary_evaluation": True, "discretization_sample": 1}),
    ],
)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_table_scores_as_it_would_alone(estimator, ties, options, monkeypatch):
    rng, n_classes = np.random.default_rng(1), 0 if "RR" in estimator else 3
    tables = [rng.integers(0, 2, (N_ROWS, width), dtype=np.int8) for width in WIDTHS]
    tables[4][rng.random((N_ROWS, 4)) < 0.1] = tables[5][:, 2] = -1
    outcome = np.arange(N_ROWS, dtype=np.int32) % 4 % 3 if n_classes else rng.normal(size=N_ROWS)
    outcomes = np.array([rng.permutation(outcome) for _ in tables])
    settings = resolve_settings(
        ReliefOptions(estimator=estimator, ties=ties, **options), target_of(pl.Series("y", outcome))
    )

    ours = score_tables(tables.__getitem__, outcomes, n_classes, settings, RStream(1), Runner(2))

    stream = RStream(1)
    monkeypatch.setattr(scoring, "RStream", lambda _: stream)
    for flags, labels, scores in zip(tables, outcomes, ours, strict=True):
        columns = {f"x{f}": pl.Series(c).replace(-1, None) == 1 for f, c in enumerate(flags.T)}
        # A table needs a feature to be scored, and to draw what the batch has drawn.
        frame = pl.DataFrame({**(columns or {"filler": labels > 0}), "y": labels})
        alone = dict(score(frame, "y", estimator=estimator, ties=ties, **options).rows())
        np.testing.assert_array_equal(scores, np.array([alone.get(x) for x in columns], float))


@pytest.mark.parametrize(
    ("n_rows", "options", "targets"),
    [
        (1_000, {}, 0),
        (2_000, {}, 500),
        (50_000, {}, 200),
        (2_000, {"relief_iterations": 2_000}, 2_000),
        (2_000, {"estimator": "MyopicReliefF"}, 0),
    ],
)
def test_tall_tables_sample_their_targets(n_rows, options, targets):
    settings = resolve_settings(ReliefOptions(**options), target_of(pl.Series("y", [0, 1] * 3)))
    assert for_batch(settings, n_rows).relief_iterations == targets
