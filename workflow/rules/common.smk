import sys

from polars_tsp.pipeline import hooks
from polars_tsp.pipeline.sizing import needs

PLAN, PLAN_FILE = hooks.open_plan(config, workflow)

# Snakemake reruns a rule when a text param changes, but not a Path. The plan's file changes with
# any setting, while the names of a rule's outputs follow only the settings that touch it.
JOB = {"python": Path(sys.executable), "plan": PLAN_FILE}


scattergather:
    shards=PLAN.config["shards"],


def need(rule, resource):
    """A job's threads, mem_mb or runtime. Each retry gets more memory and time."""

    def amount(wildcards, input, attempt):
        first = getattr(
            needs(PLAN, rule, len(gather.shards("{scatteritem}"))), resource
        )
        return first if resource == "threads" else first * attempt

    return amount
