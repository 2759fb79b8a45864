"""A folder of results: which of its files are ours, and how a run replaces those alone."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from polars_tsp._core.atomic import check_destination, output_path, staged_folder
from polars_tsp._core.checks import FilePath, listing
from polars_tsp._core.errors import InputError
from polars_tsp._core.installation import installed_versions

Writers: TypeAlias = dict[str, Callable[[Path], object]]
"""The name of a file → what writes it to a given path."""

FORMAT_VERSION = 2
RECORD, SIGNATURE = "run.json", "signature.json"
ALWAYS = (
    *("report.html", "pairs.tsv", "pairs.parquet", "significant.parquet", "genes.tsv"),
    *("features.parquet", RECORD),
)

# Format 1 of the record has no checksums, so its files are known by something that they hold.
_MARKS = {
    "report.html": b"Software: polars_tsp",
    "pairs.tsv": b"\tmi_p_adjusted\t",
    "pairs.parquet": b"mi_p_adjusted",
    "significant.parquet": b"mi_p_adjusted",
    "genes.tsv": b"gene\tn_pairs\t",
    "features.parquet": b"Polars",
    SIGNATURE: b'"polars_tsp signature"',
}
_NOT_IN_FIRST_RELEASE = {"significant.parquet", "genes.tsv"}
_PLAIN_NAME = re.compile(r"(\w+/)?\w[\w.+-]*")  # So a record cannot claim a file elsewhere.
_EXPORT = re.compile(r"(screen|(cross_)?validation)_.+\.(svg|pdf|tsv)")
_BLOCK = 2**24


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def bears_our_mark(path: Path) -> bool:
    """Whether a file holds what every one of its name does that polars-tsp wrote."""
    mark = _MARKS["report.html" if path.suffix == ".html" else path.name]
    with path.open("rb") as file:
        tail = b""
        while block := file.read(_BLOCK):
            if mark in tail + block:
                return True
            tail = block[-len(mark) :]
    return False


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's `run.json`, or nothing if there is none of ours."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
        if record["format_version"] and record["versions"]["polars_tsp"]:
            return record
    return {}


def listed_files(record: dict[str, Any]) -> list[str]:
    """The files that a run wrote, its record first."""
    if not record:
        return []
    if isinstance(files := record.get("files"), dict):
        return [RECORD, *filter(_PLAIN_NAME.fullmatch, files)]
    absent = {SIGNATURE} if record.get("no_signature") else set()
    if record["versions"]["polars_tsp"] == "0.1.0":
        absent |= _NOT_IN_FIRST_RELEASE
    return [RECORD, *(name for name in _MARKS if name not in absent)]


def own_files(folder: Path, witness: Path | None = None) -> list[str]:
    """The files that are as an earlier run wrote them, by the record of `folder` or `witness`."""
    record = read_record(witness or folder)

    def is_intact(name: str) -> bool:
        if name == RECORD:
            return bool(read_record(folder))
        if not (path := folder / name).is_file():
            return False
        if isinstance(files := record.get("files"), dict):
            return bool(checksum(path) == files[name])
        return bears_our_mark(path)

    return [name for name in listed_files(record) if is_intact(name)]


def refuse_foreign(folder: Path, names: Sequence[str]) -> None:
    if names:
        it = "it" if len(names) == 1 else "them"
        raise InputError(
            f"The results would replace {listing(names)} in {folder}, and no record shows that "
            f"polars-tsp left {it} so. Move {it} away, or choose another folder."
        )


def check_folder(
    folder: FilePath, names: Iterable[str], inputs: Iterable[str], witness: Path | None = None
) -> list[str]:
    """Refuse a folder in which writing `names` would fail, or lose an input or a user's file.

    Gives all that a run replaces: those names, and the earlier run's files.
    """
    folder = output_path(folder)
    ours = own_files(folder) + (own_files(folder, witness) if witness else [])
    replaced = list(dict.fromkeys([RECORD, *names, *ours]))
    check_destination(folder, replaced, inputs)
    refuse_foreign(folder, [n for n in replaced if n not in ours and os.path.lexists(folder / n)])
    return replaced


def write_run(
    folder: FilePath, writers: Writers, record: dict[str, Any], inputs: Sequence[str]
) -> None:
    """Replace an earlier run's files by those of `writers` and their `run.json`, all or none."""
    with staged_folder(folder, check_folder(folder, writers, inputs)) as drafts:
        for name, write in writers.items():
            write(drafts / name)
        head = {"format_version": FORMAT_VERSION, "versions": installed_versions()}
        files = {name: checksum(drafts / name) for name in writers}
        text = json.dumps(head | record | {"files": files}, indent=2)
        (drafts / RECORD).write_bytes(f"{text}\n".encode())


def as_writers(contents: dict[str, bytes]) -> Writers:
    return {name: partial(Path.write_bytes, data=content) for name, content in contents.items()}


def possible_exports(folder: FilePath) -> list[str]:
    """What a run's figures and tables could replace, as their exact names are not known early."""
    folder, found = output_path(folder), []
    for inner in (folder / "figures", folder / "tables"):
        found += [inner] if inner.is_file() else []
        found += [path for path in sorted(inner.glob("*")) if _EXPORT.fullmatch(path.name)]
    return [path.relative_to(folder).as_posix() for path in found]


def copy_results(source: Path, folder: Path) -> None:
    names = listed_files(read_record(source))
    if not names:
        raise InputError(f"{source} holds no results. Delete it, and run the workflow again.")
    with staged_folder(folder, check_folder(folder, names, (), witness=source)) as drafts:
        for name in names:
            shutil.copyfile(source / name, drafts / name)
