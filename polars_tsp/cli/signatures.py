"""`fit` and `predict`."""

from dataclasses import replace
from typing import Annotated

import typer

import polars_tsp.signature
from polars_tsp._rng import resolve_seed
from polars_tsp.cli.flags import OutFile, PairsFile, TablePath, flag
from polars_tsp.cli.output import check_file, check_table, emit, writing
from polars_tsp.io import Layout, load
from polars_tsp.io._pair_list import read_pair_list
from polars_tsp.pipeline.values import paths_of
from polars_tsp.report.text import printable
from polars_tsp.signature.options import FitOptions, ValidateOptions


def fit(
    table: TablePath,
    layout: Layout,
    options: ValidateOptions,
    out: Annotated[str, flag("Where to save the signature.", "FILE")] = "signature.json",
    pairs: PairsFile = None,
    validate: Annotated[bool, flag("Cross-validate, with a new search in each fold.")] = True,
) -> None:
    """Learn a few rules, a > b, that classify a sample by their vote."""
    check_file(out, [table, *paths_of(layout), pairs])
    frame, seed = load(table, layout).frame, resolve_seed(options.seed)
    options = replace(options, exclude=None, seed=seed, pairs=read_pair_list(pairs))
    signature = polars_tsp.signature.fit(frame, **options.part(FitOptions).as_dict())
    summary = str(signature)
    if validate:
        validation = polars_tsp.signature.cross_validate(frame, **options.as_dict())
        summary += f"\n{validation}\nThe folds were drawn with seed {seed}."
    with writing():
        signature.save(out)
    print(*map(printable, [*summary.split("\n"), f"The signature is in {out}."]), sep="\n")


def predict(
    signature: Annotated[
        str, typer.Argument(metavar="SIGNATURE", help="The JSON file that fit or screen wrote.")
    ],
    table: TablePath,
    layout: Layout,
    out: OutFile = None,
) -> None:
    """Classify each sample of a table with a saved signature."""
    check_table(out, [signature, table, *paths_of(layout)])
    model, loaded = polars_tsp.signature.load(signature), load(table, layout)
    ids = [name for name in (loaded.id, layout.target) if name is not None]
    emit(model.predict(loaded.frame, ids=ids or None), out)
