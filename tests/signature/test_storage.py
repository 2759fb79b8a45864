import json
from pathlib import Path

import pytest

from polars_tsp import InputError, signature
from tests.signature.tables import planted

# Saved signatures must keep opening: never regenerate this file.
VERSION_1 = Path(__file__).with_name("version_1.json")
SAVED = json.loads(VERSION_1.read_text())
RULE = SAVED["rules"][0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "signature.json"


def test_version_1_opens_and_predicts(golub):
    loaded = signature.load(VERSION_1)
    assert loaded.rules[0][:3] == ("M27891_at", "L47738_at", "AML")
    assert loaded.predict(golub)["sample", "prediction"].rows() == golub["sample", "class"].rows()


def test_saving_loses_nothing(path):
    fitted = signature.fit(planted(3).rename({"g0": 'β "0"\n'}), "class")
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
        ({"format_version": 2, "rules": None}, "format version 2.*Upgrade"),
        ({"format_version": "1"}, "damaged: 'format_version'"),
        ({"target": None}, "damaged: 'target'"),
        ({"classes": ["AML"]}, "damaged: 'classes'"),
        ({"classes": ["AML", "AML"]}, "damaged: 'classes'"),
        ({"classes": ["AML", 1]}, "damaged: 'classes'"),
        ({"classes": [[], []]}, "damaged: 'classes'"),
        ({"ids": [1]}, "damaged: 'ids'"),
        ({"rules": []}, "damaged: it has no rules"),
        ({"rules": [RULE, "a > b"]}, "damaged: rule 2"),
        ({"rules": [RULE | {"favours": "CML"}]}, "damaged: rule 1"),
        ({"rules": [RULE | {"a": RULE["b"]}]}, "damaged: rule 1"),
        ({"rules": [RULE | {"score": float("nan")}]}, "damaged: rule 1"),
        ({"rules": [{"a": "p", "b": "q"}]}, "damaged: rule 1"),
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
