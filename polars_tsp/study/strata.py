"""Strata that lack something: a second value of the target, or any value of a covariate."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import ref
from polars_tsp._core.notes import Note
from polars_tsp.data.frames import level_codes
from polars_tsp.data.vocabulary import is_id_name, names_a_person
from polars_tsp.data.words import text_as_numbers
from polars_tsp.stats.arrays import Mask, codes_of, varies_within
from polars_tsp.stats.design import Design
from polars_tsp.study.outcomes import Outcome

_MANY_PATIENTS = 8
_LEAST_BATCH = 5
_LEAST_MATCHED = 5


def partly_paired(columns: Mapping[str, pl.Series], outcome: Outcome) -> str | None:
    """The strata column, if any, that names patients of whom some have one value of the target.

    As groups, those are compared with each other, and the rest still with themselves.
    """
    outcomes = outcome.codes()
    for name, column in columns.items():
        text = column.cast(pl.String)
        sizes = np.bincount(codes := level_codes(text))
        if len(sizes) < _MANY_PATIENTS or np.median(sizes) >= _LEAST_BATCH:
            continue
        if (mixed := varies_within(codes, outcomes)).all() or not mixed.any():
            continue
        # Numbers may be ages, which are no patients unless each repeat is of another class.
        matched = codes_of(codes, outcome.labels()).max() + 1 == len(codes)
        if (
            text_as_numbers(text).has_nulls()
            or names_a_person(name)
            or is_id_name(name)
            or (matched and np.count_nonzero(sizes > 1) >= _LEAST_MATCHED)
        ):
            return name
    return None


def note_partly_paired(name: str, design: Design, outcome: Outcome) -> Note:
    alone = ~varies_within(design.groups, outcome.codes())
    use = (
        "were compared with each other, and the rest within"
        if np.ptp(outcome.codes()[alone])
        else "all have the same one, so only the rest could be compared"
    )
    fact = (
        f"The strata of {name!r} were taken as groups: the {len(set(design.groups[alone])):,} with "
        f"one value of {outcome.name!r} {use}."
    )
    return Note("strata.pooled", "change", fact)


def note_pure_strata(design: Design, outcome: Outcome) -> list[Note]:
    """Where all strata are so, there is a refusal instead."""
    idle = ~varies_within(design.strata, outcome.codes())
    if idle.all() or not idle.any():
        return []
    names = [design.strata_names[code] for code in np.unique(design.strata[idle])]
    fact = (
        f"{counted(int(idle.sum()), 'sample')} could not be compared, for lying in a stratum with "
        f"one value of {outcome.name!r}: {listing(names)}."
    )
    advice = f"If the strata are patients, give them as {ref('groups')}."
    return [Note("strata.one_value", "warning", fact, advice)]


def lacking_cohorts(strata: list[pl.Series], empty: Mask) -> tuple[Mask, str]:
    """The rows of the cohorts in which a covariate is `empty` throughout, and their names."""
    if not strata or empty.all():
        return np.zeros_like(empty), ""
    texts = [column.cast(pl.String).fill_null("") for column in strata]
    codes = codes_of(*map(level_codes, texts))
    lacking = empty & ~varies_within(codes, empty) & (np.bincount(codes)[codes] >= _LEAST_BATCH)
    rows = zip(*(text.filter(lacking) for text in texts), strict=True)
    return lacking, listing(dict.fromkeys(map(", ".join, rows))) if lacking.any() else ""
