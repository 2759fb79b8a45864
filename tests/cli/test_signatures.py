import json
import shlex
from pathlib import Path

import polars as pl
import pytest

from polars_tsp import signature
from polars_tsp.cli.app import run
from tests.signature.tables import GENES, outcomes, planted


@pytest.fixture
def printed(capsys):
    def call(line, status=0):
        assert run(shlex.split(line)) == status, capsys.readouterr().err
        return capsys.readouterr()

    planted(shift=1).write_csv("train.csv")
    planted(shift=1, seed=2).write_csv("cohort.csv")
    return call


def test_fit_validate_and_explain(printed):
    fitting = printed("fit train.csv --target class --seed 1")
    assert "a panel of 20 genes" in fitting.out
    assert "Note: Read train.csv" in fitting.err
    expected = signature.fit(planted(shift=1), "class").validate(planted(shift=1, seed=2))
    assert printed("validate signature.json cohort.csv").out.startswith(str(expected))
    assert expected.finding in Path("validation.html").read_text("utf-8")
    rows = printed("predict signature.json cohort.csv --explain 2").out.splitlines()
    assert (rows[0], len(rows)) == ("sample\tprediction\tagainst\tgene\tcontribution", 121)


def test_switchboxs_range_of_k(printed):
    printed("fit train.csv --target class --model votes --ties switchbox --k 2-10 --no-validate")
    assert signature.load("signature.json").training["k"] == list(range(2, 11))
    assert "such as 2-10" in printed("fit train.csv --target class --k few", 1).err


def test_predict_minds_only_its_own_genes(printed):
    printed("fit train.csv --target class --k 2 --no-validate")
    spoilt = pl.when(pl.int_range(60) == 3).then(pl.lit("oops")).otherwise("g19").alias("g19")
    planted(shift=1, seed=2).with_columns(spoilt).write_csv("spoilt.csv")
    good, bad = (printed(f"predict signature.json {name}.csv").out for name in ("cohort", "spoilt"))
    assert good == bad
    pl.DataFrame({"sample": ["s"], "TP53": [1.5], "MYC": [2.5]}).write_csv("other.csv")
    assert "none of the signature's genes" in printed("predict signature.json other.csv", 1).err


def test_a_screen_validates_its_survival_signature_on_other_tables(printed):
    for name, seed in (("train", 1), ("cohort", 2)):
        outcomes(seed=seed).select("sample", "days", "died", GENES).write_csv(f"{name}.csv")
    printed("screen train.csv --target days --event died --nperm 19 --validation cohort.csv")
    expected = signature.load("results/signature.json").validate(outcomes(seed=2))
    record = json.loads(Path("results/run.json").read_text())
    assert record["validation"]["cohort.csv"]["concordance"]["value"] == expected.concordance
    page = Path("results/report.html").read_text("utf-8")
    assert "The signature on cohort.csv" in page
    assert expected.finding in page


def test_a_tiny_class_leaves_the_others_their_signature(printed):
    planted(3).filter((pl.col("class") != "c2") | (pl.int_range(60) < 6)).write_csv("train.csv")
    assert "leaves out 'c2'" in printed("screen train.csv --target class --nperm 19").err
    assert signature.load("results/signature.json").classes == ("c0", "c1")


def test_labels_by_position_are_not_the_cohorts(printed):
    train, cohort = pl.read_csv("train.csv"), pl.read_csv("cohort.csv")
    labels = train["class"].cast(pl.String)
    header = f"{train.height} {labels.n_unique()} 1\n# {' '.join(labels.unique())}"
    Path("train.cls").write_text(f"{header}\n{' '.join(labels)}\n")
    cohort.sample(fraction=1, shuffle=True, seed=1).write_csv("cohort.csv")
    records = []
    for flags in ("--validation cohort.csv", "--validation cohort.csv --labels train.cls"):
        printed(f"screen train.csv --target class --nperm 19 --seed 1 {flags}")
        records.append(json.loads(Path("results/run.json").read_text("utf-8"))["validation"])
    assert records[0] == records[1]


def test_a_wrong_explain_is_named_by_its_flag(printed):
    printed("fit train.csv --target class --k 2 --no-validate")
    assert "--explain must be" in printed("predict signature.json cohort.csv --explain 0", 1).err


def test_fit_for_a_platform_with_a_chosen_size_then_export_and_recalibrate(printed):
    genes = [f"g{number}" for number in range(12)]
    Path("assay.txt").write_text("\n".join(genes))
    line = "fit train.csv --target class --platform assay.txt --model pairs -k auto --seed 1"
    out = printed(f"{line} --no-validate").out
    options = {"platform": genes, "model": "pairs", "k": "auto", "seed": 1}
    expected = signature.fit(planted(shift=1), "class", **options)
    assert signature.load("signature.json").rules == expected.rules
    assert f"* k = {expected.by_size.filter('chosen')['k'].item()}," in out

    printed("export signature.json --out ours.R")
    expected.export("expected.R")
    assert Path("ours.R").read_text("utf-8") == Path("expected.R").read_text("utf-8")

    cohort = planted(shift=1, seed=2).with_columns(pl.col(expected.genes[0]) + 1)
    cohort.write_csv("cohort.csv")
    printed("recalibrate signature.json cohort.csv --out local.json")
    local = signature.load("local.json").predict(cohort)
    assert local.equals(expected.recalibrate(cohort).predict(cohort))
    assert not local.equals(expected.predict(cohort))


def test_survival_at_given_times(printed):
    (table := outcomes().select("sample", "days", "died", GENES)).write_csv("train.csv")
    printed("fit train.csv --target days --event died --no-validate")
    times = [round(table["days"].quantile(share), 2) for share in (0.25, 0.5)]
    printed(f"predict signature.json train.csv --times {times[0]},{times[1]} --out calls.parquet")
    expected = signature.load("signature.json").predict(table, times=times)
    assert pl.read_parquet("calls.parquet").equals(expected)
    assert sum(name.startswith("survival_") for name in expected.columns) == 2
