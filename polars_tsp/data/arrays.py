"""Values given in place of a column's name, as in `rank(X, y, groups=donors)`."""

from collections.abc import Iterator, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from polars_tsp._core.errors import InputError, OptionError, ref
from polars_tsp.data.convert import from_pandas, series_from_pandas
from polars_tsp.data.dataset import Dataset
from polars_tsp.data.names import unused_name

_ONE_COLUMN = {
    "target": "y",
    "event": "event",
    "censored": "censored",
    "last_follow_up": "last_follow_up",
    "groups": "group",
}
_SEVERAL_COLUMNS = {"strata": "stratum", "covariates": "covariate", "given": "given"}
_DEFAULT_NAMES = _ONE_COLUMN | _SEVERAL_COLUMNS
_FEWEST_VALUES = 4  # A shorter list is of names, be they mistaken ones.


def arrays_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of a call that hold a value for each row."""
    return {
        option: given
        for option, given in arguments.items()
        if option in _DEFAULT_NAMES and _holds_values(given, option)
    }


def with_arrays(data: Dataset, arguments: Mapping[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The table with the arrays as columns, and the arguments with their names.

    A Series takes the place of the column of its name, as the result of an expression does: it was
    probably made from that column, which as a feature would give the target away.
    """
    if not (arrays := arrays_among(arguments)):
        return data, dict(arguments)
    if (fields := survival_fields(arrays.get("target"))) is not None:
        if arguments.get("event") is not None or arguments.get("censored") is not None:
            raise OptionError(f"The target has a field of events already. Drop {ref('event')}.")
        arrays["event"], arrays["target"] = (pl.Series(f, arrays["target"][f]) for f in fields)
    taken = set() if data.is_whole_frame else set(data.names)
    for option, given in arguments.items():
        if option in _DEFAULT_NAMES or option in ("features", "exclude"):
            entries = given if isinstance(given, list | tuple) and option not in arrays else [given]
            taken.update(each for each in entries if isinstance(each, str))
    known, added, names = {*data.obs.columns, *data.annotations.columns}, [], dict(arguments)
    for option, given in arrays.items():
        own = []
        for column in _columns(given, option):
            if isinstance(column, pl.Series):
                _require_rows(column, option, data.X.shape[0])
                if not (name := column.name) or name in taken or name in data.annotations.columns:
                    name = unused_name(name or _DEFAULT_NAMES[option], known | taken)
                taken.add(name)
                added.append(column.alias(name))
            own.append(added[-1].name if isinstance(column, pl.Series) else column)
        if option in _ONE_COLUMN and len(own) != 1:
            raise OptionError(f"{ref(option, bare=True)} must be one column, not {len(own):,}.")
        names[option] = own[0] if option in _ONE_COLUMN else own
    obs = _with_columns(data.obs, added)
    return replace(data, obs=obs, X=Dataset.of(obs).X if data.is_whole_frame else data.X), names


def survival_fields(target: Any) -> tuple[str, str] | None:
    """The names of the event and of the time, if this is scikit-survival's structured array."""
    if not isinstance(target, np.ndarray) or target.dtype.names is None:
        return None
    fields = sorted(target.dtype.names, key=lambda name: target.dtype[name].kind != "b")
    if [target.dtype[name].kind == "b" for name in fields] != [True, False]:
        raise InputError(
            f"A structured target needs a Boolean field of events and a field of times, and this "
            f"one is {target.dtype}."
        )
    return fields[0], fields[1]


def require_same_order(source: Any, arrays: Mapping[str, Any]) -> None:
    """pandas would match such rows by label, and scikit-learn by position."""
    rows = getattr(source, "obs", source)
    for option, given in arrays.items():
        if hasattr(rows, "iloc") and hasattr(given, "iloc"):
            ours, theirs = rows.index, given.index
            if len(ours) == len(theirs) and not ours.equals(theirs) and ours.isin(theirs).all():
                raise InputError(
                    f"{ref(option, bare=True)} has the table's row labels in another order. Match "
                    "them with .loc[...], or go by position with .to_numpy()."
                )


def _holds_values(given: Any, option: str) -> bool:
    if isinstance(given, str | pl.Expr) or not isinstance(given, Sized) or _is_scalar(given):
        return False
    if isinstance(given, pl.DataFrame):
        return "feature" not in given.columns
    if isinstance(given, Mapping) or len(getattr(given, "shape", ())) > 1:
        return True
    if isinstance(given, list | tuple) and len(given) < _FEWEST_VALUES:
        return any(not _is_scalar(each) for each in given)
    return option in _ONE_COLUMN or not _are_names(given)


def _is_scalar(given: Any) -> bool:
    return (
        isinstance(given, str) or getattr(given, "ndim", None) == 0 or not isinstance(given, Sized)
    )


def _are_names(given: Any) -> bool:
    """Names never repeat, and the labels of strata always do."""
    if not all(isinstance(each, str | pl.Expr) for each in given):
        return False
    texts = [each for each in given if isinstance(each, str)]
    return len(set(texts)) == len(texts)


def _columns(given: Any, option: str) -> Iterator[pl.Series | str | pl.Expr]:
    """Each column of an argument, which may be a list that mixes them with names."""
    if isinstance(given, pl.DataFrame):
        yield from given
    elif isinstance(given, Mapping):
        yield from (_series(values, option).alias(str(name)) for name, values in given.items())
    elif hasattr(given, "iloc") and hasattr(given, "columns"):
        yield from from_pandas(given.reset_index(drop=True))
    elif isinstance(given, list | tuple) and any(_is_array(each) for each in given):
        for each in given:
            yield from [each] if isinstance(each, str | pl.Expr) else _columns(each, option)
    elif len(getattr(given, "shape", ())) == 2:
        table = given.toarray() if hasattr(given, "toarray") else np.asarray(given)
        yield from (_series(column, option) for column in table.T)
    elif isinstance(given, list | tuple) and not _is_scalar(given[0]):
        yield from (_series(column, option) for column in zip(*given, strict=True))
    else:
        yield _series(given, option)


def _is_array(given: Any) -> bool:
    return bool(getattr(given, "shape", ()))


def _series(given: Any, option: str) -> pl.Series:
    if isinstance(given, pl.Series):
        return given
    if hasattr(given, "isna"):
        name = getattr(given, "name", None)
        return series_from_pandas(name if isinstance(name, str) else "", given)
    if hasattr(given, "to_pylist"):
        return pl.Series(given)
    if isinstance(given, np.ndarray) and given.dtype.kind == "S":
        given = np.char.decode(given)
    if isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype.kind in "biufUM":
        return pl.Series(np.ascontiguousarray(given), nan_to_null=True)
    cells = [each.item() if isinstance(each, np.generic) else each for each in given]
    if not all(map(_is_scalar, cells)):
        raise OptionError(f"{ref(option, bare=True)} must have one value for each row.")
    gaps = [None if isinstance(each, float) and np.isnan(each) else each for each in cells]
    return pl.Series(gaps, strict=False)


def _require_rows(column: pl.Series, option: str, n_rows: int) -> None:
    if len(column) != n_rows:
        raise InputError(
            f"{ref(option, bare=True)} has {len(column):,} values, and the table {n_rows:,} rows. "
            "Give one value for each row, with the samples in rows."
        )


def _with_columns(table: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    """`with_columns` is slow on a wide table."""
    if not table.width:
        return pl.DataFrame(columns)
    table, positions = table.clone(), {name: at for at, name in enumerate(table.columns)}
    for column in columns:
        if column.name in positions:
            table.replace_column(positions[column.name], column)
    return table.hstack([column for column in columns if column.name not in positions])
