"""Information scores and feature selection on a frame."""

from dataclasses import replace

import polars as pl

from polars_tsp._checks import flag, one_of, whole_number
from polars_tsp._limits import MAX_K
from polars_tsp._parallel import Runner
from polars_tsp.errors import OptionError
from polars_tsp.information.blocks import Categories, Codes
from polars_tsp.information.criteria import CRITERIA, Method
from polars_tsp.information.greedy import choose
from polars_tsp.information.measures import Measure, measure
from polars_tsp.information.reading import find_features, read_categories, target_codes
from polars_tsp.study.columns import Columns
from polars_tsp.study.frames import Frame, collect
from polars_tsp.study.target import Task, read_target

_RESULT = pl.Schema({"feature": pl.String(), "score": pl.Float64()})


def scores(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    exclude: Columns = None,
    task: Task | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """Each feature's mutual information with the target, in nats, as praznik's `miScores`.

    Reals are cut into praznik's equal-width bins. A feature with missing values gets the
    information in its complete rows, times their share of all rows.

    Args:
        frame: The table.
        target: The column to explain.
        features: Names or a selector; by default every numeric, Boolean and nominal column.
        exclude: Columns that are no features.
        task: "classification" or "regression", where the target's values leave it open.
        threads: By default, as many as polars uses.
        progress: Whether to show a progress bar; by default, on a terminal.

    >>> table = pl.DataFrame({"p": [1, 1, 1, 0, 0, 0], "q": [1, 2, 3] * 2, "y": list("aaabbb")})
    >>> scores(table, "y").rows()
    [('p', 0.6931471805599453), ('q', 0.0)]
    """
    runner = Runner.of(threads, progress)
    names, categories, labels = _read(frame, target, features, exclude, task, runner)
    information = measure(Measure.JOINT, categories, labels, None, runner)
    return pl.DataFrame({"feature": names, "score": information}, _RESULT)


def select(
    frame: Frame,
    target: str,
    features: Columns = None,
    *,
    k: int = 3,
    method: Method = "MIM",
    positive: bool = False,
    exclude: Columns = None,
    task: Task | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> pl.DataFrame:
    """Pick up to `k` features one by one, as the praznik function named by `method` does.

    The result has each pick's `feature` and `score`, the method's criterion at that step. Of
    criteria within 1e-12 of each other the earlier column wins. With `positive`, MRMR stops when
    no candidate scores above 0. The other options are those of `scores`.

    >>> table = pl.DataFrame({"p": [1, 0] * 3, "copy": [1, 0] * 3, "y": list("ababab")})
    >>> select(table, "y", k=2, method="CMIM").rows()
    [('p', 0.6931471805599453)]
    """
    k = whole_number("k", k, least=1, limit=MAX_K)
    criterion = CRITERIA[one_of("method", method, CRITERIA)]
    if flag("positive", positive):
        if method != "MRMR":
            raise OptionError(f"positive is an option of MRMR, not of {method}. Leave it out.")
        criterion = replace(criterion, stops=True)
    runner = Runner.of(threads, progress)
    names, categories, labels = _read(frame, target, features, exclude, task, runner)
    picks = choose(criterion, categories, labels, min(k, len(names)), runner)
    return pl.DataFrame(
        {"feature": [names[pick] for pick in picks], "score": list(picks.values())}, _RESULT
    )


def _read(
    frame: Frame,
    target: str,
    features: Columns,
    exclude: Columns,
    task: Task | None,
    runner: Runner,
) -> tuple[list[str], Categories, Codes]:
    table = collect(frame)
    outcome = read_target(table, target, task)
    columns = find_features(table, target, features, exclude)
    return columns.names, read_categories(columns, outcome.present, runner), target_codes(outcome)
