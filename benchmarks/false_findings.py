"""`python -m benchmarks.false_findings [DRAWS [WORD ...]]` screens tables with no difference.

It counts the findings and the stops under default settings. Then it plants pairs in a quarter as
many tables, and counts those that hold up. Each WORD picks tables by their name.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.uneven_tables import PLANTED, Gaps, Groups, Limits, Reads, labelled
from polars_tsp import InputError, TspWarning, screen
from polars_tsp.datasets import golub

Maker: TypeAlias = Callable[[Generator], pl.DataFrame]

QUICK: dict[str, Any] = {"nperm": 39, "relief": False, "threads": 1}
ROLES = {"strata": "site", "groups": "person", "event": "died"}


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
    "Log-CPM, centred by gene": Reads(form="log-CPM", genewise="centred"),
    "Log-CPM, mean ≥ 10, 200 samples": replace(FILTERED, form="log-CPM"),
    "Log-RPKM, 1.5×, 200 samples": Reads(200, deeper=1.5, form="log-RPKM"),
    "Log-CPM, centred, 1.5×, 200 samples": Reads(
        200, deeper=1.5, form="log-CPM", genewise="centred"
    ),
    "Log-CPM, mean ≥ 10, 60 samples": Reads(least_mean=10, form="log-CPM"),
    "Log-RPKM, mean ≥ 10": Reads(least_mean=10, form="log-RPKM"),
    "Log-RPKM, standardised, 1.5×": Reads(deeper=1.5, form="log-RPKM", genewise="standardised"),
    "Log-counts, sparse": Reads(120, 200, level=-3, spread=2, form="log-counts"),
    "Log-TPM, 1.5×": Reads(deeper=1.5, form="log-TPM"),
    "Groups of 1 and 5": Groups(),
    "Groups of 1 to 5, by an amount": Groups(task="amount"),
    "Groups of 1 to 5, by survival": Groups(task="survival"),
    "Half missing in one class": Gaps(),
    "Half missing, by an amount": Gaps(task="amount"),
    "Half missing, by survival": Gaps(task="survival"),
    "Half missing in blocks": Gaps(pattern="blocks"),
    "Half missing in other genes": Gaps(pattern="genes"),
    "Limits, low values missing": Limits(filling="missing"),
    "Limits, imputed as a constant": Limits(filling="constant"),
    "Limits, imputed at random": Limits(),
    "Limits, imputed for each gene": Limits(filling="constant", by_gene=True),
    "Limits, by an amount": Limits(task="amount"),
    "Limits, by survival": Limits(task="survival"),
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
    "Log-CPM, mean ≥ 10, 60 samples": Reads(least_mean=10, form="log-CPM", planted=1.55),
}


def roles_of(table: pl.DataFrame) -> dict[str, Any]:
    return {role: name for role, name in ROLES.items() if name in table.columns}


def outcome(table: pl.DataFrame, seed: int) -> str:
    try:
        result = screen(table, "y", k=1, seed=seed, **QUICK, **roles_of(table))
    except InputError as error:
        if "depth" not in error.options:
            raise
        return "stopped"
    return "clean" if result.significant.is_empty() else "finding"


def power(make: Maker, draws: int) -> float:
    wanted = {frozenset({f"g{2 * pair}", f"g{2 * pair + 1}"}) for pair in range(PLANTED)}
    found = 0
    for seed in range(draws):
        table = make(np.random.default_rng(seed))
        result = screen(table, "y", k=200, disjoint=False, seed=seed, **QUICK)
        found += len(wanted & set(map(frozenset, result.significant.select("a", "b").rows())))
    return found / (PLANTED * draws)


def main(draws: int = 400, *words: str) -> None:
    warnings.simplefilter("ignore", TspWarning)
    for name, make in TABLES.items():
        if any(word in name for word in words or [""]):
            seen = Counter(outcome(make(np.random.default_rng(s)), s) for s in range(draws))
            print(f"{name}: {seen['finding']} findings and {seen['stopped']} stops", flush=True)
    for name, reads in WITH_PAIRS.items():
        if any(word in name for word in words or [""]):
            unequal, equal = (power(each, draws // 4) for each in (reads, replace(reads, deeper=1)))
            print(f"{name}: power {unequal:.0%}; at equal depth {equal:.0%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400, *sys.argv[2:])
