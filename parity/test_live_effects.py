"""Effects and their intervals, against R's own."""

import numpy as np
import polars as pl
import pytest

from parity import r
from polars_tsp import screen

N = 180
seeds = pytest.mark.parametrize("seed", range(3))

WALD = 'exp(c(coef(fit)["z"], confint.default(fit)["z", ]))'


def table(seed):
    """`z` is the one pair, which lacks a value here and there. Sets hold 2 to 5 samples."""
    random = np.random.default_rng(seed)
    age, a, b = random.normal(size=(3, N))
    age = 1.0 * (age > 0)  # Of two values, so that it cannot enter as a curve.
    risk = age / 2 + (a >= b)
    columns = {
        "a": np.where(random.random(N) < 0.05, np.nan, a), "b": b, "age": age,
        "batch": random.integers(0, 3, N), "pair": np.arange(N) // 2,
        "set": np.repeat(np.arange(N), random.integers(2, 6, N))[:N],
        "case": (risk + random.logistic(size=N) > 0.5) * 1,
        "amount": risk + random.normal(size=N),
        "time": (random.exponential(size=N) * np.exp(-risk)).round(1),
        "died": (random.random(N) < 0.7) * 1,
    }  # fmt: skip
    frame = pl.DataFrame(columns, nan_to_null=True)
    return frame.with_columns(z=(pl.col("a") >= pl.col("b")).cast(pl.Int32))


def run(frame, target, **design):
    return screen(frame, target, ["a", "b"], nperm=2, relief=False, both_orders=False, **design)


def ours(frame, target, **design):
    return run(frame, target, **design).summary["effect", "effect_low", "effect_high"].row(0)


def in_r(code, frame):
    r.require("survival")
    code = f"function(d) {{ library(survival); {code} }}"
    return pytest.approx(list(r.run(code, frame.drop_nulls())), rel=1e-6)


@seeds
def test_mantelhaen_test(seed):
    code = "with(mantelhaen.test(table(d$z, d$case, d$batch)), c(estimate, conf.int))"
    assert ours(d := table(seed), "case", strata="batch") == in_r(code, d)


@seeds
@pytest.mark.parametrize(
    ("design", "terms"),
    [({}, "z"), ({"strata": "batch", "covariates": "age"}, "z + age + factor(batch)")],
)
def test_glm_and_lm(seed, design, terms):
    code = f"fit <- glm(case ~ {terms}, binomial, d, epsilon = 1e-14); {WALD}"
    assert ours(d := table(seed), "case", **design) == in_r(code, d)
    code = f'fit <- lm(amount ~ {terms}, d); c(coef(fit)["z"], confint(fit)["z", ])'
    assert ours(d, "amount", **design) == in_r(code, d)


@seeds
@pytest.mark.parametrize("role", ["strata", "groups"])
@pytest.mark.parametrize("sets", ["pair", "set"])
@pytest.mark.parametrize("covariates", [None, "age"])
def test_clogit(seed, role, sets, covariates):
    d = table(seed).filter(pl.col("case").n_unique().over(sets) == 2)
    code = f"fit <- clogit(case ~ z + {covariates or 1} + strata({sets}), d, eps = 1e-11); {WALD}"
    assert ours(d, "case", covariates=covariates, **{role: sets}) == in_r(code, d)


@seeds
def test_coxph_in_all_and_in_each_stratum(seed):
    result = run(d := table(seed), "time", event="died", strata="batch", covariates="age")
    code = f"fit <- coxph(Surv(time, died) ~ z + age + strata(batch), d, eps = 1e-11); {WALD}"
    assert result.summary["effect", "effect_low", "effect_high"].row(0) == in_r(code, d)
    assert result.by_stratum.height == 3
    for batch, *effect in result.by_stratum["stratum", "effect", "low", "high"].rows():
        assert effect == in_r(code, d.filter(batch=int(batch)))


@seeds
def test_coxph_with_clusters(seed):
    """R's robust error, with our small-sample factor. A patient's samples are no tie to Efron."""
    d = table(seed).drop_nulls().with_columns(pl.col("time") + pl.col("set") / 1e4)
    d = d.with_columns(pl.col("time", "died", "age").first().over("set"))
    code = """
        n <- length(unique(d$set))
        fit <- coxph(Surv(time, died) ~ z + age, d, cluster = set, ties = "breslow", eps = 1e-11,
                     weights = 1 / ave(z, set, FUN = length))
        exp(coef(fit)[1] + c(0, -1, 1) * qt(0.975, n - 3) * sqrt(vcov(fit)[1, 1] * n / (n - 3)))
    """
    assert ours(d, "time", event="died", groups="set", covariates="age") == in_r(code, d)
