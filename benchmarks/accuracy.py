"""`python -m benchmarks.accuracy [FOLDER]` prints balanced accuracy, ours and our peers'.

FOLDER holds tables with the columns `sample` and `class`; without it, two shipped ones are used.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.tables import bcr_abl
from parity import r
from polars_tsp import TspWarning, datasets, read_table, signature
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare

FOLDS, REPEATS, SEED = 5, 3, 1
LOST_GENES = 0.2

Predictor: TypeAlias = Callable[[pl.DataFrame], np.ndarray]

_SWITCHBOX_PAIRS = """function(x, y) {
    pairs <- switchBox::SWAP.Train.KTSP(t(as.matrix(x)), factor(y))$TSPs
    list(pairs[, 1], pairs[, 2])
}"""


def ours(genes: pl.DataFrame, labels: pl.Series, **options: str) -> Predictor:
    fitted = signature.fit(genes.with_columns(labels), "class", progress=False, **options)
    return lambda new: fitted.predict(new)["prediction"].to_numpy()


def switchbox(genes: pl.DataFrame, labels: pl.Series) -> Predictor:
    """Its default search. It knows neither more classes nor lost genes, so we count the votes."""
    classes = labels.unique().sort().to_list()
    pairs = [
        (a, b, label)
        for label in (classes[1:] if len(classes) == 2 else classes)
        for a, b in zip(*r.run(_SWITCHBOX_PAIRS, genes, labels == label), strict=True)
    ]
    table = pl.DataFrame(pairs, ["a", "b", "favours"], orient="row")
    fitted = signature.from_pairs(table, classes=classes, ties="switchbox")
    return lambda new: fitted.predict(new)["prediction"].to_numpy()


def logistic(genes: pl.DataFrame, labels: pl.Series) -> Predictor:
    """On all genes, standardised. A lost gene counts as its training mean."""
    regression = LogisticRegression(class_weight="balanced", max_iter=1_000)
    model = make_pipeline(SimpleImputer(), StandardScaler(), regression)
    model.fit(genes.to_numpy(), labels.to_numpy())
    return lambda new: model.predict(new.to_numpy())


def on_another_platform(
    genes: pl.DataFrame, spread: float, random: np.random.Generator
) -> pl.DataFrame:
    """Each gene is shifted, each sample bent by an increasing function, and some genes are lost."""
    values = genes.to_numpy() + random.normal(0, spread, genes.width)
    low, width = values.min(), np.ptp(values)
    power, gain = random.lognormal(0, 0.2, (2, genes.height, 1))
    values = low + gain * width * ((values - low) / width) ** power
    values[:, random.random(genes.width) < LOST_GENES] = np.nan
    return pl.DataFrame(values, genes.columns, orient="row")


def splits(table: pl.DataFrame, actual: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Related samples, such as two arrays of one tumour, stay in one fold for every classifier."""
    groups = prepare(table, StudyOptions("class"), permuted=False).design.groups
    if groups.max() + 1 == len(groups):
        folds = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=SEED)
        yield from folds.split(actual, actual)
        return
    for repeat in range(REPEATS):
        folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=SEED + repeat)
        yield from folds.split(actual, actual, groups)


def measure(table: pl.DataFrame, train: Callable[..., Predictor]) -> np.ndarray:
    """In percent, clean and on another platform. No call is an error."""
    genes, labels = table.drop("sample", "class").cast(pl.Float64), table["class"].cast(pl.String)
    spread, random = np.median(genes.to_numpy().std(axis=0)), np.random.default_rng(SEED)
    actual, hits = labels.to_numpy(), np.zeros((2, table.height))
    for known, held_out in splits(table, actual):
        predict, new = train(genes[known], labels[known]), genes[held_out]
        for hit, rows in zip(hits, (new, on_another_platform(new, spread, random)), strict=True):
            hit[held_out] += (predict(rows) == actual[held_out]) / REPEATS
    return 100 * np.mean([hits[:, actual == label].mean(axis=1) for label in set(actual)], axis=0)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args(arguments).folder
    tables = {"Golub": datasets.golub, "BCR/ABL": bcr_abl}
    if folder is not None:
        files = sorted(path for path in folder.iterdir() if path.suffix != ".md")
        tables = {path.name.split(".")[0]: partial(read_table, path) for path in files}
    classifiers = {"Panel": ours, "Votes": partial(ours, model="votes"), "Logistic": logistic}
    if reason := r.why_absent("switchBox"):
        print(f"No switchBox: {reason}.")
    else:
        classifiers["switchBox"] = switchbox

    def show(name: str, figures: np.ndarray) -> None:
        print(f"| {name} |", *(f"{a:.1f}, {b:.1f} |" for a, b in figures), flush=True)

    print(f"Balanced accuracy (clean, other platform) in {REPEATS} × {FOLDS} folds, seed {SEED}.\n")
    print(f"| Table | {' | '.join(classifiers)} |\n{'|---' * (len(classifiers) + 1)}|")
    results = []
    for name, read in tables.items():
        with warnings.catch_warnings(action="ignore", category=TspWarning):
            table = read()
            results.append(np.array([measure(table, train) for train in classifiers.values()]))
        show(name, results[-1])
    show("Mean", np.mean(results, axis=0))


if __name__ == "__main__":
    main()
