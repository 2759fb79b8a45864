"""What a scan under many labelings works on, and what it asks of a statistic's prefilter."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_tsp._kernels.jit import inlined
from polars_tsp._kernels.lanes import item
from polars_tsp._kernels.search.bitplanes import WORDS, Words, close_list, list_rows
from polars_tsp._kernels.search.candidates import Candidates
from polars_tsp._kernels.search.scores import SearchData
from polars_tsp._kernels.search.sides import ROW_WORD, Bits

FRACTION_BITS = 4
"""A missing row can count as so many binary digits of a row."""
TERMS_A_PAIR = 2 * (FRACTION_BITS + 2)


def _records(*fields: str) -> np.dtype[np.void]:
    return np.dtype([(name, "i8") for name in fields], align=True)


PAIR = _records("b", "orders", "missing", "shift", "bounded", "first_term", "last_term")
"""Its sums count in units of 2 ** −`shift`. If `bounded`, its sides' bounds hold."""
SIDE = _records("size", "flipped", "excess", "least", "most")
"""Its sums are too high by `excess`. Those from `least` to `most` reach no cutoff."""
TERM = _records("kind", "shift", "flipped", "opens", "start", "end")
"""A list of rows, to be added to the sums of one kind of side, or which `opens` them."""


class Addends(NamedTuple):
    """The whole numbers that are summed over a pair's side."""

    members: Words
    """Chunks × components × bits × rows and a blank one × WORDS: a bit a labeling."""
    real_rows: Bits
    """A bit for each row that is not padding."""
    extremes: NDArray[np.int32]
    """For some j from 0, each column's j + 1st lowest rank and its j + 1st highest, padded."""
    depth: int
    """The planes that a sum of whole rows can need."""
    parts: int
    """A list is added in so many parts, each of which keeps to rows that fit the nearest cache."""
    has_ties: bool
    """Whether b ≥ a is tried too, and can differ from a < b."""
    has_gaps: bool


class Batch(NamedTuple):
    """Pairs with one column in common, each in a slot. They take each plane while it is cached."""

    partners: NDArray[np.int32]
    """As `list_rows` gives them."""
    pairs: NDArray[np.void]
    sides: NDArray[np.void]
    """Slots × kinds."""
    bits: Bits
    """Slots × kinds × words."""
    terms: NDArray[np.void]
    rows: NDArray[np.int32]
    """The terms' lists, end to end."""
    ends: NDArray[np.int64]
    """How much of `terms` and of `rows` is in use."""
    sums: Words
    """Slots, or one if a pair is summed in one go, × kinds × components × planes × WORDS.

    One more slot comes first, for what `start_at` gives.
    """
    reference: Bits
    flipped: Words


def set_bounds(prefilter: Any, addends: Addends, batch: Batch, slot: int) -> bool:
    """Whether a pair can reach a cutoff. If so, set its `shift`, and its bounds if `bounded`."""
    raise NotImplementedError


def list_missing(prefilter: Any, batch: Batch, slot: int) -> None:
    """Add the terms for the missing rows of a pair."""
    raise NotImplementedError


def score_sums(
    prefilter: Any,
    data: SearchData,
    addends: Addends,
    batch: Batch,
    cutoffs: Candidates,
    place: tuple[int, int, int, int],
    found: Candidates,
) -> tuple[int, int]:
    """Score a summed pair. `place` is a, its slot, the chunk, and a bit for each word to score.

    Returns the lanes offered and kept.
    """
    raise NotImplementedError


@inlined
def sum_at(batch: Batch, slot: int, kind: int, component: int) -> int:
    _, kinds, components, planes, _ = batch.sums.shape
    home = 1 + (slot if len(batch.sums) > 2 else 0)
    return int(((home * kinds + kind) * components + component) * planes * WORDS)


@inlined
def start_at(batch: Batch, flipped: int) -> int:
    """The sum to which a side's rows are added."""
    return int(flipped * batch.sums.shape[3] * WORDS)


@inlined
def list_side(batch: Batch, slot: int, kind: int, flipped: int) -> int:
    """Start a list of a side's rows or, if `flipped`, of where it differs from the reference."""
    end, bits = batch.ends[1], batch.bits[slot, kind]
    for word in range(len(batch.reference)):
        listed = np.int64(item(bits, word)) ^ np.int64(item(batch.reference, word)) & -flipped
        end = list_rows(int(listed), word * ROW_WORD, batch.rows, end)
    return int(end)


@inlined
def add_term(batch: Batch, end: int, kind: int, shift: int, flipped: int, opens: bool) -> None:
    """Make a term of the rows that were listed up to `end`."""
    term, start = batch.terms[batch.ends[0]], batch.ends[1]
    term["kind"], term["shift"], term["flipped"], term["opens"] = kind, shift, flipped, opens
    term["start"], term["end"] = start, close_list(batch.rows, start, end, len(batch.flipped) - 1)
    batch.ends[0], batch.ends[1] = batch.ends[0] + 1, term["end"]
