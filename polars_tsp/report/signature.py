"""The signature's part of a screen's report, and the report of a validation."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from polars_tsp._core.installation import installed_versions
from polars_tsp.report import text
from polars_tsp.report.finding import metric_title, validation_finding
from polars_tsp.report.templating import fill
from polars_tsp.results import (
    FOLD_INFLATION,
    SignatureRecord,
    ValidationRecord,
)

_MOST_OTHERS = 5


@dataclass(frozen=True)
class ValidationView:
    """A validation as the templates show it."""

    result: ValidationRecord
    figures: list[tuple[str, str]]
    pictures: dict[str, str]

    p_value, percent = staticmethod(text.p_value), staticmethod(text.percent)
    finding = staticmethod(validation_finding)

    @classmethod
    def of(cls, result: ValidationRecord) -> Self:
        from polars_tsp.report.figures.validation import validation_pictures

        figures = [(metric_title(name), str(each)) for name, each in result.estimates.items()]
        return cls(result, figures, validation_pictures(result))


def signature_values(
    signature: SignatureRecord | None,
    validation: ValidationRecord | None,
    cohorts: Mapping[str, ValidationRecord],
) -> dict[str, object]:
    """What `signature.html` needs."""
    rows = validation.recurrence.select("a", "b", "favours", "n_folds").rows() if validation else []
    folds = Counter({row[:3]: row[3] for row in rows})
    own = signature.rules if signature else []
    others = [(rule, n) for rule, n in folds.most_common() if n > 1 and rule not in dict(own)]
    return {
        "signature": signature,
        "validation": validation and ValidationView.of(validation),
        "cohorts": {name: ValidationView.of(cohort) for name, cohort in cohorts.items()},
        "rules": [(sentence, folds[rule]) for rule, sentence in own],
        "other_rules": others[:_MOST_OTHERS],
    }


def signature_methods(
    signature: SignatureRecord | None,
    validation: ValidationRecord | None,
    cohorts: Mapping[str, ValidationRecord],
) -> Iterator[str]:
    """Sentences for the methods paragraph."""
    validations = [*([validation] if validation else []), *cohorts.values()]
    if signature:
        yield signature.method
    for each in validations:
        options = each.options
        if each.n_folds:
            repeats = f", repeated {options['repeats']:,} times" * (options["repeats"] > 1)
            yield (
                f"The signature's performance was estimated by {options['folds']}-fold "
                f"cross-validation (seed {options['seed']}{repeats}), with the whole fit, the "
                "search for pairs included, redone in every fold. As folds share their training "
                f"samples, variances were multiplied by {FOLD_INFLATION}."
            )
        else:
            yield (
                f"The signature was applied, unchanged, to {each.n_samples:,} "
                "samples of a validation table. Each of its pairs was tested there, one-sided, by "
                "a score test with the Benjamini–Hochberg adjustment."
            )
    if validations:
        yield f"Its 95% intervals are {validations[0].wording.intervals}."


def render_validation(
    validation: ValidationRecord,
    *,
    signature: SignatureRecord | None = None,
    input_name: str | None = None,
) -> str:
    """One page of HTML that needs nothing else."""

    software = ", ".join(f"{name} {number}" for name, number in installed_versions().items())
    methods = [*signature_methods(signature, validation, {}), f"Software: {software}."]
    view = ValidationView.of(validation)
    return fill("validation.html", view=view, input_name=input_name, methods=" ".join(methods))
