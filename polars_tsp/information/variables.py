"""The features of a call, with its target and what is given, all as categories."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import compress
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_tsp._core.errors import OptionError, ref
from polars_tsp._core.parallel import Runner
from polars_tsp.data.columns import (
    Features,
    choose_features,
    column_names,
    known_names,
    require_column,
    require_features,
)
from polars_tsp.data.convert import convert
from polars_tsp.data.dataset import Dataset, Source
from polars_tsp.data.frames import schema_of
from polars_tsp.data.names import unused_name
from polars_tsp.data.roles import as_dataset
from polars_tsp.information.blocks import Categories, joint_codes
from polars_tsp.information.measures import Measure
from polars_tsp.information.options import Variables
from polars_tsp.information.reading import (
    Kind,
    kinds_of,
    plain_kinds,
    read_categories,
    read_matrix,
    target_codes,
)
from polars_tsp.pairs.columns import as_table
from polars_tsp.stats.arrays import Codes
from polars_tsp.study.outcomes import Outcome
from polars_tsp.study.outcomes.reading import read_target


@dataclass(frozen=True)
class Coded:
    """The rows that have a target, if there is one."""

    names: list[str]
    features: Categories
    known: dict[str, Codes]
    """Y for the target and Z for what is given, where the call has them."""

    @classmethod
    def of(cls, frame: Source, options: Variables, *, each_other: bool = False) -> Self:
        """Features that meet `each_other` are worth sorting by Z or Y: a cell fills fewer words."""
        whole, known = convert(frame, options), {}
        given, conditions = _given(whole, options)
        if whole.X.is_frame:
            table, target, chosen, kinds = _find_quickly(whole, options, given)
            read = partial(read_categories, table, chosen.names, kinds)
        else:
            target, chosen = _find_in_matrix(whole, options, given)
            read = partial(read_matrix, whole.X.named(chosen.names))
        require_features(chosen, 1 + each_other, whole.X.shape[0])
        rows, runner = np.arange(whole.X.shape[0]), options.runner
        if target:
            rows, known["Y"] = rows[target.present], target_codes(target)
        if given:
            coded = read_categories(conditions, given, kinds_of(conditions, given), rows, Runner())
            known["Z"] = reduce(joint_codes, coded.codes(np.arange(len(given))))
        if each_other and known:
            order = np.argsort(known.get("Z", known.get("Y", rows)), kind="stable")
            rows, known = rows[order], {name: codes[order] for name, codes in known.items()}
        return cls(chosen.names, read(rows, runner), known)


def _find(
    source: Source, options: Variables, given: list[str]
) -> tuple[pl.DataFrame, Outcome | None, Features]:
    reserved = _reserved(options, given)
    if options.target is not None:
        data = as_dataset(source, options, reserved=reserved, categories=True)
        return data.X.table(), read_target(data.obs, data.target, options.task), data.features
    table, features = as_table(source, None, options.exclude), options.features
    chosen = choose_features(
        table, features, exclude=options.exclude, reserved=reserved, categories=True
    )
    return table, None, chosen


def _reserved(options: Variables, given: list[str]) -> list[str]:
    """Unless they are named, the given columns are no features."""
    return [] if isinstance(options.features, str | tuple) else given


def _find_in_matrix(
    data: Dataset, options: Variables, given: list[str]
) -> tuple[Outcome | None, Features]:
    target = options.target
    stand_in = pl.lit(0).alias(unused_name("target", {*data.obs.columns, *data.names}))
    asked = replace(options, target=stand_in) if target is None else options
    data = as_dataset(data, asked, reserved=_reserved(options, given))
    outcome = None if target is None else read_target(data.obs, data.target, options.task)
    return outcome, data.features


def _find_quickly(
    data: Dataset, options: Variables, given: list[str]
) -> tuple[pl.DataFrame, Outcome | None, Features, NDArray[np.uint8]]:
    """Numbers and flags always qualify, and judging 100,000 would take longer than scoring them."""
    by_default = options.features is None and options.exclude is None
    if not by_default or isinstance(options.target, pl.Expr) or not data.is_whole_frame:
        table, target, chosen = _find(data, options, given)
        return table, target, chosen, kinds_of(table, chosen.names)
    table, names, kinds = data.obs, data.names, plain_kinds(data.obs)
    if options.target is not None:
        given = [require_column(names, options.target, "target"), *given]
    kinds[[names.index(name) for name in given]] = Kind.UNKNOWN
    inspected = {names[at]: at for at in [0, *np.flatnonzero(kinds >= Kind.NOMINAL).tolist()]}
    some, target, chosen = _find(table[list(inspected)], options, given)
    kinds[list(inspected.values())] = Kind.UNKNOWN
    kinds[[inspected[name] for name in chosen.names]] = kinds_of(some, chosen.names)
    usable = kinds != Kind.UNKNOWN
    return (
        table,
        target,
        replace(chosen, names=list(compress(names, usable.tobytes()))),
        kinds[usable],
    )


def _given(data: Dataset, options: Variables) -> tuple[list[str], pl.DataFrame]:
    if options.given is None:
        return [], data.obs
    if not data.X.is_frame:
        named = set(column_names(schema_of(data.obs) | data.X.schema, options.given, "given"))
        data = replace(data, X=data.X.named([name for name in data.names if name in named]))
    table = as_table(data, None, options.given)
    if not (given := known_names(table, options.given, "given")):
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
