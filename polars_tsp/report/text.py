"""Names and numbers as every part of the report writes them."""

import unicodedata
from collections.abc import Iterable
from itertools import accumulate

from polars_tsp.results import ALPHA

_UNPRINTABLE = {"Cc", "Cs", "Cn", "Zl", "Zp"}


def p_value(value: float) -> str:
    """Two significant digits, or as many as keep a value on its side of ALPHA."""
    digits = next(d for d in range(2, 18) if (float(f"{value:.{d}g}") <= ALPHA) == (value <= ALPHA))
    return f"{value:#.2f}" if value >= 0.1 else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def number(value: float | None) -> str:
    """Three significant digits."""
    if value is None:
        return "null"
    return f"{float(f'{value:.3g}'):,.0f}" if 99.95 <= abs(value) < 1e6 else f"{value:z#.3g}"


def in_a_row(names: Iterable[str]) -> str:
    """a, b and c."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def width(text: str) -> int:
    """In the cells of a terminal."""
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def printable(name: str) -> str:
    """On one line, with control characters spelt out."""
    if name.isprintable():
        return name
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE else char for char in name
    )


def shorten(name: str, most: int, gap: str = "…") -> str:
    """Cut from the middle, since names tend to differ at their ends."""
    name = printable(name)
    if width(name) <= most:
        return name
    start = head(name, (most - len(gap) + 1) // 2)
    return start + gap + head(name[::-1], most - len(gap) - width(start))[::-1]


def head(text: str, most: int) -> str:
    """The first characters that fit in `most` cells."""
    return text[: sum(used <= most for used in accumulate(map(width, text)))]
