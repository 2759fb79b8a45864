from datetime import date
from itertools import permutations

import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError, LimitError
from polars_tsp.pairs import kendall, kendall_inverse

TABLE = pl.DataFrame(
    {
        "real": [0.5, None, -0.0, 0.0, np.nan, np.inf],
        "huge": [2**60, 2**60 + 1, 3, 3, 2, 1],
        "flag": [True, False, None, True, False, False],
        "^word$": list("babbab"),
    }
)


def test_each_row_is_compared_with_each_other(block_cells):
    def relation(a, b):
        if a is None or b is None or a != a or b != b:
            return None
        return "<" if a < b else ">" if a > b else "="

    block_cells(12 * 36)
    expected = {c.name: [relation(*two) for two in permutations(c.to_list(), 2)] for c in TABLE}
    extra = TABLE.with_columns(id=pl.Series(list("uvwxyz")), day=date(2020, 1, 1))
    assert kendall(extra).to_dict(as_series=False) == expected


def test_the_inverse_gives_ranks_and_keeps_gaps():
    ranks = kendall_inverse(kendall(TABLE))
    assert ranks.columns == TABLE.columns
    assert ranks["real"].to_list() == [3, None, 1.5, 1.5, None, 4]
    assert ranks["huge"].to_list() == [5, 6, 3.5, 3.5, 2, 1]
    as_text = kendall(TABLE, "huge").cast(pl.String)
    assert kendall_inverse(as_text).equals(ranks[["huge"]])


def test_the_inverse_adds_up_scores():
    scores = pl.DataFrame({"p": [0.25, 0.5, 0.2, 0.9, 0.5, 0.25]})
    assert kendall_inverse(scores)["p"].to_list() == [1.5, 3, 1.5]


@pytest.mark.parametrize(
    ("call", "cells", "error", "message"),
    [
        (kendall, list("abcabc"), InputError, "more than two levels"),
        (kendall, [1.0], InputError, "only one"),
        (kendall, np.zeros(900_000), LimitError, "900,000 rows"),
        (kendall_inverse, [1.0] * 5, InputError, "no such number"),
        (kendall_inverse, list("<>=<>x"), InputError, "more than '<'"),
    ],
)
def test_refusals(call, cells, error, message):
    with pytest.raises(error, match=message):
        call(pl.DataFrame({"p": cells}))
