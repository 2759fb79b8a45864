"""`fit` and `predict`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

import polars_tsp.signature
from polars_tsp._rng import resolve_seed
from polars_tsp.cli import flags
from polars_tsp.cli.flags import Reading, Running, flag, names_of
from polars_tsp.cli.output import check_file, check_table, emit, writing
from polars_tsp.cli.pair_list import PairsFile, read_pairs
from polars_tsp.pipeline.request import require_target
from polars_tsp.report.text import printable
from polars_tsp.signature.options import FOLDS


def fit(
    reading: Reading,
    *,
    out: Annotated[str, flag("Where to save the signature.", "FILE")] = "signature.json",
    features: flags.Features = None,
    k: Annotated[int | None, flag("How many rules. By default 2 to 10.", "N", "--k", "-k")] = None,
    pairs: PairsFile = None,
    disjoint: flags.Disjoint = True,
    validate: Annotated[bool, flag("Cross-validate, with a new search in each fold.")] = True,
    folds: Annotated[int, flag("The folds of the cross-validation.", "N")] = FOLDS,
    repeats: Annotated[int, flag("How often it is repeated.", "N")] = 1,
    seed: flags.Seed = None,
    task: flags.TaskFlag = None,
    depth: flags.DepthFlag = "check",
    running: Running,
) -> None:
    """Learn a few rules, a > b, that classify a sample by their vote."""
    check_file(out, [*reading.inputs, pairs])
    target, frame = require_target(reading.layout), reading.load().frame
    options: dict[str, Any] = {
        "features": names_of(features), "k": k, "pairs": read_pairs(pairs),
        "disjoint": disjoint, "seed": resolve_seed(seed), "task": task, "depth": depth,
        **asdict(running),
    }  # fmt: skip
    signature = polars_tsp.signature.fit(frame, target, **options)
    summary = str(signature)
    if validate:
        validation = polars_tsp.signature.cross_validate(
            frame, target, folds=folds, repeats=repeats, strata=reading.strata, **options
        )
        summary += f"\n{validation}\nThe folds were drawn with seed {options['seed']}."
    with writing():
        signature.save(out)
    print(*map(printable, [*summary.split("\n"), f"The signature is in {out}."]), sep="\n")


def predict(
    signature: Annotated[
        str, typer.Argument(metavar="SIGNATURE", help="The JSON file that fit or screen wrote.")
    ],
    reading: Reading,
    *,
    out: flags.OutFile = None,
) -> None:
    """Classify each sample of a table with a saved signature."""
    check_table(out, [signature, *reading.inputs])
    model, loaded = polars_tsp.signature.load(signature), reading.load()
    ids = [name for name in (loaded.id, reading.target) if name is not None]
    emit(model.predict(loaded.frame, ids=ids or None), out)
