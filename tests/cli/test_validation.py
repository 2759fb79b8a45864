"""Several cohorts, from their files to one report."""

import base64
import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest

from polars_tsp import signature
from polars_tsp.cli.app import run
from tests.signature.test_evaluation import cohorts

SCREEN = (
    "screen 0.csv 1.csv --target days --event died --nperm 19 --no-relief --seed 1 --signature-k 2"
)


@pytest.fixture
def call(capsys):
    def call(line, status=0):
        assert run(shlex.split(line)) == status, capsys.readouterr().err
        return "".join(capsys.readouterr())

    table = cohorts(4, n_genes=14).drop("class", "amount", "cohort")
    for number, part in enumerate(table.iter_slices(50)):
        part.write_csv(f"{number}.csv")
    return call


def changed(name, change):
    change(pl.read_csv(name)).write_csv(name)


def recorded():
    return json.loads(Path("results/run.json").read_text())


def test_one_report_has_each_cohort_and_all_together(call):
    changed("3.csv", lambda table: table.drop("age", "g1"))
    Path("3.csv").rename("=<i>.csv")
    call(f"{SCREEN} --exclude proxy --covariates age --validation 2.csv --validation =<i>.csv")
    page, model = (
        Path("results/report.html").read_text("utf-8"),
        signature.load("results/signature.json"),
    )
    assert len(model.rules) == 2
    assert "g1" not in model.genes
    for words in ("leave-one-cohort-out", "It adds to age", "no value of &#39;age", "random genes"):
        assert words in page
    assert "=<i>" not in page
    files = re.findall(r'download="([^"]+)" href="data:[^,]+,([^"]+)"', page)
    files = {name: base64.b64decode(content) for name, content in files}
    assert files["validation_forest.pdf"].startswith(b"%PDF")
    assert b"Random effects" in files["validation_forest.svg"]
    rows = pl.read_csv(files["validation_by_stratum.tsv"], separator="\t")
    assert rows["stratum"].to_list() == ["2.csv", "'=<i>.csv"]
    own = model.validate(pl.read_csv("2.csv"), covariates="age").concordance
    assert rows["value"][1] == pytest.approx(model.validate(pl.read_csv("=<i>.csv")).concordance)
    assert recorded()["validation"]["2.csv"]["concordance"]["value"] == pytest.approx(own)


def test_the_design_holds_for_the_validation_table(call):
    call(f"{SCREEN} --exclude age --covariates proxy --no-baselines --validation 2.csv")
    assert recorded()["validation"]["2.csv"]["concordance"]["low"] < 0.5
    for name in ("0.csv", "1.csv", "2.csv"):
        changed(name, lambda table: table.with_columns(unit="sample", site=pl.int_range(50) % 2))
    options = "--exclude age,proxy --groups unit --strata site --no-baselines --validation 2.csv"
    changed("2.csv", lambda table: table.with_columns(unit=pl.format("u{}", pl.int_range(50) // 2)))
    call(f"{SCREEN} {options}")
    model = signature.load("results/signature.json")
    own = model.validate(pl.read_csv("2.csv"), groups="unit", strata="site").estimates
    assert recorded()["validation"]["2.csv"]["concordance"] == own["concordance"]._asdict()


def test_training_samples_are_left_out_of_a_validation_table(call):
    changed("2.csv", lambda table: pl.concat([table, pl.read_csv("0.csv")[:10]]))
    printed = call(f"{SCREEN} --exclude age,proxy --no-baselines --validation 2.csv")
    assert "Left out 10 samples that training has seen" in printed
    assert "in 50 new samples" in printed


def test_a_validation_tables_labels_never_reach_the_signature(call):
    saved = []
    for _ in range(2):
        call(f"{SCREEN} --exclude age,proxy --no-baselines --validation 2.csv")
        saved.append(Path("results/signature.json").read_bytes())
        changed("2.csv", lambda table: table.with_columns(pl.col("days", "died").reverse()))
    assert saved[0] == saved[1]


def test_faults_of_validation_tables_are_named(call):
    changed("2.csv", lambda table: table.drop("died"))
    assert "2.csv" in call(f"{SCREEN} --validation 2.csv", 1)
    changed("3.csv", lambda table: table.rename(lambda name: name.replace("g", "other")))
    assert "shares fewer than two genes" in call(
        f"{SCREEN} --exclude age,proxy --validation 3.csv", 1
    )
    assert "one for each" in call(f"{SCREEN} --validation 3.csv --validation-units ct,ct", 1)
    assert "--signature-k" in call(SCREEN.replace("-k 2", "-k many"), 1)


def test_the_advice_on_units_suits_every_validation_table(call):
    genes = pl.col(f"g{number}" for number in range(14))
    levels = [pl.col(f"g{number}") + number for number in range(14)]
    for number in range(4):
        changed(f"{number}.csv", lambda table: table.with_columns(levels))
    line = "--exclude age,proxy --no-baselines --validation 1.csv,2.csv,3.csv"
    line = f"{SCREEN.replace(' 1.csv', '')} {line}"
    call(line)
    expected = recorded()["validation"]
    for name in ("1.csv", "3.csv"):
        changed(name, lambda table: table.with_columns(-genes + 38))
    assert "--validation-units ct,expression,ct." in call(line, 1)
    assert "--validation-units ct,expression,ct." in call(f"{line} --validation-units ct", 1)
    call(f"{line} --validation-units ct,expression,ct")
    assert recorded()["validation"] == expected


def test_what_is_excluded_is_left_out_of_a_validation_table(call):
    for name in ("0.csv", "1.csv", "2.csv"):
        patients = pl.format(name + "{}", pl.int_range(50) // 2)
        pl.read_csv(name).with_columns(patient=patients).write_csv(name)
    changed("2.csv", lambda table: table.drop("proxy"))
    printed = call(f"{SCREEN} --exclude age,proxy,patient --no-baselines --validation 2.csv")
    assert "groups" not in printed
    assert "25 groups" in call(f"{SCREEN} --exclude age,proxy --no-baselines --validation 2.csv")


def test_validate_takes_the_design_that_a_table_remembers():
    table, design = cohorts(2, n_genes=14), {"strata": "cohort", "covariates": ["age"]}
    fitted = signature.fit(table, "days", ["g0", "g1", "g2"], event="died")
    remembered = fitted.validate(table.tsp.with_roles("days", event="died", **design))
    assert remembered.concordance == fitted.validate(table, **design).concordance
    assert remembered.concordance != fitted.validate(table).concordance


def test_a_cohort_may_code_its_events_unlike_the_training_table(call):
    changed("0.csv", lambda table: table.with_columns(pl.col("died").cast(pl.Int8) + 1))
    call("fit 0.csv --target days --event died --event-value 2 --exclude age,proxy --no-validate")
    assert "pass --event died alone" in call("validate signature.json 1.csv", 1)
    assert "in 50 new samples" in call("validate signature.json 1.csv --event died")


@pytest.mark.parametrize("factor", [30, 1 / 365])
def test_times_in_another_unit_are_pointed_out(call, factor):
    call("fit 0.csv --target days --event died --exclude age,proxy --no-validate")
    assert "units differ" not in call("validate signature.json 1.csv")
    changed("1.csv", lambda table: table.with_columns(pl.col("days") * factor))
    assert "units differ" in call("validate signature.json 1.csv")


def test_a_cohort_that_lacks_a_covariate_is_named_with_a_remedy(call):
    changed("1.csv", lambda table: table.with_columns(age=None))
    changed("2.csv", lambda table: table.drop("age"))
    printed = call(f"{SCREEN} --exclude proxy --covariates age --no-baselines --validation 2.csv")
    assert "All of '1' is lost" in printed
    assert "take 'age' out of --covariates" in printed
    assert "In 2.csv: The table has no value of 'age'" in printed
