import numpy as np
import polars as pl
import pytest

from polars_tsp import TspWarning
from polars_tsp.relief import permute, score
from tests.naive import relief as naive
from tests.relief.tables import KINDS, make_table


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("kinds", [KINDS, ["real"] * 3, ["boolean", "count", "boolean"]])
def test_it_matches_the_naive_twin(kinds, missing, classes):
    table = make_table(classes, 27, kinds, missing=missing, classes=classes)
    features = table.drop("y")
    levels = [dtype == pl.Enum for dtype in features.dtypes]
    columns = [column.to_physical().to_list() for column in features]
    expected = naive.multisurf(columns, levels, table["y"].to_list(), amounts=not classes)
    for rows in (table, table.reverse()):
        ours = score(rows, "y", estimator="MultiSURF")["score"]
        assert ours.to_list() == pytest.approx(expected, abs=1e-12)


def test_its_permutation_test_finds_two_genotypes_that_act_only_together():
    genotypes = pl.DataFrame(np.random.default_rng(1).integers(0, 3, (300, 8)), list("abcdefgh"))
    table = genotypes.with_columns(y=(pl.col("c") + pl.col("f")) % 3 == 0)
    result = permute(table, "y", estimator="MultiSURF", nperm=99, seed=1)
    assert result.summary.filter(pl.col("p_adjusted") <= 0.05)["feature"].to_list() == ["c", "f"]


def test_it_has_no_k():
    with pytest.warns(TspWarning, match="MultiSURF ignores 'k_nearest_equal'"):
        score(make_table(1, 20), "y", estimator="MultiSURF", k_nearest_equal=3)
