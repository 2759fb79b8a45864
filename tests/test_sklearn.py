import importlib
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import polars_tsp
from polars_tsp import InputError, TspWarning, signature
from polars_tsp.sklearn import (
    InformationSelector,
    KTSPClassifier,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
    ReliefSelector,
    TopScoringPairs,
)
from tests.signature.tables import planted, unequal_depth
from tests.tables import random_values

CONTAINERS = {
    "polars": lambda frame: frame,
    "pandas": lambda frame: pd.DataFrame(frame.to_numpy(), columns=frame.columns),
    "numpy": lambda frame: frame.to_numpy(),
    "arrow": lambda frame: pa.table(frame),
    "sparse": lambda frame: sparse.csc_array(frame.to_numpy()),
}
every_container = pytest.mark.parametrize("convert", CONTAINERS.values(), ids=CONTAINERS)
named_containers = pytest.mark.parametrize("convert", [CONTAINERS["polars"], CONTAINERS["pandas"]])
# The checks fit on tiny classes, and predict rows that have no values.
tiny_tables = pytest.mark.filterwarnings("ignore::polars_tsp.TspWarning")


def split(table):
    return table.drop("sample", "class"), table["class"]


@tiny_tables
@estimator_checks.parametrize_with_checks(
    [TopScoringPairs(), KTSPClassifier(), PanelClassifier(), PanelRegressor(), PanelSurvival()]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@tiny_tables
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_checks_of_names_and_output(check):
    check("TopScoringPairs", TopScoringPairs())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"disjoint": True, "both_orders": True},
        {"scale": True, "tie_break": "order", "sep": ">"},
    ],
)
def test_transformer_is_rank_then_transform(options):
    table = planted(missing=0.1).with_columns(pl.selectors.float().round())
    X, y = split(table)
    fitted = TopScoringPairs(6, **options).set_output(transform="polars").fit(X, y)
    best = polars_tsp.rank(table, "class", k=6, **options)
    shared = {name: options[name] for name in ("scale", "sep") if name in options}
    expected = polars_tsp.transform(X, pairs=best, **shared).cast(pl.Float64)
    assert_frame_equal(fitted.pairs_, best)
    assert_frame_equal(fitted.transform(X).fill_nan(None), expected)
    assert_frame_equal(fitted.transform(X[:1]).fill_nan(None), expected[:1])


@every_container
def test_transformer_without_informative_pairs_gives_no_columns(convert):
    X = convert(pl.DataFrame({"p": [1.0] * 6, "q": [2.0] * 6}))
    assert TopScoringPairs().fit_transform(X, [0, 1] * 3).shape == (6, 0)


@named_containers
def test_transformer_finds_columns_by_name(convert):
    X, y = split(planted())
    fitted = TopScoringPairs(3).fit(convert(X), y)
    assert (fitted.transform(convert(X[:, ::-1])) == fitted.transform(convert(X))).all()
    with pytest.raises(InputError, match="no column 'g0'"):
        fitted.transform(convert(X.drop("g0")))


@every_container
@pytest.mark.parametrize("n_classes", [2, 3])
def test_classifier_is_the_signature(convert, n_classes):
    table, new = planted(n_classes), planted(n_classes, seed=2)
    X, y = split(table)
    model, expected = (
        KTSPClassifier(4).fit(convert(X), y),
        signature.fit(table, "class", model="votes", k=4),
    )
    assert model.pairs_["score"].equals(expected.pairs["score"])
    predicted = model.predict(convert(split(new)[0]))
    assert predicted.tolist() == expected.predict(new)["prediction"].to_list()


@every_container
def test_panel_classifier_is_the_default_signature(convert):
    table, new = planted(3, shift=0.7), planted(3, shift=0.7, seed=2)
    X, y = split(table)
    model, expected = (
        PanelClassifier().fit(convert(X), y),
        signature.fit(table, "class").predict(new),
    )
    X = convert(split(new)[0])
    assert model.predict(X).tolist() == expected["prediction"].to_list()
    assert model.predict_proba(X) == pytest.approx(expected.select(r"^probability_.*$").to_numpy())


@tiny_tables
def test_probabilities_cover_a_class_that_was_left_out_and_rows_without_evidence():
    X, y = split(planted(3).filter((pl.col("class") != "c1") | (pl.int_range(60) < 6)))
    model = PanelClassifier().fit(X, y)
    chances = model.predict_proba(pl.concat([X[:1], X[:1] * 0]))
    assert chances[0, 1] == 0 < 0.8 < chances[0, 0]
    assert chances[1].tolist() == [1 / 3] * 3
    assert model.set_params(min_probability=1, fallback="unsure").predict(X[:1]) == ["unsure"]


def test_decision_function_is_votes_less_half_k():
    X, y = split(planted())
    model = KTSPClassifier(4).fit(X, y)
    votes = sum((X[rule.a] > X[rule.b]).cast(int) for rule in model.signature_.rules)
    assert model.decision_function(X).round(6).tolist() == (votes - 2).to_list()
    assert ((model.decision_function(X) > 0) == (model.predict(X) == "c1")).all()


@named_containers
def test_classifier_finds_columns_by_name(convert):
    X, y = split(planted())
    model = KTSPClassifier().fit(convert(X), y)
    reordered = X[:, ::-1].with_columns(other=1.0)
    assert (model.predict(convert(reordered)) == model.predict(convert(X))).all()
    with pytest.raises(InputError, match="none of the signature's genes"):
        model.predict(convert(X.rename(lambda name: name.replace("g", "probe"))))


@pytest.mark.parametrize(
    ("labels", "nothing"), [(["a", "b"], "None"), ([3, 7], "nan"), ([False, True], "None")]
)
def test_a_row_without_votes_gets_no_class(labels, nothing):
    X, y = np.array([[1, 2], [2, 1], [3, 4], [4, 3], [5, 6], [6, 5]]), labels * 3
    model, new = KTSPClassifier().fit(X, y), [[9, 0], [np.nan, 0]]
    assert model.decision_function(new).tolist() == [0.5, 0]
    with pytest.warns(TspWarning, match="1 of 2 rows"):
        first, second = model.predict(new)
    assert (first, str(second)) == (labels[1], nothing)
    with pytest.warns(TspWarning, match="1 of 2 rows"):
        assert model.score(new, labels[::-1]) == 0.5
    for fallback in (labels[0], "unknown", -1):
        assert model.set_params(fallback=fallback).predict(new).tolist() == [labels[1], fallback]


def test_a_fit_without_rules_predicts_nothing(tmp_path):
    X, y = [[1, 2], [3, 4], [5, 6]] * 2, list("aaabbb")
    with pytest.warns(TspWarning, match="no rule to learn"):
        model = KTSPClassifier().fit(X, y)
    with pytest.warns(TspWarning, match="6 of 6 rows"):
        assert model.predict(X).tolist() == [None] * 6
    with pytest.raises(InputError, match="no rules to save"):
        model.signature_.save(tmp_path / "empty.json")


def test_any_column_name_works():
    X, y = split(planted())
    names = {"g0": "y", "g1": "^g.$", "g2": "*", "g3": ""}
    model = KTSPClassifier(1, pairs=[("y", "^g.$")]).fit(X.rename(names), y.to_numpy())
    assert set(model.signature_.genes) == {"y", "^g.$"}
    assert model.score(X.rename(names), y) > 0.9


def test_classifier_guards_against_depth():
    X, y = split(unequal_depth())
    with pytest.raises(InputError, match="depth"):
        KTSPClassifier(depth="check").fit(X, y)


def test_grid_search_finds_planted_pairs():
    assert GridSearchCV(KTSPClassifier(), {"k": [1, 3]}).fit(*split(planted())).best_score_ > 0.85


def test_a_pipeline_is_at_chance_on_noise():
    pipeline = make_pipeline(TopScoringPairs(), LogisticRegression())
    tables = [split(planted(n_genes=200, shift=0, seed=seed)) for seed in range(8)]
    assert min(pipeline.fit(X, y).score(X, y) for X, y in tables) > 0.9
    assert abs(np.mean([cross_val_score(pipeline, X, y) for X, y in tables]) - 0.5) < 0.08


def test_import_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.utils.validation", None)
    monkeypatch.delitem(sys.modules, "polars_tsp.sklearn")
    with pytest.raises(ImportError, match=r"polars-tsp\[sklearn\]"):
        importlib.import_module("polars_tsp.sklearn")


def test_column_names_that_are_numbers_still_match_by_name():
    values, y = random_values(1, 30, 8), np.arange(30) % 2
    X = pd.DataFrame(values, columns=range(1000, 1008))
    model = KTSPClassifier(k=3).fit(X, y)
    assert set(model.signature_.genes) < set(map(str, X.columns))
    assert model.decision_function(X.iloc[:, ::-1]).tolist() == model.decision_function(X).tolist()
    lazy = pl.from_numpy(values, list(map(str, X.columns))).lazy()
    assert model.predict(lazy).tolist() == model.predict(X).tolist()


def test_the_transformer_does_not_learn_sequencing_depth():
    random, y = np.random.default_rng(0), np.arange(60) % 2
    counts = random.poisson(np.outer(1 + 2 * y, random.lognormal(-1, 1, 200)))
    with pytest.raises(InputError, match=r'depth="keep"'):
        TopScoringPairs(depth="check").fit(counts, y)
    assert TopScoringPairs(depth="keep").fit(counts, y).pairs_.height == 20


@pytest.mark.parametrize("selector", [ReliefSelector, InformationSelector])
@pytest.mark.parametrize(
    "container",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda frame: frame.to_pandas().rename(columns=int),
    ],
)
def test_selectors_find_their_columns_by_name(selector, container):
    table = planted()
    X = table.drop("sample", "class").rename(lambda name: f"70{name[1:]}")
    fitted = selector(k=2).fit(container(X), table["class"])
    names = fitted.get_feature_names_out().tolist()
    assert names == [X.columns[at] for at in sorted(fitted.selection_)]
    backwards = container(X[:, ::-1])
    np.testing.assert_array_equal(fitted.transform(backwards), X[names])
    assert_frame_equal(fitted.set_output(transform="polars").transform(backwards), X[names])


def test_a_tied_vote_gets_the_fallback():
    X, y = np.array([[1, 2, 3, 4], [2, 1, 4, 3]] * 4) + np.arange(8)[:, None] * 10, list("ab" * 4)
    model = KTSPClassifier(2, fallback="unsure").fit(X, y)
    assert model.predict([[2, 1, 3, 4], [2, 1, 4, 3]]).tolist() == ["unsure", "b"]
