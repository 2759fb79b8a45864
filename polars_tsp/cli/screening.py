"""`screen` and `demo`."""

from typing import Annotated

from polars_tsp import pipeline
from polars_tsp._parallel import Runner
from polars_tsp.cli import flags
from polars_tsp.cli.flags import Reading, Relief, Running, flag, names_of
from polars_tsp.cli.output import writing
from polars_tsp.datasets import GOLUB_PATH
from polars_tsp.pipeline.request import DEFAULTS

Permutations = Annotated[int, flag("How many permutations repeat the search.", "N")]


def screen(
    reading: Reading,
    *,
    out: flags.OutFolder = "results",
    features: flags.Features = None,
    k: flags.K = DEFAULTS["k"],
    nperm: Permutations = DEFAULTS["nperm"],
    seed: flags.Seed = None,
    disjoint: flags.Disjoint = DEFAULTS["disjoint"],
    both_orders: flags.BothOrders = DEFAULTS["both_orders"],
    tie_break: flags.TieBreakFlag = DEFAULTS["tie_break"],
    task: flags.TaskFlag = None,
    bins: Annotated[int, flag("Quantile bins for a numeric target.", "N")] = DEFAULTS["bins"],
    depth: flags.DepthFlag = DEFAULTS["depth"],
    scale: flags.Scale = DEFAULTS["scale"],
    sep: flags.Sep = DEFAULTS["sep"],
    signature: Annotated[bool, flag("Also fit a classifier, where the target allows.")] = True,
    running: Running,
    relief: Relief,
) -> None:
    """Find the best pairs, test them, and write a report."""
    options = {
        "features": names_of(features), "k": k, "nperm": nperm, "seed": seed,
        "disjoint": disjoint, "both_orders": both_orders, "tie_break": tie_break, "task": task,
        "bins": bins, "depth": depth, "scale": scale, "sep": sep, "signature": signature,
    }  # fmt: skip
    request = pipeline.Request.of(reading.table, reading.options | options | relief.options)
    _screen(request, out, running)


def demo(
    *,
    out: flags.OutFolder = "polars-tsp-demo",
    k: flags.K = DEFAULTS["k"],
    nperm: Permutations = DEFAULTS["nperm"],
    seed: Annotated[int, flag("As for R's set.seed.", "N")] = 1,
    running: Running,
) -> None:
    """Screen all gene pairs of the Golub leukaemia table."""
    options = {"target": "class", "k": k, "nperm": nperm, "seed": seed}
    _screen(pipeline.Request.of(str(GOLUB_PATH), options), out, running)


def _screen(request: pipeline.Request, out: str, running: Running) -> None:
    runner = Runner.of(running.threads, running.progress)
    with writing():
        pipeline.check_destination(out, request.inputs)
    results = pipeline.run(request, runner)
    with writing():
        results.write(out)
    print(results.summary(out))
