import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import polars_tsp

PACKAGE = Path(polars_tsp.__file__).parent
LAYERS = [
    {"study"},
    {"io", "search"},
    {"relief", "information", "pairs", "datasets"},
    {"screening"},
    {"signature"},
    {"report"},
    {"pipeline"},
    {"namespaces", "chaining", "sklearn", "cli", "__main__"},
]
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path, *, lazy):
    """Our modules that a file imports as it loads, or with `lazy` anywhere."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree) if lazy else tree.body:
        if isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def height(module):
    """The kernels and the shared helpers are at the bottom."""
    part = module.split(".")[1]
    if part == "errors" or (part.startswith("_") and part != "__main__"):
        return -1
    (level,) = [level for level, layer in enumerate(LAYERS) if part in layer]
    return level


@pytest.mark.parametrize("lazy", [False, True])
def test_imports_point_down(lazy):
    upward = [
        (module, imported)
        for module, path in MODULES.items()
        for imported in imports(path, lazy=lazy)
        if "polars_tsp" not in (module, imported) and height(imported) > height(module)
        # A result draws and prints itself on demand.
        if not (lazy and imported.startswith("polars_tsp.report"))
    ]
    assert not upward


def test_imports_form_no_circle():
    graph = {module: set(imports(path, lazy=False)) for module, path in MODULES.items()}
    del graph["polars_tsp"]
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)
