import hashlib
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import screen, signature
from polars_tsp._parallel import Runner
from polars_tsp.pipeline import Request, jobs, run
from polars_tsp.pipeline.config import read_config
from polars_tsp.pipeline.plan import Plan
from tests.pipeline.tables import results_in

BASE = {"target": "class", "k": 5, "nperm": 19, "seed": 4}


def in_one_process(**options):
    results = run(Request.of("table.csv", BASE | options), Runner())
    results.write("direct")
    return results


def as_jobs(n_shards, **options):
    plan, runner = Plan.of(read_config(BASE | {"input": "table.csv"} | options)), Runner()
    shards = [plan.output("mim", f"{n + 1}-of-{n_shards}.npy") for n in range(n_shards)]
    jobs.transform(plan, runner)
    for shard in shards:
        jobs.mim(plan, runner, shard)
    jobs.merge(plan, runner, *shards)
    for job in (jobs.relief, jobs.signature, jobs.report):
        job(plan, runner)
    return results_in(plan.outdir)


def with_gaps_and_counts(table):
    counts = np.random.default_rng(1).poisson(6.0, (table.height, 14)).astype(float)
    counts[::5, 3] = np.nan
    extra = {"batch": ["x"] * 12 + ["y"] * 12, "dose": np.linspace(0.1, 3, 24)}
    genes = pl.DataFrame(counts, schema=table.columns[2:], nan_to_null=True)
    return table[:, :2].hstack(genes).with_columns(**{k: pl.Series(v) for k, v in extra.items()})


@pytest.mark.parametrize(
    ("n_shards", "options"),
    [
        (1, {"exclude": ["dose"]}),
        (7, {"exclude": ["dose"], "strata": "batch", "depth": "thin", "scale": True}),
        (40, {"target": "dose", "disjoint": False, "tie_break": "order", "relief_iterations": 9}),
    ],
)
def test_jobs_one_process_and_screen_agree(table, n_shards, options):
    (frame := with_gaps_and_counts(table)).write_csv("table.csv")
    in_one_process(**options)
    assert as_jobs(n_shards, **options) == results_in(Path("direct"))
    expected = screen(frame, **BASE | options).summary
    assert_frame_equal(pl.read_parquet("results/pairs.parquet"), expected, check_exact=True)


def test_the_record_and_the_features():
    in_one_process()
    record = json.loads(Path("direct/run.json").read_text())
    checksum = hashlib.sha256(Path("table.csv").read_bytes()).hexdigest()
    assert record["input"] == {"name": "table.csv", "sha256": checksum}
    assert (record["format_version"], record["seed"], record["n_pairs"]) == (1, 4, 91)
    assert record["options"]["estimator"] == "ReliefFexpRank"
    features = pl.read_parquet("direct/features.parquet")
    assert features.columns[:3] == ["sample", "class", "g0__g1"]
    assert features["g0__g1"].to_list() == [False, True] * 12


def test_the_signature_ignores_scaling_and_holds_out_batches(table):
    batched = table.with_columns(batch=pl.Series([f"b{row // 8}" for row in range(24)]))
    batched.write_csv("table.csv")
    learnt = in_one_process(scale=True, strata="batch").learnt
    assert signature.load("direct/signature.json").rules == signature.fit(table, "class").rules
    assert learnt.validation.predictions.select("batch", "fold").n_unique() == 3


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        (8, {}, "needs 5 samples in each class"),
        (24, {"target": "g13"}, "holds amounts"),
        (24, {"signature": False}, "switched off"),
    ],
)
def test_without_a_signature_the_report_says_why_and_the_old_one_goes(table, rows, options, reason):
    in_one_process()
    table.head(rows).write_csv("table.csv")
    in_one_process(**options)
    assert not Path("direct/signature.json").exists()
    assert reason in Path("direct/report.html").read_text("utf-8")
