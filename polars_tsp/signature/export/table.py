"""A signature as one table."""

from typing import Any

import polars as pl

from polars_tsp.signature.export.formula import Formula


def formula_table(formula: Formula) -> pl.DataFrame:
    """A row for each gene or pair. The intercepts and the cut-off are repeated in each."""
    columns: dict[str, Any] = {"gene": formula.genes, "centre": formula.centres}
    if formula.pairs:
        columns = dict(zip("ab", map(list, zip(*formula.pairs, strict=True)), strict=True))
        columns |= {"if_equal": formula.equal, "if_less": formula.below}
        columns |= {"if_missing": formula.if_missing}
    columns |= zip(formula.named("weight"), formula.weights.T, strict=True)
    if formula.decision == "vote":
        columns["score"] = list(formula.tie_scores)
    else:
        columns |= zip(formula.named("intercept"), formula.starts, strict=True)
    if formula.cutoff is not None:
        columns["cutoff"] = formula.cutoff
    return pl.DataFrame(columns)
