import numpy as np
import polars as pl
import pytest

from benchmarks.calibration import false_alarms, power
from benchmarks.designs import DESIGNS
from polars_tsp import InputError, OptionError, TspWarning, rank, screen
from polars_tsp.screening.assembly import build_result
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.stages import merge_shards, prepare_screen, search_shard
from polars_tsp.stats.r_random import RStream
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.permutations import draw_orders
from polars_tsp.study.reading import read_study

GENES = [f"g{number}" for number in range(8)]


@pytest.fixture
def table():
    random = np.random.default_rng(1)
    columns = {
        "y": ["p", "q"] * 30,
        "time": random.exponential(size=60),
        "died": (random.random(60) < 0.6) * 1,
        "age": random.normal(60, 9, 60),
        "site": list("abc") * 20,
        "run": [1] * 30 + [2] * 30,
    }
    return pl.DataFrame(columns | {gene: random.normal(size=60) for gene in GENES})


def orders_of(table, target, **design):
    study = read_study(table, DesignedRoles(target, GENES, **design))
    return draw_orders(NullModel.of(study.outcome, study.design), RStream(1), 200)


@pytest.mark.parametrize(
    "design",
    ["classes, batches", "classes, age", "amounts, skewed, age", "survival, all together"],
)
def test_false_alarms_are_rare_and_planted_pairs_found(design):
    assert false_alarms(design, 40) <= 6  # The chance of more is 0.3% at a rate of 5%.
    assert power(design, 3, effect=2.0) > 0.5


def test_without_its_design_the_same_table_misleads():
    assert false_alarms("classes, age", 10, covariates=None) >= 5


@pytest.mark.parametrize("design", ["four classes, age", "survival, all together", "amounts"])
def test_threads_and_shards_change_nothing(design):
    study = DESIGNS[design](np.random.default_rng(1))
    frame, given = study.table(0.8), study.options | {"nperm": 40, "seed": 1, "k": 60}
    whole = screen(frame, "y", **given, threads=1)
    options = ScreenOptions("y", **given, threads=3)
    ranked = prepare_screen(frame, options)
    shards = [search_shard(ranked, options, shard, 3) for shard in range(3)]
    merged = build_result(ranked, options, merge_shards(ranked, options, shards))
    for part in ("summary", "permutations", "genes"):
        assert getattr(merged, part).equals(getattr(whole, part))
    assert merged.all_significant().equals(whole.all_significant())


@pytest.mark.parametrize("design", ["classes, a square and a line", "survival, age", "amounts"])
def test_rank_lists_what_screen_does_where_no_default_changes_the_values(design):
    study = DESIGNS[design](np.random.default_rng(1))
    frame, given = study.table(0.8), study.options | {"k": 60}
    listed = rank(frame, "y", **given, disjoint=True, both_orders=True)
    assert listed.equals(screen(frame, "y", **given, nperm=19).summary[listed.columns])


def test_design_columns_are_no_features_and_relief_says_why_it_is_absent(table):
    design = {"event": "died", "covariates": "age", "strata": ["site", "run"]}
    result = screen(table, "time", **design, nperm=19, seed=1)
    assert sorted(result.genes["gene"]) == GENES
    assert result.features.columns[:5] == ["time", "site", "run", "age", "died"]
    assert result.design.strata_names[:2] == ["a, 1", "b, 1"]
    assert result.summary["relief"].null_count() == result.summary.height
    assert "censoring" in result.no_relief
    assert result.no_relief in result.notes
    assert (result.options["task"], result.effect_kind) == ("survival", "hazard ratio")
    shorter = result.summary["favours"] == "shorter survival"
    assert ((result.summary["effect"] > 1) == shorter).all()


@pytest.mark.parametrize("column", ["age", "site", "died"])
def test_a_row_without_a_design_value_is_dropped_with_a_warning(table, column):
    design = {"event": "died", "covariates": "age", "strata": "site"}
    gapped = table.with_columns(pl.when(pl.int_range(60) > 1).then(column))
    with pytest.warns(TspWarning, match=f"2 rows without '{column}'"):
        assert rank(gapped, "time", GENES, **design).equals(
            rank(table[2:], "time", GENES, **design)
        )


@pytest.mark.parametrize(
    "words",
    [(False, True), (0.0, 1.0), ("Alive", "Dead"), ("0:LIVING", "1:DECEASED"), (" FALSE", "true")],
)
def test_events_are_read_in_their_usual_forms(table, words):
    worded = table.with_columns(died=pl.Series(words)[table["died"]])
    assert rank(worded, "time", GENES, event="died").equals(
        rank(table, "time", GENES, event="died")
    )


def test_a_group_weighs_as_one_sample(table):
    table = table.with_columns(who=pl.int_range(60))
    repeated = pl.concat([table, table[:9], table[:2]])
    for target, design in [("y", {}), ("age", {}), ("time", {"event": "died"})]:
        once, again = (
            rank(frame, target, GENES, groups="who", strata="site", tie_break="order", **design)
            for frame in (table, repeated)
        )
        assert again["mi"].to_list() == pytest.approx(once["mi"].to_list(), abs=1e-11)


def test_a_group_moves_whole_or_else_within_itself(table):
    who = np.arange(60) // 2
    y = np.where(who < 10, np.arange(60) % 2, who % 2)
    orders = orders_of(table.with_columns(who=who, y=y), "y", groups="who", strata="run")
    assert (who[orders[:, :20]] == who[:20]).all()
    assert (y[orders[:, 20::2]] == y[orders[:, 21::2]]).all()
    assert (orders // 30 == np.arange(60) // 30).all()
    assert (
        len(np.unique(y[orders][:, :20], axis=0)) > 100 < len(np.unique(y[orders][:, 20:], axis=0))
    )


def test_with_a_covariate_rows_change_places_with_their_like(table):
    places = table["age"].rank().to_numpy()
    orders = orders_of(table, "y", covariates="age")
    assert np.abs(places[orders] - places).max() == 4
    # Sorted by class, runs of 5 among equal values would each hold one class.
    orders = orders_of(
        table.sort("y").with_columns(age=pl.int_range(60) % 7 == 0), "y", covariates="age"
    )
    assert len(np.unique(orders[:, 0])) == 9


def test_a_categorical_covariate_equals_its_indicators(table):
    coded = table.with_columns(b=pl.col("site") == "b", c=(pl.col("site") == "c") * 1.0)
    expected = rank(coded, "age", GENES, covariates=["b", "c"])["mi"].to_list()
    for covariates in ("site", ["site", "b"]):
        found = rank(coded, "age", GENES, covariates=covariates)["mi"].to_list()
        assert found == pytest.approx(expected, abs=1e-11)


def test_a_covariate_that_sets_one_of_three_classes_apart_leaves_the_others(table):
    frame = table.with_columns(age=pl.col("age") + 100 * (pl.col("site") == "a"))
    frame = frame.with_columns(g0=pl.col("g0") + 6 * (pl.col("site") == "b") - 3)
    result = screen(frame, "site", GENES, covariates="age", nperm=99, seed=1)
    assert result.genes["gene"][0] == "g0"
    assert result.summary["marks"][0] == "b"


@pytest.mark.parametrize(
    ("changes", "target", "design", "message"),
    [
        ({"age": pl.col("y") == "p"}, "y", {"covariates": "age"}, "determined by 'age'"),
        ({"age": pl.col("age") + 99 * (pl.col("y") == "p")}, "y", {"covariates": "age"}, "determ"),
        (
            {"age": pl.col("time").log()},
            "time",
            {"covariates": "age", "task": "regression"},
            "dete",
        ),
        ({"age": pl.col("time") * 7}, "time", {"covariates": "age", "event": "died"}, "determined"),
        (
            {"site": pl.int_range(60) // 2},
            "time",
            {"event": "died", "strata": "site", "covariates": "age"},
            "strata of under 5",
        ),
        ({"died": 0}, "time", {"event": "died"}, "no events"),
        ({"died": pl.col("died") + 1}, "time", {"event": "died"}, "'died' holds '1', '2'"),
        ({}, "time", {"event": "site"}, "'site' holds 'a'"),
        ({"time": pl.col("time") - 0.1}, "time", {"event": "died"}, "negative"),
        ({}, "y", {"strata": "age"}, "`covariates`"),
        ({"site": pl.col("y")}, "y", {"strata": ["site", "run"]}, "cannot be told apart"),
        ({"age": np.inf}, "y", {"covariates": "age"}, "infinite"),
        (
            {"site": pl.format("s{}", pl.int_range(60))},
            "y",
            {"covariates": "site"},
            "60 categories",
        ),
        ({}, "time", {}, 'event="died".*task="regression"'),
        (
            {"OS_MONTHS": pl.int_range(60), "died": None, "OS_STATUS": "died"},
            "OS_MONTHS",
            {},
            "OS_STATUS",
        ),
    ],
)
def test_a_design_that_cannot_be_tested_names_its_cause(table, changes, target, design, message):
    with pytest.raises(InputError, match=message):
        screen(table.with_columns(**changes), target, GENES, **design)


@pytest.mark.parametrize(
    "design",
    [
        {"strata": "site", "covariates": "site"},
        {"covariates": "time"},
        {"event": "died", "task": "classification"},
        {"event": "died", "per_class": True},
    ],
)
def test_options_that_contradict_each_other(table, design):
    with pytest.raises(OptionError):
        screen(table, "time", GENES, **{"task": "regression"} | design)


def test_amounts_count_by_their_order_unless_bins_are_asked_for(table):
    assert rank(table, "age", GENES).equals(
        rank(table.with_columns((pl.col("age") / 20).exp()), "age", GENES)
    )
    thirds = table.with_columns(pl.col("age").rank().cast(pl.Int64).sub(1) // 20)
    assert rank(table, "age", GENES, bins=3).equals(rank(thirds, "age", GENES))


def test_a_gene_that_only_follows_the_length_of_follow_up_is_no_finding():
    random = np.random.default_rng(1)
    late, times = random.random(2000) < 0.5, random.exponential(2, 2000)
    ends = np.where(late, random.uniform(0, 1, 2000), random.uniform(2, 5, 2000))
    genes = {gene: random.normal(size=2000) for gene in GENES}
    genes["g0"] += 4 * late - 2
    frame = pl.DataFrame(genes).with_columns(time=np.minimum(times, ends), died=times < ends)
    assert screen(frame, "time", event="died", nperm=99, seed=1).n_significant == 0


@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_rare_class_does_not_hide_what_tells_the_others_apart(rare):
    random, labels = np.random.default_rng(1), np.array([rare] + ["p", "q"] * 40)
    values = random.normal(size=(81, 100)) + random.normal(0, 2, 100)
    values[:, 0] += values[:, 1].mean() - values[:, 0].mean() + 3 * (labels == "p") - 1.5
    frame = pl.DataFrame(values).with_columns(y=labels, age=random.normal(size=81))
    with pytest.warns(TspWarning, match="under 3 rows"):
        result = screen(frame, "y", covariates="age", nperm=99, seed=1)
    assert result.summary["holds_up"][0]
    assert result.genes["gene"][0] == "column_0"


def test_paired_samples_in_different_strata_are_not_passed_over_in_silence(table):
    rows = np.arange(60)
    frame = table.select("y", *GENES, patient=rows // 2, run=np.where(rows < 20, rows % 2, 0))
    with pytest.warns(TspWarning, match="20 samples could not be compared.*'run' to `covariates`"):
        result = screen(frame, "y", strata="run", nperm=19)
    assert any("20 samples" in note for note in result.notes)
    with pytest.warns(TspWarning, match="20 samples"):
        rank(frame, "y", strata="run", groups="patient")
