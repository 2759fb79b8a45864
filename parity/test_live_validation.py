"""The figures of a validation against pROC, survival, metafor and scikit-survival."""

import numpy as np
import polars as pl
import pytest

from parity import r
from polars_tsp import signature
from polars_tsp.stats.meta_analysis import random_effects

PAIRS = [(f"g{at}", f"g{at + 1}") for at in range(0, 12, 2)]
RISK = signature.from_pairs(PAIRS, "days", event="died")
VOTES = signature.from_pairs(PAIRS, "y", [0, 1])

_ROC = """function(y, score) {
    as.numeric(pROC::ci.auc(pROC::roc(y, score, levels = c(0, 1), direction = "<")))
}"""
_HIGH = "d$high <- as.numeric(d$risk > ave(d$risk, d$site, FUN = median))"
_SURVIVAL = f"""function(d) {{
    library(survival); {_HIGH}
    fit <- concordance(Surv(days, died) ~ risk + strata(site), d, reverse = TRUE)
    cox <- coxph(Surv(days, died) ~ high + strata(site), d)
    reach <- qnorm(0.975) * sqrt(c(fit$var))
    log_rank <- survdiff(Surv(days, died) ~ high + strata(site), d)$pvalue
    c(fit$concordance + c(0, -reach, reach), exp(c(coef(cox), confint(cox))), log_rank)
}}"""
_ADJUSTED = f"""function(d) {{
    library(survival); {_HIGH}
    left <- d$risk - ave(d$risk, d$site)
    d$z <- left / sqrt(sum(left^2) / (nrow(d) - length(unique(d$site))))
    alone <- coxph(Surv(days, died) ~ age + sex + strata(site), d)
    high <- coxph(Surv(days, died) ~ high + age + sex + strata(site), d)
    both <- coxph(Surv(days, died) ~ z + age + sex + strata(site), d)
    score <- coxph(formula(high), d, init = c(0, coef(alone)), iter.max = 0)$score
    ratio <- function(fit) exp(c(coef(fit)[1], confint(fit)[1, ]))
    c(ratio(high), ratio(both), pchisq(score, 1, lower.tail = FALSE), anova(alone, both)[2, 4])
}}"""
_OPTIMISM = """function(d, formula) {
    library(survival); set.seed(1)
    own <- function(fit, d) {
        concordance(Surv(days, died) ~ predict(fit, d), d, reverse = TRUE)$concordance
    }
    gains <- replicate(400, {
        drawn <- d[sample(nrow(d), replace = TRUE), ]
        fit <- coxph(as.formula(formula), drawn, model = TRUE)
        own(fit, drawn) - own(fit, d)
    })
    c(own(coxph(as.formula(formula), d, model = TRUE), d), mean(gains))
}"""
_AUC_AT = """function(d, time) {
    library(survival)
    d$w <- c(rttright(Surv(days, died) ~ 1, d, times = time + 0.5))
    d$case <- as.numeric(d$died == 1 & d$days <= time)
    concordance(case ~ risk, d[d$w > 0, ], weights = w)$concordance
}"""
_LOGISTIC = """function(d) {
    alone <- glm(y ~ age + sex + factor(site), binomial, d, control = list(epsilon = 1e-12))
    d$w <- abs(d$y - fitted(alone))
    areas <- sapply(split(d, d$site), function(own) {
        c(survival::concordance(y ~ score, own, weights = w)$concordance, sum(own$w))
    })
    both <- update(alone, . ~ . + score)
    c(weighted.mean(areas[1, ], areas[2, ]), anova(alone, both, test = "LRT")[2, 5])
}"""
_AT_THRESHOLD = """function(y, score, threshold) {
    curve <- pROC::roc(y, score, levels = c(0, 1), direction = "<")
    wanted <- c("sensitivity", "specificity", "ppv", "npv")
    unlist(pROC::coords(curve, threshold, input = "threshold", ret = wanted))
}"""
_RANDOM_EFFECTS = """function(d) {
    fit <- metafor::rma(value, sei = pmax(high - value, value - low) / qnorm(0.975),
        data = d, method = "DL")
    c(fit$beta, fit$ci.lb, fit$ci.ub, fit$I2 / 100)
}"""


def cohort(seed, n_sites=1):
    """With tied scores and tied times."""
    random = np.random.default_rng(seed)
    genes = random.normal(size=(90, 12))
    truth = (genes[:, ::2] - genes[:, 1::2]).sum(axis=1) / 4
    return pl.DataFrame(genes, [f"g{at}" for at in range(12)], orient="row").with_columns(
        y=(truth + random.normal(size=90) > 0.4).astype(int),
        days=np.ceil(10 * random.exponential(np.exp(-truth))),
        died=(random.random(90) < 0.7).astype(int),
        site=random.integers(n_sites, size=90),
        age=random.normal(60, 8, size=90) + 3 * truth,
        sex=random.integers(2, size=90),
    )


def risks(result):
    return result.predictions.rename({"prediction": "risk"})


@pytest.mark.parametrize("seed", range(5))
def test_auc_and_its_interval_are_procs(seed):
    r.require("pROC")
    result = VOTES.validate(cohort(seed))
    low, auc, high = r.run(_ROC, *result.predictions["y", "share_1"])
    assert result.estimates["auc"] == pytest.approx((auc, low, high), abs=1e-12)


@pytest.mark.parametrize("n_sites", [1, 3])
@pytest.mark.parametrize("seed", range(5))
def test_concordance_and_hazard_ratio_are_survivals(seed, n_sites):
    r.require("survival")
    result = RISK.validate(cohort(seed, n_sites), strata="site")
    theirs = list(r.run(_SURVIVAL, risks(result)))
    assert result.estimates["concordance"] == pytest.approx(theirs[:3], abs=1e-12)
    assert result.estimates["hazard_ratio"] == pytest.approx(theirs[3:6], rel=1e-5)
    assert result.log_rank_p == pytest.approx(theirs[6], rel=1e-8)


@pytest.mark.parametrize("n_sites", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_adjusted_ratios_and_added_value_are_survivals(seed, n_sites):
    r.require("survival")
    untied = cohort(seed, n_sites).with_columns(pl.col("days") + pl.int_range(90) / 100)
    result = RISK.validate(untied, strata="site", covariates=["age", "sex"])
    assert result.design.covariates.shape[1] == 2  # No curve was called for.
    ratios = [*result.estimates["hazard_ratio"], *result.estimates["hazard_ratio_per_sd"]]
    adds = result.comparison.filter(model="both")["p_value"].item()
    theirs = list(r.run(_ADJUSTED, risks(result)))
    assert [*ratios, result.log_rank_p, adds] == pytest.approx(theirs, rel=1e-5)


@pytest.mark.parametrize(("model", "terms"), [("covariates", ""), ("both", " + risk")])
def test_optimism_is_that_of_a_bootstrap_in_r(model, terms):
    r.require("survival")
    result = RISK.validate(cohort(1), covariates=["age", "sex"])
    apparent, optimism = r.run(_OPTIMISM, risks(result), f"Surv(days, died) ~ age + sex{terms}")
    ours = apparent - result.comparison.filter(model=model)["value"].item()
    assert ours > 0
    assert ours == pytest.approx(optimism, abs=0.01)  # Three standard errors of the two bootstraps.


@pytest.mark.parametrize("seed", range(3))
def test_the_auc_at_a_time_is_survivals_and_scikit_survivals(seed):
    r.require("survival")
    tied = RISK.validate(cohort(seed), times=[4, 12])
    for time, auc in tied.auc_at.items():
        assert auc == pytest.approx(r.run(_AUC_AT, risks(tied), time)[0], abs=1e-10)
    metrics = pytest.importorskip("sksurv.metrics")
    table = cohort(seed).with_columns(pl.col("days") + pl.int_range(90) / 100)
    result = RISK.validate(table, times=[4, 12])
    outcome = np.rec.fromarrays([table["died"].to_numpy() > 0, table["days"].to_numpy()])
    theirs = metrics.cumulative_dynamic_auc(outcome, outcome, risks(result)["risk"], [4, 12])[0]
    assert list(result.auc_at.values()) == pytest.approx(theirs, abs=1e-10)


@pytest.mark.parametrize("n_sites", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_adjusted_auc_and_added_value_follow_from_glm(seed, n_sites):
    r.require("survival")
    result = VOTES.validate(cohort(seed, n_sites), strata="site", covariates=["age", "sex"])
    adds = result.comparison.filter(model="both")["p_value"].item()
    theirs = r.run(_LOGISTIC, result.predictions.rename({"share_1": "score"}))
    assert [result.auc, adds] == pytest.approx(list(theirs), rel=1e-5)


@pytest.mark.parametrize("threshold", [0.3, 0.6])
def test_the_figures_at_a_threshold_are_procs(threshold):
    r.require("pROC")
    result = VOTES.validate(cohort(1), threshold=threshold)
    theirs = r.run(_AT_THRESHOLD, *result.predictions["y", "share_1"], threshold)
    ours = result.sensitivity, result.specificity, result.ppv, result.npv
    assert ours == pytest.approx(list(theirs), abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_each_stratum_is_procs_and_their_summary_metafors(seed):
    r.require("pROC")
    r.require("metafor")
    result = VOTES.validate(cohort(seed, 3), strata="site")
    for site, _, _, *ours in result.by_stratum.rows():
        low, auc, high = r.run(_ROC, *result.predictions.filter(site=int(site))["y", "share_1"])
        assert ours[0] == pytest.approx(auc, abs=1e-12)
        assert ours[1] <= low + 1e-12 <= high <= ours[2] + 1e-12
    theirs = list(r.run(_RANDOM_EFFECTS, result.by_stratum))
    pooled = random_effects(result.by_stratum["value", "low", "high"].rows())
    assert [*pooled.estimate, pooled.heterogeneity] == pytest.approx(theirs, abs=1e-10)
    assert result.record.charts[-1].curves[-1].x == pytest.approx(np.minimum(theirs[:3], 1))
