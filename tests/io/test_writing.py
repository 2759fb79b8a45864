import csv
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, OptionError
from polars_tsp._core.atomic import staged, staged_folder
from polars_tsp.io import read_table, write_table, write_tsv

RISKY = ["=1+1", "+a", "-a", "@a", "\ta", "\ra"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum([*RISKY, "a-b"])])
@pytest.mark.parametrize(
    ("write", "name", "separator"),
    [(write_tsv, "out.txt", "\t"), (write_table, "out.tsv", "\t"), (write_table, "out.CSV", ",")],
)
def test_text_cannot_act_as_a_formula(tmp_path, write, name, separator, dtype):
    frame = pl.DataFrame({"^a$": pl.Series([*RISKY, "a-b"], dtype=dtype), "=name": [-1.5] * 7})
    write(frame, tmp_path / name)
    with (tmp_path / name).open(newline="") as file:
        assert list(csv.reader(file, delimiter=separator)) == [
            ["^a$", "'=name"],
            *([f"'{cell}", "-1.5"] for cell in RISKY),
            ["a-b", "-1.5"],
        ]
    assert frame.columns == ["^a$", "=name"]


@pytest.mark.parametrize(
    ("name", "read"), [("a.parquet", pl.read_parquet), ("a.arrow", pl.read_ipc)]
)
def test_typed_formats_keep_names_exact(tmp_path, name, read):
    write_table(frame := pl.DataFrame({"=name": RISKY}), tmp_path / name)
    assert_frame_equal(read(tmp_path / name), frame)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "arrow"])
def test_what_is_written_reads_back(tmp_path, clean, suffix):
    write_table(clean, path := tmp_path / "new" / f"table.{suffix}")
    assert_frame_equal(read_table(path), clean, check_exact=True)


def test_an_unknown_suffix_is_refused(tmp_path, clean):
    with pytest.raises(OptionError, match="tells no format"):
        write_table(clean, tmp_path / "table.xls")


def test_ordinary_permissions(tmp_path, clean):
    before = os.umask(0o027)
    try:
        write_tsv(clean, path := tmp_path / "out" / "pairs.tsv")
    finally:
        os.umask(before)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o640, 0o750)


def run(folder, text, *, written=("a", "b"), error=None):
    with staged_folder(folder, ["a", "b"]) as drafts:
        for name in written:
            (drafts / name).write_text(text)
        if error:
            raise error


def test_a_new_run_replaces_its_own_files_only(tmp_path):
    (tmp_path / "notes").write_text("mine")
    run(tmp_path, "old")
    run(tmp_path, "new", written=["a"])
    assert contents(tmp_path) == {"a": "new", "notes": "mine"}


def test_a_failed_run_leaves_things_as_they_were(tmp_path):
    run(tmp_path, "old")
    for folder in (tmp_path, tmp_path / "new" / "deeper"):
        with pytest.raises(KeyboardInterrupt):
            run(folder, "new", error=KeyboardInterrupt)
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_a_failed_move_is_undone(tmp_path, monkeypatch):
    run(tmp_path, "old")
    replace = Path.replace

    def fail_on_the_last(source, destination):
        if source.name == "b" and source.read_text() == "new":
            raise OSError(28, "No space left on device")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", fail_on_the_last)
    with pytest.raises(InputError, match="No space left"):
        run(tmp_path, "new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


@pytest.mark.parametrize(
    "spelling",
    ["data/in.csv", "data/../data/in.csv", "link.csv", "alias/in.csv", "absent/../data/in.csv"],
)
def test_an_input_is_never_overwritten(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    (source := tmp_path / "data" / "in.csv").write_text("precious")
    Path("link.csv").symlink_to(source)
    Path("alias").symlink_to("data")
    for output, given in ((spelling, source), (source, spelling)):
        with pytest.raises(OptionError, match="overwrite an input"):
            staged(output, inputs=[None, given]).__enter__()
    assert contents(source.parent) == {"in.csv": "precious"}


def test_an_unusable_place_is_refused_up_front(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to"):
        staged(tmp_path / "file" / "out.tsv").__enter__()
    with pytest.raises(OptionError, match="is a folder"):
        staged(tmp_path).__enter__()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("suffix", ["tsv", "parquet", "arrow"])
def test_a_full_disk_is_named(tmp_path, monkeypatch, suffix):
    opened = Path.open
    monkeypatch.setattr(Path, "open", lambda _, mode: opened(Path("/dev/full"), mode))
    with pytest.raises(InputError, match=f"Cannot write to {tmp_path}: No space left"):
        write_table(pl.DataFrame({"a": range(100_000)}), tmp_path / f"table.{suffix}")
    assert not list(tmp_path.iterdir())


def test_the_drafts_of_a_killed_run_go_and_those_of_a_live_one_stay(tmp_path):
    killed = "import os, sys, polars_tsp.io as io\nwith io.staged(sys.argv[1]): os._exit(1)"
    subprocess.run([sys.executable, "-c", killed, tmp_path / "a"], check=False)
    (abandoned,) = tmp_path.iterdir()
    with staged(tmp_path / "live") as draft:
        run(tmp_path, "new")
        draft.write_text("whole")
    assert not abandoned.exists()
    assert contents(tmp_path) == {"a": "new", "b": "new", "live": "whole"}
