"""Disjoint pairs only: with overlap allowed, switchBox still skips a pair of two used genes."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from parity import r
from parity.live import check
from parity.switchbox_cases import TRAIN, compare, fit, run

_FIT_AND_PREDICT = """function(x, y, new, k, a, b) {
    allowed <- if (length(a)) list(RestrictedPairs = cbind(as.character(a), as.character(b)))
    model <- do.call(switchBox::SWAP.Train.KTSP, c(
        list(t(as.matrix(x)), y, krange = k, FilterFunc = NULL), allowed
    ))
    new <- t(as.matrix(new))
    colnames(new) <- seq_len(ncol(new))
    list(
        gene1 = model$TSPs[, 1], gene2 = model$TSPs[, 2], score = model$score,
        statistic = switchBox::SWAP.KTSP.Statistics(new, model)$statistics,
        prediction = as.character(switchBox::SWAP.KTSP.Classify(new, model))
    )
}"""

seeds = st.integers(0, 2**31 - 1)
pytestmark = pytest.mark.usefixtures("switchbox")


@pytest.fixture(scope="module")
def switchbox():
    r.require("switchBox")


def draw_tables(seed, *, counts):
    """Training rows with classes of unequal size, and new rows."""
    random = np.random.default_rng(seed)
    sizes, n_genes = random.integers(12, 40, 2), random.integers(24, 80)
    labels = random.permutation(np.repeat([0, 1], sizes))
    means = np.exp(1 + random.normal(0, 0.4, n_genes) * labels[:, None])
    draws = [random.poisson(means) + 1.0 if counts else random.normal(means) for _ in range(2)]
    training, new = (pl.DataFrame(values, orient="row") for values in draws)
    return training.with_columns(pl.Series("class", np.array(["A", "B"])[labels])), new


def differences(training, new, k, *, pairs=None):
    # Equal scores may come in either order, so only tables without them can be compared.
    best = fit(training, k=math.comb(new.width, 2), disjoint=False, pairs=pairs).pairs
    ours = run(training, new, k=k, pairs=pairs)
    picked = best.filter(pl.col("score").is_in(ours["pairs"]["score"].to_list()))
    assume(picked.height == len(ours["pairs"]["score"]))
    a, b = (None, None) if pairs is None else pairs
    x, y = training.drop("class"), training["class"]
    found = r.run(_FIT_AND_PREDICT, x, y, new, pl.Series(k), a, b)
    theirs = {part: {name: list(found.rx2(name)) for name in ours[part]} for part in ours}
    return compare(ours, theirs)


@given(seeds, st.booleans(), st.integers(1, 10))
def test_given_k(seed, counts, k):
    gaps = differences(*draw_tables(seed, counts=counts), [k])
    check(TRAIN, "switchBox", gaps)


@given(seeds)
def test_chosen_k_without_tied_values(seed):
    gaps = differences(*draw_tables(seed, counts=False), list(range(2, 11)))
    check(TRAIN, "switchBox", gaps)


@given(seeds, st.booleans())
def test_allowed_pairs(seed, counts):
    training, new = draw_tables(seed, counts=counts)
    genes = np.random.default_rng(seed).permutation(new.columns)
    pairs = pl.DataFrame({"a": genes[:-1], "b": genes[1:]})
    check(TRAIN, "switchBox", differences(training, new, [3], pairs=pairs))
