"""Features in rows, sample sheets, classes and strata."""

import json
from dataclasses import asdict

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, OptionError, TspWarning
from polars_tsp.data.columns import choose_features
from polars_tsp.io import Layout, load, read_table

SAMPLES = "01005\t01010\t03002\t12006"
GENES = {
    "TP53": "7.5973\t-0.25\t1e-07\t0.30000000000000004",
    "MYC": "0\t12\t523\t41234",
    "EGFR": "2.0\tNA\t1234.5\t3.25",
}
SHEET = "age,tube,class,batch\n61,12006,AML,2\n35,01005,ALL,1\n48,03002,ALL,2\n52,01010,AML,1\n"


def matrix(header="gene\t", row="{gene}\t"):
    rows = [
        row.format(gene=gene, number=number) + values
        for number, (gene, values) in enumerate(GENES.items(), 1)
    ]
    return "\n".join([header + SAMPLES, *rows, ""])


MATRICES = {
    "plain": matrix(),
    "R header one short": matrix(""),
    "R row numbers": matrix('""\tgene\t', "{number}\t{gene}\t"),
    "GCT": "#1.2\n3\t4\n" + matrix("Name\tDescription\t", "{gene}\tna\t"),
    "GEO": '!Series_title\t"A study, of ours"\n\n!Sample_title\t"a"\t"b"\t"c"\t"d"\n'
    + "!series_matrix_table_begin\n"
    + matrix('"ID_REF"\t', '"{gene}"\t')
    + "!series_matrix_table_end\n",
    "featureCounts": '# Program:featureCounts v2; Command:"featureCounts" "-a" "genes.gtf"\n'
    + matrix("Geneid\tChr\tStart\tEnd\tStrand\tLength\t", "{gene}\t17\t100;300\t900\t-\t2512\t"),
    "BIOM": "# Constructed from biom file\n" + matrix("#OTU ID\t"),
    "unknown annotation": matrix("probe\tpathway\t", "{gene}\tcell cycle\t"),
    "decimal commas": matrix().replace("\t", ";").replace(".", ","),
}


@pytest.fixture
def turned(clean):
    """With features in rows, all have one type."""
    return clean.cast({"MYC": pl.Float64})


@pytest.fixture
def sheet(save):
    return save(SHEET, "samples.csv")


@pytest.mark.parametrize("form", MATRICES)
def test_features_in_rows(form, save, sheet, turned):
    path = save(MATRICES[form])
    alone = read_table(path, features_in_rows=True)
    joined = read_table(path, features_in_rows=True, labels=sheet, target="class")
    assert_frame_equal(alone, turned.drop("class"), check_exact=True)
    assert_frame_equal(joined, turned, check_exact=True)


@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_ipc", "write_excel"])
@pytest.mark.parametrize("class_row", [False, True])
def test_features_in_rows_in_each_format(writer, class_row, tmp_path, clean):
    clean = clean if class_row else clean.drop("class")
    matrix = clean.transpose(include_header=True, header_name="gene", column_names="sample")
    with (path := tmp_path / "matrix").open("wb") as file:
        getattr(matrix, writer)(file)
    frame = read_table(path, features_in_rows=True, target="class" if class_row else None)
    assert_frame_equal(frame, clean, check_dtypes=False)


@pytest.mark.parametrize(
    "content",
    [
        "#1.2\n2\t1\nName\tDescription\tnew\nTP53\tp53\t15\nMYC\tmyc\t25\n",
        "Title\ngene,new\nTP53,15\nMYC,25\n",
        ",new\nTP53,15\nMYC,25\n",
        '"new"\n"TP53" 15\n"MYC" 25\n',
    ],
)
def test_one_sample_with_features_in_rows(save, content):
    frame = read_table(save(content), features_in_rows=True)
    assert frame.to_dicts() == [{"sample": "new", "TP53": 15, "MYC": 25}]


def test_id_chooses_the_feature_names_or_the_sheets_ids(save, sheet, turned):
    path = save(matrix("entrez\tsymbol\t", "10{number}\t{gene}\t"))
    options = {"features_in_rows": True, "labels": sheet, "target": "class"}
    with pytest.warns(TspWarning, match="describe features: 'entrez'"):
        assert_frame_equal(read_table(path, id="Symbol", **options), turned)
    assert read_table(path, id="tube", **options).columns == ["tube", "class", "101", "102", "103"]


def test_exclude_takes_features_and_samples_and_sheet_columns(save, sheet, turned):
    with pytest.warns(TspWarning, match="1 row of samples.csv.*'01005'"):
        frame = read_table(
            save(matrix()),
            features_in_rows=True,
            labels=sheet,
            target="class",
            exclude=["MYC", "01005", "age"],
        )
    assert_frame_equal(frame, turned.drop("MYC")[1:])


def test_features_with_no_name_are_reported(save, turned):
    with pytest.warns(TspWarning, match="2 rows .* no feature name"):
        frame = read_table(save(matrix() + "\t1\t2\t3\t4\n" * 2), features_in_rows=True)
    assert_frame_equal(frame, turned.drop("class"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (matrix().replace("01010", "01005"), {}, "repeats sample names: '01005'"),
        (matrix().replace("523", "lost"), {}, "line 3, 'MYC' holds 'lost'"),
        (matrix(), {"id": "gen"}, "no 'gen' .*`id`.* Did you mean 'gene'"),
        ("TP53\t15\nMYC\t25\n", {}, "no header: line 1"),
        (matrix("", ""), {}, "'01005', holds numbers.*`id`"),
        ("sample,class,a\ns1,ALL,1\n", {"target": "class"}, "Drop `features_in_rows`"),
    ],
)
def test_faults_with_features_in_rows(save, content, options, message):
    with pytest.raises((InputError, OptionError), match=message):
        read_table(save(content), features_in_rows=True, **options)


def test_a_forgotten_orientation_is_named(save, sheet):
    with pytest.raises(OptionError, match="Set `features_in_rows`"):
        read_table(save(matrix() + "class\tA\tB\tA\tB\n"), target="class")
    with pytest.raises(InputError, match="Check `features_in_rows`"):
        read_table(save(matrix()), target="class", labels=sheet)


@pytest.fixture
def unlabelled(save, clean):
    return save(clean.drop("class").write_csv())


def test_a_sheet_gives_only_target_and_strata(unlabelled, sheet, clean):
    frame = read_table(unlabelled, labels=sheet, target="class", strata="batch")
    assert_frame_equal(frame.drop("batch"), clean)
    assert frame["batch"].to_list() == ["1", "1", "2", "2"]
    assert choose_features(frame, None).names == ["TP53", "MYC", "EGFR"]


def test_a_numeric_target_from_a_sheet(unlabelled, sheet):
    assert read_table(unlabelled, labels=sheet, target="age")["age"].to_list() == [35, 52, 48, 61]


def test_the_sheets_target_replaces_the_tables(save, sheet, clean):
    path = save(clean.with_columns(pl.lit(0).alias("class")).write_csv())
    assert_frame_equal(read_table(path, labels=sheet, target="class"), clean)


def test_a_sheet_with_no_target(unlabelled, save, sheet, clean):
    single = save(clean["sample", "class"].reverse().write_csv(), "single.csv")
    assert_frame_equal(read_table(unlabelled, labels=single), clean)
    numeric = save(clean["sample", "MYC"].write_csv(), "numeric.csv")
    for labels in (sheet, numeric):
        with pytest.raises(OptionError, match="Say with `target`"):
            read_table(unlabelled, labels=labels)


def test_unmatched_ids_are_reported(unlabelled, save, clean, tmp_path):
    sheet = save(SHEET.replace("01005", "1005"), "samples.csv")
    with pytest.warns(TspWarning) as caught:
        loaded = load(unlabelled, Layout(labels=sheet, target="class"))
    assert_frame_equal(loaded.frame, clean[1:])
    assert [str(warning.message) for warning in caught] == [
        "Left out 1 sample of table.csv with no row in samples.csv: '01005'.",
        "Left out 1 row of samples.csv with no sample in table.csv: '1005'.",
    ]
    assert all(str(warning.message) in loaded.notes for warning in caught)
    assert str(tmp_path) not in " ".join(loaded.notes)


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (",a,b\n1,5,6\n2,7,8\n", ",class\n1,A\n2,B\n", "no sample ids"),
        ("sample,a\n1,5\n2,7\n", ",tube,class\n1,x,A\n2,y,B\n", "No sample of table.csv"),
        ("sample,a\nx,5\ny,7\n", "sample,class\nx,A\nx,B\n", "samples.csv repeats sample ids: 'x'"),
    ],
)
def test_a_join_is_never_by_position_or_by_guess(save, table, labels, message):
    with pytest.raises(InputError, match=message):
        read_table(save(table), labels=save(labels, "samples.csv"), target="class")


def labelled(*labels):
    return "sample,class,a\n" + "".join(f"s{i},{label},{i}\n" for i, label in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        (["A", "B", "C", "A"], ["a", "C"], ["A", "C", "A"]),
        ([0, 1, 2], [0, "2"], [0, 2]),
        ([0.0, 1.0, 2.0], [0, 2.0], [0.0, 2.0]),
        (["None", "null", "NA", ""], None, ["None", "null", None, None]),
        (["EU", "NA", ""], ["EU", "NA"], ["EU", "NA"]),
        (["1", "2", "2a"], None, ["1", "2", "2a"]),
    ],
)
def test_labels_and_classes(save, labels, classes, expected):
    frame = read_table(save(labelled(*labels)), target="class", classes=classes)
    assert frame["class"].to_list() == expected


@pytest.mark.parametrize(
    "options", [{"target": "class"}, {"target": "class", "classes": ["T"]}, {"strata": "class"}]
)
@pytest.mark.parametrize("twin", ["b cell", "Bcell"])
def test_lookalike_labels_are_named(save, options, twin):
    with pytest.raises(InputError, match=f"'B cell' and '{twin}'"):
        read_table(save(labelled("B cell", twin, "T")), **options)


def test_a_layout_survives_json(tmp_path):
    layout = Layout(target="y", labels=tmp_path, exclude="age", classes=[0, 1], separator="tab")
    assert Layout(**json.loads(json.dumps(asdict(layout)))) == layout
