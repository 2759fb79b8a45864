"""The other tools, timed on data that is already in their own form. None means absent."""

from collections.abc import Callable
from functools import cache
from importlib import import_module, metadata
from typing import Any

import numpy as np
import polars as pl

from benchmarks.measure import Timed, timed, timed_once
from parity import r

Scores = dict[str, float]

R_PACKAGES = ("praznik", "CORElearn", "AppliedPredictiveModeling", "switchBox")
PYTHON_PACKAGES = ("fast-select", "skrebate")


def versions() -> dict[str, str]:
    found = {name: "absent" if r.why_absent(name) else r.version(name) for name in R_PACKAGES}
    return found | {name: _python_version(name) or "absent" for name in PYTHON_PACKAGES}


@cache
def praznik_rate() -> float | None:
    """Rows × pairs a second of `MIM` alone, on 200 × 200,000 logical columns, on all cores."""
    if r.why_absent("praznik"):
        return None
    built = r.run("function() as.data.frame(matrix(runif(200 * 2e5) > 0.5, 200))")
    labels = r.run("function() factor(rep(1:2, 100))")
    return 200 * 200_000 / timed(lambda: r.run("praznik::MIM", built, labels, k=20)).seconds


def transform(table: pl.DataFrame) -> Timed[list[int]] | None:
    """The answer is each pair's number of true rows."""
    if r.why_absent("praznik", "tspTransform"):
        return None
    features, _ = _in_r(table)
    built = timed(lambda: r.run("praznik::tspTransform", features))
    return Timed(built.seconds, list(r.run("function(x) vapply(x, sum, 0L)", built.answer)))


def mim_of_transform(table: pl.DataFrame) -> Timed[Scores] | None:
    if r.why_absent("praznik", "tspTransform"):
        return None
    chain = "function(x, y) praznik::MIM(praznik::tspTransform(x), y, 20)$score"
    data = _in_r(table)
    return timed_once(lambda: r.named(r.run(chain, *data)))


def select(table: pl.DataFrame, method: str) -> Timed[Scores] | None:
    if r.why_absent("praznik"):
        return None
    call, data = f"function(x, y) praznik::{method}(x, y, 20)$score", _in_r(table)
    return timed(lambda: r.named(r.run(call, *data)))


def praznik(table: pl.DataFrame, call: str) -> Timed[list[float]] | None:
    """The numbers of a call on the target `y`, the first feature `z`, and the others, `x`."""
    if r.why_absent("praznik"):
        return None
    x, y = _in_r(table)
    z, rest = r.run("function(x) x[[1]]", x), r.run("function(x) x[-1]", x)
    found = timed(lambda: r.run(f"function(x, y, z) praznik::{call}", rest, y, z), patience=1.0)
    numbers = r.run("function(x) as.numeric(unlist(x, use.names = FALSE))", found.answer)
    return Timed(found.seconds, np.array(numbers))


def kendall_inverse(table: pl.DataFrame) -> Timed[list[float]] | None:
    if r.why_absent("praznik"):
        return None
    relations = r.run("praznik::kTransform", _in_r(table)[0])
    return timed(lambda: list(r.run("function(x) unlist(lapply(x, praznik::kInverse))", relations)))


def multisurf(table: pl.DataFrame, package: str) -> Timed[list[float]] | None:
    if not _python_version(package):
        return None
    estimator, data = import_module(package.replace("-", "_")).MultiSURF, _as_arrays(table)
    measure = timed_once if package == "skrebate" else timed  # It is slow, and compiles nothing.
    return measure(lambda: estimator(n_jobs=-1).fit(*data).feature_importances_)


def permute_relief(table: pl.DataFrame, estimator: str) -> Timed[Scores] | None:
    """The answer is the standardized scores for seed 1."""
    if r.why_absent("AppliedPredictiveModeling"):
        return None
    call = """function(x, y, estimator) {
        set.seed(1)
        AppliedPredictiveModeling::permuteRelief(x, y, 100, estimator = estimator)$standardized
    }"""
    data = _in_r(table)
    return timed_once(lambda: r.named(r.run(call, *data, estimator)))


def switchbox(table: pl.DataFrame) -> Timed[list[float]] | None:
    """The answer is the scores of the 9 pairs."""
    if r.why_absent("switchBox"):
        return None
    features, labels = _in_r(table)
    genes = r.run("function(x) t(as.matrix(x))", features)
    call = """function(x, y)
        suppressWarnings(switchBox::SWAP.KTSP.Train(x, y, krange = 9, FilterFunc = NULL))$score"""
    return timed_once(lambda: list(r.run(call, genes, labels)))


def relief_fits(table: pl.DataFrame, package: str, fits: int) -> Timed[None] | None:
    """Fits of a Python ReliefF, with 10 neighbours, to permuted labels.

    Neither package uses CORElearn's ramp on differences, so there is no answer to compare.
    """
    if not _python_version(package):
        return None
    estimator = import_module(package.replace("-", "_")).ReliefF
    values, labels = _as_arrays(table)
    random = np.random.default_rng(1)

    def fit(count: int) -> Callable[[], None]:
        def repeat() -> None:
            for _ in range(count):
                estimator(n_neighbors=10, n_jobs=-1).fit(values, random.permutation(labels))

        return repeat

    one = timed(fit(1))
    return one if fits == 1 else timed_once(fit(fits))


def _as_arrays(table: pl.DataFrame) -> tuple[Any, Any]:
    labels = np.unique(table["class"].to_numpy(), return_inverse=True)[1]
    return np.array(table.drop("class").to_numpy(), order="C"), labels


def _in_r(table: pl.DataFrame) -> tuple[Any, Any]:
    """Features and target. The features travel as one block, as there can be 100,000 columns."""
    features = table.drop("class").select(pl.exclude(pl.String))
    cells = np.ascontiguousarray(features.to_numpy().T, dtype=np.float64).ravel()
    block = import_module("rpy2.rinterface").FloatSexpVector.from_memoryview(cells.data)
    build = """function(cells, names, logical) {
        cells[is.nan(cells)] <- NA
        setNames(as.data.frame(matrix(if (logical) cells > 0 else cells, ncol = length(names))),
                 as.character(names))
    }"""
    frame = r.run(build, block, pl.Series(features.columns), features.dtypes[0] == pl.Boolean)
    return frame, r.to_r(table["class"])


def _python_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
