"""The sentences of the methods paragraph on a signature and its validation."""

from collections.abc import Iterator, Sequence

from polars_tsp.report.text import in_a_row
from polars_tsp.report.verdict import metric_title
from polars_tsp.results import FOLD_INFLATION, SignatureRecord, ValidationRecord
from polars_tsp.results.validation import MOST_FOREST_ROWS, RANDOM_PANELS

_TOLD = ("validation.overlap", "covariates.lacking", "signature.platform")
_ADJUSTMENTS = {
    "auc": "Samples had overlap weights, under which the covariates say nothing of the class.",
    "concordance": "In the concordance, a pair of samples weighed the probability that the "
    "covariates gave to the other order, and the Cox models included them.",
    "correlation": "The correlation is partial.",
}


def validation_methods(
    signature: SignatureRecord | None, validations: Sequence[ValidationRecord]
) -> Iterator[str]:
    """What several validations share is said once."""
    if signature:
        yield signature.method
    parts = (_procedure, _design, _figures)
    yield from dict.fromkeys(
        words for part in parts for each in validations for words in part(each)
    )


def _procedure(record: ValidationRecord) -> Iterator[str]:
    options = record.options
    if record.n_folds:
        repeats = f", repeated {options['repeats']:,} times" * (options["repeats"] > 1)
        kind = f"{options['folds']}-fold"
        if options.get("whole_strata") and options["folds"] == record.by_stratum.height:
            kind = "leave-one-cohort-out"
        yield (
            f"The signature's performance was estimated by {kind} cross-validation (seed "
            f"{options['seed']}{repeats}), with the whole fit, the search for pairs included, "
            "redone in every fold. As folds share their training samples, variances were "
            f"multiplied by {FOLD_INFLATION}."
        )
    else:
        yield (
            f"The signature was applied, unchanged, to {record.n_samples:,} validation samples. "
            "Each of its pairs was tested there, one-sided, by a score test with the "
            "Benjamini–Hochberg adjustment."
        )
    yield from (note.fact for note in record.notes if note.code in _TOLD)
    if "random" in record.comparison["model"]:
        yield (
            f"In the same folds, it was compared with {RANDOM_PANELS} panels of as many random "
            "genes, and with a ridge regression on the ranks of all genes."
        )


def _design(record: ValidationRecord) -> Iterator[str]:
    terms = record.terms
    if record.by_stratum.height > 1:
        yield f"Predictions were compared only within the levels of {_quoted(terms.strata)}."
    if 1 < record.by_stratum.height <= MOST_FOREST_ROWS:
        yield "Their figures were also pooled with random effects (DerSimonian and Laird)."
    if terms.groups:
        yield f"The samples of a group (“{terms.groups}”) counted as one."
    if "both" in record.comparison["model"]:
        yield f"The figures allow for {_quoted(terms.covariates)}."
        yield from filter(None, [_ADJUSTMENTS.get(record.ranking[0])])
        yield (
            f"Added value was tested by the likelihood ratio of {record.wording.regression} models "
            "with and without the signature (by the score test, for few samples or more than two "
            f"classes), and their {metric_title(record.ranking[0])} was corrected for optimism by "
            "the bootstrap."
        )


def _figures(record: ValidationRecord) -> Iterator[str]:
    if record.positive is not None:
        yield (
            f"The positive class was “{record.positive}”, and predictive values follow from "
            "sensitivity, specificity and the stated prevalence."
        )
    if threshold := record.options.get("threshold"):
        yield f"It was called from a score of {threshold:g} on."
    yield f"The 95% intervals are {record.wording.intervals}."


def _quoted(names: Sequence[str]) -> str:
    return in_a_row(f"“{name}”" for name in names or ["stratum"])
