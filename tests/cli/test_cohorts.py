"""Several files as one study."""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import polars_tsp
from polars_tsp.cli.app import run
from tests.signature.tables import planted

FILES = ["a.csv", "b.csv"]
WITHIN = {"strata": "cohort", "seed": 1}


def succeeds(line):
    return run(shlex.split(line)) == 0


@pytest.fixture(autouse=True)
def stack(table):
    for seed, name in enumerate("abcd"):
        cohort = planted(shift=1.5, seed=seed).with_columns(sample=name + pl.col("sample"))
        cohort.write_csv(f"{name}.csv")
    return polars_tsp.read_table(FILES, target="class")


def test_screen_compares_within_the_files_and_lists_each_pair_in_each(stack):
    assert succeeds("screen a.csv b.csv --target class --nperm 39 --seed 1 --fdr 0.1")
    expected = polars_tsp.screen(stack, "class", nperm=39, **WITHIN)
    assert_frame_equal(pl.read_parquet("results/pairs.parquet"), expected.summary)
    assert_frame_equal(pl.read_parquet("results/fdr.parquet"), expected.all_significant(fdr=0.1))
    by_stratum = pl.read_csv("results/by_stratum.tsv", separator="\t")
    assert_frame_equal(by_stratum, expected.by_stratum, check_dtypes=False)
    record = json.loads(Path("results/run.json").read_text())
    assert [file["name"] for file in record["input"]] == FILES


@pytest.mark.parametrize("labels", ["a.sheet.csv --labels b.sheet.csv", "a.sheet.csv,b.sheet.csv"])
def test_each_file_has_its_own_sheet(stack, labels):
    for name in "ab":
        cohort = pl.read_csv(f"{name}.csv")
        cohort.select("sample", "class").reverse().write_csv(f"{name}.sheet.csv")
        cohort.drop("class").write_csv(f"{name}.csv")
    assert succeeds(f"rank a.csv b.csv --target class --labels {labels} --out best.parquet")
    expected = polars_tsp.rank(stack, "class", strata="cohort")
    assert_frame_equal(pl.read_parquet("best.parquet"), expected)


def test_fit_on_two_and_validate_on_two_more(stack, capsys):
    assert succeeds("fit a.csv b.csv --target class --seed 1 --no-validate")
    signature = polars_tsp.signature.fit(stack, "class", **WITHIN)
    assert polars_tsp.signature.load("signature.json").rules == signature.rules
    capsys.readouterr()
    assert succeeds("validate signature.json c.csv d.csv --prevalence 0.1 --figures svg")
    new = polars_tsp.read_table(["c.csv", "d.csv"], target="class")
    expected = signature.validate(new, strata="cohort", prevalence=0.1)
    assert capsys.readouterr().out.startswith(str(expected))
    saved = pl.read_csv("validation_files/tables/validation_by_stratum.tsv", separator="\t")
    assert_frame_equal(saved, expected.by_stratum, check_dtypes=False)
    assert any(Path("validation_files/figures").glob("*.svg"))


def test_validate_leaves_out_the_samples_of_the_training_table(capsys):
    assert succeeds("fit a.csv --target class --no-validate")
    pl.concat([pl.read_csv("c.csv"), pl.read_csv("a.csv").head(9)]).write_csv("mixed.csv")
    printed = []
    for flags in ("c.csv", "mixed.csv --training a.csv"):
        capsys.readouterr()
        assert succeeds(f"validate signature.json {flags}")
        printed.append(capsys.readouterr().out.splitlines()[0])
    assert printed[0] == printed[1]
