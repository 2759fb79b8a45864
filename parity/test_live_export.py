"""A signature's exported function, run in R, against `predict`, and its baseline against R's."""

import numpy as np
import polars as pl
import pytest

from parity import r
from polars_tsp.stats.risk import baseline_survival
from tests.signature.tables import outcomes, to_export, without_a_gene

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


_BASELINE = """function(d, times) {
    library(survival)
    fit <- coxph(Surv(days, died) ~ risk, d, w, ties = "efron", init = 1, iter.max = 0)
    summary(survfit(fit, data.frame(risk = 0), ctype = 2), times = times)$surv
}"""


# R breaks a tie in a step for each row, and we in one for each unit of weight.
@pytest.mark.parametrize(
    ("days", "weights"),
    [
        (pl.col("days").round(1) + 0.05, pl.lit(1.0)),
        (pl.col("days"), pl.int_range(300) % 3 + 1.0),
    ],
    ids=["ties", "weights"],
)
def test_the_baseline_is_survfits(days, weights):
    r.require("survival")
    table = outcomes(n_rows=300).select("died", days=days, risk="g0", w=weights)
    points = baseline_survival(*(table[name].to_numpy() for name in ("days", "died", "risk", "w")))
    times, survival = np.transpose(points)
    assert len(times) > 5
    np.testing.assert_allclose(survival, r.run(_BASELINE, table, pl.Series(times)), rtol=1e-3)
