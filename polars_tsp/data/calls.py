"""What a call on a table does before its options are checked."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_tsp._core.errors import OptionError
from polars_tsp._core.options import declared
from polars_tsp.data.arrays import arrays_among, require_same_order, with_arrays
from polars_tsp.data.convert import convert
from polars_tsp.data.options import ValueOptions
from polars_tsp.data.remembered import remember, roles_of, with_remembered


@dataclass(frozen=True, kw_only=True)
class TableCall(ValueOptions):
    """Arrays become columns, and remembered roles become options, so later steps see only names."""

    @classmethod
    def of_call(cls, subject: Any, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        known = [each.name for each in declared(cls)]
        positional = known[: known.index("features") + 1]
        if len(args) > len(positional) or not kwargs.keys().isdisjoint(positional[: len(args)]):
            return subject, cls(*args, **kwargs)  # Python says what is amiss.
        given, roles = dict(zip(positional, args, strict=False)) | kwargs, roles_of(subject)
        if arrays := arrays_among(given):
            require_same_order(subject, arrays)
            parts = {n: given[n] for n in ("layer", "use_raw", "gene_symbols") if n in given}
            data, given = with_arrays(convert(subject, ValueOptions(**parts)), given)
            if "event" in given and "event" not in known:
                raise OptionError(
                    "This call cannot allow for censoring. Use `rank`, `screen` or `fit`."
                )
            if isinstance(subject, pl.DataFrame | pl.LazyFrame):
                is_lazy = isinstance(subject, pl.LazyFrame)
                subject = remember(data.obs.lazy() if is_lazy else data.obs, roles)
            else:
                subject = data
        if roles.columns:
            given = with_remembered(subject, roles, given, set(known))
        return subject, cls(**given)
