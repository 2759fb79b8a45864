import itertools

import numpy as np
import pytest

from polars_tsp._core.parallel import Runner
from polars_tsp.search.choice import statistic_for
from polars_tsp.search.driver import best_pairs
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.shortlist import pick
from polars_tsp.search.threshold_scan import visit_pairs
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import codes_of
from polars_tsp.stats.design import Design, DesignTerms
from polars_tsp.stats.max_t import keys_of
from polars_tsp.stats.r_random import RStream
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Classes, Continuous, Survival
from polars_tsp.study.permutations import draw_orders
from tests.naive import adjusted as naive
from tests.naive.search import take
from tests.tables import random_values

KINDS = ["two", "three", "amounts", "survival"]


def study(kind, n_rows, *, n_strata=1, n_covariates=0, grouped=False, seed=0):
    random = np.random.default_rng(seed)
    groups = codes_of(random.integers(0, n_rows, n_rows) if grouped else np.arange(n_rows))
    strata = codes_of(random.integers(0, n_strata, n_rows)[groups])
    covariates = random.normal(size=(n_rows, n_covariates))
    amounts = (random.normal(size=n_rows)[groups] + 0.3 * strata / n_strata).round(1)
    if kind in ("two", "three"):
        codes = random.integers(0, 2 + (kind == "three"), n_rows)[groups].astype(np.int32)
        target = Classes("y", codes, ("p", "q", "r"))
    elif kind == "amounts":
        target = Continuous("y", amounts)
    else:
        events = (random.random(n_rows) < 0.6)[groups]
        target = Survival("y", np.exp(amounts), events=events)
    return target, Design(strata, [""] * n_strata, covariates, groups, DesignTerms(("s",)))


def naive_residuals(target, design, order):
    weights, matrix = design.weights, naive.design_matrix(design.strata, design.covariates)
    if target.task == "classification":
        return naive.class_residuals(target.values[order], matrix, weights)
    if target.task == "regression":
        real = naive.normal_scores(target.values, weights)
    else:
        real = naive.survival_scores(
            target.values, target.events, design.strata, design.covariates, weights
        )
    real = naive.left_of(real, matrix, weights)[:, 0]
    means = np.array([real[design.groups == group].mean() for group in design.groups])
    return real - means + means[order]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n_strata", "n_covariates", "grouped", "levels", "missing"),
    [(1, 0, False, None, 0), (3, 0, False, 4, 0.1), (1, 2, False, 4, 0), (2, 2, True, 6, 0.15)],
)
def test_search_equals_its_naive_twin(kind, n_strata, n_covariates, grouped, levels, missing):
    target, design = study(kind, 70, n_strata=n_strata, n_covariates=n_covariates, grouped=grouped)
    values = random_values(1, 70, 7, levels=levels, missing=missing)
    orders = draw_orders(NullModel.of(target, design), RStream(1), 2)
    top_k, ranks = TopK(k=100, disjoint=False), Ranks.of(values, Runner())
    together = best_pairs(ranks, statistic_for(target, design, orders), top_k, Runner())
    alone = best_pairs(ranks, statistic_for(target, design), top_k, Runner())
    assert alone.tolist() == together[together["labeling"] == 0].tolist()
    matrix = naive.design_matrix(design.strata, design.covariates)
    for labeling, order in enumerate(orders):
        residuals = naive_residuals(target, design, order)
        expected = naive.all_scores(values, residuals, design.strata, matrix, design.weights, True)
        found = together[together["labeling"] == labeling][["a", "b", "score"]].tolist()
        assert {(min(a, b), max(a, b)): score for a, b, score in found} == pytest.approx(
            {pair: score for pair, score in expected.items() if score > 1e-12}, rel=0, abs=1e-9
        )


@pytest.mark.parametrize(
    ("kind", "n_rows", "design"),
    [
        (kind, n_rows, design)
        for kind, (n_rows, design) in itertools.product(
            KINDS,
            [
                (64, {"n_strata": 4}),
                (97, {"n_strata": 30}),
                (300, {"n_strata": 3, "n_covariates": 2}),
                (530, {"n_strata": 2, "grouped": True}),
            ],
        )
    ],
)
@pytest.mark.parametrize(("levels", "missing"), [(None, 0), (5, 0.1)])
def test_the_prefilter_loses_nothing(kind, n_rows, design, levels, missing):
    """One labeling has another prefilter, and with no cutoff every pair passes it."""
    target, design = study(kind, n_rows, seed=n_rows, **design)
    values = random_values(n_rows, n_rows, 130, levels=levels, missing=missing)
    values[:, ::3] += 2 * (design.strata % 2)[:, None]
    values[:, 5] += 2 * (target.values > np.median(target.values))
    orders = draw_orders(NullModel.of(target, design), RStream(1), 8)
    statistic, ranks = statistic_for(target, design, orders), Ranks.of(values, Runner())
    top_k, n_shards = TopK(k=3, disjoint=n_rows % 2 == 0), 1 + n_rows % 3
    singles = [best_pairs(ranks, statistic.take([n]), top_k, Runner()) for n in range(9)]
    every_pair = best_pairs(ranks, statistic.take([0]), TopK(k=10**4, disjoint=False), Runner())
    listed = every_pair[["a", "b", "score"]].tolist()
    assert singles[0][["a", "b", "score"]].tolist() == take(listed, 3, top_k.disjoint)
    for labeling, pairs in enumerate(singles):
        pairs["labeling"] = labeling
    shards = [
        best_pairs(ranks, statistic, top_k, Runner(2), shard=shard, n_shards=n_shards)
        for shard in range(n_shards)
    ]
    assert pick(shards, top_k, 9, 130).tolist() == np.concatenate(singles).tolist()


def test_passes_change_no_bit(block_cells):
    target, design = study("three", 40, n_strata=2, n_covariates=2)
    orders = draw_orders(NullModel.of(target, design), RStream(1), 600)
    ranks = Ranks.of(random_values(1, 40, 12), Runner())
    search = ranks, statistic_for(target, design, orders), TopK(k=2), Runner()
    whole = best_pairs(*search)
    block_cells(850)  # About 150 labelings a pass.
    assert best_pairs(*search).tolist() == whole.tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("missing", [0, 0.1])
def test_a_cutoff_just_under_a_pair_lets_it_through(kind, missing):
    target, design = study(kind, 400, n_strata=3, n_covariates=2, grouped=True)
    values = random_values(2, 400, 40, levels=9, missing=missing) + np.arange(40) % 9
    values[:, ::2] += 4 * design.covariates[:, :1]
    search = (
        Ranks.of(values, Runner()),
        statistic_for(target, design),
        TopK(k=999, disjoint=False),
    )
    scores = keys_of(best_pairs(*search, Runner()))
    for cutoff in scores[::25]:
        found = []
        visit_pairs(*search, cutoff, found.extend, Runner())
        assert len(found) == np.count_nonzero(scores >= cutoff)
