"""The last step of a screen: Relief on each labeling's own pairs, and the p-values."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._permutations import less_rounding, p_values
from polars_tsp.errors import warn
from polars_tsp.pairs.scaling import standardize
from polars_tsp.relief.batch import score_tables
from polars_tsp.relief.options import resolve_settings
from polars_tsp.screening.labelings import Labelings
from polars_tsp.screening.options import ScreenOptions, SearchOptions
from polars_tsp.screening.pair_names import name_pairs, refuse_shared_labels
from polars_tsp.screening.result import FEWEST_PAIRS_FOR_RELIEF, ScreenResult
from polars_tsp.screening.stages import RankedStudy
from polars_tsp.study.classes import classes_of
from polars_tsp.study.prepare import Study


def conclude(ranked: RankedStudy, options: ScreenOptions, picked: NDArray[np.void]) -> ScreenResult:
    """`picked` holds the pairs of each distinct labeling in turn, best first."""
    from polars_tsp.search.driver import margins

    study, runner, sep = ranked.study, options.runner, options.sep
    labelings, settings = Labelings.draw(study, options), resolve_settings(options, study.target)
    labels, label_names = classes_of(study.target, options.bins)
    bounds = np.searchsorted(picked["labeling"], np.arange(len(labelings.distinct) + 1))
    pairs = [picked[bounds[which] : bounds[which + 1]] for which in labelings.which]
    real, names = pairs[0], study.measurements.names
    named = name_pairs(names, real, sep)
    refuse_shared_labels(named["pair"], study.samples.columns)

    def flags_of(labeling: int) -> NDArray[np.int8]:
        return ranked.ranks.compare(pairs[labeling]["a"], pairs[labeling]["b"])

    outcomes, n_classes = study.target.values[labelings.orders], len(study.target.classes)
    relief = score_tables(flags_of, outcomes, n_classes, settings, labelings.stream, runner)
    flags, information = flags_of(0), [chosen["score"] for chosen in pairs]
    summary = named.with_columns(
        favours=pl.Series(label_names).gather(_favoured(flags, labels)),
        n_used=np.count_nonzero(flags >= 0, axis=0),
        mi=information[0].copy(),
        margin=margins(ranked.ranks, labels, real, options, runner),
        mi_p_adjusted=p_values(information[0], _largest(information[1:])),
        **_relief_statistics(relief[0], relief[1:]),
    )
    notes = list(study.notes)
    if len(real) < FEWEST_PAIRS_FOR_RELIEF:
        notes.append(_few_pairs(len(real)))
        warn(notes[-1])
    in_force: dict[str, object] = {"target": study.target.name, "task": study.target.task}
    in_force |= {"strata": options.strata, "scale": options.scale, "depth": options.depth}
    in_force |= options.part(SearchOptions, seed=labelings.seed).as_dict()
    return ScreenResult(
        summary=summary.fill_nan(None),
        permutations=_permutations(names, pairs[1:], relief[1:], sep),
        options=in_force | settings.as_options(),
        features=study.samples.hstack(_as_columns(flags, named["pair"])),
        values=_values(study, real, options.scale),
        groups=pl.Series("group", label_names, pl.Enum(label_names))[labels],
        n_features=len(names),
        left_out=study.measurements.left_out,
        notes=notes,
    )


def _favoured(flags: NDArray[np.int8], labels: NDArray[np.int16]) -> NDArray[np.intp]:
    """For each pair, the class in which a ≥ b is most frequent; the first of equals."""
    shares = [
        np.sum(rows == 1, axis=0) / np.maximum(np.sum(rows >= 0, axis=0), 1)
        for rows in (flags[labels == label] for label in range(labels.max() + 1))
    ]
    return np.asarray(np.argmax(shares, axis=0))


def _largest(scores: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    return np.array([np.fmax.reduce(each, initial=-np.inf) for each in scores])


def _relief_statistics(
    observed: NDArray[np.float64], permuted: list[NDArray[np.float64]]
) -> dict[str, NDArray[np.float64]]:
    pooled = np.concatenate(permuted)
    pooled = pooled[~np.isnan(pooled)]
    varies = pooled.size > 1 and pooled.min() < less_rounding(pooled.max())
    return {
        "relief": observed,
        "standardized": (observed - pooled.mean()) / pooled.std(ddof=1)
        if varies
        else np.full_like(observed, np.nan),
        "p_value": p_values(observed, pooled),
        "p_adjusted": p_values(observed, _largest(permuted)),
    }


def _few_pairs(count: int) -> str:
    if count == 0:
        return "No pair holds any information about the target, so Relief has no pairs to score."
    return (
        f"Relief means little on fewer than {FEWEST_PAIRS_FOR_RELIEF} pairs, and has only {count} "
        "here, as it skips rows that look alike. Judge by mi_p_adjusted."
    )


def _permutations(
    names: list[str], pairs: list[NDArray[np.void]], relief: list[NDArray[np.float64]], sep: str
) -> pl.DataFrame:
    every_pair = np.concatenate(pairs)
    numbers = np.repeat(np.arange(1, len(pairs) + 1), [len(chosen) for chosen in pairs])
    return (
        name_pairs(names, every_pair, sep)
        .insert_column(0, pl.Series("permutation", numbers))
        .with_columns(mi=every_pair["score"].copy(), relief=np.concatenate(relief))
        .fill_nan(None)
    )


def _as_columns(flags: NDArray[np.int8], labels: pl.Series) -> list[pl.Series]:
    return [
        pl.Series(label, column == 1).set(pl.Series(column < 0), None)
        for label, column in zip(labels, flags.T, strict=True)
    ]


def _values(study: Study, pairs: NDArray[np.void], scale: bool) -> pl.DataFrame:
    """The features of the pairs, as they were compared."""
    columns = np.union1d(pairs["a"], pairs["b"])
    values = study.measurements.columns(columns)
    compared = standardize(values) if scale else values
    names = [study.measurements.names[column] for column in columns]
    return pl.DataFrame(dict(zip(names, compared.T, strict=True)), nan_to_null=True)
