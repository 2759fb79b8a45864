"""A signature's prediction as a polars expression."""

from collections.abc import Iterable, Sequence

import polars as pl

from polars_tsp.signature.export.formula import Formula
from polars_tsp.signature.predictions import ROUNDING


def expression(formula: Formula) -> pl.Expr:
    """Each step is a struct whose fields the next one reads, so that nothing is computed twice."""
    step = pl.struct(_value(gene, formula).alias(f"x{at}") for at, gene in enumerate(formula.genes))
    values = _fields("x", len(formula.genes))
    present = pl.sum_horizontal(value.is_not_null() for value in values)
    usable = (2 * present >= len(values)) & (pl.min_horizontal(values) < pl.max_horizontal(values))
    if formula.centres is None:
        pairs = [(values[a], values[b]) for a, b in formula.positions]
        terms = [
            pl.when(a > b)
            .then(1.0)
            .when(a == b)
            .then(formula.equal)
            .when(a < b)
            .then(formula.below)
            .otherwise(missing)
            for (a, b), missing in zip(pairs, formula.if_missing, strict=True)
        ]
        if formula.needs_a_pair:
            usable &= pl.any_horizontal((a > b).is_not_null() for a, b in pairs)
    else:
        ranks = pl.concat_list(values).list.eval(pl.element().rank())
        step, n = step.struct.with_fields(ranks=ranks, n=present), pl.field("n")
        terms = [
            (((pl.field("ranks").list.get(at) - 0.5) / n - centre) * len(values) / n).fill_null(0)
            for at, centre in enumerate(formula.centres.tolist())
        ]
    step, terms = _with(step.struct.with_fields(usable=usable), "term", terms)
    columns = formula.weights.T.tolist()
    sums = [
        start + _weighted(terms, each) for start, each in zip(formula.starts, columns, strict=True)
    ]
    step, keys = _with(step, "sum", sums)
    if formula.decision == "vote":
        step, keys = _vote(formula, step, terms, keys)
    found = keys[0] if formula.decision == "identity" else _winner(formula, keys)
    step = step.struct.with_fields(prediction=pl.when(pl.field("usable")).then(found))
    return step.struct.field("prediction")


def _value(gene: str, formula: Formula) -> pl.Expr:
    """Null if the column is absent. A pattern, as polars would take some names for one anyway."""
    column = pl.col(f"^{pl.escape_regex(gene)}$").cast(pl.Float64).fill_nan(None)
    value = pl.coalesce(column, pl.lit(None, pl.Float64))
    return -value if formula.is_ct else value


def _vote(
    formula: Formula, step: pl.Expr, ballots: list[pl.Expr], leads: list[pl.Expr]
) -> tuple[pl.Expr, list[pl.Expr]]:
    """For the classes with the highest share, what settles a tie. Null for the others."""
    cast = [ballot.abs() for ballot in ballots]
    voted = (_weighted(cast, each) for each in abs(formula.weights.T).tolist())
    shares = [(0.5 + lead / (2 * n)).fill_nan(None) for lead, n in zip(leads, voted, strict=True)]
    step, shares = _with(step, "share", shares)
    highest = pl.max_horizontal(shares)
    heard = (highest > 0) | pl.all_horizontal(share.is_not_null() for share in shares)
    weights = (formula.weights.T * formula.tie_scores).tolist()
    keys = [
        pl.when(heard & (share >= highest - ROUNDING)).then(start + _weighted(ballots, each))
        for share, start, each in zip(shares, formula.tie_starts, weights, strict=True)
    ]
    return _with(step, "key", keys)


def _winner(formula: Formula, keys: list[pl.Expr]) -> pl.Expr:
    best = [key >= pl.max_horizontal(keys) - ROUNDING for key in keys]
    labels = zip(best, formula.classes, strict=True)
    winner = pl.coalesce(pl.when(wins).then(pl.lit(label)) for wins, label in labels)
    return pl.when(pl.sum_horizontal(best) == 1).then(winner.cast(pl.Series(formula.classes).dtype))


def _weighted(terms: Sequence[pl.Expr], weights: Iterable[float]) -> pl.Expr:
    return pl.sum_horizontal(term * weight for term, weight in zip(terms, weights, strict=True))


def _fields(name: str, count: int) -> list[pl.Expr]:
    return [pl.field(f"{name}{at}") for at in range(count)]


def _with(step: pl.Expr, name: str, parts: Sequence[pl.Expr]) -> tuple[pl.Expr, list[pl.Expr]]:
    """The struct with more fields, and those fields."""
    named = (part.alias(f"{name}{at}") for at, part in enumerate(parts))
    return step.struct.with_fields(named), _fields(name, len(parts))
