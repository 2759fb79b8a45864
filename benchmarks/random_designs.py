"""`python -m benchmarks.random_designs` counts false alarms over designs drawn at random.

It prints the rate for each level of each factor, and the chance of so many at a true rate of 5%.
"""

import argparse
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binom

from benchmarks.designs import Reals
from benchmarks.random_studies import FACTORS, draw_study
from polars_tsp import InputError, TspWarning, screen
from polars_tsp.datasets import golub

NPERM = 39
_CLINICAL = ["age", "grade", "time", "days", "event", "metastasis", "ER", "patient", "class"]
_MOST_GENES = 1000
_HIGHEST_LOG = 50


def real_genes(folder: Path | None = None) -> list[Reals]:
    """The complete genes of each CSV table under `folder`, or else Golub's, on a log scale."""
    paths = sorted(folder.rglob("*.csv*")) if folder else []
    tables, found = (pl.read_csv(path, infer_schema_length=None) for path in paths), []
    for table in tables if paths else [golub()]:
        values = table.drop(_CLINICAL, strict=False).select(pl.selectors.numeric()).to_numpy()
        values = 1.0 * values[:, ~np.isnan(values).any(axis=0)][:, :_MOST_GENES]
        found.append(np.log2(values.clip(0) + 1) if values.max() > _HIGHEST_LOG else values)
    return found


def screen_designs(
    seeds: Iterable[int], real: Sequence[Reals] = (), fixed: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """A row for each seed: its levels, and `finding`, or else why the screen `stopped`."""
    rows = []
    for seed in seeds:
        study, finding, stopped = draw_study(seed, real, fixed), None, None
        options = study.options | {"nperm": NPERM, "seed": seed, "k": 1, "relief": False}
        try:
            with warnings.catch_warnings(action="ignore", category=TspWarning):
                finding = screen(study.table(), "y", threads=1, **options).n_significant > 0
        except InputError as error:
            stopped = str(error)
        rows.append({"seed": seed, **study.levels, "finding": finding, "stopped": stopped})
    texts = dict.fromkeys([*FACTORS, "stopped"], pl.String)
    return pl.DataFrame(rows, {"seed": pl.Int64, "finding": pl.Boolean, **texts})


def rates(results: pl.DataFrame) -> Iterator[tuple[str, int, int, float, float]]:
    """For all and for each level: the designs, those stopped, the rate in the rest, and its p."""
    parts = {"all": results} | {
        f"{factor}: {level}": results.filter(pl.col(factor) == level)
        for factor, levels in FACTORS.items()
        for level in dict.fromkeys(levels)
    }
    for name, part in parts.items():
        if tested := part["finding"].count():
            found = int(part["finding"].sum())
            p_value = float(binom.sf(found - 1, tested, 0.05))
            yield name, part.height, part.height - tested, found / tested, p_value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", type=int, nargs="?", default=3000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--real", type=Path, help="a folder of real tables, with samples in rows")
    parser.add_argument("--fix", nargs="*", default=[], metavar="FACTOR=LEVEL")
    parser.add_argument("--save", type=Path, help="a CSV file for each design's result")
    given = parser.parse_args()
    fixed = dict(each.split("=") for each in given.fix)
    if unknown := [name for name, level in fixed.items() if level not in FACTORS.get(name, [])]:
        parser.error(f"{unknown[0]} is not among {FACTORS}")
    seeds = range(given.first, given.first + given.designs)
    results = screen_designs(seeds, real_genes(given.real), fixed)
    if given.save:
        results.write_csv(given.save)
    print("| Level | Designs | Stopped | False alarms in the rest | p |\n|---|---|---|---|---|")
    for name, designs, stopped, rate, p_value in rates(results):
        print(f"| {name} | {designs:,} | {stopped} | {rate:.1%} | {p_value:.2g} |")


if __name__ == "__main__":
    main()
