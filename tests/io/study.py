"""One small study, and the means to write it in the shapes that programs give it."""

import warnings
from contextlib import contextmanager
from pathlib import Path

import polars as pl

FILES = Path(__file__).parent / "files"
IDS = [f"s{number:02}" for number in range(1, 11)]
CLASSES = ["ill"] * 5 + ["well"] * 5
GENES = {
    "GENA": [340, 310, 370, 325, 355, 150, 120, 180, 135, 165],
    "GENB": [221, 201, 216, 206, 211, 246, 226, 241, 231, 236],
    "GENC": [930, 905, 951, 918, 944, 909, 962, 927, 915, 938],
    "GEND": [14, 11, 19, 12, 17, 13, 18, 15, 10, 16],
}
STUDY = pl.DataFrame({"sample": IDS, "class": CLASSES} | GENES)


def lines(*rows, separator="\t"):
    cells = ([row] if isinstance(row, str) else row for row in rows)
    return "".join(separator.join(map(str, row)) + "\n" for row in cells)


def by_gene(before=("gene",), ids=IDS, after=(), left=lambda gene: [gene], right=lambda gene: []):
    """The rows of a table with genes in rows."""
    rows = [[*left(gene), *values, *right(gene)] for gene, values in GENES.items()]
    return [[*before, *ids, *after], *rows]


def sheet_of(ids=IDS, classes=CLASSES, header=("sample", "class")):
    return lines(header, *reversed(list(zip(ids, classes, strict=True))), separator=",")


@contextmanager
def said():
    """The texts of the warnings, once the block has ended."""
    texts = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield texts
    texts.extend(str(each.message) for each in caught)
