"""The features of a call, with its target and what is given, all as categories."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
import polars as pl

from polars_tsp.errors import OptionError, ref
from polars_tsp.information.blocks import Categories, Codes, joint_codes
from polars_tsp.information.measures import Measure
from polars_tsp.information.options import Variables
from polars_tsp.information.reading import read_categories, target_codes
from polars_tsp.pairs.columns import as_table
from polars_tsp.study.cast import Cast
from polars_tsp.study.columns import choose_features, column_names, require_features
from polars_tsp.study.frames import Frame, collect
from polars_tsp.study.matrices import feature_schema


@dataclass(frozen=True)
class Coded:
    """The rows that have a target, if there is one."""

    names: list[str]
    features: Categories
    known: dict[str, Codes]
    """Y for the target and Z for what is given, where the call has them."""

    @classmethod
    def of(cls, frame: Frame, options: Variables, least: int = 1) -> Self:
        whole, known = collect(frame, options.layer, packed=True), {}
        given, conditions = _given(whole, options)
        # Unless they are named, the given columns are no features.
        reserved = [] if isinstance(options.features, str | tuple) else given
        if options.target is None:
            table, rows = as_table(whole, None, options.exclude), np.arange(whole.height)
            chosen = choose_features(
                table, options.features, exclude=options.exclude, reserved=reserved, categories=True
            )
        else:
            cast = Cast.of(whole, options, reserved=reserved, categories=True)
            table, rows, chosen = cast.table, np.flatnonzero(cast.target.present), cast.features
            known["Y"] = target_codes(cast.target)
        require_features(chosen, least, table.height)
        if given:
            coded = read_categories(conditions, given, rows, options.runner.quiet())
            known["Z"] = reduce(joint_codes, coded.codes(np.arange(len(given))))
        return cls(chosen.names, read_categories(table, chosen.names, rows, options.runner), known)


def _given(table: pl.DataFrame, options: Variables) -> tuple[list[str], pl.DataFrame]:
    if options.given is None:
        return [], table
    table = as_table(table, None, options.given)
    if not (given := column_names(feature_schema(table), options.given, "given")):
        raise OptionError(f"{ref('given')} names no column. Name one, or leave it out.")
    choose_features(table[given], given, categories=True)  # It refuses the unusable.
    return given, table


def require_variables(name: str, measure: Measure, options: Variables) -> None:
    """A target that the measure does not use is merely no feature."""
    which = ref("measure", name)
    if measure.uses("Y") and options.target is None:
        raise OptionError(f"{which} needs a {ref('target')}. Name its column.")
    if measure.uses("Z") and options.given is None:
        raise OptionError(f"{which} needs {ref('given')}. Name the column to condition on.")
    if options.given is not None and not measure.uses("Z"):
        raise OptionError(f"{which} does not use {ref('given')}. Leave it out.")
