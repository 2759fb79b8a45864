import numpy as np
import polars as pl
import pytest
from scipy import optimize, special, stats

from benchmarks.discoveries import coverage
from polars_tsp import screen


def run(y, side, *, columns=None, **options):
    """A screen of one pair, which is a ≥ b where `side` is true."""
    a = np.random.default_rng(0).normal(size=len(y))
    frame = pl.DataFrame({"y": y, "a": a, "b": a + 1 - 2 * np.asarray(side), **(columns or {})})
    return screen(frame, "y", ["a", "b"], nperm=19, relief=False, both_orders=False, **options)


def effect(result):
    return result.summary["effect", "effect_low", "effect_high"].row(0)


def wald(ratio, *counts):
    reach = stats.norm.ppf(0.975) * np.sqrt(np.sum(1 / np.array(counts)))
    return pytest.approx(tuple(ratio * np.exp([0, -reach, reach])))


def profile(agree, differ):
    """The odds of a binomial, and where its likelihood ratio test reaches p = 0.05."""

    def likelihood(logit):
        return agree * special.log_expit(logit) + differ * special.log_expit(-logit)

    def excess(logit):
        return 2 * (likelihood(best) - likelihood(logit)) - stats.chi2.ppf(0.95, 1)

    best = np.log(agree / differ)
    ends = [optimize.brentq(excess, best, far) for far in (-30, 30)]
    return pytest.approx(tuple(np.exp([best, *ends])))


@pytest.mark.parametrize("count", [6, 8, 12])
def test_few_matched_pairs_that_all_agree_leave_out_no_effect(count):
    y = np.arange(2 * count) % 2
    result = run(y, y, columns={"patient": np.arange(2 * count) // 2}, strata="patient")
    assert effect(result) == profile(count + 0.5, 0.5)
    assert effect(result)[1] > 1


@pytest.mark.parametrize("role", ["strata", "groups"])
@pytest.mark.parametrize(("against", "expected"), [(0, profile(40.5, 0.5)), (8, wald(4, 32, 8))])
def test_matched_pairs_get_the_ratio_of_their_discordant_pairs(role, against, expected):
    y, patient = np.arange(80) % 2, np.arange(80) // 2
    result = run(y, y ^ (patient < against), columns={"patient": patient}, **{role: "patient"})
    assert effect(result) == expected
    assert result.by_stratum["effect"].is_null().all()
    assert result.summary["heterogeneity", "carried_by"].row(0) == (None, None)


@pytest.mark.parametrize(
    ("positive", "named", "ratio"), [(None, "ill", 6), ("normal", "normal", 1 / 6)]
)
def test_odds_ratios_speak_of_the_positive_class(positive, named, ratio):
    y, side = ["ill"] * 20 + ["normal"] * 20, np.repeat([1, 0, 1, 0], [16, 4, 8, 12])
    result = run(y, side, positive=positive)
    assert effect(result) == wald(ratio, 16, 4, 8, 12)
    assert result.summary["favours", "marks"].row(0) == ("ill", named)
    assert result.options["positive"] == named
    assert f"Odds ratios are of {named}." in repr(result)


@pytest.mark.parametrize("seed", range(12))
def test_a_large_effect_stays_large_with_groups_and_a_covariate(seed):
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(30), random.integers(1, 5, 30))
    y = np.where(random.random(len(who)) < 0.05 * (seed % 3), 1 - who % 2, who % 2)
    age = random.normal(size=30)[who] + seed % 2 * random.normal(size=len(who))
    side = y ^ (random.random(len(who)) < 0.02 * (seed % 4))
    found = run(y, side, columns={"who": who, "age": age}, groups="who", covariates="age")
    value, low, high = effect(found)
    assert 1 < low < value < high < np.inf
    assert value > 15


def test_repeating_each_sample_in_its_group_leaves_the_interval_about_as_wide():
    y, side = np.repeat([1, 0], 60), np.repeat([1, 0, 1, 0], [40, 20, 25, 35])
    who = np.repeat(np.arange(120), 3)
    repeated = run(y[who], side[who], columns={"who": who}, groups="who")
    assert effect(repeated) == pytest.approx(effect(run(y, side)), rel=0.03)


@pytest.mark.parametrize(
    ("kind", "design"), [("classes", "matched, age"), ("survival", "groups, age, batches")]
)
def test_intervals_cover_the_truth(kind, design):
    assert coverage(kind, design, 30) >= 26 / 30


@pytest.mark.parametrize(("others", "carrier"), [([10, 10, 10, 10], "x"), ([15, 5, 5, 15], None)])
def test_each_stratum_has_its_effect_and_one_can_carry_the_pair(others, carrier):
    cells = [[18, 2, 3, 17], others, others]
    y, side = (np.repeat(pattern * 3, np.ravel(cells)) for pattern in ([1, 1, 0, 0], [1, 0, 1, 0]))
    result = run(y, side, columns={"cohort": np.repeat([*"xyz"], 40)}, strata="cohort")
    ratios = np.array([a * d / (b * c) for a, b, c, d in cells])
    assert result.by_stratum["pair", "stratum", "n"].rows() == [("a__b", s, 40) for s in "xyz"]
    for row, ratio, counts in zip(result.by_stratum.rows(), ratios, cells, strict=True):
        assert row[3:] == wald(ratio, *counts)
    weights = 1 / (1 / np.array(cells)).sum(axis=1)
    spread = weights @ (np.log(ratios) - np.average(np.log(ratios), weights=weights)) ** 2
    assert result.summary["heterogeneity"][0] == pytest.approx(max(1 - 2 / spread, 0))
    assert result.summary["carried_by"][0] == carrier


def test_a_forest_plot_has_the_thirty_largest_strata():
    cohort = np.repeat(np.arange(32), [8, 8] + [12] * 30)
    rows = np.arange(len(cohort))
    result = run(rows % 2, rows % 2 ^ (rows % 5 == 0), columns={"c": cohort}, strata="c")
    names = [label.get_text() for label in result.plot("forest").axes[0].get_yticklabels()]
    assert names[:-1] == [f"{number} (12)" for number in range(2, 32)]
    assert result.by_stratum.height == 32


def test_groups_that_happen_to_agree_leave_an_interval_of_some_width():
    who = np.repeat(np.arange(16), 4)
    y = who % 2
    side = np.tile([1, 1, 1, 0, 1, 0, 0, 0], 8)
    result = run(y, side, columns={"who": who, "c": who // 8}, groups="who", strata="c")
    assert (result.by_stratum["high"] / result.by_stratum["low"] > 2).all()
    assert result.summary["heterogeneity"][0] == 0


def test_the_forest_plot_writes_small_effects_in_full():
    side, site = np.arange(40) % 2, np.repeat(["x", "y"], 20)
    y = 0.002 * side + np.tile([0, 0, 1e-4, 1e-4], 10)
    figure = run(y, side, columns={"site": site}, strata="site").plot("forest")
    texts = [text.get_text() for text in figure.findobj(lambda each: hasattr(each, "get_text"))]
    assert any(text.startswith("0.00200 (0.0019") for text in texts)
