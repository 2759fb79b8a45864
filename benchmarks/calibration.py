"""`python -m benchmarks.calibration [TABLES]` counts false alarms and finds, for each design."""

import sys
import warnings

import numpy as np

from benchmarks.designs import DESIGNS, PLANTED
from polars_tsp import ScreenResult, TspWarning, rank, relief, screen, transform

NPERM = 99
EFFECT = 0.6


def simulate_screen(design: str, seed: int, effect: float = 0.0, **options: object) -> ScreenResult:
    study = DESIGNS[design](np.random.default_rng(seed))
    options = {"nperm": NPERM, "seed": seed, "relief": False, "k": 1, **study.options, **options}
    with warnings.catch_warnings(action="ignore", category=TspWarning):
        return screen(study.table(effect), "y", **options)


def false_alarms(design: str, tables: int, **options: object) -> int:
    return sum(simulate_screen(design, seed, **options).n_significant > 0 for seed in range(tables))


def power(design: str, tables: int, effect: float = EFFECT, **options: object) -> float:
    """The share of planted pairs that hold up."""
    found = 0
    for seed in range(tables):
        holding = simulate_screen(design, seed, effect, **options).all_significant()
        found += len(set(PLANTED) & {tuple(sorted(pair)) for pair in holding["a", "b"].rows()})
    return found / (tables * len(PLANTED))


def relief_alarms(tables: int) -> tuple[int, int]:
    """By `screen`, and by a test of pairs that were chosen with the labels."""
    screened = chosen = 0
    for seed in range(tables):
        summary = simulate_screen("classes", seed, relief=True, k=20).summary
        screened += (summary["p_adjusted"] <= 0.05).any()
        table = DESIGNS["classes"](np.random.default_rng(seed)).table()
        pairs = transform(table, keep="y", pairs=rank(table, "y", disjoint=True))
        chosen += (relief.permute(pairs, "y", nperm=NPERM).summary["p_adjusted"] <= 0.05).any()
    return screened, chosen


def main(tables: int = 1000) -> None:
    print(f"| Design | False alarms in {tables:,} tables | Planted pairs found |\n|---|---|---|")
    for design in DESIGNS:
        alarms, found = false_alarms(design, tables) / tables, power(design, tables // 10)
        print(f"| {design} | {alarms:.1%} | {found:.0%} |", flush=True)
    print(f"Amounts in 3 bins find {power('amounts', tables // 10, bins=3):.0%}.")
    few = tables // 5
    print(f"Not adjusted for age: {false_alarms('classes, age', few, covariates=None)} of {few}.")
    print(
        "Relief's false alarms in {2}: screen {0}, rank then permute {1}.".format(
            *relief_alarms(few), few
        )
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
