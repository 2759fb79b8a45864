"""The recorded results of CORElearn's `attrEval` and of `permuteRelief`, beside ours."""

import json
import math
import re
import warnings
from pathlib import Path

import polars as pl

from polars_tsp import TspWarning, relief

FOLDER = Path(__file__).parent / "recorded" / "corelearn"
CASES = json.loads((FOLDER / "cases.json").read_text())

_TYPES = {"numeric": pl.Float64, "integer": pl.Int64, "logical": pl.Boolean}
_NO_SPLIT = 1e308


def read_frame(case):
    """The case's table, with an ordered factor as its level number."""
    schema = {
        name: _TYPES.get(kind) or pl.Enum(case["levels"][name])
        for name, kind in case["types"].items()
    }
    ordered = [name for name, kind in case["types"].items() if kind == "ordered"]
    frame = pl.read_csv(FOLDER / case["data"], schema_overrides=schema)
    return frame.with_columns(pl.col(name).to_physical() + 1 for name in ordered)


def snake_case(name):
    return re.sub("(?<!^)(?=[A-Z])", "_", name).lower()


def run(frame, target, estimator, options, seed=None, nperm=None):
    """Our results for a call with R's option names, laid out like a case's `expected`."""
    options = {snake_case(name): value for name, value in options.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TspWarning)  # Small classes, and the like, are on purpose.
        if nperm is None:
            scores = relief.score(frame, target, estimator=estimator, seed=seed, **options)
            return {"observed": dict(scores.rows())}
        result = relief.permute(
            frame, target, nperm=nperm, estimator=estimator, seed=seed, **options
        )
    permuted = result.permutations.group_by("feature", maintain_order=True).agg("value")
    return {
        "observed": result.observed,
        "standardized": result.standardized,
        "permutations": dict(permuted.rows()),
    }


def differences(case):
    """The absolute difference of each number; inf where the names or the nulls differ."""
    call = (case[key] for key in ("estimator", "options", "seed", "nperm"))
    expected = {part: value for part, value in case["expected"].items() if part != "next_runif"}
    return compare(run(read_frame(case), "outcome", *call), expected)


def compare(ours, theirs):
    """Absolute differences through nested dicts and lists. R's NaN, Inf and −1.8e308 are null."""
    if isinstance(theirs, dict):
        if ours.keys() != theirs.keys():
            return [math.inf]
        return [gap for name in theirs for gap in compare(ours[name], theirs[name])]
    if isinstance(theirs, list):
        if len(ours) != len(theirs):
            return [math.inf]
        return [gap for pair in zip(ours, theirs, strict=True) for gap in compare(*pair)]
    if theirs is None or not abs(theirs) < _NO_SPLIT:
        return [0.0 if ours is None else math.inf]
    return [math.inf if ours is None or math.isnan(ours) else abs(ours - theirs)]
