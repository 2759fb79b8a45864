from benchmarks.random_designs import rates, real_genes, screen_designs
from benchmarks.random_studies import FACTORS


def test_false_alarms_are_rare_on_designs_drawn_at_random():
    results = screen_designs(range(200), real_genes())
    (_, designs, stopped, rate, _), *levels = rates(results)
    assert len(levels) == sum(len(set(each)) for each in FACTORS.values())
    assert stopped <= 0.1 * designs
    assert rate <= 0.1  # The chance of more is 0.2% at a rate of 5%.
