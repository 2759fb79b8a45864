import json
from pathlib import Path

import polars as pl
import pytest

import polars_tsp
from polars_tsp import InputError, OptionError
from polars_tsp._parallel import Runner
from polars_tsp.pipeline import jobs
from polars_tsp.pipeline.config import read_config
from polars_tsp.pipeline.plan import Plan
from polars_tsp.pipeline.sizing import needs

EVERYTHING = {"transform", "mim", "merge", "relief", "signature", "report"}


def plan(**config):
    return Plan.of(read_config({"input": "table.csv", "target": "class", "nperm": 19} | config))


def transformed(**config):
    jobs.transform(first := plan(**config), Runner())
    return first


def touched(before, after):
    return {rule for rule, digest in after.digests.items() if digest != before.digests[rule]}


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({"shards": 9}, set()),
        ({"task": "classification"}, {"relief", "report"}),
        ({"estimator": "ReliefFequalK"}, {"relief", "report"}),
        ({"k_nearest_exp_rank": 5}, {"relief", "report"}),
        ({"signature": False}, {"signature", "report"}),
        ({"k": 3}, {"mim", "merge", "relief", "report"}),
        ({"nperm": 30}, {"mim", "merge", "relief", "report"}),
        ({"seed": 3}, EVERYTHING - {"transform"}),
        ({"scale": True}, EVERYTHING),
        ({"exclude": "g3"}, EVERYTHING),
    ],
)
def test_a_change_touches_only_its_steps(change, rules):
    assert touched(transformed(), plan(**change)) == rules


def test_an_estimator_that_changes_the_task_needs_a_new_study(table):
    table.with_columns(pl.Series("class", [0, 1, 2] * 8)).write_csv("table.csv")
    before = transformed(estimator="RReliefFequalK")
    assert touched(before, plan(estimator="RReliefFexpRank")) == {"relief", "report"}
    assert touched(before, plan()) == EVERYTHING


def test_thinning_ties_the_study_to_the_seed():
    assert touched(plan(depth="thin", seed=1), plan(depth="thin", seed=2)) == EVERYTHING


def test_contents_and_versions_decide_rather_than_times(table, monkeypatch):
    table.select("sample", "class").write_csv("sheet.csv")
    before = plan(labels="sheet.csv")
    Path("table.csv").touch()
    assert touched(before, plan(labels="sheet.csv")) == set()
    for name in ("table.csv", "sheet.csv"):
        pl.read_csv(name).reverse().write_csv(name)
        assert touched(before, before := plan(labels="sheet.csv")) == EVERYTHING
    monkeypatch.setattr(polars_tsp, "__version__", "99")
    assert touched(before, plan(labels="sheet.csv")) == EVERYTHING


def test_an_input_that_changes_under_a_run_is_refused(table):
    started = plan()
    table.reverse().write_csv("table.csv")
    with pytest.raises(InputError, match="changed after"):
        jobs.transform(started, Runner())


def test_a_bad_relief_option_fails_before_the_search():
    bad = {"estimator": "ReliefFexpC", "cost_matrix": [[0]]}
    with pytest.raises(OptionError, match="2 rows of 2"):
        transformed(**bad)
    transformed()
    with pytest.raises(OptionError, match="2 rows of 2"):
        plan(**bad)


@pytest.mark.parametrize("key", ["input", "labels"])
@pytest.mark.parametrize("name", ["features.parquet", "logs/merge.log", "intermediates/t.csv"])
def test_an_input_among_the_outputs_is_refused(table, key, name):
    (path := Path("results", name)).parent.mkdir(parents=True)
    table.write_csv(path)
    with pytest.raises(OptionError, match="another"):
        plan(**{key: str(path)})
    assert pl.read_csv(path).equals(table)


def test_needs_grow_with_the_table_and_shrink_with_shards():
    sized = transformed(nperm=999)
    small, facts = needs(sized, "mim", 1), json.loads(Path(sized.facts).read_text())
    Path(sized.facts).write_text(json.dumps(facts | {"n_rows": 10_000, "n_features": 60_000}))
    large, shared = needs(sized, "mim", 1), needs(sized, "mim", 50)
    assert (small.threads, large.threads) == (1, 16)
    assert small.mem_mb < 4 * 10_000 * 60_000 / 1e6 < large.mem_mb
    assert small.runtime < shared.runtime < large.runtime
