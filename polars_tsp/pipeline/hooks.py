"""What the Snakefile calls while it is read, and when it ends."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from polars_tsp.errors import TspError
from polars_tsp.pipeline.config import read_config
from polars_tsp.pipeline.messages import ERROR, WARNING, say
from polars_tsp.pipeline.plan import LOGS, Plan

_PLAN_KEY = "polars_tsp_plan"
_STARTED = time.time()


def open_plan(config: Mapping[str, Any], workflow: Any) -> tuple[Plan, Path]:
    """The plan and its file. A mistake in the config ends the run with one line."""
    if _PLAN_KEY in config:
        return Plan.load(config[_PLAN_KEY]), Path(config[_PLAN_KEY])
    settings = workflow.config_settings
    on_its_own = workflow.modifier.is_main_snakefile()  # As opposed to a module of another.
    try:
        plan = Plan.of(read_config(config, settings.config_args if on_its_own else ()))
        path = plan.save()
    except TspError as error:
        say(f"{ERROR}{error}")
        sys.exit(1)
    if on_its_own:
        # A cluster job reads the Snakefile again with these, after a shell has expanded them.
        settings.config_args = [f"{_PLAN_KEY}={path}"]
    return plan, path


def repeat_messages(plan: Plan) -> None:
    """Show the warnings and errors that this run's jobs logged, wherever they ran."""
    lines = _logged(plan, "*")
    for kind in (WARNING, ERROR):
        for line in dict.fromkeys(line for line in lines if line.startswith(kind)):
            say(line)


def announce(plan: Plan) -> None:
    """Show the finding and the top pairs, if this run got that far."""
    repeat_messages(plan)
    for line in _logged(plan, "report"):
        if not line.startswith(WARNING):
            say(line)


def _logged(plan: Plan, job: str) -> list[str]:
    logs = (plan.outdir / LOGS).glob(f"{job}.log")
    fresh = [log for log in logs if log.stat().st_mtime >= _STARTED]
    return [line for log in fresh for line in log.read_text("utf-8", "replace").splitlines()]
