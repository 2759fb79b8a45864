"""`python -m benchmarks.accuracy` prints cross-validated accuracy, ours and switchBox's."""

from dataclasses import replace

import polars as pl

from benchmarks.tables import bcr_abl
from parity import r
from polars_tsp import datasets
from polars_tsp.signature import Validation, cross_validate

FOLDS, REPEATS, SEED = 5, 6, 1
TABLES = {"Golub": datasets.golub, "BCR/ABL": bcr_abl}

_HELD_OUT_CLASSES = """function(x, y, folds) {
    x <- t(as.matrix(x))
    colnames(x) <- seq_along(y)
    lapply(folds, function(fold) {
        predicted <- integer(length(y))
        for (out in split(seq_along(y), fold)) {
            model <- switchBox::SWAP.Train.KTSP(x[, -out], y[-out])
            classes <- switchBox::SWAP.KTSP.Classify(x[, out], model)
            predicted[out] <- match(as.character(classes), levels(y)) - 1L
        }
        predicted
    })
}"""


def switchbox(table: pl.DataFrame, ours: Validation) -> Validation | None:
    """Our validation with the predictions of switchBox's defaults, on the same folds."""
    if r.why_absent("switchBox"):
        return None
    folds = pl.DataFrame(ours.held_out_in, orient="col")
    repeats = r.run(_HELD_OUT_CLASSES, table.select(pl.selectors.float()), table["class"], folds)
    return replace(ours, predicted=[list(predicted) for predicted in repeats])


def figures(result: Validation | None) -> str:
    if result is None:
        return "absent | |"
    each = [replace(result, predicted=[predicted]).accuracy for predicted in result.predicted]
    return (
        f"{result.accuracy:.3f} | {min(each):.3f} to {max(each):.3f} | "
        f"{result.balanced_accuracy:.3f}"
    )


def main() -> None:
    print(f"{REPEATS} × {FOLDS}-fold cross-validation, seed {SEED}, default settings.\n")
    print("| Table | Classifier | Accuracy | Range of the repeats | Balanced accuracy |")
    print("|---|---|---|---|---|")
    for name, read in TABLES.items():
        table = read()
        ours = cross_validate(table, "class", folds=FOLDS, repeats=REPEATS, seed=SEED)
        print(f"| {name} | polars_tsp | {figures(ours)} |", flush=True)
        print(f"| {name} | switchBox | {figures(switchbox(table, ours))} |", flush=True)


if __name__ == "__main__":
    main()
