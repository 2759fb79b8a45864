"""What may not change a prediction."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import signature
from tests.signature.tables import GENES, TARGETS, outcomes, planted, unequal_depth

pytestmark = pytest.mark.parametrize("model", ["panel", "pairs", "votes"])
every_size = pytest.mark.parametrize("n_classes", [2, 3])


def tables(n_classes):
    """With many tied values, which once went to the class that sorts first."""
    sizes = {"n_rows": 91, "n_genes": 40, "shift": 0.4}
    both = (planted(n_classes, **sizes, seed=seed) for seed in (1, 2))
    return [table.with_columns(GENES.round().clip(0)) for table in both]


@every_size
@pytest.mark.parametrize("design", [{}, {"strata": "batch"}])
def test_the_spelling_and_order_of_classes(model, n_classes, design):
    training, new = tables(n_classes)
    training = training.with_columns(batch=pl.int_range(91) // 50 == 0)
    names = {"c0": "z", "c1": "y", "c2": "x"}
    renamed = training.with_columns(pl.col("class").replace(names))
    reordered = training.cast({"class": pl.Enum(["c1", "c2", "c0"])})
    options = {"model": model, "k": 4, "depth": "keep", **design}
    first, second, third = (
        signature.fit(table, "class", **options).predict(new)
        for table in (training, renamed, reordered)
    )
    assert first["prediction"].drop_nulls().n_unique() == n_classes
    assert first["prediction"].replace(names).equals(second["prediction"])
    assert_frame_equal(first, third, check_column_order=False, abs_tol=1e-4)
    first, second = (
        signature.cross_validate(t, "class", **options, seed=1) for t in (training, renamed)
    )
    assert first.held_out_in == second.held_out_in
    assert first.balanced_accuracy == pytest.approx(second.balanced_accuracy)


@every_size
def test_the_order_of_rows_and_columns(model, n_classes):
    (training, new), random = tables(n_classes), np.random.default_rng(1)
    shuffled = training[random.permutation(training.height)][:, random.permutation(training.width)]
    first, second = (
        signature.fit(t, "class", model=model, k=4, depth="keep") for t in (training, shuffled)
    )
    assert_frame_equal(first.predict(new), second.predict(new[:, ::-1]), abs_tol=1e-4)


def test_the_order_of_counts_that_are_thinned(model):
    table, new = unequal_depth(), unequal_depth(seed=2)[:19]
    first, second = (signature.fit(t, "class", model=model) for t in (table, table[::-1, ::-1]))
    assert "thinned" in first.notes[0]
    assert_frame_equal(first.predict(new), second.predict(new), abs_tol=1e-4)


def distorted(table):
    values = table.select(GENES)
    slope, shift, power = np.random.default_rng(1).uniform(0.2, 3, (3, table.height, 1))
    warped = np.exp(slope * values.to_numpy()) ** power + 100 * shift
    return table.with_columns(pl.DataFrame(warped, values.columns, orient="row"))


def test_any_increasing_function_of_each_sample(model):
    training, new = outcomes(), outcomes(seed=2)
    for target in list(TARGETS.values())[: 3 if model == "panel" else 1]:
        fitted = signature.fit(training, **target, model=model)
        assert_frame_equal(fitted.predict(distorted(new)), fitted.predict(new), check_exact=True)
        assert signature.fit(distorted(training), **target, model=model) == fitted


def test_the_other_rows(model):
    table = planted(3, missing=0.1)
    fitted = signature.fit(table, "class", model=model)
    alone = pl.concat(fitted.predict(row) for row in table.iter_slices(1))
    assert_frame_equal(alone, fitted.predict(table.lazy()), check_exact=True)
    assert (alone["prediction"] == table["class"]).mean() > 0.9


def test_threads_and_laziness(model, golub):
    one = signature.fit(golub[:, :500], "class", model=model, threads=1)
    assert signature.fit(golub[:, :500].lazy(), "class", model=model, threads=3) == one
