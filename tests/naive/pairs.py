"""The pair transform, cell by cell."""

import math
from fractions import Fraction


def is_missing(value):
    return value is None or (isinstance(value, float) and math.isnan(value))


def all_pairs(names):
    return [(a, b) for j, b in enumerate(names) for a in names[:j]]


def transform(columns, sep="__"):
    """`columns` maps each name to a list of numbers."""
    return {
        a + sep + b: [
            None if is_missing(x) or is_missing(y) else x >= y
            for x, y in zip(columns[a], columns[b], strict=True)
        ]
        for a, b in all_pairs(list(columns))
    }


def standardize(values):
    """R's `scale()`, with exact sums in place of its extended precision."""
    known = [value for value in values if not is_missing(value)]
    if len(set(known)) < 2:
        return [math.nan] * len(values)
    mean = float(sum(map(Fraction, known)) / len(known))
    spread = math.sqrt(math.fsum((x - mean) * (x - mean) for x in known) / (len(known) - 1))
    return [math.nan if is_missing(value) else (value - mean) / spread for value in values]
