"""Exports against `predict`. The R function is run by parity/test_live_export.py."""

import shutil
import subprocess
import zipfile
from dataclasses import replace

import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

from polars_tsp import OptionError, signature
from tests.signature.tables import GENES, TARGETS, expressed, to_export, without_a_gene

pytestmark = pytest.mark.filterwarnings("ignore::polars_tsp.TspWarning")


@pytest.fixture(scope="module")
def cases():
    return to_export()


def test_the_expression_gives_the_prediction(cases):
    for fitted, new in cases.values():
        for table in (new, without_a_gene(fitted, new), new.fill_null(float("nan"))):
            found = table.lazy().select(fitted.expr()).collect().to_series()
            assert_series_equal(found, fitted.predict(table)["prediction"])
            assert 5 < found.count() < table.height


def test_the_expression_reads_cycles_if_the_training_did():
    table = expressed()
    cycles = table.with_columns(-GENES.as_expr() + 40)
    fitted = signature.fit(cycles, **TARGETS["regression"], units="ct")
    expected = fitted.predict(table)["prediction"]
    assert_series_equal(cycles.select(fitted.expr()).to_series(), expected)
    assert_series_equal(table.select(fitted.expr(units="expression")).to_series(), expected)


@pytest.mark.parametrize("model", ["panel", "pairs"])
def test_the_table_is_enough_to_predict(tmp_path, model):
    table = expressed()
    fitted = signature.fit(table, **TARGETS["survival"], model=model, k=5)
    fitted.export(path := tmp_path / "signature.csv")
    rows, sample = pl.read_csv(path), table.row(0, named=True)
    if model == "panel":
        ranks = pl.Series([sample[gene] for gene in rows["gene"]]).rank()
        terms = (ranks - 0.5) / rows.height - rows["centre"]
    else:
        terms = pl.Series([float(sample[a] > sample[b]) for a, b in rows["a", "b"].rows()])
    risk = rows["intercept"][0] + (terms * rows["weight"]).sum()
    assert risk == pytest.approx(fitted.predict(table)["prediction"][0])
    assert (rows.height, rows["cutoff"][0]) == (10 if model == "panel" else 5, fitted.cutoff)


def test_names_are_no_formulas(tmp_path, cases):
    fitted = cases["panel of 3 classes"][0]
    fitted.export(path := tmp_path / "signature.csv")
    assert {"'=1+1\"", "'-2"} <= set(pl.read_csv(path)["gene"])
    fitted.export(path := tmp_path / "signature.xlsx")
    with zipfile.ZipFile(path) as book:
        assert b'<t>=1+1"</t>' in book.read("xl/sharedStrings.xml")
        sheets = b"".join(book.read(name) for name in book.namelist() if "worksheets" in name)
    assert b"<f>" in sheets
    assert b"1+1" not in sheets


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_calculates_the_predictions(tmp_path, cases):
    fastexcel = pytest.importorskip("fastexcel")
    cases = dict(cases)
    for name in ("panel of 2 classes", "pairs for days"):
        cases[f"{name} in cycles"] = replace(cases[name][0], units="ct"), cases[name][1]
    expected = {}
    for name, (fitted, new) in cases.items():
        table = without_a_gene(fitted, new)
        fitted.export(tmp_path / f"{name}.xlsx", table, units="expression")
        expected[name] = fitted.predict(table, units="expression")
    cases["panel for days"][0].export(tmp_path / "blank.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "calculated"]
    subprocess.run([*command, *tmp_path.glob("*.xlsx")], cwd=tmp_path, check=True, timeout=300)

    def results(name):
        book = fastexcel.read_excel(tmp_path / "calculated" / f"{name}.xlsx")
        cells = book.load_sheet("Results", dtypes="string").to_polars()
        return pl.DataFrame([column.replace("", None) for column in cells])

    for name, predicted in expected.items():
        found = results(name)
        wanted = predicted.drop("n_voted", "unusual", "reason", strict=False)
        assert_frame_equal(found.cast(dict(wanted.schema)), wanted, abs_tol=1e-8)
    assert results("blank")["prediction", "n_genes"].unique().rows() == [(None, "0")]


@pytest.mark.parametrize("name", ["signature.json", "signature"])
def test_other_names_are_refused(tmp_path, cases, name):
    with pytest.raises(OptionError, match=r"\.csv, \.tsv, \.xlsx or \.R"):
        cases["published"][0].export(tmp_path / name)
    assert not list(tmp_path.iterdir())
