import datetime

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

from polars_tsp import InputError, OptionError, TspWarning, rank
from polars_tsp.data.columns import choose_features

TABLE = pl.DataFrame(
    {
        "id": ["01005", "01010", "03002", "04006"],
        "gene": [0.5, 1.5, None, 2.0],
        "count": [1, 1, 2, 3],
        "sex": ["f", "m", "f", "m"],
        "smoker": [True, False, True, True],
        "seen": [datetime.date(2020, 1, 1)] * 4,
    }
)


def test_numbers_are_features_and_the_rest_is_accounted_for():
    chosen = choose_features(TABLE, None, exclude="count")
    assert chosen.names == ["gene"]
    assert chosen.left_out == {
        "id": "identifier",
        "count": "excluded",
        **dict.fromkeys(["sex", "smoker", "seen"], "not numeric"),
    }


def test_an_identifier_is_a_category_only_when_named():
    everything = choose_features(TABLE, cs.all(), reserved=["sex"], categories=True)
    assert everything.names == ["gene", "count", "smoker"]
    assert choose_features(TABLE, ["id"], categories=True).names == ["id"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2.5", "oops", "4"], "row 3 holds 'oops'"),
        (["1,5", "2,5", "3", "4"], "row 1 holds '1,5'"),
        (["NA", "NA", "NA", "4.5"], "row 1 holds 'NA'"),
        (["1", "1", "2", "<LOD"], "row 4 holds '<LOD'"),
        (["1.5", "2.5", "3", "4"], "numbers stored as text"),
    ],
)
def test_a_spoilt_gene_is_an_error_unless_excluded(cells, message):
    table = TABLE.with_columns(spoilt=pl.Series(cells))
    with pytest.raises(InputError, match=f"'spoilt'.*{message}.*`exclude`"):
        choose_features(table, None)
    assert choose_features(table, None, exclude="spoilt").names == ["gene", "count"]


@pytest.mark.parametrize(
    ("features", "error", "message"),
    [
        (["gene", "gene"], OptionError, "repeats 'gene'"),
        (["seen"], InputError, "'seen' has type Date"),
        ([3], OptionError, "must be a column name"),
        (pl.col("gene") + 1, OptionError, "column names or a selector"),
        ("zzz", InputError, "The columns are 'id', 'gene'"),
    ],
)
def test_bad_choices_are_named(features, error, message):
    with pytest.raises(error, match=message):
        choose_features(TABLE, features)


def test_spoilt_counts_that_pass_for_an_identifier_get_a_warning():
    counts = pl.Series([str(7 * row + 100) for row in range(19)] + ["n.d."])
    table = pl.DataFrame({"first": counts, "padded": "0" + counts, "gene": counts, "g": 1.5})
    with pytest.warns(TspWarning, match=r"'gene' as an identifier.*'n\.d\.'") as caught:
        assert choose_features(table, None).names == ["g"]
    assert len(caught) == 1


def test_only_polars_frames_are_taken():
    with pytest.raises(InputError, match="not dict"):
        rank({"a": [1]}, "a")


def test_a_gene_that_is_mostly_undetermined_is_an_error_too():
    table = pl.DataFrame({"gene": ["24.1", "25.7", "31.2"] + ["Undetermined"] * 7, "g": 1.5})
    with pytest.raises(InputError, match="row 4 holds 'Undetermined'"):
        choose_features(table, None)


def test_a_numeric_target_that_became_pairs_is_explained():
    with pytest.raises(InputError, match="keep='count'"):
        TABLE.tsp.transform().mi.select("count")


@pytest.mark.parametrize(
    "odd",
    [
        pl.Series([3, 1, 4, 1] * 5, dtype=pl.Object),
        pl.Series([0.5, 1.5] * 10, dtype=pl.Object),
        pl.Series([2**60] * 20).cast(pl.Datetime("us")),
        pl.Series([2**62] * 20).cast(pl.Duration("ms")),
    ],
    ids=["whole objects", "real objects", "far dates", "long durations"],
)
def test_a_column_is_judged_by_its_type_and_not_by_its_first_cell(odd):
    values = np.random.default_rng(0).normal(size=(20, 3))
    clean = pl.DataFrame(values).with_columns(y=pl.Series(["a", "b"] * 10))
    table = clean.with_columns(odd.alias("odd"))
    assert rank(table, "y").equals(rank(clean, "y"))
    assert table.mi.scores("y").equals(clean.mi.scores("y"))
    assert table.relief.score("y").equals(clean.relief.score("y"))
