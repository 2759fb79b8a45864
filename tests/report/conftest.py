import warnings

import numpy as np
import polars as pl
import pytest

from polars_tsp import TspWarning, screen


@pytest.fixture(scope="session")
def table():
    """Builds a table in which each of the first `planted` pairs of columns follows the class."""

    def build(*, rows=40, columns=24, planted=2, classes=("ill", "well"), names=(), target="y"):
        codes = np.arange(rows) % len(classes)
        values = np.random.default_rng(3).normal(size=(rows, columns))
        values[:, : 2 * planted] += np.outer(codes % 2 - 0.5, [5, -5] * planted)
        values[:, 2 * planted :] += 50 * bool(planted)
        names = [*names, *(f"g{at}" for at in range(len(names), columns))]
        frame = pl.DataFrame(values, schema=names, orient="row")
        return frame.with_columns(pl.Series(target, np.array(classes)[codes]))

    return build


@pytest.fixture(scope="session")
def run():
    def screened(frame, target="y", **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", TspWarning)
            return screen(frame, target, **{"k": 6, "nperm": 99, "seed": 1, **options})

    return screened


@pytest.fixture(scope="session")
def found(table, run):
    """Two of the six listed pairs hold up."""
    return run(table())


@pytest.fixture(scope="session")
def noise(table, run):
    return run(table(planted=0))


@pytest.fixture(scope="session")
def followed(table):
    """The ill, in whom g1 is above g0, have the shorter times."""
    random, frame = np.random.default_rng(5), table(rows=80, planted=1)
    return frame.with_columns(
        days=pl.Series(random.exponential(np.where(frame["y"] == "ill", 50, 900)).round() + 1),
        died=pl.int_range(80) // 2 % 4 > 0,
        age=pl.Series(random.normal(60, 9, 80)),
        site=pl.Series(["north"] * 50 + ["south"] * 30),
    )


@pytest.fixture(scope="session")
def survival(followed, run):
    return run(followed, "days", event="died", covariates="age", strata="site", exclude="y")


@pytest.fixture(scope="session")
def no_pairs(run):
    return run(pl.DataFrame({"a": [1.5, 2, 1, 3] * 2, "b": [9.5, 8, 7, 9] * 2, "y": [0, 1] * 4}))


@pytest.fixture(scope="session")
def odd_names(table, run):
    names = ["<script>", "$x$", "_leading", "{{ 7*7 }}", "基因", r"$\frac{$"]
    frame = table(planted=3, names=names, classes=("_a $b$", "<u>"), target="<i>$t$")
    return run(frame, "<i>$t$", k=3)
