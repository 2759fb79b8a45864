import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, screen, signature
from polars_tsp.pipeline import jobs, store
from polars_tsp.pipeline.config import validate
from polars_tsp.pipeline.request import Request
from polars_tsp.pipeline.results import Results
from polars_tsp.pipeline.sizing import needs
from tests.pipeline.tables import results_in

BASE = {"target": "class", "k": 5, "nperm": 19, "seed": 4}


def in_one_process(**options):
    results = Results.of(Request.of("table.csv", BASE | options))
    results.write("direct")
    return results


def take(options, job, stage, output, *, brief=True, **inputs):
    """As the job's rule does. Gives its error."""
    setup = validate(BASE | {"input": "table.csv"} | options)
    params = setup.options(stage)
    return jobs.Job(job, setup.request, inputs, Path(output), params, 1, Path("log")).run(
        brief=brief, standalone=False
    )


def as_jobs(n_shards, **options):
    shards, job = [f"{n + 1}-of-{n_shards}" for n in range(n_shards)], partial(take, options)
    errors = [
        job(jobs.transform, "prepare", "study", tables=["table.csv"]),
        *(job(jobs.mim, "search", shard, study="study") for shard in shards),
        job(jobs.merge, "search", "picked", study="study", shards=shards),
        job(jobs.relief, "result", "screen", study="study", picked="picked"),
        job(jobs.signature, "learn", "learnt", study="study"),
        job(jobs.report, "write", "results", study="study", screen="screen", learnt="learnt"),
    ]
    assert not any(errors)
    return results_in(Path("results"))


def with_gaps_and_counts(table):
    counts = np.random.default_rng(1).poisson(6.0, (table.height, 14)).astype(float)
    counts[::5, 3] = np.nan
    extra = {"batch": ["x"] * 12 + ["y"] * 12, "dose": np.linspace(0.1, 3, 24)}
    extra["died"] = [True, True, False] * 8
    genes = pl.DataFrame(counts, schema=table.columns[2:], nan_to_null=True)
    return table[:, :2].hstack(genes).with_columns(**{k: pl.Series(v) for k, v in extra.items()})


@pytest.mark.parametrize(
    ("n_shards", "options"),
    [
        (1, {"exclude": ["dose"]}),
        (7, {"exclude": ["dose"], "strata": "batch", "depth": "thin", "scale": True}),
        (3, {"target": "dose", "event": "died", "covariates": "g13", "strata": "batch"}),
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
    assert (record["format_version"], record["seed"], record["n_pairs"]) == (2, 4, 91)
    assert record["options"]["estimator"] == "ReliefFexpRank"
    significant = pl.read_parquet("direct/significant.parquet")
    genes = pl.read_csv("direct/genes.tsv", separator="\t")
    assert significant["pair"][0] == "g0__g1"
    assert record["n_significant"] == significant.height == genes["n_pairs"].sum() / 2
    features = pl.read_parquet("direct/features.parquet")
    assert features.columns[:3] == ["sample", "class", "g0__g1"]
    assert features["g0__g1"].to_list() == [False, True] * 12


def test_the_signature_ignores_scaling_and_holds_out_batches(table):
    batched = table.with_columns(batch=pl.Series([f"b{row // 8}" for row in range(24)]))
    batched.write_csv("table.csv")
    learnt = in_one_process(scale=True, strata="batch").learnt
    assert (
        signature.load("direct/signature.json").rules
        == signature.fit(batched, "class", strata="batch").rules
    )
    assert learnt.validation.predictions.select("batch", "fold").n_unique() == 3


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        (8, {}, "needs 5 samples in each of two classes"),
        (24, {"target": "g13", "model": "votes"}, "Votes predict classes"),
        (24, {"signature": False}, "switched off"),
    ],
)
def test_without_a_signature_the_report_says_why_and_the_old_one_goes(table, rows, options, reason):
    in_one_process()
    table.head(rows).write_csv("table.csv")
    in_one_process(**options)
    assert not Path("direct/signature.json").exists()
    assert reason in Path("direct/report.html").read_text("utf-8")


def test_shards_of_different_settings_are_never_merged():
    as_jobs(2)
    assert take({"nperm": 29}, jobs.mim, "search", "2-of-2", study="study") is None
    error = take({}, jobs.merge, "search", "mixed", study="study", shards=["1-of-2", "2-of-2"])
    assert error.startswith("2-of-2 was made with another `nperm`")


def test_a_bad_relief_option_fails_before_the_search_also_in_a_process_of_its_own():
    bad = {"estimator": "ReliefFexpC", "cost_matrix": [[0]]}
    assert "2 rows of 2" in take(
        bad, jobs.transform, "prepare", "x", brief=False, tables=["table.csv"]
    )


@pytest.mark.parametrize("kind", ["subprocess:Popen", "polars_tsp.io:write_table"])
def test_the_store_rebuilds_nothing_but_our_records(kind):
    Path("state.json").write_text(json.dumps({kind: []}))
    with pytest.raises(InputError, match="not an intermediate"):
        store.restore(".")


def test_needs_grow_with_the_table_and_shrink_with_shards():
    take({}, jobs.transform, "prepare", "study", tables=["table.csv"])
    sized = partial(needs, "mim", {"study": "study"}, validate({}).request.screening)
    small, shape = sized(1), Path("study/shape.json")
    shape.write_text(json.dumps([10_000, 60_000, *json.loads(shape.read_text())[2:]]))
    large, shared = sized(1), sized(50)
    assert (small.threads, small.brief, large.threads, shared.brief) == (1, True, 16, False)
    assert small.mem_mb < 4 * 10_000 * 60_000 / 1e6 < large.mem_mb
    assert small.runtime < shared.runtime < large.runtime
