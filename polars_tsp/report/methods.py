"""The methods paragraph, which follows the options in force."""

from collections.abc import Iterable, Iterator, Mapping

from polars_tsp.report.text import in_a_row
from polars_tsp.results import (
    ALPHA,
    ScreenRecord,
)

_TIE_BREAKS = {
    "margin": "how far the mean of rank(a) − rank(b) changes with the target",
    "order": "column order",
}


def methods(
    result: ScreenRecord,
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


def _preparation(result: ScreenRecord) -> Iterator[str]:
    options = result.options
    yield f"We analysed {result.n_features:,} features in {len(result.groups):,} samples."
    yield from filter(None, [result.wording.definition])
    yield from (note.fact for note in result.coded_notes if not note.code.startswith("relief."))
    if options["scale"]:
        yield "Each feature was centred and scaled to unit standard deviation."
    if result.method.binned:
        kind = "equal-width" if options["bins"] == "praznik" else "quantile"
        yield f"The search cut “{options['target']}” into {result.groups.n_unique()} {kind} bins."


def _search(result: ScreenRecord) -> Iterator[str]:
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
    each = " for each class against the rest" if result.method.per_class else ""
    scope = " of each list" * result.method.per_class
    disjoint = f", each feature in one pair{scope} at most" if options["disjoint"] else ""
    fewer = f" ({result.summary.height:,} qualified)" * (result.summary.height < options["k"])
    yield (
        f"We listed the best pairs{each}, up to k = {options['k']:,}{fewer}{disjoint}, and broke "
        f"ties by {_TIE_BREAKS[options['tie_break']]}."
    )


def _adjusted_score(result: ScreenRecord) -> Iterator[str]:
    terms, method = result.design.terms, result.method
    given = [_quoted(terms.covariates)] if terms.covariates else []
    given += [f"the strata of {_quoted(terms.strata)}"] if terms.strata else []
    if method.mixed_groups:
        given.append("a stratum for each group in which the target varied")
    model = f"with only {' and '.join(given)}" if given else "without predictors"
    yield (
        f"The statistic was χ² = n r², where r is the {'partial ' * bool(given)}correlation of the "
        f"comparison with the {method.wording.residuals} {model}"
        f"{', summed over the whitened classes' * method.several_components}; it is reported as "
        "χ²/2n."
    )
    if method.padded:
        yield "Rare classes were whitened as if they were larger, so that they weighed less."
    if terms.groups:
        yield f"The samples of each group (“{terms.groups}”) together weighed as one."


def _test(result: ScreenRecord) -> Iterator[str]:
    nperm, terms, wording = result.n_permutations, result.design.terms, result.method.wording
    within = [f"within the levels of {_quoted(terms.strata)}"] if terms.strata else []
    if result.method.covariates and wording.matched_on:
        within.append(f"within runs of about 5 samples of like {wording.matched_on}")
    where = f" {' and '.join(within)}" if within else ""
    count = (
        f"all {nperm:,} other arrangements"
        if result.method.exhaustive
        else f"{nperm:,} permutations"
    )
    yield f"The whole search was repeated for {count} of {wording.permuted}{where}."
    ties = ", with ties broken in the same way" * (result.options["tie_break"] == "margin")
    if terms.groups:
        yield "A group was permuted whole or, where its target varied, within itself."
    yield (
        f"A pair's adjusted p-value is (1 + m)/{nperm + 1:,}, where m counts the permutations "
        f"whose best pair{', of any class,' * result.method.per_class} scored at least as high"
        f"{ties} (single-step max-T). This controls the family-wise error rate when no pair is "
        f"related to the target, and all pairs with values of at most {ALPHA} were taken as "
        "significant."
    )
    yield (
        "The false discovery rate at a pair is the mean number of pairs as good under permutation, "
        "estimated from a random sample of pairs, over the real number; it was made monotone from "
        "the best pair down, and bounded by the adjusted p-values. Each gene's own rank within its "
        "sample was tested by a score test, with max-T over the genes under the same permutations, "
        "and again without the strongest such genes in the ranking. "
        "A pair was taken to add to its genes if, in a regression of the residuals on the normal "
        "scores of both, the slopes had opposite signs and the larger p-value passed Bonferroni's "
        "correction for all pairs."
    )
    if result.forests:
        yield "Effects were also estimated in each stratum, and their heterogeneity given as I²."
    wording, adjusted = result.wording, "" if result.design.is_plain else ", under the same design"
    if (method := result.method).matched and wording.effect == "odds ratio":
        adjusted = ", conditional on each matched set"
    robust = ", with a variance that is robust to the groups," * method.clustered
    yield (
        f"The {wording.effect}{wording.effect_subject} for a ≥ b against a < b is "
        f"{wording.effect_source}{adjusted}. Neither it nor its 95% Wald interval{robust} is "
        "corrected for the selection of the pair."
    )
    if wording.effect_guard:
        logistic = wording.effect == "odds ratio" and (method.matched or method.covariates)
        profiled = ", and the interval is from the profile likelihood" * logistic
        yield f"Where it would have been 0 or infinite, {wording.effect_guard}{profiled}."


def _relief(result: ScreenRecord) -> Iterator[str]:
    if result.no_relief:
        return
    options, scored = result.options, result.summary["relief"].count()
    changed = [f"{name} = {value}" for name, value in result.changed_relief_options.items()]
    settings = f"{', '.join(changed)}, otherwise " if changed else ""
    uncut = ", against the uncut target" * result.method.binned
    which = f"best {scored}" if 0 < scored < result.summary.height else "listed"
    yield (
        f"The {which} pairs were also scored with the Relief estimator {options['estimator']} "
        f"({settings}CORElearn's defaults){uncut}, as "
        "were each permutation's own pairs."
    )


def _quoted(names: Iterable[str]) -> str:
    return in_a_row(f"“{name}”" for name in names)
