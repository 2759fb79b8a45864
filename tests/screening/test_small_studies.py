from itertools import combinations, permutations, product

import numpy as np
import polars as pl
import pytest

from benchmarks.discoveries import small_study
from polars_tsp import rank, screen
from polars_tsp.screening.assembly import build_result
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.screening.stages import merge_shards, prepare_screen, search_shard
from tests.naive import search as naive
from tests.tables import as_frame


def moved(outcome, genes=40, seed=0):
    """Noise, but for three genes that rise with the outcome and three that fall."""
    values = np.random.default_rng(seed).standard_normal((len(outcome), genes))
    values[:, :6] += 6 * np.outer(outcome - np.mean(outcome), [1, -1] * 3)
    return values


def exact_p_values(real, best_of_each):
    null = [(round(score, 9), margin) for score, margin in best_of_each]
    return [np.mean([best >= (round(s, 9), m) for best in null]) for s, m in real]


@pytest.mark.parametrize("first", [3, 4])
def test_p_values_are_those_of_all_arrangements_by_score_and_margin(first):
    labels = (np.arange(8) < first).astype(int)
    values = moved(labels, genes=12).round()
    result = screen(as_frame(values, labels.astype(str)), "y", k=66, disjoint=False)
    arrangements = [
        [int(row in rows) for row in range(8)] for rows in combinations(range(8), first)
    ]
    null = [naive.best_pairs(values, each, 1, both_orders=True)[0][2:] for each in arrangements]
    expected = exact_p_values(result.summary["mi", "margin"].rows(), null)
    assert result.summary["mi_p_adjusted"].to_list() == pytest.approx(expected)
    assert result.n_permutations == len(arrangements) - 1
    assert 0 < result.n_significant == result.significant.height
    assert result.all_significant()["pair"].equals(result.significant["pair"])


def within_pairs(y):
    for flips in product([0, 1], repeat=len(y) // 2):
        yield y[np.arange(len(y)) ^ np.repeat(flips, 2)]


@pytest.mark.parametrize(
    ("y", "design", "arrange", "smallest"),
    [
        (np.arange(10) % 2, {"strata": "unit"}, within_pairs, 2 / 32),
        (np.arange(12) % 2, {"groups": "unit"}, within_pairs, 2 / 64),
        (np.arange(4) / 2, {}, permutations, 2 / 24),
        (np.arange(6) // 2, {"task": "classification"}, lambda y: set(permutations(y)), 6 / 90),
        (
            np.arange(8) // 4,
            {"groups": "unit"},
            lambda y: [np.repeat(each, 2) for each in set(permutations(y[::2]))],
            2 / 6,
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:Classes of")
def test_each_design_uses_all_its_arrangements(y, design, arrange, smallest):
    frame = as_frame(moved(y), y).with_columns(unit=pl.int_range(len(y)) // 2)
    design = design | {"features": [f"g{gene}" for gene in range(40)]}
    result = screen(frame, "y", **design)
    null = [
        rank(frame.with_columns(y=np.array(each)), "y", k=1, **design)["mi", "margin"].row(0)
        for each in arrange(y)
    ]
    expected = exact_p_values(result.summary["mi", "margin"].rows(), null)
    assert result.summary["mi_p_adjusted"].to_list() == pytest.approx(expected)
    assert result.method.smallest_p == pytest.approx(smallest)
    assert ("smallest possible p-value" in result.finding) == (smallest > 0.05)


def test_margins_decide_for_survival_in_which_all_have_the_event():
    values = moved(np.arange(10) / 4, 200) + np.linspace(0, 8, 200)
    frame = as_frame(values, np.arange(10.0) + 1).with_columns(died=1)
    assert screen(frame, "y", event="died", nperm=199, seed=1).n_significant > 0


def test_without_margins_nothing_holds_up():
    labels = np.arange(10) % 2
    frame = as_frame(moved(labels, 200), labels.astype(str))
    assert (
        screen(frame, "y").n_significant > 0 == screen(frame, "y", tie_break="order").n_significant
    )


def test_shards_agree_where_margins_decide():
    labels = np.arange(10) % 2
    frame, options = (
        as_frame(moved(labels, 200), labels.astype(str)),
        ScreenOptions(target="y", seed=1),
    )
    ranked = prepare_screen(frame, options)
    shards = [search_shard(ranked, options, shard, 3) for shard in range(3)]
    merged = build_result(ranked, options, merge_shards(ranked, options, shards))
    whole = screen(frame, "y", seed=1)
    assert whole.margin_decides
    assert merged.summary.equals(whole.summary)
    assert merged.genes.equals(whole.genes)


def test_margins_decide_beside_a_covariate():
    found = [small_study(8, 5, seed, aged=True).height for seed in range(6)]
    assert sum(found) >= 5
