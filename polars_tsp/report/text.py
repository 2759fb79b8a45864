"""Names and numbers as every part of the report writes them."""

import unicodedata
from itertools import accumulate

_UNPRINTABLE = {"Cc", "Cs", "Cn", "Zl", "Zp"}


def p_value(value: float) -> str:
    """Two significant digits, or as many as keep a value on its side of 0.05."""
    digits = next(d for d in range(2, 18) if (float(f"{value:.{d}g}") <= 0.05) == (value <= 0.05))
    return f"{value:#.2f}" if value >= 0.1 else f"{value:.{digits}g}"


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
