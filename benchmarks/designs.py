"""Simulated studies of each design, with no pair related to the target unless some are planted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

Reals = NDArray[np.float64]

PLANTED = [("g0", "g1"), ("g2", "g3"), ("g4", "g5")]


@dataclass(frozen=True)
class Simulated:
    genes: Reals
    columns: dict[str, Any]
    """The target `y`, and the design's columns."""
    signal: Reals
    """What is left of the target beside the design: what a planted pair follows."""
    options: dict[str, Any] = field(default_factory=dict)

    def table(self, effect: float = 0.0) -> pl.DataFrame:
        """In a planted pair, one gene rises and one falls by `effect` for an SD of signal."""
        genes = self.genes.copy()
        shift = effect * (self.signal - self.signal.mean()) / self.signal.std()
        genes[:, : 2 * len(PLANTED)] += np.outer(shift, [1, -1] * len(PLANTED))
        names = [f"g{number}" for number in range(genes.shape[1])]
        return pl.DataFrame(self.columns).hstack(pl.from_numpy(genes, names, orient="row"))


def _genes(random: Generator, *causes: Reals, n_genes: int = 100) -> Reals:
    """Noise, in which each gene has a level, and follows each cause to a degree, of its own."""
    levels = random.normal(0, 1.5, n_genes) * (np.arange(n_genes) >= 2 * len(PLANTED))
    causes_by_row = np.column_stack(causes)
    slopes = random.normal(0, 0.5, (causes_by_row.shape[1], n_genes))
    return levels + random.normal(size=(len(causes_by_row), n_genes)) + causes_by_row @ slopes


def _levels(codes: NDArray[np.integer]) -> Reals:
    return (codes[:, None] == np.arange(codes.max() + 1)) * np.sqrt(2)


def _outcome(
    random: Generator, kind: str, risk: Reals, *, censored: float = 0.3, shift: float = 0.0
) -> tuple[dict[str, Any], Reals, dict[str, Any]]:
    """The target's columns, its signal, and the options that it needs."""
    if kind == "classes":
        y = risk + shift + random.logistic(size=len(risk)) > 0
        return {"y": y}, y * 1.0, {}
    if kind == "four classes":
        y = (np.outer(risk, [-1, 0, 0.5, 1]) + random.gumbel(size=(len(risk), 4))).argmax(axis=1)
        return {"y": y.astype(str)}, (y == 1) * 1.0, {}
    noise = random.normal(size=len(risk))
    if kind != "survival":
        return {"y": np.exp(risk + noise) if kind == "skewed" else risk + noise}, noise, {}
    times = (waits := random.exponential(size=len(risk))) * np.exp(-risk)
    ends = random.exponential((1 - censored) / censored, len(risk))
    columns = {"y": np.minimum(times, ends), "died": times <= ends}
    return columns, -np.log(waits), {"event": "died"}


def with_covariates(kind: str, count: int, **details: float) -> Callable[[Generator], Simulated]:
    def simulate(random: Generator) -> Simulated:
        causes = {"age": random.normal(size=100), "sex": random.choice([-1.0, 1.0], 100)}
        causes = dict([*causes.items(), ("dose", random.exponential(size=100) - 1)][:count])
        risk = sum(causes.values(), np.zeros(100)) / np.sqrt(max(count, 1))
        columns, signal, options = _outcome(random, kind, risk, **details)
        genes = _genes(random, *causes.values() or [risk])
        return Simulated(genes, columns | causes, signal, options | {"covariates": list(causes)})

    return simulate


def curved(kind: str, shape: str) -> Callable[[Generator], Simulated]:
    """The target and the genes follow a covariate, but not along a line."""

    def simulate(random: Generator) -> Simulated:
        x, other, batch = *random.normal(size=(2, 100)), random.integers(1, 5, 100)
        given, causes = {
            "logarithm": ({"dose": np.exp(1.5 * x)}, [1.5 * x]),
            "square": ({"age": x, "weight": other}, [x**2 - 1, other]),
            "coded": ({"batch": batch}, [np.array([1.0, -1.5, 1.5, -1.0])[batch - 1]]),
        }[shape]
        columns, signal, options = _outcome(random, kind, np.sum(causes, axis=0))
        options |= {"covariates": list(given)}
        return Simulated(_genes(random, *causes), columns | given, signal, options)

    return simulate


def batches(random: Generator) -> Simulated:
    """Each of two batches holds 75% of one class."""
    y, batch = np.arange(120) >= 60, (np.arange(120) // 15 % 8 >= 3) ^ (np.arange(120) // 15 == 7)
    genes = _genes(random, _levels(batch.astype(int)), n_genes=200)
    return Simulated(genes, {"y": y, "batch": batch}, y * 1.0, {"strata": "batch"})


def matched_pairs(kind: str, *, aged: bool = False) -> Callable[[Generator], Simulated]:
    def simulate(random: Generator) -> Simulated:
        pair, age = np.arange(100) // 2, random.normal(size=100) * aged
        columns, signal, options = _outcome(random, kind, age)
        if kind == "classes":
            columns["y"] = np.arange(100) % 2 == 0
            signal, age = columns["y"] * 1.0, age + aged * columns["y"]
        options |= {"strata": "pair", "covariates": "age" if aged else None}
        columns |= {"pair": pair} | ({"age": age} if aged else {})
        return Simulated(_genes(random, _levels(pair), age), columns, signal, options)

    return simulate


def grouped(kind: str, *, everything: bool = False) -> Callable[[Generator], Simulated]:
    """60 people with 1 to 5 samples each; with `everything`, in three sites, with age and gaps."""

    def simulate(random: Generator) -> Simulated:
        person = np.repeat(np.arange(60), random.choice([1, 1, 2, 2, 3, 5], 60))
        age, site = random.normal(size=60) * everything, np.arange(60) % 3 * everything
        columns, signal, options = _outcome(random, kind, age + site / 2 - everything / 2)
        genes = _genes(random, 2 * _levels(person), age[person], _levels(site)[person])
        columns = {name: values[person] for name, values in columns.items()} | {"who": person}
        options |= {"groups": "who"}
        if everything:
            genes[random.random(genes.shape) < 0.05] = np.nan
            columns |= {"age": age[person], "site": site[person]}
            options |= {"covariates": "age", "strata": "site"}
        return Simulated(genes, columns, signal[person], options)

    return simulate


def mixed_groups(random: Generator) -> Simulated:
    """Each sample has a class of its own, so some people have one class and some both."""
    person, y = np.arange(100) // 2, random.random(100) < 0.5
    genes = _genes(random, 2 * _levels(person))
    return Simulated(genes, {"y": y, "who": person}, y * 1.0, {"groups": "who"})


def partly_paired(random: Generator) -> Simulated:
    """20 patients with both classes and 60 with one, named as strata."""
    rows = np.arange(100)
    patient, y = np.where(rows < 40, rows // 2, rows - 20), rows % 2 == 0
    genes = _genes(random, _levels(patient))
    return Simulated(genes, {"y": y, "patient": patient}, y * 1.0, {"strata": "patient"})


DESIGNS: dict[str, Callable[[Generator], Simulated]] = {
    "classes": with_covariates("classes", 0),
    "classes, batches": batches,
    "classes, matched pairs": matched_pairs("classes"),
    "classes, matched pairs, age": matched_pairs("classes", aged=True),
    "classes, partly paired": partly_paired,
    "classes, age": with_covariates("classes", 1),
    "classes, 15% in one, age": with_covariates("classes", 1, shift=-2.0),
    "classes, three covariates": with_covariates("classes", 3),
    "classes, a square and a line": curved("classes", "square"),
    "four classes, age": with_covariates("four classes", 1),
    "classes, groups of 1 to 5": grouped("classes"),
    "classes that vary in some groups": mixed_groups,
    "classes, all together": grouped("classes", everything=True),
    "amounts": with_covariates("amounts", 0),
    "amounts, skewed, age": with_covariates("skewed", 1),
    "amounts, three covariates": with_covariates("amounts", 3),
    "amounts, a logarithm": curved("amounts", "logarithm"),
    "amounts, numbered batches": curved("amounts", "coded"),
    "amounts, groups of 1 to 5": grouped("amounts"),
    "survival": with_covariates("survival", 0),
    "survival, age": with_covariates("survival", 1),
    "survival, heavy censoring, age": with_covariates("survival", 1, censored=0.85),
    "survival, three covariates": with_covariates("survival", 3),
    "survival, matched pairs": matched_pairs("survival"),
    "survival, all together": grouped("survival", everything=True),
}
