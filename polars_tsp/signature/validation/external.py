"""A fitted signature on a new cohort: how well it predicts, and which pairs replicate."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.checks import counted, listing
from polars_tsp._core.errors import InputError, OptionError, ref, warn
from polars_tsp.data.ids import names_a_person
from polars_tsp.data.measurements import Measurements
from polars_tsp.data.options import Task
from polars_tsp.signature.class_weights import balanced_weights
from polars_tsp.signature.options import CohortOptions
from polars_tsp.signature.rule import position_of
from polars_tsp.signature.samples import NewSamples, compare_genes, plain_cells
from polars_tsp.signature.validation.evaluation import Outcomes, listed, uncalled
from polars_tsp.signature.validation.result import Validation
from polars_tsp.stats.score_test import leanings
from polars_tsp.study.design import Design, refuse_pure_strata
from polars_tsp.study.design_columns import design_roles, read_design
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.repeats import group_repeats
from polars_tsp.study.target import Target, read_target

if TYPE_CHECKING:
    from polars_tsp.signature.base import Signature

_FALSE_DISCOVERIES = 0.05


def validate_on(signature: "Signature", new: NewSamples, options: CohortOptions) -> Validation:
    table, classes = new.table, signature.classes
    if options.event is not None and classes:
        raise OptionError(f"This signature predicts classes. Leave out {ref('event')}.")
    options = replace(
        options, target=options.target or signature.target, event=options.event or signature.event
    )
    target, design, kept, notes = _read_outcomes(signature, table, options)
    roles, values = [target.name, *design_roles(table, options)], new.values[kept]
    people = [
        table.get_column(column)[kept]
        for column in table.columns
        if options.groups is None and column not in roles and names_a_person(column)
    ]
    design, repeats = group_repeats(Measurements(signature.genes, values, {}), people, design)
    weights = design.weights
    if design.strata.any():
        refuse_pure_strata(design.strata, target, design.terms.strata)
        weights = balanced_weights(target.values, design) if classes else weights
        notes.append(f"The figures compare samples within the {len(design.strata_names):,} strata.")
    verdicts = signature.predict_arrays(values)
    if unusual := np.count_nonzero(verdicts.outlier_score > 1):
        notes.append(f"Unusual samples: {unusual:,} of {len(kept):,}, against 5% in training.")
    replicated = _replicate(signature, values, target, design)
    if untested := sum(row["p_value"] is None for row in replicated):
        pairs = counted(untested, "pair")
        notes.append(f"{pairs} could not be tested: a gene or class is absent.")
    described = [*new.ids(None, signature.ids, roles), *map(table.get_column, roles)]
    return Validation(
        outcomes=Outcomes.of(target, design, classes, target.values, weights),
        samples={each.name: plain_cells(each.alias("").gather(kept)) for each in described},
        predicted=[verdicts.winners.tolist()],
        scores=listed(verdicts.scores[None]),
        score_name=signature.score_name,
        replicated=replicated,
        options={
            key: value for key, value in options.as_dict().items() if not isinstance(value, pl.Expr)
        },
        notes=[*new.notes, *notes, *map(str, repeats), *uncalled(verdicts.winners)],
    )


def _read_outcomes(
    signature: "Signature", table: pl.DataFrame, options: CohortOptions
) -> tuple[Target, Design, NDArray[np.intp], list[str]]:
    """The target and design of the rows that can be judged, those rows, and notes."""
    task: Task = "classification" if signature.classes else "regression"
    target = read_target(table, str(options.target), task)
    target, design, rows, told = read_design(table, target, options)
    notes = list(map(str, told))
    if not signature.classes:
        return target, design, np.flatnonzero(rows), notes
    target = _in_own_classes(target, signature, notes)
    known = np.flatnonzero(target.values >= 0)
    return target.take(known), design.take(known), np.flatnonzero(rows)[known], notes


def _in_own_classes(target: Target, signature: "Signature", notes: list[str]) -> Target:
    """With the signature's codes, and −1 for a class that it does not know."""
    texts = tuple(map(str, signature.classes))
    own = np.array([position_of(label, texts) for label in target.classes])[target.values]
    strange = [target.classes[code] for code in np.unique(target.values[own < 0])]
    if len(set(own.tolist()) - {-1}) < 2:
        raise InputError(
            f"The signature's classes are {listing(signature.classes)}, and {target.name!r} holds "
            f"{listing(target.classes)}. Spell at least two of them as in training."
        )
    if strange:
        lost = counted(int(np.sum(own < 0)), "row")
        notes.append(
            warn(f"Left out {lost} of classes that the signature lacks: {listing(strange)}.")
        )
    return replace(target, values=own.astype(np.int32), classes=texts)


def _replicate(
    signature: "Signature", values: NDArray[np.float64], target: Target, design: Design
) -> list[dict[str, Any]]:
    from scipy.stats import false_discovery_control

    rows = list(_tests(signature, values, target, design))
    tested = [row for row in rows if row["p_value"] is not None]
    adjusted = false_discovery_control([row["p_value"] for row in tested]) if tested else []
    for row, p in zip(tested, map(float, adjusted), strict=True):
        row |= {"p_adjusted": p, "replicates": p <= _FALSE_DISCOVERIES}
    return rows


def _tests(
    signature: "Signature", values: NDArray[np.float64], target: Target, design: Design
) -> Iterator[dict[str, Any]]:
    """One-sided score tests of sign(a − b). For classes, these are Mantel and Haenszel's."""
    from scipy.special import ndtr

    classes, signs = signature.classes, compare_genes(values, signature.genes, signature.rules)[1]
    models = {
        favoured: NullModel.of(
            target.against_rest(classes.index(favoured)) if classes else target, design
        )
        for favoured in {rule.favours for rule in signature.rules}
    }
    for rule, column in zip(signature.rules, signs.T, strict=True):
        model, known = models[rule.favours], ~np.isnan(column)
        favoured = model.target.values == 1 if classes else model.fit[0][0] > 0
        sides = {"share_favoured": known & favoured, "share_others": known & ~favoured}
        shares = {n: float(np.mean(column[s] > 0)) if s.any() else None for n, s in sides.items()}
        p_value = None
        if None not in shares.values():
            projection = model.projection
            freedom = model.units.max() - projection.strata.max() - len(projection.basis)
            leaning = leanings(model, column[:, None])[0] * (-1 if rule.score < 0 else 1)
            p_value = float(ndtr(-leaning * max(freedom, 0) ** 0.5))
        yield dict(zip(("a", "b", "favours"), rule, strict=False)) | {
            "n_used": int(known.sum()),
            **shares,
            "share_tied": float(np.mean(column[known] == 0)) if known.any() else None,
            "p_value": p_value,
            "p_adjusted": None,
            "replicates": False,
        }
