"""The last stage of a screen: from each labeling's pairs to the p-values and the result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.blas import serial_blas
from polars_tsp._core.notes import Note, warning
from polars_tsp._core.options import declared
from polars_tsp._core.parallel import Runner
from polars_tsp.data.options import EventColumns
from polars_tsp.pairs.options import Scaling
from polars_tsp.pairs.scaling import standardize
from polars_tsp.relief.batch import for_batch
from polars_tsp.relief.options import resolve_settings
from polars_tsp.relief.tuning import Tuning
from polars_tsp.results.screen import FEWEST_PAIRS_FOR_RELIEF, MOST_DRAWN, ScreenMethod
from polars_tsp.screening.binning import searched_outcome
from polars_tsp.screening.effects import EffectModel, forests
from polars_tsp.screening.genes import GeneTally, gene_table
from polars_tsp.screening.labelings import Labelings
from polars_tsp.screening.options import ScreenOptions, SearchOptions
from polars_tsp.screening.pair_names import name_pairs, refuse_shared_labels
from polars_tsp.screening.perfect_splits import align_perfect_splits
from polars_tsp.screening.relief import few_pairs, relief_scores, relief_statistics, why_no_relief
from polars_tsp.screening.result import ScreenResult
from polars_tsp.screening.significant import SignificantPairs
from polars_tsp.screening.stages import RankedStudy
from polars_tsp.screening.summary import describe_pairs, summary_table
from polars_tsp.search.top_k import TopK
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.curves import Chart
from polars_tsp.stats.max_t import MaxT, keys_of
from polars_tsp.stats.permutations import ALPHA
from polars_tsp.study.arrangements import smallest_p_value
from polars_tsp.study.label_free import LabelFreeFilters
from polars_tsp.study.null_model import NullModel
from polars_tsp.study.reading import Study

if TYPE_CHECKING:
    from polars_tsp.search.ranks import Ranks


@serial_blas
def build_result(
    ranked: RankedStudy, options: ScreenOptions, picked: NDArray[np.void]
) -> ScreenResult:
    """`picked` holds the pairs of each distinct labeling in turn, best first."""
    study, ranks, runner, sep = ranked.study, ranked.ranks, options.runner, options.sep
    labelings, outcome = Labelings.draw(study, options), searched_outcome(study.outcome, options)
    names, by_contrast = study.measurements.names, labelings.split(picked)
    real = _listed([pairs[0] for pairs in by_contrast])
    permuted = [_joined(each) for each in zip(*by_contrast, strict=True)][1:]
    best = [keys_of(pairs[0]).max(initial=0) for pairs in by_contrast]
    searched = NullModel.of(outcome, study.design)
    test = align_perfect_splits(MaxT.of(permuted), searched, labelings.orders, best[0])
    named, adjusted = name_pairs(names, real, sep), test.p_values(keys_of(real))
    columns = named.with_row_index().unique(["a", "b"], keep="first", maintain_order=True)
    refuse_shared_labels(columns["pair"], study.samples.columns)

    notes, in_force = list(study.notes), _in_force(study, options, labelings.seed)
    relief = [np.empty(0)] * (1 + len(permuted))
    if (no_relief := why_no_relief(study, options)) is None:
        settings = for_batch(resolve_settings(options, study.outcome), ranks.n_rows)
        relief = relief_scores(ranks, study.outcome, labelings, [real, *permuted], settings, runner)
        in_force |= settings.as_options()
        if len(real) < FEWEST_PAIRS_FOR_RELIEF:
            notes.append(warning("relief.few_pairs", few_pairs(len(real))))
    elif options.relief:
        notes.append(Note("relief.left_out", "info", no_relief))
    significant = SignificantPairs(
        ranks, names, outcome, labelings.contrasts, study.design, options.part(TopK),
        null := labelings.null_counts(ranks, test, options, runner), best, sep,
    )  # fmt: skip
    tally, bins = GeneTally(len(names)), null.bins(keys_of(real))
    counts = significant.count(int(bins.min(initial=significant.lowest_holding)), runner, tally.add)
    effects = EffectModel(NullModel.of(study.outcome, study.design), study.design)
    described, by_stratum = describe_pairs(
        effects, outcome, ranks, real, named["pair"], by_class=len(best) > 1
    )
    tests = {
        "mi": real["score"].copy(),
        "margin": _margins(ranks, labelings, real, options),
        "mi_p_adjusted": adjusted,
        **{
            name: _padded(values, len(real))
            for name, values in relief_statistics(relief[0], relief[1:]).items()
        },
        "holds_up": adjusted <= ALPHA,
    }
    summary = summary_table(named, tests, described, null.rates(counts)[bins])
    once, (codes, classes) = real[columns["index"].to_numpy()], outcome.categories()
    flags = ranks.compare(once["a"], once["b"])
    method, sides = _method(effects, searched, labelings), _sides(ranked, real)
    wording = study.outcome.worded(covariates=method.covariates or method.matched)
    return ScreenResult(
        summary=summary,
        by_stratum=by_stratum,
        permutations=_permutations(names, permuted, relief[1:], sep),
        test=test,
        options=in_force,
        features=study.samples.hstack(_as_columns(flags, columns["pair"])),
        values=_values(study, real, options.scale),
        groups=pl.Series("group", classes, pl.Enum(classes))[codes],
        genes=gene_table(names, ranks, searched, labelings, tally, runner),
        order=study.outcome.order(study.design),
        sides=sides,
        forests=forests(summary, by_stratum, wording),
        wording=wording,
        method=method,
        changed_relief_options={
            each.name: in_force[each.name]
            for each in declared(Tuning)
            if in_force.get(each.name, each.default) != each.default
        },
        design=study.design,
        adjusted=labelings.adjusted,
        no_relief=no_relief,
        left_out=study.left_out,
        coded_notes=tuple(notes),
        significant_pairs=significant,
    )


def _joined(parts: Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    """As `np.concatenate`, which takes long over the fields of a thousand record arrays."""
    return np.frombuffer(b"".join(part.tobytes() for part in parts), parts[0].dtype)


def _listed(lists: list[NDArray[np.void]]) -> NDArray[np.void]:
    """Each contrast's best pair, then each one's second, and so on. `labeling` is the contrast."""
    listed, places = np.concatenate(lists), np.concatenate([np.arange(len(each)) for each in lists])
    listed["labeling"] = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    return listed[np.lexsort((-listed["margin"], -listed["score"], places))]


def _margins(ranks: "Ranks", labelings: Labelings, pairs: NDArray[np.void], top_k: TopK) -> Reals:
    from polars_tsp.search.driver import margins

    found = np.empty(len(pairs))
    for number, contrast in enumerate(labelings.contrasts):
        own = pairs[rows := pairs["labeling"] == number]
        own["labeling"], classes = 0, NullModel.of(contrast, labelings.design).margin_classes
        found[rows] = margins(ranks, classes, own, top_k, Runner())
    return found


def _method(effects: EffectModel, model: NullModel, labelings: Labelings) -> ScreenMethod:
    searched, adjustment, per_class = (
        model.outcome,
        effects.adjustment,
        len(labelings.contrasts) > 1,
    )
    several = len(searched.contrasts()) > 1 and not per_class
    return ScreenMethod(
        wording=searched.wording,
        binned=searched is not effects.model.outcome,
        per_class=per_class,
        covariates=len(model.projection.basis) > 0,
        mixed_groups=bool(model.units.max() > effects.design.groups.max()),
        several_components=several,
        padded=several and bool(model.padding.any()),
        matched=adjustment.is_matched,
        clustered=adjustment.clusters is not None,
        exhaustive=labelings.exhaustive,
        smallest_p=smallest_p_value(model, labelings.orders),
    )


def _sides(ranked: RankedStudy, pairs: NDArray[np.void]) -> tuple[Chart, ...]:
    study, signs = (
        ranked.study,
        ranked.ranks.signs(pairs["a"][:MOST_DRAWN], pairs["b"][:MOST_DRAWN]),
    )
    charts = (study.outcome.compare({"a ≥ b": each >= 0, "a < b": each < 0}) for each in signs)
    return tuple(filter(None, charts))


def _in_force(study: Study, options: ScreenOptions, seed: int) -> dict[str, Any]:
    strata = study.design.terms.strata
    covariates = [name for name in study.design.terms.covariates if name in study.samples.columns]
    return {
        "target": study.outcome.name,
        "task": study.outcome.task,
        "positive": study.outcome.worded(covariates=False).positive,
        "strata": strata[0] if len(strata) == 1 else list(strata) or None,
        "covariates": covariates or None,
        "groups": options.groups,
        **options.part(EventColumns).as_dict(),
        "units": options.units,
        **options.part(LabelFreeFilters).as_dict(),
        "depth": options.depth,
        **options.part(Scaling).as_dict(),
        **options.part(SearchOptions, seed=seed).as_dict(),
    }


def _padded(values: Reals, size: int) -> Reals:
    return np.concatenate([values, np.full(size - len(values), np.nan)])


def _permutations(
    names: list[str], pairs: list[NDArray[np.void]], relief: list[Reals], sep: str
) -> pl.DataFrame:
    every_pair = _joined(pairs)
    numbers = np.repeat(np.arange(1, len(pairs) + 1), [len(chosen) for chosen in pairs])
    scores = np.concatenate([_padded(*each) for each in zip(relief, map(len, pairs), strict=True)])
    return (
        name_pairs(names, every_pair, sep)
        .insert_column(0, pl.Series("permutation", numbers))
        .with_columns(mi=every_pair["score"].copy(), relief=scores)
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
