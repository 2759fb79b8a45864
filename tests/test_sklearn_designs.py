"""Estimators for every outcome, with designs, inside scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline

from polars_tsp import OptionError, TspWarning, rank, signature
from polars_tsp.sklearn import (
    InformationSelector,
    KTSPClassifier,
    PanelClassifier,
    PanelRegressor,
    PanelSurvival,
    ReliefSelector,
    TopScoringPairs,
)
from tests.signature.tables import GENES, TARGETS, outcomes, planted
from tests.test_arrays import as_anndata

TABLE = outcomes()
X = TABLE.select(GENES)
Y = {
    "classification": TABLE["class"].to_numpy(),
    "regression": TABLE["amount"].to_numpy(),
    "survival": TABLE["died", "days"].to_numpy(structured=True),
}
DONORS = np.arange(120) // 3
KINDS = [
    (PanelClassifier, "classification"),
    (KTSPClassifier, "classification"),
    (PanelRegressor, "regression"),
    (PanelSurvival, "survival"),
]
every_kind = pytest.mark.parametrize(("kind", "task"), KINDS)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@every_kind
def test_the_design_and_options_are_those_of_fit(kind, task):
    table = TABLE.with_columns(donor=DONORS, site=DONORS % 2, age=np.sin(np.arange(120)))
    design = {"groups": "donor", "strata": "site", "covariates": "age"}
    options = {"k": 3, "most_variable": 25, "platform": X.columns[:-2]}
    own = {} if kind is KTSPClassifier else {"model": "pairs"}
    expected = signature.fit(
        table, **TARGETS[task], **design, **options, **{"model": "votes"} | own
    )
    arrays = {option: table[name].to_numpy() for option, name in design.items()}
    for fitted in (
        kind(**options, **own).fit(X, Y[task], **arrays),
        kind(**options, **own).fit(table.select(GENES, *design.values()), Y[task], **design),
        kind(**options, **own).fit(as_anndata(table), Y[task], **design),
    ):
        assert fitted.signature_.weights.equals(expected.weights)
        assert fitted.pairs_.equals(expected.pairs)


@every_kind
@pytest.mark.usefixtures("routing")
def test_routed_groups_reach_the_search(kind, task):
    pipeline = make_pipeline(InformationSelector(k=30), kind(k=2))
    pipeline = make_pipeline("passthrough", kind(k=2)) if task == "survival" else pipeline
    folds, params = GroupKFold(2), {"groups": DONORS}
    found = cross_validate(pipeline, X, Y[task], cv=folds, params=params, return_estimator=True)
    assert all(each[-1].signature_.training["groups"] == "group" for each in found["estimator"])
    assert found["test_score"].mean() > 0.3
    search = GridSearchCV(kind(), {"k": [1, 2]}, cv=folds).fit(X, Y[task], groups=DONORS)
    best = search.best_estimator_
    assert best.signature_.training["groups"] == "group"
    for copy in (pickle.loads(pickle.dumps(best)), clone(best).fit(X, Y[task], groups=DONORS)):
        assert copy.predict(X).tolist() == best.predict(X).tolist()


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("step", [TopScoringPairs, ReliefSelector, InformationSelector])
def test_transformers_work_under_routed_groups(step):
    pipeline, y = make_pipeline(step(k=4), LogisticRegression()), Y["classification"]
    assert (
        cross_val_score(pipeline, X, y, cv=GroupKFold(2), params={"groups": DONORS}).mean() > 0.75
    )
    search = GridSearchCV(pipeline, {f"{step.__name__.lower()}__k": [2, 4]}, cv=GroupKFold(2))
    best = search.fit(X, y, groups=DONORS).best_estimator_
    assert pickle.loads(pickle.dumps(best)).predict(X).tolist() == best.predict(X).tolist()
    if step is TopScoringPairs:
        assert best[0].pairs_.equals(rank(X, y, k=best[0].k, groups=DONORS))
        assert not best[0].pairs_.equals(rank(X, y, k=best[0].k))


@pytest.mark.parametrize("kind", [TopScoringPairs, PanelClassifier])
@pytest.mark.parametrize("container", [lambda frame: frame, pl.DataFrame.to_pandas])
def test_related_samples_are_grouped_unasked(kind, container):
    table = planted(shift=0.5)
    rows = np.r_[np.arange(60), np.repeat(np.arange(10), 4)]
    X, y = table.select(GENES)[rows], table["class"][rows]
    expected = kind(5).fit(X, y, groups=rows).pairs_
    assert kind(5).fit(container(X), y).pairs_.equals(expected)
    noisy = pl.DataFrame(X.to_numpy() + np.random.default_rng(0).normal(size=X.shape), X.columns)
    named = noisy.with_columns(patient=pl.Series([f"p{row}" for row in rows]))
    assert kind(5).fit(container(named), y).pairs_.equals(kind(5).fit(noisy, y, groups=rows).pairs_)


def test_survival_scores_by_concordance():
    y = Y["survival"].copy()
    y["days"] = np.ceil(10 * y["days"])
    model = PanelSurvival(k=2).fit(X, y)
    risks = model.predict(X)
    orders = [
        (1 + np.sign(risks[i] - risks[j])) / 2
        for i, (died, day) in enumerate(y)
        for j, (also, later) in enumerate(y)
        if died and (later > day or (later == day and not also))
    ]
    assert model.score(X, y) == pytest.approx(np.mean(orders))
    assert np.mean(orders) > 0.7
    expected = model.signature_.predict(X, times=[2, 5])["survival_2", "survival_5"]
    assert model.predict_survival(X, [2, 5]) == pytest.approx(expected.to_numpy())
    assert TopScoringPairs(3).fit(X, y).pairs_.equals(rank(X, y, k=3))
    with pytest.warns(TspWarning, match="none is taken as censored"):
        model.fit(X, y["days"])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_coefficients_and_ranks_give_the_decision(n_classes):
    table = planted(n_classes, shift=0.7)
    X = table.select(GENES).to_pandas()
    model = PanelClassifier(3).fit(X, table["class"])
    genes = model.signature_.genes
    assert set(X.columns[model.coef_.any(axis=0)]) == set(genes)
    ranks = (X[genes].rank(axis=1) / len(genes)).reindex(columns=X.columns, fill_value=0)
    sums, decisions = ranks.to_numpy() @ model.coef_.T, model.decision_function(X)
    if n_classes > 2:
        sums, decisions = np.diff(sums), np.diff(decisions)
    assert np.ptp(decisions.reshape(sums.shape) - sums, axis=0) == pytest.approx(0, abs=1e-6)


def test_a_regressor_scores_rows_without_a_prediction_as_the_mean():
    model, y = PanelRegressor(2).fit(X, Y["regression"]), Y["regression"]
    assert model.coef_[0] > 0 > model.coef_[1]
    with pytest.warns(TspWarning, match="120 of 120 rows"):
        assert model.score(X * np.nan, y) == pytest.approx(0)


def test_random_state_and_n_jobs():
    def scores(**options):
        selector = ReliefSelector(relief_iterations=20, **options)
        return selector.fit(X, Y["classification"]).feature_importances_.tolist()

    assert scores(random_state=3) == scores(seed=3, n_jobs=None) != scores(random_state=4)
    assert scores(random_state=3, n_jobs=-2) == scores(random_state=3, n_jobs=2)
    state = np.random.RandomState(0)
    assert scores(random_state=np.random.RandomState(0)) == scores(random_state=state)
    assert scores(random_state=np.random.RandomState(0)) != scores(random_state=state)
    with pytest.raises(OptionError, match="n_jobs"):
        scores(n_jobs=0)


@pytest.mark.parametrize("kind", [PanelClassifier, TopScoringPairs])
def test_parts_and_units_are_read_again_for_new_samples(kind):
    def use(model, table):
        return getattr(model, "transform" if kind is TopScoringPairs else "predict_proba")(table)

    y, cells = Y["classification"], as_anndata(TABLE)
    expected = use(kind(3).fit(X, y), X)
    cells.layers["kept"], cells.X = cells.X, -cells.X
    assert use(kind(3, layer="kept").fit(cells, y), cells) == pytest.approx(expected)
    assert use(kind(3, units="ct").fit(cells, y), cells) == pytest.approx(expected)


def test_anndata_can_be_cross_validated():
    pipeline, y = make_pipeline(InformationSelector(k=5), PanelClassifier(2)), Y["classification"]
    found = cross_val_score(pipeline, as_anndata(TABLE), y, cv=2)
    assert found.tolist() == cross_val_score(pipeline, X, y, cv=2).tolist()


@pytest.mark.parametrize("kind", [ReliefSelector, InformationSelector])
@pytest.mark.parametrize("container", [lambda frame: frame, pl.DataFrame.to_pandas])
def test_selectors_pass_text_through(kind, container):
    table = container(TABLE.select("sample", GENES, site=pl.lit("north")))
    library = "pandas" if isinstance(table, pd.DataFrame) else "polars"
    kept = kind(k=2).set_output(transform=library).fit_transform(table, Y["classification"])
    assert list(kept.columns) == ["sample", "g0", "g1", "site"]
    assert list(kept["sample"]) == TABLE["sample"].to_list()


def test_two_plain_columns_are_no_survival_target():
    values = np.random.default_rng(0).exponential(size=(30, 6))
    with pytest.raises(ValueError, match="structured array"):
        PanelSurvival().fit(values, values[:, :2])
