"""`python -m benchmarks.transfer FOLDER` prints how signatures do in cohorts that they never saw.

FOLDER has `studies/dlbcl`, `studies/glioma`, `studies/tb_*`, `cohorts/vdx` and `cohorts/nki`, each
as .csv.gz. docs/signature.md names their sources. The peers need scikit-survival.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from scipy.optimize import minimize
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from polars_tsp import TspWarning, signature

SEED, FOLDS = 1, 5
GENES = pl.exclude("sample", "cohort", "time", "event", "class")
CLINICAL = ["age", "sex", "grade", "ER", "diagnosis", "series", "patient"]
RECIPE_PAIRS = 500
RIDGE_PENALTIES = 10.0 ** np.arange(3, -1.5, -0.5)
LEAST_SHARED = 10

Risks: TypeAlias = tuple[np.ndarray, float]
"""Of the held-out cohort, and how far its high-risk share is from that of the training table."""


def read(folder: Path, name: str) -> pl.DataFrame:
    table = pl.read_csv(folder / f"{name}.csv.gz", infer_schema_length=None)
    return table.drop(CLINICAL, strict=False)


def survival_collections(folder: Path) -> dict[str, pl.DataFrame]:
    breast = [
        read(folder, f"cohorts/{name}").with_columns(cohort=pl.lit(name)) for name in ("vdx", "nki")
    ]
    collections = {
        "Lymphoma": read(folder, "studies/dlbcl"),
        "Glioma": read(folder, "studies/glioma"),
        "Breast": pl.concat(breast, how="diagonal_relaxed").rename(
            {"days": "time", "metastasis": "event"}
        ),
    }
    return {name: table.drop_nulls(["time", "event"]) for name, table in collections.items()}


def ours(known: pl.DataFrame, new: pl.DataFrame, *, adapt: str = "", **options: Any) -> Risks:
    unlabelled = new.select(GENES)
    if adapt == "platform":
        options["platform"] = unlabelled
    design = {"event": "event", "strata": "cohort", "features": known.select(GENES).columns}
    fitted = signature.fit(known, "time", seed=SEED, progress=False, **design, **options)
    if adapt == "recalibrate":  # Each half of the cohort is the other's reference.
        halves = unlabelled[::2], unlabelled[1::2]
        parts = [fitted.recalibrate(other).predict(own) for own, other in permutations(halves)]
        predicted = pl.concat(parts)[np.argsort(np.r_[0 : new.height : 2, 1 : new.height : 2])]
    else:
        predicted = fitted.predict(unlabelled)
    share = np.mean(predicted["risk_group"].to_numpy() == "high")
    return predicted["prediction"].to_numpy(), abs(share - (fitted.share_high or 0))


def ridge(known: pl.DataFrame, new: pl.DataFrame) -> Risks:
    """Cox on all genes, standardised in each cohort, the new one too. Folds choose the penalty."""
    standard = ((GENES - GENES.mean()) / GENES.std()).over("cohort").fill_nan(0).fill_null(0)
    x, x_new = (table.select(standard).to_numpy() for table in (known, new))
    left, sizes, axes = np.linalg.svd(x, full_matrices=False)
    components, y = left * sizes, outcomes_of(known)

    def path(rows: np.ndarray) -> np.ndarray:
        def loss(slopes: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
            misfit, residuals = cox_loss(components[rows] @ slopes, y[rows])
            gradient = penalty * slopes - residuals @ components[rows] / len(rows)
            return misfit / len(rows) + penalty * slopes @ slopes / 2, gradient

        found = [np.zeros(len(sizes))]
        for penalty in RIDGE_PENALTIES:
            found.append(minimize(loss, found[-1], (penalty,), "L-BFGS-B", jac=True).x)
        return np.transpose(found[1:])

    slopes = axes.T @ best_on_path(components, y, path)
    return above_median(x_new @ slopes, x @ slopes)


def lasso_recipe(known: pl.DataFrame, new: pl.DataFrame) -> Risks:
    """As papers do it: pairs that hold in 20 to 80% of samples, univariate Cox, then lasso Cox."""
    x, x_new = (table.select(GENES).to_numpy() for table in (known, new))
    y = outcomes_of(known)
    residuals = cox_loss(np.zeros(len(y)), y)[1]
    found = []
    for a in range(x.shape[1] - 1):
        holds = x[:, [a]] > x[:, a + 1 :]
        shares = holds.mean(axis=0)
        b = np.flatnonzero((shares >= 0.2) & (shares <= 0.8))
        scores = np.abs(residuals @ holds[:, b]) / np.sqrt(shares[b] * (1 - shares[b]))
        found.append(np.column_stack([scores, np.full(len(b), a), a + 1 + b]))
    every = np.vstack(found)
    a, b = every[np.argsort(-every[:, 0])[:RECIPE_PAIRS], 1:].astype(int).T
    pairs, new_pairs = (1.0 * (each[:, a] > each[:, b]) for each in (x, x_new))
    whole = CoxnetSurvivalAnalysis(n_alphas=30, alpha_min_ratio=0.1).fit(pairs, y)

    def path(rows: np.ndarray) -> np.ndarray:
        slopes = CoxnetSurvivalAnalysis(alphas=whole.alphas_).fit(pairs[rows], y[rows]).coef_
        return np.pad(slopes, [(0, 0), (0, len(whole.alphas_) - slopes.shape[1])], mode="edge")

    slopes = best_on_path(pairs, y, path)
    return above_median(new_pairs @ slopes, pairs @ slopes)


def outcomes_of(table: pl.DataFrame) -> np.ndarray:
    return np.asarray(Surv.from_arrays(table["event"].to_numpy() == 1, table["time"].to_numpy()))


def cox_loss(risks: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """Minus Breslow's log partial likelihood, and the martingale residuals."""
    at_risk, hazards = y["time"][y["event"], None] <= y["time"], np.exp(risks - risks.max())
    totals = at_risk @ hazards
    loss = np.sum(np.log(totals) + risks.max() - risks[y["event"]])
    return float(loss), y["event"] - hazards * ((1 / totals) @ at_risk)


def best_on_path(
    x: np.ndarray, y: np.ndarray, path: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The slopes at the penalty with the best cross-validated likelihood, as in cv.glmnet."""
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(x, y["event"])
    losses = [
        [cox_loss(risks, y)[0] - cox_loss(risks[rows], y[rows])[0] for risks in (x @ path(rows)).T]
        for rows, _ in folds
    ]
    return np.asarray(path(np.arange(len(y)))[:, np.argmin(np.sum(losses, axis=0))])


def above_median(risks: np.ndarray, trained: np.ndarray) -> Risks:
    cutoff = np.median(trained)
    return risks, abs(np.mean(risks > cutoff) - np.mean(trained > cutoff))


MODELS: dict[str, Callable[[pl.DataFrame, pl.DataFrame], Risks]] = {
    "Panel": ours,
    "Panel, platform": partial(ours, adapt="platform"),
    "Panel, recalibrated": partial(ours, adapt="recalibrate"),
    "Panel, k auto": partial(ours, k="auto"),
    "Pairs": partial(ours, model="pairs"),
    "Pairs, platform": partial(ours, model="pairs", adapt="platform"),
    "Ridge Cox on all genes": ridge,
    "Lasso Cox on pairs": lasso_recipe,
}


def leave_one_out(table: pl.DataFrame, model: Callable[..., Risks]) -> tuple[float, float]:
    """The concordance, weighted by events, and the mean gap in the high-risk share, in points."""
    found = []
    for (cohort,), new in table.group_by("cohort", maintain_order=True):
        risks, gap = model(table.filter(pl.col("cohort") != cohort), new)
        y = outcomes_of(new)
        concordance = concordance_index_censored(y["event"], y["time"], np.nan_to_num(risks))[0]
        found.append((concordance, gap, y["event"].sum()))
    concordances, gaps, events = np.transpose(found)
    return float(np.average(concordances, weights=events)), 100 * float(gaps.mean())


def tuberculosis(folder: Path) -> Iterator[tuple[str, list[float]]]:
    """Balanced accuracy in each other cohort that shares enough genes. No call is an error."""
    paths = sorted((folder / "studies").glob("tb_*.csv.gz"))
    names = [path.name.split(".")[0] for path in paths]
    tables = {name: read(folder, f"studies/{name}") for name in names}
    tables = {
        name: table.with_columns(-GENES) if name.endswith("_ct") else table
        for name, table in tables.items()
    }
    for (source, known), (name, new) in permutations(tables.items(), 2):
        unlabelled = new.select(GENES)
        if len(set(unlabelled.columns) & set(known.columns)) < LEAST_SHARED:
            continue
        fit = partial(signature.fit, known, "class", seed=SEED, progress=False)
        figures, actual = [], new["class"].to_numpy()
        for platform in (None, unlabelled.columns, unlabelled):
            fitted = fit(platform=platform)
            has_any = not set(fitted.genes).isdisjoint(unlabelled.columns)
            calls = fitted.predict(unlabelled)["prediction"].to_numpy() if has_any else ""
            hits = calls == actual
            figures.append(100 * np.mean([hits[actual == label].mean() for label in set(actual)]))
        yield f"{source} to {name}", figures


def show(name: str, cells: Any) -> None:
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="*", choices=MODELS, default=list(MODELS))
    parser.add_argument("--no-classes", action="store_true", help="Leave out tuberculosis.")
    asked = parser.parse_args(arguments)
    warnings.simplefilter("ignore", TspWarning)
    collections = survival_collections(asked.folder)
    print("Concordance, and points between the high-risk shares of training and held-out cohort.\n")
    show("Model", [*collections, "Mean"])
    show("---", ["---"] * (len(collections) + 1))
    for name in asked.models:
        found = [leave_one_out(table, MODELS[name]) for table in collections.values()]
        show(name, (f"{c:.3f}, {gap:.1f}" for c, gap in [*found, np.mean(found, axis=0)]))
    if asked.no_classes:
        return
    print("\nBalanced accuracy of a panel for tuberculosis, by what `platform` is given.\n")
    show("Cohorts", ["Nothing", "Gene names", "Unlabelled table"])
    show("---", ["---"] * 3)
    results = []
    for name, figures in tuberculosis(asked.folder):
        results.append(figures)
        show(name, (f"{each:.1f}" for each in figures))
    called = [figures for figures in results if figures[0]]
    for name, rows in (("Mean", results), (f"Mean of the {len(called)} with calls", called)):
        show(name, (f"{each:.1f}" for each in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
