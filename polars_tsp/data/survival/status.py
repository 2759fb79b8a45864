"""What the cells of a status column mean: an event, or a censored time."""

import re

import polars as pl

from polars_tsp._core.checks import listing
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.options import EventColumns
from polars_tsp.data.words import as_labels

_ANSWERS = {"1": True, "0": False} | {
    form: answer
    for word, answer in (("true", True), ("yes", True), ("false", False), ("no", False))
    for form in (word, word[0])
}
_HAPPENED = re.compile(r"\b(event|dead|death|died|deceased|expired|recur|relaps|progress|metasta)")
_SPARED = re.compile(r"\b(alive|living|censor|ned\b|disease ?free)")
_NEGATED = re.compile(r"^(no|non|not|never|without|un(?=censor)) ?|free$")
_CODED = re.compile(r"(\d+)\s*:\s*(.*)")  # cBioPortal writes 1:DECEASED.
names_censoring = re.compile(
    r"(?i)(?<!un|li)cens(?!us)|cnsr|alive|living|surviv(ed|or)|free$"
).search
_NOTABLE_BLANKS = 0.2


def read_status(column: pl.Series, name: str, asked: EventColumns | None = None) -> pl.Series:
    """Whether each row had the event, or null. Without `asked`, the column's name is not judged."""
    cells = _cells(column)
    levels = cells.drop_nulls().unique(maintain_order=True).to_list()
    if asked is not None and asked.event_value is not None:
        meaning = _as_chosen(levels, list(map(str, asked.event_value)), name)  # type: ignore[arg-type]
    elif asked is not None and asked.censored is not None:
        meaning = {level: _as_censoring(level) for level in levels}
    else:
        meaning = {level: _meaning(level) for level in levels}
        if asked is not None and _could_mean_censored(levels, name):
            raise InputError(
                f"By its name, {name!r} may mark the censored rather than the events. "
                f"Pass {advice_for(column, name)}."
            )
    is_lost = asked is not None and asked.censored is not None and not any(meaning.values())
    if None in meaning.values() or is_lost:
        raise InputError(
            f"The event column {name!r} holds {listing(levels)}, which leaves open what an event "
            f"is. Pass {ref('event', name)} with {_advice_on_values(levels)}."
        )
    # A cause of death, say, is blank for the living.
    tells_censoring = any(_meaning(level) is False or level.isdecimal() for level in levels)
    is_blank = cells.null_count() >= _NOTABLE_BLANKS * cells.len() and not tells_censoring
    if levels and cells.has_nulls() and (all(meaning.values()) or is_blank):
        raise InputError(
            f"The event column {name!r} is empty in {cells.null_count():,} rows, and no cell of it "
            "stands for censoring. Fill in those that were censored, and drop the others."
        )
    return cells.replace_strict(meaning, default=None, return_dtype=pl.Boolean)


def status_levels(column: pl.Series) -> list[str]:
    return _cells(column.unique()).drop_nulls().unique().sort().to_list()


def is_worded(levels: list[str]) -> bool:
    """Whether the cells themselves speak of an event and of its absence, as Dead and Alive do."""
    return {True, False} <= set(map(_worded, levels))


def is_flag(levels: list[str]) -> bool:
    """Whether the cells are 0 and 1, yes and no, or 1 and 2."""
    return {_ANSWERS.get(level.lower()) for level in levels} == {True, False} or levels == [
        "1",
        "2",
    ]


def advice_for(column: pl.Series, name: str) -> str:
    """The options with which a status column is read."""
    levels = status_levels(column)
    if _could_mean_censored(levels, name):
        mark = next((level for level in levels if _meaning(level)), "1")
        return (
            f"{ref('censored', name)} if {mark} means censored, or {ref('event', name)} with "
            f"{ref('event_value', mark)} if it means an event"
        )
    if None in map(_meaning, levels):
        return f"{ref('event', name)} with {_advice_on_values(levels)}"
    return ref("event", name)


def recoded_name(asked: EventColumns) -> str:
    """What results call the event."""
    if asked.event_value is None:
        return f"not {asked.event}"
    return f"{asked.event} = {' or '.join(map(str, asked.event_value))}"  # type: ignore[arg-type]


def _advice_on_values(levels: list[str]) -> str:
    if sorted(levels) == ["1", "2"]:
        return f"{ref('event_value', 2)} if 2 is the event, as in R, or {ref('event_value', 1)}"
    return f"the values that mean an event as {ref('event_value')}"


def _cells(column: pl.Series) -> pl.Series:
    text = column.alias("").cast(pl.String).str.strip_chars()
    return as_labels(text.str.replace(r"^(-?\d+)\.0+$", "$1"), more=["unknown"])


def _as_chosen(levels: list[str], chosen: list[str], name: str) -> dict[str, bool | None]:
    def spellings(cell: str) -> set[object]:
        coded = _CODED.fullmatch(cell := cell.strip().lower().removesuffix(".0"))
        return {_ANSWERS.get(cell, cell), *(coded.groups() if coded else [cell])}

    for value in chosen:
        if all(spellings(value).isdisjoint(spellings(level)) for level in levels):
            are_plain = None not in map(_meaning, levels)
            raise InputError(
                f"{name!r} never holds {value!r} (given as {ref('event_value')}). It holds "
                f"{listing(levels)}" + (f": pass {ref('event', name)} alone." if are_plain else ".")
            )
    wanted = set().union(*map(spellings, chosen))
    return {level: not wanted.isdisjoint(spellings(level)) for level in levels}


def _as_censoring(level: str) -> bool | None:
    """CDISC numbers the reasons for censoring from 1."""
    if (said := _worded(level)) is not None:
        return said
    is_censored = int(level) > 0 if level.isdecimal() else _meaning(level)
    return None if is_censored is None else not is_censored


def _could_mean_censored(levels: list[str], name: str) -> bool:
    are_codes = all(level.isdecimal() or level.lower() in _ANSWERS for level in levels)
    has_zero = False in map(_meaning, levels)
    return are_codes and has_zero and bool(names_censoring(name))


def _meaning(level: str) -> bool | None:
    coded, said = _CODED.fullmatch(level), _worded(level)
    return _ANSWERS.get(coded[1] if coded else level.lower()) if said is None else said


def _worded(level: str) -> bool | None:
    """None also for "Alive with relapse" and "Died of other causes", which suit some endpoints."""
    words = " ".join(re.findall("[a-z]+", level.lower()))
    plain = _NEGATED.sub("", words)
    happened, spared = bool(_HAPPENED.search(plain)), bool(_SPARED.search(plain))
    if not (happened or spared):
        return False if _SPARED.search(words) else None
    if (happened and spared) or "other" in plain or (plain != words and " " in plain.strip()):
        return None
    return happened == (plain == words)
