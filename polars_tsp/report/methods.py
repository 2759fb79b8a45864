"""The methods paragraph, which follows the options in force."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING

import polars_tsp
from polars_tsp._checks import counted
from polars_tsp._permutations import ALPHA

if TYPE_CHECKING:
    from polars_tsp.screening import ScreenResult
    from polars_tsp.signature import Signature, Validation

_TIE_BREAKS = {
    "margin": "how far the mean of rank(a) − rank(b) differs between the groups",
    "order": "column order",
}


def installed_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("polars", "numpy", "numba")}
    return {"polars_tsp": polars_tsp.__version__, "python": platform.python_version(), **libraries}


def methods(
    result: "ScreenResult",
    signature: "Signature | None",
    validation: "Validation | None",
    versions: Mapping[str, str],
) -> str:
    software = ", ".join(f"{name} {number}" for name, number in versions.items())
    sentences = [
        *_preparation(result),
        *_search(result),
        *_test(result),
        _relief(result),
        *([_signature(signature)] if signature else []),
        *([_validation(validation)] if validation else []),
        f"The random seed was {result.options['seed']}.",
        f"Software: {software}.",
    ]
    return " ".join(sentences)


def _preparation(result: "ScreenResult") -> Iterator[str]:
    options = result.options
    yield f"We analysed {result.n_features:,} features in {len(result.groups):,} samples."
    if options["depth"] == "thin":
        yield "Each sample's counts were thinned at random to the smallest total count."
    if options["scale"]:
        yield "Each feature was centred and scaled to unit standard deviation."
    if options["task"] == "regression":
        merged = result.groups.n_unique()
        yield (
            f"For the search, “{options['target']}” was cut into {options['bins']} quantile bins"
            + (f", which equal values reduced to {merged}." if merged < options["bins"] else ".")
        )


def _search(result: "ScreenResult") -> Iterator[str]:
    options = result.options
    orders = ", taking the better of its two orders" if options["both_orders"] else ""
    yield (
        f"Every pair of features ({result.n_pairs:,} in all) was scored by the mutual information "
        f"between the within-sample comparison a ≥ b and “{options['target']}”{orders}."
    )
    if (result.summary["n_used"] < len(result.groups)).any():
        yield (
            "Where values were missing, the information over the complete samples was multiplied "
            "by their share of all samples."
        )
    disjoint = ", each feature in one pair at most" if options["disjoint"] else ""
    fewer = f" ({result.summary.height:,} qualified)" * (result.summary.height < options["k"])
    yield (
        f"We kept the best pairs, up to k = {options['k']:,}{fewer}{disjoint}, and broke ties by "
        f"{_TIE_BREAKS[options['tie_break']]}."
    )


def _test(result: "ScreenResult") -> Iterator[str]:
    nperm, strata = result.options["nperm"], result.options["strata"]
    within = "" if strata is None else f" within the levels of “{strata}”"
    yield f"The whole search was repeated for {nperm:,} permutations of the target{within}."
    yield (
        f"A pair's adjusted p-value is (1 + m)/{nperm + 1:,}, where m counts the permutations "
        "whose best pair had at least its information. This controls the family-wise error rate "
        f"when no pair is related to the target, and values of at most {ALPHA} were taken as "
        "significant."
    )


def _relief(result: "ScreenResult") -> str:
    options = result.options
    changed = [f"{name} = {value}" for name, value in result.changed_relief_options.items()]
    settings = f"{', '.join(changed)}, otherwise " if changed else ""
    uncut = ", against the uncut target" if options["task"] == "regression" else ""
    return (
        f"The kept pairs were also scored with the Relief estimator {options['estimator']} "
        f"({settings}CORElearn's defaults){uncut}, as were each permutation's own pairs."
    )


def _signature(signature: "Signature") -> str:
    against = ", each class against the rest," if len(signature.classes) > 2 else ""
    return (
        f"A k-top-scoring-pairs classifier of {counted(len(signature.rules), 'rule')} was "
        f"fitted{against} in a search of its own."
    )


def _validation(validation: "Validation") -> str:
    options = validation.options
    repeats = f", repeated {options['repeats']:,} times" if options["repeats"] > 1 else ""
    sentence = (
        f"The classifier's balanced accuracy was estimated by {options['folds']}-fold "
        f"cross-validation (seed {options['seed']}{repeats}), with the whole fit, the search for "
        "pairs included, redone in every fold."
    )
    return " ".join([sentence, *validation.notes])
