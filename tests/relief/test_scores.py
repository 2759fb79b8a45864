import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from polars_tsp import TspWarning
from polars_tsp.relief import ESTIMATORS, permute, score
from tests.naive import relief as naive
from tests.relief.tables import KINDS, SEEDS, k_option, make_table, tables

WITH_NEIGHBOURS = [name for name in ESTIMATORS if name not in ("MyopicReliefF", "MultiSURF")]
WITH_TWINS = [
    *("Relief", "ReliefFmerit"),
    *(
        family + variant
        for family in ("ReliefF", "RReliefF")
        for variant in ("equalK", "expRank", "bestK", "distance", "sqrDistance")
    ),
]


def scores(table, **options):
    return score(table, "y", **options)["score"].to_numpy()


def naive_scores(table, estimator, k, shared=False):
    features = table.drop("y")
    levels = [len(dtype.categories) if dtype == pl.Enum else 0 for dtype in features.dtypes]
    columns = [column.to_physical().to_list() for column in features]
    return naive.scores(columns, levels, table["y"].to_list(), estimator, k, shared)


@pytest.mark.parametrize("ties", ["corelearn", "shared"])
@pytest.mark.parametrize("estimator", WITH_TWINS)
@settings(max_examples=12)
@given(data=st.data(), k=st.sampled_from([1, 3, 10, 70]))
def test_scores_match_the_naive_twin(estimator, ties, data, k):
    table = data.draw(tables(estimator, most_rows=12 if estimator.endswith("bestK") else 35))
    ours = scores(table, estimator=estimator, ties=ties, **k_option(estimator, k))
    assert ours == pytest.approx(naive_scores(table, estimator, k, ties == "shared"), abs=1e-9)


@pytest.mark.parametrize(("n_rows", "n_features", "k"), [(203, 6, 70), (67, 32, 10), (41, 65, 3)])
def test_packed_booleans_match_the_naive_twin(n_rows, n_features, k):
    table = make_table(1, n_rows, ["boolean"] * n_features, classes=3)
    ours = scores(table, estimator="ReliefFequalK", k_nearest_equal=k)
    assert ours == pytest.approx(naive_scores(table, "ReliefFequalK", k), abs=1e-12)


def test_many_rows_of_packed_booleans_score_as_other_numbers_do():
    table = make_table(1, 1500, ["boolean"] * 40, classes=3)
    doubled = table.with_columns(pl.col(pl.Boolean) * 2.0)
    assert scores(table) == pytest.approx(scores(doubled), abs=1e-12)


@pytest.mark.parametrize("estimator", WITH_NEIGHBOURS)
@settings(max_examples=20)
@given(data=st.data(), seed=SEEDS, k=st.sampled_from([1, 3, 10]))
def test_row_order_cannot_matter_with_shared_ties(estimator, data, seed, k):
    table = data.draw(tables(estimator))
    options = {"estimator": estimator, "ties": "shared", **k_option(estimator, k)}
    if estimator == "ReliefFsmp":
        # It draws targets, except with costs that ask for each row once: equal ones, equal classes.
        table = table.head(8).with_columns(y=pl.Series([0, 1] * 4))
    shuffled = table[np.random.default_rng(seed).permutation(table.height)]
    expected = pytest.approx(scores(table, **options), abs=1e-9, nan_ok=True)
    assert scores(shuffled, **options) == expected


def test_row_order_does_matter_with_corelearns_ties():
    table, options = make_table(1, 60, ["boolean"] * 5), {"estimator": "ReliefFequalK"}
    assert abs(scores(table, **options) - scores(table.reverse(), **options)).max() > 0.01


@pytest.mark.parametrize("estimator", ["ReliefFbestK", "RReliefFbestK", "RReliefFwithMSE"])
def test_features_can_be_summed_a_tile_at_a_time(estimator, block_cells):
    table = make_table(1, 30, KINDS * 17, missing=0.1, classes=0 if "RR" in estimator else 3)
    at_once = scores(table, estimator=estimator)
    block_cells(1)
    assert scores(table, estimator=estimator).tolist() == at_once.tolist()


def test_no_matrix_of_all_distances_is_held():
    table = make_table(1, 4000, ["real"] * 2)
    permute(table.head(99), "y", nperm=2)  # Compiling takes memory too.
    tracemalloc.start()
    permute(table, "y", nperm=2, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.height**2


@pytest.mark.parametrize(("classes", "default"), [(2, "ReliefFexpRank"), (0, "RReliefFexpRank")])
def test_default_estimator_and_lazy_frames(classes, default):
    table = make_table(1, 30, classes=classes)
    assert_frame_equal(score(table.lazy(), "y"), score(table, "y", estimator=default))


def test_text_and_categorical_columns_are_nominal():
    table = make_table(1, 30, missing=0.1).with_columns(pl.col("x3").cast(pl.String))
    expected = score(table.with_columns(pl.col("x3").cast(pl.Enum(["p", "q", "r"]))), "y")
    assert_frame_equal(score(table, "y"), expected)
    assert_frame_equal(score(table.with_columns(pl.col("x3").cast(pl.Categorical)), "y"), expected)


def test_any_column_name_works():
    table, names = make_table(1, 30), ["y", "^x.*$", "*", "feature"]
    renamed = pl.DataFrame(dict(zip([*names, "value"], table, strict=True)))
    observed = permute(renamed, "value", nperm=2).observed
    assert observed == dict(zip(names, scores(table), strict=True))


@pytest.mark.parametrize("estimator", ["Relief", "ReliefKukar"])
def test_a_target_alone_in_its_class_has_no_hit(estimator):
    table = pl.DataFrame({"x": [5, 1, 1, 9, 9], "y": list("caabb")})
    with pytest.warns(TspWarning, match="under 3 rows"):
        assert scores(table, estimator=estimator) == pytest.approx([1.0])


def test_sampling_by_cost_passes_over_an_empty_class():
    table = make_table(1, 30).with_columns(pl.col("y").cast(pl.String))
    with_empty = table.with_columns(pl.col("y").cast(pl.Enum(["0", "empty", "1"])))
    options = {"estimator": "ReliefFsmp", "seed": 1}
    assert scores(with_empty, **options) == pytest.approx(scores(table, **options))


def test_a_score_that_r_gives_as_nan_or_no_split_is_null():
    table = make_table(1, 30).with_columns(constant=1)
    myopic = dict(score(table, "y", estimator="MyopicReliefF").rows())
    assert [name for name, value in myopic.items() if value is None] == ["x3", "constant"]


def test_rounding_is_not_stretched_into_a_ranking():
    for seed in range(10):
        table = make_table(seed, 30, ["real"], classes=0).with_columns(mirrored=-pl.col("x0"))
        assert score(table, "y", estimator="RReliefFwithMSE")["score"].to_list() == [None, None]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_samples_of_one_or_two_rows_give_a_number_or_null(estimator):
    table = make_table(1, 20, missing=0.4, classes=0 if "RR" in estimator else 2)
    for rows in (1, 2):
        for binary in (False, True):
            options = {"attr_evaluation_instances": rows, "binary_evaluation": binary}
            result = permute(table, "y", estimator=estimator, nperm=5, seed=1, **options)
            assert result.permutations["value"].is_finite().all()


@pytest.mark.parametrize(
    ("classes", "expected"), [("102112200120", 5 / 16), ("220012102011", 3 / 8)]
)
def test_equally_good_cuts_are_chosen_as_corelearn_chooses(classes, expected):
    """The first of them would end at 1/4."""
    table = pl.DataFrame({"x": np.arange(12.0), "y": list(classes)})
    options = {"discretization_sample": 0, "discretization_lookahead": 0}
    ours = scores(
        table, estimator="MyopicReliefF", binary_evaluate_numeric_attributes=False, **options
    )
    assert ours == pytest.approx([expected], abs=1e-12)
