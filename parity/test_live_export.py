"""A signature's exported function, run in R, against `predict`."""

import numpy as np
import polars as pl
import pytest

from parity import r
from tests.signature.tables import to_export, without_a_gene

pytestmark = pytest.mark.filterwarnings("ignore::polars_tsp.TspWarning")

_PREDICT = """function(path, samples, change, ...) {
    source(path, local = TRUE)
    result <- suppressWarnings(predict_signature(eval(parse(text = change)), ...))
    lapply(result, function(column) ifelse(is.na(column), "", as.character(column)))
}"""


@pytest.fixture(scope="module")
def cases():
    r.require("base")
    return to_export()


def check(fitted, path, table, change="samples", expected=None, **options):
    fitted.export(path)
    found = r.run(_PREDICT, str(path), table.drop("sample"), change, **options)
    expected = fitted.predict(table) if expected is None else expected
    expected = expected.drop("sample", "n_voted", "unusual", "reason", strict=False)
    assert list(found.names) == expected.columns
    for cells, column in zip(found, expected, strict=True):
        if column.dtype.is_numeric():
            numbers = [float(cell or "nan") for cell in cells]
            np.testing.assert_allclose(numbers, column.to_numpy(), atol=1e-9)
        else:
            assert [cell or None for cell in cells] == column.to_list()


def test_every_kind_with_ties_and_missing_genes(cases, tmp_path):
    for fitted, new in cases.values():
        for table in (new, without_a_gene(fitted, new)):
            check(fitted, tmp_path / "signature.R", table)


def test_a_matrix_one_sample_and_cycles(cases, tmp_path):
    path = tmp_path / "signature.R"
    for fitted, new in cases.values():
        check(fitted, path, new, "as.matrix(samples)")
        check(fitted, path, new[3], "unlist(samples)")
        check(fitted, path, new, "40 - as.matrix(samples)", ct=True)


def test_names_as_read_csv_leaves_them(cases, tmp_path):
    fitted, new = cases["panel of 2 classes"]
    assert "HLA-A" in fitted.genes
    check(fitted, tmp_path / "signature.R", new, "data.frame(samples)")


@pytest.mark.parametrize("name", ["panel for days", "pairs for days"])
def test_survival_at_some_times(cases, tmp_path, name):
    fitted, new = cases[name]
    times = [0.0, 0.25, 1.0, fitted.horizon]
    expected = fitted.predict(new, times=times)
    check(fitted, tmp_path / "signature.R", new, expected=expected, times=pl.Series(times))
