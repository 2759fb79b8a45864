import pickle

import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError, TspWarning, chaining, datasets, information, transform
from polars_tsp.data.convert import from_matrix
from tests.signature.tables import GENES, outcomes


@pytest.fixture(scope="module")
def table():
    return datasets.golub()[:, :22].with_columns(batch=pl.int_range(38) % 2)


def test_pairs_come_after_ids_target_and_design(table):
    options = {"k": 4, "strata": "batch", "scale": True, "both_orders": True, "sep": ">="}
    best = table.tsp.rank("class", **options)
    kept = table.tsp.keep_best("class", **options)
    assert kept.columns == ["sample", "class", "batch", *best["pair"]]
    assert kept.equals(table.tsp.transform(pairs=best, keep="batch", scale=True, sep=">="))


def test_features_come_in_order_of_selection(table):
    picks = table.mi.select("class", k=4, method="JMI", exclude="batch")["feature"]
    kept = table.mi.keep_best("class", k=4, method="JMI", keep="batch")
    assert kept.equals(table["sample", "class", "batch", *picks])
    best = table.relief.score("class", estimator="Relief").sort("score", descending=True)[:3]
    kept = table.relief.keep_best("class", k=3, estimator="Relief")
    assert kept.equals(table["sample", "class", *best["feature"]])


@pytest.mark.parametrize("namespace", ["tsp", "mi", "relief"])
class TestEveryNamespace:
    def test_lazy_stays_lazy(self, table, namespace, tmp_path):
        table = table.drop("batch")
        getattr(table.lazy(), namespace).keep_best("class").sink_parquet(tmp_path / "best")
        eager = getattr(table, namespace).keep_best("class")
        assert pl.read_parquet(tmp_path / "best").equals(eager)

    def test_a_target_can_be_an_expression_and_features_a_frame(self, table, namespace):
        some, target = table.mi.select("class", k=5), (pl.col("class") == "AML").alias("aml")
        kept = getattr(table, namespace).keep_best(target, some, k=2)
        plain = getattr(table, namespace).keep_best("class", some["feature"].to_list(), k=2)
        assert kept.equals(plain.select("sample", target, pl.nth(2, 3)))

    def test_rows_without_a_target_stay_and_excluded_ids_go(self, table, namespace):
        holed = table.drop("batch").with_columns(table["class"].clone().scatter(0, None))
        with pytest.warns(TspWarning, match="1 of 38 rows"):
            kept = getattr(holed, namespace).keep_best("class", k=2, exclude="sample")
        assert kept.shape == (38, 3)


@pytest.mark.parametrize("namespace", ["tsp", "mi"])
def test_without_information_nothing_is_chosen(namespace):
    flat = pl.DataFrame({"p": [1, 2, 3] * 2, "q": [2, 1, 5] * 2, "y": list("aaabbb")})
    assert getattr(flat, namespace).keep_best("y").equals(flat[["y"]])


def test_a_pair_cannot_take_a_carried_name():
    table = pl.DataFrame({"p": np.arange(6.0), "q": [2.5] * 6, "p__q": list("aaabbb")})
    with pytest.raises(InputError, match="p__q"):
        table.tsp.keep_best("p__q")


def test_a_matrix_gives_what_its_columns_give(table):
    genes = table.columns[2:-1]
    described = table.drop(genes).with_columns(patient=pl.int_range(38) // 2 + 0.5)
    matrix = from_matrix(table[genes].to_numpy(), genes, described)
    plain = table.drop("batch")
    for keep in (chaining.keep_best_pairs, chaining.keep_informative, chaining.keep_relevant):
        assert keep(matrix, "class").drop("patient").equals(keep(plain, "class"))
    assert transform(matrix, keep="batch").equals(table.tsp.transform(keep="batch"))
    assert information.matrix(matrix, given="class").equals(plain.mi.matrix(given="class"))
    scores = information.scores(matrix, "class", given="batch")
    assert scores.equals(table.mi.scores("class", given="batch"))
    assert information.bin(matrix).equals(plain.mi.bin())


@pytest.fixture(scope="module")
def trial():
    random = np.random.default_rng(0)
    return (
        outcomes()
        .drop("class", "amount")
        .with_columns(
            cohort=pl.int_range(120) % 3, age=random.normal(60, 9, 120), site=pl.lit("north")
        )
    )


DESIGN = {"event": "died", "strata": "cohort", "covariates": ["age"]}
STEPS = {
    "none": lambda kept: kept,
    "filter": lambda kept: kept.filter(pl.col("age") > 50).sort("age")[:90],
    "lazy": lambda kept: kept.lazy().with_columns(pl.col("age").round()).collect(),
    "pickle": lambda kept: pickle.loads(pickle.dumps(kept)),
    "rename": lambda kept: kept.rename({"age": "years"}),
    "drop": lambda kept: kept.drop("cohort"),
    "mi": lambda kept: kept.mi.keep_best(k=4).relief.keep_best("days", k=4),
}


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_later_steps_score_only_the_chosen(trial, step):
    kept = step(trial.tsp.keep_best("days", k=4, **DESIGN))
    pairs = [name for name in kept.columns if "__" in name]
    assert len(pairs) == 4
    assert {"sample", "days", "died", "site"} < set(kept.columns)
    assert kept.mi.scores("days")["feature"].to_list() == pairs
    assert kept.mi.scores("days", pl.selectors.all())["feature"].to_list() == pairs
    assert kept.relief.score("days")["feature"].to_list() == pairs
    assert kept.mi.matrix()["feature"].to_list() == pairs


@pytest.mark.parametrize("lazy", [False, True])
def test_roles_are_told_once(trial, lazy):
    told = (trial.lazy() if lazy else trial).tsp.with_roles("days", keep="site", **DESIGN)
    assert told.tsp.rank().equals(trial.tsp.rank("days", **DESIGN))
    genes = told.relief.keep_best(k=6).lazy().collect()
    assert genes.tsp.rank().equals(pl.DataFrame(genes.to_dict()).tsp.rank("days", **DESIGN))
    pairs = told.tsp.transform().lazy().collect()
    assert pairs.equals(trial.tsp.transform(keep=["days", "cohort", "age"]))
    assert pairs.mi.scores().height == 30 * 29 // 2


def test_a_call_overrules_what_is_remembered(trial):
    told = trial.tsp.with_roles("days", **DESIGN)
    plain = trial.drop("cohort").tsp.rank("days", event="died", covariates="age")
    assert told.tsp.rank(strata=None).equals(plain)
    assert told.tsp.rank("age").equals(trial.drop("days").tsp.rank("age", strata="cohort"))
    assert told.mi.scores(features=["age", "g0"])["feature"].to_list() == ["age", "g0"]
    assert "age" not in told.mi.scores(given="age")["feature"]
    assert "age" in trial.mi.scores("days")["feature"]


def test_the_source_of_a_target_and_kept_columns_are_no_features(trial):
    told = trial.tsp.with_roles(
        (pl.col("age") > 60).alias("old"), keep=["days", "died", "cohort", "site"]
    )
    assert told.mi.scores()["feature"].to_list() == trial.select(GENES).columns
    assert told.filter(pl.col("cohort") > 0).mi.scores()["feature"].len() == 30


def test_text_passes_through_unless_it_competed_or_is_excluded(trial):
    table = trial.select("died", "site", GENES)
    assert "site" in table.tsp.keep_best("died").columns
    assert "site" in table.mi.keep_best("died", GENES).columns
    assert "site" not in table.mi.keep_best("died").columns
    assert "site" not in table.tsp.keep_best("died", exclude="site").columns
    assert table.tsp.transform(pl.selectors.all()).columns[:2] == ["died", "site"]
