import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

from polars_tsp import screen
from polars_tsp.cli.app import run
from tests.pipeline.tables import results_in

WORKFLOW = [sys.executable, "-m", "polars_tsp", "workflow"]
PLAIN = ["input=table.csv", "target=class", "nperm=19"]


def snakemake(*config, flags=(), status=0):
    """What the run printed."""
    done = subprocess.run([*WORKFLOW, *flags, "--config", *config], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def rules_in(printed):
    return set(re.findall(r"^(?:local)?rule (\w+):", printed, re.MULTILINE)) - {"all", "results"}


def seed_of(folder):
    return json.loads((folder / "run.json").read_text())["seed"]


def test_one_shard_seven_shards_the_command_and_the_library_agree(table):
    name, target, out = "-a {b} $c 'd'.csv", '-it\'s "$HOME" {x}', Path("-out {1} $x'")
    table.rename({"class": target}).write_csv(name)
    config = [f"input={name}", f"target={target}", "nperm=19", "k=6"]
    snakemake(*config, f"outdir={out}", "shards=7")
    seed = seed_of(out)
    expected = screen(table, "class", k=6, nperm=19, seed=seed).summary
    assert_frame_equal(
        pl.read_parquet(results_in(out)["pairs.parquet"]), expected, check_exact=True
    )
    assert len(list((out / "logs").iterdir())) == 6 + 7
    assert "Nothing to be done" in snakemake(*config, f"outdir={out}", "shards=7")

    snakemake(*config, "shards=1", f"seed={seed}")
    flags = [f"--target={target}", "--nperm=19", "--k=6", f"--seed={seed}", "--out=direct"]
    assert run(["screen", *flags, "--", name]) == 0
    assert results_in(out) == results_in(Path("results")) == results_in(Path("direct"))


def test_earlier_results_outlast_failed_and_killed_runs(table):
    out = Path("results")
    snakemake(*PLAIN)
    earlier = results_in(out)
    other_estimator = snakemake(*PLAIN, "estimator=ReliefFequalK", flags=["--dry-run"])
    assert rules_in(other_estimator) == {"relief", "report"}

    failed = snakemake(*PLAIN, "exclude=g77", status=1)
    assert failed.count("Error: table.csv has no 'g77'") == 1
    assert "Traceback" not in failed
    assert results_in(out) == earlier

    changed = [*PLAIN, "k=5", "shards=3"]
    command = [*WORKFLOW, "--cores=1", "--config", *changed]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        assert any("(Rule: mim)" in line for line in process.stderr)
        assert any("rule mim:" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGKILL)
    assert results_in(out) == earlier

    seed = seed_of(out)
    snakemake(*changed, flags=["--unlock"])
    resumed = snakemake(*changed)
    assert rules_in(resumed) == {"mim", "merge", "relief", "report"}
    assert resumed.count("rule mim:") == 2
    expected = screen(table, "class", k=5, nperm=19, seed=seed).summary
    assert_frame_equal(pl.read_parquet(out / "pairs.parquet"), expected, check_exact=True)

    (out / "pairs.tsv").unlink()
    assert rules_in(snakemake(*changed, flags=["--dry-run"])) == {"report"}


def test_a_result_can_be_the_target_and_follows_the_config(table):
    for k in (6, 5):
        snakemake(*PLAIN, f"k={k}", "signature=false", flags=["results/pairs.parquet"])
        assert pl.read_parquet("results/pairs.parquet").height == k


def test_a_mistake_in_the_config_is_one_line():
    lines = snakemake("npem=3", status=1).splitlines()
    assert lines[-1] == "Error: There is no config key 'npem'. Did you mean 'nperm'?"
    assert not Path("results").exists()


def test_lint():
    assert "good condition" in snakemake("seed=1", flags=["--lint"])
