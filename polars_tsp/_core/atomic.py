"""Making files appear whole or not at all."""

import os
import platform
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from polars_tsp._core.checks import FilePath, listing, path_text
from polars_tsp._core.errors import InputError, OptionError

_UNFINISHED = f".unfinished-{platform.node()}"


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
    final = output_path(path)
    with staged_folder(final.parent, [final.name], inputs=inputs) as drafts:
        yield drafts / final.name


@contextmanager
def staged_folder(
    folder: FilePath, names: Iterable[str], *, inputs: Iterable[FilePath | None] = ()
) -> Iterator[Path]:
    """Give a folder to write the files `names` to. They move to `folder` together, at the end.

    A name that the block does not write is removed from `folder`, since it would belong to an
    earlier run. Other files stay. After an error, `folder` is as it was. A name may lie in a
    subfolder, as `figures/a.svg` does.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with staged_folder(folder, ["a.txt", "b.txt"]) as drafts:
    ...         _ = (drafts / "a.txt").write_text("whole")
    ...     os.listdir(folder)
    ['a.txt']
    """
    final, names = output_path(folder), list(names)
    sources = [output_path(path) for path in inputs if path is not None]
    created = []
    try:
        _refuse_overwriting([final / name for name in names], sources)
        created = [path for path in (final, *final.parents) if not path.exists()]
        final.mkdir(parents=True, exist_ok=True)
        _remove_stale_drafts(final)
        # Inside the folder, so that moving a file is a rename within one file system.
        prefix = f"{_UNFINISHED}-{os.getpid()}-"
        with tempfile.TemporaryDirectory(prefix=prefix, dir=final) as scratch:
            drafts, earlier = Path(scratch, "new"), Path(scratch, "old")
            for inner in {Path(), *(Path(name).parent for name in names)}:
                (drafts / inner).mkdir(parents=True, exist_ok=True)
                (earlier / inner).mkdir(parents=True, exist_ok=True)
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


def write_text(path: FilePath, text: str) -> None:
    """In UTF-8, whole or not at all."""
    with staged(path) as draft:
        draft.write_bytes(text.encode())


def check_destination(
    folder: FilePath, names: Iterable[str], inputs: Iterable[FilePath | None]
) -> None:
    """Refuse, before the work, a folder that cannot be written or would lose an input."""
    with suppress(_DryRun), staged_folder(folder, names, inputs=inputs):
        raise _DryRun


class _DryRun(Exception):
    """Leaves a staged folder as it was."""


def output_path(path: FilePath) -> Path:
    text = path_text(path, "The output")
    if "://" in text:
        raise OptionError(f"{text} is a URL. Give a local path.")
    return Path(text).expanduser()


def _remove_stale_drafts(folder: Path) -> None:
    """Remove the drafts of killed processes, unless earlier results had stepped aside there."""
    for scratch in folder.glob(".unfinished-*-*-*"):
        machine, pid, _ = scratch.name.rsplit("-", 2)
        ended = machine == _UNFINISHED and pid.isdecimal() and not psutil.pid_exists(int(pid))
        if ended and not any(map(Path.is_file, scratch.glob("old/**/*"))):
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
    written = {path.relative_to(drafts).as_posix() for path in drafts.rglob("*") if path.is_file()}
    if stray := sorted(written - set(names)):
        raise RuntimeError(f"Files were staged without being declared: {listing(stray)}.")
    # Earlier files step aside first, so that two runs never mix. One file needs one rename.
    # The first name leaves last and arrives first, so a record is there as long as its files.
    alone = len(names) == 1 and (drafts / names[0]).exists()
    moves = [] if alone else [(final / name, earlier / name) for name in reversed(names)]
    moves += [(drafts / name, final / name) for name in names]
    done = []
    try:
        for source, destination in moves:
            if os.path.lexists(source):
                destination.parent.mkdir(exist_ok=True)
                source.replace(destination)
                done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.replace(source)
        raise
    finally:
        for inner in {(final / name).parent for name in names} - {final}:
            with suppress(OSError):  # Only an empty one goes.
                inner.rmdir()
