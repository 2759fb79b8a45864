import polars as pl
import pytest

from polars_tsp.report.finding import headline


def test_says_how_many_were_searched_and_hold_up(found):
    assert headline(found) == "2 of the 6 listed pairs hold up"
    assert found.finding.startswith("276 pairs of 24 features were searched in 40 samples.")
    assert "Of the 6 listed, 2 hold up" in found.finding
    assert "more may" not in found.finding


def test_more_may_hold_up_only_if_k_cut_the_list(table, run):
    assert "All 2 listed hold up" in (cut := run(table(), k=2).finding)
    assert "more may" in cut
    assert "All 2 listed hold up" in (whole := run(table(columns=4), k=2).finding)
    assert "more may" not in whole


def test_noise_is_called_noise(noise):
    assert headline(noise) == "No pair holds up"
    assert "None holds up" in noise.finding
    assert "perfect" not in noise.finding


@pytest.mark.parametrize(
    ("nperm", "expected"),
    [(18, "Too few permutations to tell"), (19, "All 2 listed pairs hold up")],
)
def test_nineteen_permutations_are_the_fewest_that_decide(table, run, nperm, expected):
    result = run(table(), k=2, nperm=nperm)
    assert headline(result) == expected
    assert ("raise nperm" in result.finding) == result.significant.is_empty()


def test_a_perfect_split_of_few_samples_is_explained(table, run):
    assert "Even a perfect split" in run(table(rows=6)).finding


def test_no_pairs(no_pairs):
    assert no_pairs.finding == (
        "1 pair of 2 features was searched in 8 samples, and none holds any information about "
        "the target."
    )


def test_one_pair_is_singular(table, run):
    result = run(table().select(pl.col("g0", "g1", "y")))
    assert headline(result) == "The listed pair holds up"
