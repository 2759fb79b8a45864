"""Each way of saving a table gives the clean table."""

import gzip
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from polars_tsp import InputError, TspWarning, datasets
from polars_tsp.data.columns import choose_features
from polars_tsp.io import Layout, load, read_table, write_table

CSV = """\
sample,class,TP53,MYC,EGFR
01005,ALL,7.5973,0,2.0
01010,AML,-0.25,12,
03002,ALL,1e-07,523,1234.5
12006,AML,0.30000000000000004,41234,3.25
"""
HEADER, *ROWS = LINES = CSV.splitlines()
TSV = CSV.replace(",", "\t")
EUROPEAN = CSV.replace(",", ";").replace(".", ",")


def text(*lines):
    return "\n".join(lines) + "\n"


def numbered(rows, first, form="{},{}"):
    return [form.format(number, row) for number, row in enumerate(rows, first)]


def missing_as(word):
    return CSV.replace("12,\n", f"12,{word}\n")


FORMS = {
    "comma": CSV,
    "tab": TSV,
    "pipe": CSV.replace(",", "|"),
    "semicolon": CSV.replace(",", ";"),
    "semicolon, decimal commas": EUROPEAN,
    "tab, decimal commas": TSV.replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CSV),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR alone": CSV.replace("\n", "\r"),
    "no last newline": CSV.rstrip(),
    "gzip": gzip.compress(CSV.encode()),
    "gzip in parts": b"".join(gzip.compress(f"{line}\n".encode()) for line in LINES),
    **{f"missing as {w}": missing_as(w) for w in ("NA", "NaN", "N/A", "null", "None", " ")},
    "R header one short": text(HEADER.removeprefix("sample,"), *ROWS),
    "R header with an empty name": CSV.replace("sample", '""'),
    "R write.csv": text(f'"",{HEADER}', *numbered(ROWS, 1, '"{}",{}')),
    "R write.table": text(
        '"sample" "class" "TP53" "MYC" "EGFR"',
        *numbered(missing_as("NA").replace(",", " ").splitlines()[1:], 1, '"{}" {}'),
    ),
    "pandas index": text(f",{HEADER}", *numbered(ROWS, 0)),
    "pandas index saved twice": text(f"Unnamed: 0,{HEADER}", *numbered(ROWS, 0)),
    "title": text("Leukaemia study", "", *LINES),
    "title with commas": text("Exported 1 May, by the core, for us, again", *LINES),
    "padded title": text("Leukaemia study,,,,", "Date:,today,,,", ",,,,", *LINES),
    "title above decimal commas": "Study 1, batch 2\nby us, for us\n" + EUROPEAN,
    "comments": text(*["# a,b,c,d,e"] * 50, HEADER, ROWS[0], "# checked", *ROWS[1:]),
    "header marked as a comment": text("# made by numpy", f"# {HEADER}", *ROWS),
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": text("", HEADER, "", ROWS[0], ",,,,", "  ", *ROWS[1:], "", ",,,,"),
    "spaces around values": CSV.replace(",", " , "),
    "no-break spaces": CSV.replace(",", "\xa0,"),
    "everything quoted": text(*('"' + line.replace(",", '", "') + '"' for line in LINES)),
    "trailing separators": CSV.replace("\n", ",,\n"),
    "trailing separator on rows only": text(HEADER, *(f"{row}," for row in ROWS)),
    "trailing separator on the header only": text(f"{HEADER},", *ROWS),
    "empty columns": text(*("," + line.replace(",", ",,", 1) for line in LINES)),
    "footer": text(*LINES, "", "Source: the core facility, May 2024"),
    "padded footer": text(*LINES, "Made by the core facility,,,,"),
    "names in another case": CSV.replace("class", " Class "),
    "typeset minus": CSV.replace("-0.25", "−0.25"),
    "thousands commas": CSV.replace("41234", '"41,234"').replace("1234.5", '"1,234.5"'),
    "thousands points": EUROPEAN.replace("41234", "41.234").replace("1234,5", "1.234,5"),
    "thousands spaces": EUROPEAN.replace("41234", "41 234").replace("1234,5", "1 234,5"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_form(form, save, clean):
    assert_frame_equal(read_table(save(FORMS[form]), target="class"), clean, check_exact=True)


@pytest.mark.parametrize("name", ["a[1]*?.csv", "table.txt", "no suffix", "données.TSV"])
def test_any_file_name(name, save, clean):
    assert_frame_equal(read_table(str(save(TSV, name))), clean)


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_excel"])
def test_binary_form(writer, tmp_path, clean):
    clean = clean.with_columns(pl.col("TP53").replace(0.30000000000000004, 0.123456789012345))
    with (path := tmp_path / "class=[1]*").open("wb") as file:
        getattr(clean, writer)(file)
    assert_frame_equal(read_table(path, target="class"), clean, check_exact=True)


def test_pandas_index_in_parquet(tmp_path, clean):
    frame = pd.DataFrame(clean.to_dict(as_series=False)).set_index("sample").rename_axis(None)
    frame.to_parquet(path := tmp_path / "table.parquet")
    assert_frame_equal(read_table(path), clean)


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 1, row)
        return path

    return workbook


def test_workbook_with_cover_and_title(workbook, clean):
    path = workbook(Cover=[["Our study"]], Data=[["Title"], [], clean.columns, *clean.rows()])
    assert_frame_equal(read_table(path), clean)


def test_workbook_with_two_tables_needs_a_sheet(workbook, clean):
    path = workbook(Raw=[["a", "b"], [1, 2]], Final=[clean.columns, *clean.rows()])
    assert_frame_equal(read_table(path, sheet="final"), clean)
    with pytest.raises(InputError, match=r"'Raw', 'Final'.*`sheet`"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read_table(path, sheet="Other")


def test_workbook_faults_name_the_place(workbook):
    with pytest.warns(TspWarning, match="repeats 1 feature name: 'a'"):
        assert read_table(workbook(Data=[["a", "a"], [1, 2]])).columns == ["a", "a#2"]
    with pytest.raises(InputError, match="row 4, 'b' holds 'low'"):
        read_table(workbook(Data=[[], ["a", "b"], [1, 2], [3, "low"]]))


def test_golub_is_what_polars_reads(golub):
    assert_frame_equal(read_table(datasets.GOLUB_PATH), golub, check_exact=True)


@pytest.mark.parametrize(("separator", "late"), [(",", "2.1"), (";", "2,1")])
def test_a_late_fraction(save, separator, late):
    path = save(text(f"a{separator}b", *[f"1{separator}0"] * 150, f"1{separator}{late}"))
    assert_frame_equal(read_table(path), pl.DataFrame({"a": [1] * 151, "b": [0.0] * 150 + [2.1]}))


def test_a_table_of_many_blocks_in_both_orientations(tmp_path):
    values = np.random.default_rng(1).normal(size=(90, 3_000))
    samples = pl.Series("sample", [f"s{i}" for i in range(90)])
    expected = pl.DataFrame(values, orient="row").insert_column(0, samples)
    expected.write_csv(wide := tmp_path / "wide.csv")
    expected.transpose(include_header=True, column_names="sample").write_csv(tmp_path / "long.csv")
    assert read_table(wide).equals(expected)
    assert read_table(tmp_path / "long.csv", features_in_rows=True).equals(expected)


@given(values=st.lists(st.floats(allow_nan=False), min_size=1, max_size=20))
def test_doubles_are_exact(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("doubles") / "table.csv"
    path.write_text(text("a,b", *(f"{value!r},1" for value in values)))
    assert read_table(path)["a"].to_list() == values


@pytest.mark.parametrize("form", ["comma", "semicolon, decimal commas", "R header one short"])
def test_one_row_with_no_target(form, save, clean):
    path = save(text(*FORMS[form].splitlines()[:2]))
    assert_frame_equal(read_table(path), clean.head(1))


def test_infinity_booleans_dates_and_empty_genes(save):
    path = save("a,b,c,day\nInf,TRUE,NA,01.02.2024\n-Inf,false,,01.02.2024\n")
    frame = read_table(path)
    assert frame.dtypes == [pl.Float64, pl.Boolean, pl.Float64, pl.String]
    assert frame.rows() == [
        (np.inf, True, None, "01.02.2024"),
        (-np.inf, False, None, "01.02.2024"),
    ]


@pytest.mark.parametrize("names", [["7157", "4609"], ["101.07", "203.5"], ["^a$", "*"]])
def test_any_feature_names(save, names):
    frame = read_table(save(text(",".join(["sample", *names]), "s1,1,2", "s2,3,4")))
    assert frame.to_dict(as_series=False) == {
        "sample": ["s1", "s2"],
        names[0]: [1, 3],
        names[1]: [2, 4],
    }


def test_ids_that_start_like_a_comment_are_data(save):
    assert read_table(save("sample,a\n#1,5\n#2,6\n")).rows() == [("#1", 5), ("#2", 6)]


@pytest.mark.parametrize(
    ("content", "options", "id", "ids"),
    [
        ("chip,a,b\n01005,1,2\n12006,3,4\n", {}, "chip", ["01005", "12006"]),
        ("a,Sample ID,b\n1,7,2\n3,5,4\n", {}, "Sample ID", ["7", "5"]),
        ("a,patient,b\n1,7,2\n3,5,4\n", {}, "patient", ["7", "5"]),
        ("a,Tube,b\n1,1.1,2\n3,1.10,4\n", {"id": "tube"}, "tube", ["1.1", "1.10"]),
        (",a,b\n17,1,2\n4,3,4\n", {}, "sample", ["17", "4"]),
        ("sample,a,b\nNA,1,2\nNone,3,4\n", {}, "sample", ["NA", "None"]),
    ],
)
def test_ids_stay_text(save, content, options, id, ids):
    loaded = load(save(content), Layout(**options))
    assert loaded.id == id
    assert loaded.frame.to_dict(as_series=False) == {id: ids, "a": [1, 3], "b": [2, 4]}


def test_no_id_is_a_feature_in_a_later_call(save):
    path = save("sample,chip,patient_id,a,b\n3,0042,8,1,2\n1,0107,8,3,4\n2,1200,9,5,6\n")
    assert choose_features(read_table(path), None).names == ["a", "b"]


def test_a_column_with_no_name_is_reported(save, clean):
    path = save(text(f"{HEADER},", *(f"{row},seen" for row in ROWS)))
    with pytest.warns(TspWarning, match="no name: 6"):
        assert_frame_equal(read_table(path), clean)


def test_notes_tell_what_was_read(save):
    content = "Study\n" + EUROPEAN.replace("\n03002", "\n\n03002") + "Made by us\n"
    layout = Layout(target="class", exclude=["myc"], classes=["AML"])
    content = content.replace("12;\n", "12;5\n")
    assert load(save(gzip.compress(content.encode()), "x.csv.gz"), layout).notes == [
        "Read x.csv.gz as semicolon-separated text.",
        "Skipped 1 title or comment line at the top of x.csv.gz.",
        "Skipped the footer of x.csv.gz, from line 8 on.",
        "Skipped 1 empty row in x.csv.gz.",
        "Left out as asked: 'MYC'.",
        "Sample ids are in 'sample'.",
        "Kept the classes 'AML', and left out 2 samples of 'ALL'.",
        "The table has 2 samples and 2 columns of data.",
    ]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["^a$", "*"])
@pytest.mark.parametrize("column", ["sample", "class", "batch", "site", "MYC", "EGFR"])
def test_a_name_like_a_pattern_in_any_role(tmp_path, clean, column, name, suffix):
    table = clean.with_columns(batch=pl.lit("b"), site=pl.lit("x"), MYC=pl.Series([1, None, 2, 3]))
    roles = {"id": "sample", "target": "class", "strata": "batch"}
    write_table(table, plain := tmp_path / f"plain.{suffix}")
    write_table(table.rename({column: name}), odd := tmp_path / f"odd.{suffix}")
    expected = read_table(plain, classes=["AML"], **roles).rename({column: name})
    roles = {role: name if given == column else given for role, given in roles.items()}
    frame = read_table(odd, labels=odd, classes=["AML"], **roles)
    assert (frame.schema, frame.rows()) == (expected.schema, expected.rows())
