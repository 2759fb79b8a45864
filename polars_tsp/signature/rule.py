"""One pair of a signature."""

from typing import Literal, NamedTuple, TypeAlias

Label: TypeAlias = str | int | float | bool
Prediction: TypeAlias = Literal["classification", "regression", "survival"]

HIGH = "high"
"""What every rule favours where the target is an amount or a risk."""


class Rule(NamedTuple):
    """`a` above `b` in a sample speaks for the class `favours`."""

    a: str
    b: str
    favours: Label
    score: float
