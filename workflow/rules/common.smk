import os
import sys

from snakemake.exceptions import WorkflowError
from snakemake.io import apply_wildcards, get_wildcard_names

from polars_tsp import TspError
from polars_tsp._core.limits import limit_malloc_arenas
from polars_tsp.pipeline import jobs, outdir
from polars_tsp.pipeline.config import validate
from polars_tsp.pipeline.folder import ALWAYS
from polars_tsp.pipeline.sizing import needs
from polars_tsp.report.text import printable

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
# A module's prefix or `outdir` may hold wildcards. Each of their values is a screen of its own.
OUTDIR = Path(str(config.get("outdir") or "").replace("\\", "/"))
WILDCARDS = get_wildcard_names(workflow.modifier.modify_path(str(OUTDIR / "run.json")))


def setup(wildcards):
    """The checked config of one screen."""
    values = {} if STANDALONE else {name: wildcards[name] for name in WILDCARDS}
    try:
        return validate(config, TYPED, values)
    except TspError as error:
        raise WorkflowError(printable(str(error))) from None


SETUP = setup({name: name for name in WILDCARDS})
if not get_wildcard_names(str(OUTDIR)):
    OUTDIR = SETUP.outdir
WORK, LOGS = OUTDIR / outdir.WORK, OUTDIR / outdir.LOGS


scattergather:
    shards=SETUP.shards,


SHARDS = scatter.shards("{scatteritem}")


def result(name):
    return report(update(OUTDIR / name), category=str(SETUP.outdir))


def options(stage):
    return lambda wildcards: setup(wildcards).options(stage)


def files(stage):
    """The user's files. They start from the working directory, whatever a module's prefix."""

    def named(wildcards):
        return {
            key: [*map(local, path)] if isinstance(path, list) else local(path)
            for key, path in setup(wildcards).files(stage).items()
        }

    return unpack(named)


def outdir_of(wildcards):
    first = apply_wildcards(rules.results.output[0], dict(wildcards.items()))
    return outdir.Outdir(Path(first).parent)


def check_outdir(wildcards):
    try:
        outdir_of(wildcards).check(setup(wildcards).request)
    except TspError as error:
        raise WorkflowError(printable(str(error))) from None


def plan(wildcards):
    """An input function that adds no input. It runs for each screen before any job does."""
    if workflow.is_main_process:
        check_outdir(wildcards)
        folder = outdir_of(wildcards)
        outdated = folder.outdated(setup(wildcards))
        workflow.dag.forcefiles.update(path.as_posix() for path in outdated)
        # Whoever asks for one of these rules wants its file in outdir.
        if {rules.report.rule, rules.signature.rule} & workflow.dag.targetrules:
            workflow.dag.targetfiles.add((folder.path / "run.json").as_posix())
    return []


def sized(rule, input):
    return needs(rule, dict(input.items()), SETUP.request.screening, len(SHARDS))


def need(rule, resource):
    """A job's threads, mem_mb or runtime. Each retry gets more memory and time."""

    def amount(wildcards, input, attempt):
        first = getattr(sized(rule, input), resource)
        return first if resource == "threads" else first * attempt

    return amount


def take(stage, wildcards, input, output, params, threads, log):
    """Run one of polars_tsp.pipeline.jobs."""
    paths = {
        key: [*map(str, path)] if isinstance(path, list) else str(path)
        for key, path in input.items()
    }
    request, settings = setup(wildcards).request, params.get("options", {})
    job = jobs.Job(
        stage, request, paths, Path(output[0]), settings, threads, Path(log[0])
    )
    brief = sized(stage.__name__, input).brief
    if error := job.run(brief=brief, standalone=STANDALONE):
        raise WorkflowError(error)


def publish(output, log):
    """Only for a standalone workflow."""
    if error := jobs.publish(output[0], log[0]):
        if not workflow.is_main_process:
            # A second Snakemake would use up the backups, and the first then delete the results.
            print(error, flush=True)
            os._exit(1)
        raise WorkflowError(error)
