"""Simulated tables in which the precision of the samples follows the target, and nothing else."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

PLANTED = 3


def labelled(values: Values, y: NDArray[Any]) -> pl.DataFrame:
    names = [f"g{column}" for column in range(values.shape[1])]
    return pl.from_numpy(values, names, orient="row").with_columns(y=y)


def per_million(counts: Values, prior: float = 0) -> Values:
    return np.asarray(1e6 * (counts + prior) / counts.sum(axis=1, keepdims=True))


def normalised(counts: Values, form: str, random: Generator) -> Values:
    """`form` is "counts", "log-counts", "CPM", "log-CPM", "log-TPM", "voom" or "log-RPKM"."""
    if form in ("counts", "log-counts"):
        return counts if form == "counts" else np.log1p(counts)
    lengths = random.lognormal(0.7, 0.7, counts.shape[1]) if form[-3:] in ("TPM", "PKM") else 1
    if form in ("voom", "log-RPKM"):
        return np.log2(per_million(counts, prior=0.5) / lengths)
    shares = per_million(counts / lengths)
    return shares if form == "CPM" else np.log2(shares + 1)


@dataclass(frozen=True)
class Reads:
    """Gamma-Poisson counts with log-normal gene means, the last class sequenced `deeper` times."""

    rows: int = 60
    genes: int = 400
    deeper: float = 3
    classes: tuple[float, ...] = (0.5, 0.5)
    level: float = 1
    """The mean of the genes' log means."""
    spread: float = 0.2
    """A gene's coefficient of variation, before it is counted."""
    least_mean: float = 0
    form: str = "counts"
    genewise: str = ""
    """Genes can be "centred" or "standardised"."""
    planted: float = 0
    """The fold change with which the genes of the first pairs swap places."""

    def __call__(self, random: Generator) -> pl.DataFrame:
        y = np.searchsorted(np.cumsum(self.classes), (np.arange(self.rows) + 0.5) / self.rows)
        last = y == y.max()
        means = np.tile(random.lognormal(self.level, 2, self.genes), (self.rows, 1))
        if self.planted:
            means[:, : 2 * PLANTED] = 20 * self.planted ** (last[:, None] ^ ([0, 1] * PLANTED))
        depths = random.lognormal(0, 0.25, self.rows) * np.where(last, self.deeper, 1)
        rates = means * depths[:, None] * random.gamma(self.spread**-2, self.spread**2, means.shape)
        counts = random.poisson(rates).astype(np.float64)
        kept = counts.any(axis=0) & (counts.mean(axis=0) >= self.least_mean)
        values = normalised(counts[:, kept], self.form, random)
        values = values - values.mean(axis=0) if self.genewise else values
        return labelled(
            values / values.std(axis=0) if self.genewise == "standardised" else values, y
        )


@dataclass(frozen=True)
class _Uneven:
    rows: int = 60
    genes: int = 100
    task: str = "classes"
    """Or "amount" or "survival"."""
    share: float = 1 / 3
    """Of the first class."""

    def targets(self, random: Generator) -> tuple[pl.DataFrame, Values]:
        """The target's columns, and how far up each row is: 0 or 1 for classes, else in between."""
        places = (np.arange(self.rows) + 0.5) / self.rows
        if self.task == "classes":
            return pl.DataFrame({"y": places > self.share}), 1.0 * (places > self.share)
        times = np.sort(random.exponential(1, self.rows))
        if self.task == "amount":
            return pl.DataFrame({"y": np.log(times)}), places
        ends = random.uniform(0, 4, self.rows)
        return pl.DataFrame({"y": np.minimum(times, ends), "died": times <= ends}), places


def _table(values: Values, targets: pl.DataFrame) -> pl.DataFrame:
    return labelled(values, np.zeros(len(values))).drop("y").hstack(targets)


@dataclass(frozen=True)
class Groups(_Uneven):
    """Noisy samples of `rows` people: one each at the low end, and `most` at the high end."""

    rows: int = 54
    most: int = 5

    def __call__(self, random: Generator) -> pl.DataFrame:
        targets, places = self.targets(random)
        person = np.repeat(np.arange(self.rows), np.rint(self.most**places).astype(int))
        own = random.normal(0, 0.5, (self.rows, self.genes))[person]
        return _table(own + random.normal(size=own.shape), targets[person]).with_columns(
            person=pl.Series(f"P{each}" for each in person)
        )


@dataclass(frozen=True)
class Gaps(_Uneven):
    """Samples from two sites, which miss up to `rate` of their cells towards the high end."""

    rate: float = 0.5
    pattern: str = "cells"
    """Or "blocks" of genes that go missing together; or "genes": each end misses its own."""

    def __call__(self, random: Generator) -> pl.DataFrame:
        targets, places = self.targets(random)
        values = random.normal(size=(self.rows, self.genes))
        draws, rates = random.random(values.shape), self.rate * places[:, None]
        if self.pattern == "blocks":
            draws = draws[:, np.arange(self.genes) % 3]
        if self.pattern == "genes":
            rates = np.where(np.arange(self.genes) % 2, rates, self.rate - rates)
        values[draws < rates] = np.nan
        return _table(values, targets).with_columns(site=np.arange(self.rows) % 2)


@dataclass(frozen=True)
class Limits(_Uneven):
    """Log intensities, of which the lowest share in `lost` is not detected at either end."""

    genes: int = 200
    lost: tuple[float, float] = (0.1, 0.35)
    filling: str = "random"
    """Or "constant", at half the limit; or "missing"."""
    by_gene: bool = False
    blur: float = 0
    """The standard deviation of the limit from cell to cell."""

    def __call__(self, random: Generator) -> pl.DataFrame:
        targets, places = self.targets(random)
        values = random.normal(random.normal(20, 2, self.genes), 1, (self.rows, self.genes))
        low, high = np.quantile(values, self.lost, axis=0 if self.by_gene else None)
        limits = low + (high - low) * places[:, None]
        fillings = {
            "random": random.normal(limits - 1, 0.3, values.shape),
            "constant": limits - 1,
            "missing": np.nan,
        }
        undetected = values < random.normal(limits, self.blur, values.shape)
        return _table(np.where(undetected, fillings[self.filling], values), targets)
