"""Names that are spelt unlike the others of their table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from polars_tsp.stats.arrays import Mask

_MOST, _SOME = 2 / 3, 1 / 3


@dataclass(frozen=True)
class Spelling:
    odd: Mask
    """Words among codes, as `visit_2` is among `g1` and `g2`."""
    very_odd: Mask
    """Plain words in another case, as `months` is among `TP53` and `ESR1`."""
    numbered: Mask
    """Those that differ from most others in their digits alone."""
    are_codes: bool
    """Whether the names are like those of genes or probes, rather than of clinical variables."""

    @classmethod
    def of(cls, names: list[str]) -> Self:
        text = pl.Series(names, dtype=pl.String)

        def having(pattern: str) -> Mask:
            return np.asarray(text.str.contains(pattern).to_numpy(), dtype=np.bool_)

        def rarely(pattern: str) -> Mask:
            return np.asarray((found := having(pattern)) & (found.mean() <= _SOME))

        digit = having(r"\d")
        # Letters that touch a digit, as in C1orf112, are no word.
        word = having(r"(^|[\W_])\p{L}{3,}($|[\W_])|^\p{L}+[ _.]\p{L}+$")
        word &= ~having(r"(?i)gene|probe|marker|feature|^\w{1,4}-")  # As in mt-Cytb.
        word &= ~digit | having(r"\p{Ll}{3}")  # Capitals and digits are a code, as in AFFX-M10098.
        case = rarely(r"\p{Ll}") | rarely(r"^\p{Ll}")
        numbered = _shared_by_most(text.str.replace_all(r"\d+", "0"))
        odd = word & (case | rarely(r"[ _]") | (numbered.any() & ~numbered))
        are_codes = digit.mean() >= _SOME or _shared_by_most(text.str.head(3)).any()
        return cls(odd, odd & case & ~digit, numbered, bool(are_codes))


def _shared_by_most(text: pl.Series) -> Mask:
    same = (text == text.mode()[0]).to_numpy()
    return np.asarray(same & (same.mean() >= _MOST))
