"""This copy of the package: its version, its files and the libraries beside it."""

import platform
from importlib.metadata import version
from pathlib import Path

VERSION = "0.3.0"
PACKAGE = Path(__file__).parents[1]
GOLUB_PATH = PACKAGE / "datasets" / "golub.csv"


def installed_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("polars", "numpy", "scipy", "numba")}
    return {"polars_tsp": VERSION, "python": platform.python_version(), **libraries}
