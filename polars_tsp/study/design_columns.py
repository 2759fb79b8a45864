"""From the columns that the options name to a design."""

from dataclasses import replace

import numpy as np
import polars as pl

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.frames import cells_of, is_scalar, level_codes
from polars_tsp.data.labels import refuse_lookalike_labels
from polars_tsp.data.words import as_labels, check_numeric, text_as_numbers
from polars_tsp.stats.arrays import Mask, Reals, Strata, codes_of, varies_within
from polars_tsp.stats.design import Design
from polars_tsp.stats.splines import indicators
from polars_tsp.study.covariates import SAMPLES_A_LEVEL, add_covariates
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.events import with_events
from polars_tsp.study.permutations import refuse_pure_strata
from polars_tsp.study.strata import (
    lacking_cohorts,
    note_partly_paired,
    note_pure_strata,
    partly_paired,
)

_NEARLY_ALL = 2 / 3
_MOST_LEVELS = 100
_MOST_NUMBERED_LEVELS = 8
_MOST_CODED_LEVELS = 10  # Stages 1, 2, 3 and 3a are labels, and no mistyped numbers.


def read_design(
    data: Dataset, outcome: Outcome, *, keep_lacking: bool = False
) -> tuple[Outcome, Design, Mask, list[Note]]:
    """The target and design of the rows that have all their values, those rows, and notes.

    With `keep_lacking`, a cohort that has no value of a covariate is analysed without it.
    """
    rows, notes = outcome.present, []
    if not rows.all():
        fact = f"{np.sum(~rows):,} rows without {outcome.name!r} were left out."
        notes.append(Note("rows.no_target", "warning", fact))
    columns = {name: _with_nulls(data.obs, name) for name in data.asked if name != data.target}
    for name, column in columns.items():
        empty, advice = column.is_null().to_numpy(), ""
        strata_columns = [columns[each] for each in data.named("stratum")]
        if name in data.named("covariate") and empty.any():
            absent, cohorts = lacking_cohorts(strata_columns, empty)
            if cohorts and keep_lacking:
                fact = f"{cohorts} had no value of {name!r}, and so could not be adjusted for it."
                notes.append(warning("covariates.lacking", fact))
                empty = empty & ~absent
            elif cohorts:
                advice = (
                    f"All of {cohorts} is lost. To keep it, take {name!r} out of "
                    f"{ref('covariates')}; or use it to validate the signature."
                )
        if lacking := int(np.sum(rows & empty)):
            fact = f"Left out {counted(lacking, 'row')} without {name!r}."
            notes.append(warning("rows.incomplete", fact, advice))
            rows = rows & ~empty
            _require_variety(outcome, rows, name)
    columns = {name: column.filter(pl.Series(rows)) for name, column in columns.items()}
    outcome, design = outcome.take(np.flatnonzero(rows)), Design.plain(int(rows.sum()))
    for name in data.named("event"):
        outcome = with_events(outcome, columns[name], name)
    strata = {name: columns[name] for name in data.named("stratum")}
    for name in data.named("group"):
        design = design.with_groups(name, _levels(columns[name], name))
    if patients := partly_paired(strata, outcome):
        codes = _levels(strata[patients], patients)
        if not varies_within(design.groups, codes).any():
            design = design.with_groups(patients, codes)
            notes.append(note_partly_paired(patients, design, outcome))
            del strata[patients]
    if strata:
        codes, names = _strata(strata)
        terms = design.terms._replace(strata=(*strata,))
        design = replace(design, strata=codes, strata_names=names, terms=terms)
        notes += note_pure_strata(design, outcome)
    if covariates := {n: _covariate(columns[n], n, notes) for n in data.named("covariate")}:
        features = data.X.take(np.flatnonzero(rows))
        design, curves = add_covariates(design, covariates, outcome, features)
        notes += curves
    return outcome, design, rows, notes


def read_strata(data: Dataset, outcome: Outcome) -> Strata:
    """The stratum of every row, for a test that shuffles the target within strata."""
    columns = {name: _with_nulls(data.obs, name) for name in data.named("stratum")}
    if not columns:
        return np.zeros(data.obs.height, np.int32)
    for name, column in columns.items():
        if column.has_nulls():
            raise InputError(
                f"The strata column {name!r} is empty in row {column.is_null().arg_true()[0] + 1}. "
                "Give each row a stratum, or drop the row."
            )
    codes = _strata(columns)[0]
    refuse_pure_strata(
        codes[outcome.present], outcome.take(np.flatnonzero(outcome.present)), columns
    )
    return codes


def _with_nulls(table: pl.DataFrame, name: str) -> pl.Series:
    """Numbers as doubles, and all else as text. NaN and the words for missing are null."""
    column = cells_of(table, name)
    if not is_scalar(column.dtype):
        raise InputError(f"Column {name!r} has type {column.dtype}. Cast it to text or a number.")
    if column.dtype.is_integer() or isinstance(column.dtype, pl.Enum):
        return column
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    labels = as_labels(column.cast(pl.String))
    return labels.cast(pl.Categorical) if column.dtype == pl.Categorical else labels


def _require_variety(outcome: Outcome, rows: Mask, name: str) -> None:
    if len(np.unique(outcome.values[rows])) < 2:
        raise InputError(
            f"The {counted(int(rows.sum()), 'row')} with {name!r} cannot tell values of "
            f"{outcome.name!r} apart. Fill in {name!r}, or leave it out of the design."
        )


def _levels(column: pl.Series, name: str) -> Strata:
    text = column.cast(pl.String)
    if not (column.dtype.is_numeric() or isinstance(column.dtype, pl.Enum)):
        refuse_lookalike_labels(text.unique(maintain_order=True), name)
    return level_codes(text)


def _strata(columns: dict[str, pl.Series]) -> tuple[Strata, list[str]]:
    texts = [column.cast(pl.String) for column in columns.values()]
    for name, text in zip(columns, texts, strict=True):
        if text.n_unique() > _NEARLY_ALL * text.len() and not text_as_numbers(text).has_nulls():
            raise InputError(
                f"The strata column {name!r} has {text.n_unique():,} different numbers in "
                f"{text.len():,} rows, which leaves few samples to compare within a stratum. Name "
                f"a measurement in {ref('covariates')}, or patients in {ref('groups')}."
            )
    codes = codes_of(*(_levels(column, name) for name, column in columns.items()))
    first = np.unique(codes, return_index=True)[1]
    return codes, [", ".join(row) for row in zip(*(text[first] for text in texts), strict=True)]


def _covariate(column: pl.Series, name: str, notes: list[Note]) -> Reals:
    """An amount, or rows × indicators. NaN is for a cohort that lacks it."""
    if column.has_nulls():
        known = _covariate(column.drop_nulls(), name, notes)
        values = np.full((len(column), *known.shape[1:]), np.nan)
        values[column.is_not_null().to_numpy()] = known
        return values
    if column.dtype.is_numeric():
        if not np.isfinite(values := column.cast(pl.Float64).to_numpy()).all():
            raise InputError(f"The covariate {name!r} is infinite in a row. Fix or drop that row.")
        count = column.n_unique()
        if not 2 < count <= min(_MOST_NUMBERED_LEVELS, len(values) / SAMPLES_A_LEVEL):
            return values
        fact = f"The covariate {name!r} has only {count} values, which were taken as categories."
        notes.append(warning("covariates.categories", fact, level="change"))
        return indicators(codes_of(values))
    if column.dtype == pl.String and column.n_unique() > _MOST_CODED_LEVELS:
        check_numeric(column, name, "Fix the cell, or empty it.")
    levels = _levels(column, name)
    if levels.max() >= min(_MOST_LEVELS, len(levels) / 2):
        raise InputError(
            f"The covariate {name!r} has {levels.max() + 1:,} categories in {len(levels):,} rows, "
            f"such as {listing(column[:2])}. Name batches in {ref('strata')}, and patients in "
            f"{ref('groups')}."
        )
    return indicators(levels)
