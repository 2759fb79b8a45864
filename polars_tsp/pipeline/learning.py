"""The signature's stage of a run."""

from dataclasses import dataclass

from polars_tsp._options import Options, option
from polars_tsp.errors import InputError
from polars_tsp.io import Layout
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.signature import (
    Signature,
    Validation,
    fit_study,
    validate_study,
    why_no_signature,
)
from polars_tsp.signature.options import ValidateOptions
from polars_tsp.study.prepare import Study


@dataclass(frozen=True, kw_only=True)
class LearningOptions(Options):
    signature: bool = option(True, "Also fit a classifier, where the target allows one.")


@dataclass(frozen=True)
class Learnt:
    """A signature with its cross-validation, or why there is none."""

    signature: Signature | None = None
    validation: Validation | None = None
    no_signature: str | None = None

    def __str__(self) -> str:
        return self.no_signature or f"Signature: {self.validation}"


def learn(
    study: Study, layout: Layout, screening: ScreenOptions, options: LearningOptions
) -> Learnt:
    """Fit and cross-validate the signature. A table that allows none still gets its screen."""
    if not options.signature:
        return Learnt(no_signature="The signature was switched off for this run.")
    if reason := why_no_signature(study):
        return Learnt(no_signature=reason)
    fitting = screening.part(ValidateOptions, k=None, disjoint=True)
    try:
        signature = fit_study(study, fitting, fitting.runner)
    except InputError as error:
        return Learnt(no_signature=str(error))
    return Learnt(signature, validate_study(study, fitting, fitting.runner))
