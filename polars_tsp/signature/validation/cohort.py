"""A new table as a validation reads it: its outcome, its design, and the rows that count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.columns import has_selector, require_column
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import cells_of, columns_of, schema_of
from polars_tsp.data.labels import positive_position
from polars_tsp.data.matrix import FeatureMatrix
from polars_tsp.data.names import unused_name
from polars_tsp.data.options import DesignColumns
from polars_tsp.data.roles import with_roles
from polars_tsp.data.survival.times import are_missing
from polars_tsp.results.signature import Label
from polars_tsp.signature.rule import position_of
from polars_tsp.signature.validation.options import CohortOptions
from polars_tsp.stats.arrays import codes_of
from polars_tsp.stats.design import Design
from polars_tsp.study.design_columns import read_design
from polars_tsp.study.outcomes import TASKS, Classes, Outcome
from polars_tsp.study.outcomes.events import read_follow_up
from polars_tsp.study.outcomes.reading import read_target
from polars_tsp.study.permutations import refuse_pure_strata
from polars_tsp.study.related.overlap import find_overlap
from polars_tsp.study.repeats import group_repeats


@dataclass(frozen=True)
class Cohort:
    data: Dataset
    """The rows that count, with the signature's genes as their features."""
    rows: NDArray[np.intp]
    """Their positions in the table."""
    outcome: Outcome
    design: Design
    notes: tuple[Note, ...]

    @classmethod
    def read(
        cls,
        table: Dataset,
        genes: FeatureMatrix,
        task: str,
        classes: Sequence[Label],
        options: CohortOptions,
        training: Dataset | None = None,
    ) -> Self:
        """`genes` are the signature's, for all rows. Those that `training` has are left out."""
        if classes and options.event is not None:
            raise OptionError(f"This signature predicts classes. Leave out {ref('event')}.")
        notes, target = list[Note](), str(options.target)
        options = _without_lacking(table, options, notes)
        table, options, recoded = read_follow_up(table, target, options)
        table = with_measurements(with_roles(table, target, options))
        rows = np.arange(table.X.shape[0])
        if training is not None:
            seen, overlap = find_overlap(training, table)
            if seen.all():
                raise InputError(
                    f"All {len(seen):,} samples are training samples, or belong to their patients. "
                    "Validate on other samples, or cross-validate."
                )
            rows, notes = rows[~seen], notes + overlap
        data = replace(table, X=genes).take(rows)
        # An outcome of several columns starts as an amount, and the design brings the rest.
        outcome = read_target(data.obs, target, task if task in TASKS else "regression")
        outcome, design, complete, read = read_design(data, outcome, keep_lacking=True)
        rows, notes = rows[complete], [*notes, *recoded, *read]
        if classes:
            outcome = _in_own_classes(outcome, classes, options.positive, notes)
            known = np.flatnonzero(outcome.values >= 0)
            outcome, design, rows = outcome.take(known), design.take(known), rows[known]
        else:
            outcome = outcome.with_positive(options.positive)
        options.check_for(outcome)
        design, repeats = group_repeats(table.take(rows), design, outcome)
        if design.strata.any():
            refuse_pure_strata(design.strata, outcome, design.terms.strata)
        return cls(replace(table, X=genes).take(rows), rows, outcome, design, (*notes, *repeats))

    @classmethod
    def stacked(cls, cohorts: Mapping[str, Self]) -> Self:
        """Several as one, in which each is a stratum, or has strata of its own."""
        parts, first = list(cohorts.values()), next(iter(cohorts.values()))
        covariates = list(dict.fromkeys(n for c in parts for n in c.data.named("covariate")))
        column, target = unused_name("cohort", {*covariates, first.data.target}), first.data.target
        tables = [each._described(name, column) for name, each in cohorts.items()]
        genes = FeatureMatrix(first.data.names, np.vstack([c.data.X.dense() for c in parts]))
        data = Dataset(pl.concat(tables, how="diagonal_relaxed"), genes)
        data = with_roles(data, target, DesignColumns(strata=column, covariates=covariates))
        outcome = first.outcome.followed_by([each.outcome for each in parts[1:]])
        outcome, design, complete, notes = read_design(data, outcome, keep_lacking=True)
        if name := next(filter(None, (each.design.terms.groups for each in parts)), None):
            numbers = np.repeat(range(len(parts)), [len(each.rows) for each in parts])
            groups = codes_of(numbers, np.concatenate([each.design.groups for each in parts]))
            design = design.with_groups(name, groups[complete])
        notes += [
            replace(note, fact=f"{name}: {note.fact}")
            for name, each in cohorts.items()
            for note in each.notes
            if note.code == "validation.overlap"
        ]
        rows = np.flatnonzero(complete)
        return cls(data.take(rows), rows, outcome, design, tuple(notes))

    def _described(self, name: str, column: str) -> pl.DataFrame:
        """The target and covariates, and in `column` the strata, after the cohort's name."""
        strata = [f"{name}, {own}" if own else name for own in self.design.strata_names]
        table = columns_of(self.data.obs, self.data.named("target", "covariate"))
        return table.hstack([pl.Series(column, strata).gather(self.design.strata)])


def with_measurements(data: Dataset) -> Dataset:
    """A table that has its roles, with all its other numbers as features."""
    described = {*data.asked, *data.named("id", "patient")}
    numeric = [n for n, kind in data.X.schema.items() if kind.is_numeric() and n not in described]
    measured = set(numeric)
    obs = columns_of(data.obs, (name for name in data.obs.columns if name not in measured))
    roles = {name: own for name, own in data.roles.items() if name not in measured}
    return replace(data, obs=obs, X=data.X.named(numeric).numeric(), roles=roles)


def _without_lacking(table: Dataset, options: CohortOptions, notes: list[Note]) -> CohortOptions:
    """A cohort is evaluated without a covariate of which it has no value."""
    if options.covariates is None or has_selector(options.covariates):
        return options
    asked: Any = [options.covariates] if isinstance(options.covariates, str) else options.covariates
    holders = {name: each for each in (table.annotations, table.obs) for name in schema_of(each)}
    spellings, kept = {name.strip().casefold() for name in holders}, []
    for name in asked:
        if not isinstance(name, str) or name.strip().casefold() in spellings:
            require_column(holders, name, "covariates")
        if name in holders and not are_missing(cells_of(holders[name], name)).all():
            kept.append(name)
            continue
        fact = f"The table has no value of {name!r}, and was evaluated without it."
        notes.append(warning("covariates.lacking", fact))
    return replace(options, covariates=kept or None)


def _in_own_classes(
    outcome: Outcome, classes: Sequence[Label], positive: str | None, notes: list[Note]
) -> Outcome:
    """With the signature's codes, and −1 for a class that it does not know."""
    texts = tuple(map(str, classes))
    own = np.array([position_of(label, texts) for label in outcome.classes])[outcome.values]
    strange = [outcome.classes[code] for code in np.unique(outcome.values[own < 0])]
    if len(set(own.tolist()) - {-1}) < 2:
        raise InputError(
            f"The signature's classes are {listing(classes)}, and {outcome.name!r} holds "
            f"{listing(outcome.classes)}. Spell at least two of them as in training."
        )
    if strange:
        lost = counted(int(np.sum(own < 0)), "row")
        fact = f"Left out {lost} of classes that the signature lacks: {listing(strange)}."
        notes.append(warning("validation.unknown_class", fact))
    if positive is not None and (spelt := position_of(positive, texts)) >= 0:
        positive = texts[spelt]
    at = positive_position(texts, positive)
    return Classes(outcome.name, own.astype(np.int32), texts, positive=at)
