"""Information scores and feature selection on a frame."""

from dataclasses import dataclass, replace

import polars as pl

from polars_tsp._limits import MAX_K
from polars_tsp._options import option, takes
from polars_tsp._parallel import Running
from polars_tsp.errors import OptionError, ref
from polars_tsp.information.blocks import Categories, Codes
from polars_tsp.information.criteria import CRITERIA, Method
from polars_tsp.information.greedy import choose
from polars_tsp.information.measures import Measure, measure
from polars_tsp.information.reading import read_categories, target_codes
from polars_tsp.study.cast import Cast
from polars_tsp.study.columns import require_features
from polars_tsp.study.frames import Frame
from polars_tsp.study.options import Roles

_RESULT = pl.Schema({"feature": pl.String(), "score": pl.Float64()})


@dataclass(frozen=True, kw_only=True)
class InformationOptions(Running, Roles):
    pass


@dataclass(frozen=True, kw_only=True)
class SelectOptions(InformationOptions):
    k: int = option(3, "The most features to pick.", least=1, limit=MAX_K)
    method: Method = option("MIM", "The selector, under praznik's name.")
    positive: bool = option(False, "MRMR stops when no candidate scores above 0.")


@takes(InformationOptions)
def scores(frame: Frame, options: InformationOptions) -> pl.DataFrame:
    """Each feature's mutual information with the target, in nats, as praznik's `miScores`.

    Reals are cut into praznik's equal-width bins. A feature with missing values gets the
    information in its complete rows, times their share of all rows.

    >>> table = pl.DataFrame({"p": [1, 1, 1, 0, 0, 0], "q": [1, 2, 3] * 2, "y": list("aaabbb")})
    >>> scores(table, "y").rows()
    [('p', 0.6931471805599453), ('q', 0.0)]
    """
    names, categories, labels = _read(frame, options)
    values = measure(Measure.JOINT, categories, labels, None, options.runner)
    return pl.DataFrame({"feature": names, "score": values}, _RESULT)


@takes(SelectOptions)
def select(frame: Frame, options: SelectOptions) -> pl.DataFrame:
    """Pick up to `k` features one by one, as the praznik function named by `method` does.

    The result has each pick's `feature` and `score`, the method's criterion at that step. Of
    criteria within 1e-12 of each other the earlier column wins.

    >>> table = pl.DataFrame({"p": [1, 0] * 3, "copy": [1, 0] * 3, "y": list("ababab")})
    >>> select(table, "y", k=2, method="CMIM").rows()
    [('p', 0.6931471805599453)]
    """
    criterion = CRITERIA[method := options.method]
    if options.positive:
        if method != "MRMR":
            name = ref("positive", bare=True)
            raise OptionError(f"{name} is an option of MRMR, not of {method}. Leave it out.")
        criterion = replace(criterion, stops=True)
    names, categories, labels = _read(frame, options)
    picks = choose(criterion, categories, labels, min(options.k, len(names)), options.runner)
    return pl.DataFrame(
        {"feature": [names[pick] for pick in picks], "score": list(picks.values())}, _RESULT
    )


def _read(frame: Frame, options: InformationOptions) -> tuple[list[str], Categories, Codes]:
    cast = Cast.of(frame, options, categories=True)
    require_features(cast.features, 1, cast.table.height)
    names, target = cast.features.names, cast.target
    categories = read_categories(cast.table[names], target.present, options.runner)
    return names, categories, target_codes(target)
