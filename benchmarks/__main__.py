"""`python -m benchmarks [SECTION ...]` prints a Markdown table. Run it on an idle machine."""

import argparse
import sys
from importlib.metadata import version

import polars as pl
from llvmlite.binding import get_host_cpu_name
from numba import config

from benchmarks import cliffs, first_use, growth, peers, scaling, speed, survey

SECTIONS = {
    "rank": speed.ranking,
    "screen": speed.screening,
    "permute": speed.permuting,
    "relief": speed.scoring,
    "transform": speed.transforming,
    "select": speed.selecting,
    "measures": speed.measuring,
    "multisurf": speed.surfing,
    "extract": speed.extracting,
    "signature": speed.fitting,
    "designs": scaling.designs,
    "cliffs": cliffs.cliffs,
    "survey": survey.survey,
    "first": first_use.first_use,
    "growth": growth.growth,
    "threads": scaling.threads,
    "core": scaling.core,
    "sizing": scaling.sizing,
    "memory": scaling.memory,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(SECTIONS)}")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
    packages = {name: version(name) for name in ("polars", "numpy", "numba")} | peers.versions()
    print(
        f"{pl.thread_pool_size()} threads, compiled for {config.CPU_NAME or get_host_cpu_name()}."
    )
    print(", ".join(f"{name} {number}" for name, number in packages.items()), end=".\n\n")
    print("| Work | Ours | Against | Figure | Target | |\n|---|---|---|---|---|---|")
    agreed = True
    for section in chosen:
        for row in SECTIONS[section]():
            print(row, flush=True)
            agreed &= "DIFFER" not in row.verdict
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
