"""Fitting and cross-validating a signature on a frame."""

from polars_tsp._options import takes
from polars_tsp.signature.model import Signature
from polars_tsp.signature.options import FitOptions, ValidateOptions
from polars_tsp.signature.studies import fit_study, validate_study
from polars_tsp.signature.validation import Validation
from polars_tsp.study.frames import Frame
from polars_tsp.study.prepare import prepare


@takes(FitOptions)
def fit(frame: Frame, options: FitOptions) -> Signature:
    """The k-TSP signature of `target`: the best of all pairs, by switchBox's score.

    >>> from polars_tsp.datasets import golub
    >>> fit(golub(), "class", k=1).in_words()
    ['If M27891_at > L47738_at, vote for AML; otherwise for ALL.']
    """
    return fit_study(prepare(frame, options, permuted=False), options, options.runner)


@takes(ValidateOptions)
def cross_validate(frame: Frame, options: ValidateOptions) -> Validation:
    """How well `fit` classifies unseen samples. Each fold repeats the search and the choice of k.

    >>> from polars_tsp.datasets import golub
    >>> cross_validate(golub(), "class", seed=1).chance
    0.5
    """
    return validate_study(prepare(frame, options, permuted=False), options, options.runner)
