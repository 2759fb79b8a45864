import numpy as np
import pytest

from polars_tsp._core.parallel import Runner
from polars_tsp.search.driver import best_pairs
from polars_tsp.search.information import Information
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.subset_layout import Subset, place_rows
from polars_tsp.search.subsets import find_contenders
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import codes_of
from polars_tsp.stats.projection import Projection
from tests.naive.subsets import subset_scores
from tests.tables import random_values


def two_classes(rows, labels):
    return Subset(rows, labels[rows] == 1, np.zeros(len(rows), np.int32), np.ones(len(rows)))


def residuals(rows, amounts, strata, weights):
    projection = Projection.of(codes_of(strata[rows]), weights[rows], np.empty((len(rows), 0)))
    left = projection.apply(amounts[rows])
    return Subset(rows, left / projection.squares(left) ** 0.5, projection.strata, weights[rows])


@pytest.mark.parametrize("kind", ["classes", "amounts", "design"])
@pytest.mark.parametrize(("n_rows", "levels"), [(20, None), (130, None), (70, 3)])
def test_a_pair_is_listed_with_its_score_or_is_under_its_columns_bound(kind, n_rows, levels):
    random, values = np.random.default_rng(n_rows), random_values(1, n_rows, 80, levels=levels)
    amounts = values[:, 5] + random.normal(size=n_rows)
    labels = (amounts > np.quantile(amounts, 0.7)).astype(np.int32)
    strata = random.integers(0, 3 if kind == "design" else 1, n_rows)
    weights = 1 / random.integers(1, 4 if kind == "design" else 2, n_rows)
    halves = [np.flatnonzero(random.random(n_rows) < 0.6) for _ in range(2)]
    if kind == "classes":
        subsets = [two_classes(rows, labels) for rows in halves]
    else:
        subsets = [residuals(rows, amounts, strata, weights) for rows in halves]
    places = place_rows(subsets, labels, binned=kind != "classes")
    found = find_contenders(Ranks.of(values, Runner()), subsets, places, TopK(k=3), Runner(2))
    for subset, contenders in zip(subsets, found, strict=True):
        pairs = contenders.pairs[["a", "b", "score"]].tolist()
        listed = {(min(a, b), max(a, b)): score for a, b, score in pairs}
        scores = subset_scores(values, *subset)
        assert 3 <= len(listed) == len(pairs) < len(scores)
        for pair, score in scores.items():
            if pair in listed:
                assert listed[pair] == pytest.approx(score, rel=1e-5, abs=1e-12)
            else:
                assert score <= contenders.unlisted[list(pair)].max() * (1 + 1e-5) + 1e-12


def test_a_table_of_nothing_but_ties_takes_bounded_memory():
    labels, subset_rows = np.arange(6, dtype=np.int16) % 2, np.arange(6)
    subsets = [two_classes(subset_rows, labels)]
    places = place_rows(subsets, labels, binned=False)

    def listed(n_columns):
        ranks = Ranks.of(random_values(3, 6, n_columns), Runner())
        return len(find_contenders(ranks, subsets, places, TopK(k=2), Runner())[0].pairs)

    assert listed(12_000) < 1.1 * listed(6_000)


@pytest.mark.parametrize("too_many_ties", [False, True])
def test_a_few_columns_give_the_picks_of_all_unless_more_pairs_tie_than_are_listed(too_many_ties):
    values, labels = random_values(2, 100, 300), np.arange(100, dtype=np.int16) % 2
    values[:, 200] += (100 if too_many_ties else 1) * (labels - 0.5)
    ranks, top_k, searched = Ranks.of(values, Runner()), TopK(k=5), []
    subsets = [two_classes(np.arange(100), labels)]
    places = place_rows(subsets, labels, binned=False)
    (contenders,) = find_contenders(ranks, subsets, places, top_k, Runner())

    def search(columns):
        searched.append(len(columns))
        return best_pairs(ranks.take_columns(columns), Information(labels[None]), top_k, Runner())

    picked = contenders.best_pairs(search, top_k)
    if too_many_ties:
        assert picked is None
    else:
        assert max(searched) < 30
        assert picked.tolist() == search(np.arange(300)).tolist()
