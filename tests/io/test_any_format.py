"""The same table in each format: whole, and damaged."""

import gzip
import random
import zipfile

import anndata
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal
from scipy.sparse import csr_matrix

from polars_tsp import InputError, TspWarning, rank
from polars_tsp.io import read_table
from polars_tsp.io.formats import text
from tests.io.study import CLASSES, FILES, GENES, IDS, STUDY, said

WRITERS = ("write_csv", "write_parquet", "write_ipc", "write_excel")
ROUNDS = 12
WORDS = ["Undetermined", *map(str, range(9))]
TABLES = {
    "clean": STUDY,
    "fractions and gaps": STUDY.with_columns(GENC=pl.Series([1 / 3, None, *[0.25] * 8])),
    "missing words": STUDY.with_columns(
        GEND=pl.Series(WORDS), **{"class": pl.Series(["?", *CLASSES[1:]])}
    ),
    "numbers as ids": STUDY.with_columns(sample=pl.int_range(10) * 7 + 100),
    "a patient's number": STUDY.with_columns(patient=pl.int_range(10) // 2),
    "a few numbers among words": STUDY.with_columns(
        stage=pl.Series(["1", *["2a", "3b"] * 4, "4c"])
    ),
    "a row of totals": pl.concat([STUDY, STUDY.sum().with_columns(sample=pl.lit("Total"))]),
}


def written(table, writer, path):
    with path.open("wb") as file:
        getattr(table, writer)(file)
    return path


@pytest.mark.parametrize("in_rows", [False, True])
@pytest.mark.parametrize("kind", TABLES)
def test_each_format_gives_the_same(kind, in_rows, tmp_path):
    table, results = TABLES[kind], []
    if in_rows:
        table = table.cast({"sample": pl.String}).transpose(
            include_header=True, header_name="gene", column_names="sample"
        )
    for writer in WRITERS:
        with said() as warnings:
            path = written(table, writer, tmp_path / "table")
            frame = read_table(path, target="class", features_in_rows=in_rows)
        results.append((frame.schema, frame.rows(), warnings))
    assert len(results[0][1]) == 10
    assert results[1:] == results[:-1]


@pytest.mark.parametrize("seed", range(40))
def test_the_quick_parser_agrees_with_the_careful_one(seed, save, monkeypatch):
    draw = random.Random(seed)
    odd = ["", "NA", "NaN", "2.5", "007", '"8"', " 9", "1e3", "-", "+4", '"a,b"', "inf", "1.250"]
    rows = [[f"s{row}", *(str(draw.randrange(900)) for _ in range(3))] for row in range(30)]
    for _ in range(draw.randrange(4)):
        draw.choice(rows)[draw.randrange(4)] = draw.choice(odd)
    lines = ["id,a,b,c", *map(",".join, rows)]
    if seed % 4 == 0:
        lines.insert(draw.randrange(22, 30), draw.choice(["", "# seen", "x,1", "x,1,2,3,4", ",,,"]))
    path = save("\n".join(lines).replace(",", draw.choice(",\t")))

    def outcome():
        with said() as warnings:
            try:
                frame = read_table(path, features_in_rows=seed % 2 == 0)
            except InputError as error:
                return str(error)
        return frame.schema, frame.rows(), warnings

    quick = outcome()
    monkeypatch.setattr(text, "read_regular", lambda *_: None)
    assert quick == outcome()


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather"])
def test_a_pandas_index_is_the_ids_and_an_interval_a_class(writer, tmp_path):
    table = pd.DataFrame(GENES, index=pd.Index([7, 3, 9, 1, 12, 40, 2, 8, 5, 6], name="tube"))
    table["class"] = pd.arrays.IntervalArray.from_tuples([(0, 5)] * 5 + [(5, 9)] * 5)
    getattr(table, writer)(path := tmp_path / "table")
    frame = read_table(path, target="class")
    assert frame.columns == ["tube", "class", *GENES]
    assert frame.row(0)[:2] == ("7", "0 to 5")
    assert_frame_equal(rank(frame, "class"), rank(STUDY, "class"))
    table = pd.DataFrame(GENES, index=IDS).T.set_axis(pd.Index([7157, 11, 5, 9], name="entrez"))
    getattr(table, writer)(path)
    assert read_table(path, features_in_rows=True).columns == ["sample", "7157", "11", "5", "9"]


@pytest.fixture
def with_formula(tmp_path):
    def with_formula(result):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([STUDY.columns, *STUDY.rows()]):
                sheet.write_row(number, 0, row)
            sheet.write_formula(1, 2, "=D2/E2", None, result)
        return path

    return with_formula


def test_formulas_without_a_result_are_told(with_formula):
    assert read_table(with_formula(2.5))["GENA"][0] == 2.5
    with pytest.warns(TspWarning, match=r"missing: '#DIV/0!' \(1\)"):
        assert read_table(with_formula("#DIV/0!"))["GENA"][0] is None
    with pytest.warns(TspWarning, match="1 formula .* no result"):
        assert read_table(with_formula(""))["GENA"][0] is None
    with pytest.raises(InputError, match="hold 0 in place of their results"):
        read_table(with_formula(0))


def damaged(data, draw):
    at, length = draw.randrange(len(data)), draw.choice([1, 1, 2, 9, 60])
    marks = draw.choice([b'"', b"\n", b"\t", b",", b"#", b"0", b"\0", b"\xff", b" ", b"\n\n", b":"])
    lines = data.split(b"\n")
    return draw.choice(
        [
            data[:at],
            data[at:],
            data[:at] + data[at + length :],
            data[:at] + marks + data[at:],
            data[:at] + draw.randbytes(length) + data[at + length :],
            b"\n".join(draw.sample(lines, len(lines))),
            b"\n".join(line for line in lines if draw.random() < 0.7),
        ]
    )


def damaged_inside(path, draw):
    """A workbook whose zip file is sound."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    name = draw.choice([name for name in parts if name.startswith("xl/")])
    with zipfile.ZipFile(path, "w") as archive:
        for each, data in (parts | {name: damaged(parts[name], draw)}).items():
            archive.writestr(each, data)


@pytest.mark.filterwarnings("ignore::polars_tsp.TspWarning")
@pytest.mark.parametrize(
    "form", [*sorted(p.name for p in FILES.iterdir()), *WRITERS[1:], "gzip", "h5ad"]
)
def test_damage_gives_a_frame_or_an_input_error(form, tmp_path):
    path = tmp_path / "table"
    if form == "h5ad":
        values = csr_matrix(STUDY[list(GENES)].to_numpy())
        anndata.AnnData(values, pd.DataFrame({"class": CLASSES}, index=IDS)).write_h5ad(path)
    elif form in WRITERS:
        written(STUDY, form, path)
    else:
        path.write_bytes(
            gzip.compress(STUDY.write_csv().encode())
            if form == "gzip"
            else (FILES / form).read_bytes()
        )
    whole, draw = path.read_bytes(), random.Random(form)
    for round in range(ROUNDS):
        path.write_bytes(whole if form == "write_excel" and round % 2 else damaged(whole, draw))
        if form == "write_excel" and round % 2:
            damaged_inside(path, draw)
        uses = [(path, None), (path, FILES / "sheet.csv"), (FILES / "train.tsv", path)]
        table, labels = uses[round % 3]
        try:
            frame = read_table(
                table,
                labels=labels,
                target=labels and "class",
                features_in_rows=draw.random() < 0.7,
            )
        except InputError:
            continue
        assert frame.height > 0
