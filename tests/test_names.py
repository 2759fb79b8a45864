import pytest

from polars_tsp import InputError
from polars_tsp.data.names import match_names


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["a", "A"], ["a", "A"]),
        (["Tp53", "X1T", "HLA.A", "X_a"], ["TP53", "1T", "HLA-A", "_a"]),
        (["ENSG00000000001.3", "ENSG00000000002.4"], ["ENSG00000000001", "ENSG00000000002.9"]),
        (["/a/b/s1", r"C:\x\s2"], ["s1", "s2"]),
        (["bam/s01.bam", "bam/s02.bam"], ["s01", "s02"]),
        (["X.data.ctrl_1.bam", "X.data.ctrl_2.bam"], ["ctrl_1", "ctrl_2"]),
        (["hsa-miR-21", "hsa-let-7a"], ["miR-21", "let-7a"]),
    ],
)
def test_spellings_match_both_ways(ours, theirs):
    assert match_names(ours, theirs[::-1]).found == dict(zip(ours, theirs, strict=True))
    assert match_names(theirs, ours[::-1]).found == dict(zip(theirs, ours, strict=True))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["CD4+"], ["CD4-"]),
        (["tumour_1", "tumour_2"], ["normal_1", "normal_2"]),
        (["s1", "s2"], ["s10", "s21"]),
        (["NKX2", "TP53"], ["NKX2-1", "MYC"]),
        (["HLA-A"], ["A", "B"]),
        (["BCR/ABL", "x"], ["ABL", "y"]),
        (["AC004.1", "x"], ["AC004.2", "y"]),
    ],
)
def test_other_names_do_not(ours, theirs):
    assert match_names(ours, theirs).found == match_names(theirs, ours).found == {}


def test_barcodes_lose_only_their_tail():
    samples = ["TCGA-AB-0001-01A", "TCGA-AB-0001-11A", "TCGA-AB-00021-01A"]
    found = match_names(samples, ["TCGA-AB-0001", "TCGA-AB-0002"], barcodes=True).found
    assert found == dict.fromkeys(samples[:2], "TCGA-AB-0001")
    found = match_names(samples, ["TCGA-AB-0001-01", "x"], barcodes=True).found
    assert found == {samples[0]: "TCGA-AB-0001-01"}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(["a.b"], ["a-b", "a b"]), (["Ab", "aB"], ["ab"]), (["P1", "P2"], ["P1-T", "P1-N", "P2-T"])],
)
def test_an_ambiguous_match_is_an_error(ours, theirs):
    with pytest.raises(InputError, match="could stand for any of"):
        match_names(ours, theirs, barcodes=True)
