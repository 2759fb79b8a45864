import numpy as np
import pytest

from polars_tsp import InputError, rank, screen, signature
from tests.signature.tables import labelled

LABELS = np.arange(40) % 2
RANDOM_LEVELS = np.random.default_rng(0).uniform(4, 12, 30)


def kept(table, **options):
    left_out = signature.fit(table, "class", k=1, **options).left_out
    return [name for name in table.columns if name[0] == "g" and name not in left_out]


def with_spreads(spreads):
    noise = np.random.default_rng(1).standard_normal((40, 30))
    return RANDOM_LEVELS + noise / noise.std(axis=0) * spreads


@pytest.mark.parametrize("floor", [0, 2.5, np.nan])
def test_genes_that_are_rarely_above_their_floor_go(floor):
    values = with_spreads(1).clip(3) + 3
    for gene, n_undetected in enumerate([20, 21, 39]):
        values[:n_undetected, gene] = floor
    values[0, 0] = 0 if np.isnan(floor) else floor
    assert kept(labelled(values, LABELS), min_detected=0.5) == [f"g{g}" for g in (0, *range(3, 30))]


@pytest.mark.parametrize("scale", [np.positive, lambda logs: np.exp(logs + 3)])
def test_the_most_variable_are_those_of_the_logarithms(scale):
    table = labelled(scale(with_spreads(np.linspace(2, 0.5, 30))), LABELS)
    assert kept(table, most_variable=6) == [f"g{gene}" for gene in range(6)]
    assert len(kept(table, most_variable=500)) == 30


def test_differences_between_strata_are_no_variance():
    values, batch = with_spreads(np.linspace(2, 0.5, 30)), np.arange(40) // 20
    values[:, -1] += 9 * batch
    table = labelled(values, LABELS).with_columns(batch=np.where(batch, "late", "early"))
    assert "g29" in kept(table, most_variable=6)
    assert "g29" not in kept(table, most_variable=6, strata="batch")


def test_rank_and_screen_search_the_same_genes_under_any_labels():
    values = with_spreads(np.linspace(4, 1, 30))
    for labels in (LABELS, values[:, -1] > values[:, -1].mean()):
        table, genes = labelled(values, labels), [f"g{gene}" for gene in range(8)]
        assert rank(table, "class", most_variable=8).equals(rank(table, "class", genes))
    result = screen(table, "class", most_variable=8, min_detected=0.1, nperm=19, relief=False)
    assert any("8 of 30 features were kept" in note for note in result.notes)


def test_a_filter_that_leaves_nothing_is_refused():
    with pytest.raises(InputError, match="Lower `min_detected`"):
        rank(labelled(with_spreads(1), LABELS), "class", min_detected=1)
