"""One pair of a signature."""

from collections.abc import Sequence
from typing import NamedTuple

from polars_tsp.results.signature import Label

HIGH = "high"
"""What every rule favours where the target is an amount or a risk."""


class Rule(NamedTuple):
    """`a` above `b` in a sample speaks for the class `favours`."""

    a: str
    b: str
    favours: Label
    score: float


def position_of(label: Label, classes: Sequence[Label]) -> int:
    """The class that is spelt like `label`, or −1. A reader may make 1.0 of 1, and true of True."""
    for spelt in (str, lambda each: str(each).casefold().removesuffix(".0")):
        if spelt(label) in (spellings := [spelt(each) for each in classes]):
            return spellings.index(spelt(label))
    return -1
