import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polars_tsp._core.parallel import Runner
from polars_tsp.search import driver
from polars_tsp.search.driver import best_pairs
from polars_tsp.search.information import Information
from polars_tsp.search.partition import scan_blocks
from polars_tsp.search.ranks import Ranks
from polars_tsp.search.shortlist import BYTES_A_CANDIDATE, CANDIDATE, Shortlist, pick
from polars_tsp.search.threshold_scan import FixedCutoff
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.max_t import keys_of
from tests.naive import search as naive
from tests.tables import permuted, random_labels, random_values, search_options, search_problems


def search(ranks, labelings, top_k, threads=1, n_shards=1):
    shortlists = [
        best_pairs(
            ranks, Information(labelings), top_k, Runner(threads), shard=shard, n_shards=n_shards
        )
        for shard in range(n_shards)
    ]
    return pick(shortlists, top_k, len(labelings), ranks.n_columns)


def assert_as_one_by_one(values, labelings, top_k, **how):
    """The single search has its own naive twin, and shares no counting with this one."""
    ranks = Ranks.of(values, Runner())
    singles = [
        best_pairs(ranks, Information(labels[None]), top_k, Runner()) for labels in labelings
    ]
    for labeling, pairs in enumerate(singles):
        pairs["labeling"] = labeling
    assert search(ranks, labelings, top_k, **how).tolist() == np.concatenate(singles).tolist()


@settings(max_examples=100)
@given(search_problems(), search_options, st.integers(1, 3), st.sampled_from([1, 2, 7]))
def test_search_equals_its_naive_twin(data, options, threads, n_shards):
    values, labels = data
    labelings = permuted(labels, 3)
    found = search(Ranks.of(values, Runner()), labelings, TopK(**options), threads, n_shards)
    assert found[["labeling", "a", "b", "score"]].tolist() == [
        (labeling, a, b, pytest.approx(score, rel=0, abs=1e-11))
        for labeling, labels in enumerate(labelings)
        for a, b, score, _ in naive.best_pairs(values, labels.tolist(), **options)
    ]


@pytest.mark.parametrize("n_labelings", [63, 65, 256, 257, 512, 513, 1025])
def test_labelings_across_word_chunk_and_pass_edges(n_labelings):
    labelings = permuted(random_labels(3, 25, 2), n_labelings)
    assert_as_one_by_one(random_values(3, 25, 40), labelings, TopK(k=2))


@pytest.mark.parametrize("n_rows", [6, 31, 32, 33, 64, 255, 513, 1100])
@pytest.mark.parametrize(
    ("n_classes", "levels", "missing"), [(2, None, 0), (2, 3, 0), (2, 9, 0.01), (4, 3, 0.5)]
)
def test_hurdles_lose_nothing(n_rows, n_classes, levels, missing):
    values = random_values(n_rows, n_rows, 150, levels=levels, missing=missing)
    values[:, ::3] += 2  # Nearly constant pairs, which need no count.
    labels = random_labels(n_rows, n_rows, n_classes)
    values[:, 7] += 3 * (labels == 0)
    top_k = TopK(k=3, disjoint=n_rows % 2 == 1)
    assert_as_one_by_one(values, permuted(labels, 20), top_k, threads=2, n_shards=1 + n_rows % 3)


@pytest.mark.parametrize("has_gaps", [True, False])
@pytest.mark.parametrize("seed", range(40))
def test_a_fixed_cutoff_passes_every_pair_that_reaches_it(seed, has_gaps):
    """Uneven classes, gaps that follow the class, and cutoffs that equal some pair's score."""
    random = np.random.default_rng(seed)
    n_rows, n_classes = random.choice([12, 70, 200, 700]), random.choice([2, 2, 3, 4, 7])
    if not has_gaps:
        n_rows, n_classes = random.choice([20, 130, 256, 2300]), random.choice([2, 3, 4, 5, 10, 18])
    shares = random.dirichlet(np.full(n_classes, 2.0))
    labels = random.choice(n_classes, n_rows, p=shares).astype(np.int16)
    labels[:n_classes] = range(n_classes)
    values = random_values(seed, n_rows, 40, levels=random.choice([None, 4]))
    values = values * random.uniform(0.3, 3, 40) + random.normal(size=40).round()
    if has_gaps:
        values[random.random(values.shape) < random.choice([0, 0.05, 0.5], 40)] = np.nan
        values[(labels == 0) & (random.random(n_rows) < 0.7), :4] = np.nan
    ranks, labelings = Ranks.of(values, Runner()), permuted(labels, 70)

    def reaching(labelings, least):
        found = [np.empty(0, CANDIDATE)]
        scanner = Information(labelings).scanner(ranks, TopK(), range(1, 40), Runner())
        list(scan_blocks(scanner, FixedCutoff(least, len(labelings), found.append), Runner()))
        return np.concatenate(found)

    singles = [reaching(labels[None], 0j) for labels in labelings]
    for labeling, pairs in enumerate(singles):
        pairs["labeling"] = labeling
    every = np.concatenate(singles)
    keys = keys_of(every)
    for least in np.sort(keys)[[-5, -50, -500]]:
        assert sorted(reaching(labelings, least).tolist()) == sorted(every[keys >= least].tolist())


def test_counts_past_16_bits():
    labels = (np.arange(140_000) % 2).astype(np.int16)
    values = random_values(1, len(labels), 3) + np.outer(labels, [9, 0, 0]) - [4, 0, 0]
    assert_as_one_by_one(values, permuted(labels, 3), TopK(k=3, disjoint=False))


def test_little_memory_means_more_passes_and_the_same_pairs(monkeypatch):
    top_k, labelings = TopK(k=3), permuted(random_labels(1, 20, 2), 30)
    room = 8 * BYTES_A_CANDIDATE * top_k.most_candidates(40)
    monkeypatch.setattr(driver, "free_memory", lambda: room)
    assert_as_one_by_one(random_values(1, 20, 40), labelings, top_k)


def test_a_large_k_is_not_refused_for_a_worst_case_that_never_comes(monkeypatch):
    monkeypatch.setattr("polars_tsp._core.limits.free_memory", lambda: 10**8)
    top_k, labelings = TopK(k=100), permuted(random_labels(1, 30, 2), 100)
    assert len(labelings) * top_k.most_candidates(1000) * 32 > 10**8
    assert_as_one_by_one(random_values(1, 30, 1000), labelings, top_k, n_shards=2)


def test_labelings_whose_cutoff_rose_too_soon_are_searched_again(monkeypatch):
    monkeypatch.setattr(TopK, "optimistic_length", property(lambda top_k: top_k.k))
    redone, cut_short = [], Shortlist.cut_short
    monkeypatch.setattr(Shortlist, "cut_short", lambda s: redone.append(cut_short(s)) or redone[-1])
    labelings = permuted(random_labels(1, 40, 2), 200)
    assert_as_one_by_one(random_values(1, 40, 24), labelings, TopK(k=10))
    assert 0 < len(redone[-1]) < 200


@pytest.mark.parametrize("threads", [1, 3])
def test_a_few_features_in_all_the_best_pairs_lose_nothing(threads):
    """Their early pairs set cutoffs that too few disjoint pairs reach in the end."""
    labels = random_labels(1, 60, 2)
    values = random_values(1, 60, 400)
    values[:, :14] += np.where(labels == 0, 9, -9)[:, None]
    assert_as_one_by_one(values, permuted(labels, 30), TopK(k=20), threads=threads)


def test_a_flood_of_ties_does_not_swell_the_shortlist():
    labels = (np.arange(12) % 2).astype(np.int16)
    values = (np.arange(1500) + labels[:, None]) % 2 * 1.0
    top_k = TopK(k=5)
    shortlist = best_pairs(
        Ranks.of(values, Runner()), Information(labels[None]), top_k, Runner(), n_shards=2
    )
    assert 5 <= len(shortlist) <= top_k.most_candidates(1500) == 162
