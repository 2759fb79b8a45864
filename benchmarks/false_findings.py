"""`python -m benchmarks.false_findings [DRAWS [WORD]]` screens ordinary tables with no difference.

It counts the findings and the stops under default settings, and the findings without them. Then it
plants pairs in the count tables, and counts those that hold up. WORD picks tables by their name.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from polars_tsp import InputError, TspWarning, screen
from polars_tsp.datasets import golub

Values: TypeAlias = NDArray[np.float64]
Maker: TypeAlias = Callable[[Generator], pl.DataFrame]

QUICK: dict[str, Any] = {"nperm": 99, "relief": False}
PLANTED = 3


def labelled(values: Values, y: NDArray[Any]) -> pl.DataFrame:
    names = [f"g{column}" for column in range(values.shape[1])]
    return pl.from_numpy(values, names, orient="row").with_columns(y=y)


def per_million(counts: Values, prior: float = 0) -> Values:
    return np.asarray(1e6 * (counts + prior) / counts.sum(axis=1, keepdims=True))


def normalised(counts: Values, form: str, random: Generator) -> Values:
    """`form` is "counts", "log-CPM", "log-CPM with a prior" or "log-RPKM"."""
    if form == "counts":
        return counts
    if form == "log-CPM":
        return np.log2(per_million(counts) + 1)
    lengths = random.lognormal(0.7, 0.7, counts.shape[1]) if form == "log-RPKM" else 1
    return np.log2(per_million(counts, prior=0.5) / lengths)


@dataclass(frozen=True)
class Reads:
    """Gamma-Poisson counts with log-normal gene means, the last class sequenced `deeper` times."""

    rows: int = 60
    genes: int = 400
    deeper: float = 3
    classes: tuple[float, ...] = (0.5, 0.5)
    least_mean: float = 0
    form: str = "counts"
    centred: bool = False
    planted: float = 0
    """The fold change with which the genes of the first pairs swap places."""

    def __call__(self, random: Generator) -> pl.DataFrame:
        y = np.searchsorted(np.cumsum(self.classes), (np.arange(self.rows) + 0.5) / self.rows)
        last = y == y.max()
        means = np.tile(random.lognormal(1, 2, self.genes), (self.rows, 1))
        if self.planted:
            means[:, : 2 * PLANTED] = 20 * self.planted ** (last[:, None] ^ ([0, 1] * PLANTED))
        depths = random.lognormal(0, 0.25, self.rows) * np.where(last, self.deeper, 1)
        rates = means * depths[:, None] * random.gamma(25, 1 / 25, means.shape)
        counts = random.poisson(rates).astype(np.float64)
        kept = counts.any(axis=0) & (counts.mean(axis=0) >= self.least_mean)
        values = normalised(counts[:, kept], self.form, random)
        return labelled(values - values.mean(axis=0) if self.centred else values, y)


def entered_twice(random: Generator, repeated: int) -> pl.DataFrame:
    once = labelled(random.normal(size=(30, 200)), np.arange(30) % 2)
    return pl.concat([once, once[random.permutation(30)[:repeated]]])


def sampled_twice(random: Generator) -> pl.DataFrame:
    patient = np.repeat(np.arange(30), 2)
    values = random.normal(size=(30, 200))[patient] + random.normal(0, 0.3, (60, 200))
    return labelled(values, patient % 2).with_columns(patient=pl.Series(f"P{p}" for p in patient))


def label_copied(random: Generator) -> pl.DataFrame:
    y = random.permutation(golub()["class"].to_numpy() == "AML")
    return golub().drop("class").with_columns(y=y, aml=y.astype(np.int64))


def with_follow_up(random: Generator) -> pl.DataFrame:
    death, censoring = random.exponential(3, 200), random.uniform(0, 6, 200)
    table = labelled(random.normal(3, 1, (200, 100)), death <= censoring)
    return table.with_columns(futime=np.minimum(death, censoring))


FILTERED, FEW_GENES = Reads(rows=200, least_mean=10), Reads(genes=45)
TABLES: dict[str, Maker] = {
    "Counts, mean ≥ 10, 200 samples": FILTERED,
    "Counts, 45 genes": FEW_GENES,
    "Counts, 400 genes": Reads(),
    "Counts, three unequal classes": Reads(rows=120, classes=(0.5, 0.3, 0.2)),
    "Log-RPKM, prior count 0.5": Reads(form="log-RPKM"),
    "Log-CPM, centred by gene": Reads(form="log-CPM", centred=True),
    "Log-CPM, mean ≥ 10, 200 samples": replace(FILTERED, form="log-CPM"),
    "Log-RPKM, 1.5×, 200 samples": Reads(200, deeper=1.5, form="log-RPKM"),
    "Log-CPM, centred, 1.5×, 200 samples": Reads(200, deeper=1.5, form="log-CPM", centred=True),
    "30 samples entered twice": partial(entered_twice, repeated=30),
    "6 of 30 samples entered twice": partial(entered_twice, repeated=6),
    "30 patients sampled twice": sampled_twice,
    "Golub, shuffled, with a copy of the label": label_copied,
    "Genes and futime, for the event": with_follow_up,
}
WITH_PAIRS = {
    "Counts, mean ≥ 10, 200 samples": replace(FILTERED, planted=1.2),
    "Counts, 45 genes": replace(FEW_GENES, planted=1.45),
    "Counts, 400 genes": Reads(planted=1.55),
}


def outcome(table: pl.DataFrame, seed: int) -> str:
    try:
        result = screen(table, "y", seed=seed, **QUICK)
    except InputError as error:
        if "depth" not in error.options:
            raise
        return "stopped"
    return "clean" if result.significant.is_empty() else "finding"


def finds_unguarded(table: pl.DataFrame, seed: int) -> bool:
    """With every column a feature, no groups, and depth kept."""
    table = table.drop("patient", "sample", strict=False)
    features = [name for name in table.columns if name != "y"]
    # A speck in one column keeps repeated rows from being identical, and changes no order.
    speck = pl.Series(np.arange(table.height) * 1e-9)
    table = table.with_columns(speck=speck - 1e6)
    result = screen(table, "y", [*features, "speck"], seed=seed, **QUICK, depth="keep")
    return not result.significant.is_empty()


def power(make: Maker, draws: int) -> float:
    wanted = {frozenset({f"g{2 * pair}", f"g{2 * pair + 1}"}) for pair in range(PLANTED)}
    found = 0
    for seed in range(draws):
        table = make(np.random.default_rng(seed))
        result = screen(table, "y", k=200, disjoint=False, seed=seed, **QUICK)
        found += len(wanted & set(map(frozenset, result.significant.select("a", "b").rows())))
    return found / (PLANTED * draws)


def main(draws: int = 200, word: str = "") -> None:
    warnings.simplefilter("ignore", TspWarning)
    for name, make in TABLES.items():
        if word in name:
            seen = Counter(outcome(make(np.random.default_rng(s)), s) for s in range(draws))
            bare = sum(finds_unguarded(make(np.random.default_rng(s)), s) for s in range(20))
            print(
                f"{name}: {seen['finding']} findings and {seen['stopped']} stops in {draws}; "
                f"unguarded, {bare} findings in 20",
                flush=True,
            )
    for name, reads in WITH_PAIRS.items():
        if word in name:
            unequal, equal = power(reads, draws), power(replace(reads, deeper=1), draws)
            print(f"{name}: power {unequal:.0%}; at equal depth {equal:.0%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, "".join(sys.argv[2:]))
