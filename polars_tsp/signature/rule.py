"""One pair of a signature."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import polars as pl

from polars_tsp.results.signature import Label
from polars_tsp.study.outcomes.base import HIGH


class Rule(NamedTuple):
    """`a` above `b` in a sample speaks for the class `favours`."""

    a: str
    b: str
    favours: Label
    score: float


def genes_of(pairs: Iterable[tuple[Any, ...]]) -> list[str]:
    """Each once, in order, from tuples that start with two genes."""
    return list(dict.fromkeys(gene for pair in pairs for gene in pair[:2]))


def rule_types(classes: Sequence[Label]) -> dict[str, pl.DataType]:
    """Of a table's columns `a`, `b` and `favours`."""
    return {"a": pl.String(), "b": pl.String(), "favours": pl.Series(classes or [HIGH]).dtype}


def position_of(label: Label, classes: Sequence[Label]) -> int:
    """The class that is spelt like `label`, or −1. A reader may make 1.0 of 1, and true of True."""
    for spelt in (str, lambda each: str(each).casefold().removesuffix(".0")):
        if spelt(label) in (spellings := [spelt(each) for each in classes]):
            return spellings.index(spelt(label))
    return -1
