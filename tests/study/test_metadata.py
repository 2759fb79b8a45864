"""Columns that several signs tell from the measurements."""

from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

from polars_tsp import TspWarning, information, read_table, screen
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.reading import read_study

FILES = Path(__file__).parent / "files"
RANDOM = np.random.default_rng(0)
Y = np.arange(40) >= 20
LOGS = RANDOM.normal(RANDOM.normal(8, 1.5, 40), 1, (40, 40))
MONTHS = RANDOM.gamma(2, 20, 40).round(1)


def genes(values, names=None):
    names = names or [f"GEN{number}" for number in range(values.shape[1])]
    return pl.from_numpy(values, names, orient="row").with_columns(y=Y)


def with_column(table, place, name, values):
    return table.clone().insert_column(place, pl.Series(name, values))


def left_out(table, **options):
    return list(read_study(table, StudyOptions("y", **options)).left_out)


@pytest.mark.parametrize(
    ("file", "column", "other_name", "best"),
    [
        ("33-clinical-column-a.csv", "mfs_months", "TTM", ("GEN45", "GEN50", 0.119008)),
        ("34-serial-number-a.csv", "accession", "GEN0", ("GEN50", "GEN58", 0.117277)),
    ],
)
def test_a_stray_column_in_a_file(file, column, other_name, best):
    table = read_table(FILES / file, target="class")
    for each in table, with_column(table.drop(column), 30, other_name, table[column]):
        with pytest.warns(TspWarning, match=f"{column}|{other_name}"):
            assert each.tsp.rank("class").select("a", "b", "mi").row(0) == pytest.approx(
                best, abs=1e-6
            )
        with pytest.warns(TspWarning):
            assert screen(each, "class", seed=1, relief=False).significant.is_empty()


@pytest.mark.parametrize(
    ("values", "place", "name", "column"),
    [
        (LOGS[:, :10], 5, "futime", RANDOM.gamma(8, 1, 40)),
        (LOGS[:, :10], 5, "dauer", MONTHS),
        (LOGS[:, :10], 0, "TTM", MONTHS),
        (LOGS[:, :10], 10, "Wert", RANDOM.normal(8, 1, 40)),
        (2**LOGS, 0, "AGE", RANDOM.integers(12, 18, 40)),
        ((2**LOGS).round(), 7, "t_obs", MONTHS),
        ((2**LOGS).round(), 7, "GEN99", np.tile(np.arange(20) * 17 + 150, 2)),
        (LOGS, 7, "copy", 5.5 + 4 * Y),
    ],
)
def test_signs_that_agree(values, place, name, column):
    table = with_column(genes(values), place, name, column)
    with pytest.warns(TspWarning, match=name):
        assert left_out(table) == [name]
    assert left_out(table, features=[cs.starts_with("GEN"), name]) == []


@pytest.mark.parametrize(
    ("values", "name", "column"),
    [
        (LOGS, "XIST", LOGS[:, 0] + 6 * (np.arange(40) % 2)),
        (LOGS, "ESR1", LOGS[:, 0] + 30 * Y),
        (LOGS, "AFFX-HUMRGE/M10098_5_at", 8 + 4 * (LOGS[:, 0] - LOGS[:, 0].mean())),
        (LOGS, "C1orf112", 3 * LOGS[:, 0]),
        (2**LOGS, "HBB", 2 ** (LOGS[:, 0] + 9)),
        ((2**LOGS).round(), "mt-Cytb", (2 ** (LOGS[:, 0] + 9)).round()),
    ],
)
def test_a_gene_that_stands_out_stays(values, name, column):
    names = [f"{chr(65 + number % 26) * 3}{number}" for number in range(40)]
    assert left_out(with_column(genes(values, names), 0, name, column)) == []


@pytest.mark.parametrize("case", [str.lower, str.upper, lambda name: name])
def test_clinical_variables_all_stay(case):
    names = [
        "age",
        "sex",
        "BMI",
        "SBP",
        "ALT",
        "AST",
        "LDL",
        "HDL",
        "CRP",
        "HbA1c",
        "WBC",
        "platelets",
    ]
    scales = np.array([10, 0.4, 4, 15, 20, 20, 1, 0.3, 8, 0.7, 2, 60_000])
    values = np.abs(RANDOM.normal(3, 1, (40, 12))) * scales
    values[:, [0, 1, 11]] = values[:, [0, 1, 11]].round()
    assert left_out(genes(values, [case(name) for name in names])) == []


def test_the_operations_from_r_keep_every_column():
    table = with_column(genes(LOGS[:, :10]), 0, "futime", MONTHS)
    assert "futime" in information.scores(table, "y")["feature"]
    assert any("futime" in name for name in table.tsp.transform(keep="y").columns)


def test_lists_may_mix_names_and_selectors():
    table = genes(LOGS[:, :12])
    options = StudyOptions(
        "y", ["GEN5", cs.matches("GEN1"), "GEN10"], exclude=[cs.ends_with("11"), "GEN2"]
    )
    assert read_study(table, options).dataset.names == ["GEN5", "GEN1", "GEN10"]
    found = screen(table, "y", [cs.numeric(), "GEN2"], exclude=["GEN0", cs.last()], nperm=19)
    assert found.left_out == {"GEN0": "excluded"}


@pytest.mark.parametrize("width", [14, 60])
def test_genes_that_rounding_made_whole_stay(width):
    values = 2 ** np.column_stack([LOGS[:, 0] + 6, LOGS, LOGS[::-1]])[:, :width]
    rounded = np.char.mod("%.4g", values).astype(float)
    assert left_out(genes(rounded, [f"{chr(65 + n % 26) * 3}{n}" for n in range(width)])) == []
