"""pandas frames, Arrow tables, sparse matrices and AnnData give what a polars frame gives."""

import shlex
import sys
import tracemalloc
from functools import partial

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

import polars_tsp as tsp
from polars_tsp.cli.app import run
from polars_tsp.data.convert import from_matrix
from polars_tsp.study.feature_filter import drop_constant_columns
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.reading import read_study

GENES = [f"g{number}" for number in range(8)]


@pytest.fixture(scope="module")
def table():
    counts = np.random.default_rng(0).poisson(1.0, (40, 8)).astype(np.float32)
    counts[:20, 0] += 3
    described = {"sample": [f"c{row}" for row in range(40)], "y": ["a"] * 20 + ["b"] * 20}
    return pl.DataFrame(described).hstack(pl.DataFrame(counts, GENES, orient="row"))


def as_anndata(table, form=sparse.csr_matrix):
    obs = pd.DataFrame({"y": table["y"].to_list()}, index=table["sample"].to_list())
    obs["n_genes"] = (obs["y"] == "a") * 99.5  # It would win the search.
    values = table[GENES].to_numpy()
    layers = {"turned": form(values[:, ::-1].copy())}
    return anndata.AnnData(form(values), obs, pd.DataFrame(index=GENES), layers=layers)


FORMS = {
    "pandas": lambda table: (
        table.to_pandas().set_index("sample").astype({"y": "category", "g1": "Int64"})
    ),
    "Arrow": lambda table: table.to_arrow(),
    "CSR": as_anndata,
    "CSC": lambda table: as_anndata(table, sparse.csc_matrix),
    "dense": lambda table: as_anndata(table, np.array),
    "matrix": lambda table: from_matrix(
        sparse.coo_array(table[GENES].to_numpy()), GENES, table[["y"]]
    ),
}


@pytest.mark.filterwarnings("ignore:Relief means little")
@pytest.mark.parametrize("form", FORMS)
def test_each_call_takes_it(form, table):
    other = FORMS[form](table)
    assert_frame_equal(tsp.rank(other, "y", exclude="g2"), tsp.rank(table, "y", exclude="g2"))
    assert_frame_equal(*(tsp.screen(t, "y", nperm=19, seed=1).summary for t in (other, table)))
    assert_frame_equal(tsp.relief.score(other, "y"), tsp.relief.score(table, "y"))
    model = tsp.signature.fit(other, "y")
    assert model.predict(other)["prediction"].equals(model.predict(table)["prediction"])


def test_layer_picks_the_values(table):
    turned = table.rename(dict(zip(GENES, GENES[::-1], strict=True)))["y", *GENES]
    assert_frame_equal(tsp.rank(as_anndata(table), "y", layer="turned"), tsp.rank(turned, "y"))
    with pytest.raises(tsp.InputError, match=r"no layer 'counts'.*layer=.turned"):
        tsp.rank(as_anndata(table), "y", layer="counts")


def test_an_h5ad_file_is_a_table(table, tmp_path, capsys, monkeypatch):
    as_anndata(table).write_h5ad(path := tmp_path / "cells.h5ad")
    assert_frame_equal(tsp.read_table(path, target="y"), table)
    some = tsp.read_table(path, target="y", classes="b", exclude="g1", layer="turned")
    assert some["g0"].to_list() == table["g7"][20:].to_list()
    assert some.width == 9
    with pytest.raises(tsp.InputError, match=r"no 'tube'.*`id`"):
        tsp.read_table(path, id="tube")
    table.write_csv(plain := tmp_path / "cells.csv")
    for command in ("rank", "relief", "transform"):
        printed = []
        for file in (path, plain):
            assert run(shlex.split(f"{command} {file} --target y")) == 0
            printed.append(capsys.readouterr().out)
        assert printed[0] == printed[1]
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(tsp.InputError, match=r"polars-tsp\[anndata\]"):
        tsp.read_table(path)


def test_sparse_values_are_never_dense_at_once():
    values = sparse.random_array((20_000, 2_000), density=0.005, random_state=0, format="csr")
    frame = from_matrix(
        values, [f"g{n}" for n in range(2_000)], pl.select(y=pl.int_range(20_000) % 2)
    )
    tracemalloc.start()
    study = read_study(frame, DesignedRoles("y"))
    doubled = drop_constant_columns(study.dataset).X.mapped(lambda _, block: 2 * block)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 20_000 * 2_000 / 2
    assert np.array_equal(doubled.columns([5, 3]), 2 * values[:, [5, 3]].toarray())


def test_numbered_ids_are_no_feature_in_a_frame_either(table):
    numbered = table.with_columns(mouse_id=(pl.col("y") == "a") * 2)
    assert_frame_equal(tsp.rank(numbered, "y"), tsp.rank(table, "y"))


@pytest.mark.filterwarnings("ignore:Relief means little")
@pytest.mark.parametrize(
    "call",
    [
        tsp.rank,
        partial(tsp.screen, nperm=19, seed=1),
        tsp.relief.score,
        partial(tsp.relief.permute, nperm=3, seed=1),
        tsp.signature.fit,
    ],
)
def test_only_anndata_has_layers(call, table):
    call(as_anndata(table), "y", layer="turned")
    for other in (table, table.lazy(), *(FORMS[form](table) for form in ("pandas", "matrix"))):
        with pytest.raises(tsp.OptionError, match="Drop `layer`"):
            call(other, "y", layer="turned")


def test_a_files_layer_is_picked_once(table, tmp_path):
    as_anndata(table).write_h5ad(path := tmp_path / "cells.h5ad")
    assert run(shlex.split(f"rank {path} --target y --layer turned --missing-as-zero")) == 0
    with pytest.raises(tsp.OptionError, match="`layer` picks"):
        tsp.read_table(path, measure="turned")


@pytest.mark.filterwarnings("ignore:Relief means little")
@pytest.mark.parametrize("name", [None, "tube"])
def test_a_pandas_index_in_an_arrow_table_is_no_feature(name, table):
    frame = table.drop("sample").to_pandas().set_axis(pd.Index(np.arange(40) ** 2, name=name))
    arrow = pa.Table.from_pandas(frame)
    assert_frame_equal(tsp.relief.score(arrow, "y"), tsp.relief.score(table, "y"))
    assert tsp.transform(arrow).width == tsp.transform(table).width


def test_genes_without_a_symbol_are_not_merged(table, tmp_path):
    data = as_anndata(table)
    data.var["symbol"] = pd.Categorical([*"ABCDEF", None, None])
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    frame = tsp.read_table(path, target="y", id="symbol", collapse="sum")
    assert frame.columns[2:] == [*"ABCDEF", "g6", "g7"]
