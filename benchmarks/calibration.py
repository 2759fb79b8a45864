"""`python -m benchmarks.calibration` counts how often `screen` finds what is not there."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp import InputError, rank, relief, screen, transform
from polars_tsp.study.options import Depth

ROWS, COLUMNS = 60, 200
SECOND_CLASS = np.arange(ROWS) >= ROWS // 2


def labelled(values: NDArray[np.generic]) -> pl.DataFrame:
    return pl.from_numpy(values, orient="row").with_columns(y=SECOND_CLASS)


def noise(seed: int) -> pl.DataFrame:
    return labelled(np.random.default_rng(seed).normal(size=(ROWS, COLUMNS)))


def low_counts(seed: int, deeper: float) -> pl.DataFrame:
    """Poisson counts in which no gene changes; the second class is sequenced `deeper` times."""
    random = np.random.default_rng(seed)
    depths = random.lognormal(0, 0.2, ROWS) * np.where(SECOND_CLASS, deeper, 1)
    return labelled(random.poisson(np.outer(depths, random.lognormal(0, 1.5, COLUMNS))))


def count_false_alarms(tables: int) -> None:
    alarms = dict.fromkeys(["mi_p_adjusted", "p_adjusted"], 0)
    for seed in range(tables):
        summary = screen(noise(seed), "y", nperm=199, seed=seed).summary
        for column in alarms:
            alarms[column] += (summary[column] <= 0.05).any()
    for column, count in alarms.items():
        print(f"Noise, screen, any {column} ≤ 0.05: {count} of {tables} tables")


def count_alarms_after_choosing(tables: int) -> None:
    alarms = 0
    for seed in range(tables):
        table = noise(seed)
        chosen = transform(table, keep="y", pairs=rank(table, "y", disjoint=True))
        summary = relief.permute(chosen, "y", nperm=199, seed=seed).summary
        alarms += (summary["p_adjusted"] <= 0.05).any()
    print(f"Noise, rank then relief.permute, any p_adjusted ≤ 0.05: {alarms} of {tables} tables")


def count_depth_findings(tables: int, deeper: float, depth: Depth) -> None:
    stopped = findings = 0
    for seed in range(tables):
        try:
            result = screen(low_counts(seed, deeper), "y", nperm=199, seed=seed, depth=depth)
        except InputError:
            stopped += 1
        else:
            findings += not result.significant.is_empty()
    print(f"Depth {deeper}×, {depth}: {stopped} stopped, {findings} with a finding, of {tables}")


if __name__ == "__main__":
    count_false_alarms(1000)
    count_alarms_after_choosing(100)
    count_depth_findings(100, 1, "check")
    count_depth_findings(100, 2, "check")
    count_depth_findings(100, 2, "keep")
    count_depth_findings(100, 2, "thin")
