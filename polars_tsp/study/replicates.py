"""Replicates in a paired study, such as several sections of each patient's tumour."""

from dataclasses import replace

import numpy as np

from polars_tsp._core.checks import counted
from polars_tsp._core.notes import Note
from polars_tsp.data.vocabulary import names_a_person
from polars_tsp.stats.arrays import Mask, Reals, Strata, codes_of, sum_by, varies_within
from polars_tsp.stats.projection import Projection
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.reading import Study
from polars_tsp.study.related.profiles import Profiles, Rows
from polars_tsp.study.repeats import in_matched_sets, joined
from polars_tsp.study.subsample import random_places, some_columns, spread

_ALIKE = 0.01
_MOST_ROWS = 2000


def join_replicates(study: Study) -> Study:
    """Where a patient's samples of one class share a noise, they change places only together."""
    design, outcomes = study.design, study.outcome.codes()
    if design.is_plain:
        return study
    model = NullModel.of(study.outcome, design)
    sets, in_group = model.projection.strata, varies_within(design.groups, outcomes)
    # Other strata hold different people, such as a case and its controls.
    are_people = any(map(names_a_person, design.terms.strata))
    matched = in_group | (are_people & in_matched_sets(sets) & varies_within(sets, outcomes))
    cells = codes_of(sets, outcomes, np.where(matched, -1, np.arange(len(sets))))
    if codes_of(cells, model.units).max() == cells.max():
        return study
    rows = np.flatnonzero(matched)
    rows = rows[spread(len(rows), _MOST_ROWS)]
    profiles = Profiles.of(some_columns(study.measurements)[rows]).unshrunk.T
    if _interaction_p(profiles, sets[rows], cells[rows], model.fit[0].T[rows]) > _ALIKE:
        return study
    design = replace(design, joins_replicates=True)
    if (matched & ~in_group).any():
        design = design.with_groups(
            design.terms.groups or "replicates", joined(design.groups, cells)
        )
    kept = _equally_many(sets, cells, matched, study.seed)
    fact = (
        f"In {counted(len(np.unique(sets[matched])), 'group')}, samples with the same "
        f"{study.outcome.name!r} are alike, so they were permuted together, as replicates."
    )
    if len(kept) < len(sets):
        fact += f" To have equally many of each, {len(sets) - len(kept):,} were left out at random."
    note = Note("groups.replicates", "change", fact)
    return replace(study, design=design, notes=(*study.notes, note)).take(kept)


def _interaction_p(profiles: Reals, sets: Strata, cells: Strata, outcome: Reals) -> float:
    """An F test, over all features, of whether cells differ beyond their set and the outcome.

    Correlated features count for less, by Box's correction of the degrees of freedom.
    """
    from scipy.special import fdtrc

    sets, cells = codes_of(sets), codes_of(cells)
    additive = Projection.of(sets, np.ones(len(sets)), outcome)
    left = additive.apply(profiles)
    between = cells.max() - sets.max() - len(additive.basis)
    within, total = len(cells) - cells.max() - 1, np.sum(left**2)
    if min(between, within) < 1 or total < 1e-12:
        return 1.0
    shared, freedom = np.sum(sum_by(left, cells) ** 2 / np.bincount(cells)), between + within
    overlap = (np.sum((left.T @ left) ** 2) / total**2 - 1 / freedom) * freedom**2
    n_features = 1 / np.clip(overlap / ((freedom - 1) * (freedom + 2)), 1 / len(left), 1)
    ratio = shared / between / (max(total - shared, 1e-12) / within)
    return float(fdtrc(n_features * between, n_features * within, ratio))


def _equally_many(sets: Strata, cells: Strata, matched: Mask, seed: int) -> Rows:
    """Each cell is cut to the smallest of its set, as a larger one has a steadier mean."""
    smallest = np.full(sets.max() + 1, len(sets))
    np.minimum.at(smallest, sets, np.bincount(cells)[cells])
    places = random_places(cells, np.random.default_rng(seed % 2**32))
    return np.flatnonzero(~matched | (places < smallest[sets]))
