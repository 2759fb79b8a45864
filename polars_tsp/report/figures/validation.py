"""How well a signature predicted: ROC and calibration curves, survival curves, or a scatter."""

from collections.abc import Callable
from itertools import cycle
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from polars_tsp.report.figures.canvas import ACCENT, FAINT, as_data_url, blank, house_style
from polars_tsp.report.figures.compose import titled
from polars_tsp.report.figures.outcome import draw_survival
from polars_tsp.report.text import shorten
from polars_tsp.signature.validation.evaluation import filled_scores, high_risk

if TYPE_CHECKING:
    from polars_tsp.signature import Validation

Drawing: TypeAlias = Callable[[Axes, "Validation"], None]

_WIDE, _HIGH = 4.4, 3.9
_MOST_CURVES = 12
_CALIBRATION_BINS = 5
_COLOURS = [ACCENT, "#a33b12", "#14694e", "#6a2c8c"]
_DASHES = ["-", "--", ":"]


def validation_pictures(validation: "Validation") -> dict[str, str]:
    """Title → data URL."""
    pictures = {}
    with house_style():
        for title, draw in _drawings(validation).items():
            draw((figure := blank(_WIDE, _HIGH)).add_subplot(title=title), validation)
            pictures[title] = as_data_url(figure)
    return pictures


def plot_validation(validation: "Validation") -> Figure:
    drawings = _drawings(validation)
    with house_style():
        figure = titled(_WIDE * len(drawings), _HIGH, validation.finding)
        for at, (title, draw) in enumerate(drawings.items(), start=1):
            draw(figure.add_subplot(1, len(drawings), at, title=title), validation)
    return figure


def _drawings(validation: "Validation") -> dict[str, Drawing]:
    if validation.outcomes.task == "survival":
        return {"Kaplan–Meier curves by risk score": _draw_survival}
    if not validation.classes:
        return {"Predicted and actual amounts": _draw_amounts}
    probabilities = validation.score_name == "probability"
    return {"ROC curve": _draw_roc} | ({"Calibration": _draw_calibration} if probabilities else {})


def _draw_roc(axes: Axes, validation: "Validation") -> None:
    """The repeats are pooled."""
    repeats = filled_scores(validation)
    scores, outcomes = np.concatenate(repeats), validation.outcomes
    actual, weights = (
        np.tile(cells, len(repeats)) for cells in (outcomes.actual, outcomes.weights)
    )
    areas = validation.per_class["auc"].to_numpy()
    shown = [1] if len(areas) == 2 else np.flatnonzero(~np.isnan(areas))[:_MOST_CURVES].tolist()
    for at, colour, dashes in zip(shown, cycle(_COLOURS), cycle(_DASHES)):
        steps = np.unique(-scores[:, at], return_inverse=True)[1]
        false, true = (
            np.r_[0, np.bincount(steps, weights * side).cumsum()] / (weights @ side or 1)
            for side in (actual != at, actual == at)
        )
        # Before 3.10, matplotlib drops a label that starts with an underscore.
        label = f" {shorten(str(validation.classes[at]), 24)}, AUC {areas[at]:.2f}"
        axes.plot(false, true, c=colour, ls=dashes, label=label)
    _unit_square(axes, "1 − specificity", "Sensitivity")
    if shown:
        axes.legend(loc="lower right")


def _draw_calibration(axes: Axes, validation: "Validation") -> None:
    """Of two classes the second's probability, and of more all; classes weigh the same."""
    scores, outcomes = filled_scores(validation), validation.outcomes
    labels, n_classes = np.array(outcomes.actual, dtype=np.intp), len(outcomes.classes)
    sizes = np.bincount(labels, outcomes.weights)
    weights = (outcomes.weights / np.where(sizes, sizes, 1)[labels])[:, None]
    shown = slice(int(n_classes == 2), None)
    came_true = (labels[:, None] == np.arange(n_classes))[:, shown]
    said, came_true, weights = map(
        np.ravel, np.broadcast_arrays(scores[..., shown], came_true, weights)
    )
    bins = np.minimum(said * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    used = (totals := np.bincount(bins, weights)) > 0
    x, y = (np.bincount(bins, weights * cells)[used] / totals[used] for cells in (said, came_true))
    axes.plot(x, y, "o-", c=ACCENT, ms=4)
    for count, *point in zip(np.bincount(bins)[used] / len(scores), x, y, strict=True):
        axes.annotate(
            f"n = {np.ceil(count):,.0f}",
            tuple(point),
            xytext=(-4, 4),
            textcoords="offset points",
            ha="right",
            size=7,
        )
    of = f" of {shorten(str(outcomes.classes[1]), 24)}" * (n_classes == 2)
    _unit_square(axes, f"Predicted probability{of}", "Observed share, classes weighed equally")


def _draw_survival(axes: Axes, validation: "Validation") -> None:
    outcomes, high = validation.outcomes, high_risk(filled_scores(validation)[0, :, 0])
    times, events = np.array(outcomes.actual), np.array(outcomes.events)
    sides = {"Low risk": ~high, "High risk": high}
    curves = {name: rows for name, rows in sides.items() if rows.any()}
    draw_survival(axes, times, events, curves, shorten(outcomes.target, 28))
    axes.legend(loc="lower left")


def _draw_amounts(axes: Axes, validation: "Validation") -> None:
    outcomes, predicted = validation.outcomes, np.array(validation.scores[0], dtype=np.float64)
    axes.plot(predicted[:, 0], outcomes.actual, "o", c=ACCENT, ms=3, alpha=0.6, rasterized=True)
    axes.axline((outcomes.actual[0],) * 2, slope=1, c=FAINT, lw=0.8, zorder=0)
    axes.set(xlabel="Predicted", ylabel=shorten(outcomes.target, 50))


def _unit_square(axes: Axes, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], c=FAINT, lw=0.8, zorder=0)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.12, 1.05), ylim=(-0.03, 1.07))
