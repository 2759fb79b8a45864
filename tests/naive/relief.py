"""Relief, one pair of rows at a time. `columns` are lists with None for missing.

`levels[f]` is the number of levels of a nominal feature, whose values count from 0, or else 0.
"""

import math
from collections import Counter
from statistics import fmean, pstdev, stdev

EPSILON = 1e-7


def select(items, k, distance):
    """The first k items that leave CORElearn's heap."""
    heap = list(items)

    def sink(place):
        while (child := 2 * place + 1) < len(heap):
            if child + 1 < len(heap) and distance[heap[child + 1]] < distance[heap[child]]:
                child += 1
            if not distance[heap[child]] < distance[heap[place]]:
                return
            heap[place], heap[child], place = heap[child], heap[place], child

    for place in reversed(range(len(heap) // 2)):
        sink(place)
    chosen = []
    while heap and len(chosen) < k:
        chosen.append(heap[0])
        heap[0] = heap[-1]
        heap.pop()
        sink(0)
    return chosen


def difference_on(column, n_levels, classes):
    """The function (target, row) → their difference on this column."""
    known = [value for value in column if value is not None]
    extent = max(known) - min(known) or EPSILON
    low, high = extent * 0.04, extent * 0.1
    n_cells = n_levels or min(5, max(2, len(column) // 5))

    def cell(value):
        return value if n_levels else int((value - min(known)) / (extent / n_cells * 1.000001))

    def share(wanted, label):
        cells = [
            cell(v) for v, c in zip(column, classes, strict=True) if c == label and v is not None
        ]
        return (cells.count(wanted) + 1) / (len(cells) + n_cells)

    def difference(i, j):
        if column[i] is None and column[j] is None:
            shares = [share(v, classes[i]) for v in range(n_cells)]
            return 1 - in_order(p * p for p in shares)
        if column[i] is None or column[j] is None:
            unknown, other = (i, j) if column[i] is None else (j, i)
            return 1 - share(cell(column[other]), classes[unknown])
        gap = abs(column[i] - column[j])
        if n_levels:
            return float(gap > 0)
        return 1.0 if gap >= high else 0.0 if gap <= low else (gap - low) * (1 / (high - low))

    return difference


def in_order(terms):
    """`sum` compensates for rounding since Python 3.12, which would change ties."""
    total = 0.0
    for term in terms:
        total += term
    return total


def measure(columns, levels, classes):
    """differences[target][row][feature] and distances[target][row]."""
    rows = range(len(classes))
    on = [difference_on(column, n, classes) for column, n in zip(columns, levels, strict=True)]
    differences = [[[on_f(i, j) for on_f in on] for j in rows] for i in rows]
    order = sorted(range(len(columns)), key=lambda f: levels[f] == 0)
    distances = [[in_order(pair[f] for f in order) for pair in own] for own in differences]
    return differences, distances


def weigh(rows, distance, estimator):
    near, weights = [distance[row] for row in rows], []
    power = 2 if estimator.endswith("sqrDistance") else 1 if estimator.endswith("distance") else 0
    for place, own in enumerate(near):
        if power:
            first = next((d for d in near if d > 0), 1)
            weights.append(1 / own**power if own else 2 / first**power)
        elif not estimator.endswith(("expRank", "merit")):
            weights.append(1.0)
        else:
            tied = place and own == near[place - 1]
            weights.append(weights[-1] if tied else math.exp(-(place**2) / 400))
    return dict(zip(rows, weights, strict=True))


def share_ties(rows, k, distance, estimator):
    """Row → weight: equally near rows split the weight of the places that they fill."""
    nearest = sorted(rows, key=distance.__getitem__)[:k]
    weights = {}
    for row, weight in weigh(nearest, distance, estimator).items():
        equals = [other for other in rows if distance[other] == distance[row]]
        for other in equals:
            weights[other] = weights.get(other, 0) + weight / len(equals)
    return weights


def mean(weights, values, floor=0):
    total = sum(weight * values(row) for row, weight in weights.items())
    return total / sum(weights.values()) if total > floor else 0.0


def relief_f(columns, levels, classes, estimator, k, shared):
    differences, distances = measure(columns, levels, classes)
    n = len(classes)

    def scores_at(k, floor):
        scores = [0.0] * len(columns)
        for i, own in enumerate(classes):
            distance = distances[i]
            for label in set(classes):
                rows = [j for j in range(n) if classes[j] == label and j != i and distance[j] > 0]
                if shared:
                    weights = share_ties(rows, k, distance, estimator)
                else:
                    weights = weigh(select(rows, k, distance), distance, estimator)
                factor = -1 if label == own else classes.count(label) / (n - classes.count(own))
                for f in range(len(columns)):
                    merit = estimator == "ReliefFmerit"
                    values = {
                        j: differences[i][j][f] / (distance[j] if merit else 1) for j in weights
                    }
                    scores[f] += factor * mean(weights, values.get, floor) / n
        return scores

    if estimator != "ReliefFbestK":
        return scores_at(k, EPSILON)
    return list(map(max, zip(*(scores_at(k, 0) for k in range(1, n)), strict=True)))


def relief(columns, levels, classes, shared):
    differences, distances = measure(columns, levels, classes)
    n, scores = len(classes), [0.0] * len(columns)
    for i, own in enumerate(classes):
        for hit in (True, False):
            rows = [j for j in range(n) if j != i and (classes[j] == own) == hit]
            nearest = [j for j in rows if distances[i][j] == min(distances[i][r] for r in rows)]
            nearest = nearest if shared else nearest[:1]
            for j in nearest:
                for f, difference in enumerate(differences[i][j]):
                    scores[f] += (-1 if hit else 1) * difference / len(nearest) / n
    return scores


def r_relief_f(columns, levels, outcome, estimator, k, shared):
    n = len(outcome)
    differences, distances = measure(columns, levels, [0] * n)
    on_outcome = difference_on(outcome, 0, [0] * n)
    best_k = estimator == "RReliefFbestK"

    def neighbours(i, k):
        if shared:
            return share_ties([j for j in range(n) if j != i], k, distances[i], estimator)
        first, *rest = select(range(n), n if best_k else k + 1, distances[i])
        return weigh([first if j == i else j for j in rest][:k], distances[i], estimator)

    def scores_at(k):
        lists = [neighbours(i, k) for i in range(n)]

        def total(value):
            return sum(mean(lists[i], lambda j, i=i: value(i, j)) for i in range(n))

        apart = min(max(total(on_outcome), EPSILON), n - EPSILON)
        if best_k and not EPSILON < apart < n - EPSILON:
            return [-1.0] * len(columns)
        return [
            total(lambda i, j, f=f: on_outcome(i, j) * differences[i][j][f]) / apart
            - total(lambda i, j, f=f: (1 - on_outcome(i, j)) * differences[i][j][f]) / (n - apart)
            for f in range(len(columns))
        ]

    if not best_k:
        return scores_at(k)
    return list(map(max, zip(*map(scores_at, range(1, n)), strict=True)))


def scores(columns, levels, outcome, estimator, k, shared=False):
    if estimator == "Relief":
        return relief(columns, levels, outcome, shared)
    family = r_relief_f if estimator.startswith("RRelief") else relief_f
    return family(columns, levels, outcome, estimator, min(k, len(outcome) - 1), shared)


def multisurf(columns, levels, outcome, amounts):
    """A missing value differs from any other as two of its feature's values do on average."""
    n, known = len(outcome), [[v for v in column if v is not None] for column in columns]
    nominal = [bool(count) or len(set(v)) <= 10 for count, v in zip(levels, known, strict=True)]

    def linear(f, a, b):
        return float(a != b) if nominal[f] else abs(a - b) / (max(known[f]) - min(known[f]))

    typical = [fmean(linear(f, a, b) for a in v for b in v) for f, v in enumerate(known)]
    steps = [pstdev(v) if any(nominal) else math.inf for v in known]

    def difference(f, i, j, scoring):
        a, b = columns[f][i], columns[f][j]
        if a is None or b is None:
            return typical[f]
        if scoring:
            return 1.0 if abs(a - b) > steps[f] else linear(f, a, b)
        return linear(f, a, b)

    weights = [len(columns) / sum(nominal) if flag else 1 for flag in nominal]
    scores, kinds = [0.0] * len(columns), 1 if amounts else len(set(outcome)) - 1
    for i in range(n):
        distance = {
            j: sum(weight * difference(f, i, j, False) for f, weight in enumerate(weights))
            for j in range(n)
            if j != i
        }
        radius = fmean(distance.values()) - pstdev(distance.values()) / 2
        near = [j for j in distance if distance[j] < radius - 1e-10]
        if amounts:
            kind = {j: abs(outcome[j] - outcome[i]) >= stdev(outcome) for j in near}
        else:
            kind = {j: outcome[j] != outcome[i] and (outcome[j],) for j in near}
        sizes = Counter(kind.values())
        for j in near:
            share = kinds * sizes[kind[j]] / (len(near) - sizes[False]) ** 2 if kind[j] else 0
            for f in range(len(columns)):
                scores[f] += (share or -1 / sizes[False]) * difference(f, i, j, True) / n
    return scores
