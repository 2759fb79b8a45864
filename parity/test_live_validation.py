"""The figures of a validation against pROC and survival."""

import numpy as np
import polars as pl
import pytest

from parity import r
from polars_tsp import signature

PAIRS = [(f"g{at}", f"g{at + 1}") for at in range(0, 12, 2)]

_ROC = """function(y, score) {
    as.numeric(pROC::ci.auc(pROC::roc(y, score, levels = c(0, 1), direction = "<")))
}"""
_SURVIVAL = """function(d) {
    library(survival)
    fit <- concordance(Surv(days, died) ~ risk + strata(site), d, reverse = TRUE)
    cox <- coxph(Surv(days, died) ~ I(risk > median(risk)) + strata(site), d, ties = "breslow")
    reach <- qnorm(0.975) * sqrt(c(fit$var))
    c(fit$concordance + c(0, -reach, reach), exp(c(coef(cox), confint(cox))))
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
    )


@pytest.mark.parametrize("seed", range(5))
def test_auc_and_its_interval_are_procs(seed):
    r.require("pROC")
    result = signature.from_pairs(PAIRS, "y", [0, 1]).validate(cohort(seed))
    low, auc, high = r.run(_ROC, *result.predictions["y", "share_1"])
    assert result.estimates["auc"] == pytest.approx((auc, low, high), abs=1e-12)


@pytest.mark.parametrize("n_sites", [1, 3])
@pytest.mark.parametrize("seed", range(5))
def test_concordance_and_hazard_ratio_are_survivals(seed, n_sites):
    r.require("survival")
    risk = signature.from_pairs(PAIRS, "days", event="died")
    result = risk.validate(cohort(seed, n_sites), strata="site")
    theirs = list(r.run(_SURVIVAL, result.predictions.rename({"prediction": "risk"})))
    assert result.estimates["concordance"] == pytest.approx(theirs[:3], abs=1e-12)
    assert result.estimates["hazard_ratio"] == pytest.approx(theirs[3:], rel=1e-5)
