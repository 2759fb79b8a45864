"""`python -m benchmarks.untidy_tables [DRAWS [WORD]]` screens tables with no true difference.

Each has related samples or a column that is no measurement. The seed draws its size, its scale, and
the name and place of that column. WORD picks kinds of table by their name.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from polars_tsp import InputError, TspWarning, screen
from polars_tsp.datasets import golub

Values: TypeAlias = NDArray[np.float64]

_IDS = ["tier", "Maus", "k", "litter_tag", "SRC", "origin", "who", "Proband"]
_TIMES = ["mfs_months", "lenfol", "t_obs", "Zeit", "dauer", "spell length", "TTM", "suivi"]
_SERIALS = ["accession", "LIMS", "tube", "Eingang", "n", "GEN0", "freezer slot"]


def log_levels(random: Generator, rows: int, width: int) -> Values:
    """Independent genes, correlated genes, or real ones."""
    kind = random.integers(3)
    if kind == 2 and rows <= 38:
        real = golub().select(pl.selectors.float()).to_numpy()
        picked = random.permutation(38)[:rows], random.permutation(real.shape[1])[:width]
        return np.asarray(8 + 1.5 * real[np.ix_(*picked)])
    values = random.normal(8, random.uniform(0, 2), width) + random.normal(size=(rows, width))
    return values + kind * random.normal(size=(rows, 3)) @ random.normal(0, 0.25, (3, width))


def on_a_scale(random: Generator, logs: Values) -> Values:
    """As logarithms, intensities or counts."""
    return [logs.round(2), (2**logs).round(1), 1.0 * random.poisson(2**logs)][random.integers(3)]


def as_table(random: Generator, values: Values, y: NDArray[Any], **other: Any) -> pl.DataFrame:
    """With the `other` column before the target, after it, last, or among the genes."""
    style = random.choice(["g{}", "GEN{}", "ENSG{:011}", "{}_at"])
    names = [style.format(1 + number) for number in range(values.shape[1])]
    table = pl.from_numpy(values, names, orient="row").insert_column(0, pl.Series("y", y))
    for name, column in other.items():
        place = random.choice([0, 1, table.width, random.integers(table.width)])
        table = table.insert_column(int(place), pl.Series(name, column))
    return table


def two_classes(random: Generator, rows: int) -> NDArray[np.str_]:
    return np.where(np.arange(rows) < rows * random.uniform(0.3, 0.5), "ill", "well")


def measured_again(random: Generator) -> pl.DataFrame:
    rows, width = random.choice([20, 30, 30, 80]), random.choice([20, 40, 200, 500])
    once, y = log_levels(random, rows, width), two_classes(random, rows)
    again = random.permutation(rows)[: int(rows * random.uniform(0.3, 1))]
    again = again.repeat(random.choice([1, 1, 2]))
    noise = random.normal(random.normal(), random.uniform(0.02, 0.3), (len(again), width))
    values = np.vstack([once, (once[again] + noise).round(random.integers(1, 3))])
    table = as_table(random, on_a_scale(random, values), np.concatenate([y, y[again]]))
    return table[random.permutation(table.height)]


def several_an_animal(random: Generator, cohorts: int = 1) -> pl.DataFrame:
    animals, width = random.choice([12, 18, 18, 42]), random.choice([20, 40, 200])
    sizes = random.choice([[3], [2], [8], [1, 2, 3, 6]][random.integers(4)], animals)
    animal, y = np.arange(animals).repeat(sizes), random.permutation(two_classes(random, animals))
    noise = random.normal(0, random.uniform(0.2, 1.5), (len(animal), width))
    values = on_a_scale(random, log_levels(random, animals, width)[animal] + noise)
    ids = np.char.mod(random.choice(["m%d", "A-%03d", "%dx"]), 1 + animal // cohorts)
    other = {str(random.choice(_IDS)): ids}
    if cohorts > 1:
        other["site"] = np.char.mod("site %d", animal % cohorts)
    table = as_table(random, values, y[animal], **other)
    return table[random.permutation(table.height)] if random.random() < 0.5 else table


def with_follow_up(random: Generator) -> pl.DataFrame:
    rows, width = random.choice([30, 60, 200]), random.choice([12, 40, 200])
    end, censoring = random.exponential(30, rows), random.uniform(10, 90, rows)
    times = np.minimum(end, censoring) * random.choice([1, 1, 30.4, 1 / 12])
    other = {str(random.choice(_TIMES)): times.round(random.integers(3))}
    values = on_a_scale(random, log_levels(random, rows, width))
    return as_table(random, values, end <= censoring, **other)


def with_accession(random: Generator) -> pl.DataFrame:
    rows, width = random.choice([16, 40, 150]), random.choice([12, 60, 200])
    counts = 1.0 * random.poisson(2 ** log_levels(random, rows, width))
    steps = random.integers(1, max(3, random.choice([200, 1000]) // rows), rows)
    other = {str(random.choice(_SERIALS)): random.integers(200) + steps.cumsum()}
    return as_table(random, counts, two_classes(random, rows), **other)


TABLES: dict[str, Callable[[Generator], pl.DataFrame]] = {
    "Samples measured again": measured_again,
    "Several samples from each animal": several_an_animal,
    "The same, with ids that restart at each site": lambda random: several_an_animal(random, 2),
    "Follow-up time among the genes": with_follow_up,
    "An accession number among counts": with_accession,
}


def verdict(table: pl.DataFrame, seed: int) -> str:
    with warnings.catch_warnings(action="ignore", category=TspWarning):
        try:
            result = screen(table, "y", seed=seed, nperm=39, relief=False, threads=1)
        except InputError:
            return "stopped"
    return "clean" if result.significant.is_empty() else "finding"


def main(draws: int = 400, word: str = "") -> None:
    for name, make in TABLES.items():
        if word in name:
            seen = Counter(verdict(make(np.random.default_rng(s)), s) for s in range(draws))
            print(f"{name}: {seen['finding']} findings and {seen['stopped']} stops in {draws}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400, "".join(sys.argv[2:]))
