"""The signature's stage of a run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from polars_tsp._core.checks import FilePath, counted, listing, path_text
from polars_tsp._core.errors import InputError, Mention, OptionError, ref, warn
from polars_tsp._core.notes import Note
from polars_tsp._core.options import option
from polars_tsp.io import COHORT, Layout
from polars_tsp.io.formats.registry import joins_by_position
from polars_tsp.io.layout import units_of_tables
from polars_tsp.pipeline.validation_files import (
    ValidationTable,
    quietly,
    validate_cohort,
    validate_file,
)
from polars_tsp.report.downloads import FigureFormat
from polars_tsp.report.signature import SignatureSection
from polars_tsp.screening.options import ScreenOptions
from polars_tsp.signature import Signature, Validation
from polars_tsp.signature.fitting import fit_model
from polars_tsp.signature.model_options import TrainingOptions
from polars_tsp.signature.options import Modelled, ValidateOptions
from polars_tsp.signature.platform import for_platform, read_platform, shared_genes
from polars_tsp.signature.training import TrainingSet
from polars_tsp.signature.validation.cohort import Cohort
from polars_tsp.signature.validation.cross import cross_validate_model
from polars_tsp.signature.validation.external import as_in_training, judge
from polars_tsp.signature.validation.options import FOLDS, FigureOptions
from polars_tsp.study.reading import Study

__all__ = ["SignatureOptions", "SignatureRun", "learn", "validate_file"]

_OWN_OPTIONS = {"units": "validation_units", "labels": "validation_labels"}
_SHARED_OPTIONS = (
    " These options hold for every table of the run. To read this one in its own way, test the "
    "saved signature with the command validate."
)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _paths(name: str, given: Any) -> tuple[str, ...]:
    return tuple(path_text(path, ref(name)) for path in _listed(given))


def _size(name: str, given: Any) -> Any:
    try:
        return TrainingOptions(k=int(given) if str(given).isdecimal() else given).k
    except OptionError as error:
        raise OptionError(error.renamed(k=name)) from None


@dataclass(frozen=True, kw_only=True)
class SignatureOptions(FigureOptions, Modelled):
    signature: bool = option(True, "Also fit a signature, where the study allows one.")
    signature_k: int | str | None = option(
        None, "The signature's pairs for each class, or auto.", kind=str, check=_size
    )
    platform: FilePath | None = option(
        None,
        "The genes of the assay where the signature will be used, or an unlabelled table from it.",
        kind=Path,
        check=lambda name, given: path_text(given, ref(name)),
    )
    validation: Sequence[FilePath] | None = option(
        None, "Tables of other cohorts to test the signature on.", kind=list[Path], check=_paths
    )
    validation_labels: Sequence[FilePath] | None = option(
        None, "A sample sheet for those tables, or one for each.", kind=list[Path], check=_paths
    )
    validation_units: Sequence[str] | None = option(
        None,
        "ct or expression, for those tables or for each.",
        kind=list[str],
        check=units_of_tables,
    )
    baselines: bool | None = option(
        None, "Compare with random genes and with all genes. By default, given validation tables."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        n_tables = len(self.validation or ())
        for name in _OWN_OPTIONS.values():
            if (given := getattr(self, name)) and len(given) not in (min(n_tables, 1), n_tables):
                raise OptionError(
                    f"{ref('validation')} has {counted(n_tables, 'table')}, and {ref(name)} has "
                    f"{len(given):,}. Give one for all the tables, or one for each."
                )


@dataclass(frozen=True)
class SignatureRun:
    """A signature with its cross-validation, or why there is none."""

    signature: Signature | None = None
    validation: Validation | None = None
    no_signature: str | None = None
    cohorts: dict[str, Validation] = field(default_factory=dict)
    """By the name of their file."""
    pooled: Validation | None = None
    """Several of those together."""

    def report_values(self) -> dict[str, Any]:
        """The keywords of `render_report`."""
        return dict(vars(self))

    def exports(self, figure_format: FigureFormat = "svg") -> dict[str, bytes]:
        """The validations' figures and tables, by their paths within the folder of results."""
        section = SignatureSection.of(self.signature, self.validation, self.cohorts, self.pooled)
        return section.exports(figure_format)

    def record(self) -> dict[str, Any]:
        """For `run.json`."""
        crossed = self.validation
        return {
            "balanced_accuracy": crossed and crossed.balanced_accuracy,
            "cross_validation": crossed and _figures(crossed),
            "validation": {name: _figures(cohort) for name, cohort in self.cohorts.items()},
            "pooled_validation": self.pooled and _figures(self.pooled),
            "no_signature": self.no_signature,
        }

    def __str__(self) -> str:
        if self.validation is None:
            return str(self.no_signature)
        results = {"Signature": self.validation} | self.cohorts
        if self.pooled is not None:
            results["All validation tables"] = self.pooled
        return "\n".join(f"{name}: {result}" for name, result in results.items())


def learn(
    study: Study, layout: Layout, screening: ScreenOptions, options: SignatureOptions
) -> SignatureRun:
    """Fit and validate the signature. A table that allows none still gets its screen."""
    figures, tables = options.part(FigureOptions), []
    figures.check_for(study.outcome.compact())
    for number, path in enumerate(map(str, options.validation or ())):
        with _advice_for_validation():
            own = _layout_of(number, layout, options)
            tables.append(ValidationTable.checked(path, own, figures, study))
    learnt = _cross_validated(study, tables, layout, screening, options)
    if learnt.signature is None or learnt.validation is None:
        if tables:
            warn(f"There is no signature to test on {ref('validation')}. {learnt.no_signature}")
        return learnt
    times = learnt.validation.evaluation.estimator.times or None  # The same for every cohort.
    names, results, cohorts = [Path(table.path).name for table in tables], {}, {}
    misread: dict[int, InputError] = {}
    for number, (name, table) in enumerate(zip(names, tables, strict=True), start=1):
        name = f"{name} ({number})" if names.count(name) > 1 else name
        asked = replace(table.options, times=times)
        with _advice_for_validation():
            try:
                results[name], cohorts[name] = validate_cohort(
                    learnt.signature, table.path, table.layout, asked, study.dataset
                )
            except InputError as error:
                if "units" not in error.options:
                    raise
                misread[number - 1] = error
    if misread:
        raise _units_for_all(misread, tables)
    if len(cohorts) < 2:
        return replace(learnt, cohorts=results)
    with quietly():  # Each cohort has given its warnings.
        asked = as_in_training(learnt.signature, asked)
        pooled = judge(learnt.signature, Cohort.stacked(cohorts), asked)
    return replace(learnt, cohorts=results, pooled=pooled)


def _layout_of(number: int, layout: Layout, options: SignatureOptions) -> Layout:
    """Of one validation table. A sheet that is joined by position fits the training table alone."""
    sheets = layout.sheets
    is_shared = len(sheets) == 1 and not joins_by_position(sheets[0], layout)
    own: dict[str, Any] = {"labels": sheets[0] if is_shared else None, "table_units": None}
    own["strata"] = [name for name in layout.strata or () if name != COHORT]
    for name, key in _OWN_OPTIONS.items():
        if given := getattr(options, key):
            own[name] = given[number % len(given)]
    return replace(layout, **own)


def _units_for_all(errors: dict[int, InputError], tables: list[ValidationTable]) -> InputError:
    """The first error, with advice that suits all tables, as stated units are not checked again."""

    def for_each(mention: Mention) -> str:
        units = (
            str(mention.value) if number in errors else table.layout.units or "expression"
            for number, table in enumerate(tables)
        )
        return ref("validation_units", ",".join(units))

    first, *others = errors
    names = [Path(tables[number].path).name for number in others]
    also = f" The same holds for {listing(names)}." if others else ""
    return InputError(errors[first].worded(for_each) + also)


@contextmanager
def _advice_for_validation() -> Iterator[None]:
    """Advice to change an option must not lead to a change of how the training table is read."""
    try:
        yield
    except (InputError, OptionError) as error:
        shared = set(error.options) & set(Layout().as_dict()) - set(_OWN_OPTIONS)
        advice = _SHARED_OPTIONS * bool(shared)
        raise type(error)(error.renamed(**_OWN_OPTIONS) + advice) from None


def _cross_validated(
    study: Study,
    tables: list[ValidationTable],
    layout: Layout,
    screening: ScreenOptions,
    options: SignatureOptions,
) -> SignatureRun:
    if not options.signature:
        return SignatureRun(no_signature="The signature was switched off for this run.")
    if reason := _why_too_small(study):
        return SignatureRun(no_signature=reason)
    fitting = screening.part(
        ValidateOptions,
        **options.part(FigureOptions).as_dict(),
        model=options.model,
        k=options.signature_k,
        disjoint=True,
        ties=ValidateOptions.ties,
        baselines=bool(tables) if options.baselines is None else options.baselines,
    )
    study = _on_shared_genes(replace(study, notes=()), tables)  # The screen has told its notes.
    if options.platform is not None:
        study = for_platform(study, read_platform(options.platform, layout, study.dataset))
    try:
        training = TrainingSet.of(study, fitting, fitting.runner)
        signature = fit_model(training, fitting, fitting.runner, by_size=True)
    except InputError as error:
        return SignatureRun(no_signature=str(error))
    return SignatureRun(signature, cross_validate_model(training, fitting, fitting.runner))


def _on_shared_genes(study: Study, tables: list[ValidationTable]) -> Study:
    """Only the validation tables' gene names count here, and never their labels."""
    genes = study.dataset.names
    for table in tables:
        if len(shared := shared_genes([table.genes], genes)) < 2:
            raise InputError(
                f"{Path(table.path).name} ({listing(table.genes, most=3)}) shares fewer than two "
                f"genes with the other tables ({listing(genes, most=3)}). Name the genes alike or, "
                f"if its assay has other genes, give it as the only {ref('validation')} of a run."
            )
        genes = shared
    if not (lost := set(study.dataset.names).difference(genes)):
        return study
    fact = f"The signature was fitted on the {len(genes):,} genes that the validation tables have."
    data = study.dataset.without(dict.fromkeys(sorted(lost), "not in a validation table"))
    return replace(study, dataset=data, notes=(Note("signature.platform", "info", fact),))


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
