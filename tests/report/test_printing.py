import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_tsp import relief
from polars_tsp.report.text import p_value, printable, shorten, width


def test_a_screen_prints_its_finding_and_pairs(found):
    opening, grid, closing = repr(found).split("\n\n")
    assert opening.replace("\n", " ") == found.finding
    header, *rows = (re.split(r"(?<=\*) | {2,}", line.strip()) for line in grid.splitlines())
    assert header == ["#", "a", "b", "favours", "in ill", "in well", "odds ratio", "mi_p_adjusted"]
    a, b, favours = found.summary.select("a", "b", "favours").row(0)
    shares = ["100%", "0%"] if favours == "ill" else ["0%", "100%"]
    assert rows[0] == ["*", "1", a, b, favours, *shares, "1,680", "0.01"]  # 20.5² / 0.5²
    assert [row[0] for row in rows] == ["*", "*", "3", "4", "5", "6"]
    assert closing.endswith("* mi_p_adjusted <= 0.05. 99 permutations, seed 1.")
    assert repr(found).isascii()


@pytest.mark.parametrize(
    ("stem", "cut"), [("x" * 30, False), ("x" * 400, True), ("基" * 200, True)]
)
def test_long_names_fit_the_line_and_keep_their_ends(table, run, stem, cut):
    frame = table(names=[f"{stem}{chr(ord('A') + at)}" for at in range(24)], classes=(stem, "b"))
    for result in (run(frame), relief.permute(frame, "y", nperm=19, seed=1)):
        lines = repr(result).splitlines()
        assert max(map(width, lines)) <= 100
        assert all(any(end in line for line in lines[3:]) for end in "ABCD")
        assert ("..." in repr(result)) == cut


def test_common_ties_are_shown_by_class(run):
    frame = pl.DataFrame({"a": [0, 1] + [0] * 18, "b": [0, 0] + [5, 0] * 9, "y": [*"xy"] * 10})
    (row,) = (line for line in repr(run(frame)).splitlines() if line[:3] == "* 1")
    assert row.split()[2:11] == ["a", "b", "y", "0%", "/", "10%", "10%", "/", "90%"]


def test_no_pairs_print_no_table(no_pairs):
    assert "favours" not in repr(no_pairs) + no_pairs._repr_html_()


def test_permute_prints_by_p_value_then_score(table):
    result = relief.permute(table(), "y", nperm=19, seed=1)
    best = sorted(result.summary.rows(named=True), key=lambda r: (r["p_value"], -r["observed"]))
    _, grid, closing = repr(result).split("\n\n")
    assert [line[2:].split()[0] for line in grid.splitlines()[1:]] == [
        row["feature"] for row in best[:20]
    ]
    assert "4 more in .summary" in closing
    assert result._repr_html_().count("<tr") == 21


def test_names_stay_text_in_a_notebook(odd_names):
    html = odd_names._repr_html_()
    assert "<script>" not in html
    assert all(text in html for text in ("&lt;script&gt;", "{{ 7*7 }}", "$x$", "tex2jax_ignore"))


@pytest.mark.parametrize(
    ("value", "shown"),
    [(1, "1.00"), (0.05, "0.05"), (0.05004, "0.05004"), (1 / 101, "0.0099"), (1e-6, "1e-06")],
)
def test_rounding_never_moves_a_p_value_across_the_threshold(value, shown):
    assert p_value(value) == shown


@given(st.text(), st.integers(5, 40))
def test_a_shortened_name_fits_on_one_line(name, most):
    short = shorten(name, most)
    assert width(short) <= most
    assert len(short.splitlines()) <= 1
    assert short == printable(name) or width(printable(name)) > most


def test_ties_are_shown_by_class_where_they_decide_what_a_pair_favours(run):
    frame = pl.DataFrame({"a": [2.5] * 7 + [1.5] * 193, "b": 2.5, "y": ["p"] * 100 + ["q"] * 100})
    result = run(frame.with_columns(pl.col("a", "b") + pl.int_range(200) / 8))
    assert result.summary["tied_p", "tied_q"].row(0) == (0.07, 0)
    assert "0% / 7%" in repr(result)
