"""Figures that owe nothing to pyplot or to the user's settings, and that draw names as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

INK, MUTED, SHUFFLED, FAINT, ACCENT = "#1c2430", "#5b6572", "#9aa5b1", "#c9cfd6", "#12467a"

_FONT = "DejaVu Sans"  # matplotlib ships it, so the layout is the same everywhere.
_OTHER_SCRIPTS = (
    *("STIXGeneral", "Noto Sans", "Noto Sans CJK JP", "Arial Unicode MS"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
_STYLE = {
    "font.sans-serif": [_FONT, "Helvetica", "Arial"],
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The reader's browser sets the text, in any script.
    "svg.hashsalt": "polars_tsp",
}
_STYLE_LOCK = RLock()  # Two threads would restore each other's style in place of the user's.


class Plot(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


@contextmanager
def house_style(*, own_fonts: bool = False) -> Iterator[None]:
    """With `own_fonts`, matplotlib falls back on this machine's fonts for other scripts."""
    fonts = [_FONT, *filter(set(get_font_names()).__contains__, _OTHER_SCRIPTS)]
    own = _STYLE | ({"font.family": fonts} if own_fonts else {})
    with _STYLE_LOCK, style.context(own, after_reset=True):
        yield


def blank(inches_wide: float, inches_high: float) -> Plot:
    return Plot(figsize=(inches_wide, inches_high), dpi=110, layout="constrained")
