"""Studies with no true difference, whose design and flaws are drawn at random by a seed.

Genes depend on the target only through what the options name, or through how they were measured.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.designs import Reals

FOLLOWS = " following"
"""Ends the name of each level at which a nuisance follows the target."""


def _either(*levels: str) -> list[str]:
    return [level + ending for level in levels for ending in ("", FOLLOWS)]


# A level that is listed twice is drawn twice as often.
FACTORS: dict[str, list[str]] = {
    "outcome": ["two classes"] * 3 + ["three classes", "amounts", "skewed"] + ["survival"] * 2,
    "samples": ["10", "16", "30", "30", "60", "60", "120", "120", "400"],
    "features": ["40", "100", "100", "200"],
    "balance": ["1:1", "1:1", "1:2", "1:5"],
    "genes": ["noise", "correlated", "real", "real"],
    "strata": ["none"] * 4 + [*_either("batches"), "batches following", "pairs", "partly paired"],
    "covariates": ["none"] * 8 + _either("straight", "skewed", "bent", "coded", "several"),
    "groups": ["none"] * 7 + [*_either("named"), "even", "unnamed"],
    "copies": ["none"] * 6 + _either("near"),
    "missing": ["none"] * 4 + _either("cells"),
    "ties": ["none"] * 5 + ["rounded", "zeros", *_either("floor")],
    "scale": ["arrays", "arrays", "counts", "logs", "shares"],
    "depth": ["even", *_either("varied")],
    "censoring": ["0%", "30%", "70%", "85%", "by the genes"],
    "stray": ["none"] * 4 + _either("serial number", "months"),
}
_SHARES = {"1:1": 1 / 2, "1:2": 1 / 3, "1:5": 1 / 6}
_ROWS_A_PERSON = {"none": 1.0, "named": 2.5, "named following": 3.0, "even": 3.0, "unnamed": 3.0}


@dataclass
class RandomStudy:
    random: Generator
    levels: dict[str, str]
    """The level of each factor that applies."""
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    genes: Reals = field(init=False)
    risk: Reals = field(init=False)
    """What the design adds to the target."""
    high: NDArray[np.bool_] = field(init=False)
    """The last class, or the high end of the target: what a nuisance can follow."""

    def kind(self, factor: str) -> str:
        return self.levels.get(factor, "none").removesuffix(FOLLOWS)

    def follows(self, factor: str) -> bool:
        return self.levels.get(factor, "").endswith(FOLLOWS)

    def table(self) -> pl.DataFrame:
        names = [f"g{number}" for number in range(self.genes.shape[1])]
        return pl.DataFrame(self.columns).hstack(pl.from_numpy(self.genes, names, orient="row"))

    def take(self, rows: NDArray[np.intp]) -> None:
        self.genes, self.high = self.genes[rows], self.high[rows]
        self.columns = {name: values[rows] for name, values in self.columns.items()}

    def cause(self, values: Reals, *, of_target: bool) -> None:
        """Make each gene follow `values`, to a degree of its own."""
        values = (values - values.mean()) / (values.std() or 1)
        slopes = self.random.normal(0, self.random.uniform(0.3, 1), self.genes.shape[1])
        self.genes += np.outer(values, slopes * self.genes.std(axis=0))
        self.risk += of_target * self.random.uniform(0.6, 1.4) * values

    def add_noise(self, rows: slice, share: float) -> None:
        noise = self.random.normal(0, share, self.genes[rows].shape)
        self.genes[rows] += noise * self.genes.std(axis=0)


def draw_study(
    seed: int, real: Sequence[Reals] = (), fixed: Mapping[str, str] | None = None
) -> RandomStudy:
    """`real` holds tables of samples × genes on a log scale. `fixed` sets some factors' levels."""
    random = np.random.default_rng(seed)
    levels = {name: str(random.choice(each)) for name, each in FACTORS.items()} | dict(fixed or {})
    if levels["outcome"] != "survival":
        del levels["censoring"]
    if levels["scale"] == "arrays":
        del levels["depth"]
    if "pair" in levels["strata"] or int(levels["samples"]) < 30:
        levels["groups"] = "none"
    study = RandomStudy(random, levels)
    _people(study, real)
    for step in (_strata, _covariates, _target, _groups, _copies, _measure, _blur, _stray):
        step(study)
    return study


def _people(study: RandomStudy, real: Sequence[Reals]) -> None:
    random, levels = study.random, study.levels
    size = round(int(levels["samples"]) / _ROWS_A_PERSON[levels["groups"]])
    width = int(levels["features"])
    tables = [each for each in real if len(each) >= size and each.shape[1] >= width]
    if levels["genes"] == "real" and tables:
        table = tables[random.integers(len(tables))]
        rows, columns = random.permutation(len(table))[:size], random.permutation(table.shape[1])
        study.genes = table[np.ix_(rows, columns[:width])]
    else:
        study.genes = random.normal(8, 1.5, width) + random.normal(size=(size, width))
        if levels["genes"] != "noise":
            levels["genes"] = "correlated"
            study.genes += random.normal(size=(size, 3)) @ random.normal(0, 0.5, (3, width))
    study.risk = np.zeros(size)


def _strata(study: RandomStudy) -> None:
    random, kind, size = study.random, study.kind("strata"), len(study.genes)
    if kind == "batches":
        count = random.integers(2, min(6, size // 5) + 1)
        batch = random.integers(0, count, size)
        for _ in range(2):
            study.cause(random.normal(size=count)[batch], of_target=study.follows("strata"))
        study.columns["batch"], study.options["strata"] = np.char.mod("B%d", batch), "batch"
    elif kind != "none":
        paired = size if kind == "pairs" else 2 * int(size * random.uniform(0.1, 0.4))
        rows = np.arange(size)
        patient = np.where(rows < paired, rows // 2, rows)
        shared = random.normal(size=study.genes.shape) * study.genes.std(axis=0)
        study.genes += shared[patient]
        study.columns["patient"], study.options["strata"] = np.char.mod("P%d", patient), "patient"


def _covariates(study: RandomStudy) -> None:
    random, kind, size = study.random, study.kind("covariates"), len(study.genes)
    x, code = random.normal(size=size), random.integers(0, random.integers(3, 7), size)
    sex, dose = random.integers(0, 2, size), random.lognormal(0, 1.2, size)
    bends = [x**2, np.abs(x), 1.0 * (x > 0.3), np.sin(2 * x)]
    columns = {"age": 60 + 10 * x, "dose": dose, "plate": code + 1, "sex": sex}
    names, causes = {
        "none": ([], []),
        "straight": (["age"], [x]),
        "skewed": (["dose"], [np.log(dose) if random.random() < 0.7 else dose]),
        "bent": (["age"], [bends[random.integers(len(bends))]]),
        "coded": (["plate"], [random.normal(size=6)[code]]),
        "several": (["age", "dose", "sex"], [x**2, np.log(dose), x * (sex - 0.5) + sex]),
    }[kind]
    for cause in causes:
        study.cause(cause, of_target=study.follows("covariates"))
    study.columns |= {name: columns[name] for name in names}
    study.options["covariates"] = names or None


def _target(study: RandomStudy) -> None:
    random, kind, size = study.random, study.kind("outcome"), len(study.genes)
    latent = study.risk + (random.logistic if "classes" in kind else random.normal)(size=size)
    if kind == "survival":
        latent = study.risk * 0.7 - np.log(random.exponential(size=size))
    count = max(3, round(size * _SHARES[study.kind("balance")]))
    places = np.argsort(np.argsort(-latent))
    study.high, y = places < count, np.exp(latent) if kind == "skewed" else latent
    if kind == "two classes" and "patient" in study.columns:
        first = 2 * np.flatnonzero(np.equal(*study.columns["patient"].reshape(-1, 2).T))
        study.high[first] = latent[first] > latent[first + 1]
        study.high[first + 1] = ~study.high[first]
    if "classes" in kind:
        middle = (places < (size + count) / 2) & (kind == "three classes")
        y = np.where(study.high, "ill", np.where(middle, "mild", "well"))
    study.columns["y"] = y
    if kind == "survival":
        _censor(study, np.exp(-latent))


def _censor(study: RandomStudy, times: Reals) -> None:
    ends, level = study.random.exponential(size=len(times)), study.kind("censoring")
    if level == "by the genes":  # As when the year of enrolment shows in the genes.
        late = 1.0 * (study.random.random(len(times)) < 0.5)
        study.cause(late, of_target=False)
        ends, level = ends / (1 + 2 * late), "50%"
    ends *= np.quantile(times / ends, 1 - int(level[:-1]) / 100) * 1.001
    study.columns |= {"y": np.minimum(times, ends), "died": 1 * (times <= ends)}
    study.options["event"] = "died"


def _groups(study: RandomStudy) -> None:
    kind, size = study.kind("groups"), len(study.genes)
    if kind == "none":
        return
    sizes = study.random.choice([1, 1, 2, 3, 3, 5], size) if kind == "named" else np.full(size, 3)
    sizes = np.where(study.high, 1, 5) if study.follows("groups") else sizes
    study.columns["source"] = np.char.mod("k%d", study.random.permutation(size))
    study.take(np.repeat(np.arange(size), sizes))
    study.add_noise(slice(None), study.random.uniform(0.4, 1.5))
    study.options["groups"] = None if kind == "unnamed" else "source"


def _copies(study: RandomStudy) -> None:
    if study.kind("copies") == "none":
        return
    random, size = study.random, len(study.genes)
    chances = random.uniform(0.2, 0.8) * (study.high if study.follows("copies") else 1)
    study.take(np.append(np.arange(size), np.flatnonzero(random.random(size) < chances)))
    study.add_noise(slice(size, None), random.uniform(0.05, 0.3))
    study.genes[size:] += random.normal(0, 0.3)


def _measure(study: RandomStudy) -> None:
    random, kind, size = study.random, study.kind("scale"), len(study.genes)
    if kind == "arrays":
        return
    depths = random.lognormal(0, 0.05 if study.kind("depth") == "even" else 0.4, size)
    depths *= np.where(study.high & study.follows("depth"), random.choice([1 / 3, 3]), 1)
    rates = 2 ** np.clip(study.genes - np.median(study.genes), -12, 8)
    reads = random.choice([10, 100, 1000]) * rates.shape[1] * depths[:, None]
    study.genes = 1.0 * random.poisson(rates / rates.sum(axis=1, keepdims=True) * reads)
    if kind != "counts":
        study.genes /= np.maximum(study.genes.sum(axis=1, keepdims=True), 1)
    if kind == "logs":
        study.genes = np.log2(1e6 * study.genes + 1)


def _blur(study: RandomStudy) -> None:
    random, kind, genes = study.random, study.kind("ties"), study.genes
    if kind == "rounded":
        study.genes = genes.round(3 if study.kind("scale") == "shares" else 0)
    elif kind == "zeros":
        genes[random.random(genes.shape) < random.uniform(0.1, 0.6)] = 0
    elif kind == "floor":
        shares = np.where(study.high & study.follows("ties"), 0.35, 0.15)
        study.genes = np.maximum(genes, np.quantile(genes, shares, method="lower")[:, None])
    if study.kind("missing") != "none":
        chances = np.where(study.high & study.follows("missing"), random.uniform(0.2, 0.5), 0.05)
        study.genes[random.random(genes.shape) < chances[:, None]] = np.nan


def _stray(study: RandomStudy) -> None:
    """Also orders the rows: by the target only where a serial number is to follow it."""
    random, kind, size = study.random, study.kind("stray"), len(study.genes)
    follows = study.high & study.follows("stray")
    study.take(np.lexsort((random.random(size), follows & (kind == "serial number"))))
    if kind == "serial number":
        study.columns["accession"] = random.integers(1, 900) + random.integers(1, 9, size).cumsum()
    elif kind == "months":
        study.columns["mfs_months"] = (random.gamma(3, 25, size) / (1 + 5 * follows)).round(1)
