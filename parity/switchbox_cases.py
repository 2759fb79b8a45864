"""The recorded results of switchBox's k-TSP classifier, beside ours."""

import json
import math
from pathlib import Path

import polars as pl

from polars_tsp import datasets, signature

FOLDER = Path(__file__).parent / "recorded" / "switchbox"
TRAIN, SCORE = "SWAP.Train.KTSP", "SWAP.CalculateSignedScore"
_MODELS = json.loads((FOLDER / "models.json").read_text())["cases"]

# switchBox chooses k by a ≥ b but predicts by a > b. We use a > b for both, which changes this k.
OTHER_K = next(case for case in _MODELS if case["name"] == "counts_kauto")
CASES = [
    *(case | {"function": TRAIN} for case in _MODELS if case is not OTHER_K),
    *(
        {"function": SCORE, "name": f"{name}_scores", "table": f"{name}.csv"}
        for name in ("continuous", "counts")
    ),
]


def read_tables(name):
    """The training rows, and all rows."""
    if "golub" in name:
        return (golub := datasets.golub()), golub
    table = pl.read_csv(FOLDER / name)
    return table.filter(split="train"), table


def fit(training, **options):
    return signature.fit(
        training, "class", model="votes", ties="switchbox", depth="keep", **options
    )


def run(training, new, **options):
    """Our results, laid out like a recorded case. `predict` adds only the check for evidence."""
    fitted = fit(training, **options)
    votes = fitted.score(new[fitted.genes].cast(pl.Float64).to_numpy())
    return {
        "pairs": dict(
            zip(("gene1", "gene2", "score"), fitted.pairs["a", "b", "score"], strict=True)
        ),
        "samples": {
            "statistic": (votes.scores[:, 1] - 0.5) * votes.counts["n_voted"],
            "prediction": [fitted.classes[winner] for winner in votes.winners],
        },
    }


def differences(case):
    """The absolute difference of each number; inf where a pair or a prediction differs."""
    if case["function"] == SCORE:
        return _score_differences(case)
    return compare(run(*read_tables(case["table"]), k=case["krange"]), case)


def compare(ours, theirs):
    gaps = []
    for part, columns in ours.items():
        for name, column in columns.items():
            expected = theirs[part][name]
            if len(column) != len(expected):
                return [math.inf]
            gaps += map(_gap, column, expected)
    return gaps


def _score_differences(case):
    """The difference of every pair's signed score, which is positive if i < j speaks for B."""
    training, _ = read_tables(case["table"])
    recorded = pl.read_csv(FOLDER / f"{case['name']}.csv")
    rules = fit(training, k=recorded.height, disjoint=False).rules
    ours = {(r.b, r.a): r.score for r in rules} | {(r.a, r.b): -r.score for r in rules}
    return [abs(ours.get((i, j), 0.0) - score) for i, j, score in recorded.rows()]


def _gap(ours, theirs):
    if isinstance(theirs, str):
        return 0.0 if ours == theirs else math.inf
    return abs(ours - theirs)
