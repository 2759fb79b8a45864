import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.feature_selection import RFE
from sklearn.utils import estimator_checks

from polars_tsp import OptionError
from polars_tsp.sklearn import InformationSelector, ReliefSelector

SELECTORS = [ReliefSelector(k=2), InformationSelector(k=2, method="JMI")]
# The checks fit on tiny classes.
tiny_tables = pytest.mark.filterwarnings("ignore::polars_tsp.TspWarning")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(3)
    made = pl.DataFrame(rng.normal(size=(120, 6)), list("abcdef"))
    y = (pl.col("b") > 0) ^ (pl.col("e") > 0)
    few = pl.Series(rng.choice([0, 1, 500], 120))
    return made.select(empty=np.nan, flat=1.0, few=few, y=y).hstack(made)


@tiny_tables
@estimator_checks.parametrize_with_checks(SELECTORS)
def test_estimator_checks(estimator, check):
    check(estimator)


@tiny_tables
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_checks_of_names_and_output(selector, check):
    check(type(selector).__name__, selector)


@pytest.mark.parametrize("convert", [lambda X: X, lambda X: pd.DataFrame(X.to_dict())])
def test_scores_line_up_with_the_columns(table, convert):
    X, y = convert(table.drop("y")), table["y"].to_numpy()
    relief = ReliefSelector(k=2, tuning={"num_attr_proportion_different": 0.5}).fit(X, y)
    expected = table.relief.score("y", num_attr_proportion_different=0.5)["score"]
    assert relief.feature_importances_.tolist() == [0, *expected]
    assert relief.set_output(transform="polars").transform(X).equals(table["b", "e"])
    assert not ReliefSelector(k=99).fit(X, y).get_support()[0]
    information = InformationSelector(k=4, method="JMI").fit(X, y)
    assert information.feature_importances_.tolist() == table.mi.scores("y")["score"].to_list()
    picks = table.mi.select("y", k=4, method="JMI")["feature"].to_list()
    assert information.feature_names_in_[information.selection_].tolist() == picks


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_sparse_counts_score_as_dense_ones(table, selector):
    counts, y = np.random.default_rng(1).choice([0, 1, 500], (120, 5)), table["y"]
    dense = selector.fit(counts, y).feature_importances_
    assert selector.fit(csr_array(counts), y).feature_importances_.tolist() == dense.tolist()


def test_rfe_drops_the_lowest_score_each_round(table):
    X, dropped = table.drop("y", "empty"), []
    while len(dropped) < X.width - 1:
        scores = table.relief.score("y", X.drop(dropped).columns)
        dropped.append(scores["feature"][scores["score"].arg_min()])
    assert table.relief.score("y")["score"].min() < 0
    turf = RFE(ReliefSelector(), n_features_to_select=1).fit(X.to_numpy(), table["y"].to_numpy())
    assert [X.columns[at] for at in np.argsort(-turf.ranking_)[:-1]] == dropped


@pytest.mark.parametrize("kind", [ReliefSelector, InformationSelector])
def test_k_is_checked(table, kind):
    with pytest.raises(OptionError, match="k must be"):
        kind(k=0).fit(table.drop("y"), table["y"])
