import polars as pl
import pytest

from parity import live, own_table, r, table


@pytest.fixture
def without_r(monkeypatch):
    monkeypatch.setattr(r, "why_absent", lambda package, function=None: f"no {package}")


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize(
    ("gap", "tests_pass", "status"),
    [(1e-9, True, 0), (2e-9, True, 1), (float("nan"), True, 1), (0.0, False, 1)],
)
def test_a_difference_or_a_failed_test_sets_the_status(
    gap, tests_pass, status, monkeypatch, capsys
):
    row = table.Row("MIM", "praznik 13.0.0", "recorded", [0.0, gap])
    monkeypatch.setattr(table, "recorded_rows", lambda: [row])
    monkeypatch.setattr(table, "run_live_tests", lambda: tests_pass)
    monkeypatch.setattr(live, "SEEN", {})
    assert table.main([]) == status
    printed = capsys.readouterr().out
    assert "MIM       praznik 13.0.0  recorded  2" in printed
    assert ("DIFFERS" in printed) == (not gap <= 1e-9)
    assert "Not live: no CORElearn." in printed


@pytest.mark.usefixtures("without_r")
def test_an_own_table_without_r_is_no_success(tmp_path, capsys):
    path = tmp_path / "table.csv"
    pl.DataFrame({"y": list("aaabbb"), "p": [0.5, 1.5] * 3, "q": [1.5] * 6}).write_csv(path)
    assert table.main([str(path), "--target", "y"]) == 2
    assert "attrEval was not compared: no CORElearn." in capsys.readouterr().out
    assert table.main([str(path), "--target", "z"]) == 2
    assert "'z'" in capsys.readouterr().err


def test_a_wide_table_is_cut_only_where_r_needs_it():
    wide = pl.DataFrame({f"gene {i}": [0.5, 1.0, 2.0, i, 3.0, 4.0] for i in range(400)})
    prepared = own_table.prepare(wide.with_columns(y=pl.Series(list("aaabbb"))), "y", None)
    widths = {step.function: step.part.width - 1 for step in own_table.plan(prepared)}
    assert [widths[name] for name in ("miScores", "JMI", "chain", "attrEval")] == [
        400,
        400,
        150,
        30,
    ]


@pytest.mark.usefixtures("without_r")
@pytest.mark.parametrize(
    ("required", "outcome"), [("praznik,x", pytest.fail.Exception), ("x", pytest.skip.Exception)]
)
def test_an_absent_package_fails_only_if_required(required, outcome, monkeypatch):
    monkeypatch.setenv("POLARS_TSP_REQUIRE_R", required)
    with pytest.raises(outcome, match="no praznik"):
        r.require("praznik")
