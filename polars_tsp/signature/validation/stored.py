"""A validation's fields as data that JSON can hold, in the layouts of all releases."""

from dataclasses import replace
from typing import Any

import numpy as np

from polars_tsp._core.notes import Note
from polars_tsp.stats.design import Design
from polars_tsp.stats.metrics import Scores
from polars_tsp.study.outcomes import OUTCOMES

_PLAIN = ("samples", "held_out_in", "chosen", "replicated", "options")


def to_data(fields: dict[str, Any]) -> dict[str, Any]:
    outcome, design, repeats = fields["outcome"], fields["design"], fields["repeats"]
    events = np.ones(len(outcome.values), np.bool_) if outcome.events is None else outcome.events
    columns = {"actual": outcome.values, "events": events, "weights": fields["weights"]}
    columns |= {"groups": design.groups, "strata": design.strata}
    head = {"target": outcome.name, "task": outcome.task, "classes": fields["classes"]}
    scores = np.array([each.values for each in repeats])
    return {name: fields[name] for name in _PLAIN} | {
        "outcomes": head | {name: cells.tolist() for name, cells in columns.items()},
        "predicted": [each.calls.tolist() for each in repeats],
        "scores": np.where(np.isnan(scores), np.array(None), scores).tolist(),
        "score_name": repeats[0].name,
        "notes": [str(note) for note in fields["coded_notes"]],
    }


def from_data(data: dict[str, Any]) -> dict[str, Any]:
    data = data if "outcomes" in data else _from_first_layout(data)
    stored = data["outcomes"]
    actual, events, weights, groups, strata = (
        np.array(stored[name]) for name in ("actual", "events", "weights", "groups", "strata")
    )
    classes = tuple(map(str, stored["classes"]))
    repeats = zip(data["predicted"], data["scores"], strict=True)
    return {name: data[name] for name in _PLAIN if name in data} | {
        "outcome": OUTCOMES[stored["task"]](stored["target"], actual, classes, events=events),
        "design": replace(Design.plain(len(actual)), strata=strata, groups=groups),
        "classes": stored["classes"],
        "weights": weights,
        "repeats": [
            Scores(np.array(calls), np.array(values, dtype=np.float64), data["score_name"])
            for calls, values in repeats
        ],
        "chosen": [[tuple(rule) for rule in fold] for fold in data["chosen"]],
        "coded_notes": tuple(Note("stored", "info", text) for text in data["notes"]),
    }


def _from_first_layout(data: dict[str, Any]) -> dict[str, Any]:
    """What version 0.1 stored: predicted classes without scores, of independent samples."""
    n_rows, classes = len(data["actual"]), data["classes"]
    outcomes = {"target": data["options"]["target"], "task": "classification", "classes": classes}
    outcomes |= {"actual": data["actual"], "events": [True] * n_rows, "weights": [1.0] * n_rows}
    outcomes |= {"groups": range(n_rows), "strata": [0] * n_rows}
    scores = np.full((len(data["predicted"]), n_rows, len(classes)), np.nan)
    return data | {"outcomes": outcomes, "scores": scores, "score_name": ""}
