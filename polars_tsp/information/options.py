"""The options of the information scores and selectors."""

from dataclasses import KW_ONLY, dataclass

import polars as pl

from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.limits import MAX_K
from polars_tsp._core.options import option
from polars_tsp._core.parallel import Running
from polars_tsp.data.columns import Columns
from polars_tsp.data.options import Values, columns_option
from polars_tsp.information.criteria import Method
from polars_tsp.information.measures import MatrixName, ScoreName
from polars_tsp.study.options import Supervised


@dataclass(frozen=True, kw_only=True)
class SelectOptions(Running, Supervised):
    k: int = option(3, "The most features to pick.", least=1, limit=MAX_K)
    method: Method = option("MIM", "The selector, under praznik's name.")
    positive: bool = option(False, "MRMR stops when no candidate scores above 0.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.positive and self.method != "MRMR":
            name = ref("positive", bare=True)
            raise OptionError(f"{name} is an option of MRMR, not of {self.method}. Leave it out.")


@dataclass(frozen=True)
class Variables(Running, Supervised):
    """Not every measure has a target."""

    target: str | pl.Expr | Values | None = None
    _: KW_ONLY
    given: Columns | Values = columns_option(
        "The column to condition on, or several, taken jointly."
    )


@dataclass(frozen=True, kw_only=True)
class ScoresOptions(Variables):
    measure: ScoreName | None = option(
        None, "As in praznik's …Scores. By default mi, or cmi if something is given."
    )


@dataclass(frozen=True, kw_only=True)
class MatrixOptions(Variables):
    measure: MatrixName | None = option(
        None, "As in praznik's …Matrix. By default mi, or cmi if something is given."
    )
    zero_diagonal: bool = option(True, "Put 0 where a feature meets itself.")
