"""A validation's fields as data that JSON can hold, in the layouts of all releases."""

from typing import Any

import numpy as np

from polars_tsp._core.errors import InputError
from polars_tsp._core.notes import Note
from polars_tsp.stats.arrays import Reals
from polars_tsp.stats.design import Design, DesignTerms
from polars_tsp.stats.metrics import Scores
from polars_tsp.study.outcomes import OUTCOMES

FORMAT_VERSION = 3
"""Versions 1 and 2 have no number, and are told apart by their keys."""

_PLAIN = (
    "samples",
    "held_out_in",
    "chosen",
    "replicated",
    "options",
    "baselines",
    "cutoff",
    "training_share_high",
)


def to_data(fields: dict[str, Any]) -> dict[str, Any]:
    outcome, design, repeats = fields["outcome"], fields["design"], fields["repeats"]
    events = np.ones(len(outcome.values), np.bool_)
    columns = {"actual": outcome.values, "events": events, "groups": design.groups}
    columns |= {"strata": design.strata, "covariates": design.covariates}
    head = {"target": outcome.name, "task": outcome.task, "classes": fields["classes"]}
    head |= {"strata_names": design.strata_names, "terms": design.terms._asdict()}
    survival = repeats[0].survival
    return {
        "format_version": FORMAT_VERSION,
        **{name: fields[name] for name in _PLAIN},
        "outcomes": head
        | {name: cells.tolist() for name, cells in columns.items()}
        | outcome.to_data(),
        "predicted": [each.calls.tolist() for each in repeats],
        "scores": _with_nulls(np.array([each.values for each in repeats])),
        "score_name": repeats[0].name,
        "survival": None if survival is None else _with_nulls(survival),
        "notes": [str(note) for note in fields["coded_notes"]],
    }


def from_data(data: dict[str, Any]) -> dict[str, Any]:
    if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"This validation is in format {data['format_version']!r}, and this version reads up "
            f"to {FORMAT_VERSION}. Upgrade polars_tsp."
        )
    data = data if "outcomes" in data else _from_first_layout(data)
    data = data if "format_version" in data else _from_second_layout(data)
    stored = data["outcomes"]
    actual, groups, strata, covariates = (
        np.array(stored[name]) for name in ("actual", "groups", "strata", "covariates")
    )
    terms: Any = {
        role: tuple(n) if isinstance(n, list) else n for role, n in stored["terms"].items()
    }
    survival = data["survival"] and np.array(data["survival"], dtype=np.float64)
    classes = tuple(map(str, stored["classes"]))
    return {name: data[name] for name in _PLAIN if name in data} | {
        "outcome": OUTCOMES[stored["task"]].from_data(stored["target"], actual, classes, stored),
        "design": Design(strata, stored["strata_names"], covariates, groups, DesignTerms(**terms)),
        "classes": stored["classes"],
        "repeats": [
            Scores(np.array(calls), np.array(values, np.float64), data["score_name"], survival)
            for calls, values in zip(data["predicted"], data["scores"], strict=True)
        ],
        "chosen": [[tuple(rule) for rule in fold] for fold in data["chosen"]],
        "coded_notes": tuple(Note("stored", "info", text) for text in data["notes"]),
    }


def _with_nulls(values: Reals) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _from_second_layout(data: dict[str, Any]) -> dict[str, Any]:
    """What version 0.2 stored: no covariates, and strata only as numbers and among the samples."""
    stored, named = data["outcomes"], data["options"].get("strata") or []
    columns = [name for name in np.atleast_1d(named).tolist() if name in data["samples"]]
    names = [
        ", ".join(str(data["samples"][name][row]) for name in columns) or str(code + 1)
        for code, row in enumerate(np.unique(stored["strata"], return_index=True)[1])
    ]
    added: dict[str, Any] = {"strata_names": names, "terms": {"strata": columns}}
    added |= {"covariates": [[]] * len(stored["actual"])}
    added |= {"event": data["options"].get("event")}
    return data | {"outcomes": stored | added, "survival": None}


def _from_first_layout(data: dict[str, Any]) -> dict[str, Any]:
    """What version 0.1 stored: predicted classes without scores, of independent samples."""
    n_rows, classes = len(data["actual"]), data["classes"]
    outcomes = {"target": data["options"]["target"], "task": "classification", "classes": classes}
    outcomes |= {"actual": data["actual"], "events": [True] * n_rows}
    outcomes |= {"groups": range(n_rows), "strata": [0] * n_rows}
    scores = np.full((len(data["predicted"]), n_rows, len(classes)), np.nan)
    return data | {"outcomes": outcomes, "scores": scores, "score_name": ""}
