"""One rule of a signature."""

from typing import NamedTuple, TypeAlias

Label: TypeAlias = str | int | float | bool


class Rule(NamedTuple):
    """In a sample where `a` is above `b`, one vote for the class `favours`."""

    a: str
    b: str
    favours: Label
    score: float
