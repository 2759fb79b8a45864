"""The signature of a prepared study, and its cross-validation."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._checks import listing
from polars_tsp._parallel import Runner
from polars_tsp.errors import InputError
from polars_tsp.signature.folds import draw_folds
from polars_tsp.signature.model import Signature
from polars_tsp.signature.options import FOLDS, FitOptions, ValidateOptions
from polars_tsp.signature.rule import Label, Rule
from polars_tsp.signature.training import Recipe, train
from polars_tsp.signature.validation import Validation
from polars_tsp.signature.voting import UNDECIDED, VOTER, Tally
from polars_tsp.study.classes import classes_of
from polars_tsp.study.prepare import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks

_LISTED_PAIRS = (
    "This holds only if the allowed pairs were chosen on other samples. Pairs that were ranked on "
    "these samples score well even in noise."
)


class NoRulesError(InputError):
    """The table is sound, but every pair scores 0."""


def why_no_signature(study: Study) -> str | None:
    """One sentence on why the study gets no signature by default, or None if it gets one."""
    if study.target.task == "regression":
        return f"A signature predicts classes, and {study.target.name!r} holds amounts."
    sizes = np.bincount(classes_of(study.target)[0])
    if sizes.min() < FOLDS:
        return (
            f"A signature needs {FOLDS} samples in each class to be cross-validated, and "
            f"{classes_of(study.target)[1][sizes.argmin()]!r} has {sizes.min()}."
        )
    return None


def fit_study(study: Study, options: FitOptions, runner: Runner) -> Signature:
    """`fit`, for a table that is already checked."""
    from polars_tsp.search.ranks import Ranks

    classes, measurements = _classes(study), study.measurements
    recipe = Recipe.of(options, measurements)
    voters = train(
        measurements.values,
        Ranks.of(study.measurements, runner),
        classes_of(study.target)[0],
        recipe,
        runner,
    )
    if not len(voters):
        raise NoRulesError(
            f"No pair's order differs between the classes of {study.target.name!r}, so there is "
            "no rule to learn. Give more features, on one scale."
        )
    training = {
        "class_sizes": np.bincount(classes_of(study.target)[0]).tolist(),
        "n_features": len(measurements.names),
        **recipe.options,
        "depth": options.depth,
        **({"seed": study.seed} if options.depth == "thin" else {}),
    }
    return Signature(
        study.target.name,
        classes,
        _named(voters, measurements.names, classes),
        tuple(study.ids),
        training,
        measurements.left_out,
    )


def validate_study(study: Study, options: ValidateOptions, runner: Runner) -> Validation:
    """`cross_validate`, for a table that is already checked."""
    from polars_tsp.search.ranks import Ranks

    folds, repeats, seed = options.folds, options.repeats, study.seed
    classes, recipe = _classes(study), Recipe.of(options, study.measurements)
    ranks = Ranks.of(study.measurements, runner)
    held_out_in = draw_folds(classes_of(study.target)[0], study.design.strata, folds, repeats, seed)
    repeats, folds = len(held_out_in), int(held_out_in.max()) + 1
    predicted, chosen = np.empty_like(held_out_in), []
    with runner.tracking("Cross-validating", repeats * folds) as advance:
        for repeat, fold in np.ndindex(repeats, folds):
            held_out = held_out_in[repeat] == fold
            voters, winners = _run_fold(study, ranks, held_out, recipe, runner.quiet())
            predicted[repeat, held_out] = winners
            chosen.append([rule[:3] for rule in _named(voters, study.measurements.names, classes)])
            advance(1)
    given = {"target": study.target.name, "strata": options.strata, "depth": options.depth}
    return Validation(
        list(classes),
        {column.name: _plain(column) for column in study.samples},
        classes_of(study.target)[0].tolist(),
        predicted.tolist(),
        held_out_in.tolist(),
        chosen,
        given | recipe.options | {"folds": folds, "repeats": repeats, "seed": seed},
        _notes(study, ", ".join(study.design.terms.strata) or None, held_out_in, predicted)
        + ([] if options.pairs is None else [_LISTED_PAIRS]),
    )


def _run_fold(
    study: Study, ranks: "Ranks", held_out: NDArray[np.bool_], recipe: Recipe, runner: Runner
) -> tuple[NDArray[np.void], NDArray[np.int64]]:
    """The rules that the other rows give, and their predictions for the rows held out."""
    values, rows = study.measurements.values, np.flatnonzero(~held_out)
    seen, labels = np.unique(classes_of(study.target)[0][rows], return_inverse=True)
    if len(seen) < 2:
        return np.empty(0, dtype=VOTER), np.full(held_out.sum(), UNDECIDED)
    voters = train(values[rows], ranks.take(rows), labels.astype(np.int16), recipe, runner)
    winners = Tally.of(values[held_out], voters, len(seen)).winners
    voters["favours"] = seen[voters["favours"]]
    return voters, np.where(winners == UNDECIDED, UNDECIDED, seen[winners])


def _notes(
    study: Study, strata: str | None, held_out_in: NDArray[np.int64], predicted: NDArray[np.int64]
) -> list[str]:
    notes = []
    if strata is not None:
        n_batches = study.design.strata.max() + 1
        notes.append(
            f"The {n_batches:,} batches of {strata!r} were held out whole."
            if n_batches > 1
            else f"{strata!r} has only one batch, so samples were held out, not batches."
        )
    unlearnt = [
        name
        for group, name in enumerate(classes_of(study.target)[1])
        if (np.ptp(held_out_in[:, classes_of(study.target)[0] == group], axis=1) == 0).any()
    ]
    if unlearnt:
        notes.append(
            f"One fold held out every sample of {listing(unlearnt)}, so its training rows could "
            "not teach that class. Those samples count as errors."
        )
    if undecided := np.count_nonzero(predicted == UNDECIDED):
        notes.append(
            f"Too few rules voted in {undecided:,} of {predicted.size:,} predictions, which count "
            "as errors."
        )
    return notes


def _classes(study: Study) -> tuple[Label, ...]:
    """The labels as the table gave them."""
    if study.target.task == "regression":
        raise InputError(
            f"{why_no_signature(study)} Choose a column of classes, or cut this one into groups."
        )
    cells = _plain(study.samples.get_column(study.target.name))
    return tuple(cells[row] for row in np.unique(classes_of(study.target)[0], return_index=True)[1])


def _named(
    voters: NDArray[np.void], names: list[str], classes: tuple[Label, ...]
) -> tuple[Rule, ...]:
    return tuple(Rule(names[a], names[b], classes[c], score) for a, b, c, score in voters.tolist())


def _plain(column: pl.Series) -> list[Any]:
    """The cells as values that JSON can hold."""
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.to_list()
    return column.cast(pl.Float64 if column.dtype.is_numeric() else pl.String).to_list()
