"""A signature, as a report shows it."""

from dataclasses import dataclass, field
from typing import TypeAlias

import polars as pl

Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True, eq=False)
class SignatureRecord:
    classes: tuple[Label, ...]
    weights: pl.DataFrame
    """A row for each `gene` of a panel, or else for each `rule`."""
    rules: list[tuple[tuple[str, str, Label], str]]
    """Each pair's `a`, `b` and `favours`, with the rule in words."""
    decision: str
    """How the genes become a prediction."""
    method: str
    leading_genes: dict[str, str] = field(default_factory=dict)
    leading_pairs: list[str] = field(default_factory=list)
    by_size: pl.DataFrame | None = None
    """`k, n_genes, metric, value, se, chosen`: accuracy in the inner folds, for each size."""
