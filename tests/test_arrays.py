"""Arrays and Series in place of a table, a target or a design column."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from polars_tsp import (
    InputError,
    OptionError,
    information,
    rank,
    relief,
    screen,
    signature,
    transform,
)
from tests.signature.tables import GENES, outcomes, planted

TABLES = [np.array, np.asfortranarray, sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
VECTORS = [
    list,
    tuple,
    np.array,
    pl.Series,
    pd.Series,
    pd.Categorical,
    pa.array,
    lambda cells: np.array(cells, dtype=object),
    lambda cells: np.array(cells)[:, None],
    lambda cells: pd.DataFrame({"label": cells}),
]


def numbered(table):
    return table.rename(lambda name: name.replace("g", "x") if name[0] == "g" else name)


def as_anndata(table, matrix=sparse.csr_array):
    genes = table.select(GENES)
    obs = table.drop(GENES).to_pandas().set_index("sample")
    return anndata.AnnData(matrix(genes.to_numpy()), obs, pd.DataFrame(index=genes.columns))


@pytest.mark.parametrize("container", TABLES)
def test_every_call_gives_what_the_frame_gives(container):
    table = planted()
    X, y, table = container(table.select(GENES).to_numpy()), table["class"], numbered(table)
    for call in (rank, information.scores, information.select, relief.score):
        assert call(X, y.to_numpy()).equals(call(table, "class"))
    for call in (screen, relief.permute):
        found = call(X, y, nperm=19, seed=1).summary
        assert found.equals(call(table, "class", nperm=19, seed=1).summary)
    assert information.matrix(X).equals(table.drop("class").mi.matrix())
    expected = signature.fit(table, "class").predict(table).drop("sample")
    assert signature.fit(X, y).predict(X).equals(expected)


@pytest.mark.parametrize("vector", VECTORS)
def test_the_target_and_design_can_be_any_vector(vector):
    table = planted(shift=0.6).with_columns(
        site=pl.format("site {}", pl.int_range(60) // 20),
        donor=pl.format("d{}", pl.int_range(60) // 4),
    )
    given = {name: vector(table[name].to_list()) for name in ("class", "site", "donor")}
    found = rank(table.select(GENES), given["class"], strata=given["site"], groups=given["donor"])
    assert found.equals(rank(table, "class", strata="site", groups="donor"))
    assert not found.equals(rank(table, "class"))


def test_covariates_can_be_a_matrix_a_frame_or_mixed_with_names():
    table = outcomes().drop("class", "days", "died").rename({"g1": "age", "g2": "dose"})
    expected, two = rank(table, "amount", covariates=["age", "dose"]), table["age", "dose"]
    for given in (two.to_numpy(), two, two.to_pandas(), two.to_dict(), two.rows(), list(two)):
        assert rank(table.drop(two.columns), "amount", covariates=given).equals(expected)
    mixed = ["age", table["dose"].to_numpy()]
    assert rank(table.drop("dose"), "amount", covariates=mixed).equals(expected)
    assert rank(table, "amount", covariates=np.array(two.columns)).equals(expected)


def test_survival_is_two_arrays_or_a_structured_one():
    table = outcomes()
    X, expected = table.select(GENES), rank(table, "days", GENES, event="died")
    assert rank(X, table["days"].to_numpy(), event=table["died"].to_numpy()).equals(expected)
    assert rank(X, table["days"], censored=~table["died"].to_numpy()).equals(expected)
    for fields in (["died", "days"], ["days", "died"]):
        y = table[fields].to_numpy(structured=True)
        assert rank(X, y).equals(expected)
    with pytest.raises(OptionError, match="cannot allow for censoring"):
        information.scores(X, y)
    with pytest.raises(InputError, match="Boolean field"):
        rank(X, table["days", "amount"].to_numpy(structured=True))


def test_a_series_made_from_a_column_is_not_scored_against_it():
    table = outcomes().select("amount", GENES)
    assert "amount" not in information.scores(table, table["amount"] > 50)["feature"]
    named_y = table.rename({"g0": "y"}).drop("amount")
    assert "y" in information.scores(named_y, table["amount"].to_numpy())["feature"]


def test_a_missing_label_is_missing_in_any_container():
    table = planted()
    labels = [np.nan, *table["class"][1:]]
    for vector in (list, pd.Series, lambda cells: np.array(cells, dtype=object)):
        with pytest.warns(UserWarning, match="1 of 60 rows"):
            assert rank(table.select(GENES), vector(labels)).equals(rank(table[1:], "class"))


def test_arrays_that_do_not_fit_are_refused():
    table = planted()
    X, y = table.select(GENES).to_pandas(), table["class"].to_pandas()
    with pytest.raises(InputError, match="60 values, and the table 20 rows"):
        rank(X.to_numpy().T, y)
    with pytest.raises(InputError, match="groups has 59 values"):
        rank(X, y, groups=np.arange(59))
    with pytest.raises(InputError, match="another order"):
        rank(X, y[::-1])
    with pytest.raises(OptionError, match="one column, not 2"):
        rank(X, np.ones((60, 2)))
    with pytest.raises(InputError, match="must be numbers"):
        rank(table.to_numpy(), y)


@pytest.mark.parametrize(
    ("target", "options"), [("class", {}), ("amount", {}), ("days", {"event": "died"})]
)
def test_predictions_go_into_obs_and_can_be_saved(target, options, tmp_path):
    cells = as_anndata(outcomes(), np.array)
    fitted = signature.fit(cells, target, **options)
    cells.X[0] = np.nan
    found = fitted.predict(cells, key_added="call")
    cells.write_h5ad(tmp_path / "cells.h5ad")
    obs = anndata.read_h5ad(tmp_path / "cells.h5ad").obs
    assert obs["call"].isna().tolist() == [True] + [False] * 119
    assert obs["call"].tolist()[1:] == found["prediction"].to_list()[1:]
    assert obs["call_n_genes"].tolist() == found["n_genes"].to_list()
    with pytest.raises(OptionError, match="no AnnData"):
        fitted.predict(outcomes(), key_added="call")


def test_predictions_replace_earlier_ones_but_no_other_column_of_obs():
    cells = as_anndata(outcomes(), np.array)
    fitted, labels = signature.fit(cells, "class"), cells.obs["class"].tolist()
    with pytest.raises(OptionError, match="would be lost"):
        fitted.predict(cells, key_added="class")
    assert cells.obs["class"].tolist() == labels
    fitted.predict(cells, key_added="call")
    fitted.predict(cells, key_added="call", min_probability=1)
    assert cells.obs["call"].isna().all()


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("part", ["gene_symbols", "layer", "use_raw"])
def test_a_platform_in_anndata_is_read_as_the_training_table_is(part, as_file, tmp_path):
    table = outcomes()
    shifted = table.with_columns(pl.col("g0", "g1") + 9)
    own, other = as_anndata(table, np.array), as_anndata(shifted, np.array)
    for cells in (own, other):
        cells.layers["values"], cells.raw = cells.X.copy(), cells.copy()
        if part == "gene_symbols":
            cells.var["values"] = cells.var_names
            cells.var_names = [f"ENSG{at}" for at in range(cells.n_vars)]
        else:
            cells.X = table.select(GENES).to_numpy()
    reading = {part: part == "use_raw" or "values"}
    other.write(path := tmp_path / "platform.h5ad")
    found = signature.fit(own, "class", platform=path if as_file else other, **reading)
    assert found.genes == signature.fit(table, "class", GENES, platform=shifted).genes
    assert "g0" not in found.genes


def test_a_sparse_matrix_is_not_made_dense(block_cells):
    X = sparse.random_array((4_000, 600), density=0.05, random_state=0, format="csr")
    y = np.arange(4_000) % 2
    block_cells(2**16)
    for call in (
        lambda X: information.scores(X, y[: X.shape[0]]),
        lambda X: information.select(X, y[: X.shape[0]], method="JMI"),
        lambda X: transform(X, pairs=[("x1", "x2")]),
    ):
        call(X[:100])
        tracemalloc.start()
        call(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 4 * 4_000 * 600


def test_new_samples_in_an_array_must_line_up_with_the_training_array():
    table = planted()
    X, y = table.select(GENES).to_numpy(), table["class"]
    with pytest.raises(InputError, match=r"19 columns.* had 20"):
        signature.fit(X, y).predict(X[:, 1:])
    with pytest.raises(InputError, match="no column names"):
        signature.fit(table, "class").predict(X)


def test_a_validation_takes_arrays():
    table, new = outcomes(), outcomes(seed=2).with_columns(site=pl.int_range(120) % 2)
    fitted = signature.fit(
        table.select(GENES).to_numpy(), table["died", "days"].to_numpy(structured=True)
    )
    y = new["died", "days"].to_numpy(structured=True)
    found = fitted.validate(new.select(GENES).to_numpy(), y, strata=new["site"].to_numpy())
    assert found.concordance == fitted.validate(numbered(new), strata="site").concordance
    assert found.concordance != fitted.validate(numbered(new)).concordance
