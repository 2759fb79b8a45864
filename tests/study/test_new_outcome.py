"""A kind of outcome is one class and one registration."""

import shutil
import subprocess
import sys
from pathlib import Path

import polars_tsp

PACKAGE = Path(polars_tsp.__file__).parent

COUNTS = """
import numpy as np, polars as pl, polars_tsp
from polars_tsp import signature
from polars_tsp.report import render_report

random = np.random.default_rng(1)
values = random.normal(size=(80, 12))
table = pl.DataFrame(values, [f"g{at}" for at in range(12)])
table = table.with_columns(y=random.poisson(np.where(values[:, 3] > values[:, 7], 30, 4)))
found = polars_tsp.screen(table, "y", task="counts", nperm=99, seed=1)
assert set(found.summary.row(0, named=True)[end] for end in "ab") == {"g3", "g7"}
assert found.summary["holds_up"][0]
fitted = signature.fit(table, "y", task="counts", model="pairs", k=1, seed=1)
fitted.save("signature.json")
loaded = signature.load("signature.json")
assert loaded.task == "counts"
assert np.allclose(table.select(loaded.expr())["prediction"], fitted.predict(table)["prediction"])
crossed = signature.cross_validate(table, "y", task="counts", model="pairs", k=1, seed=1)
assert crossed.correlation > 0.8
assert loaded.validate(table).outcome.task == "counts"
assert "Poisson-like" in render_report(found, signature=fitted, validation=crossed)
"""
KIND = """
from dataclasses import replace
from polars_tsp.study.outcomes.continuous import Continuous

class Counts(Continuous):
    task = "counts"
    wording = replace(Continuous.wording, regression="Poisson-like")
"""


def test_one_file_and_one_registration_reach_every_stage(tmp_path):
    copy = tmp_path / "polars_tsp"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("_kernels", "__pycache__"))
    (copy / "_kernels").symlink_to(PACKAGE / "_kernels")  # For what they have compiled.
    (copy / "study/outcomes/counts.py").write_text(KIND)
    listed = (registry := copy / "study/outcomes/__init__.py").read_text()
    added = "from polars_tsp.study.outcomes.counts import Counts\nOUTCOMES:"
    registry.write_text(
        listed.replace("OUTCOMES:", added).replace("in (Classes,", "in (Counts, Classes,")
    )
    assert subprocess.run([sys.executable, "-c", COUNTS], cwd=tmp_path).returncode == 0
