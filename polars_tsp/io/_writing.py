"""Writing tables, and making results appear whole or not at all."""

import os
import platform
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
import psutil

from polars_tsp._checks import FilePath, listing, path_text, repeated
from polars_tsp.errors import InputError, OptionError
from polars_tsp.study.frames import is_nominal

_FORMULA_START = r"^([-=+@\t\r])"
_TEXT_SUFFIXES = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_TEXT_SUFFIXES, ".parquet", ".arrow")
_UNFINISHED = f".unfinished-{platform.node()}"


def write_tsv(frame: pl.DataFrame, path: FilePath) -> None:
    """Write tab-separated text in which no name or text cell can act as a formula.

    Text that starts with =, +, -, @, a tab or a carriage return gets a leading apostrophe.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_tsv(pl.DataFrame({"a": ["=1+1"], "b": [-2]}), path := Path(folder, "pairs.tsv"))
    ...     path.read_text()
    "a\\tb\\n'=1+1\\t-2\\n"
    """
    with staged(path) as draft:
        write_draft(frame, draft, ".tsv")


def write_table(frame: pl.DataFrame, path: FilePath) -> None:
    """Write .csv or .tsv as `write_tsv` does, or .parquet or .arrow with exact names.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pl.DataFrame({"=a": [1]}), path := Path(folder, "pairs.parquet"))
    ...     pl.read_parquet(path).columns
    ['=a']
    """
    suffix = table_suffix(path)
    with staged(path) as draft:
        write_draft(frame, draft, suffix)


def table_suffix(path: FilePath) -> str:
    name = _as_path(path).name
    if (suffix := Path(name).suffix.lower()) not in _SUFFIXES:
        raise OptionError(f"The name {name!r} tells no format. End it in {listing(_SUFFIXES)}.")
    return suffix


@contextmanager
def staged(path: FilePath, *, inputs: Iterable[FilePath | None] = ()) -> Iterator[Path]:
    """Give a path to write to, whose file becomes `path` if the block ends without an error.

    A `path` that is one of `inputs`, or cannot be written, is refused before the block runs.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with staged(Path(folder, "note.txt")) as draft:
    ...         _ = draft.write_text("whole")
    ...     os.listdir(folder)
    ['note.txt']
    """
    final = _as_path(path)
    with staged_folder(final.parent, [final.name], inputs=inputs) as drafts:
        yield drafts / final.name


@contextmanager
def staged_folder(
    folder: FilePath, names: Iterable[str], *, inputs: Iterable[FilePath | None] = ()
) -> Iterator[Path]:
    """Give a folder to write the files `names` to. They move to `folder` together, at the end.

    A name that the block does not write is removed from `folder`, since it would belong to an
    earlier run. Other files stay. After an error, `folder` is as it was.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with staged_folder(folder, ["a.txt", "b.txt"]) as drafts:
    ...         _ = (drafts / "a.txt").write_text("whole")
    ...     os.listdir(folder)
    ['a.txt']
    """
    final, names = _as_path(folder), list(names)
    sources = [_as_path(path) for path in inputs if path is not None]
    created = []
    try:
        _refuse_overwriting([final / name for name in names], sources)
        created = [path for path in (final, *final.parents) if not path.exists()]
        final.mkdir(parents=True, exist_ok=True)
        _sweep(final)
        # Inside the folder, so that moving a file is a rename within one file system.
        prefix = f"{_UNFINISHED}-{os.getpid()}-"
        with tempfile.TemporaryDirectory(prefix=prefix, dir=final) as scratch:
            drafts, earlier = Path(scratch, "new"), Path(scratch, "old")
            drafts.mkdir()
            earlier.mkdir()
            yield drafts
            _publish(drafts, final, earlier, names)
        created = []
    except OSError as error:
        raise InputError(
            f"Cannot write to {final}: {error.strerror or error}. Choose another place."
        ) from error
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()


def check_destination(
    folder: FilePath, names: Iterable[str], inputs: Iterable[FilePath | None]
) -> None:
    """Refuse, before the work, a folder that cannot be written or would lose an input."""
    with suppress(_Rehearsal), staged_folder(folder, names, inputs=inputs):
        raise _Rehearsal


class _Rehearsal(Exception):
    """Leaves a staged folder as it was."""


def _as_path(path: FilePath) -> Path:
    text = path_text(path, "The output")
    if "://" in text:
        raise OptionError(f"{text} is a URL. Give a local path.")
    return Path(text).expanduser()


def _sweep(folder: Path) -> None:
    """Remove the drafts of killed processes, unless earlier results had stepped aside there."""
    for scratch in folder.glob(".unfinished-*-*-*"):
        machine, pid, _ = scratch.name.rsplit("-", 2)
        ended = machine == _UNFINISHED and pid.isdecimal() and not psutil.pid_exists(int(pid))
        if ended and not any(scratch.glob("old/*")):
            shutil.rmtree(scratch, ignore_errors=True)


def _refuse_overwriting(outputs: list[Path], inputs: list[Path]) -> None:
    # Resolved first, since 'new/../table.csv' leads to a file only once 'new' is made.
    inputs = [Path(os.path.realpath(path)) for path in inputs]
    for output in filter(Path.exists, (Path(os.path.realpath(path)) for path in outputs)):
        if any(source.exists() and output.samefile(source) for source in inputs):
            raise OptionError(f"Writing {output} would overwrite an input. Choose another place.")
        if not output.is_file():
            raise OptionError(f"{output} is a folder or a device, not a file. Choose another name.")


def _publish(drafts: Path, final: Path, earlier: Path, names: list[str]) -> None:
    if stray := sorted({path.name for path in drafts.iterdir()} - set(names)):
        raise RuntimeError(f"Files were staged without being declared: {listing(stray)}.")
    # Earlier files step aside first, so that two runs never mix. One file needs one rename.
    alone = len(names) == 1 and (drafts / names[0]).exists()
    moves = [] if alone else [(final / name, earlier / name) for name in names]
    moves += [(drafts / name, final / name) for name in names]
    done = []
    try:
        for source, destination in moves:
            if os.path.lexists(source):
                source.replace(destination)
                done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.replace(source)
        raise


def write_draft(frame: pl.DataFrame, draft: Path, suffix: str | None = None) -> None:
    """Write a table to a path that is staged already."""
    suffix = suffix or draft.suffix
    with draft.open("wb") as file:
        if suffix in _TEXT_SUFFIXES:
            _harmless(frame).write_csv(file, separator=_TEXT_SUFFIXES[suffix])
        elif suffix == ".parquet":
            try:
                frame.write_parquet(file)
            except pl.exceptions.ComputeError as error:  # How polars reports a full disk here.
                raise OSError(str(error).rpartition("IO error: ")[2]) from error
        else:
            frame.write_ipc(file)


def _harmless(frame: pl.DataFrame) -> pl.DataFrame:
    names = _as_text(pl.Series(frame.columns)).to_list()
    if clashes := repeated(names):
        raise InputError(f"As text, {listing(clashes)} would name two columns. Write Parquet.")
    harmless = pl.DataFrame([_as_text(c) if is_nominal(c.dtype) else c for c in frame])
    harmless.columns = names
    return harmless


def _as_text(cells: pl.Series) -> pl.Series:
    """The cells with an apostrophe before anything that a spreadsheet would run."""
    text = cells.alias("").cast(pl.String)  # polars would take a name like ^a$ as a pattern.
    return text.str.replace(_FORMULA_START, "'$1").alias(cells.name)
