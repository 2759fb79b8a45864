"""`python -m benchmarks.coverage [TABLES]` counts the validations of noise that claim something.

Each table has no link between genes and outcome, beyond one that its design explains.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from polars_tsp import TspWarning, signature

N_GENES = 60
LOADINGS = np.random.default_rng(0).normal(0, 0.7, (2, N_GENES))
SMALL: dict[str, Any] = {"k": 5, "threads": 1, "progress": False}
OUTCOMES: dict[str, dict[str, Any]] = {
    "two classes": {"target": "y"},
    "three classes": {"target": "y"},
    "amount": {"target": "y"},
    "survival": {"target": "y", "event": "died"},
}


@dataclass
class Study:
    """`nuisance` moves the outcome, and is what the genes may follow."""

    nuisance: np.ndarray
    genes: np.ndarray
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    copies: int = 1
    rare: int = 0
    """The size of the last class, or the number of events, if that is to be small."""


def following(nuisance: np.ndarray, random: np.random.Generator, **more: Any) -> Study:
    genes = random.normal(size=(len(nuisance), N_GENES))
    return Study(nuisance, genes + np.outer(nuisance, LOADINGS[0]), **more)


def sites(random: np.random.Generator, count: int, size: int) -> Study:
    site = np.arange(count * size) // size
    study = following(random.normal(size=count)[site], random, options={"strata": "site"})
    study.genes += random.normal(size=(count, N_GENES))[site]
    study.columns["site"] = np.char.add("site", site.astype(str))
    return study


def aged(random: np.random.Generator, bend: Callable[[np.ndarray], np.ndarray]) -> Study:
    age = random.normal(size=100)
    return following(
        bend(age), random, columns={"age": 60 + 9 * age}, options={"covariates": "age"}
    )


def sites_and_age(random: np.random.Generator) -> Study:
    study, age = sites(random, 3, 40), random.normal(size=120)
    study.genes += np.outer(age, LOADINGS[1])
    study.nuisance, study.columns["age"] = study.nuisance + age, 60 + 9 * age
    study.options["covariates"] = "age"
    return study


DESIGNS: dict[str, Callable[[np.random.Generator], Study]] = {
    "plain": lambda random: following(np.zeros(60), random),
    "24 samples": lambda random: following(np.zeros(24), random),
    "one in a class": lambda random: following(np.zeros(40), random, rare=1),
    "three in a class": lambda random: following(np.zeros(40), random, rare=3),
    "4 sites": lambda random: sites(random, 4, 30),
    "15 batches": lambda random: sites(random, 15, 8),
    "age": lambda random: aged(random, lambda age: age),
    "age, bent": lambda random: aged(random, lambda age: age**2 - 1),
    "sites and age": sites_and_age,
    "measured twice": lambda random: following(np.zeros(40), random, copies=2),
    "3 a patient": lambda random: following(
        np.zeros(30), random, copies=3, options={"groups": "patient"}
    ),
}


def outcome_of(kind: str, study: Study, random: np.random.Generator) -> dict[str, np.ndarray]:
    n_rows, rare = len(study.nuisance), np.arange(len(study.nuisance)) < study.rare
    if kind == "survival":
        times, ends = random.exponential(np.exp(-study.nuisance)), random.exponential(2, n_rows)
        return {"y": np.minimum(times, ends), "died": rare if study.rare else times < ends}
    latent = study.nuisance + random.logistic(size=n_rows) * 0.7
    if kind == "amount":
        return {"y": latent}
    count = 2 if kind == "two classes" else 3
    common = count - bool(study.rare)
    codes = np.searchsorted(np.quantile(latent, np.arange(1, common) / common), latent)
    return {"y": np.array(["a", "b", "c"])[np.where(rare, count - 1, codes)]}


def table_of(kind: str, study: Study, random: np.random.Generator) -> pl.DataFrame:
    rows = np.repeat(np.arange(len(study.genes)), study.copies)
    genes = study.genes[rows] + random.normal(0, 0.15, (len(rows), N_GENES))
    columns = outcome_of(kind, study, random) | study.columns
    if "groups" in study.options:
        columns["patient"] = np.char.add("p", np.arange(len(study.genes)).astype(str))
    described = pl.DataFrame({name: cells[rows] for name, cells in columns.items()})
    return described.hstack(pl.DataFrame(genes, [f"g{at}" for at in range(N_GENES)], orient="row"))


def draw(kind: str, design: str, seed: int) -> tuple[pl.DataFrame, Study]:
    random = np.random.default_rng([seed, list(DESIGNS).index(design)])
    return table_of(kind, study := DESIGNS[design](random), random), study


def covers_chance(kind: str, design: str, seed: int) -> bool:
    """Whether every interval of a figure that ranks or calls the samples does. Unknown ones do."""
    table, study = draw(kind, design, seed)
    with warnings.catch_warnings(action="ignore", category=TspWarning):
        result = signature.cross_validate(
            table, **OUTCOMES[kind], **study.options, **SMALL, seed=seed
        )
    chances = {"balanced_accuracy": result.chance, "auc": 0.5, "concordance": 0.5, "correlation": 0}
    return not any(
        each.low > chances[name] or each.high < chances[name]
        for name, each in result.estimates.items()
        if name in chances
    )


@cache
def reading_off_age(kind: str, design: str) -> signature.Signature:
    """It is fitted without the design, so it learns the genes that follow that."""
    table, study = draw(kind, design, 2**31)
    return signature.fit(table.drop(*study.columns), **OUTCOMES[kind], **SMALL)


def adds_falsely(kind: str, design: str, seed: int) -> bool:
    table, study = draw(kind, design, seed)
    with warnings.catch_warnings(action="ignore", category=TspWarning):
        result = reading_off_age(kind, design).validate(table, **study.options)
    return result.evaluation.added_value_p <= 0.05


def rows(check: Callable[[str, str, int], bool], designs: list[str], tables: int) -> Iterator[str]:
    yield f"| Design | {' | '.join(OUTCOMES)} |\n{'|---' * (len(OUTCOMES) + 1)}|"
    for design in designs:
        shares = (np.mean([check(kind, design, n) for n in range(tables)]) for kind in OUTCOMES)
        yield f"| {design} | {' | '.join(f'{share:.1%}' for share in shares)} |"


def main(tables: int = 400) -> None:
    print(f"Cross-validations whose intervals cover chance, of {tables:,}:\n")
    for row in rows(covers_chance, list(DESIGNS), tables):
        print(row, flush=True)
    print(f"\nSignatures that read off age, and seem to add to it, of {tables:,}:\n")
    for row in rows(adds_falsely, [name for name in DESIGNS if "age" in name], tables):
        print(row, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
