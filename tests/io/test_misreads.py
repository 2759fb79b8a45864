"""Files that could be read in a wrong way without any error."""

import polars as pl
import pytest
import xlsxwriter

from polars_tsp import InputError, rank
from polars_tsp.io import Layout, load, read_table
from tests.io.study import CLASSES, FILES, GENES, IDS, STUDY, by_gene, lines, said, sheet_of

ROWS = "--features-in-rows --target class"
SMOKING = ["smoker", "non-smoker"] * 5


def is_perfect(pairs):
    return (pairs["pair"][0], round(pairs["mi"][0], 6)) == ("GENA__GENB", 0.693147)


@pytest.fixture
def read(save):
    def read(table, sheet=None, **options):
        labels = None if sheet is None else save(sheet, "sheet.csv")
        options = {"features_in_rows": sheet is not None, "target": "class"} | options
        return read_table(save(table), labels=labels, **options)

    return read


def test_normal_tissue_does_not_take_its_patients_label(command):
    assert is_perfect(command(f"rank normal-tissue.tsv {ROWS} --labels normal-tissue.sheet.csv"))
    assert "4 samples of normal-tissue.tsv whose barcodes mark normal" in command.said


@pytest.mark.parametrize("form", ["TCGA-ZZ-90{:02}-{}A-11R-A00Z-07", "TCGA.ZZ.90{:02}.{}"])
def test_whole_barcodes_and_a_patient_without_a_tumour(form, read):
    kinds = ["01", "06", "03", "11", "01", "10", "01", "19", "09", "02"]
    barcodes = [form.format(number, kind) for number, kind in enumerate(kinds)]
    table = lines(*by_gene(ids=barcodes))
    with said():
        frame = read(table, sheet_of([f"TCGA-ZZ-90{number:02}" for number in range(10)]))
        named = read(table, sheet_of([barcode[:15] for barcode in barcodes]))
    assert frame.drop("sample").equals(STUDY.drop("sample")[[0, 1, 2, 4, 6, 8, 9]])
    assert named.drop("sample").equals(STUDY.drop("sample"))


def test_normal_tissue_stays_where_it_is_the_class(read):
    barcodes = [f"TCGA-ZZ-900{number}-{kind}" for kind in ("01", "11") for number in range(5)]
    sheet = lines(["patient", "age"], *([barcode[:12], 50] for barcode in barcodes[:5]))
    table = STUDY.with_columns(sample=pl.Series(barcodes)).write_csv()
    with said():
        assert read(table, sheet, features_in_rows=False, covariates="age").height == 10


def test_a_short_header_above_an_empty_column(command):
    assert is_perfect(command(f"rank short-header.tsv {ROWS} --labels sheet.csv"))


def test_a_sheet_settles_a_short_header(read):
    names = ["ash", "elm", "fir", "oak", "yew", "box", "bay", "fig", "gum", "may"]
    header, *rows = by_gene([], names, ["pine"], right=lambda gene: [""])
    with said():
        assert read(lines(header, *rows), sheet_of(names))["sample"].to_list() == names
        headed = lines(["Hugo", *names], *rows)
        assert read(headed, sheet_of(names))["sample"].to_list() == names
    with pytest.raises(InputError, match=r'one name short.*id="ash"'):
        read(lines(header, *rows), features_in_rows=True, target=None)
    mended = read(lines(["", *header], *rows), features_in_rows=True, target=None)
    assert mended["sample"].to_list()[:10] == names
    assert read(headed, features_in_rows=True, target=None, id="Hugo").height == 10


@pytest.mark.parametrize("order", [["class", *GENES], [*GENES, "class"]])
def test_a_short_header_with_samples_in_rows(order, read):
    rows = [[*row, ""] for row in STUDY["sample", *order].rows()]
    with said():
        assert read(lines([*order, "remark"], *rows)).drop("remark").equals(STUDY)
    assert read(lines(["tube", *order], *rows)).rename({"tube": "sample"}).equals(STUDY)


def test_text_in_a_workbook_can_have_thousands_marks(command):
    start = f"rank text-numbers.xlsx {ROWS} --labels sheet.csv"
    assert "--decimal" in command.fails(start)
    assert is_perfect(command(f"{start} --decimal ,"))


@pytest.mark.parametrize("spell", [str, lambda cell: cell])
@pytest.mark.parametrize("inline", [False, True])
def test_only_text_cells_follow_the_decimal_mark(spell, inline, tmp_path):
    rows = [["sample", "a", "b"], ["s1", spell(523), "1.200"], ["s2", "12.034", spell(7)]]
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx", {"constant_memory": inline}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    with pytest.raises(InputError, match="decimal"):
        read_table(path)
    assert read_table(path, decimal=",").rows() == [("s1", 523, 1200), ("s2", 12034, 7)]
    assert read_table(path, decimal=".").rows() == [("s1", 523, 1.2), ("s2", 12.034, 7)]


@pytest.mark.parametrize("names", [None, "well Ill", "WELL ill", "healthy ILL"])
def test_a_class_files_labels_mean_the_names_that_they_spell(names, save):
    labels = save(lines("10 2 1", f"# {names}", CLASSES)) if names else FILES / "cls-case.cls"
    frame = read_table(FILES / "train.tsv", features_in_rows=True, labels=labels, target="class")
    other = "healthy" if names == "healthy ILL" else "well"
    assert frame["class"].to_list() == ["ill"] * 5 + [other] * 5


def test_a_repeated_key_is_refused_until_one_is_chosen(command):
    refusal = command.fails("rank repeated-key_series_matrix.txt --target status")
    assert "--target 'status#2' for 'ill', 'well'" in refusal
    assert is_perfect(command("rank repeated-key_series_matrix.txt --target status#2"))


def series_matrix(*characteristics):
    return lines(
        ["!Sample_geo_accession", *IDS],
        *(["!Sample_characteristics_ch1", *cells] for cells in characteristics),
        "!series_matrix_table_begin",
        *by_gene(["ID_REF"]),
        "!series_matrix_table_end",
    )


PAIRS = [(f"class: {a}", f"class: {b}") for a, b in zip(CLASSES, SMOKING, strict=True)]
MIXED = [pair[:: -1 if number % 3 == 1 else 1] for number, pair in enumerate(PAIRS)]


@pytest.mark.parametrize(
    "content",
    [
        series_matrix(*zip(*MIXED, strict=True)),
        series_matrix(map("; ".join, MIXED)),
        series_matrix(map(", ".join, PAIRS)),
        lines("#1.3", [4, 10, 0, 2], ["id", *IDS], ["class", *CLASSES], ["class", *SMOKING])
        + lines(*by_gene()[1:]),
    ],
    ids=["out of step", "one cell", "commas", "gct"],
)
def test_other_repeated_keys(content, read):
    for arguments in ([content], [lines(*by_gene()), content]):
        with pytest.raises(InputError, match=r'several values of .class.*target="class#1"'):
            read(*arguments)
        assert read(*arguments, target="class#1")["class#1"].to_list() == CLASSES
        assert read(*arguments, target="class#2")["class#2"].to_list() == SMOKING


def test_a_repeated_key_does_no_harm_unless_it_is_named_and_differs(read):
    states = [f"class: {name}" for name in CLASSES]
    assert read(series_matrix(states, ["x: 1"] * 10, ["x: 2"] * 10, states)).equals(STUDY)


def test_a_named_total_is_kept(read):
    summed = STUDY.drop("class").with_columns(total=pl.sum_horizontal(*GENES))
    assert read(summed.write_csv(), target="Total")["Total"].to_list() == list(summed["total"])
    assert read(summed.write_csv(), target=None, exclude="total").width == 5
    turned = lines(*by_gene(), ["total", *summed["total"]])
    frame = read(turned, features_in_rows=True, target=None, covariates="total")
    assert frame["total"].to_list() == summed["total"].to_list()


def test_a_total_among_the_commands_features_is_kept(save, command):
    path = save(STUDY.with_columns(total=pl.sum_horizontal(*GENES)).write_csv())
    assert command(f"transform {path} --features GENA,total").columns[-1] == "GENA__total"


def test_other_named_rows_and_columns_are_kept(read):
    table = lines(*by_gene(), ["N_unmapped", *range(10)])
    assert read(table, sheet_of(), covariates="N_unmapped")["N_unmapped"].sum() == 45
    with said():
        assert "label" in read_table(FILES / "sample-column.shared", strata="label").columns


def test_a_sheets_other_columns_are_known_but_never_features(save):
    sheet = STUDY.select("sample", "class", age=pl.int_range(10) * 7 % 10, GENA=1, ward=pl.lit("a"))
    layout = Layout(
        labels=save(sheet.write_csv(), "s.csv"),
        target="class",
        features_in_rows=True,
        exclude="ward",
    )
    loaded = load(save(lines(*by_gene())), layout)
    assert loaded.frame.equals(STUDY)
    assert loaded.dataset.annotations.columns == ["age", "GENA_"]
    assert rank(loaded.dataset, "class", k=100).equals(rank(STUDY, "class", k=100))
