"""Every public call and command, ready to run on one table, with the work that it has to do."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks import tables
from polars_tsp import TspError, rank, read_table, signature
from polars_tsp.cli.app import run

_NPERM = 99
_PAIRS = 10_000
_FEW = 100


@dataclass(frozen=True)
class Call:
    name: str
    run: Callable[[], Any]
    kind: str
    """Calls of one kind count their work in the same unit."""
    work: float
    in_process: bool = True


def calls(table: Any, folder: Path) -> Iterator[Call]:
    n, p = table.height, table.width - 1
    sizes = {"cells": n * p, "searching": n * comb(p, 2), "neighbours": n * n * p}
    for area in (
        _pairs,
        _information,
        _relief,
        _searches,
        _signatures,
        _cohorts,
        _estimators,
        _files,
        _commands,
    ):
        for name, call, kind, *times in area(table, folder):
            unit = sizes.get(kind, sizes["cells"]) if kind != "screening" else sizes["searching"]
            yield Call(name, call, kind, unit * np.prod(times), name != "`polars-tsp workflow`")


def _pairs(table: Any, _: Path) -> Iterator[tuple[Any, ...]]:
    p, few = table.width - 1, table[:_FEW, -_FEW:]
    some = {"sample": min(_PAIRS, comb(p, 2)), "seed": 1}
    yield "`transform`", partial(table.tsp.transform, **some), "building", some["sample"] / p
    lazily = table.lazy().tsp.transform
    yield "lazy `transform`", lambda: lazily(**some).collect(), "building", some["sample"] / p
    struct = pl.struct(table.columns[:40]).tsp.transform()
    yield "`transform` of a struct", partial(table.select, struct), "building", comb(40, 2) / p
    yield "`ge`", partial(table.select, pl.exclude("class").tsp.ge("g0")), "building"
    share, relations = few.height**2 * few.width / table.height / p, few.tsp.kendall()
    yield "`kendall`", few.tsp.kendall, "building", share
    yield "`kendall_inverse`", relations.tsp.kendall_inverse, "building", share


def _information(table: Any, _: Path) -> Iterator[tuple[Any, ...]]:
    mi, some = table.mi, table[:, -3 * _FEW :]
    each_pair = some.width**2 / table.width
    yield "`mi.scores`", partial(mi.scores, "class"), "cells"
    yield "`mi.scores`, given", partial(mi.scores, "class", given="g0"), "cells"
    yield "`mi.bin`", mi.bin, "cells"
    yield "`mi.score`", partial(table.select, pl.exclude("class").mi.score("class")), "cells"
    grouped = table.unpivot(index="class").group_by("variable")
    yield "`mi.score`, grouped", partial(grouped.agg, pl.col("value").mi.score("class")), "cells"
    for method in ("CMIM", "JMI", "CMI"):
        yield (
            f"`mi.select`, {method}",
            partial(mi.select, "class", k=10, method=method),
            "cells",
            10,
        )
    yield "`mi.keep_best`", partial(mi.keep_best, "class"), "cells"
    yield "`mi.matrix`", some.mi.matrix, "counting", each_pair
    yield (
        "`mi.scores`, minCmi",
        partial(some.mi.scores, "class", measure="minCmi"),
        "counting",
        each_pair,
    )


def _relief(table: Any, _: Path) -> Iterator[tuple[Any, ...]]:
    for name in ("ReliefFexpRank", "MultiSURF"):
        score = partial(table.relief.score, "class", estimator=name)
        yield f"`relief.score`, {name}", score, "neighbours"
        permute = partial(table.relief.permute, "class", estimator=name, nperm=19, seed=1)
        yield f"`relief.permute`, {name}", permute, "neighbours", 2
    amounts = tables.with_amounts(table)
    yield "`relief.score`, amounts", partial(amounts.relief.score, "class"), "neighbours"
    yield "`relief.keep_best`", partial(table.relief.keep_best, "class"), "neighbours"


def _searches(table: Any, folder: Path) -> Iterator[tuple[Any, ...]]:
    row, amounts = pl.row_index(), tables.with_amounts(table)
    age = pl.Series(np.random.default_rng(2).uniform(20, 80, table.height))
    designs = {
        "classes": (table, {}),
        "amounts": (amounts, {}),
        "strata": (table.with_columns(batch=row // 2 % 3), {"strata": "batch"}),
        "covariates": (table.with_columns(age=age), {"covariates": "age"}),
        "groups": (table.with_columns(donor=row // 4 * 2 + row % 2), {"groups": "donor"}),
        "survival": (amounts.with_columns(dead=row % 3 > 0), {"event": "dead"}),
    }
    for name, (frame, design) in designs.items():
        yield f"`rank`, {name}", partial(frame.tsp.rank, "class", **design), "searching"
        screen = partial(frame.tsp.screen, "class", nperm=_NPERM, seed=1, **design)
        yield f"`screen`, {name}", screen, "screening"
    yield "`tsp.keep_best`", partial(table.tsp.keep_best, "class"), "searching"
    screen = partial(table.tsp.screen, "class", nperm=_NPERM, seed=1)
    yield "`screen`, per class", partial(screen, per_class=True), "screening"
    found = cache(screen)
    yield "`all_significant`", lambda: found().all_significant(), "searching"
    yield "`all_significant`, fdr", lambda: found().all_significant(fdr=0.05), "searching"
    yield "`screen`, filtered", partial(screen, most_variable=_FEW), "cells"
    matrix = table.drop("class").to_numpy()
    yield "`rank` of (X, y)", partial(rank, matrix, table["class"].to_numpy()), "searching"
    yield "`write_report`", lambda: found().write_report(folder / "report.html"), "cells"


def _signatures(table: Any, folder: Path) -> Iterator[tuple[Any, ...]]:
    for model, searches in (("votes", 1), ("pairs", 6), ("panel", 6)):
        fit = partial(signature.fit, table, "class", model=model, seed=1)
        yield f"`fit`, {model}", fit, "searching", searches
        validate = partial(signature.cross_validate, table, "class", model=model, seed=1)
        yield f"`cross_validate`, {model}", validate, "searching", 5 * searches
    fitted = cache(fit)
    for name in ("predict", "explain", "validate"):
        yield f"`{name}`", lambda name=name: getattr(fitted(), name)(table), "cells"
    path = folder / "signature.json"
    yield "`save` and `load`", lambda: (fitted().save(path), signature.load(path)), "cells"
    yield "`fit`, k auto", partial(fit, k="auto"), "searching", searches
    yield "`fit`, platform", partial(fit, platform=table.drop("class")), "searching", searches
    yield "`cross_validate`, baselines", partial(validate, baselines=True), "searching", 30
    yield "`recalibrate`", lambda: fitted().recalibrate(table), "cells"
    yield "`expr`", lambda: table.select(fitted().expr()), "cells"
    for end in ("csv", "xlsx", "R"):
        yield f"`export`, {end}", lambda end=end: fitted().export(folder / f"own.{end}"), "cells"


def _cohorts(table: Any, folder: Path) -> Iterator[tuple[Any, ...]]:
    """A survival study in three cohorts, with a covariate."""
    row, age = pl.row_index(), np.random.default_rng(2).uniform(20, 80, table.height)
    study = tables.with_amounts(table).with_columns(dead=row % 4 > 0, age=age, site=row % 3)
    design = {"event": "dead", "strata": "site", "covariates": "age"}
    fitted = cache(partial(signature.fit, study, "class", seed=1, **design))
    tested = cache(lambda: fitted().validate(study, **design))
    crossed = partial(signature.cross_validate, study, "class", seed=1, **design)
    yield "`cross_validate`, cohorts", lambda: crossed().auc_at, "searching", 50
    yield "`validate`, cohorts", lambda: fitted().validate(study, **design).comparison, "cells"
    yield "`write_report`, cohorts", lambda: tested().write_report(folder / "v.html"), "cells"
    yield "`predict`, times", lambda: fitted().predict(study, times=[fitted().horizon]), "cells"
    paths = [folder / f"cohort{site}.csv" for site in range(3)]
    for path, part in zip(paths, study.partition_by("site"), strict=True):
        part.write_csv(path)
    yield "`read_table`, three files", partial(read_table, paths), "reading"


def _estimators(table: Any, _: Path) -> Iterator[tuple[Any, ...]]:
    from polars_tsp import sklearn

    values, labels = table.drop("class").to_numpy(), table["class"].to_numpy()
    for name, *work in (
        ("TopScoringPairs", "searching"),
        ("KTSPClassifier", "searching"),
        ("PanelClassifier", "searching", 6),
        ("InformationSelector", "cells"),
        ("ReliefSelector", "neighbours"),
    ):
        yield f"`{name}.fit`", partial(getattr(sklearn, name)().fit, values, labels), *work
    amounts = tables.with_amounts(table)["class"].to_numpy()
    followed = np.rec.fromarrays([np.arange(len(amounts)) % 4 > 0, amounts], names="event,time")
    for name, y in (("PanelRegressor", amounts), ("PanelSurvival", followed)):
        yield f"`{name}.fit`", partial(getattr(sklearn, name)().fit, values, y), "searching", 6


def _files(table: Any, folder: Path) -> Iterator[tuple[Any, ...]]:
    genes = table.drop("class").transpose(include_header=True)
    for name, write, options in (
        ("table.csv", table.write_csv, {}),
        ("table.parquet", table.write_parquet, {}),
        ("table.xlsx", table.write_excel, {}),
        ("table.h5ad", partial(_write_h5ad, table), {}),
        ("genes.csv", genes.write_csv, {"features_in_rows": True}),
    ):
        write(folder / name)
        yield f"`read_table`, {name}", partial(read_table, folder / name, **options), "reading"


def _write_h5ad(table: pl.DataFrame, path: Path) -> None:
    from anndata import AnnData

    AnnData(table.drop("class").to_numpy(), obs={"class": table["class"].to_list()}).write(path)


def _commands(table: Any, folder: Path) -> Iterator[tuple[Any, ...]]:
    """In this process, so without the time that Python takes to start. The workflow has its own."""
    path, saved, target = folder / "table.csv", folder / "fit.json", ["--target", "class"]
    for arguments, out, *work in (
        (["transform", path, "--sample", 500, "--seed", 1], "pairs.parquet", "reading"),
        (["rank", path, *target], "best.tsv", "searching"),
        (["relief", path, *target], "relief.tsv", "neighbours"),
        (["screen", path, *target, "--nperm", _NPERM, "--seed", 1], "results", "screening"),
        (["fit", path, *target, "--seed", 1], saved.name, "searching", 36),
        (["predict", saved, path], "calls.tsv", "reading"),
        (["recalibrate", saved, path], "local.json", "reading"),
        (["export", saved], "formula.R", "reading"),
        (["validate", saved, path], "validation.html", "reading"),
    ):
        words = [*map(str, arguments), "--out", str(folder / out)]
        yield f"`polars-tsp {words[0]}`", partial(_command, words), *work
    keys = [f"input={path}", "target=class", f"nperm={_NPERM}", "seed=1"]
    workflow = [sys.executable, "-m", "polars_tsp", "workflow", "--config", *keys]
    start = partial(subprocess.run, workflow, cwd=folder, check=True, capture_output=True)
    yield "`polars-tsp workflow`", start, "screening"


def _command(words: list[str]) -> None:
    if run(words):
        raise TspError(f"polars-tsp {words[0]} failed.")
