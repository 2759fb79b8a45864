"""Information and the selectors, straight from their formulas. None is a missing value."""

import math
from collections import Counter
from itertools import combinations

TIE = 1e-12


def bins(values):
    known = [value for value in values if value is not None]
    if len(set(known)) < 2:
        return [None if value is None else 0 for value in values]
    count = 2 if len(known) < 6 else min(len(known) // 3, 10)
    low, high = min(known), max(known)
    if 1e-14 < abs(low) < 1e300 and 1e-14 < abs(high) < 1e300:
        low -= (high - low) / 1000
        high += (high - low) / 1000
    return [
        None if value is None else min(int((value - low) / (high - low) * count), count - 1)
        for value in values
    ]


def together(*columns):
    return [None if None in cells else cells for cells in zip(*columns, strict=True)]


def on_complete_rows(formula):
    """`formula` over the rows with every value, times their share of all rows."""

    def measure(*columns):
        rows = [row for row in together(*columns) if row is not None]
        return formula(*zip(*rows, strict=True)) * len(rows) / len(columns[0]) if rows else 0.0

    return measure


def entropy(*columns):
    n = len(columns[0])
    return -sum(c / n * math.log(c / n) for c in Counter(together(*columns)).values())


@on_complete_rows
def information(x, y):
    return entropy(x) + entropy(y) - entropy(x, y)


@on_complete_rows
def conditional(x, y, z):
    return entropy(x, z) + entropy(y, z) - entropy(x, y, z) - entropy(z)


@on_complete_rows
def normalised(x, y):
    return information(x, y) / entropy(x, y) if entropy(x, y) else 0.0


@on_complete_rows
def gini(x, y):
    n, of_x = len(x), Counter(x)
    within = sum(c * c / of_x[level] for (level, _), c in Counter(together(x, y)).items()) / n
    return within - sum((c / n) ** 2 for c in Counter(y).values())


def jmi3(x, y, chosen):
    groups = combinations(chosen, 2) if len(chosen) > 1 else [chosen]
    return sum(information(together(x, *group), y) for group in groups)


CRITERIA = {
    "MIM": lambda x, y, s: information(x, y),
    "CMIM": lambda x, y, s: min(information(x, y), *(conditional(x, y, w) for w in s)),
    "MRMR": lambda x, y, s: information(x, y) - sum(information(x, w) for w in s) / len(s),
    "JMI": lambda x, y, s: sum(information(together(x, w), y) for w in s),
    "DISR": lambda x, y, s: sum(normalised(together(x, w), y) for w in s),
    "JMIM": lambda x, y, s: min(information(together(x, w), y) for w in s),
    "NJMIM": lambda x, y, s: min(normalised(together(x, w), y) for w in s),
    "JIM": lambda x, y, s: sum(gini(together(x, w), y) for w in s),
    "CMI": lambda x, y, s: conditional(x, y, together(*s)),
    "JMI3": jmi3,
}


def select(columns, y, k, method, positive=False):
    """`columns` maps each name to a list of categories."""
    stops = positive or method in ("MIM", "CMIM", "JMIM", "NJMIM", "CMI")
    first = gini if method == "JIM" else information
    picks = {}
    while len(picks) < min(k, len(columns)):
        chosen = [columns[name] for name in picks]
        values = {
            name: CRITERIA[method](x, y, chosen) if chosen else first(x, y)
            for name, x in columns.items()
            if name not in picks
        }
        best = max(values.values())
        if best <= TIE and (stops or not chosen):
            break
        name = next(name for name, value in values.items() if value >= best - TIE)
        picks[name] = values[name]
    return picks


def over_others(extreme, formula):
    return lambda x, y, z, others: extreme(formula(x, y, w) for w in others)


def joint(x, y, z):
    return information(together(x, z), y)


SCORES = {
    "mi": lambda x, y, z, others: information(x, y),
    "cmi": lambda x, y, z, others: conditional(x, y, z),
    "jmi": lambda x, y, z, others: joint(x, y, z),
    "njmi": lambda x, y, z, others: normalised(together(x, z), y),
    "imp": lambda x, y, z, others: gini(x, y),
    "h": lambda x, y, z, others: on_complete_rows(entropy)(x),
    "jh": lambda x, y, z, others: on_complete_rows(entropy)(x, y),
    "minCmi": over_others(min, conditional),
    "maxCmi": over_others(max, conditional),
    "maxJmi": over_others(max, joint),
}


@on_complete_rows
def explained(x, y):
    return information(x, y) / entropy(y) if entropy(y) else 0.0


MATRICES = {
    "mi": lambda x, w, y, z: information(x, w),
    "nmi": lambda x, w, y, z: normalised(x, w),
    "dnmi": lambda x, w, y, z: explained(x, w),
    "cmi": lambda x, w, y, z: conditional(x, w, z),
    "jmi": lambda x, w, y, z: joint(x, w, z),
    "njmi": lambda x, w, y, z: normalised(together(x, z), w),
    "icmi": lambda x, w, y, z: conditional(x, y, w),
}
