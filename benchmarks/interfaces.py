"""CPU time of each interface over that of the plain call on a polars frame.

Run it as `python -m benchmarks.interfaces`. With the argument `memory`, it gives the peak memory of
a large sparse AnnData instead.
"""

import resource
import sys
import time
import warnings
from functools import partial

import anndata
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from polars_tsp import information, rank, relief, screen, signature, transform
from polars_tsp import sklearn as estimators
from polars_tsp.chaining import with_roles

SIZES = [(60, 200), (200, 3_000)]
SECONDS, LEAST_RUNS = 0.5, 3


def ratio(new, plain):
    """Of the best times, taken in turns so that both meet the same load."""
    times = []
    new(), plain()
    while len(times) < LEAST_RUNS or np.sum(times) < SECONDS:
        times.append([cpu_time(new), cpu_time(plain)])
    best = np.min(times, axis=0)
    return best[0] / best[1], best[1]


def cpu_time(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def cases(n_rows, n_genes):
    random = np.random.default_rng(0)
    X = random.lognormal(size=(n_rows, n_genes)) * (random.random((n_rows, n_genes)) < 0.7)
    y, amount, donor = (
        np.arange(n_rows) // 2 % 2,
        random.normal(size=n_rows),
        np.arange(n_rows) // 2,
    )
    died, days = random.random(n_rows) < 0.7, random.exponential(size=n_rows)
    follow_up = np.rec.fromarrays([died, days], names="died,days")
    genes, csr = pl.DataFrame(X, [f"x{at}" for at in range(n_genes)]), sparse.csr_array(X)
    table, pandas = genes.hstack([pl.Series("y", y)]), genes.to_pandas()
    grouped = table.hstack([pl.Series("donor", donor)])
    amounts = genes.hstack([pl.Series("y", amount)])
    survival = genes.hstack([pl.Series("died", died), pl.Series("days", days)])
    obs = pd.DataFrame({"y": y}, index=[f"cell{row}" for row in range(n_rows)])
    cells = anndata.AnnData(csr, obs, pd.DataFrame(index=genes.columns))

    calls = {
        "rank": rank,
        "screen": lambda *given: screen(*given, nperm=19, seed=1),
        "fit": signature.fit,
        "mi.scores": information.scores,
        "relief.score": relief.score,
    }
    for name, call in calls.items():
        for kind, values in {"array": X, "sparse": csr, "frame": genes}.items():
            yield f"{name}({kind}, y)", partial(call, values, y), partial(call, table, "y")
    plain = partial(rank, grouped, "y", groups="donor")
    yield "rank, groups as an array", partial(rank, X, y, groups=donor), plain
    told = partial(with_roles, grouped, "y", groups="donor")
    yield "with_roles, rank", lambda: rank(told()), plain
    plain = partial(information.scores, grouped, "y", exclude="donor")
    yield "with_roles, mi.scores", lambda: information.scores(told()), plain
    plain = partial(transform, grouped, keep=["y", "donor"], sample=500, seed=1)
    yield "with_roles, transform", lambda: transform(told(), sample=500, seed=1), plain

    plain = partial(signature.fit, table, "y")
    for kind, values in {"array": X, "frame": genes, "pandas": pandas, "AnnData": cells}.items():
        yield (
            f"PanelClassifier.fit({kind})",
            partial(estimators.PanelClassifier().fit, values, y),
            plain,
        )
    plain = partial(signature.fit, amounts, "y")
    yield "PanelRegressor.fit", partial(estimators.PanelRegressor().fit, X, amount), plain
    plain = partial(signature.fit, survival, "days", event="died")
    yield "PanelSurvival.fit", partial(estimators.PanelSurvival().fit, X, follow_up), plain
    plain = partial(rank, grouped, "y", groups="donor")
    yield (
        "TopScoringPairs.fit, groups",
        partial(estimators.TopScoringPairs().fit, X, y, donor),
        plain,
    )

    model = estimators.PanelRegressor().fit(genes, amount)
    plain = partial(model.signature_.predict, genes)
    yield "PanelRegressor.predict(frame)", partial(model.predict, genes), plain
    yield "PanelRegressor.predict(pandas)", partial(model.predict, pandas), plain
    yield "predict(array)", partial(signature.fit(X, amount).predict, X), plain
    yield (
        "predict(AnnData, key_added)",
        partial(model.signature_.predict, cells, key_added="p"),
        plain,
    )


def peak_memory(n_donors=40, n_cells=500, n_genes=2_000):
    random, donor = np.random.default_rng(0), np.arange(n_donors).repeat(n_cells)
    means = np.tile(random.lognormal(-2.5, 1.2, n_genes), (2, 1))
    means[1, :20] *= 3
    counts = (random.poisson(means[each % 2], (n_cells, n_genes)) for each in range(n_donors))
    X = sparse.vstack([sparse.csr_array(each.astype(np.float32)) for each in counts], "csr")
    obs = pd.DataFrame({"y": donor % 2, "donor": donor}, [f"cell{at}" for at in range(len(donor))])
    cells = anndata.AnnData(X, obs, pd.DataFrame(index=[f"G{at}" for at in range(n_genes)]))
    rank(cells, "y", groups="donor")
    signature.fit(cells, "y", groups="donor").predict(cells, key_added="call")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB on Linux")


def main():
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["memory"]:
        peak_memory()
        return
    for size in SIZES:
        for name, new, plain in cases(*size):
            times, seconds = ratio(new, plain)
            print(
                f"{size[0]} × {size[1]}  {name:34}{times:5.2f} × {1000 * seconds:,.1f} ms",
                flush=True,
            )


if __name__ == "__main__":
    main()
