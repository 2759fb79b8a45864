from dataclasses import replace

import polars as pl
import pytest

from polars_tsp._core.notes import Note
from polars_tsp.report.finding import headline


def test_says_how_many_were_searched_and_hold_up_in_all(table, run, found):
    everything = run(table(), k=276, disjoint=False)
    total = everything.significant.height
    assert total > found.significant.height == 2
    assert headline(found) == headline(everything) == f"{total} pairs hold up"
    assert found.finding.startswith("276 pairs of 24 features were searched in 40 samples.")
    assert found.finding.endswith("; 2 of them are listed.")
    assert "listed" not in everything.finding


def test_names_the_design_and_what_a_default_changed(survival):
    assert "in 80 samples with 60 events, within site, adjusted for age. " in survival.finding
    changed = replace(survival, coded_notes=(Note("depth", "change", "Counts were thinned."),))
    assert changed.finding.endswith(" Counts were thinned.")
    assert repr(changed).count("thinned") == 1


def test_noise_is_called_noise(noise):
    assert headline(noise) == "No pair holds up"
    assert "None holds up" in noise.finding
    assert "margin" not in noise.finding


@pytest.mark.parametrize(
    ("nperm", "expected"),
    [(18, "Too few permutations to tell"), (19, "2 pairs hold up")],
)
def test_nineteen_permutations_are_the_fewest_that_decide(table, run, nperm, expected):
    result = run(table(columns=4).with_columns(pl.col("g2", "g3") + 50), k=2, nperm=nperm)
    assert headline(result) == expected
    assert ("raise nperm" in result.finding) == result.significant.is_empty()


def test_a_design_that_cannot_reach_significance_says_so(table, run):
    result = run(table(rows=6))
    assert headline(result) == "Too few samples to tell"
    assert "only 20 arrangements" in result.finding
    assert "the smallest possible p-value is 0.10" in result.finding


def test_no_pairs(no_pairs):
    assert no_pairs.finding == (
        "1 pair of 2 features was searched in 8 samples, and none holds any information about "
        "the target."
    )


def test_one_pair_is_singular(table, run):
    result = run(table().select(pl.col("g0", "g1", "y")))
    assert headline(result) == "1 pair holds up"


def test_a_pair_that_marks_two_classes_is_not_called_two_pairs(table, run):
    frame = table(rows=90, classes=("u", "v", "w")).select("g0", "g1", "y")
    result = run(frame, per_class=True)
    assert result.n_pairs < result.n_significant
    assert headline(result) == f"{result.n_significant} class markers hold up"
    assert "listed" not in result.finding
