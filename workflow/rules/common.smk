import os
import sys

from snakemake.exceptions import WorkflowError

from polars_tsp import TspError
from polars_tsp._core.limits import limit_malloc_arenas
from polars_tsp.pipeline import jobs
from polars_tsp.pipeline.config import validate
from polars_tsp.pipeline.results import ALWAYS
from polars_tsp.pipeline.sizing import needs

# As a module or an include, this workflow shares its process with the user's rules.
HOME = Path(str(workflow.current_basedir)).parent
STANDALONE = workflow.modifier.is_main_snakefile() and Path(workflow.basedir) == HOME
if STANDALONE:
    limit_malloc_arenas()

# In a module, --config is meant for the workflow around it.
TYPED = (
    workflow.config_settings.config_args
    if workflow.modifier.is_main_snakefile()
    else ()
)
try:
    SETUP = validate(config, TYPED)
except TspError as error:
    raise WorkflowError(str(error)) from None

WORK, LOGS = SETUP.outdir / "intermediates", SETUP.outdir / "logs"


scattergather:
    shards=SETUP.shards,


SHARDS = scatter.shards("{scatteritem}")


def result(name):
    return report(update(SETUP.outdir / name), category=str(SETUP.outdir))


def files(stage):
    """The user's files. They start from the working directory, whatever a module's prefix."""
    return {
        key: [*map(local, path)] if isinstance(path, list) else local(path)
        for key, path in SETUP.files(stage).items()
    }


def sized(rule, input):
    return needs(rule, dict(input.items()), SETUP.request.screening, len(SHARDS))


def need(rule, resource):
    """A job's threads, mem_mb or runtime. Each retry gets more memory and time."""

    def amount(wildcards, input, attempt):
        first = getattr(sized(rule, input), resource)
        return first if resource == "threads" else first * attempt

    return amount


def take(stage, input, output, params, threads, log):
    """Run one of polars_tsp.pipeline.jobs."""
    paths = {
        key: [*map(str, path)] if isinstance(path, list) else str(path)
        for key, path in input.items()
    }
    options = params.get("options", {})
    job = jobs.Job(
        stage, SETUP.request, paths, Path(output[0]), options, threads, Path(log[0])
    )
    brief = sized(stage.__name__, input).brief
    if error := job.run(brief=brief, standalone=STANDALONE):
        raise WorkflowError(error)


def publish(input, output, log):
    """Only for a standalone workflow."""
    if error := jobs.publish(input[0], output[0], log[0]):
        if not workflow.is_main_process:
            # A second Snakemake would use up the backups, and the first then delete the results.
            print(error, flush=True)
            os._exit(1)
        raise WorkflowError(error)
