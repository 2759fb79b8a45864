"""Columns and rows that look like something else than they are."""

import polars as pl
import pytest
import xlsxwriter

from polars_tsp import InputError, OptionError, TspWarning
from polars_tsp.io import read_table, write_table

GENES = "gene,1,2,3,4\nA,9,9,1,1\nB,5,5,5,5\n"


def test_a_row_counter_beside_numeric_ids_is_ambiguous(save):
    sheet = save("No,Mouse,class\n1,3,ko\n2,1,wt\n3,4,ko\n4,2,wt\n", "sheet.csv")
    options = {"features_in_rows": True, "labels": sheet, "target": "class"}
    with pytest.raises(InputError, match=r"both 'No' and 'Mouse' could be the ids.*`id`"):
        read_table(save(GENES), **options)
    assert (
        read_table(save(GENES), id="Mouse", **options)["class"].to_list() == ["wt"] * 2 + ["ko"] * 2
    )


@pytest.mark.parametrize("numbers", [["24.1", "25.7", "31.2"], ["7", "12", "30"]])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_gene_that_is_mostly_words_is_not_dropped(tmp_path, numbers, suffix):
    table = pl.DataFrame({"sample": list("abcdefghij"), "A": [*numbers, *["low"] * 7], "B": 1.5})
    write_table(table, path := tmp_path / f"table.{suffix}")
    with pytest.raises(InputError, match=r"(line 5|row 4), 'A' holds 'low'.*`missing`"):
        read_table(path)


@pytest.mark.parametrize("name", ["Patient No.", "Mouse", "Animal", "No.", "Tube no.", "Case #"])
def test_numbered_subjects_are_no_gene(save, name):
    table = read_table(save(f"{name},A,B\n7,1.5,2\n3,2.5,1\n12,0.5,4\n"))
    assert table[name].to_list() == ["7", "3", "12"]


def test_stars_totals_are_no_genes(save):
    with pytest.warns(TspWarning, match="unassigned reads: 'N_noFeature', '__ambiguous'"):
        table = read_table(
            save(GENES + "N_noFeature,7,7,8,8\n__ambiguous,1,1,1,1\n"), features_in_rows=True
        )
    assert table.columns == ["sample", "A", "B"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",gene,s,t\n2,A,1,2\n5,B,3,4\n", "row names, '2', '5'.*'gene' as `id`"),
        ("gene,s,t,u\nA,1,n.d.,2\nB,3,n.d.,4\n", "samples .* that hold no numbers: 't'"),
        ("gene,s,t\n2-Sep,1,2\nB,3,4\n", "named like dates: '2-Sep'"),
    ],
)
def test_doubts_about_names_are_voiced(save, text, message):
    with pytest.warns(TspWarning, match=message):
        assert read_table(save(text), features_in_rows=True).shape == (2, 3)


def test_classes_above_the_header_are_named_as_the_cause(save):
    with pytest.raises(OptionError, match="Put the sample names first"):
        read_table(save("class,x,x,y,y\n" + GENES), features_in_rows=True, target="class")


def test_one_workbook_holds_the_table_and_its_sample_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "both.xlsx") as book:
        pl.DataFrame({"gene": ["A", "B"], "s": [1, 2], "t": [4, 3]}).write_excel(book, "counts")
        pl.DataFrame({"sample": ["t", "s"], "class": ["x", "y"]}).write_excel(book, "samples")
    table = read_table(path, sheet="counts", features_in_rows=True, labels=path, target="class")
    assert table.rows() == [("s", "y", 1, 2), ("t", "x", 4, 3)]


def test_names_made_harmless_read_back_as_they_were(tmp_path):
    table = pl.DataFrame({"sample": ["@a", "@b"], "class": ["-ve", "+"], "=A": [1, 2]})
    write_table(table, path := tmp_path / "table.csv")
    assert read_table(path, target="class").equals(table)
