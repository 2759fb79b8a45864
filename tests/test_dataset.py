"""Each column's role."""

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

from polars_tsp import TspWarning, rank
from polars_tsp.data.roles import as_dataset
from polars_tsp.io import Layout, load
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.reading import read_study

GENES = [f"g{number}" for number in range(60)]


@pytest.fixture(scope="module")
def table():
    row = pl.int_range(40)
    described = pl.select(
        run=row + 1,
        tube="t" + row.cast(pl.String),
        donor=row // 2,
        site=pl.Series(list("pq") * 20),
        batch=row % 4,
        age=row % 7 + 50.5,
        y=pl.Series(list("ab")).gather(row // 20),
    )
    return described.hstack(pl.DataFrame(np.random.default_rng(0).normal(size=(40, 60)), GENES))


def test_a_study_keeps_every_other_column_in_its_role(table):
    with pytest.warns(TspWarning, match="no measurements"):
        data = read_study(table, DesignedRoles("y", strata="batch")).dataset
    assert data.names == GENES
    assert data.obs.equals(table.drop(GENES))
    assert data.roles == {
        "run": {"id", "row_number"},
        "tube": {"id"},
        "donor": {"patient"},
        "site": {"annotation"},
        "batch": {"stratum"},
        "age": {"annotation"},
        "y": {"target"},
    }


def test_design_columns_keep_the_order_of_the_options(table):
    data = as_dataset(table, DesignedRoles("y", strata=["batch", "site"], covariates=cs.last()))
    assert data.asked == ["y", "batch", "site", GENES[-1]]
    assert GENES[-1] not in data.names


def test_row_numbers_are_found_before_rows_are_dropped(table):
    few = table.with_columns(pl.when(pl.col("run") % 3 == 0).then("y").alias("y"))
    with pytest.warns(TspWarning):
        study = read_study(few["run", "y", *GENES[:5]], DesignedRoles("y"))
    assert study.left_out == {"run": "row number"}


def test_a_files_id_is_never_a_feature(table, tmp_path):
    table.with_columns(tube=pl.col("run") / 8)["tube", "y", *GENES].write_csv(tmp_path / "t.csv")
    loaded = load(tmp_path / "t.csv", Layout(target="y", id="tube"))
    assert as_dataset(loaded.dataset, DesignedRoles("y")).named("id") == ["tube"]
    assert rank(loaded.dataset, "y").equals(rank(table["y", *GENES], "y"))
    assert loaded.dataset.notes[0].code == "read.format"
