"""The names of pair columns."""

import re
from collections import Counter

from polars_tsp._core.checks import repeated
from polars_tsp._core.errors import InputError, ref
from polars_tsp.pairs.choice import ChosenPairs
from polars_tsp.pairs.options import TransformOptions

_R_RESERVED = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN"
    "|NA(_(integer|real|complex|character)_)?"
)
_R_START = re.compile(r"[^\W\d_]|\.(?![0-9])")
_R_ILLEGAL = re.compile(r"[^\w.]")


def name_columns(choice: ChosenPairs, options: TransformOptions) -> list[str]:
    """A name for each pair, unlike every other pair's and every passed column's."""
    if (sep := options.sep) is None:
        titles = [f"T{number}" for number in choice.numbers.tolist()]
    else:
        names = choice.features
        titles = [names[a] + sep + names[b] for a, b in choice.positions()]
    if options.check_names:
        titles = make_names(titles)
    if len({*titles, *choice.passed}) < len(titles) + len(choice.passed):
        raise _clash(choice, titles)
    return titles


def make_names(titles: list[str]) -> list[str]:
    """R's `make.names(titles, unique = TRUE)`."""
    names = [_valid_in_r(title) for title in titles]
    taken, seen = set(names), set()
    suffixes: Counter[str] = Counter()
    # A title that needed no repair has the first claim on its name.
    for position in sorted(range(len(names)), key=lambda i: names[i] != titles[i]):
        stem = names[position]
        if stem in seen:
            while names[position] in taken:
                suffixes[stem] += 1
                names[position] = f"{stem}.{suffixes[stem]}"
            taken.add(names[position])
        seen.add(stem)
    return names


def _valid_in_r(title: str) -> str:
    name = _R_ILLEGAL.sub(".", title if _R_START.match(title) else f"X{title}")
    return f"{name}." if _R_RESERVED.fullmatch(name) else name


def _clash(choice: ChosenPairs, titles: list[str]) -> InputError:
    title = repeated([*choice.passed, *titles])[0]
    owners = [
        (choice.features[a], choice.features[b])
        for (a, b), other in zip(choice.positions(), titles, strict=True)
        if other == title
    ]
    if title in choice.passed:
        return InputError(
            f"The pair {owners[0]} would be named {title!r}, like a column of the table. "
            f"Choose another {ref('sep')}, or leave that column out with {ref('exclude')}."
        )
    return InputError(
        f"The pairs {owners[0]} and {owners[1]} would both be named {title!r}. "
        f"Choose another {ref('sep')}, one that is in no column name."
    )
