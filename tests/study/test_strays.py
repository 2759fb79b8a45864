import numpy as np
import polars as pl
import pytest

from polars_tsp import TspWarning, signature
from polars_tsp.data.vocabulary import are_clinical
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare
from tests.tables import as_frame, random_values

Y = np.arange(40) >= 20
RANDOM = np.random.default_rng(0)
FRACTIONS = as_frame(random_values(0, 40, 60) + 5, Y)
READS = RANDOM.poisson(RANDOM.lognormal(1, 2, 300), (40, 300))
COUNTS = as_frame(READS[:, READS.std(axis=0) > 0], Y)
WITH_GAPS = pl.Series(Y * 2.5).scatter([0, 19, 20, 33], None)


def left_out(table, *features, **options):
    return prepare(table, StudyOptions("y", *features, **options)).left_out


@pytest.mark.parametrize(
    ("table", "name", "column", "reason"),
    [
        (FRACTIONS, "x", RANDOM.integers(30, 80, 40), "whole numbers among fractions"),
        (FRACTIONS, "x", RANDOM.integers(0, 2, 40) * 1.0, "whole numbers among fractions"),
        (FRACTIONS, "x", WITH_GAPS, "determined by the target"),
        (COUNTS, "x", Y.astype(int), "determined by the target"),
        (COUNTS, "x", RANDOM.permutation(40), "row number"),
        (COUNTS, "x", 1001 + RANDOM.permutation(40), "row number"),
        (COUNTS, "x", np.sort(RANDOM.permutation(55)[:40]), "row number"),
        (COUNTS, "OS.months", RANDOM.random(40), "clinical name"),
    ],
)
def test_a_column_is_left_out_unless_it_is_named(table, name, column, reason):
    table = table.with_columns(pl.Series(name, column))
    with pytest.warns(TspWarning, match=rf"{name}' \({reason}\).*features"):
        study = prepare(table, StudyOptions("y"))
    assert study.left_out == {name: reason}
    assert name in study.notes[0].fact
    assert left_out(table, table.drop("y").columns) == {}


def test_rank_and_the_signature_leave_it_out_too():
    table = FRACTIONS.with_columns(copy=pl.col("y") * 9)
    with pytest.warns(TspWarning, match="copy"):
        assert "copy" not in table.tsp.rank("y")["pair"].str.join()[0]
    with pytest.warns(TspWarning, match="copy"):
        assert "copy" in signature.fit(table, "y").left_out


def test_an_amount_in_other_units_is_left_out():
    table = FRACTIONS.with_columns(y=RANDOM.lognormal(size=40), x=0)
    with pytest.warns(TspWarning):
        assert list(left_out(table.with_columns(x=-pl.col("y").log()))) == ["x"]


def test_counts_that_rise_with_the_dose_are_a_gene():
    gene = [0, 1, 2, 4, 7, 11, 18, 30, 41, 66, 90, 140]
    table = COUNTS[:12].with_columns(y=np.arange(12) / 2, gene=pl.Series(gene))
    for width in (5, 200):
        assert "gene" in table[:, -width:].tsp.rank("y", k=500)["pair"].str.join()[0]


@pytest.mark.parametrize(
    "values",
    [
        np.log2(READS + 1),
        np.log(READS, where=READS > 0, out=np.full(READS.shape, -np.inf)),
        np.log1p(READS).round(2),
        READS + (READS > 0) * (RANDOM.random(READS.shape) < 0.2) * 0.37,
        READS[:8],
        random_values(1, 40, 60).argsort(axis=0),
    ],
    ids=[
        "log2 of counts",
        "log of zeros",
        "rounded",
        "estimated counts",
        "few rows",
        "ranks by gene",
    ],
)
def test_genes_stay(values):
    assert set(left_out(as_frame(values, np.arange(len(values)) % 2)).values()) <= {"constant"}


def test_under_ten_features_only_row_numbers_in_order_are_left_out():
    table = FRACTIONS[:, -8:].with_columns(age=RANDOM.permutation(40), x=np.arange(40) + 7)
    assert left_out(table) == {"x": "row number"}


def test_clinical_names():
    clinical = "age,AGE,futime,os_months,OS.time,PFI,batch,days_to_death,ageAtDiagnosis,Tumor size"
    genes = "OS9,EFS,AGER,BMI1,T,ID1,RIN1,TIMELESS,ER,run,cluster_12,NK4A136_group,stage V protein"
    assert are_clinical(clinical.split(",")).all()
    assert not are_clinical(genes.split(",")).any()
