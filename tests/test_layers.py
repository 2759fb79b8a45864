"""Which package may import which. Imports in functions and under TYPE_CHECKING count too."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import polars_tsp

ROOT = "polars_tsp"
PACKAGE = Path(polars_tsp.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}

# Lowest first. Each may also import `_core` and itself.
MAY_IMPORT = {
    "_core": set(),
    "_kernels": set(),
    "stats": {"_kernels"},
    "data": set(),
    "io": {"data"},
    "study": {"stats", "data"},
    "search": {"_kernels", "stats", "data", "study"},
    "pairs": {"stats", "data"},
    "information": {"_kernels", "stats", "data", "study", "pairs"},
    "results": {"stats"},
    "report": {"results"},
    "relief": {"_kernels", "stats", "data", "study", "results", "report"},
}
MAY_IMPORT["screening"] = set(MAY_IMPORT)
MAY_IMPORT["signature"] = set(MAY_IMPORT) - {"screening", "relief"}
MAY_IMPORT["pipeline"] = set(MAY_IMPORT)
MAY_IMPORT["entry points"] = set(MAY_IMPORT)
ENTRY_POINTS = {"", "__main__", "cli", "sklearn", "chaining", "namespaces", "datasets"}


def imports(source, package):
    """Our modules that some source in a `package` imports, anywhere and in any form."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            inner = (f"{module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else module for name in inner}
    return {name for name in names if name.split(".")[0] == ROOT}


def layer(module):
    part = module.partition(".")[2].partition(".")[0]
    return "entry points" if part in ENTRY_POINTS else part


@pytest.fixture(scope="module")
def graph():
    return {
        module: imports(
            path.read_text(encoding="utf-8"),
            ".".join(path.parent.relative_to(PACKAGE.parent).parts),
        )
        for module, path in MODULES.items()
    }


@pytest.mark.parametrize(
    "source",
    [
        "import polars_tsp.io.files",
        "import numpy, polars_tsp.io.files as files",
        "from polars_tsp.io import files",
        "from ..io.files import anything",
        "def lazy():\n    from polars_tsp.io.files import anything",
        "if TYPE_CHECKING:\n    from polars_tsp.io.files import Anything",
    ],
)
def test_every_form_of_import_is_seen(source, monkeypatch):
    monkeypatch.setitem(MODULES, "polars_tsp.io.files", None)
    assert imports(source, "polars_tsp.stats") == {"polars_tsp.io.files"}


def test_every_module_is_in_a_layer():
    assert {layer(module) for module in MODULES} <= set(MAY_IMPORT)


@pytest.mark.parametrize("name", MAY_IMPORT)
def test_a_layer_imports_only_what_it_may(graph, name):
    allowed = MAY_IMPORT[name] | {"_core", name}
    forbidden = [
        f"{module} imports {imported}"
        for module in sorted(graph)
        if layer(module) == name
        for imported in sorted(graph[module])
        if layer(imported) not in allowed
    ]
    assert not forbidden, "\n".join(forbidden)


def test_no_module_is_in_an_import_cycle(graph):
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)
