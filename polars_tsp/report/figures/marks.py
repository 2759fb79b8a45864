"""How each class is drawn: by shape and lightness first, so that hue is never needed."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from polars_tsp.report.text import shorten
from polars_tsp.results import (
    ScreenRecord,
)

MOST_AS_VECTORS = 300

_LETTERS = 20
_SHAPES = "o^sDvPX<>*pd"
_DARK = ["#12467a", "#a33b12", "#14694e", "#6a2c8c", "#1c2430", "#6b5b1e"]
_LIGHT = ["#f5b841", "#a5dcf5", "#ffffff", "#f6b3cd", "#b9e3a0", "#c9cfd6"]
_FILLS = [fill for both in zip(_DARK, _LIGHT, strict=True) for fill in both]


@dataclass(frozen=True)
class Mark:
    name: str
    rows: NDArray[np.intp]
    shape: str
    fill: str
    tag: str
    """A number before the name, where shortened names would be alike. Otherwise empty."""

    @property
    def caption(self) -> str:
        return f"{class_label(self.name, [self])} ({len(self.rows):,})"

    @property
    def outline(self) -> str:
        """The shape as the points of an SVG polygon about the origin, some 10 units across."""
        marker = MarkerStyle(self.shape)
        (corners,) = marker.get_path().to_polygons(
            marker.get_transform() + Affine2D().scale(100, -100)
        )
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in np.asarray(corners) / 10)


def class_marks(result: ScreenRecord) -> list[Mark]:
    """In class order. When shapes run out, the smallest classes share the last."""
    names, codes = result.groups.unique().sort(), result.groups.to_physical().to_numpy()
    own = np.arange(len(names))
    if len(own) > len(_SHAPES):
        own = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: len(_SHAPES) - 1])
    members = [(names[int(code)], np.flatnonzero(codes == code)) for code in own]
    if others := len(names) - len(own):
        members.append((f"{others:,} others", np.flatnonzero(~np.isin(codes, own))))
    fills = _FILLS
    if result.wording.shaded:
        fills = [to_hex(shade) for shade in colormaps["viridis_r"](np.linspace(0, 1, len(members)))]
    alike = len({shorten(name, _LETTERS) for name, _ in members}) < len(members)
    return [
        Mark(*member, _SHAPES[at], fills[at], f"[{at + 1}] " if alike else "")
        for at, member in enumerate(members)
    ]


def class_label(name: str, marks: list[Mark]) -> str:
    tag = next((mark.tag for mark in marks if mark.name == name), "")
    return tag + shorten(name, _LETTERS - len(tag))
