"""Whoever does what a refusal advises gets the clean table's result."""

import re
from typing import NamedTuple

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from polars_tsp import TspError
from polars_tsp.io import read_table
from tests.io.study import CLASSES, GENES, IDS, STUDY, by_gene, lines, said, sheet_of

CSV, TURNED, ROWS = STUDY.write_csv(), lines(*by_gene()), {"features_in_rows": True}
LONG = STUDY.unpivot(index=["sample", "class"], variable_name="gene")
DOUBLED = STUDY.with_columns(pl.col(*GENES) * 10)


class Case(NamedTuple):
    table: str | bytes
    advice: dict
    """The options that the message names, with the values that a user would then give."""
    options: dict = {}  # noqa: RUF012
    expected: pl.DataFrame = STUDY


CASES = {
    "encoding": Case(CSV.encode("utf-16"), {"encoding": "utf-16"}),
    "decimal": Case(
        re.sub(r"\b(\d)(\d{3})\b", r"\1.\2", DOUBLED.write_csv(separator="\t")),
        {"decimal": ","},
        expected=DOUBLED,
    ),
    "missing": Case(
        CSV.replace("340", "low"),
        {"missing": "low"},
        expected=STUDY.with_columns(pl.col("GENA").replace(340, None)),
    ),
    "exclude": Case(CSV.replace("340", "low"), {"exclude": "GENA"}, expected=STUDY.drop("GENA")),
    "target in a row": Case(TURNED + lines(["class", *CLASSES]), ROWS),
    "target in a column": Case(CSV, {"features_in_rows": None}, ROWS),
    "crossed sheet": Case(TURNED, ROWS, {"labels": sheet_of()}),
    "which label": Case(
        TURNED,
        {"target": "class"},
        ROWS | {"target": None, "labels": STUDY.select("sample", "class", age=5).write_csv()},
    ),
    "which key": Case(
        TURNED,
        {"id": "tube"},
        ROWS
        | {"labels": lines(["tube", "box", "class"], *zip(IDS, IDS[::-1], CLASSES, strict=True))},
        STUDY.rename({"sample": "tube"}),
    ),
    "repeated ids": Case(
        STUDY.select(pl.lit("x").alias("sample"), tube="sample").hstack(STUDY[:, 1:]).write_csv(),
        {"id": "tube"},
        expected=STUDY.rename({"sample": "tube"}).insert_column(2, pl.Series("sample", ["x"] * 10)),
    ),
    "classes": Case(CSV, {"target": "class"}, {"target": None, "classes": ["ill", "well"]}),
    "positive": Case(CSV, {"positive": "ill"}, {"positive": "sick"}),
    "measure of a long table": Case(
        LONG.with_columns(noise=pl.int_range(40) / 7).write_csv(), {"measure": "value"}
    ),
    "genes of a long table": Case(
        LONG.with_columns(probe=pl.col("gene") + "_at").write_csv(), {"exclude": "probe"}
    ),
    "needless measure": Case(CSV, {"measure": None}, {"measure": "tpm"}),
    "needless layer": Case(CSV, {"layer": None}, {"layer": "counts"}),
    "needless sheet": Case(CSV, {"sheet": None}, {"sheet": "genes"}),
    "two roles": Case(CSV, {"exclude": None}, {"exclude": "class"}),
    "numbers as names": Case(
        lines(*by_gene(["tag"], [*range(11, 21)])),
        {"id": "tag"},
        ROWS | {"target": None},
        STUDY.drop("class").with_columns(sample=pl.int_range(11, 21).cast(pl.String)),
    ),
    "zero cycles": Case(
        CSV,
        {"missing_as_zero": None},
        {"units": "ct", "missing_as_zero": True},
        STUDY.with_columns(pl.col(*GENES) * -1.0),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_advice_leads_to_the_right_table(name, save):
    case = CASES[name]
    options = {"target": "class"} | case.options
    if "labels" in options:
        options["labels"] = save(options["labels"], "sheet.csv")
    path = save(case.table)
    with said(), pytest.raises(TspError) as refusal:
        read_table(path, **options)
    assert set(case.advice) <= set(refusal.value.options)
    followed = {key: value for key, value in (options | case.advice).items() if value is not None}
    with said():
        assert_frame_equal(read_table(path, **followed), case.expected)


def test_a_workbooks_tables_are_chosen_by_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        DOUBLED.write_excel(book, "doubled")
        STUDY.write_excel(book, "plain")
    with pytest.raises(TspError, match="`sheet`"):
        read_table(path)
    assert_frame_equal(read_table(path, sheet="plain"), STUDY)


def test_tables_without_shared_names_are_joined_by_a_map(save):
    probes = STUDY.rename(lambda name: name.replace("GEN", "17"))
    paths = [save(CSV, "a.csv"), save(probes.write_csv(), "b.csv")]
    with pytest.raises(TspError, match="`gene_map`"):
        read_table(paths, target="class")
    genes = save(lines(["probe", "gene"], *zip(probes.columns[2:], GENES, strict=True)), "map.tsv")
    with said():
        stacked = read_table(paths, target="class", gene_map=genes)
    assert stacked.select(*GENES).rows() == 2 * STUDY.select(*GENES).rows()
