"""Cross-validation: each fold repeats the whole fit without the samples that it predicts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polars_tsp._core.checks import listing
from polars_tsp._core.notes import Note
from polars_tsp._core.parallel import Runner
from polars_tsp.signature.folds import FEW_STRATA, draw_folds, units_of
from polars_tsp.signature.models.registry import MODELS
from polars_tsp.signature.options import ValidateOptions, recorded_options
from polars_tsp.signature.predictions import UNDECIDED
from polars_tsp.signature.samples import plain_cells
from polars_tsp.signature.shared_search import parts_of
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation.baselines import baselines
from polars_tsp.signature.validation.options import FOLDS, FigureOptions
from polars_tsp.signature.validation.result import Validation, note_uncalled
from polars_tsp.stats.metrics import Scores

_MOST_COHORTS, _LEAST_COHORT = 20, 15
_LISTED_PAIRS = (
    "This holds only if the allowed pairs were chosen on other samples. Pairs that were ranked on "
    "these samples score well even in noise."
)


def cross_validate_model(
    training: TrainingSet, options: ValidateOptions, runner: Runner
) -> Validation:
    """Strata are held out whole where they can be, and a few strata are also tested within."""
    study = training.study
    options.check_for(training.outcome)
    n_strata = int(study.design.strata.max()) + 1
    samples, strata = (units_of(training, whole_strata=whole) for whole in (False, True))
    if not strata.any():
        result = _run(training, options, runner, samples)
        why = "Groups link all the strata" if n_strata > 1 else "There is only one stratum"
        notes = [f"{why}, so samples were held out, not strata."] if options.strata else []
    else:
        n_units = int(strata.max()) + 1
        are_cohorts = n_units <= _MOST_COHORTS and len(strata) >= _LEAST_COHORT * n_units
        folds = options.folds or (n_units if are_cohorts else FOLDS)
        result = _run(training, replace(options, folds=folds), runner, strata)
        result = replace(result, options=result.options | {"whole_strata": True})
        notes = [f"The {n_strata:,} strata were held out whole, so this is for a new stratum."]
        if n_strata <= FEW_STRATA:
            within = _run(training, replace(options, baselines=False), runner, samples)
            result = replace(result, within=within)
    if (n_groups := int(samples.max()) + 1) < len(samples):
        notes.append(f"Each of the {n_groups:,} groups was held out whole, and counts once.")
    if options.pairs is not None:
        notes.append(_LISTED_PAIRS)
    told = (Note("validation.folds", "info", fact) for fact in notes)
    return replace(result, coded_notes=(*study.notes, *told, *result.coded_notes))


def _run(
    training: TrainingSet,
    options: ValidateOptions,
    runner: Runner,
    units: NDArray[np.intp],
) -> Validation:
    study, model = training.study, MODELS[options.model]
    held_out_in = draw_folds(training, units, options.folds or FOLDS, options.repeats, study.seed)
    repeats, folds = len(held_out_in), int(held_out_in.max()) + 1
    predicted = np.full_like(held_out_in, UNDECIDED)
    scores = np.full((*held_out_in.shape, len(training.classes) or 1), np.nan)
    chosen: list[list[Any]] = [[] for _ in range(repeats * folds)]
    genes: dict[int, list[str]] = {}
    others = [np.flatnonzero(each != fold) for each in held_out_in for fold in range(folds)]
    parts = parts_of(training, others, runner)
    with runner.tracking("Cross-validating", repeats * folds) as advance:
        for (repeat, fold), part in zip(np.ndindex(repeats, folds), parts, strict=True):
            held_out = np.flatnonzero(held_out_in[repeat] == fold)
            if part and (fitted := model.train(part, options, runner.quiet())).rules:
                found = fitted.predict_arrays(training.values(fitted.genes)[held_out])
                found = found.widened(np.unique(training.labels[part.rows]), scores.shape[2])
                predicted[repeat, held_out] = found.winners
                scores[repeat, held_out] = found.scores
                chosen[repeat * folds + fold] = [rule[:3] for rule in fitted.rules]
                if repeat == 0:  # The baselines use its folds.
                    genes[fold] = fitted.genes
            advance(1)
    run = {"target": study.outcome.name, "folds": folds, "repeats": repeats, "seed": study.seed}
    run |= options.part(FigureOptions).as_dict()
    called = [
        options.called(Scores(*each, model.score_name), training.outcome)
        for each in zip(predicted, scores, strict=True)
    ]
    result = Validation(
        outcome=training.outcome,
        design=study.design,
        classes=list(training.classes),
        samples={column.name: plain_cells(column) for column in study.samples},
        repeats=called,
        held_out_in=held_out_in.tolist(),
        chosen=chosen,
        options=recorded_options(training, options) | run,
        coded_notes=(
            *_unlearnt(training, held_out_in),
            *note_uncalled(np.array([each.calls for each in called])),
        ),
    )
    if not (options.baselines and result.estimates and genes):
        return result
    rivals = baselines(training, held_out_in[0], result.evaluation, genes, runner)
    return replace(result, baselines=rivals)


def _unlearnt(training: TrainingSet, held_out_in: NDArray[np.int64]) -> Iterator[Note]:
    unlearnt = [
        label
        for position, label in enumerate(training.classes)
        if (np.ptp(held_out_in[:, training.labels == position], axis=1) == 0).any()
    ]
    if unlearnt:
        yield Note(
            "validation.unlearnt_class",
            "info",
            f"One fold held out every sample of {listing(unlearnt)}, so its training rows could "
            "not teach that class. Those samples count as errors.",
        )
