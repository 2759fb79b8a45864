"""The library's messages, with flags in place of Python keywords."""

import re
from collections.abc import Mapping

from polars_tsp.pipeline.request import RELIEF_KEYS

_KEYWORD = re.compile(
    r"""
      (?<![\w=]) (?: '(?P<quoted>[^']*)' | "[^"]*" )  # A user's name, which stays as it is.
    | `(?P<ticked>\w+)`
    | (?<![\w/.-]) (?P<assigned>\w+) = (?: "(?P<text>\w+)" | (?=\d) )
    | ^ (?P<leading>\w+) (?=\ must\ )
    | (?<=given\ as\ ) (?P<role>\w+)
    | (?<![\w/.-]) (?P<bare>nperm | (?<=Lower\ )k | (?<=aise\ )k) \b (?! [=/-] | \.\w )
    """,
    re.VERBOSE,
)


def with_flags(message: str, flags: Mapping[str, str]) -> str:
    """`flags` maps each keyword that the command has to its flag.

    >>> with_flags('Pass depth="thin", or `exclude` it.', {"depth": "--depth", "exclude": "-x"})
    'Pass --depth thin, or -x it.'
    """

    def reword(match: re.Match[str]) -> str:
        if match["assigned"] in flags:
            return f"{flags[match['assigned']]} {match['text'] or ''}"
        if match["quoted"] in RELIEF_KEYS:
            return flags.get(match["quoted"], match[0])
        keyword = match["ticked"] or match["leading"] or match["role"] or match["bare"]
        return flags.get(keyword, match[0])

    return _KEYWORD.sub(reword, message)
