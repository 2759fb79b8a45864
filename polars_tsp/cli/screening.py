"""`screen` and `demo`."""

from dataclasses import dataclass

from polars_tsp._core.parallel import Running
from polars_tsp.cli.flags import OutFolder, TablePaths
from polars_tsp.cli.output import check_inputs, show, writing
from polars_tsp.datasets import GOLUB_PATH
from polars_tsp.io import Layout
from polars_tsp.pipeline.folder import check_folder
from polars_tsp.pipeline.request import OutputOptions, Request
from polars_tsp.pipeline.results import Results, planned_files, signpost
from polars_tsp.pipeline.signature_run import SignatureOptions
from polars_tsp.screening.options import ScreenOptions, SearchOptions


@dataclass(frozen=True, kw_only=True)
class DemoOptions(Running, SearchOptions):
    seed: int | None = 1


def screen(
    tables: TablePaths,
    layout: Layout,
    options: ScreenOptions,
    learning: SignatureOptions,
    output: OutputOptions,
    out: OutFolder = "results",
) -> None:
    """Find the best pairs, test them, and write a report."""
    _run(Request(tuple(tables), layout, options, learning, output), out)


def demo(options: DemoOptions, out: OutFolder = "polars-tsp-demo") -> None:
    """Screen all gene pairs of the Golub leukaemia table."""
    _run(Request.of(str(GOLUB_PATH), options.as_dict() | {"target": "class"}), out)


def _run(request: Request, out: str) -> None:
    check_inputs(request.inputs)
    with writing():
        check_folder(out, planned_files(request, out), request.inputs)
    results = Results.of(request)
    with writing():
        results.write(out)
    show(results, signpost(out))
