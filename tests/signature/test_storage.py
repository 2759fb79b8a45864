import json
import math
import pickle
import re
from pathlib import Path

import polars as pl
import pytest

from polars_tsp import InputError, OptionError, signature
from tests.signature.tables import GENES, TARGETS, outcomes, planted

# Saved signatures must keep opening: never regenerate these files.
VERSION_1 = Path(__file__).with_name("version_1.json")
VERSION_2 = Path(__file__).with_name("version_2.json")
VERSION_3 = Path(__file__).with_name("version_3.json")
SAVED = json.loads(VERSION_1.read_text())
RULE = SAVED["rules"][0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "signature.json"


def test_version_1_opens_and_predicts(golub):
    loaded = signature.load(VERSION_1)
    assert loaded.rules[0][:3] == ("M27891_at", "L47738_at", "AML")
    assert loaded.predict(golub)["sample", "prediction"].rows() == golub["sample", "class"].rows()


def test_version_1_keeps_its_ties_but_calls_nothing_without_evidence(path):
    loaded = signature.load(VERSION_1)
    new = pl.DataFrame(
        [(2, 1, 1, 1, 0, 0), (2, 1, 1, 2, 0, None), (0,) * 6], loaded.genes, orient="row"
    )
    assert loaded.predict(new)["prediction", "n_voted"].rows() == [
        ("ALL", 3),
        ("ALL", 2),
        (None, 3),
    ]
    assert (loaded.ids, loaded.training) == (("sample",), SAVED["training"])
    loaded.save(path)
    assert signature.load(path) == loaded


def test_version_2_opens_and_predicts():
    new = pl.DataFrame({"p": [3, 1], "q": [1, 3], "r": [2, 2]})
    predicted = signature.load(VERSION_2).predict(new)
    assert predicted["prediction", "unusual"].rows() == [("ill", False), ("well", True)]
    assert predicted["probability_ill"][0] == pytest.approx(1 / (1 + math.exp(-3)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "forest"}, "'model'"),
        ({"task": "survival"}, "'classes'"),
        ({"intercepts": [0.0]}, "one number a class"),
        ({"radius": 0}, "above 0"),
        ({"panel": []}, "two or more"),
        ({"panel": [{"gene": "p"}]}, "'panel', entry 1, needs exactly"),
    ],
)
def test_damage_to_a_panel_is_named(path, change, message):
    path.write_text(json.dumps(json.loads(VERSION_2.read_text()) | change))
    with pytest.raises(InputError, match=f"damaged: .*{message}"):
        signature.load(path)


def test_version_3_opens_and_predicts():
    new = pl.DataFrame({"p": [3, 1], "q": [1, 3], "r": [2, 2], "s": [1, None]})
    predicted = signature.load(VERSION_3).predict(new, times=[1, 4])
    assert predicted["prediction", "risk_group"].rows() == [(0.75, "high"), (-0.5, "low")]
    assert predicted["survival_4"][0] == pytest.approx(0.5 ** math.exp(0.75))
    assert predicted["survival_1"][1] == pytest.approx(0.81 ** (math.exp(-0.5) / 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cutoff": "0"}, "'cutoff'"),
        ({"cutoff": float("nan")}, "'cutoff'"),
        ({"positive": "ill"}, "'positive'"),
        ({"units": "cycles"}, "'units'"),
        ({"layer": "counts", "use_raw": True}, "'layer'"),
        ({"baseline": [{"time": 1, "survival": 1.5}]}, "falling survival"),
        ({"level": [0, 0]}, "one number a class"),
        ({"weighted_pairs": []}, "'weighted_pairs' lacks"),
    ],
)
def test_damage_to_version_3_is_named(path, change, message):
    path.write_text(json.dumps(json.loads(VERSION_3.read_text()) | change))
    with pytest.raises(InputError, match=f"damaged: .*{message}"):
        signature.load(path)


def test_version_2_says_what_it_did_not_store(path):
    table = outcomes()
    fitted = signature.fit(table, **TARGETS["survival"], k=3)
    fitted.save(path)
    keys, data = json.loads(VERSION_2.read_text()), json.loads(path.read_text())
    path.write_text(json.dumps({key: data[key] for key in keys} | {"format_version": 2}))
    older = signature.load(path)
    assert older.predict(table).equals(fitted.predict(table).drop("risk_group"))
    assert older.cutoff is None
    with pytest.raises(InputError, match=r"no baseline survival.*format 1 or 2"):
        older.predict(table, times=1)
    with pytest.raises(InputError, match=r"no training level.*format 1 or 2"):
        older.recalibrate(table)


def test_how_the_outcome_was_read_is_stored(path):
    table = outcomes().with_columns(status=pl.col("died") + 1, alive=~pl.col("died"))
    for options, stored in [
        ({"event": "status", "event_value": 2}, ("status", None, ("2",))),
        ({"censored": "alive"}, ("alive", "alive", ())),
    ]:
        signature.fit(table, "days", GENES, k=2, **options).save(path)
        loaded = signature.load(path)
        assert (loaded.event, loaded.censored, loaded.event_value) == stored
        assert loaded.validate(table).concordance > 0.7
    signature.fit(planted(), "class", k=2, positive="c0").save(path)
    assert signature.load(path).positive == "c0"


@pytest.mark.parametrize("name", ["x.csv", "x.TSV", "x.xlsx", "x.R", "x.csv.gz"])
def test_json_is_not_saved_under_a_tables_name(tmp_path, name):
    with pytest.raises(OptionError, match="`export`"):
        signature.load(VERSION_1).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", ["panel", "pairs", "votes"])
def test_a_pickle_names_no_private_module(model):
    fitted = signature.fit(planted().with_columns(flat=1.5), "class", model=model, k=2)
    pickled = pickle.dumps(fitted)
    restored = pickle.loads(pickled)
    assert (restored, restored.left_out) == (fitted, fitted.left_out)
    assert re.findall(rb"polars_tsp\.[a-z_.]+", pickled) == [b"polars_tsp.signature"]


@pytest.mark.parametrize("model", ["panel", "pairs", "votes"])
def test_saving_loses_nothing(path, model):
    fitted = signature.fit(planted(3).rename({"g0": 'β "0"\n'}), "class", model=model)
    fitted.save(path)
    assert signature.load(str(path)) == fitted
    assert "β" in path.read_text(encoding="utf-8")


def test_a_file_saved_again_by_an_editor_opens(path):
    path.write_text(VERSION_1.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert signature.load(path) == signature.load(VERSION_1)


def test_a_failed_save_keeps_the_earlier_file(path, monkeypatch):
    def fill_disk(file, content):
        file.write_text("{")
        raise OSError(28, "No space left on device")

    path.write_text("earlier")
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(InputError, match="No space left"):
        signature.load(VERSION_1).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n", b"\x80\x04\x95", b"[]", b"{}", b"[" * 10**5, VERSION_1.read_bytes()[:-9]],
    ids=["empty", "table", "pickle", "list", "foreign", "nested", "cut short"],
)
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a signature"):
        signature.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4, "rules": None}, "format version 4.*Upgrade"),
        ({"format_version": "1"}, "damaged: 'format_version'"),
        ({"target": None}, "damaged: 'target'"),
        ({"classes": ["AML"]}, "damaged: 'classes'"),
        ({"classes": ["AML", "AML"]}, "damaged: 'classes'"),
        ({"classes": ["AML", 1]}, "damaged: 'classes'"),
        ({"classes": [[], []]}, "damaged: 'classes'"),
        ({"ids": [1]}, "damaged: 'ids'"),
        ({"rules": []}, "damaged: it has no rules"),
        ({"rules": [RULE, "a > b"]}, "damaged: 'rules', entry 2"),
        ({"rules": [RULE | {"favours": "CML"}]}, "damaged: rule 1"),
        ({"rules": [RULE | {"a": RULE["b"]}]}, "damaged: rule 1"),
        ({"rules": [RULE | {"score": float("nan")}]}, "damaged: 'rules', entry 1, 'score'"),
        ({"rules": [{"a": "p", "b": "q"}]}, "damaged: 'rules', entry 1"),
    ],
)
def test_damage_is_named(path, change, message):
    path.write_text(json.dumps(SAVED | change))
    with pytest.raises(InputError, match=message):
        signature.load(path)


def test_a_path_that_is_no_file_is_refused(path):
    for wrong in (path, path.parent):
        with pytest.raises(InputError, match="Cannot read the signature"):
            signature.load(wrong)


def test_a_cross_validation_of_the_first_release_opens_whole():
    data = json.loads(Path(__file__).with_name("validation_1.json").read_text())
    result = signature.Validation.from_data(data)
    assert (result.accuracy, result.balanced_accuracy) == pytest.approx((31 / 48, 0.624125874))
    assert result.confusion.rows() == [("ALL", 23, 3, 0), ("AML", 14, 8, 0)]
    assert result.recurrence.row(0) == ("AFFX-HUMTFRR/M11507_3_at", "AB000468_at", "AML", 3, 0.5)
    assert result.predictions.row(3) == ("s18", "ALL", 1, 3, "ALL")
    assert (result.auc, result.options) == (None, data["options"])
    assert "in 2 × 3-fold cross-validation of 24 samples" in str(result)
