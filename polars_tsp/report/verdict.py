"""A validation in words: does the signature replicate, where, and beyond what?"""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from polars_tsp._core.checks import counted
from polars_tsp.report import text
from polars_tsp.results import ALPHA, ValidationRecord
from polars_tsp.results.validation import MOST_FOREST_ROWS, Estimate, MainFigures

_WORDS = {
    "auc": "AUC",
    "sd": "SD",
    "at": "at time",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_TITLES = {
    "log_loss": "log-loss",
    "log_rank_p": "log-rank p",
    "share_high": "share above the stored cut-off",
}
_NO_PREDICTION = "The signature made no prediction"


def metric_title(name: str) -> str:
    title = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return _TITLES.get(name, title.replace("observed to expected", "observed / expected events"))


def validation_finding(record: MainFigures) -> str:
    """The main figures in words."""
    where = counted(record.n_samples, "new sample")
    if record.n_folds:
        folding = "{repeats:,} × {folds:,}-fold".format_map(record.options)
        where = f"{folding} cross-validation of {counted(record.n_samples, 'sample')}"
    if not record.estimates:
        return f"{_NO_PREDICTION} in {where}, so there is no figure to give."
    shown = [f"{metric_title(name)} {each}" for name, each in list(record.estimates.items())[:2]]
    figures = ", ".join([f"{shown[0]} against {record.chance:.2f} by chance", *shown[1:]])
    given = f", allowing for {_covariates(record)}" if record.terms.covariates else ""
    return f"{figures[0].upper()}{figures[1:]}, in {where}{given}."


def headline(record: ValidationRecord) -> str:
    if not record.estimates:
        return _NO_PREDICTION
    is_adjusted = "both" in _models(record)
    if not (_beats_chance_alone(record) if is_adjusted else record.beats_chance):
        if _beats_chance_alone(record):
            return "The signature ranks samples well, but its calls are not shown to beat chance"
        if not _adds(record):
            return "The signature is not shown to beat chance"
        return "The signature adds to the covariates, but is not shown to beat chance on its own"
    adds = ", and adds to" if _adds(record) else ", but is not shown to add to"
    return "The signature predicts better than chance" + f"{adds} the covariates" * is_adjusted


def replication_in_words(record: ValidationRecord) -> Iterator[str]:
    """The signature alone, by the figure that a shift of its level leaves as it is."""
    if alone := _models(record).get("signature"):
        verbs = ("hold up", "holds up") if record.n_folds else ("replicate", "replicates")
        verdict = verbs[1] if _beats_chance_alone(record) else f"is not shown to {verbs[0]}"
        where = "cross-validation" if record.n_folds else counted(record.n_samples, "new sample")
        yield (
            f"{'On its own, the' if record.terms.covariates else 'The'} signature {verdict} in "
            f"{where}: its {metric_title(record.ranking[0])} is {_estimate(alone)}, against "
            f"{record.ranking[1]:.2f} by chance."
        )


def details_in_words(record: ValidationRecord) -> Iterator[str]:
    """What the main figures leave open."""
    if not record.estimates:
        return
    models, metric = _models(record), metric_title(record.ranking[0])
    if 1 < record.by_stratum.height <= MOST_FOREST_ROWS:
        is_adjusted = "both" in models
        start = "Alone, it" if is_adjusted else "It"
        yield _strata(start, record.by_stratum_alone, record.ranking[1])
        if is_adjusted:
            yield _strata("Beyond the covariates, it", record.by_stratum, record.ranking[1])
    if both := models.get("both"):
        yield (
            f"It {'adds' if _adds(record) else 'is not shown to add'} to {_covariates(record)} "
            f"(p = {text.p_value(both['p_value'])}): the {metric} is "
            f"{_value(models['covariates'])} for the covariates, {_value(models['signature'])} for "
            f"the signature alone, and {_value(both)} for both."
        )
    if random := models.get("random"):
        beats = "beats" if random["p_value"] <= ALPHA else "is not shown to beat"
        yield (
            f"It {beats} panels of random genes (p = {text.p_value(random['p_value'])}), whose "
            f"{metric} is {_estimate(random)}. A model of all genes has "
            f"{_estimate(models['all_genes'])}."
        )
    if (high := record.estimates.get("share_high")) and not math.isnan(high.value):
        yield (
            f"Its stored cut-off calls {text.percent(high.value)} of the samples high-risk, "
            f"against {text.percent(record.training_share_high or 0)} in training."
        )
    if record.positive is not None and "sensitivity" in record.estimates:
        threshold, found = record.options.get("threshold"), record.estimates
        called = f", from a score of {threshold:g} on" if threshold else ""
        yield (
            f"With {record.positive!r} as the positive class{called}, sensitivity is "
            f"{found['sensitivity'].value:.2f} and specificity {found['specificity'].value:.2f}."
        )


def _strata(start: str, table: pl.DataFrame, chance: float) -> str:
    passed = [row["stratum"] for row in table.rows(named=True) if _exceeds(row, chance)]
    others = [name for name in table["stratum"] if name not in passed]
    if not passed:
        return f"{start} is not shown to beat chance in any one of the {len(others)} strata."
    if not others:
        return f"{start} beats chance in each of the {len(passed)} strata."
    is_few = len(passed) <= len(others)
    names = text.in_a_row(passed) if is_few else f"all but {text.in_a_row(others)}"
    return f"{start} beats chance in {len(passed)} of the {table.height} strata: {names}."


def _models(record: ValidationRecord) -> dict[str, dict[str, Any]]:
    return {row["model"]: row for row in record.comparison.rows(named=True)}


def _beats_chance_alone(record: ValidationRecord) -> bool:
    return _exceeds(_models(record)["signature"], record.ranking[1])


def _adds(record: ValidationRecord) -> bool:
    """The test is two-sided, so a signature that points the wrong way must not pass."""
    both, (metric, chance) = _models(record).get("both"), record.ranking
    return both is not None and both["p_value"] <= ALPHA and record.estimates[metric].value > chance


def _exceeds(row: dict[str, Any], chance: float) -> bool:
    return row["low"] is not None and row["low"] > chance


def _estimate(row: dict[str, Any]) -> str:
    return str(Estimate() if row["value"] is None else Estimate(*map(row.get, Estimate._fields)))  # type: ignore[arg-type]


def _value(row: dict[str, Any]) -> str:
    return _estimate(row).split()[0]


def _covariates(record: MainFigures) -> str:
    return text.in_a_row(record.terms.covariates)
