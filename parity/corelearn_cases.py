"""The recorded results of CORElearn's `attrEval` and of `permuteRelief`, beside ours."""

import json
import math
import re
import warnings
from pathlib import Path

import polars as pl

from parity import r
from parity.live import difference
from polars_tsp import TspWarning, relief

FOLDER = Path(__file__).parent / "recorded" / "corelearn"
CASES = json.loads((FOLDER / "cases.json").read_text())

ESTIMATORS = [name for name in relief.ESTIMATORS if name != "MultiSURF"]

_TYPES = {"numeric": pl.Float64, "integer": pl.Int64, "logical": pl.Boolean}

_ATTR_EVAL = """function(x, y, seed, ...) {
    set.seed(seed)
    suppressWarnings(CORElearn::attrEval("y", cbind(x, y = y), ...))
}"""
_PERMUTE_RELIEF = """function(x, y, seed, nperm, ...) {
    set.seed(seed)
    result <- suppressWarnings(AppliedPredictiveModeling::permuteRelief(x, y, nperm, ...))
    long <- result$permutations
    list(result$observed, result$standardized, split(long$value, long$Predictor))
}"""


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


def run_in_r(frame, target, estimator, options, seed, nperm=None):
    """R's results for the same call as `run`."""
    options = {**options, "estimator": estimator, "maxThreads": 1}
    if costs := options.get("costMatrix"):
        options["costMatrix"] = r.run("as.matrix", pl.DataFrame(costs, orient="row"))
    # Plain names, which a formula can hold and permuteRelief's own `y` cannot overwrite.
    names = {f"x{place}": name for place, name in enumerate(frame.drop(target).columns)}
    x = pl.DataFrame({plain: frame[name] for plain, name in names.items()})

    def by_feature(vector):
        return {names[plain]: value for plain, value in r.named(vector).items()}

    if nperm is None:
        return {"observed": by_feature(r.run(_ATTR_EVAL, x, frame[target], seed, **options))}
    result = r.run(_PERMUTE_RELIEF, x, frame[target], seed, nperm, **options)
    observed, standardized, permuted = map(by_feature, result)
    permuted = {name: list(values) for name, values in permuted.items()}
    standardized |= {name: None for name, values in permuted.items() if _has_no_spread(values)}
    return {"observed": observed, "standardized": standardized, "permutations": permuted}


def _has_no_spread(permuted):
    """R divides by a spread that is mere rounding, or that takes "no split" for a score."""
    return max(permuted) - min(permuted) <= 1e-12 or min(permuted) < -1e308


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
    return [difference(ours, theirs)]
