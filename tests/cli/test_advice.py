"""A message names only flags that its command has, and following it gives the right result."""

import re
import shlex
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer
from snakemake.cli import parse_config

from polars_tsp import TspError, TspWarning
from polars_tsp.cli.app import app, run
from polars_tsp.pipeline import config
from polars_tsp.pipeline.prepared import Prepared
from tests.pipeline.tables import planted

TABLE = planted(40)
ILL = pl.col("class") == "ill"
GENES = pl.col(r"^g\d+$")
ROW = pl.int_range(40)
# The ill die early. A quarter of all are censored.
TIME = (pl.when(ILL).then(3.5).otherwise(60.5) + ROW).alias("os_months")
DIED = ROW % 8 < 6
COMMANDS = typer.main.get_command(app).commands


def survival(*columns):
    return TABLE.select("sample", TIME, *columns, GENES)


def in_rows(table):
    return table.transpose(include_header=True, header_name="gene", column_names="sample")


def encoded():
    return (
        TABLE.with_columns(pl.col("class").replace("ill", "fébrile")).write_csv().encode("cp1252")
    )


# The table, the flags that lead to a refusal, its advice, and the flags once that is followed.
REFUSALS = {
    "no target": (TABLE, "", "--target", "--target class"),
    "a time": (
        survival(DIED.cast(int).alias("os_event")),
        "--target os_months",
        "--event os_event",
        "--target os_months --event os_event",
    ),
    "a censoring flag": (
        survival((~DIED).cast(int).alias("censored")),
        "--target os_months --event censored",
        "--censored censored",
        "--target os_months --censored censored",
    ),
    "R's coding": (
        survival((DIED.cast(int) + 1).alias("status")),
        "--target os_months --event status",
        "--event-value 2",
        "--target os_months --event status --event-value 2",
    ),
    "codes of classes": (
        TABLE.with_columns((ILL.cast(int) * 6 + ROW // 2 % 6).alias("class")),
        "--target class",
        "--task regression",
        "--target class --task regression",
    ),
    "an encoding": (
        encoded(),
        "--target class",
        "--encoding cp1252",
        "--target class --encoding cp1252",
    ),
    "samples in rows": (
        TABLE,
        "--target class --features-in-rows",
        "Drop --features-in-rows",
        "--target class",
    ),
    "a word among numbers": (
        TABLE.with_columns(pl.when(ROW == 3).then(pl.lit("lost")).otherwise("g5").alias("g5")),
        "--target class",
        "--missing",
        "--target class --missing lost",
    ),
    "patients as strata": (
        TABLE.with_columns(patient=pl.format("p{}", ROW // 4 * 2 + ROW % 2)),
        "--target class --strata patient",
        "--groups",
        "--target class --groups patient",
    ),
    "a layer of a text file": (TABLE, "--target class --layer counts", "--layer", "--target class"),
}


def save(table, name="table.csv"):
    Path(name).write_bytes(table if isinstance(table, bytes) else table.write_csv().encode())


@pytest.fixture
def said(capsys):
    """Runs a line, and gives what it printed once each flag in its messages is known to exist."""

    def call(line, status):
        capsys.readouterr()
        arguments = shlex.split(line)
        found, printed = run(arguments), capsys.readouterr()
        assert found == status, printed.err
        flags = {
            flag
            for each in COMMANDS[arguments[0]].params
            for flag in each.opts + each.secondary_opts
        }
        assert set(re.findall(r"--[a-z][a-z-]*", printed.err)) <= flags
        return printed.err if status else printed.out

    return call


@pytest.mark.parametrize("command", ["rank -k 1", "screen -k 1 --nperm 19", "fit -k 1"])
@pytest.mark.parametrize("case", REFUSALS)
def test_following_a_refusal_finds_the_planted_pair(said, command, case):
    table, flags, advice, followed = REFUSALS[case]
    save(table)
    assert advice in said(f"{command} table.csv {flags}", 1)
    printed = said(f"{command} table.csv {followed}", 0)
    assert set(re.findall(r"(?<![a-z])g\d+", printed)) >= {"g0", "g1"}


@pytest.mark.parametrize("case", REFUSALS)
def test_the_same_advice_is_a_key_of_the_workflow(case):
    def first_job(flags):
        keys = [flag.split() for flag in flags.split("--")[1:]]
        typed = [f"{key.replace('-', '_')}={''.join(value) or True}" for key, *value in keys]
        typed.append("input=table.csv")
        with warnings.catch_warnings(action="ignore", category=TspWarning):
            return Prepared.of(config.validate(parse_config(typed), typed).request)

    table, flags, _, followed = REFUSALS[case]
    save(table)
    with pytest.raises(TspError) as refusal:
        first_job(flags)
    assert set() < set(refusal.value.options) <= set(config.KEYS)
    assert first_job(followed).ranked.study.dataset.names[:2] == ["g0", "g1"]


def test_genes_in_rows_for_a_signature(said):
    said("fit table.csv --target class -k 1 --no-validate", 0)
    save(in_rows(TABLE.drop("class")), "new.csv")
    assert "--features-in-rows" in said("predict signature.json new.csv", 1)
    calls = said("predict signature.json new.csv --features-in-rows", 0).splitlines()[1:]
    assert [line.split("\t")[1] for line in calls] == TABLE["class"].to_list()


def test_too_many_pairs_to_build(said):
    assert "--sample" in said("transform table.csv --max-pairs 5", 1)
    header = said("transform table.csv --max-pairs 5 --sample 5", 0).splitlines()[0]
    assert header.count("__") == 5


def test_depth_that_follows_the_class(said):
    means = np.outer(np.where(TABLE["class"] == "ill", 10, 1), np.geomspace(0.3, 30, 200))
    counts = pl.DataFrame(np.random.default_rng(0).poisson(means), orient="row")
    save(TABLE[:, :2].hstack(counts))
    line = "screen table.csv --target class --nperm 39 --seed 1"
    assert "--depth thin" in said(f"{line} --depth check", 1)
    said(f"{line} --depth thin", 0)
    assert pl.read_parquet("results/significant.parquet").is_empty()
