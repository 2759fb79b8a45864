"""A fitted signature on a new cohort: how well it predicts, and which pairs replicate."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp._core.notes import Note, warning
from polars_tsp.data.columns import Columns
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.options import Task
from polars_tsp.data.roles import with_roles, with_target
from polars_tsp.signature.model_options import CohortOptions
from polars_tsp.signature.predictions import Predictor
from polars_tsp.signature.rule import position_of
from polars_tsp.signature.samples import NewSamples, compare_genes, plain_cells
from polars_tsp.signature.validation.replication import replicate
from polars_tsp.signature.validation.result import Validation, note_uncalled
from polars_tsp.stats.design import Design
from polars_tsp.stats.metrics import Scores
from polars_tsp.study.design_columns import read_design
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.outcomes import Classes, Outcome
from polars_tsp.study.outcomes.reading import read_target
from polars_tsp.study.permutations import refuse_pure_strata
from polars_tsp.study.repeats import group_repeats


def validate(
    self: Predictor,
    frame: Source,
    target: str | pl.Expr | None = None,
    *,
    event: str | None = None,
    strata: Columns = None,
    groups: str | None = None,
    covariates: Columns = None,
    layer: str | None = None,
) -> Validation:
    """How well it predicts a new cohort, and which of its pairs replicate there.

    `target` and `event` are by default named as in training. The figures are taken within
    `strata`, and a group of `groups` counts as one sample. `covariates` adjust the tests
    of the pairs.
    """
    new = NewSamples.of(frame, self.genes, layer)
    if isinstance(target, pl.Expr):
        table, target, _ = with_target(new.dataset.obs, target)
        new = replace(new, dataset=replace(new.dataset, obs=table))
    options = CohortOptions(
        target=target, event=event, strata=strata, groups=groups, covariates=covariates
    )
    return validate_on(self, new, options)


def validate_on(signature: Predictor, new: NewSamples, options: CohortOptions) -> Validation:
    classes = signature.classes
    if options.event is not None and classes:
        raise OptionError(f"This signature predicts classes. Leave out {ref('event')}.")
    options = replace(
        options, target=options.target or signature.target, event=options.event or signature.event
    )
    data = with_roles(new.dataset, str(options.target), options)
    outcome, design, kept, notes = _read_outcomes(signature, data)
    table, roles, values = data.obs, data.asked, new.values[kept]
    design, repeats = group_repeats(data.take(kept), design)
    if design.strata.any():
        refuse_pure_strata(design.strata, outcome, design.terms.strata)
        fact = f"The figures compare samples within the {len(design.strata_names):,} strata."
        notes.append(Note("validation.strata", "info", fact))
    found = signature.predict_arrays(values)
    if unusual := np.count_nonzero(found.outlier_score > 1):
        fact = f"Unusual samples: {unusual:,} of {len(kept):,}, against 5% in training."
        notes.append(Note("validation.unusual", "info", fact))
    models = {
        label: NullModel.of(
            outcome.against_rest(classes.index(label)) if isinstance(outcome, Classes) else outcome,
            design,
        )
        for label in {rule.favours for rule in signature.rules}
    }
    signs = compare_genes(values, signature.genes, signature.rules)[1]
    replicated = replicate(signature.rules, signs, [models[r.favours] for r in signature.rules])
    if untested := sum(row["p_value"] is None for row in replicated):
        fact = f"{counted(untested, 'pair')} could not be tested: a gene or class is absent."
        notes.append(Note("validation.untested", "info", fact))
    described = [*new.ids(None, signature.ids, roles), *map(table.get_column, roles)]
    return Validation(
        outcome=outcome,
        design=design,
        classes=list(classes),
        samples={each.name: plain_cells(each.alias("").gather(kept)) for each in described},
        repeats=[Scores(found.winners, found.scores, signature.score_name)],
        replicated=replicated,
        options={
            key: value for key, value in options.as_dict().items() if not isinstance(value, pl.Expr)
        },
        coded_notes=(*new.notes, *notes, *repeats, *note_uncalled(found.winners)),
    )


def _read_outcomes(
    signature: Predictor, data: Dataset
) -> tuple[Outcome, Design, NDArray[np.intp], list[Note]]:
    """The target and design of the rows that can be judged, those rows, and notes."""
    task: Task = "classification" if signature.classes else "regression"
    outcome = read_target(data.obs, data.target, task)
    outcome, design, rows, notes = read_design(data, outcome)
    if not signature.classes:
        return outcome, design, np.flatnonzero(rows), notes
    outcome = _in_own_classes(outcome, signature, notes)
    known = np.flatnonzero(outcome.values >= 0)
    return outcome.take(known), design.take(known), np.flatnonzero(rows)[known], notes


def _in_own_classes(outcome: Outcome, signature: Predictor, notes: list[Note]) -> Outcome:
    """With the signature's codes, and −1 for a class that it does not know."""
    texts = tuple(map(str, signature.classes))
    own = np.array([position_of(label, texts) for label in outcome.classes])[outcome.values]
    strange = [outcome.classes[code] for code in np.unique(outcome.values[own < 0])]
    if len(set(own.tolist()) - {-1}) < 2:
        raise InputError(
            f"The signature's classes are {listing(signature.classes)}, and {outcome.name!r} holds "
            f"{listing(outcome.classes)}. Spell at least two of them as in training."
        )
    if strange:
        lost = counted(int(np.sum(own < 0)), "row")
        notes.append(
            warning(
                "validation.unknown_class",
                f"Left out {lost} of classes that the signature lacks: {listing(strange)}.",
            )
        )
    return replace(outcome, values=own.astype(np.int32), classes=texts)
