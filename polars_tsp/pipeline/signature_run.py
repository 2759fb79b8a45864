"""The signature's stage of a run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from polars_tsp._core.checks import FilePath, path_text
from polars_tsp._core.errors import InputError, ref, warn
from polars_tsp._core.options import option
from polars_tsp.io import Layout
from polars_tsp.io.formats.registry import joins_by_position
from polars_tsp.pipeline.reading import load_noted
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.signature import Signature, Validation
from polars_tsp.signature.fitting import fit_model
from polars_tsp.signature.model_options import CohortOptions
from polars_tsp.signature.options import FOLDS, Modelled, ValidateOptions
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation.cross import cross_validate_model
from polars_tsp.study.reading import Study


def _paths(name: str, given: Any) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(path_text(path, ref(name)) for path in (given if several else [given]))


@dataclass(frozen=True, kw_only=True)
class SignatureOptions(Modelled):
    signature: bool = option(True, "Also fit a signature, where the study allows one.")
    validation: Sequence[FilePath] | None = option(
        None, "Tables of other cohorts to test the signature on.", kind=list[Path], check=_paths
    )


@dataclass(frozen=True)
class SignatureRun:
    """A signature with its cross-validation, or why there is none."""

    signature: Signature | None = None
    validation: Validation | None = None
    no_signature: str | None = None
    cohorts: dict[str, Validation] = field(default_factory=dict)
    """By the name of their file."""

    def record(self) -> dict[str, Any]:
        """For `run.json`."""
        crossed = self.validation
        return {
            "balanced_accuracy": crossed and crossed.balanced_accuracy,
            "cross_validation": crossed and _figures(crossed),
            "validation": {name: _figures(cohort) for name, cohort in self.cohorts.items()},
            "no_signature": self.no_signature,
        }

    def __str__(self) -> str:
        if self.validation is None:
            return str(self.no_signature)
        results = {"Signature": self.validation} | self.cohorts
        return "\n".join(f"{name}: {result}" for name, result in results.items())


def learn(
    study: Study, layout: Layout, screening: ScreenOptions, options: SignatureOptions
) -> SignatureRun:
    """Fit and validate the signature. A table that allows none still gets its screen."""
    learnt = _cross_validated(study, screening, options)
    paths = [Path(path) for path in options.validation or ()]
    if learnt.signature is None:
        if paths:
            warn(f"There is no signature to test on {ref('validation')}. {learnt.no_signature}")
        return learnt
    # The design describes the training table alone.
    layout = replace(layout, exclude=None, strata=None, covariates=None, groups=None)
    if paths and layout.labels is not None and joins_by_position(layout.labels, layout):
        layout = replace(layout, labels=None)
    names = [path.name for path in paths]
    cohorts = {
        f"{path.name} ({number})" if names.count(path.name) > 1 else path.name: validate_file(
            learnt.signature, str(path), layout, CohortOptions()
        )
        for number, path in enumerate(paths, start=1)
    }
    return replace(learnt, cohorts=cohorts)


def validate_file(
    signature: Signature, path: str, layout: Layout, options: CohortOptions
) -> Validation:
    target, event = layout.target or signature.target, layout.event or signature.event
    loaded = load_noted(path, replace(layout, target=target, event=event), needed=signature.genes)
    try:
        return signature.validate(loaded.dataset, **options.as_dict())
    except InputError as error:
        raise InputError(f"In {Path(path).name}: {error.template}") from None


def _cross_validated(
    study: Study, screening: ScreenOptions, options: SignatureOptions
) -> SignatureRun:
    if not options.signature:
        return SignatureRun(no_signature="The signature was switched off for this run.")
    if reason := _why_too_small(study):
        return SignatureRun(no_signature=reason)
    fitting = screening.part(
        ValidateOptions, model=options.model, k=None, disjoint=True, ties=ValidateOptions.ties
    )
    try:  # The screen has told its notes.
        training = TrainingSet.of(replace(study, notes=()), fitting, fitting.runner)
        signature = fit_model(training, fitting, fitting.runner)
    except InputError as error:
        return SignatureRun(no_signature=str(error))
    return SignatureRun(signature, cross_validate_model(training, fitting, fitting.runner))


def _why_too_small(study: Study) -> str | None:
    found, each_fold, what = study.outcome.sample_size(study.design.groups)
    if found >= (least := each_fold * FOLDS):
        return None
    return f"A signature needs {least} {what} to be cross-validated, and this study has {found}."


def _figures(validation: Validation) -> dict[str, dict[str, float] | None]:
    return {
        name: None if np.isnan(estimate.value) else estimate._asdict()
        for name, estimate in validation.estimates.items()
    }
