import math

import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError, LimitError, OptionError, information
from polars_tsp._core import limits
from polars_tsp.information import matrix, scores
from tests.naive import information as naive

N_ROWS = 150


@pytest.fixture(params=[0, 0.2], ids=["complete", "gaps"])
def columns(request, block_cells):
    """Categories of every kind, over several blocks and strips."""
    block_cells(48 * N_ROWS)
    rng = np.random.default_rng(5)
    y = rng.integers(0, 3, N_ROWS)
    made = {
        "flag": rng.random(N_ROWS) < 0.3 + y / 5,
        "few": rng.integers(0, 3, N_ROWS) ** 5 + y,
        "many": rng.integers(0, 25, N_ROWS).astype(str).astype(object) + "a",
        "word": rng.choice(["u", "v"], N_ROWS),
        "constant": np.ones(N_ROWS, int),
        "ten": rng.integers(-5, 5, N_ROWS),
        "other flag": rng.random(N_ROWS) < 0.5,
        "z": rng.integers(0, 4, N_ROWS),
    }
    gaps = rng.random((len(made), N_ROWS)) < request.param
    cells = {
        name: [None if gap else cell for cell, gap in zip(column.tolist(), holes, strict=True)]
        for (name, column), holes in zip(made.items(), gaps, strict=True)
    }
    return cells, cells.pop("z"), y.tolist()


@pytest.mark.parametrize("measure", naive.SCORES)
def test_scores_match_the_naive_twin(columns, measure):
    features, z, y = columns
    given = "z" if measure in ("cmi", "jmi", "njmi") else None
    table = pl.DataFrame(features | {"z": z, "y": y})
    ours = scores(table, "y", list(features), given=given, measure=measure, threads=2)
    expected = {
        name: naive.SCORES[measure](x, y, z, [w for w in features.values() if w is not x])
        for name, x in features.items()
    }
    assert dict(ours.rows()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("measure", naive.MATRICES)
def test_matrices_match_the_naive_twin(columns, measure):
    features, z, y = columns
    given = "z" if measure in ("cmi", "jmi", "njmi") else None
    table = pl.DataFrame(features | {"z": z, "y": y})
    options = {"given": given, "measure": measure, "exclude": None if given else "z"}
    ours = matrix(table, "y", zero_diagonal=False, threads=2, **options)
    assert ours["feature"].to_list() == ours.columns[1:] == list(features)
    formula = naive.MATRICES[measure]
    expected = [[formula(x, w, y, z) for w in features.values()] for x in features.values()]
    np.testing.assert_allclose(ours.drop("feature").fill_null(0), expected, rtol=0, atol=1e-12)
    assert not np.diag(matrix(table, "y", **options).drop("feature")).any()


XOR = pl.DataFrame({"a": [0, 0, 1, 1] * 3, "b": [0, 1] * 6, "c": [0] * 12, "y": [0, 1, 1, 0] * 3})


def test_given_alone_is_the_conditional_information_and_several_are_joint():
    assert scores(XOR, "y", given="b").rows() == [("a", math.log(2)), ("c", 0)]
    assert scores(XOR, "y", "c", given=["a", "b"], measure="jmi").item(0, 1) == math.log(2)
    assert matrix(XOR, given="y")["a"].to_list() == [0, math.log(2), 0]


def test_both_extremes_come_as_two_columns():
    found = scores(XOR, "y", measure="minMaxCmi")
    assert found.row(0, named=True) == {"feature": "a", "min": 0, "max": math.log(2)}


def test_entropy_needs_no_target_and_0_over_0_is_null():
    assert scores(XOR, measure="h")["score"].to_list() == [math.log(2)] * 2 + [0, math.log(2)]
    assert matrix(XOR, measure="dnmi")["c"].to_list() == [None, None, 0, None]


def test_a_feature_may_be_called_feature():
    assert matrix(XOR.rename({"a": "feature"})).columns[:2] == ["feature_", "feature"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a `target`"),
        ({"target": "y", "measure": "jmi"}, "needs `given`"),
        ({"target": "y", "measure": "imp", "given": "a"}, "does not use `given`"),
        ({"target": "y", "given": []}, "names no column"),
        ({"target": "y", "measure": "mincmi"}, "Did you mean 'minCmi'"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(OptionError, match=message):
        scores(XOR, **options)


def test_extremes_need_another_feature():
    with pytest.raises(InputError, match="at least 2"):
        scores(XOR, "y", "a", measure="maxJmi")


def test_a_matrix_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**7)
    with pytest.raises(LimitError, match="matrix of 2,000 features"):
        matrix(pl.DataFrame(np.eye(2, 2000)))


def test_a_binned_table_scores_as_the_original():
    rng = np.random.default_rng(2)
    real = np.where(rng.random(60) < 0.1, np.nan, rng.normal(size=60))
    table = pl.DataFrame(
        {"^r$": real, "few": np.arange(60) % 7 * 9, "many": np.arange(60) ** 2, "y": [*"ab"] * 30}
    )
    binned = information.bin(table)
    expected = naive.bins([None if math.isnan(value) else value for value in real])
    assert binned["^r$"].to_list() == [None if code is None else code + 1 for code in expected]
    assert binned["few", "y"].equals(table["few", "y"])
    assert binned["many"].max() == 10
    assert scores(binned, "y").equals(scores(table, "y"))
    assert information.bin(table, exclude="many")["many"].equals(table["many"])
