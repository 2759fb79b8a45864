"""Files and options that cannot be read get one line that names the cause."""

import gzip
import sys

import polars as pl
import pytest

from polars_tsp import InputError, LimitError, OptionError, TspError
from polars_tsp._core import limits
from polars_tsp.io import read_table

GOOD = "sample,class,a,b\ns1,A,1.5,2\ns2,B,2.5,3\ns3,A,3.5,4\n"

BAD_FILES = {
    "empty": ("", "is empty"),
    "blank": ("\n,,\n", "is empty"),
    "header alone": ("sample,a,b\n", "header and no rows"),
    "no header": ("s1,1.5,2.5\ns2,2.5,3.5\n", "no header: line 1"),
    "UTF-16": (GOOD.encode("utf-16"), "not UTF-8"),
    "UTF-16 with no mark": (GOOD.encode("utf-16-le"), "not UTF-8"),
    "Latin-1": (GOOD.replace("B", "é").encode("latin-1"), "not UTF-8"),
    "short row": (GOOD.replace("2.5,3", "2.5"), "line 3 has 3 cells, and the header has 4"),
    "long row": (GOOD.replace("2.5", "2,5"), "line 3 has 5 cells, and the header has 4"),
    "cut in the last row": (GOOD[:-9], "line 4 has 1 cell"),
    "open quote": (GOOD.replace(",2\n", ',"2\n'), "line 2 does not end"),
    "cut gzip": (gzip.compress(GOOD.encode())[:-12], "gzip file that is cut short"),
    "cut Parquet": (b"PAR1 and no more", "cannot be read as Parquet"),
    "cut Arrow": (b"ARROW1 and no more", "cannot be read as Arrow"),
    "cut workbook": (b"PK\3\4 and no more", "damaged"),
    "repeated sample": (GOOD.replace("s3", "s1"), "repeats sample ids in 'sample': 's1'"),
    "spoilt gene": ("Title\n\n" + GOOD.replace("2.5", "<0.1"), "line 5, 'a' holds '<0.1'"),
    "spoilt first gene": ("a,b\n1,2\nlost,3\n5,6\n", "line 3, 'a' holds 'lost'"),
    "mixed decimal marks": (GOOD.replace("2.5", '"2,5"'), "line 3, 'a' holds '2,5'"),
    "thousands or a slip": (GOOD.replace(",3\n", ',"3,000"\n'), "'b' holds '3,000'.*`decimal`"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_bad_file(fault, save):
    content, message = BAD_FILES[fault]
    with pytest.raises(InputError, match=message) as caught:
        read_table(save(content))
    assert "table.csv" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_spoilt_or_repeated_column_can_be_excluded(save):
    path = save("sample,a,b,c,c\ns1,1,2,0,0\ns2,lost,3,0,0\n")
    assert read_table(path, exclude=["a", "c"]).rows() == [("s1", 2), ("s2", 3)]


@pytest.mark.parametrize(
    ("content", "as_point", "as_comma"),
    [
        ('a,b\n"1,234",523\n', 1234, 1.234),
        ("a\tb\n1,234\t523\n", 1234, 1.234),
        ("a\tb\n1.234\t523\n", 1.234, 1234),
        ("a;b\n1.234;5\n", 1.234, 1234),
        ("a;b\n1,234;523\n", 1234, 1.234),
    ],
)
def test_decimals_or_thousands(save, content, as_point, as_comma):
    with pytest.raises(InputError, match=r"line 2, 'a' holds '1.234'.*`decimal`"):
        read_table(save(content))
    assert read_table(save(content), decimal=".")["a"].item() == as_point
    assert read_table(save(content), decimal=",")["a"].item() == as_comma


@pytest.mark.parametrize("content", ["a,b\n1.234,53\n", "a\tb\n1.234\t53\n", "a;b\n1,234;53\n"])
def test_three_decimals_with_the_usual_mark(save, content):
    assert read_table(save(content)).row(0) == (1.234, 53)


def test_paths_that_are_no_local_file(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "*.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="is a URL"):
        read_table((tmp_path / "table.csv").as_uri())
    with pytest.raises(OptionError, match="path of a file, not DataFrame"):
        read_table(pl.DataFrame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "clas"}, r"no 'clas' \(given as `target`\). Did you mean 'class'"),
        ({"strata": "batch"}, "`strata`.*It has 'class', 'a', 'b'"),
        ({"id": "tube"}, "no 'tube'.*`id`"),
        ({"exclude": ["age"]}, "no 'age'.*`exclude`"),
        ({"target": "class", "classes": ["C"]}, "no 'C'.*It has 'A', 'B'"),
        ({"exclude": ["sample", "class", "a", "b"]}, "leaves no column"),
        ({"classes": ["A"]}, "`classes` needs `target`"),
        ({"target": "a", "exclude": "a"}, "both `target` and `exclude`"),
        ({"target": 1}, "target must be text"),
        ({"features_in_rows": "yes"}, "True or False"),
        ({"separator": "::"}, "one character"),
        ({"decimal": ";"}, "decimal must be one of"),
        ({"sheet": "Data"}, "no xlsx file"),
    ],
)
def test_bad_option(save, options, message):
    with pytest.raises(TspError, match=message):
        read_table(save(GOOD), **options)


def test_excel_without_the_extra(tmp_path, clean, monkeypatch):
    clean.write_excel(path := tmp_path / "book.xlsx")
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(InputError, match=r"polars-tsp\[excel\]"):
        read_table(path)


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 0)])
def test_text_too_large_is_refused_before_it_is_parsed(save, monkeypatch, pack):
    header = ",".join(f"g{i}" for i in range(1_000)) + "\n"
    rows = (",".join("1" * 1_000) + "\n") * 20_000
    path = save(pack((header + rows + "cut\n").encode()))
    monkeypatch.setattr(limits, "free_memory", lambda: 200e6)
    with pytest.raises(LimitError, match=r"Reading table.csv needs about 0\.5\d GB"):
        read_table(path)


def test_parquet_too_large_is_refused(tmp_path, monkeypatch):
    pl.select(a=pl.zeros(5_000_000)).write_parquet(path := tmp_path / "table.parquet")
    monkeypatch.setattr(limits, "free_memory", lambda: 1e6)
    with pytest.raises(LimitError, match=r"needs about 0\.08 GB"):
        read_table(path)
