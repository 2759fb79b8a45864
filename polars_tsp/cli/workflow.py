"""`workflow`: hands over to Snakemake."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from polars_tsp._core.errors import OptionError
from polars_tsp.cli.flags import flag
from polars_tsp.pipeline import SNAKEFILE, config

PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

_SETS_CORES = re.compile(r"(-[cj]|--cores|--jobs|--profile)")


def workflow(
    context: typer.Context,
    slurm: Annotated[bool, flag("Submit the jobs to Slurm.", None, "--slurm")] = False,
    path: Annotated[bool, flag("Print the Snakefile's path and exit.", None, "--path")] = False,
    schema: Annotated[bool, flag("Describe every key and exit.", None, "--schema")] = False,
) -> None:
    """Run the Snakemake workflow, which splits a screen into jobs.

    All other options go to Snakemake, such as --configfile FILE, --dry-run, or
    --config input=TABLE target=NAME outdir=DIR. By default it uses all cores.
    """
    if path or schema:
        print(SNAKEFILE if path else json.dumps(config.schema(), indent=2))
        return
    _require("snakemake", "The workflow needs Snakemake", "'polars-tsp[workflow]'")
    if slurm:
        plugin = "snakemake-executor-plugin-slurm"
        _require(plugin.replace("-", "_"), "--slurm needs Snakemake's Slurm plugin", plugin)
    command = snakemake_command(context.args, slurm=slurm)
    if os.name == "nt":  # There, exec returns to the shell at once and splits the arguments.
        raise typer.Exit(subprocess.call(command))
    os.execv(command[0], command)


def snakemake_command(arguments: Sequence[str], *, slurm: bool) -> list[str]:
    own = ["--profile", str(Path(SNAKEFILE).parent / "profiles" / "slurm")] if slurm else []
    if not any(_SETS_CORES.match(argument) for argument in [*own, *arguments]):
        own += ["--cores", "all"]
    # Snakemake's --config refuses a key of one letter.
    passed = [re.sub(r"^k=", "top_k=", argument) for argument in arguments]
    return [sys.executable, "-Pm", "snakemake", *own, "--snakefile", SNAKEFILE, *passed]


def _require(module: str, lack: str, package: str) -> None:
    if find_spec(module) is None:
        raise OptionError(f"{lack}. Install it with: pip install {package}")
