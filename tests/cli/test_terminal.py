"""Control characters in a user's names reach no terminal."""

import shlex
import sys

import polars as pl
import pytest

from polars_tsp.cli.app import run

GENE, CLASS, SAMPLE = "\x1b[01;31mg0\x1b[m", "\x1b]0;ill\x07", "\x9b2Js"


@pytest.fixture(autouse=True)
def coloured(table):
    table.rename({"g0": GENE}).with_columns(
        pl.col("class").replace("ill", CLASS), pl.col("sample").str.replace("s", SAMPLE)
    ).write_csv("table.csv")


@pytest.mark.parametrize(
    "line",
    [
        "screen table.csv --target class --nperm 19 --fdr 0.1",
        "rank table.csv --target class",
        "rank table.csv --target class --classes absent,well",
        "relief table.csv --target class",
        "transform table.csv --target class",
        "fit table.csv --target class --model votes -k 1",
        "predict signature.json table.csv",
        "predict signature.json table.csv --explain 3",
        "validate signature.json table.csv --positive absent",
    ],
)
def test_a_terminal_is_shown_the_codes_as_text(capsys, monkeypatch, line):
    assert run(shlex.split("fit table.csv --target class -k 2 --no-validate")) == 0
    capsys.readouterr()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    run(shlex.split(line))
    shown = "".join(capsys.readouterr())
    assert r"\x1b" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


def test_a_pipe_gets_the_names_exactly(capsys):
    assert run(shlex.split("rank table.csv --target class -k 1")) == 0
    assert f"\t{GENE}\tg1\t" in capsys.readouterr().out
