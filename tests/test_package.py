import ast
import inspect
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import polars_tsp
from polars_tsp import information, relief

PACKAGE = Path(polars_tsp.__file__).parent


def test_importing_and_transforming_load_nothing_heavy():
    program = (
        "import sys, polars, polars_tsp;"
        "polars.DataFrame({'a': [1], 'b': [2], 'c': [0]}).tsp.transform(sample=2);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "polars_tsp" in loaded
    assert not {"numba", "matplotlib", "sklearn", "snakemake", "typer", "jinja2"} & set(loaded)


def imported_roots(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


def test_kernels_know_no_polars_and_the_rest_no_numba():
    for path in PACKAGE.rglob("*.py"):
        assert ("polars" if "_kernels" in path.parts else "numba") not in imported_roots(path), path


def test_naive_twins_share_no_code_with_the_package():
    twins = list((Path(__file__).parent / "naive").glob("*.py"))
    assert twins
    assert not [path for path in twins if "polars_tsp" in imported_roots(path)]


@pytest.mark.parametrize("frame", [pl.DataFrame(), pl.LazyFrame()])
@pytest.mark.parametrize(
    ("namespace", "function"),
    [
        ("tsp", polars_tsp.transform),
        ("tsp", polars_tsp.rank),
        ("tsp", polars_tsp.screen),
        ("mi", information.scores),
        ("mi", information.select),
        ("relief", relief.score),
        ("relief", relief.permute),
    ],
)
def test_methods_show_the_signature_and_help_of_their_functions(frame, namespace, function):
    method = getattr(getattr(frame, namespace), function.__name__)
    expected = list(inspect.signature(function).parameters.values())[1:]
    assert list(inspect.signature(method).parameters.values()) == expected
    assert method.__doc__ == function.__doc__


def test_expression_namespaces():
    table = pl.DataFrame({"a": [1, 2, 3, 4], "b": [2.5] * 4, "y": [*"xxyy"], "g": [1] * 4})
    assert table.select(pl.col("a").tsp.ge("b")).to_series().to_list() == [False] * 2 + [True] * 2
    pairs = table.select(pl.struct("a", "b").tsp.transform(sep=">=")).to_series()
    assert pairs[0] == {"a>=b": False}
    scored = table.group_by("g").agg(pl.col("a").mi.score("y"))
    assert scored.row(0) == (1, pytest.approx(0.693147, abs=1e-6))
