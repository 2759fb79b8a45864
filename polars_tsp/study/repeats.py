"""Samples that are not independent: one entered or measured twice, or several from one patient."""

from dataclasses import replace
from functools import reduce

import numpy as np

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import ref
from polars_tsp._core.notes import Note
from polars_tsp.data.dataset import Dataset
from polars_tsp.stats.arrays import Mask, Strata, codes_of
from polars_tsp.stats.design import Design, DesignTerms
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.reading import Study
from polars_tsp.study.related.batches import note_batch
from polars_tsp.study.related.copies import (
    alike_with_one_record,
    alike_without_ids,
    identical_rows,
    near_copies,
)
from polars_tsp.study.related.levels import Levels, id_stems, other_columns
from polars_tsp.study.related.profiles import Profiles, Rows
from polars_tsp.study.related.subjects import (
    Samples,
    by_cohort,
    could_be_ids,
    holds_subjects,
    names_several_people,
)
from polars_tsp.study.subsample import some_columns

_NEAR_COPIES = "near copies"
_FEW = 0.1
_MANY_MATCHED, _LARGEST_MATCHED = 6, 8


def group_repeats(data: Dataset, design: Design, outcome: Outcome) -> tuple[Design, list[Note]]:
    """The design of these rows with its groups joined by the repeats, and a note on each kind."""
    categories, outcomes = codes_of(outcome.categories()[0]), codes_of(outcome.codes())
    views, columns = Profiles.views_of(some_columns(data.X)), other_columns(data)
    samples = Samples(profiles := views[0], design, categories, outcomes)
    copies, notes = _copies(views, design, outcome), list[Note]()
    candidates = [] if data.named("group") else [*columns, *id_stems(data, outcomes.max() + 1)]
    for view in views:
        judge = replace(samples, profiles=view, design=design)
        design, found = _group_by_columns(data, candidates, judge, copies)
        notes += found
        grouped = {*data.named("patient"), design.terms.groups}
        candidates = [each for each in candidates if each.name not in grouped]
    if notes and copies.max() + 1 < len(copies):
        copies = _copies(views, design, outcome)
    for name, kind, codes in [
        ("identical samples", "have identical values", identical_rows(data.X)),
        (_NEAR_COPIES, "are far more like each other than like any other", copies),
    ]:
        design, found = _with_groups(design, name, kind, codes)
        notes += found
    samples = replace(samples, design=design, profiles=replace(profiles, vectors=profiles.unshrunk))
    unused = [each for each in columns if not _are_within(each.codes, design.groups)]
    return design, [*notes, *(note for each in unused for note in note_batch(each, samples))]


def without_few_copies(study: Study) -> Study:
    """With one of each set of near copies, if they are few and are all that the design holds.

    Classes then keep the exact information as their score, which finds more than the adjusted one.
    """
    design, n_rows = study.design, len(study.design.groups)
    only_copies = design.terms == DesignTerms(groups=_NEAR_COPIES)
    if not only_copies or study.outcome.is_adjusted(Design.plain(n_rows)):
        return study
    rows = np.unique(codes_of(design.groups, study.outcome.values), return_index=True)[1]
    if n_rows - design.groups.max() - 1 > _FEW * n_rows:
        return study
    notes = tuple(note for note in study.notes if note.code != "groups.found")
    return replace(_only(replace(study, notes=notes), rows), design=Design.plain(len(rows)))


def without_matched_copies(study: Study) -> Study:
    """With one of each set of near copies that lie within one of many matched sets.

    There the target is permuted sample by sample, which would part a sample from its copy.
    """
    strata = NullModel.of(study.outcome, study.design).projection.strata
    cells = codes_of(strata, study.outcome.codes())
    repeated = in_matched_sets(strata) & (np.bincount(cells)[cells] > 1)
    if not repeated.any():
        return study
    cells = codes_of(cells, np.where(repeated, -1, np.arange(len(cells))))
    views = Profiles.views_of(some_columns(study.measurements))
    copies = reduce(joined, (near_copies(view, inside=cells) for view in views))
    return _only(study, np.sort(np.unique(copies, return_index=True)[1]))


def in_matched_sets(strata: Strata) -> Mask:
    """The rows of small strata, if there are many of those."""
    small = np.bincount(strata) <= _LARGEST_MATCHED
    return np.asarray(small[strata] & (small.sum() >= _MANY_MATCHED))


def _only(study: Study, rows: Rows) -> Study:
    """With a note on the copies that are left out."""
    if not len(copies := np.setdiff1d(np.arange(len(study.outcome.values)), rows)):
        return study
    names = study.dataset.obs[study.ids[0]].gather(copies) if study.ids else ()
    fact = (
        f"Left out {counted(len(copies), 'sample')} with nearly the same values as an earlier "
        f"one{f': {listing(names)}' if study.ids else ''}."
    )
    note = Note("rows.near_copies", "change", fact)
    return replace(study.take(rows), notes=(*study.notes, note))


def _group_by_columns(
    data: Dataset, columns: list[Levels], samples: Samples, copies: Strata
) -> tuple[Design, list[Note]]:
    design, notes, people = samples.design, list[Note](), data.named("patient")
    cohorts = [*columns, *(Levels.of(data.obs, name) for name in data.named("covariate"))]
    # The finest first, as a patient's samples also share their sex and their hospital.
    for given in sorted(columns, key=lambda each: (each.name not in people, -each.count)):
        is_named = given.name in people and names_several_people(given)
        if not (is_named or could_be_ids(given, samples)):
            continue
        column, restarts = by_cohort(given, samples, cohorts, is_named=is_named)
        kind, advice = f"share a value of {column.name!r}", ""
        if not is_named:
            # A column that cuts across the groups would chain them all together.
            crosses = 2 * joined(design.groups, column.codes).max() < column.count - 1
            if crosses or not holds_subjects(column, samples, design.groups, copies):
                continue
            kind += " and are alike"
            advice = f"If they are independent, name {column.source!r} in {ref('exclude')}."
        design, grouped = _with_groups(design, column.name, kind, column.codes, advice)
        codes = alike_without_ids(samples.profiles, column.codes, column.present, samples.outcomes)
        kind = f"share a value of {column.name!r}, or lack one and are as alike,"
        design, widened = _with_groups(design, column.name, kind, codes, advice)
        notes += [*restarts, *(widened or grouped)]
    return design, notes


def _with_groups(
    design: Design, name: str, kind: str, codes: Strata, advice: str = ""
) -> tuple[Design, list[Note]]:
    if _are_within(codes, design.groups):
        return design, []
    sizes = np.bincount(codes)
    fact = (
        f"{sizes[sizes > 1].sum():,} samples that {kind} were taken as "
        f"{counted(int((sizes > 1).sum()), 'group')}, not as independent samples."
    )
    grouped = design.with_groups(design.terms.groups or name, joined(design.groups, codes))
    return grouped, [Note("groups.found", "change", fact, advice)]


def _copies(views: list[Profiles], design: Design, outcome: Outcome) -> Strata:
    found = [near_copies(view, design.groups) for view in views]
    if (records := _records(design, outcome)) is not None:
        found += [alike_with_one_record(view, records) for view in views]
    return _unexplained(codes_of(reduce(joined, found)), design, outcome)


def _records(design: Design, outcome: Outcome) -> Strata | None:
    """A code for rows that agree in the target and the design, if those mostly tell rows apart.

    A dose that was given to several animals, or a class within a batch, is rightly shared.
    """
    columns = [codes_of(each) for each in (outcome.codes(), *design.covariates.round(9).T)]
    if all(2 * np.sum(np.bincount(each) == 1) <= each.max() for each in columns):
        return None
    return codes_of(design.strata, *columns)


def _unexplained(copies: Strata, design: Design, outcome: Outcome) -> Strata:
    """Without sets that are rightly alike: a whole stratum, or the replicates of a class."""

    def sizes(codes: Strata) -> Rows:
        return np.bincount(codes)[codes]

    shared = sizes(codes_of(copies, design.strata))
    explained = (shared == sizes(copies)) & (shared == sizes(design.strata))
    shared = sizes(codes_of(copies, classes := codes_of(outcome.labels())))
    explained |= (shared == sizes(copies)) & (2 * shared > sizes(classes))
    return codes_of(copies, np.where(explained, np.arange(len(copies)), -1))


def _are_within(codes: Strata, groups: Strata) -> bool:
    """Whether rows that share a code always share a group."""
    return bool(codes_of(codes, groups).max() == codes.max())


def joined(groups: Strata, codes: Strata) -> Strata:
    """The groups, merged wherever rows of one code are in different ones."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size, first = groups.max() + 1, np.unique(codes, return_index=True)[1][codes]
    links = coo_array((np.ones(len(groups)), (groups, groups[first])), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], dtype=np.int32)
