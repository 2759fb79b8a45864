"""The form in which covariates enter a design.

A straight line leaves a curve unadjusted, and what follows that curve would pass for a finding.
Each further term costs power, so it enters only if the features or the target follow it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from polars_tsp._core.notes import Note
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.stats.arrays import Reals, codes_of
from polars_tsp.stats.design import Design
from polars_tsp.stats.projection import NOTHING_LEFT, Projection
from polars_tsp.stats.ranks import fractional_ranks, normal_scores
from polars_tsp.stats.score_test import f_test
from polars_tsp.stats.splines import indicators, natural_spline
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.subsample import some_columns, spread

SAMPLES_A_LEVEL = 3
"""On average. With fewer, equal numbers are no sign of categories."""

_CLEARLY, _LIKELY, _ON_AVERAGE, _AS_BY_CHANCE = 0.001, 0.01, 0.25, 0.2
_SMALL_TERM = 3
_SAMPLES_A_COLUMN = 4
_KNOTS = 4, 7, 13
_SMALL_STUDY, _FEWEST_KNOTS = 30, 3
_MOST_COLUMNS = 100
_MOST_PRODUCTS = 10
_MOST_STEPS, _LEAST_BEYOND_A_STEP = 512, 3


class _Term(NamedTuple):
    subject: str
    form: str
    columns: Reals
    rival: Reals | None = None
    """If given, only the best of the columns enters, and only if it explains more than these."""


def add_covariates(
    design: Design, covariates: Mapping[str, Reals], outcome: Outcome, features: FeatureMatrix
) -> tuple[Design, list[Note]]:
    """With each covariate, as one amount or rows × indicators, and the further terms needed.

    A covariate may be NaN in whole strata, whose intercepts absorb the 0 that they get.
    """
    for name, values in covariates.items():
        design = design.with_covariate(name, np.nan_to_num(values))
    if not covariates or not (terms := list(_further_terms(design, covariates))):
        return design, []
    model, forms = NullModel.of(outcome, design), {}
    ranks = model.projection.apply(fractional_ranks(some_columns(features)).T)
    # A stratum of its own leaves a pair of samples one comparison.
    free = len(np.unique(model.units)) - model.projection.strata.max() - 1
    for term in terms:
        columns = _chosen(term, model.projection, ranks, free)
        wider = model.projection.extended(columns)
        added = replace(wider, basis=wider.basis[len(model.projection.basis) :])
        if not len(added.basis) or len(wider.basis) * _SAMPLES_A_COLUMN > free + _SAMPLES_A_COLUMN:
            continue
        if _is_followed(added, model.fit[0], ranks, free - len(wider.basis)):
            design = replace(design, covariates=np.column_stack([design.covariates, columns]))
            model, ranks = replace(model, projection=wider), added.apply(ranks)
            forms[term.subject] = term.form
    facts = (
        f"{subject} entered as {form}, as the features or the target follow more than a line."
        for subject, form in forms.items()
    )
    return design, [Note("covariates.flexible", "change", fact) for fact in facts]


def _chosen(term: _Term, projection: Projection, ranks: Reals, free: int) -> Reals:
    """Its columns or, of a choice, the one that the `ranks` follow most, unless by chance."""
    if term.rival is None:
        return term.columns

    def explained(basis: Reals) -> Reals:
        return np.asarray((((basis * projection.weights) @ ranks.T) ** 2).sum(axis=1))

    left = projection.apply(term.columns.T)
    left /= np.maximum(projection.squares(left), NOTHING_LEFT)[:, None] ** 0.5
    added = replace(projection, basis=left[[best := explained(left).argmax()]])
    p_value = f_test(ranks, added, free - len(projection.basis) - 1).best * len(left)
    wins = explained(added.basis).sum() > explained(projection.extended(term.rival).basis).sum()
    return term.columns[:, [best] if wins and p_value < _LIKELY else []]


def _is_followed(added: Projection, residuals: Reals, ranks: Reals, free: int) -> bool:
    uncorrelated = Projection.of(added.strata, added.weights, residuals.T).basis
    target = f_test(uncorrelated, added, free).joint
    # A term that the target follows about as it would by chance makes no finding. Some real
    # gene follows any large term, which therefore needs more of the target.
    if target > (_AS_BY_CHANCE if len(added.basis) <= _SMALL_TERM else _LIKELY):
        return False
    features = f_test(ranks, added, free)
    # In few samples, no single feature stands out.
    on_average = free < _SMALL_STUDY and features.average < _ON_AVERAGE
    return on_average or min(target, features.best) < _CLEARLY


def _further_terms(design: Design, covariates: Mapping[str, Reals]) -> Iterator[_Term]:
    """The simplest first: a step, curves, a category for each value, then interactions."""
    factors = {repr(name): np.nan_to_num(values) for name, values in covariates.items()}
    curves, steps = list[_Term](), list[_Term]()
    for name, values in covariates.items():
        if values.ndim == 1 and len(np.unique(values[known := ~np.isnan(values)])) > 2:
            scores = normal_scores(values[known], design.weights[known])
            factors[repr(name)][known] = scores
            own = len(curves)
            for form, columns in _curves(scores, design.weights[known].sum()):
                filled = np.zeros((len(known), columns.shape[1]))
                filled[known] = columns
                curves.append(_Term(f"The covariate {name!r}", form, filled))
            cuts = np.unique(np.sort(values[known])[_LEAST_BEYOND_A_STEP:-_LEAST_BEYOND_A_STEP])
            if len(cuts):
                above = np.where(values[:, None] >= cuts[spread(len(cuts), _MOST_STEPS)], 1.0, 0.0)
                steps.append(_Term(f"A jump in {name!r}", "a step", above, curves[own].columns))
    # A spline takes up most of a step, and leaves the rest in a few samples, where no test sees it.
    yield from steps
    yield from sorted(curves, key=lambda term: term.columns.shape[1])
    if 0 < design.strata.max() <= _MOST_PRODUCTS:
        factors["the strata"] = indicators(design.strata)
    for (first, a), (second, b) in combinations(factors.items(), 2):
        products = (a.reshape(len(a), -1, 1) * b.reshape(len(b), 1, -1)).reshape(len(a), -1)
        if products.shape[1] <= _MOST_PRODUCTS:
            yield _Term(f"The interaction of {first} and {second}", "a product", products)


def _curves(scores: Reals, size: float) -> Iterator[tuple[str, Reals]]:
    for knots in _KNOTS if size >= _SMALL_STUDY else [_FEWEST_KNOTS]:
        yield f"a natural cubic spline with {knots} knots", natural_spline(scores, knots)
    if (count := (codes := codes_of(scores)).max() + 1) <= min(
        size / SAMPLES_A_LEVEL, _MOST_COLUMNS
    ):
        yield f"{count} categories", indicators(codes)
