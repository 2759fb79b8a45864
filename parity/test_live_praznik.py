import math
from typing import get_args

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from parity import comparisons, r
from parity.comparisons import TARGET
from parity.live import check
from parity.praznik_tables import EVERY_KIND, NUMBERS, seeds, tables
from polars_tsp.information import MatrixName, Method, ScoreName
from polars_tsp.pairs import kendall
from polars_tsp.stats.r_random import RStream


@pytest.fixture(scope="module")
def base():
    r.require("base")


@pytest.fixture(scope="module")
def praznik():
    r.require("praznik")


@pytest.fixture(scope="module")
def tsp_transform():
    r.require("praznik", "tspTransform")


@pytest.mark.usefixtures("base")
@given(seeds, st.integers(1, 300) | st.sampled_from([32_768, 32_769, 70_000]))
def test_random_stream(seed, n):
    draws = "function(seed, n) { set.seed(seed); c(sample(n), sample(n, 1), runif(700)) }"
    stream = RStream(seed)
    ours = [*(stream.shuffles([n], 1)[0] + 1), stream.index(n) + 1, *stream.uniforms(700)]
    gaps = [abs(a - b) for a, b in zip(ours, r.run(draws, seed, n), strict=True)]
    check("set.seed, sample", "base", gaps)


@pytest.mark.usefixtures("tsp_transform")
@given(tables((*NUMBERS, "copy"), gaps=True), seeds, st.booleans(), st.data())
def test_transform(table, seed, scale, data):
    features = table.drop(TARGET)
    if not scale:
        features = features.with_columns(
            pl.selectors.float().replace([1, -1], [math.inf, -math.inf])
        )
    options = {"scale": scale, "sep": data.draw(st.sampled_from(["__", ">=", "", None]))}
    if data.draw(st.booleans()):
        options["sample"] = data.draw(st.integers(1, math.comb(features.width, 2)))
    check("tspTransform", "praznik", comparisons.tsp_transform(features, seed=seed, **options))


@pytest.mark.usefixtures("tsp_transform")
@given(
    st.lists(
        st.text("ab1._- X", min_size=1, max_size=3) | st.sampled_from(["i", "f", "n", "N", "A"]),
        min_size=2,
        max_size=8,
        unique=True,
    ),
    st.sampled_from(["", ".", ">="]),
)
def test_name_repair(names, sep):
    features = pl.DataFrame({name: [position % 3] for position, name in enumerate(names)})
    check("tspTransform", "praznik", comparisons.tsp_transform(features, sep=sep, check_names=True))


@pytest.mark.usefixtures("praznik")
@given(tables(EVERY_KIND) | tables(EVERY_KIND, gaps=True, regression=False))
def test_scores(table):
    check("miScores", "praznik", comparisons.mi_scores(table))


@pytest.mark.usefixtures("praznik")
@pytest.mark.parametrize("method", get_args(Method))
@given(tables(EVERY_KIND) | tables(["logical"]), st.data())
def test_selector(method, table, data):
    k = data.draw(st.integers(1, table.width - 1) | st.just(table.width - 1))
    options = {"positive": True} if method == "MRMR" and data.draw(st.booleans()) else {}
    check(method, "praznik", comparisons.selection(table, method, k, **options))


def some_features(table):
    return st.lists(st.sampled_from(table.columns[:-1]), min_size=1, max_size=2, unique=True)


@pytest.mark.usefixtures("praznik")
@pytest.mark.parametrize("measure", [name for name in get_args(ScoreName) if name != "mi"])
@given(tables(EVERY_KIND), st.data())
def test_other_scores(measure, table, data):
    gaps = comparisons.other_scores(table, measure, data.draw(some_features(table)))
    check(f"{measure}Scores", "praznik", gaps)


@pytest.mark.usefixtures("praznik")
@pytest.mark.parametrize("measure", get_args(MatrixName))
@given(tables(EVERY_KIND), st.booleans(), st.data())
def test_matrix(measure, table, zero_diagonal, data):
    gaps = comparisons.score_matrix(table, measure, data.draw(some_features(table)), zero_diagonal)
    check(f"{measure}Matrix", "praznik", gaps)


@pytest.mark.usefixtures("praznik")
@given(tables(EVERY_KIND).filter(lambda table: table.width > 3))
def test_triples(table):
    check("triScores", "praznik", comparisons.triples(table))


@pytest.mark.usefixtures("praznik")
@given(tables(EVERY_KIND))
def test_binning(table):
    check("joinf", "praznik", comparisons.binning(table))


@pytest.mark.usefixtures("praznik")
@given(tables((*NUMBERS, "constant", "logical"), gaps=True))
def test_kendall(table):
    features = table.head(20).with_columns(pl.col(TARGET).rank("dense") > 1)
    features = features.with_columns(words=pl.col(TARGET).cast(pl.String))
    check("kTransform", "praznik", comparisons.kendall_transform(features))


@pytest.mark.usefixtures("praznik")
@given(tables(NUMBERS), seeds)
def test_kendall_inverse(table, seed):
    relations = kendall(table.drop(TARGET).head(20))
    mixed = relations.sample(fraction=1, shuffle=True, seed=abs(seed))
    guesses = mixed.select(pl.all().to_physical() / 4)
    for each in (relations, mixed, guesses):
        check("kInverse", "praznik", comparisons.kendall_ranks(each))


@pytest.mark.usefixtures("tsp_transform")
@given(tables((*NUMBERS, "copy")), st.booleans(), st.data())
def test_rank(table, scale, data):
    assume(not scale or all(column.n_unique() > 1 for column in table))  # praznik refuses NaN.
    k = data.draw(st.integers(1, math.comb(table.width - 1, 2)))
    check("MIM(tspTransform)", "praznik", comparisons.pair_ranking(table, k, scale=scale))
