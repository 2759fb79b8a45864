"""A fitted signature on a new cohort: how well it predicts, and which pairs replicate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.arrays import arrays_among, require_same_order, with_arrays
from polars_tsp.data.columns import Columns, has_selector
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.options import DesignColumns, ValueOptions, Values
from polars_tsp.data.remembered import DESIGN_OPTIONS, roles_of
from polars_tsp.data.roles import with_roles, with_target
from polars_tsp.results.signature import Label
from polars_tsp.signature.model_options import Units
from polars_tsp.signature.predictions import Predictor
from polars_tsp.signature.samples import NewSamples, compare_genes, plain_cells
from polars_tsp.signature.validation.cohort import Cohort, with_measurements
from polars_tsp.signature.validation.options import CohortOptions
from polars_tsp.signature.validation.replication import replicate
from polars_tsp.signature.validation.result import Validation, note_uncalled
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.metrics import MetricEstimator, Scores
from polars_tsp.study.null_model import NullModel

_OTHER_UNIT = 8  # A year has 12 months.


def validate(
    self: Predictor,
    frame: Source,
    target: str | pl.Expr | Values | None = None,
    *,
    event: str | None = None,
    censored: str | None = None,
    event_value: Sequence[str | float] | str | float | None = None,
    last_follow_up: str | None = None,
    strata: Columns = None,
    groups: str | None = None,
    covariates: Columns = None,
    positive: Label | None = None,
    prevalence: float | None = None,
    threshold: float | None = None,
    times: float | Iterable[float] | None = None,
    training: Source | None = None,
    layer: str | None = None,
    use_raw: bool | None = None,
    gene_symbols: str | None = None,
    units: Units | None = None,
) -> Validation:
    """How well it predicts a new cohort, and which of its pairs replicate there.

    The outcome is by default recorded as in training. The figures are taken within `strata`, count
    a group of `groups` as one sample, and allow for those `covariates` that the table has.

    Args:
        positive: The class that sensitivity and predictive values speak of.
        prevalence: Its share, for predictive values. By default, its share in the table.
        threshold: Call it from this probability on.
        times: For survival, when to give the AUC and the calibration.
        training: The training table. Its patients and near copies of its samples are left out.
    """
    given: dict[str, Any] = locals().copy()
    remembered = roles_of(frame).options
    given |= {name: remembered.get(name) for name in DESIGN_OPTIONS if given[name] is None}
    new = self.read(frame, ValueOptions(**{name: given[name] for name in ValueOptions().as_dict()}))
    require_same_order(frame, arrays_among(given))
    data, given = with_arrays(new.dataset, given)
    new = replace(new, dataset=data)
    if isinstance(target, pl.Expr):
        table, given["target"], _ = with_target(new.dataset.obs, target)
        new = replace(new, dataset=replace(new.dataset, obs=table))
    options = CohortOptions(**{name: given[name] for name in CohortOptions().as_dict()})
    seen = None if training is None else training_data(self, training, options)
    return validate_on(self, new, options, seen)[0]


def validate_on(
    signature: Predictor, new: NewSamples, options: CohortOptions, training: Dataset | None = None
) -> tuple[Validation, Cohort]:
    options = as_in_training(signature, options)
    table = replace(new.dataset, X=new.source)
    cohort = Cohort.read(table, new.dataset.X, signature.task, signature.classes, options, training)
    ids = new.ids(None, signature.ids, cohort.data.asked)
    samples = {each.name: plain_cells(each.alias("").gather(cohort.rows)) for each in ids}
    result = judge(signature, cohort, options)
    notes = (*new.notes, *result.coded_notes)
    return replace(result, samples=samples | result.samples, coded_notes=notes), cohort


def as_in_training(signature: Predictor, options: CohortOptions) -> CohortOptions:
    """With the signature's way of recording the outcome, where the options name no other."""
    own: dict[str, Any] = {}
    if options.target is None:
        own |= {"target": signature.target, "last_follow_up": signature.last_follow_up}
    if options.event is None:
        own["event"] = signature.event
        if options.event_value is None:
            own |= {"censored": signature.censored, "event_value": signature.event_value or None}
    if signature.positive is not None:
        own["positive"] = str(signature.positive)
    return replace(options, **{n: v for n, v in own.items() if getattr(options, n) is None})


def judge(signature: Predictor, cohort: Cohort, options: CohortOptions) -> Validation:
    outcome, design, values = cohort.outcome, cohort.design, cohort.data.X.dense()
    found = signature.predict_arrays(values)
    scores = options.called(Scores(found.winners, found.scores, signature.score_name), outcome)
    times = outcome.estimator(replace(MetricEstimator.of(design), times=options.listed)).times
    if times and signature.horizon is not None:
        survival = np.full((len(values), len(times)), np.nan)
        if n_known := sum(time <= signature.horizon for time in times):
            survival[:, :n_known] = signature.survival_at(found.scores[:, 0], times[:n_known])
        scores = replace(scores, survival=survival)
    replicated = _replicated(signature, cohort, values)
    result = Validation(
        outcome=outcome,
        design=design,
        classes=list(signature.classes),
        samples={name: plain_cells(cohort.data.obs.get_column(name)) for name in cohort.data.asked},
        repeats=[scores],
        replicated=replicated,
        options={name: v for name, v in options.as_dict().items() if not has_selector(v)},
        cutoff=signature.cutoff if times else None,
        training_share_high=signature.share_high if times else None,
        coded_notes=cohort.notes,
    )
    notes = _notes(signature, result, found.outlier_score, times)
    return replace(result, coded_notes=(*cohort.notes, *notes, *note_uncalled(scores.calls)))


def _replicated(signature: Predictor, cohort: Cohort, values: Reals) -> list[dict[str, Any]]:
    outcome, rules = cohort.outcome, signature.rules
    codes = {label: code for code, label in enumerate(signature.classes)}
    models = {
        label: NullModel.of(outcome.against_rest(codes.get(label, 0)), cohort.design)
        for label in {rule.favours for rule in rules}
    }
    signs = compare_genes(values, signature.genes, rules)[1]
    return replicate(rules, signs, [models[rule.favours] for rule in rules])


def _notes(
    signature: Predictor, result: Validation, outlier_scores: Reals, times: Sequence[float]
) -> Iterator[Note]:
    if (n_strata := len(result.design.strata_names)) > 1:
        fact = f"The figures compare samples within the {n_strata:,} strata."
        yield Note("validation.strata", "info", fact)
    if unusual := np.count_nonzero(outlier_scores > 1):
        fact = f"Unusual samples: {unusual:,} of {len(outlier_scores):,}, against 5% in training."
        yield Note("validation.unusual", "info", fact)
    if untested := sum(row["p_value"] is None for row in result.replicated):
        fact = f"{counted(untested, 'pair')} could not be tested: a gene or class is absent."
        yield Note("validation.untested", "info", fact)
    if (
        signature.horizon
        and not 1 / _OTHER_UNIT
        < (last := result.outcome.values.max()) / signature.horizon
        < _OTHER_UNIT
    ):
        fact = f"Follow-up ends at {last:g} here, and at about {signature.horizon:g} in training."
        advice = (
            "If the units differ, convert the times: calibration and the AUC at a time need it."
        )
        yield warning("validation.time_units", fact, advice)
    if signature.horizon and (late := [time for time in times if time > signature.horizon]):
        fact = f"The signature predicts survival up to {signature.horizon:g}, so there is no "
        yield Note("validation.horizon", "info", f"{fact}calibration at {listing(late)}.")


def training_data(signature: Predictor, training: Source, options: CohortOptions) -> Dataset:
    """Only its ids and values count, so it may lack the target."""
    data = convert(training, trained=signature.trained)
    columns = [*data.obs.columns, *data.annotations.columns]
    groups = options.groups if options.groups in columns else None
    target = signature.target if signature.target in columns else pl.lit(0).alias(signature.target)
    return with_measurements(with_roles(data, target, DesignColumns(groups=groups)))
