"""What a result shows, in plain words."""

import math

from polars_tsp._core.checks import counted
from polars_tsp.report.text import in_a_row, p_value, shorten
from polars_tsp.results import (
    ALPHA,
    PermuteRecord,
    ScreenRecord,
)

FEWEST_PERMUTATIONS = math.ceil(1 / ALPHA) - 1

_NAMED_MARKERS = 3


def headline(result: ScreenRecord) -> str:
    if result.summary.height and not result.can_hold_up:
        return f"Too few {'samples' if _lacks_samples(result) else 'permutations'} to tell"
    return _held(result) if result.n_significant else "No pair holds up"


def finding(result: ScreenRecord) -> str:
    """What was searched, what holds up, and what a default changed."""
    if result.summary.is_empty():
        outcome = ", and none holds any information about the target."
    elif _lacks_samples(result):
        outcome = f". {_too_few_samples(result)}"
    elif not result.can_hold_up:
        outcome = f". {_too_few_permutations(result.n_permutations)}"
    else:
        outcome = f". {_found(result) if result.n_significant else _nothing(result)}"
    return " ".join([_searched(result) + outcome, *result.changes])


def _searched(result: ScreenRecord) -> str:
    terms = result.design.terms
    parts = [
        f"{counted(result.n_pairs, 'pair')} of {result.n_features:,} features "
        f"{'was' if result.n_pairs == 1 else 'were'} searched in {len(result.groups):,} samples",
        f" from {counted(int(result.design.groups.max()) + 1, 'group')}" if terms.groups else "",
        result.wording.size,
        f", within {in_a_row(terms.strata)}" if terms.strata else "",
        f", adjusted for {in_a_row(terms.covariates)}" if terms.covariates else "",
    ]
    return "".join(parts)


def markers_found(result: ScreenRecord) -> str:
    """Which genes carry the signal."""
    if not (count := result.markers.height):
        return "No gene holds up by itself."
    best = in_a_row(shorten(name, 40, "...") for name in result.markers["gene"][:_NAMED_MARKERS])
    held = "holds up by itself" if count == 1 else "hold up by themselves"
    return f"{counted(count, 'gene')} {held}{', led by' if count > _NAMED_MARKERS else ':'} {best}."


def pairs_adding(result: ScreenRecord) -> str:
    """Which pairs say more than their genes."""
    count = int((result.summary["pair_adds_p"] <= ALPHA).sum())
    if not count:
        return "No listed pair is shown to say more than the better of its genes."
    return (
        f"{counted(count, 'listed pair')} {'says' if count == 1 else 'say'} more than either gene."
    )


def further_notes(result: ScreenRecord) -> list[str]:
    """The notes that the finding does not hold."""
    return [str(note) for note in result.coded_notes if note.level != "change"]


def caution(result: ScreenRecord) -> str:
    """What to bear in mind at a picture of the chosen pairs, unless some hold up."""
    if not result.can_hold_up:
        return "These pairs were picked for looking good, and chance has not been ruled out."
    if result.significant.is_empty():
        return (
            "Do not read a discovery into the pictures: the best pairs of a search look like this "
            "by chance alone."
        )
    return ""


def verdict(holds: bool, result: ScreenRecord) -> str:
    """On one pair."""
    return "holds up" if holds else "could be chance" if result.can_hold_up else "undecided"


def relief_finding(result: PermuteRecord) -> str:
    if (nperm := result.options["nperm"]) < FEWEST_PERMUTATIONS:
        return _too_few_permutations(nperm)
    passed = int((result.summary["p_adjusted"] <= ALPHA).sum())
    return (
        f"{passed:,} of {counted(result.summary.height, 'feature')} "
        f"{'has' if passed == 1 else 'have'} an adjusted p-value of at most {ALPHA}."
    )


def _lacks_samples(result: ScreenRecord) -> bool:
    enough = result.method.exhaustive or result.n_permutations >= FEWEST_PERMUTATIONS
    return enough and not result.can_hold_up


def _too_few_samples(result: ScreenRecord) -> str:
    count = f"only {result.n_permutations + 1:,}" if result.method.exhaustive else "so few"
    more = "groups" if result.design.terms.groups else "samples"
    return (
        f"The design allows {count} arrangements of the target, so the smallest possible p-value "
        f"is {p_value(result.method.smallest_p)}, and no pair can reach {ALPHA}. The best pairs "
        f"are listed, but it takes more {more} to tell them from chance."
    )


def _too_few_permutations(nperm: int) -> str:
    return (
        f"With {nperm} permutations no adjusted p-value can reach {ALPHA}, so this run cannot tell "
        f"a finding from chance: raise nperm to {FEWEST_PERMUTATIONS} at least, or better 999."
    )


def _nothing(result: ScreenRecord) -> str:
    best = p_value(min(result.summary["mi_p_adjusted"]))
    tied = " With so few samples the best score is no rarity, and its margin is too narrow."
    return (
        "None holds up: with the target shuffled, the same search too often finds a pair as good "
        f"(the best adjusted p-value is {best}, above {ALPHA}).{tied * result.margin_decides}"
    )


def _found(result: ScreenRecord) -> str:
    total, listed = result.n_significant, result.significant.height
    shown = (
        "" if listed >= total else f"; {listed:,} of them {'is' if listed == 1 else 'are'} listed"
    )
    each = " A class marker is a pair with one class that it sets apart." * result.method.per_class
    allowing = f"after allowing for the search (adjusted p-value at most {ALPHA})"
    margin = " Shuffled targets reach the same score, but by narrower margins."
    return f"{_held(result)} {allowing}{shown}.{margin * result.margin_decides}{each}"


def count_held(result: ScreenRecord) -> str:
    """One pair can hold up for several classes, and so outnumber the pairs that there are."""
    return counted(result.n_significant, "class marker" if result.method.per_class else "pair")


def _held(result: ScreenRecord) -> str:
    return f"{count_held(result)} {'holds' if result.n_significant == 1 else 'hold'} up"
