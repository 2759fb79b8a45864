import numpy as np
import polars as pl
import pytest

from polars_tsp.stats.r_random import RStream
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.permutations import draw_orders
from polars_tsp.study.prepare import prepare
from tests.tables import as_frame, random_values


def test_permuted_pairs_of_samples_still_follow_the_covariate():
    y = np.arange(400) % 2
    covariate = 1.2 * y + np.random.default_rng(0).normal(size=400)
    pair = pl.Series(f"p{row // 2}" for row in range(400))
    table = as_frame(random_values(0, 400, 3), y, c=covariate, pair=pair)
    study = prepare(table, StudyOptions("y", strata="pair", covariates="c"))
    orders = draw_orders(NullModel.of(study.outcome, study.design), RStream(1), 200)
    assert (orders // 2 == np.arange(400) // 2).all()
    # Conditional logistic regression's score equation: the fit keeps this sum on average.
    sums = y[orders] @ covariate
    assert sums[1:].mean() == pytest.approx(sums[0], abs=3 * sums[1:].std() / 200**0.5)
