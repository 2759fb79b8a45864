"""Information scores and feature selection on a frame."""

from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from polars_tsp._core.errors import ref
from polars_tsp._core.limits import require_memory
from polars_tsp._core.options import takes
from polars_tsp._core.parallel import blocks_of
from polars_tsp.data.columns import choose_features
from polars_tsp.data.convert import collect
from polars_tsp.data.dataset import Source
from polars_tsp.data.names import unused_name
from polars_tsp.data.remembered import remember, roles_of
from polars_tsp.information.criteria import CRITERIA
from polars_tsp.information.greedy import choose
from polars_tsp.information.measures import MATRICES, SCORES, each_against_each, extremes
from polars_tsp.information.options import MatrixOptions, ScoresOptions, SelectOptions, Variables
from polars_tsp.information.reading import Kind, code_numbers, kinds_of
from polars_tsp.information.variables import Coded, require_variables
from polars_tsp.pairs.columns import as_columns, as_table
from polars_tsp.pairs.options import FeatureOptions

_RESULT = pl.Schema({"feature": pl.String(), "score": pl.Float64()})


@takes(ScoresOptions)
def scores(frame: Source, options: ScoresOptions) -> pl.DataFrame:
    """Each feature's mutual information with the target, in nats, or another of praznik's scores.

    Returns `feature, score`, or for minMaxCmi `feature, min, max`. Reals are cut into praznik's
    equal-width bins. A feature with missing values gets the score of its complete rows, times their
    share of all rows.

    >>> table = pl.DataFrame({"p": [1, 1, 1, 0, 0, 0], "q": [1, 2, 3] * 2, "y": list("aaabbb")})
    >>> scores(table, "y").rows(), scores(table, "y", given="p").rows()
    ([('p', 0.6931471805599453), ('q', 0.0)], [('q', 0.0)])
    """
    measure = SCORES[name := options.measure or ("mi" if options.given is None else "cmi")]
    require_variables(name, measure, options)
    coded = Coded.of(frame, options, each_other=measure.uses("W"))
    if measure.extremes:
        found = extremes(measure, coded.features, coded.known, options.runner)
        columns = found if len(found) > 1 else {"score": found[measure.extremes[0]]}
    else:
        columns = {"score": measure.on(coded.features, coded.known, options.runner)}
    return pl.DataFrame(
        {"feature": pl.Series(coded.names, dtype=pl.String), **columns}, nan_to_null=True
    )


@takes(MatrixOptions)
def matrix(frame: Source, options: MatrixOptions) -> pl.DataFrame:
    """The mutual information of each two features, or another of praznik's matrices.

    Returns the column `feature`, which names the rows, and then a column for each feature.

    >>> matrix(pl.DataFrame({"p": [1, 1, 0, 0], "q": [5, 5, 7, 7]}), measure="nmi").rows()
    [('p', 0.0, 1.0), ('q', 1.0, 0.0)]
    """
    measure = MATRICES[name := options.measure or ("mi" if options.given is None else "cmi")]
    require_variables(name, measure, options)
    coded = Coded.of(frame, options, each_other=True)
    size = len(coded.names)
    require_memory(
        10 * size**2, f"A matrix of {size:,} features", f"Choose fewer with {ref('features')}."
    )
    values = each_against_each(measure, coded.features, coded.known, options.runner)
    if options.zero_diagonal:
        np.fill_diagonal(values, 0)
    title = unused_name("feature", coded.names)
    columns = pl.DataFrame(as_columns(pl.Series(values.ravel(), nan_to_null=True), coded.names))
    return columns.insert_column(0, pl.Series(title, coded.names))


@takes(SelectOptions)
def select(frame: Source, options: SelectOptions) -> pl.DataFrame:
    """Pick up to `k` features one by one, as the praznik function named by `method` does.

    The result has each pick's `feature` and `score`, the method's criterion at that step. Of
    criteria within 1e-12 of each other the earlier column wins.

    >>> table = pl.DataFrame({"p": [1, 0] * 3, "copy": [1, 0] * 3, "y": list("ababab")})
    >>> select(table, "y", k=2, method="CMIM").rows()
    [('p', 0.6931471805599453)]
    """
    coded = Coded.of(frame, options.part(Variables))
    picks = pick(coded, options)
    return pl.DataFrame(
        {"feature": [coded.names[at] for at in picks], "score": list(picks.values())}, _RESULT
    )


def pick(coded: Coded, options: SelectOptions) -> dict[int, float]:
    criterion, k = CRITERIA[options.method], min(options.k, len(coded.names))
    criterion = replace(criterion, stops=criterion.stops or options.positive)
    return choose(criterion, coded.features, coded.known["Y"], k, options.runner)


@takes(FeatureOptions)
def bin(frame: Source, options: FeatureOptions) -> pl.DataFrame:
    """The table as the scores see it: each column that they bin holds its bins, from 1.

    Excluded columns stay as they are.

    >>> bin(pl.DataFrame({"p": [0.1, 0.2, None, 0.9], "q": [5, 5, 7, 9]})).rows()
    [(1, 5), (1, 5), (None, 7), (2, 9)]
    """
    table = collect(as_table(frame, options, options.exclude))
    names = choose_features(table, options.features, exclude=options.exclude).names
    kinds, rows, binned = kinds_of(table, names), np.arange(table.height), []
    for start, stop in blocks_of(len(names), table.height, share=1 / 4):
        whole = kinds[start:stop] == Kind.WHOLE
        codes = code_numbers(table, names[start:stop], whole, rows)
        bins = pl.Series(codes[~whole].ravel() + 1)
        bins = bins.replace(0, None) if codes.min() < 0 else bins
        binned += as_columns(bins, list(compress(names[start:stop], ~whole)))
    whole_table = pl.DataFrame(table.to_dict() | {column.name: column for column in binned})
    return remember(whole_table, roles_of(frame))
