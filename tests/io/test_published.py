"""Files in the shapes that the field's programs and archives write, at least two of each kind."""

import gzip
import re
import shlex
from typing import NamedTuple

import pandas as pd
import polars as pl
import pytest

from polars_tsp import InputError, rank, signature
from polars_tsp.cli.app import run
from polars_tsp.io import read_table
from tests.io.study import CLASSES, FILES, GENES, IDS, STUDY, by_gene, lines, said, sheet_of

SHEET, TRAIN = FILES / "sheet.csv", FILES / "train.tsv"
ALONE, UPRIGHT = {"labels": None}, {"features_in_rows": False}


class Case(NamedTuple):
    table: object
    options: dict = {}  # noqa: RUF012
    warning: str | None = None
    genes: tuple = tuple(GENES)


def series_matrix(*characteristics, values=True):
    accessions = [f"GSM{number}" for number in range(10)]
    return lines(
        ["!Series_summary", '"A 5" disk, of ours"'],
        ["!Sample_title", *IDS],
        ["!Sample_geo_accession", *accessions],
        *(["!Sample_characteristics_ch1", *(f'"{c}"' for c in row)] for row in characteristics),
        "!series_matrix_table_begin",
        *by_gene(["ID_REF"], accessions)[: 5 if values else 1],
        "!series_matrix_table_end",
    )


STATES = [f"class: {name}" for name in CLASSES]
OUT_OF_STEP = (["age: 5", *STATES[1:]], [STATES[0], *["age: 7"] * 8, ""])
SOFT = lines(
    "^DATASET = GDS1",
    *(
        f"^SUBSET = GDS1_{name}\n!subset_description = {name}\n"
        f"!subset_sample_id = {','.join(ids)}\n!subset_type = class"
        for name, ids in (("well", IDS[5:]), ("ill", IDS[:5]))
    ),
    "#Gene ID = Entrez Gene identifier",
    *(f'#{id} = Value for {id}: a 5" dish' for id in IDS),
    "!dataset_table_begin",
    *by_gene(["ID_REF", "IDENTIFIER"], IDS, ["GI"], lambda g: [g, g.lower()], lambda g: [77]),
    "!dataset_table_end",
)
GCT = lines("#1.2", [4, 10], *by_gene(["NAME", "Description"], left=lambda gene: [gene, 7]))
BARCODES = [f"TCGA.ZZ.90{n:02}.01A.11R" for n in range(10)]
PATIENTS = [f"TCGA-ZZ-90{n:02}" for n in range(10)]


def with_label_row(rows, n_before=0):
    labels = ["class", *[""] * n_before, *CLASSES]
    return lines(rows[0], labels + [""] * (len(rows[0]) - len(labels)), *rows[1:])


def two_measures(form):
    header = [
        "Protein",
        *(form.format(n=n, id=id, m=m) for n, id in enumerate(IDS) for m in (0, 1)),
    ]
    rows = ([gene, *(x for value in values for x in (3, value))] for gene, values in GENES.items())
    return lines(header, *rows)


SPECTRONAUT = (
    two_measures("[{n}] {id}.raw.PG.<{m}>").replace("<0>", "Cscore").replace("<1>", "Quantity")
)
FRAGPIPE = two_measures("{id} <{m}>").replace("<0>", "Intensity").replace("<1>", "MaxLFQ Intensity")
LONG = STUDY.unpivot(index=["sample", "class"], variable_name="gene", value_name="count")

CASES = {
    "GCT 1.3": Case(FILES / "gct13.gct", ALONE),
    "GCT 1.3, numbers beside": Case(
        lines(
            "#1.3",
            [4, 10, 2, 2],
            *by_gene(["id", "rank", "x"])[:1],
            ["dose", -666, "na", *range(10)],
            ["class", -666, "na", *CLASSES],
            *by_gene(left=lambda gene: [gene, 1, 2.5])[1:],
        ),
        ALONE | UPRIGHT,
    ),
    "repeated genes": Case(
        FILES / "repeated-genes.tsv", {}, "repeats 1 feature name: 'GEND'", (*GENES, "GEND#2")
    ),
    "nameless genes": Case(
        lines(*by_gene(), *[["NA", *range(10)]] * 2), {}, "2 rows .* no feature"
    ),
    "dates twice": Case(
        lines(*by_gene()).replace("GENC", "1-Mar").replace("GEND", "1-Mar"),
        {},
        "repeats 1 feature name: '1-Mar'",
        ("GENA", "GENB", "1-Mar", "1-Mar#2"),
    ),
    "R's ids": Case(FILES / "r-ids.tsv", {"labels": FILES / "r-ids.sheet.csv"}, "'X1T' with '1T'"),
    "R's dots": Case(
        lines(*by_gene(ids=[f"A.{id}" for id in IDS])),
        {"labels": sheet_of([f"a-{id}" for id in IDS])},
        "'A.s01' with 'a-s01'",
    ),
    "ids in capitals": Case(lines(*by_gene(ids=map(str.upper, IDS))), {}, "'S01' with 's01'"),
    "paths": Case(FILES / "path-ids.txt", {}, r"out.bam' with 's01'"),
    "Windows paths": Case(
        lines(*by_gene(ids=[rf"D:\run{n % 3}\{id}.sorted.bam" for n, id in enumerate(IDS)])),
        {},
        r"bam' with 's01'",
    ),
    "ids as folders": Case(
        lines(*by_gene(ids=[f"run{n % 3}/{id}/Aligned.bam" for n, id in enumerate(IDS)])),
        {},
        "with 's01'",
    ),
    "series matrix": Case(
        FILES / "geo-labels_series_matrix.txt", ALONE | {"target": "disease state"}
    ),
    "series matrix, out of step": Case(gzip.compress(series_matrix(*OUT_OF_STEP).encode()), ALONE),
    "series matrix as labels": Case(TRAIN, {"labels": series_matrix(*OUT_OF_STEP, values=False)}),
    "barcodes": Case(FILES / "barcodes.tsv", {"labels": FILES / "barcodes.sheet.tsv"}, "Matched"),
    "barcodes from R": Case(
        lines(*by_gene(ids=BARCODES)), {"labels": sheet_of(PATIENTS)}, "Matched"
    ),
    "nondetects": Case(FILES / "nondetects.csv", ALONE | UPRIGHT, r"'Undetermined' \(3\)"),
    "error cells": Case(
        lines(*by_gene()).replace("\t14\t", "\t#DIV/0!\t").replace("\t905\t", "\tFiltered\t"),
        {},
        r"'#DIV/0!' \(1\), 'Filtered' \(1\)",
    ),
    "words that are asked for": Case(
        lines(*by_gene()).replace("\t14\t", "\t<LOD\t"),
        {"missing": ["<lod"]},
    ),
    "cls": Case(FILES / "cls.gct", {"labels": FILES / "cls.cls"}),
    "cls of numbers": Case(GCT, {"labels": "10\t2\t1\r\n#ill well\r\n0 0 0 0 0 1 1 1 1 1"}),
    "cls from 1 down": Case(GCT, {"labels": "10 2 1\n# ill well\n1 1 1 1 1 0 0 0 0 0\n"}, "GSEA"),
    "OTU ids": Case(FILES / "feature-column.tsv", genes=("70011", "512", "88231", "9045")),
    "OTU ids as spelt": Case(
        FILES / "feature-column.tsv", {"id": "#OTU ID"}, genes=("70011", "512", "88231", "9045")
    ),
    "NanoString": Case(
        lines(
            *by_gene(
                ["Code Class", "Name", "Accession"], left=lambda g: ["Endogenous", g, f"NM_{g}"]
            )
        )
    ),
    "MaxQuant": Case(FILES / "maxquant.txt", {"measure": "LFQ intensity"}, "1 row .* decoys"),
    "Spectronaut": Case(SPECTRONAUT, {"measure": "PG.Quantity"}, "'s01.raw' with 's01'"),
    "FragPipe": Case(FRAGPIPE, {"measure": "MaxLFQ Intensity"}),
    "a row a lane": Case(TRAIN, {"labels": FILES / "repeated-sheet-rows.csv"}),
    "a row a run": Case(
        TRAIN,
        {
            "labels": lines(
                ["Run", "tube", "class"], *zip(range(30), IDS * 3, CLASSES * 3, strict=True)
            )
        },
    ),
    "Windows-1252": Case(TRAIN, {"labels": FILES / "encoding.csv", "encoding": "cp1252"}),
    "UTF-16": Case(TRAIN, {"labels": sheet_of().encode("utf-16"), "encoding": "utf-16"}),
    "blank zeros": Case(FILES / "blank-zero.tsv", {"missing_as_zero": True}),
    "MetaPhlAn": Case(FILES / "annotation-column.tsv", ALONE),
    "a score beside": Case(
        with_label_row(
            by_gene(["protein", "Score"], IDS, ["Mol. weight"], lambda g: [g, 9.5], lambda g: [41]),
            1,
        ),
        ALONE,
        "describe features: 'Score', 'Mol. weight'",
    ),
    "anything without a label": Case(
        with_label_row(by_gene(["protein", "pI"], left=lambda g: [g, 9.5]), 1), ALONE, "'pI'"
    ),
    "mothur": Case(FILES / "sample-column.shared", UPRIGHT),
    "ids last": Case(STUDY.select(*GENES, tube="sample").write_csv(), UPRIGHT),
    "ids second": Case(
        STUDY.select(
            pl.format("W{}", pl.int_range(10)).alias("well"), pl.col("sample").alias("tube"), *GENES
        ).write_csv(),
        UPRIGHT,
        genes=("well", *GENES),
    ),
    "long": Case(FILES / "long-table.tsv", UPRIGHT, "long table: 'Cq' for each 'Sample' and 'Det"),
    "long, with labels": Case(
        LONG.select("gene", "count", "class", "sample").write_csv(), ALONE, "long"
    ),
    "long, with numbered wells": Case(
        LONG.select(well=pl.int_range(40), tube="sample", Target="gene", Ct="count").write_csv(),
        {},
        "'Ct' for each 'tube' and 'Target'",
    ),
    "QIIME's sheet": Case(
        TRAIN, {"labels": sheet_of().replace("sample,class", "#SampleID,class\n#ours")}
    ),
    "numbers from R": Case(
        lines(*by_gene(ids=[f"X{n}" for n in range(10)])),
        {"labels": lines(["sample", "class"], *enumerate(CLASSES))},
        "'X0' with '0'",
    ),
    "a detection p-value after each sample": Case(
        two_measures("{id}<{m}>").replace("<0>", ".Detection Pval").replace("<1>", ""),
        {},
        "further measures",
    ),
    "SOFT": Case(FILES / "soft.soft"),
    "SOFT with subsets": Case(SOFT, ALONE),
    "dates": Case(
        FILES / "date-names.csv",
        {},
        "dates: 'Mar-01', 'Sep-02'",
        ("GENA", "GENB", "Mar-01", "Sep-02"),
    ),
    "day numbers": Case(
        lines(*by_gene()).replace("GENC", "44256").replace("GEND", "2021/9/2"),
        {},
        "dates: '44256', '2021/9/2'",
        ("GENA", "GENB", "44256", "2021/9/2"),
    ),
    "a sample named GC": Case(with_label_row(by_gene(ids=["GC", *IDS[1:]])), ALONE),
    "a gene named SUM": Case(
        lines(*by_gene()).replace("GEND", "SUM"), genes=("GENA", "GENB", "GENC", "SUM")
    ),
    "a row of sums": Case(
        lines(*by_gene(), ["SUM", *map(sum, zip(*GENES.values(), strict=True))]),
        {},
        "'SUM', which sums up",
    ),
    "a column of means": Case(
        lines(*by_gene(after=["Mean"], right=lambda g: [sum(GENES[g]) / 10])),
        {},
        "'Mean', which sums up",
    ),
    "a cell of many exons": Case(
        lines(
            *by_gene(
                ["Geneid", "Chr", "Start", "End", "Strand", "Length"],
                left=lambda g: [g, "1;" * 70_000, 1, 9, "+", 8],
            )
        )
    ),
}


@pytest.fixture
def read(save):
    def read(table, **options):
        options = {"features_in_rows": True, "labels": SHEET, "target": "class"} | options
        if isinstance(options["labels"], str | bytes):
            options["labels"] = save(options["labels"], "labels")
        return read_table(save(table) if isinstance(table, str | bytes) else table, **options)

    return read


@pytest.mark.parametrize("kind", CASES)
def test_the_study_is_found(kind, read):
    case = CASES[kind]
    with said() as warnings:
        frame = read(case.table, **case.options)
    if case.warning is None:
        assert warnings == []
    else:
        assert re.search(case.warning, "\n".join(warnings)), warnings
    assert tuple(frame.columns[2:]) == case.genes
    assert frame.to_series(1).to_list() == CLASSES
    (best,) = rank(frame, frame.columns[1], k=1).to_dicts()
    assert [best["a"], best["b"]] == [gene for gene in case.genes if gene != "well"][:2]
    assert best["mi"] == pytest.approx(0.693147, abs=1e-6)


REFUSALS = {
    "other words": Case(
        lines(*by_gene()).replace("\t14\t", "\tn.d.\t").replace("\t905\t", "\t<LOD\t"),
        {},
        r"line 4, 'GENC' holds '<LOD'.*'<LOD', 'n.d.'.*`missing`",
    ),
    "MaxQuant": Case(FILES / "maxquant.txt", {}, 'measure="LFQ intensity"'),
    "Spectronaut": Case(SPECTRONAUT, {}, "'PG.Cscore', 'PG.Quantity'.*measure="),
    "no such measure": Case(FRAGPIPE, {"measure": "iBAQ"}, "'iBAQ'.*'MaxLFQ Intensity'"),
    "lanes that disagree": Case(TRAIN, {"labels": sheet_of() + "s01,well\n"}, "'s01'.*disagree"),
    "Windows-1252": Case(TRAIN, {"labels": FILES / "encoding.csv"}, 'encoding="cp1252"'),
    "UTF-16": Case(lines(*by_gene()).encode("utf-16"), {}, 'encoding="utf-16"'),
    "cut GCT": Case(FILES / "cut-file.gct", {}, "declares 9 rows.*cut short"),
    "cut series matrix": Case(series_matrix(STATES).rpartition("GEND")[0], {}, "cut short"),
    "cut SOFT": Case(SOFT.rpartition("GEND")[0], {}, "cut short"),
    "series matrix alone": Case(series_matrix(STATES, values=False), ALONE, "no values.*`labels`"),
    "cls of another table": Case(GCT, {"labels": "3 2 1\n# a b\na a b\n"}, "3 labels.*10 samples"),
    "cut cls": Case(GCT, {"labels": "10 2 1\n# a b\na a b\n"}, "declares 10 samples"),
    "long, two values": Case(
        LONG.with_columns(tpm=pl.col("count") / 7).write_csv(), UPRIGHT, "long.*`measure`"
    ),
    "long, replicates": Case(pl.concat([LONG, LONG]).write_csv(), UPRIGHT, "long.*several rows"),
    "htseq-count": Case(
        lines(*by_gene()[1:], ["__no_feature", *range(10)]), {}, "no header.*htseq"
    ),
    "STAR": Case(
        "N_unmapped\t5\t5\t5\nGENA\t3\t1\t2\n", ALONE | UPRIGHT | {"target": None}, "no header"
    ),
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_the_cause_is_named(kind, read):
    with pytest.raises(InputError, match=REFUSALS[kind].warning):
        read(REFUSALS[kind].table, **REFUSALS[kind].options)


@pytest.mark.parametrize(
    "word", ["[Not Available]", "[Not Applicable]", "'--", "--", "-", "?", "na", "not reported"]
)
def test_placeholders_are_missing_labels_and_amounts(word, read):
    sheet = (FILES / "missing-label.sheet.tsv").read_text().replace("[Not Available]", word)
    amounts = sheet.replace("ill", "1.5").replace("well", "2.5")
    for labels, ill, well in ((sheet, "ill", "well"), (amounts, 1.5, 2.5)):
        with said() as warnings:
            frame = read(FILES / "missing-label.tsv", labels=labels, target="STATUS")
        assert frame["STATUS"].to_list() == [None, *[ill] * 4, None, *[well] * 3, None]
        assert len(warnings) == ((word, ill) != ("na", 1.5))
        assert all(text.endswith("(3).") for text in warnings)


def test_a_minus_beside_a_plus_is_a_label(read):
    signs = ["+"] * 5 + ["-"] * 5
    assert read(TRAIN, labels=sheet_of(classes=signs))["class"].to_list() == signs


def test_annotations_take_any_role_or_none(read):
    path = FILES / "gct13.gct"
    assert (
        read(path, labels=None, covariates="dose_um")["dose_um"].to_list() == [2000] * 5 + [0] * 5
    )
    assert read(path, labels=None, strata="dose_um")["dose_um"].dtype == pl.Categorical
    shown = read(series_matrix(*OUT_OF_STEP), labels=None, target=None, exclude="GSM1")
    assert shown.select("title", "age", "class").row(1) == ("s03", "7", "ill")
    assert shown.select(pl.selectors.numeric()).columns == list(GENES)


def test_two_samples_of_one_patient_show_as_such(read):
    table = lines(*by_gene(ids=[*BARCODES[:9], BARCODES[8].replace("01A", "06A")]))
    with said():
        frame = read(table, labels=sheet_of(PATIENTS))
        named = read(table, labels=sheet_of(PATIENTS, header=("PATIENT_ID", "class")))
    assert (
        frame["patient"].to_list() == named["PATIENT_ID"].to_list() == [*PATIENTS[:9], PATIENTS[8]]
    )


@pytest.mark.parametrize("name", ["GC", "Start", "Thyroid"])
def test_one_name_makes_no_annotation(read, name):
    frame = read(lines(*by_gene(ids=[name, *IDS[1:]])), labels=None, target=None)
    assert frame["sample"].to_list() == [name, *IDS[1:]]


def test_the_share_of_blanks_is_said(read):
    with said() as warnings:
        read(FILES / "blank-zero.tsv")
    assert re.fullmatch(r"65.0% of the values .* set `missing_as_zero`.", *warnings)


def test_backslashes_before_quotes(save):
    path = save('"class" "a"\n"s1" "5\\" dish" 1\n"s2" "the \\"big\\" one" 2\n')
    assert read_table(path)["class"].to_list() == ['5" dish', 'the "big" one']


def quantified(header, form):
    rows = (form.format(gene, values[0], 1e6 / values[0]) for gene, values in GENES.items())
    return lines(header.split(), *map(str.split, rows))


@pytest.mark.parametrize(
    ("table", "other"),
    [
        ((FILES / "one-sample.tsv").read_text(), "tpm_unstranded"),
        (quantified("target_id length eff_length est_counts tpm", "{} 9 8.5 {} {}"), "tpm"),
        (quantified("Name Length EffectiveLength TPM NumReads", "{0} 9 8.5 {2} {1}"), "TPM"),
        (
            quantified(
                "gene_id transcript_id(s) length effective_length expected_count TPM",
                "{} t 9 8.5 {} {}",
            ),
            "TPM",
        ),
    ],
)
def test_one_samples_file_gets_one_prediction(table, other, save):
    model, path = signature.fit(STUDY, "class"), save(table, "new.tsv")
    with pytest.warns(match="one sample|unassigned"):
        counts = read_table(path)
    with said():
        others = read_table(path, measure=other, features_in_rows=True)
    assert model.predict(counts).select("sample", "prediction").rows() == [("new", "ill")]
    assert counts["GENA"][0] > counts["GENB"][0]
    assert others["GENA"][0] < others["GENB"][0]


def test_predict_finds_genes_under_other_spellings(read):
    model = signature.fit(read(FILES / "gene-spelling.train.tsv"), "class")
    new = read_table(FILES / "gene-spelling.tsv", features_in_rows=True)
    dashed = signature.fit(STUDY.rename({gene: f"{gene}-1" for gene in GENES}), "class")
    dotted = new.rename(dict(zip(new.columns[1:], (f"{gene}.1" for gene in GENES), strict=True)))
    for each, table in ((model, new), (dashed, dotted)):
        with pytest.warns(match="spelt differently"):
            calls = each.predict(table)
        assert calls.select("sample", "prediction").rows() == [("new1", "ill"), ("new2", "well")]


def test_a_command_says_what_the_reader_says(capsys):
    line = (
        f"rank {FILES}/repeated-genes.tsv --features-in-rows --labels {SHEET} --target class --k 1"
    )
    assert run(shlex.split(line)) == 0
    printed = capsys.readouterr()
    assert "GENA__GENB" in printed.out
    assert "--collapse merges them" in printed.err


def test_a_samples_counts_never_name_the_genes(read, tmp_path):
    counts = pd.DataFrame(GENES, IDS).T.set_axis(range(7000, 7004))
    counts.to_parquet(path := tmp_path / "counts.parquet")
    assert read(path).rows() == STUDY.rows()
    assert read(path).columns[2:] == ["7000", "7001", "7002", "7003"]
    for options in ({}, {"labels": None, "target": None}):
        with pytest.raises(InputError, match="'s01', holds numbers that may be a sample's"):
            read(counts.to_csv(index=False), **options)


@pytest.mark.parametrize("role", ["groups", "strata"])
def test_a_role_that_is_named_like_the_ids(role, read):
    tissues = [f"t{row // 2}" for row in range(10)]
    runs = lines(["run", "sample", "class"], *zip(IDS, tissues, CLASSES, strict=True))
    frame = read(TRAIN, labels=runs, **{role: "sample"})
    assert frame["sample_id", "sample"].rows() == list(zip(IDS, tissues, strict=True))
    assert read(TRAIN, **{role: "sample"})["sample"].to_list() == IDS


def test_a_target_that_is_named_like_mothurs_ids(read):
    sheet = sheet_of(header=("sample", "Group"))
    shared = STUDY.select(pl.lit(0.03).alias("label"), Group="sample", numOtus=4)
    table = shared.hstack(STUDY[list(GENES)]).write_csv(separator="\t")
    frame = read(table, labels=sheet, target="Group", **UPRIGHT)
    assert frame.rows() == STUDY.rows()


def test_the_files_of_several_samples_end_to_end_are_long(read):
    stacked = lines(
        ["target_id", "length", "eff_length", "est_counts", "tpm", "sample"],
        *(
            [gene, 90 + n, 80 + n, counts[p], counts[p] / 8, id]
            for p, id in enumerate(IDS)
            for n, (gene, counts) in enumerate(GENES.items())
        ),
    )
    with pytest.raises(InputError, match="long table"):
        read(stacked)
    with said():
        assert read(stacked, measure="est_counts").rows() == STUDY.rows()


def test_salmons_table_of_genes_is_named_by_its_folder(save):
    header = ["Name", "Length", "EffectiveLength", "TPM", "NumReads"]
    path = save(lines(header, *([gene, 9, 8, 0.5, 7] for gene in GENES)), "quant.genes.sf")
    assert read_table(path, measure="TPM")["sample"].to_list() == [path.parent.name]


def test_a_gcts_rows_without_a_symbol_are_no_gene(read):
    rows = by_gene(["id", "symbol"], left=lambda gene: [gene + "_at", gene])
    gct = lines("#1.3", [6, 10, 1, 0], *rows, *([probe, -666, *range(10)] for probe in "xy"))
    with said() as texts:
        assert read(gct, id="Symbol", collapse="sum").equals(STUDY)
    assert "2 rows" in texts[0]


def test_a_sample_is_excluded_with_its_label_by_position(read):
    gct = lines("#1.2", [4, 10], *by_gene(["Name", "Description"], left=lambda gene: [gene, "na"]))
    frame = read(gct, labels=lines("10 2 1", "# ill well", CLASSES), exclude="s02")
    assert frame.equals(STUDY.filter(pl.col("sample") != "s02"))


def test_a_pandas_index_may_be_the_target(tmp_path):
    pd.DataFrame(GENES, pd.Index(CLASSES, name="class")).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path, target="class").equals(STUDY.drop("sample"))


def test_a_platform_lists_several_genes_in_one_cell(read, save):
    symbols = ["A", "B /// B", "MIR1 /// C", "D"]
    platform = save(lines(["ID", "Gene Symbol"], *zip(GENES, symbols, strict=True)), "GPL1.txt")
    with said() as texts:
        assert read(TRAIN, gene_map=platform).columns[2:] == ["A", "B", "D"]
    assert "or several: 'GENC'" in texts[0]


@pytest.mark.parametrize("numbers", [[3, 9, 1, 7, 5, 10, 2, 8, 4, 6], [1] * 5 + [2] * 5])
def test_ids_are_not_joined_to_a_run_order_or_batch(numbers, read):
    table = lines(*by_gene(ids=[f"lib{n}" for n in range(1, 11)]))
    sheet = lines(["sample", "run", "class"], *zip("ABCDEFGHIJ", numbers, CLASSES, strict=True))
    with pytest.raises(InputError, match="No sample of"):
        read(table, labels=sheet)


def test_unassigned_reads_are_no_gene_with_samples_in_rows(read):
    table = STUDY.select(pl.lit(7).alias("N_noFeature"), pl.all(), __no_feature=9).write_csv()
    with said() as texts:
        assert read(table, **ALONE, **UPRIGHT).equals(STUDY)
    assert "'N_noFeature', '__no_feature'" in texts[0]
