import numpy as np
import polars as pl
import pytest

from polars_tsp import signature
from polars_tsp._core.parallel import Runner
from polars_tsp.search.top_k import TopK
from polars_tsp.signature.fitting import training_set
from polars_tsp.signature.options import FitOptions
from polars_tsp.signature.shared_search import parts_of
from polars_tsp.signature.sizes import inner_parts

KINDS = ["two", "three", "amounts", "survival"]


def study(kind, seed, *, n_rows=90, n_genes=150, decimals=6):
    """A few genes are so strong that nearly any partner does."""
    random = np.random.default_rng(seed)
    cause = random.normal(size=n_rows)
    values = random.normal(size=(n_rows, n_genes)) + random.normal(size=n_genes)
    values[:, random.choice(n_genes, 6)] += cause[:, None] * random.normal(0, 2, 6)
    table = pl.DataFrame(values.round(decimals), [f"g{at}" for at in range(n_genes)])
    if kind == "survival":
        times, seen = random.exponential(np.exp(-cause)), random.random(n_rows) < 0.7
        return table.with_columns(y=times, died=seen), {"event": "died"}
    cuts = {"two": [0.6], "three": [-0.5, 0.5]}.get(kind)
    target = cause if cuts is None else np.array(list("abc"))[np.digitize(cause, cuts)]
    return table.with_columns(y=target), {}


def picks(part, top_k):
    return [part.best_pairs(each, top_k, Runner()).tolist() for _, each in part.contrasts()]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("design", [{}, {"strata": "site"}, {"groups": "patient"}])
def test_each_fold_picks_what_it_would_alone(kind, seed, design, block_cells):
    table, options = study(kind, seed, decimals=[6, 0][seed % 2])
    top_k, places = TopK(k=5, disjoint=seed < 3), np.arange(table.height)
    # The first two rows, whose outcomes differ or not, are of one patient. A fold may split them.
    columns = {"site": np.where(places < 40, "p", "q"), "patient": np.maximum(places, 1)}
    table = table.with_columns(**{name: columns[name] for name in design.values()})
    whole = training_set(table, FitOptions(target="y", **options, **design))
    known = [np.flatnonzero(places % 3 != fold) for fold in range(3)]
    block_cells(2**12)
    for rows, part in zip(known, parts_of(whole, known, Runner(1 + seed % 2)), strict=True):
        alone = whole.take(rows)
        inner = ([each for each, _ in inner_parts(outer)] for outer in (part, alone))
        for shared, own in [(part, alone), *zip(*inner, strict=True)]:
            assert picks(shared, top_k) == picks(own, top_k)
            assert all(shared.contenders(shared, each, top_k) for _, each in shared.contrasts())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("more", [{"k": 4}, {"k": [2, 6], "model": "pairs", "threads": 2}])
def test_sharing_changes_no_fit_and_no_validation(kind, more, block_cells):
    table, options = study(kind, 7, decimals=1)

    def results():
        validation = signature.cross_validate(table, "y", folds=4, repeats=3, seed=1, **given)
        return signature.fit(table, "y", seed=1, **given).rules, repr(validation.to_data())

    given = options | more
    separate = results()
    block_cells(2**12)
    assert results() == separate
