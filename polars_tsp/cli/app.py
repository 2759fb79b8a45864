"""The list of commands, and how any of them starts and ends."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from polars_tsp._core.installation import VERSION
from polars_tsp.cli import screening, signatures, tables, workflow
from polars_tsp.cli.flags import StrictCommand, as_flag, with_flags
from polars_tsp.pipeline.messages import ERROR, EXPECTED, as_lines, in_words, say

# Without markup, so that brackets in a user's names stay text.
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(screening.screen, screening.demo, tables.transform, tables.rank, tables.relief),
    *(signatures.fit, signatures.predict, signatures.validate),
    *(signatures.recalibrate, signatures.export),
):
    app.command(cls=StrictCommand)(with_flags(command))
app.command(context_settings=workflow.PASS_ON)(workflow.workflow)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Find the pairs of measurements whose order tells classes apart."""
    if version:
        print(f"polars-tsp {VERSION}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status.

    >>> run(["--version"])
    polars-tsp 0.3.0
    0
    """
    group = typer.main.get_command(app)
    try:
        with as_lines(say, as_flag):
            status = group.main(list(arguments), "polars-tsp", standalone_mode=False)
            sys.stdout.flush()
    except typer.TyperException as error:
        return _fail(" ".join(error.format_message().split()), error.exit_code)
    except EXPECTED as error:
        return _fail(in_words(error, as_flag))
    return int(status or 0)


def _fail(message: str, status: int = 1) -> int:
    say(ERROR + message)
    return status
