"""What a signature adds to the covariates, by models that are fitted in the cohort itself."""

from dataclasses import replace

import numpy as np

from polars_tsp.stats.arrays import NO_RIDGE, Reals, codes_of
from polars_tsp.stats.design import Design
from polars_tsp.stats.metrics import Estimate, MetricEstimator, Scores
from polars_tsp.stats.projection import Projection
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.base import LINKS

_RESAMPLED_ROWS = 20_000  # The error of the bootstrap depends on rows × resamples.
_RESAMPLES = 5, 200
_SEPARATION_RIDGE = 0.01
_SAMPLES_A_TERM = 8


def added_value_p(outcome: Outcome, plain: MetricEstimator, terms: Reals) -> float:
    """The likelihood ratio test of terms × rows, given the covariates.

    With three classes or more, or few samples for each stratum and term, that test errs too often,
    so the score test is used.
    """
    from scipy.special import chdtrc

    design, known = plain.design, plain.projection.predictors
    within = plain.without_covariates().projection
    both = Projection.of(design.strata, design.weights, np.r_[known, within.apply(terms)].T)
    if not len(added := both.predictors[len(known) :]):
        return 1.0
    model = NullModel.of(outcome, design)
    n_components, n_terms = len(model.fit[0]), len(design.strata_names) + len(both.basis)
    if n_components == 1 and design.weights.sum() >= _SAMPLES_A_TERM * n_terms:
        fits = [outcome.likelihood_fit(x, within, NO_RIDGE)[0] for x in (both.predictors, known)]
        statistic = 2 * (fits[0] - fits[1])
    else:
        freedom = model.units.max() - model.projection.strata.max() - len(known)
        statistic = 2 * freedom * model.scores(added.T).sum()
    return float(chdtrc(len(added) * n_components, max(statistic, 0) / plain.inflation))


def fitted_figure(outcome: Outcome, plain: MetricEstimator, x: Reals) -> Estimate:
    """How well a model of predictors × rows ranks them, less its bootstrapped optimism."""
    whole = outcome.estimator(plain := plain.without_covariates())
    design, random = plain.design, np.random.default_rng(0)
    x = Projection.of(design.strata, design.weights, plain.projection.apply(x).T).predictors
    apparent = outcome.ranking(_fitted(outcome, x, plain.projection, x), whole)[1]
    gains = []
    for _ in range(np.clip(_RESAMPLED_ROWS // len(design.groups), *_RESAMPLES)):
        counts = _resampled(design, random)
        rows = np.flatnonzero(counts)
        drawn = MetricEstimator(design.weights[rows] * counts[rows], design.take(rows))
        if len(np.unique((own := outcome.take(rows)).fold_labels())) < len(outcome.classes):
            continue
        within = replace(drawn.projection, weights=drawn.weights)
        scores = _fitted(own, x[:, rows], within, x)
        in_sample = own.ranking(scores.take(rows), own.estimator(drawn))[1].value
        gains.append(in_sample - outcome.ranking(scores, whole)[1].value)
    optimism = np.mean([gain for gain in gains if not np.isnan(gain)] or 0)
    return Estimate(*(np.array(apparent) - optimism).tolist())


def _fitted(outcome: Outcome, x: Reals, within: Projection, new: Reals) -> Scores:
    slopes = outcome.likelihood_fit(x, within, _SEPARATION_RIDGE)[1]
    values = LINKS[outcome.link](np.einsum("pn,pc->nc", new, slopes))
    return Scores(values.argmax(axis=1), values, "probability")


def _resampled(design: Design, random: np.random.Generator) -> Reals:
    """How often each row is drawn, with its whole group or, in a matched study, its stratum."""
    is_matched = len(design.groups) < _SAMPLES_A_TERM * len(design.strata_names)
    units = codes_of(design.strata if is_matched and design.strata.any() else design.groups)
    n_units = units.max() + 1
    return np.asarray(
        1.0 * np.bincount(random.integers(n_units, size=n_units), None, n_units)[units]
    )
