"""`python -m benchmarks.discoveries [TABLES [SECTION ...]]` measures power and error rates."""

import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator, default_rng

from benchmarks.designs import DESIGNS, PLANTED, Reals, Simulated
from polars_tsp import ScreenResult, TspWarning, screen
from polars_tsp.screening.effects import EffectModel
from polars_tsp.screening.options import RankOptions
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.reading import read_study

_PLANTED_GENES = [gene for pair in PLANTED for gene in pair]
_SOME_DESIGNS = ["classes", "classes, age", "classes, batches", "amounts", "survival"]


def _screen(table: pl.DataFrame, seed: int, **options: Any) -> ScreenResult:
    with warnings.catch_warnings(action="ignore", category=TspWarning):
        return screen(
            table, "y", **{"nperm": 99, "seed": seed, "relief": False, "threads": 1, **options}
        )


def _has_planted(pairs: pl.DataFrame) -> pl.Series:
    return pairs["a"].is_in(_PLANTED_GENES) | pairs["b"].is_in(_PLANTED_GENES)


def small_study(size: int, shift: float, seed: int, *, aged: bool = False) -> pl.DataFrame:
    """The pairs that hold up in two classes of `size`, with 6 of 600 genes `shift` SD apart."""
    random, y = default_rng(seed), np.arange(2 * size) % 2
    genes = random.normal(0, 1.5, 600) + random.normal(size=(2 * size, 600))
    genes[:, :6] += np.outer(y - 0.5, [shift, -shift] * 3)
    ages = np.repeat(random.normal(60, 9, size), 2) + random.normal(0, 4, 2 * size)
    columns = {"y": y == 1} | ({"age": ages} if aged else {})
    table = Simulated(genes, columns, 1.0 * y).table()
    return _screen(table, seed, k=1, covariates="age" if aged else None).significant


def small_studies(size: int, tables: int, *, aged: bool = False) -> tuple[float, float]:
    """The share of null tables with a finding, and of a tenth as many that find a planted gene."""
    alarms = [small_study(size, 0, seed, aged=aged).height for seed in range(tables)]
    planted = (small_study(size, 5, seed, aged=aged) for seed in range(max(tables // 10, 1)))
    return float(np.mean(alarms)), float(np.mean([_has_planted(each).any() for each in planted]))


def false_discoveries(design: str, tables: int, effect: float = 0.6) -> tuple[float, float]:
    """At `fdr=0.05`: the mean share of pairs without a planted gene, and pairs per max-T pair."""
    shares, found, holding = [], 0, 0
    for seed in range(tables):
        study = DESIGNS[design](default_rng(seed))
        result = _screen(study.table(effect), seed, k=1, **study.options)
        pairs = result.all_significant(fdr=0.05)
        shares.append((~_has_planted(pairs)).sum() / max(pairs.height, 1))
        found, holding = found + pairs.height, holding + result.n_significant
    return float(np.mean(shares)), found / max(holding, 1)


def one_gene(design: str, tables: int) -> tuple[float, float]:
    """Where g0 alone follows the target: how often a pair adds, and g0 is the only marker."""
    found = []
    for seed in range(tables):
        study = DESIGNS[design](default_rng(seed))
        study.genes[:, 0] += 1.5 * _standardised(study.signal)
        result = _screen(study.table(), seed, **study.options)
        adds = (result.summary["pair_adds_p"] <= 0.05).any()
        found.append((adds, result.markers["gene"].to_list() == ["g0"]))
    return float(np.mean(found, axis=0)[0]), float(np.mean(found, axis=0)[1])


def shared_noise(design: str, tables: int) -> float:
    """Where g0 and g1 share a noise that hides their difference: how often their pair adds."""
    found = 0
    for seed in range(tables):
        study = DESIGNS[design](random := default_rng(seed))
        own = random.normal(0, 0.3, (len(study.signal), 2))
        shift = np.outer(_standardised(study.signal), [0.3, -0.3])
        study.genes[:, :2] = random.normal(0, 2, (len(own), 1)) + own + shift
        pairs = _screen(study.table(), seed, **study.options).summary.filter(
            pl.col("pair").is_in(["g0__g1", "g1__g0"])
        )
        found += (pairs["pair_adds_p"] <= 0.05).any()
    return found / tables


def _standardised(values: Reals) -> Reals:
    return np.asarray((values - values.mean()) / values.std())


def _known_effect(kind: str, design: str, random: Generator) -> tuple[pl.DataFrame, dict[str, Any]]:
    """One pair, whose log odds ratio, log hazard ratio or difference is 1."""
    n, options = 200, dict[str, Any]()
    age = random.normal(size=n) * ("age" in design)
    batch = np.arange(n) // 2 if "matched" in design else np.arange(n) % 4 * ("batches" in design)
    level = random.normal(0, 0.7, n)[batch] * (batch.max() > 0)
    side = random.random(n) < 1 / (1 + np.exp(-age / 2 - level))
    risk = side + age / 2 + level
    columns: dict[str, Any] = {"y": risk + random.normal(size=n)}
    if kind == "classes":
        columns["y"] = risk + random.logistic(size=n) > 0.5
        if "matched" in design:  # One case in each pair.
            utility = risk + random.gumbel(size=n)
            columns["y"] = utility > utility[np.arange(n) ^ 1]
    elif kind == "survival":
        times, ends = random.exponential(size=n) * np.exp(-risk), random.exponential(2, n)
        columns, options["event"] = {"y": np.minimum(times, ends), "died": times <= ends}, "died"
    table = pl.DataFrame(columns | {"age": age, "batch": batch, "who": np.arange(n), "z": side})
    if "groups" in design:
        table = table[np.repeat(np.arange(n // 2), random.choice([1, 2, 3, 5], n // 2))]
    a = pl.Series(random.normal(size=table.height))
    table = table.with_columns(a=a, b=a + 1 - 2 * table["z"].cast(pl.Float64))
    return table, options | {
        "strata": "batch" if batch.max() else None,
        "covariates": "age" if "age" in design else None,
        "groups": "who" if "groups" in design else None,
    }


def coverage(kind: str, design: str, tables: int) -> float:
    """How often the interval of a fixed pair holds the true effect."""
    truth, covered = 1.0 if kind == "amounts" else np.e, 0
    for seed in range(tables):
        table, options = _known_effect(kind, design, default_rng(seed))
        study = read_study(table, RankOptions(target="y", features=["a", "b"], **options))
        effects = EffectModel(NullModel.of(study.outcome, study.design), study.design)
        sides = table["z"].cast(pl.Float64).to_numpy()[None]
        _, low, high = study.outcome.effects(sides, effects.adjustment)[0]
        covered += bool(low <= truth <= high)
    return covered / tables


def _small_rows(tables: int) -> Iterator[str]:
    for size, aged in ((5, False), (8, False), (8, True)):
        alarms, found = small_studies(size, tables, aged=aged)
        yield f"{size} + {size}{', age' * aged}: false alarms {alarms:.1%}, found {found:.0%}"


def _fdr_rows(tables: int) -> Iterator[str]:
    for design in _SOME_DESIGNS:
        rate, gain = false_discoveries(design, tables // 5)
        yield f"{design}: false discoveries {rate:.1%}, in {gain:.1f} times the pairs"


def _gene_rows(tables: int) -> Iterator[str]:
    for design in _SOME_DESIGNS:
        (adds, alone), cancels = one_gene(design, tables // 5), shared_noise(design, tables // 10)
        yield (
            f"{design}: with one gene, a pair adds in {adds:.1%} and it is the only marker in "
            f"{alone:.0%}; with shared noise, the pair adds in {cancels:.0%}"
        )


def _coverage_rows(tables: int) -> Iterator[str]:
    designs = [
        "plain",
        "batches",
        "age",
        "matched",
        "matched, age",
        "groups",
        "groups, age, batches",
    ]
    for kind in ("classes", "amounts", "survival"):
        for design in designs:
            if (kind, design) != ("survival", "matched, age"):  # That design is refused.
                yield f"{kind}, {design}: {coverage(kind, design, tables // 2):.1%} covered"


SECTIONS: dict[str, Callable[[int], Iterator[str]]] = {
    "small": _small_rows,
    "fdr": _fdr_rows,
    "genes": _gene_rows,
    "coverage": _coverage_rows,
}


def main(tables: str = "1000", *sections: str) -> None:
    warnings.simplefilter("ignore", TspWarning)
    for section in sections or SECTIONS:
        for row in SECTIONS[section](int(tables)):
            print(row, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
