"""Where a command's results go."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from polars_tsp._core.atomic import check_destination, output_path
from polars_tsp._core.errors import InputError, ref
from polars_tsp.data.frames import is_nominal
from polars_tsp.io import write_table, write_tsv
from polars_tsp.io.files import local_file
from polars_tsp.io.writing import table_suffix
from polars_tsp.pipeline.folder import bears_our_mark
from polars_tsp.report.text import printable


@contextmanager
def writing() -> Iterator[None]:
    """Here Ctrl-C and `kill` raise an exception, so that unfinished files are cleared away."""
    fatal = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def check_inputs(inputs: Iterable[str | None]) -> None:
    for position, path in enumerate(inputs):
        try:
            if path is not None:
                local_file(path)
        except InputError as error:
            if not position or Path(str(path)).suffix:
                raise
            # A second name after a flag arrives as one more table.
            raise InputError(
                f"{error.template} To give a flag several names, join them by commas."
            ) from None


def check_file(out: str, inputs: Sequence[str | None]) -> None:
    """Refuse, before the work, a missing input, or a file that cannot be written or is an input."""
    check_inputs(inputs)
    with writing():
        check_destination(output_path(out).parent, [Path(out).name], inputs)


def default_file(name: str) -> str:
    """`name`, unless a file of the user's has it."""
    if (path := Path(name)).is_file() and not bears_our_mark(path):
        raise InputError(
            f"{name} is here already, and polars-tsp did not write it. "
            f"Move it away, or name a file with {ref('out')}."
        )
    return name


def check_table(out: str | None, inputs: Sequence[str | None]) -> None:
    if out is None or out == "-":
        check_inputs(inputs)
    else:
        check_file(out, inputs)
        table_suffix(out)


def emit(table: pl.DataFrame, out: str | None) -> None:
    """Write to `out`, or as TSV to standard output."""
    if out is not None and out != "-":
        with writing():
            write_table(table, out)
        return
    if sys.stdout.isatty():  # A pipe gets the names exactly, so that other programs find them.
        table = _printable(table)
    # The file outlives its folder, so a closed pipe leaves nothing behind.
    with writing(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_tsv(table, path := Path(folder, "table.tsv"))
        text = path.open("rb")
    with text:
        shutil.copyfileobj(text, sys.stdout.buffer)


def show(*parts: object) -> None:
    print(*(printable(line) for part in parts for line in str(part).split("\n")), sep="\n")


def _printable(table: pl.DataFrame) -> pl.DataFrame:
    """With the control characters of names and cells spelt out, so that no terminal obeys them."""

    def spelt_out(column: pl.Series) -> pl.Series:
        name = printable(column.name)
        if not is_nominal(column.dtype):
            return column.alias(name)
        return pl.Series(name, [cell and printable(cell) for cell in column], pl.String)

    return pl.DataFrame([spelt_out(column) for column in table])
