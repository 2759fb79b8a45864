import inspect
import pickle
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
import pytest

import polars_tsp
from polars_tsp import InputError, OptionError
from polars_tsp._core.options import Options, option, takes


@dataclass(frozen=True, kw_only=True)
class Sizes(Options):
    size: int = option(3, "How many.", least=1)
    shape: Literal["round", "square"] | None = option(None, "Of what kind.")


@dataclass(frozen=True, kw_only=True)
class Larger(Sizes):
    size: int = 9


@takes(Larger)
def call(subject, options):
    """Does little."""
    return subject, options.size


def test_one_declaration_gives_signature_help_and_check():
    assert list(inspect.signature(call).parameters) == ["subject", "size", "shape"]
    assert "size: How many." in call.__doc__
    assert call("x") == call(subject="x") == ("x", 9)
    assert type(call("x", size=np.int8(2))[1]) is int
    for name, value in [("size", 0), ("size", None), ("shape", "flat")]:
        with pytest.raises(OptionError) as error:
            call("x", **{name: value})
        assert error.value.options == (name,)
    with pytest.raises(OptionError, match="Did you mean 'size'"):
        call("x", sise=1)


def test_only_options_are_respelt(golub):
    with pytest.raises(InputError) as error:
        golub.tsp.rank("class", exclude="`k` must depth=1")
    worded = error.value.worded(lambda mention: f"--{mention.option}")
    assert "'`k` must depth=1' (given as --exclude)" in worded
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


def test_a_target_can_be_an_expression_and_features_a_frame(golub):
    table = golub[:, :40].with_columns(dose=pl.col("class").rank("dense"))
    expected = polars_tsp.rank(table, "class", exclude="dose")
    assert polars_tsp.rank(table, (pl.col("dose") > 1).alias("high")).equals(expected)
    listed = pl.DataFrame({"feature": table.columns[2:40]})
    assert polars_tsp.rank(table, "class", listed).equals(expected)
