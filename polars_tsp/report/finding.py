"""What a result shows, in plain words."""

import math
from typing import TYPE_CHECKING

from polars_tsp._checks import counted
from polars_tsp._permutations import ALPHA
from polars_tsp.report.text import p_value

if TYPE_CHECKING:
    from polars_tsp.relief import PermuteResult
    from polars_tsp.screening import ScreenResult

FEWEST_PERMUTATIONS = math.ceil(1 / ALPHA) - 1


def can_hold_up(nperm: int) -> bool:
    return nperm >= FEWEST_PERMUTATIONS


def headline(result: "ScreenResult") -> str:
    held, listed = result.significant.height, result.summary.height
    if listed and not can_hold_up(result.options["nperm"]):
        return "Too few permutations to tell"
    if held == 0:
        return "No pair holds up"
    if held == listed:
        return "The listed pair holds up" if held == 1 else f"All {held:,} listed pairs hold up"
    return f"{held:,} of the {listed:,} listed pairs {_hold(held)} up"


def finding(result: "ScreenResult") -> str:
    searched = (
        f"{counted(result.n_pairs, 'pair')} of {result.n_features:,} features "
        f"{'was' if result.n_pairs == 1 else 'were'} searched in {len(result.groups):,} samples"
    )
    if result.summary.is_empty():
        return f"{searched}, and none holds any information about the target."
    if not can_hold_up(nperm := result.options["nperm"]):
        return f"{searched}. {_too_few_permutations(nperm)}"
    return f"{searched}. {_nothing(result) if result.significant.is_empty() else _found(result)}"


def caution(result: "ScreenResult") -> str:
    """What to bear in mind at a picture of the chosen pairs, unless some hold up."""
    if not can_hold_up(result.options["nperm"]):
        return "These pairs were picked for looking good, and chance has not been ruled out."
    if result.significant.is_empty():
        return (
            "Do not read a discovery into the pictures: the best pairs of a search look like this "
            "by chance alone."
        )
    return ""


def verdict(holds: bool, nperm: int) -> str:
    """On one pair."""
    return "holds up" if holds else "could be chance" if can_hold_up(nperm) else "undecided"


def relief_finding(result: "PermuteResult") -> str:
    if not can_hold_up(nperm := result.options["nperm"]):
        return _too_few_permutations(nperm)
    passed = int((result.summary["p_adjusted"] <= ALPHA).sum())
    return (
        f"{passed:,} of {counted(result.summary.height, 'feature')} "
        f"{'has' if passed == 1 else 'have'} an adjusted p-value of at most {ALPHA}."
    )


def _too_few_permutations(nperm: int) -> str:
    return (
        f"With {nperm} permutations no adjusted p-value can reach {ALPHA}, so this run cannot tell "
        f"a finding from chance: raise nperm to {FEWEST_PERMUTATIONS} at least, or better 999."
    )


def _nothing(result: "ScreenResult") -> str:
    best = p_value(result.summary["mi_p_adjusted"][0])
    perfect = " Even a perfect split is no rarity with so few samples."
    return (
        "None holds up: with the target shuffled, the same search too often finds a pair as good "
        f"(the best adjusted p-value is {best}, above {ALPHA}).{perfect * _splits_all(result)}"
    )


def _splits_all(result: "ScreenResult") -> bool:
    """Whether the best pair holds all the information that there is about the target."""
    return math.isclose(result.summary["mi"][0], result.groups.unique_counts().entropy() or 0)


def _found(result: "ScreenResult") -> str:
    held, listed = result.significant.height, result.summary.height
    test = f"after allowing for the search (adjusted p-value at most {ALPHA})"
    if held < listed:
        return f"Of the {listed:,} listed, {held:,} {_hold(held)} up {test}."
    which = "The one listed holds" if held == 1 else f"All {held:,} listed hold"
    possible = result.n_features // 2 if result.options["disjoint"] else result.n_pairs
    more = ", and more may: raise k to see them" if listed == result.options["k"] < possible else ""
    return f"{which} up {test}{more}."


def _hold(count: int) -> str:
    return "holds" if count == 1 else "hold"
