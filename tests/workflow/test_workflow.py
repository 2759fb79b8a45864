import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import screen
from polars_tsp.cli.app import run
from polars_tsp.pipeline import SNAKEFILE
from polars_tsp.pipeline.folder import ALWAYS
from tests.pipeline.tables import everything, planted, results_in
from tests.signature.tables import GENES, outcomes

WORKFLOW = [sys.executable, "-m", "polars_tsp", "workflow"]
OWN_SNAKEFILE = [sys.executable, "-m", "snakemake", "--cores=2"]
PLAIN = ["input=table.csv", "target=class", "nperm=19"]
WATCH_THE_PROCESS = """
import gc, os, sys
def watched(function):
    def call(*arguments):
        caller = sys._getframe(1).f_globals
        if caller["__name__"].startswith("polars_tsp") or "jobs" in caller:  # Or one of our rules.
            open("touched", "a").write(function.__name__)
        return function(*arguments)
    return call
gc.disable, gc.freeze, os._exit = map(watched, (gc.disable, gc.freeze, os._exit))
"""
UNDER_A_WILDCARD = """
from polars_tsp.pipeline import SNAKEFILE

module screen:
    snakefile: SNAKEFILE
    config: {"input": "{cohort}.csv", "target": "class", "nperm": 19}
    prefix: "by/{cohort}"

use rule * from screen exclude all as screen_*

rule copy:
    input: "by/{cohort}/results/signature.json"
    output: "{cohort}.copy"
    shell: "cp {input} {output}"
"""
MANUAL = Path(__file__).parents[2] / "docs" / "workflow.md"


def printed_by(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def snakemake(*config, flags=(), status=0):
    return printed_by(*WORKFLOW, *flags, "--config", *config, status=status)


def rules_in(printed):
    return set(re.findall(r"^(?:local)?rule (\w+):", printed, re.MULTILINE)) - {"all"}


def assert_screened(folder, table, target="class", **options):
    seed = json.loads(Path(folder, "run.json").read_text())["seed"]
    expected = screen(table, target, seed=seed, **options).summary
    assert_frame_equal(pl.read_parquet(Path(folder, "pairs.parquet")), expected, check_exact=True)
    return seed


def test_one_shard_seven_shards_the_command_and_the_library_agree(table):
    name, target, out = "-a $c.csv", '-it\'s "$HOME" {x}', Path("-o'ut 1")
    table.rename({"class": target}).write_csv(name)
    Path("study.yaml").write_text(json.dumps({"input": name, "target": target, "nperm": 19}))
    config, flags = ["k=6", f"outdir={out}", "shards=7"], ["--configfile", "study.yaml"]
    printed = snakemake(*config, flags=flags)
    assert "g0" in printed
    assert "Warning" not in printed
    seed = assert_screened(out, table, k=6, nperm=19)
    assert len(list((out / "logs").iterdir())) == 6 + 7
    assert "Nothing to be done" in snakemake(*config, flags=flags)

    snakemake("k=6", "shards=1", f"seed={seed}", flags=flags)
    flags = [f"--target={target}", "--nperm=19", "--k=6", f"--seed={seed}", "--out=direct"]
    assert run(["screen", *flags, "--", name]) == 0
    assert results_in(out) == results_in(Path("results")) == results_in(Path("direct"))


def test_earlier_results_outlast_failed_and_killed_runs(table):
    out = Path("results")
    snakemake(*PLAIN)
    earlier = results_in(out)
    other_ties = snakemake(*PLAIN, "ties=shared", flags=["--dry-run"])
    assert rules_in(other_ties) == {"relief", "report", "results"}

    changed = [*PLAIN, "k=5", "shards=3"]
    command = [*WORKFLOW, "--cores=1", "--config", *changed]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        assert any("(Rule: mim)" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGKILL)
    assert results_in(out) == earlier

    seed = assert_screened(out, table, nperm=19)
    snakemake(*changed, flags=["--unlock"])
    resumed = snakemake(*changed)
    assert not rules_in(resumed) & {"transform", "signature"}
    assert resumed.count("rule mim:") < 3
    assert assert_screened(out, table, k=5, nperm=19) == seed

    earlier = results_in(out)
    failed = snakemake(*changed, "target=clas", status=1)
    assert "Error: table.csv has no 'clas'" in failed
    assert "Traceback" not in failed
    assert results_in(out) == earlier


def test_a_result_is_a_target_that_follows_the_config_and_is_in_the_report(table):
    for k in (6, 5):
        snakemake(*PLAIN, f"k={k}", "signature=false", flags=["results/pairs.parquet"])
        assert pl.read_parquet("results/pairs.parquet").height == k
    config = [*PLAIN, "k=5", "signature=false"]
    snakemake(*config, flags=["--report", "report.zip"])
    assert {Path(name).name for name in ZipFile("report.zip").namelist()} >= set(ALWAYS)
    table.reverse().write_csv("table.csv")
    assert "transform" in rules_in(snakemake(*config, flags=["--dry-run"]))


def test_several_cohorts_give_the_commands_files(table):
    for seed, name in enumerate("abcd"):
        cohort = outcomes(seed=seed).select(pl.col("sample") + name, "days", "died", GENES)
        cohort.write_csv(f"{name}.csv")
    shared = {"target": "days", "event": "died", "nperm": 19, "seed": 1, "figures": "svg"}
    shared |= {"validation": "c.csv,d.csv", "fdr": 0.1, "baselines": False}
    snakemake("input=a.csv,b.csv", *(f"{key}={value}" for key, value in shared.items()))
    flags = [f"--{key}={value}" for key, value in shared.items() if value]
    assert run(["screen", "a.csv", "b.csv", *flags, "--no-baselines", "--out=direct"]) == 0
    assert results_in(Path("results")) == (direct := results_in(Path("direct")))
    assert {"by_stratum.tsv", "fdr.parquet", "tables/validation_by_stratum.tsv"} < set(direct)


def test_each_file_that_a_key_names_is_an_input_of_its_own_rule(table):
    planted(48).tail(16).write_csv("cohort.csv")
    Path("genes.txt").write_text("g0\ng1\ng2\ng3\n")
    config = [*PLAIN, "features=genes.txt", "validation=cohort.csv"]
    snakemake(*config)
    record = json.loads(Path("results/run.json").read_text())
    assert (record["n_features"], record["features"]["name"]) == (4, "genes.txt")
    assert record["validation"]["cohort.csv"]["auc"]["value"] > 0.5
    assert "cohort.csv" in Path("results/report.html").read_text("utf-8")
    planted(48).tail(18).write_csv("cohort.csv")
    assert rules_in(snakemake(*config, flags=["-n"])) == {"signature", "report", "results"}
    Path("genes.txt").write_text("g0\ng1\ng2\n")
    assert "transform" in rules_in(snakemake(*config, flags=["-n"]))


def test_the_manuals_module_runs_behind_a_rule_under_prefixes_for_two_targets(table):
    (example,) = re.findall(r"```snakemake\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    Path("Snakefile").write_text(WATCH_THE_PROCESS + example)
    frame = table.rename({"class": "subtype"}).with_columns(relapse=pl.col("g2") > pl.col("g3"))
    frame.write_csv("raw.csv")
    assert "relapse_mim" in rules_in(printed_by(*OWN_SNAKEFILE, "--dry-run"))
    printed_by(*OWN_SNAKEFILE, "--force-use-threads")
    assert_screened("subtype/results", frame.drop("relapse"), "subtype")
    assert_screened("relapse/results", frame.drop("subtype"), "relapse")

    # Without that flag each job reads the Snakefile again, as it does on a cluster.
    earlier = results_in(Path("relapse/results"))
    printed_by(*OWN_SNAKEFILE, "--forcerun", "relapse_report")
    assert results_in(Path("relapse/results")) == earlier

    (own := Path("relapse/results/genes.tsv")).write_bytes(b"mine")
    assert "'genes.tsv'" in printed_by(*OWN_SNAKEFILE, "--forcerun", "relapse_results", status=1)
    assert results_in(own.parent) == earlier | {own.name: b"mine"}
    assert not Path("touched").exists()


def test_a_rule_depends_on_the_signatures_of_a_module_under_a_wildcard(table):
    Path("Snakefile").write_text(UNDER_A_WILDCARD)
    table.write_csv("big.csv")
    table.head(20).write_csv("small.csv")
    table.head(8).write_csv("tiny.csv")
    command = [*OWN_SNAKEFILE, "--force-use-threads"]
    printed_by(*command, "big.copy", "small.copy")
    assert_screened("by/small/results", table.head(20), nperm=19)
    assert Path("big.copy").read_bytes() == Path("by/big/results/signature.json").read_bytes()
    assert "Nothing to be done" in printed_by(*command, "big.copy", "small.copy")
    assert "A signature needs 5 samples" in printed_by(*command, "tiny.copy", status=1)


def test_the_report_is_a_target_and_comes_back_after_another_runs(table):
    out = Path("results")
    snakemake(*PLAIN, flags=["report"])
    ours = results_in(out)
    assert set(ours) > set(ALWAYS)
    table.head(20).write_csv("other.csv")
    assert run(["screen", "other.csv", "--target=class", "--nperm=19"]) == 0
    assert rules_in(snakemake(*PLAIN)) == {"results"}
    assert results_in(out) == ours
    assert "Nothing to be done" in snakemake(*PLAIN)

    # As from another working directory, where Snakemake knows nothing of the first run.
    shutil.rmtree(".snakemake")
    assert "transform" in rules_in(snakemake(*PLAIN, "input=other.csv", flags=["-n"]))


@pytest.mark.parametrize("flag", ["--forceall", "--delete-all-output"])
def test_a_file_of_the_users_stops_the_workflow_before_any_job(flag):
    Path("genes.tsv").write_text("mine")
    before = everything()
    printed = snakemake(*PLAIN, "outdir=.", flags=[flag], status=1)
    assert "would replace 'genes.tsv'" in printed
    assert "Traceback" not in printed
    assert everything() == before


def test_an_including_workflow_keeps_its_garbage_collector(table):
    Path("Snakefile").write_text(f"{WATCH_THE_PROCESS}\ninclude: {SNAKEFILE!r}\n")
    printed_by(*OWN_SNAKEFILE, "all", "--force-use-threads", "--config", *PLAIN)
    assert_screened("results", table, nperm=19)
    assert not Path("touched").exists()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("npem=3", "There is no config key 'npem'. Did you mean"),
        ("labels=absent.csv", "absent.csv"),
    ],
)
def test_a_mistake_in_the_config_stops_before_any_job(argument, message):
    printed = snakemake(argument, status=1)
    assert message in printed
    assert "Traceback" not in printed
    assert not Path("results").exists()


def test_lint():
    assert "good condition" in snakemake("seed=1", flags=["--lint"])
