import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, LimitError, OptionError, TspWarning
from polars_tsp.stats.r_random import RStream
from tests.tables import as_frame, random_values

QUICK = {"k": 5, "nperm": 39, "seed": 1}


@pytest.fixture
def table():
    values = random_values(4, 30, 14, levels=9, missing=0.05)
    values[:15, 3] += 4
    return as_frame(values, ["a"] * 15 + ["b"] * 9 + ["c"] * 6)


def test_golub_finds_its_known_pair(golub):
    result = golub.tsp.screen("class", seed=1)
    best = result.summary.row(0, named=True)
    assert list(best) == [
        *("pair", "a", "b", "favours", "n_used", "mi", "margin", "mi_p_adjusted"),
        *("relief", "standardized", "p_value", "p_adjusted"),
        *("holds_up", "marks", "share_ALL", "share_AML", "share_tied", "tied_ALL", "tied_AML"),
        *("effect", "effect_low", "effect_high", "pair_adds_p"),
        *("heterogeneity", "carried_by", "fdr"),
    ]
    assert (best["a"], best["b"], best["favours"]) == ("J04615_at", "M27891_at", "ALL")
    assert max(best["mi_p_adjusted"], best["p_adjusted"]) <= 0.01
    assert (result.n_pairs, result.permutations.height) == (4_652_775, 999 * 20)
    assert result.features.columns == ["sample", "class", *result.summary["pair"]]


@pytest.mark.parametrize("estimator", ["ReliefFexpRank", "ReliefFequalK", "Relief"])
def test_screen_is_the_chain_repeated_for_each_permutation(table, estimator):
    def chain(labelled):
        ranked = labelled.tsp.rank("y", k=5, disjoint=True, both_orders=True)
        flags = labelled.tsp.transform(pairs=ranked)
        scores = flags.relief.score("y", ranked["pair"].to_list(), estimator=estimator)
        return ranked.with_columns(relief=scores["score"])

    result = table.tsp.screen("y", estimator=estimator, **QUICK)
    real = chain(table)
    null = [chain(table.with_columns(table["y"][order])) for order in RStream(1).shuffles([30], 39)]
    assert_frame_equal(result.summary[real.columns], real)
    assert_frame_equal(result.permutations.drop("permutation"), pl.concat(null).drop("margin"))

    def p_value(score, among):
        return (1 + sum(other >= score - 1e-12 for other in among)) / (1 + len(among))

    pooled = pl.concat(null)["relief"]
    for row in result.summary.iter_rows(named=True):
        assert row["mi_p_adjusted"] == p_value(row["mi"], [each["mi"].max() for each in null])
        assert row["p_adjusted"] == p_value(row["relief"], [each["relief"].max() for each in null])
        assert row["p_value"] == p_value(row["relief"], pooled)
        assert row["standardized"] == pytest.approx((row["relief"] - pooled.mean()) / pooled.std())


def test_favours_and_n_used_describe_the_pair(table):
    result = table.tsp.screen("y", **QUICK)
    assert_frame_equal(
        result.features, table.tsp.transform(pairs=result.summary)[result.features.columns]
    )
    for pair, favours, n_used in result.summary.select("pair", "favours", "n_used").rows():
        shares = result.features.group_by("y").agg(pl.col(pair).mean()).sort(-pl.col(pair), "y")
        assert (favours, n_used) == (shares["y"][0], result.features[pair].count())


def test_false_alarms_on_noise_are_about_one_in_twenty():
    labels, alarms = ["a", "b"] * 20, np.zeros(2)
    for seed in range(400):
        noise = as_frame(random_values(seed, 40, 40), labels)
        summary = noise.tsp.screen("y", k=5, nperm=59, seed=seed, threads=1).summary
        alarms += [summary[column].min() <= 0.05 for column in ("mi_p_adjusted", "p_adjusted")]
    # The central 99% of Binomial(400, 0.05).
    assert ((alarms >= 10) & (alarms <= 32)).all()


def test_a_planted_pair_holds_up_though_neither_gene_does_alone():
    values, labels = random_values(7, 60, 200), np.arange(60) % 2
    values[:, 150] = values[:, 20] + np.where(labels, 0.05, -0.05)
    result = as_frame(values, labels).tsp.screen("y", nperm=199, seed=3)
    assert result.significant.select("a", "b", "favours").rows() == [("g20", "g150", "0")]


def test_strata_keep_a_batch_effect_from_passing():
    batch, values = np.arange(80) // 40, random_values(9, 80, 30)
    values[:, 0] += 8 * batch - 4
    labels = np.where(np.arange(80) % 8 == 0, 1 - batch, batch)
    table = as_frame(values, labels, batch=batch)
    assert table.tsp.screen("y", exclude="batch", **QUICK).significant.height > 0
    within = table.tsp.screen("y", strata="batch", **QUICK)
    assert within.significant.is_empty()
    assert within.n_features == 30


def test_strata_that_fix_the_labels_are_an_error(table):
    with pytest.raises(InputError, match="no permutation within strata changes the labels"):
        table.with_columns(batch=pl.col("y")).tsp.screen("y", strata="batch")


def test_threads_and_a_kept_seed_repeat_the_result(table):
    first = table.tsp.screen("y", k=5, nperm=30, threads=1, relief_iterations=9)
    again = table.lazy().tsp.screen(**first.options, threads=3)
    assert_frame_equal(first.summary, again.summary, check_exact=True)
    assert_frame_equal(first.permutations, again.permutations, check_exact=True)


def test_a_numeric_target_is_cut_into_quantile_bins():
    values, amounts = random_values(2, 60, 12), np.arange(60) ** 3 / 8
    values[:, 1] = values[:, 0] + np.where(np.arange(60) < 40, 1, -1) / 100
    result = as_frame(values, amounts).tsp.screen("y", **QUICK)
    assert result.groups.value_counts()["count"].to_list() == [20, 20, 20]
    assert result.summary.select("pair", "favours").row(0) == ("g0__g1", "8000 to 25700")
    assert result.options["estimator"] == "RReliefFexpRank"


@pytest.mark.parametrize("common", [0.5, 99.5])
def test_equal_values_share_a_bin(common):
    amounts = [common] * 24 + [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]
    result = as_frame(random_values(2, 30, 12), amounts).tsp.screen("y", **QUICK)
    assert result.groups.to_list() == [str(common)] * 24 + ["1.5 to 6.5"] * 6


def test_what_cannot_inform_is_left_out_and_listed(table):
    padded = table.with_row_index("row").with_columns(
        flat=1.0,
        empty=pl.lit(None, pl.Float64),
        id=pl.format("s{}", "row"),
        site=pl.lit("x"),
        age=3,
    )
    result = padded.tsp.screen("y", exclude="age", **QUICK)
    assert result.left_out == {
        "row": "row number",
        "flat": "constant",
        "empty": "all missing",
        "id": "identifier",
        "site": "not numeric",
        "age": "excluded",
    }
    assert result.features.columns[:3] == ["row", "id", "y"]
    assert_frame_equal(result.summary, table.tsp.screen("y", **QUICK).summary)


def test_few_pairs_get_a_warning(table):
    with pytest.warns(TspWarning, match="Relief means little on fewer than 5 pairs"):
        assert table.tsp.screen("y", k=2, nperm=9).summary.height == 2


def test_no_pairs_give_an_empty_summary():
    table = pl.DataFrame({"a": [1, 2] * 4, "b": [8, 9] * 4, "y": list("xxxxyyyy")})
    with pytest.warns(TspWarning, match="No pair holds any information"):
        result = table.tsp.screen("y", nperm=9)
    assert result.summary.shape == (0, 26)
    assert result.features.shape == (8, 1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"nperm": 1}, OptionError, "nperm must be a whole number of at least 2"),
        ({"nperm": 10**8}, LimitError, "past the limit"),
        ({"seed": 2**40}, OptionError, "seed must be"),
        ({"bins": 1}, OptionError, "bins must be"),
        ({"depth": "thinn"}, OptionError, "Did you mean 'thin'"),
        ({"k_nearest_equl": 3}, OptionError, "k_nearest_equal"),
        ({"estimator": "RReliefFequalK"}, InputError, "Regression needs a numeric target"),
    ],
)
def test_bad_options_are_named(table, options, error, message):
    with pytest.raises(error, match=message):
        table.tsp.screen("y", **options)
