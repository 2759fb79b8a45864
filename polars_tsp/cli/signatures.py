"""`fit`, `predict`, `validate`, `recalibrate` and `export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

import polars_tsp.signature
from polars_tsp._core.atomic import write_text
from polars_tsp._core.checks import whole_number
from polars_tsp._core.errors import OptionError, ref
from polars_tsp.cli.flags import OutFile, PairsFile, TablePath, TablePaths, flag
from polars_tsp.cli.output import check_file, check_table, default_file, emit, show, writing
from polars_tsp.data.dataset import Dataset
from polars_tsp.io import Layout
from polars_tsp.io.pair_list import read_pair_list
from polars_tsp.pipeline.folder import (
    SIGNATURE,
    as_writers,
    check_folder,
    possible_exports,
    write_run,
)
from polars_tsp.pipeline.reading import load_noted, read_for
from polars_tsp.pipeline.request import Exporting
from polars_tsp.pipeline.validation_files import load_cohort, validate_cohort
from polars_tsp.pipeline.values import file_names, paths_of
from polars_tsp.report.signature import SignatureSection, render_validation
from polars_tsp.report.text import number
from polars_tsp.signature import Signature, storage
from polars_tsp.signature.export import check_name
from polars_tsp.signature.fitting import fit_model, training_set
from polars_tsp.signature.model_options import Calling, Predicting
from polars_tsp.signature.options import ValidateOptions
from polars_tsp.signature.platform import read_platform
from polars_tsp.signature.validation.cross import cross_validate_model
from polars_tsp.signature.validation.external import training_data
from polars_tsp.signature.validation.options import CohortOptions

_NO_PAGES = (".csv", ".tsv", ".xlsx", ".parquet", ".arrow", ".json", ".pdf", ".svg")

SignaturePath: TypeAlias = Annotated[
    str, typer.Argument(metavar="SIGNATURE", help="The JSON file that fit or screen wrote.")
]


def fit(
    tables: TablePaths,
    layout: Layout,
    options: ValidateOptions,
    out: Annotated[
        str | None, flag("The file to save. By default, signature.json.", "FILE")
    ] = None,
    k: Annotated[
        str | None,
        flag("The pairs for each class, a range such as 2-10, or auto.", "N", "--k", "-k"),
    ] = None,
    pairs: PairsFile = None,
    validate: Annotated[bool, flag("Cross-validate, with a new search in each fold.")] = True,
) -> None:
    """Learn a signature that predicts from the order of a few genes in one sample."""
    out = default_file(SIGNATURE) if out is None else out
    check_file(out, [*tables, *paths_of(layout, options), pairs])
    storage.check_name(out)
    options = replace(options, k=_sizes(k), pairs=read_pair_list(pairs))
    loaded, options = read_for(tables, layout, options)
    if isinstance(options.platform, str):
        options = replace(options, platform=read_platform(options.platform, layout, loaded.dataset))
    training = training_set(loaded.dataset, options)
    summary = [signature := fit_model(training, options, options.runner), *signature.notes]
    if validate:
        validation = cross_validate_model(training, options, options.runner)
        summary[1:] = validation, f"The folds were drawn with seed {training.study.seed}."
    if (by_size := signature.by_size) is not None:
        summary += [_size_in_words(**row) for row in by_size.iter_rows(named=True)]
    with writing():
        signature.save(out)
    show(*summary, f"The signature is in {out}.")


def predict(
    signature: SignaturePath,
    table: TablePath,
    layout: Layout,
    options: Predicting,
    out: OutFile = None,
    explain: Annotated[
        int | None, flag("List instead the N genes that weighed most for each sample.", "N")
    ] = None,
) -> None:
    """Predict each sample of a table with a saved signature."""
    check_table(out, [signature, table, *paths_of(layout)])
    if explain is not None:
        whole_number("explain", explain, least=1)
        if options.times:
            raise OptionError(f"Give {ref('explain')} or {ref('times')}, not both.")
    model = polars_tsp.signature.load(signature)
    loaded = load_noted(table, layout, model.genes, model.trained)
    ids = [name for name in (loaded.id, layout.target) if name is not None] or None
    if explain is None:
        emit(model.predict(loaded.dataset, ids=ids, **options.as_dict()), out)
    else:
        emit(
            model.explain(loaded.dataset, explain, ids=ids, **options.part(Calling).as_dict()), out
        )


def validate(
    signature: SignaturePath,
    tables: TablePaths,
    layout: Layout,
    options: CohortOptions,
    exporting: Exporting,
    out: Annotated[str | None, flag("The report. By default, validation.html.", "FILE")] = None,
    training: Annotated[
        str | None, flag("The training table, so that its samples are left out.", "FILE")
    ] = None,
) -> None:
    """Test a saved signature on new cohorts, and write a report."""
    out = default_file("validation.html") if out is None else out
    inputs = [signature, *tables, *paths_of(layout), *filter(None, [training])]
    check_file(out, inputs)
    if Path(out).suffix.lower() in _NO_PAGES:
        raise OptionError(f"The report is HTML, which {out!r} would not tell. End it in .html.")
    folder = f"{Path(out).with_suffix('')}_files"
    if exporting.figures:
        check_folder(folder, possible_exports(folder), inputs)
    model = polars_tsp.signature.load(signature)
    known = None if training is None else _training_samples(model, training, layout, options)
    result, _ = validate_cohort(model, tables, layout, options, known)
    page = render_validation(result.record, signature=model.record, input_name=file_names(tables))
    with writing():
        if exporting.figures:
            exports = SignatureSection(pooled=result.record).exports(exporting.figures)
            write_run(folder, as_writers(exports), {}, inputs)
        write_text(out, page)
    beside = f", and its figures and tables are in {folder}" if exporting.figures else ""
    show(result, f"The report is in {out}{beside}.")


def recalibrate(
    signature: SignaturePath,
    table: TablePath,
    layout: Layout,
    out: Annotated[str, flag("Where to save the new signature.", "FILE")],
) -> None:
    """Centre a signature on unlabelled reference samples from another platform or laboratory."""
    check_file(out, [signature, table, *paths_of(layout)])
    storage.check_name(out)
    model = polars_tsp.signature.load(signature)
    centred = model.recalibrate(load_noted(table, layout, model.genes, model.trained).dataset)
    with writing():
        centred.save(out)
    show(f"The recalibrated signature is in {out}.")


def export(
    signature: SignaturePath,
    out: Annotated[str, flag("A .csv, .tsv, .xlsx or .R file.", "FILE")],
) -> None:
    """Write a signature as a table, a workbook with live formulas, or a function in base R."""
    check_file(out, [signature])
    check_name(out)
    model = polars_tsp.signature.load(signature)
    with writing():
        model.export(out)
    show(f"The exported signature is in {out}.")


def _training_samples(
    model: Signature, path: str, layout: Layout, options: CohortOptions
) -> Dataset:
    """It is read like the new tables, but needs none of their other columns."""
    kept = ("id", "features_in_rows", "measure", "gene_map", "missing", "decimal", "encoding")
    own = Layout(**{name: getattr(layout, name) for name in kept}, groups=layout.groups)
    loaded = load_cohort(path, own, ["groups"], model.genes, model.trained)
    return training_data(model, loaded.dataset, options)


def _size_in_words(k: int, n_genes: int, metric: str, value: float, se: float, chosen: bool) -> str:
    figure = f"{metric.replace('_', ' ')} {number(value)} ± {number(se)}"
    return f"{'*' if chosen else ' '} k = {k}, {n_genes} genes: {figure} in the inner folds"


def _sizes(k: str | None) -> range | Literal["auto"] | None:
    if k is None:
        return None
    if k == "auto":
        return "auto"
    first, _, last = k.partition("-")
    try:
        return range(int(first), int(last or first) + 1)
    except ValueError:
        raise OptionError(
            f"{ref('k')} must be a number, a range such as 2-10, or auto, not {k!r}."
        ) from None
