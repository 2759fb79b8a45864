"""The pair search, one pair at a time, in exact arithmetic where ties matter."""

import math
from collections import Counter
from fractions import Fraction


def average_ranks(row):
    present = [value for value in row if not math.isnan(value)]
    return [
        None
        if math.isnan(value)
        else sum(other < value for other in present)
        + Fraction(sum(other == value for other in present) + 1, 2)
        for value in row
    ]


def likelihood_ratio(flags, labels):
    """exp(rows × information) as an exact fraction."""
    ratio = Fraction(1)
    by_flag, by_label = Counter(flags), Counter(labels)
    for (flag, label), count in Counter(zip(flags, labels, strict=True)).items():
        ratio *= Fraction(count * len(flags), by_flag[flag] * by_label[label]) ** count
    return ratio


def complete_rows(ranks, labels, a, b):
    return [
        (row[a], row[b], label)
        for row, label in zip(ranks, labels, strict=True)
        if row[a] is not None and row[b] is not None
    ]


def margin(rows):
    means = []
    for group in {label for _, _, label in rows}:
        differences = [first - second for first, second, label in rows if label == group]
        means.append(sum(differences) / len(differences))
    return max(means) - min(means)


def take(scored, k, disjoint):
    """The first k of (a, b, ...) tuples, skipping reused columns if `disjoint`."""
    picked, used = [], set()
    for pair in scored:
        if len(picked) < k and not (disjoint and used & set(pair[:2])):
            picked.append(pair)
            used |= set(pair[:2])
    return picked


def best_pairs(values, labels, k, disjoint=False, both_orders=False, tie_break="margin"):
    """(a, b, information, margin) of the picked pairs, best first."""
    ranks = [average_ranks(list(row)) for row in values]
    scored = []
    for j in range(len(ranks[0])):
        for i in range(j):
            rows = complete_rows(ranks, labels, i, j)
            classes = [label for _, _, label in rows]
            pair, ratio = (i, j), likelihood_ratio([x >= y for x, y, _ in rows], classes)
            reverse = likelihood_ratio([y >= x for x, y, _ in rows], classes)
            if both_orders and reverse > ratio:
                pair, ratio = (j, i), reverse
            if ratio > 1:
                scored.append((*pair, ratio, margin(rows)))
    scored.sort(key=lambda s: (-s[2], -s[3] if tie_break == "margin" else 0))
    return [
        (a, b, (math.log(ratio.numerator) - math.log(ratio.denominator)) / len(labels), float(gap))
        for a, b, ratio, gap in take(scored, k, disjoint)
    ]


def best_votes(values, labels, k, disjoint=True):
    """(a, b, switchBox's score) of the picked pairs, where a > b speaks for class 1."""
    ranks = [average_ranks(list(row)) for row in values]
    sizes = Counter(labels)
    scored = []
    for j in range(len(ranks[0])):
        for i in range(j):
            rows = complete_rows(ranks, labels, i, j)
            first, second = ([x - y for x, y, label in rows if label == c] for c in (0, 1))
            if first and second:
                signs = [
                    Fraction(sum((d > 0) - (d < 0) for d in c), len(c)) for c in (first, second)
                ]
                score = (signs[1] - signs[0]) / 2 * Fraction(len(rows), len(labels))
                score += (sum(second) - sum(first)) / (10**6 * sizes[0] * sizes[1])
                if score:
                    scored.append((i, j, score) if score > 0 else (j, i, -score))
    scored.sort(key=lambda s: -s[2])
    return [(a, b, float(score)) for a, b, score in take(scored, k, disjoint)]
