"""The names of pair columns."""

import re
from collections import Counter

from polars_tsp._checks import repeated
from polars_tsp.errors import InputError, OptionError, ref
from polars_tsp.pairs.choice import Choice

_R_RESERVED = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN"
    "|NA(_(integer|real|complex|character)_)?"
)
_R_START = re.compile(r"[^\W\d_]|\.(?![0-9])")
_R_ILLEGAL = re.compile(r"[^\w.]")


def label_pairs(choice: Choice, sep: str | None, *, check_names: bool) -> list[str]:
    """A name for each pair, unlike every other pair's and every passed column's."""
    if sep is not None and not isinstance(sep, str):
        raise OptionError(f"sep must be text, such as '__', or None, not {sep!r}.")
    if sep is None:
        labels = [f"T{number}" for number in choice.numbers.tolist()]
    else:
        names = choice.features
        labels = [names[a] + sep + names[b] for a, b in choice.positions()]
    if check_names:
        labels = make_names(labels)
    if len({*labels, *choice.passed}) < len(labels) + len(choice.passed):
        raise _clash(choice, labels)
    return labels


def make_names(labels: list[str]) -> list[str]:
    """R's `make.names(labels, unique = TRUE)`."""
    names = [_valid_in_r(label) for label in labels]
    taken, seen = set(names), set()
    suffixes: Counter[str] = Counter()
    # A label that needed no repair has the first claim on its name.
    for position in sorted(range(len(names)), key=lambda i: names[i] != labels[i]):
        stem = names[position]
        if stem in seen:
            while names[position] in taken:
                suffixes[stem] += 1
                names[position] = f"{stem}.{suffixes[stem]}"
            taken.add(names[position])
        seen.add(stem)
    return names


def _valid_in_r(label: str) -> str:
    name = _R_ILLEGAL.sub(".", label if _R_START.match(label) else f"X{label}")
    return f"{name}." if _R_RESERVED.fullmatch(name) else name


def _clash(choice: Choice, labels: list[str]) -> InputError:
    label = repeated([*choice.passed, *labels])[0]
    owners = [
        (choice.features[a], choice.features[b])
        for (a, b), other in zip(choice.positions(), labels, strict=True)
        if other == label
    ]
    if label in choice.passed:
        return InputError(
            f"The pair {owners[0]} would be named {label!r}, like a column of the table. "
            f"Choose another {ref('sep')}, or leave that column out with {ref('exclude')}."
        )
    return InputError(
        f"The pairs {owners[0]} and {owners[1]} would both be named {label!r}. "
        f"Choose another {ref('sep')}, one that is in no column name."
    )
