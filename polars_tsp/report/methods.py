"""The methods paragraph, which follows the options in force."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from polars_tsp._core.checks import counted
from polars_tsp.report.finding import is_per_class
from polars_tsp.report.text import in_a_row
from polars_tsp.stats.permutations import ALPHA
from polars_tsp.study.null_model import NullModel

if TYPE_CHECKING:
    from polars_tsp.screening import ScreenResult

_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")
_ADVICE = re.compile(r'`\w+`|\w="')  # It names an option, which a paper's reader has no use for.
_TIE_BREAKS = {
    "margin": "how far the mean of rank(a) − rank(b) changes with the target",
    "order": "column order",
}
_RESIDUALS = {
    "classification": "residuals of a logistic model of the class",
    "regression": "residuals of the target's normal scores in a linear model",
    "survival": "censored normal scores (Prentice, 1978) of a Cox model",
}
_ALIKE = {"classification": "fitted probability, refitting each time", "survival": "fitted risk"}
_EFFECTS = {
    "classification": "from a logistic model",
    "regression": "from a linear model",
    "survival": "from a Cox model",
}


def methods(
    result: "ScreenResult",
    signature: Iterable[str],
    versions: Mapping[str, str],
) -> str:
    software = ", ".join(f"{name} {number}" for name, number in versions.items())
    sentences = [
        *_preparation(result),
        *_search(result),
        *_test(result),
        *_relief(result),
        *signature,
        f"The random seed was {result.options['seed']}.",
        f"Software: {software}.",
    ]
    return " ".join(sentences)


def _preparation(result: "ScreenResult") -> Iterator[str]:
    options, target = result.options, result.target
    yield f"We analysed {result.n_features:,} features in {len(result.groups):,} samples."
    if target.events is not None:
        yield (
            f"The outcome was the time “{target.name}” to the event “{options['event']}”, with "
            f"{counted(int(target.events.sum()), 'event')} and {(~target.events).sum():,} censored."
        )
    for note in result.notes:
        if "Relief" not in note:
            yield from (each for each in _SENTENCES.split(note) if not _ADVICE.search(each))
    if options["scale"]:
        yield "Each feature was centred and scaled to unit standard deviation."
    if _is_binned(result):
        kind = "equal-width" if options["bins"] == "praznik" else "quantile"
        yield f"The search cut “{target.name}” into {result.groups.n_unique()} {kind} bins."


def _search(result: "ScreenResult") -> Iterator[str]:
    options, gaps = result.options, (result.summary["n_used"] < len(result.groups)).any()
    orders = ", taking the better of its two orders" if options["both_orders"] else ""
    every = f"Every pair of features ({result.n_pairs:,} in all) was scored by"
    between = f"between the within-sample comparison a ≥ b and “{options['target']}”{orders}."
    if result.adjusted:
        yield f"{every} a score test of the association {between}"
        yield from _adjusted_score(result)
    else:
        yield f"{every} the mutual information {between}"
    if gaps:
        yield "Where values were missing, " + (
            "the comparison was replaced by its mean in the stratum."
            if result.adjusted
            else "the information over the complete samples was multiplied by their share of all."
        )
    each = " for each class against the rest" if is_per_class(result) else ""
    scope = " of each list" * is_per_class(result)
    disjoint = f", each feature in one pair{scope} at most" if options["disjoint"] else ""
    fewer = f" ({result.summary.height:,} qualified)" * (result.summary.height < options["k"])
    yield (
        f"We listed the best pairs{each}, up to k = {options['k']:,}{fewer}{disjoint}, and broke "
        f"ties by {_TIE_BREAKS[options['tie_break']]}."
    )


def _adjusted_score(result: "ScreenResult") -> Iterator[str]:
    terms, task = result.design.terms, _searched_task(result)
    null = NullModel.of(result.target, result.design)
    given = [_quoted(terms.covariates)] if terms.covariates else []
    given += [f"the strata of {_quoted(terms.strata)}"] if terms.strata else []
    if null.units.max() > result.design.groups.max():
        given.append("a stratum for each group in which the target varied")
    many = task == "classification" and result.groups.n_unique() > 2 and not is_per_class(result)
    model = f"with only {' and '.join(given)}" if given else "without predictors"
    yield (
        f"The statistic was χ² = n r², where r is the {'partial ' * bool(given)}correlation of the "
        f"comparison with the {_RESIDUALS[task]} {model}"
        f"{', summed over the whitened classes' * many}; it is reported as χ²/2n."
    )
    if many and null.padding.any():
        yield "Rare classes were whitened as if they were larger, so that they weighed less."
    if terms.groups:
        yield f"The samples of each group (“{terms.groups}”) together weighed as one."


def _test(result: "ScreenResult") -> Iterator[str]:
    nperm, terms, task = result.options["nperm"], result.design.terms, _searched_task(result)
    what = "the target" if task == "classification" else "the residuals"
    within = [f"within the levels of {_quoted(terms.strata)}"] if terms.strata else []
    # Covariates that are constant within each stratum have no part in any model.
    fitted = len(NullModel.of(result.target, result.design).projection.basis) > 0
    if fitted and task in _ALIKE:
        within.append(f"within runs of about 5 samples of like {_ALIKE[task]}")
    where = f" {' and '.join(within)}" if within else ""
    yield f"The whole search was repeated for {nperm:,} permutations of {what}{where}."
    if terms.groups:
        yield "A group was permuted whole or, where its target varied, within itself."
    yield (
        f"A pair's adjusted p-value is (1 + m)/{nperm + 1:,}, where m counts the permutations "
        f"whose best pair{', of any class,' * is_per_class(result)} scored at least as high "
        "(single-step max-T). This controls the family-wise error rate when no pair is related to "
        f"the target, and all pairs with values of at most {ALPHA} were taken as significant."
    )
    plain = result.target.task == "classification" and not fitted
    source = "the Mantel–Haenszel estimate" if plain else _EFFECTS[result.target.task]
    adjusted = "" if result.design.is_plain else ", under the same design"
    which = " of the marked class" * (result.target.task == "classification")
    yield (
        f"The {result.effect_kind}{which} for a ≥ b against a < b is {source}{adjusted}; it is not "
        "corrected for the selection of the pair."
    )
    if plain:
        yield "Where it would have been 0 or infinite, half a sample was added to each cell."
    elif result.target.task != "regression":
        yield "Where it would have been 0 or infinite, it was shrunk by a ridge penalty."


def _relief(result: "ScreenResult") -> Iterator[str]:
    if result.no_relief:
        return
    options, scored = result.options, result.summary["relief"].count()
    changed = [f"{name} = {value}" for name, value in result.changed_relief_options.items()]
    settings = f"{', '.join(changed)}, otherwise " if changed else ""
    which = f"best {scored}" if 0 < scored < result.summary.height else "listed"
    yield (
        f"The {which} pairs were also scored with the Relief estimator {options['estimator']} "
        f"({settings}CORElearn's defaults){', against the uncut target' * _is_binned(result)}, as "
        "were each permutation's own pairs."
    )


def _is_binned(result: "ScreenResult") -> bool:
    return result.target.task == "regression" and result.options["bins"] is not None


def _searched_task(result: "ScreenResult") -> str:
    return "classification" if _is_binned(result) else result.target.task


def _quoted(names: Iterable[str]) -> str:
    return in_a_row(f"“{name}”" for name in names)
