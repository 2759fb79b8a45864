"""The adjusted score and the effects, against R's own tests."""

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtri
from scipy.stats import rankdata, spearmanr

from parity import r
from polars_tsp import rank, screen
from polars_tsp.stats.cox import cox_score_residuals, fit_cox

N = 120
seeds = pytest.mark.parametrize("seed", range(5))


def table(seed, n_genes=2):
    """Three batches of like size and class balance, in which the test equals Mantel–Haenszel's."""
    random = np.random.default_rng(seed)
    age, y = random.normal(size=N), np.arange(N) % 2
    genes = random.normal(size=(N, n_genes)) + np.outer(age + y, random.normal(0, 0.4, n_genes))
    risk = age / 2 + genes[:, : 1 + n_genes // 4].sum(axis=1) / 2
    columns = {
        "y": y, "pair": np.arange(N) // 2, "batch": np.arange(N) // 40, "age": age,
        "case": (risk + random.logistic(size=N) > 0) * 1,
        "amount": np.exp(risk + random.normal(size=N)),
        "time": (random.exponential(size=N) * np.exp(-risk)).round(1),
        "died": (random.random(N) < 0.7) * 1,
    }  # fmt: skip
    names = [f"g{number}" for number in range(n_genes)]
    return pl.DataFrame(columns | dict(zip(names, genes.T, strict=True))), names


def ours(frame, target, **design):
    """χ² and the effect of the one pair, and the table with that pair as z."""
    options = {"nperm": 2, "seed": 1, "relief": False, "both_orders": False}
    best = screen(frame, target, ["g0", "g1"], **design, **options).summary.row(0, named=True)
    flipped = best["marks"] == "0"
    with_pair = frame.with_columns(z=(pl.col("g0") >= pl.col("g1")).cast(pl.Int32))
    return 2 * N * best["mi"], best["effect"] ** (-1 if flipped else 1), with_pair


def in_r(code, frame):
    return list(r.run(f"function(d) {{ {code} }}", frame))


@seeds
def test_mantel_haenszel(seed):
    r.require("stats")
    chi_square, effect, d = ours(table(seed)[0], "y", strata="batch")
    code = "with(mantelhaen.test(table(d$z, d$y, d$batch), correct = F), c(statistic, estimate))"
    assert [chi_square * 39 / 40, effect] == pytest.approx(in_r(code, d), rel=1e-8)


@seeds
@pytest.mark.parametrize("role", ["strata", "groups"])
def test_mcnemar(seed, role):
    r.require("stats")
    chi_square, _, d = ours(table(seed)[0], "y", **{role: "pair"})
    code = "mcnemar.test(table(d$z[d$y == 0], d$z[d$y == 1]), correct = FALSE)$statistic"
    assert [chi_square / 2] == pytest.approx(in_r(code, d), rel=1e-8)


@seeds
def test_linear_model(seed):
    r.require("stats")
    chi_square, effect, d = ours(table(seed)[0], "amount", strata="batch", covariates="age")
    d = d.with_columns(scores=ndtri((rankdata(d["amount"]) - 0.5) / N))
    code = """
        null <- lm(scores ~ factor(batch) + age, d)
        c(nrow(d) * (1 - deviance(update(null, . ~ . + z)) / deviance(null)),
          coef(lm(amount ~ z + factor(batch) + age, d))["z"])
    """
    assert [chi_square, effect] == pytest.approx(in_r(code, d), rel=1e-8)


@seeds
def test_logistic_model(seed):
    r.require("stats")
    chi_square, effect, d = ours(table(seed)[0], "case", strata="batch", covariates="age")
    code = """
        null <- glm(case ~ factor(batch) + age, binomial, d, control = list(epsilon = 1e-14))
        left <- resid(lm(z ~ factor(batch) + age, d))
        c(nrow(d) * cor(left, resid(null, "response"))^2, exp(coef(update(null, . ~ . + z))["z"]))
    """
    assert [chi_square, effect] == pytest.approx(in_r(code, d), rel=1e-7)


@seeds
def test_cox_model(seed):
    r.require("survival")
    design = {"event": "died", "strata": "batch", "covariates": "age"}
    chi_square, effect, d = ours(table(seed)[0], "time", **design)
    code = """
        library(survival)
        null <- coxph(Surv(time, died) ~ age + strata(batch), d, eps = 1e-11)
        s <- exp(resid(null) - d$died)
        share <- approx(1:2 / 3, c(0, 0.75), mean(d$died), rule = 2)$y
        r <- (1 - share) * ifelse(s > exp(-2), resid(null), -2) +
          share * ifelse(d$died == 1, qnorm(s), -dnorm(qnorm(s)) / s)
        left <- resid(lm(cbind(d$z, r) ~ factor(batch) + age, d))
        c(nrow(d) * cor(left)[1, 2]^2, exp(coef(update(null, . ~ . + z))["z"]))
    """
    assert [chi_square, effect] == pytest.approx(in_r(code, d), rel=1e-7)


@seeds
def test_pairs_are_ordered_as_by_coxph(seed):
    r.require("survival")
    frame, names = table(seed, 20)
    ranked = rank(frame, "time", names, k=190, event="died", covariates="age")
    pairs = frame.tsp.transform(pairs=ranked, keep=["time", "died", "age"])
    code = """
        library(survival)
        null <- coxph(Surv(time, died) ~ age, d)$loglik[2]
        gain <- function(z) coxph(Surv(d$time, d$died) ~ d$age + z)$loglik[2] - null
        sapply(d[grep("__", names(d))], gain)
    """
    correlation = spearmanr(ranked["mi"], in_r(code, pairs)).statistic
    print(f"Rank correlation with coxph: {correlation:.3f}")
    assert correlation > 0.75


@seeds
def test_efrons_ties(seed):
    r.require("survival")
    d = table(seed)[0]
    x, times, events = d["g0", "age"].to_numpy().T, d["time"].to_numpy(), d["died"].to_numpy() > 0
    data = x, times, events, np.ones(N), d["batch"].to_numpy().astype(np.int32)
    fit = fit_cox(*data)
    code = """
        library(survival)
        fit <- coxph(Surv(time, died) ~ g0 + age + strata(batch), d, eps = 1e-11)
        c(coef(fit), vcov(fit), fit$loglik[2], resid(fit), resid(fit, "score"))
    """
    parts = fit.slopes, np.linalg.inv(fit.information), fit.log_likelihood, events - fit.expected
    found = np.concatenate([*parts, cox_score_residuals(*data, fit.slopes)], axis=None)
    assert found == pytest.approx(in_r(code, d), abs=1e-7)
