"""The recorded results of praznik, and of the chain that starts with it, beside ours."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl
import polars.selectors as cs

from parity import live
from polars_tsp.information import scores, select
from polars_tsp.pairs import transform
from polars_tsp.screening import rank, screen

Case: TypeAlias = dict[str, Any]

FOLDER = Path(__file__).parent / "recorded" / "praznik"
CASES: list[Case] = json.loads((FOLDER / "cases.json").read_text())

_TARGET = "outcome"
_LETTERS = {True: "1", False: "0", None: "?"}


def differences(case: Case) -> list[float]:
    """The absolute difference of each number; infinite where names or their order differ."""
    table = pl.read_csv(FOLDER / case["data"], infer_schema_length=None)
    table = table.cast({cs.string() - cs.by_name(_TARGET, require_all=False): pl.Float64})  # "Inf"
    options = {name.replace(".", "_"): value for name, value in case["options"].items()}
    expected = case["expected"]
    match case["function"]:
        case "tspTransform":
            return _transform(table.drop(_TARGET, strict=False), options, expected)
        case "miScores":
            return live.differences(dict(scores(table, _TARGET).rows()), expected)
        case "pairScores":
            return _pair_scores(table, options, expected)
        case "chain":
            return _chain(table, expected, **options)
        case method:
            picks = select(table, _TARGET, method=method, **options)
            return live.differences(dict(picks.rows()), expected)


def _transform(
    table: pl.DataFrame, options: Mapping[str, Any], expected: Mapping[str, str]
) -> list[float]:
    gaps = []
    for pairs in (transform(table, **options), transform(table.lazy(), **options).collect()):
        ours = [(column.name, "".join(_LETTERS[cell] for cell in column)) for column in pairs]
        gaps.append(0.0 if ours == list(expected.items()) else math.inf)
    return gaps


def _pair_scores(
    table: pl.DataFrame, options: Mapping[str, Any], expected: Mapping[str, float]
) -> list[float]:
    built = scores(transform(table, keep=_TARGET, **options), _TARGET)
    ranked = rank(table, _TARGET, k=len(expected), bins="praznik", **options)
    with_zeros = dict.fromkeys(expected, 0.0) | dict(ranked["pair", "mi"].rows())
    return live.differences(dict(built.rows()), expected) + live.differences(with_zeros, expected)


def _chain(
    table: pl.DataFrame, expected: Mapping[str, Mapping[str, float]], k: int, **options: Any
) -> list[float]:
    pairs = transform(table, keep=_TARGET)
    picks = select(pairs, _TARGET, k=k)
    permuted = pairs.mi.keep_best(_TARGET, k=k).relief.permute(_TARGET, **options)
    summary = screen(
        table, _TARGET, k=k, disjoint=False, both_orders=False, tie_break="order", **options
    ).summary
    return [
        *live.differences(dict(picks.rows()), expected["mi"]),
        *live.differences(permuted.observed, expected["observed"]),
        *live.differences(permuted.standardized, expected["standardized"]),
        *live.differences(dict(summary["pair", "mi"].rows()), expected["mi"]),
        *live.differences(dict(summary["pair", "relief"].rows()), expected["observed"]),
    ]
