"""Where a command's results go."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from polars_tsp._core.atomic import check_destination
from polars_tsp.io import write_table, write_tsv
from polars_tsp.io.writing import table_suffix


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


def check_file(out: str, inputs: Sequence[str | None]) -> None:
    """Refuse, before the work, a file that cannot be written or is an input."""
    with writing():
        check_destination(Path(out).parent, [Path(out).name], inputs)


def check_table(out: str | None, inputs: Sequence[str | None]) -> None:
    if out is not None and out != "-":
        check_file(out, inputs)
        table_suffix(out)


def emit(table: pl.DataFrame, out: str | None) -> None:
    """Write to `out`, or as TSV to standard output."""
    if out is not None and out != "-":
        with writing():
            write_table(table, out)
        return
    # The file outlives its folder, so a closed pipe leaves nothing behind.
    with writing(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write_tsv(table, path := Path(folder, "table.tsv"))
        text = path.open("rb")
    with text:
        shutil.copyfileobj(text, sys.stdout.buffer)
