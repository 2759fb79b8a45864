"""Figures that owe nothing to pyplot or to the user's settings, and that draw names as text."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from polars_tsp.report.text import shorten, width

INK, MUTED, SHUFFLED, FAINT, ACCENT = "#1c2430", "#5b6572", "#9aa5b1", "#c9cfd6", "#12467a"

_FONT = "DejaVu Sans"  # matplotlib ships it, so the layout is the same everywhere.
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


class Plot(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()


@contextmanager
def house_style() -> Iterator[None]:
    with style.context(_STYLE, after_reset=True):
        yield


def blank(inches_wide: float, inches_high: float) -> Plot:
    return Plot(figsize=(inches_wide, inches_high), dpi=110, layout="constrained")


def as_data_url(figure: Figure) -> str:
    """SVG, for an `img` element. Call it within `house_style`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg := io.BytesIO(), format="svg", dpi=170, metadata=metadata)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def fit_fonts(figure: Figure) -> None:
    """Give each character an installed font that has it, or else write it as an escape."""
    for text in figure.findobj(Text):
        words = text.get_text()
        fonts = {char: _font_with(char) for char in words}
        text.set_fontfamily(list(dict.fromkeys([_FONT, *filter(None, fonts.values())])))
        if None in fonts.values():
            text.set_text("\n".join(map(_escaped, words.split("\n"))))


def _escaped(line: str) -> str:
    escaped = "".join(char if _font_with(char) else ascii(char)[1:-1] for char in line)
    return shorten(escaped, max(width(line), 36))


@cache
def _font_with(char: str) -> str | None:
    if char.isascii() or get_font(findfont(_FONT)).get_char_index(ord(char)):
        return _FONT
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        # The Last Resort font has every character, as a box.
        usable = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
        if usable and _has(font.fname, char):
            return font.name
    return None


def _has(font_file: str, char: str) -> bool:
    try:
        return bool(FT2Font(font_file).get_char_index(ord(char)))
    except OSError:  # matplotlib's list of fonts outlives their files.
        return False
