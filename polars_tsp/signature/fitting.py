"""Fitting and cross-validating a signature, on a frame or on a prepared study."""

from dataclasses import replace
from typing import cast

from polars_tsp._core.errors import InputError
from polars_tsp._core.options import takes
from polars_tsp._core.parallel import Runner
from polars_tsp.data.dataset import Source
from polars_tsp.signature.base import Signature
from polars_tsp.signature.gene_order import genes_to_watch, usual_order
from polars_tsp.signature.models.registry import MODELS
from polars_tsp.signature.options import FitOptions, ValidateOptions, recorded_options
from polars_tsp.signature.shared_search import with_inner_folds
from polars_tsp.signature.sizes import SIZES
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation.cross import cross_validate_model
from polars_tsp.signature.validation.result import Validation
from polars_tsp.study.prepare import prepare


class NoRulesError(InputError):
    """The table is sound, but every pair scores 0."""


@takes(FitOptions)
def fit(frame: Source, options: FitOptions) -> Signature:
    """A signature that predicts `target` from the order of a few genes in one sample.

    The training samples say nothing of how well it predicts: for that, see `cross_validate`.

    >>> from polars_tsp.datasets import golub
    >>> len(fit(golub(), "class").genes)
    50
    >>> fit(golub(), "class", model="votes", k=1).in_words()
    ['If M27891_at > L47738_at, vote for AML; if less, for ALL.']
    """
    return fit_model(training_set(frame, options), options, options.runner)


@takes(ValidateOptions)
def cross_validate(frame: Source, options: ValidateOptions) -> Validation:
    """How well `fit` predicts unseen samples. Each fold repeats the whole fit, search included.

    >>> from polars_tsp.datasets import golub
    >>> cross_validate(golub()[:, :300], "class", seed=1).chance
    0.5
    """
    return cross_validate_model(training_set(frame, options), options, options.runner)


def training_set(frame: Source, options: FitOptions) -> TrainingSet:
    return TrainingSet.of(prepare(frame, options, permuted=False), options, options.runner)


def fit_model(
    training: TrainingSet, options: FitOptions, runner: Runner, *, by_size: bool = False
) -> Signature:
    """`by_size` also measures how well smaller signatures do, for a report."""
    study, model = training.study, MODELS[options.model]
    training = with_inner_folds(training, runner)
    signature, outcome, data = (
        model.train(training, options, runner),
        training.outcome,
        study.dataset,
    )
    if not signature.rules:
        raise NoRulesError(
            f"No pair's order varies with {study.outcome.name!r}, so there is no rule to learn. "
            "Give more features, on one scale."
        )
    sized = signature.training
    if by_size and not sized and len(sizes := options.sizes or [model.default_k]) == 1:
        smaller = [size for size in SIZES if size < sizes[0]]
        rows = model.accuracy_by_size(training, options, [*smaller, *sizes], runner)
        sized = {"chosen_k": rows[-1]["k"], "by_size": rows} if rows else {}
    watched = genes_to_watch(training, signature.genes)
    return replace(
        signature,
        positive=training.positive,
        event=options.event,
        censored=options.censored,
        event_value=cast("tuple[str, ...]", options.event_value or ()),
        last_follow_up=options.last_follow_up,
        layer=data.layer,
        use_raw=data.use_raw,
        units=data.units,
        ids=tuple(study.ids),
        training=outcome.sizes()
        | {"n_features": len(training.positions)}
        | ({} if data.n_unnamed is None else {"n_unnamed": data.n_unnamed})
        | recorded_options(training, options)
        | sized,
        gene_order=usual_order(watched, training.values(watched), training.weights),
        left_out=study.left_out,
        notes=list(map(str, study.notes)),
    )
