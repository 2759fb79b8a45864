import io
import shlex
from pathlib import Path

import polars as pl
import pytest
import typer
from polars.testing import assert_frame_equal

import polars_tsp
from polars_tsp import relief
from polars_tsp.cli import workflow
from polars_tsp.cli.app import run
from polars_tsp.cli.flags import with_flags
from polars_tsp.pipeline.folder import ALWAYS, SIGNATURE
from tests.pipeline.tables import Novel, everything

SCREEN = "screen table.csv --target class --nperm 19 --seed 1"


@pytest.fixture
def output(capsys):
    """Runs a command line that must succeed without a warning, and gives what it printed."""

    def call(line):
        status, printed = run(shlex.split(line)), capsys.readouterr()
        assert status == 0, printed.err
        assert all(line.startswith("Note: ") for line in printed.err.splitlines())
        return printed.out

    return call


def as_table(text):
    return pl.read_csv(io.StringIO(text), separator="\t")


def test_an_option_of_any_kind_is_a_flag():
    seen, app = [], typer.Typer()

    def command(options: Novel):
        seen.append(options)

    app.command()(with_flags(command))
    line = r"--name 7 --columns 'a\,b,c' --columns d --no-switch --tables t.csv --share 0.5"
    app(shlex.split(line), standalone_mode=False)
    assert seen == [
        Novel(name="7", columns=["a,b", "c", "d"], switch=False, tables=["t.csv"], share=0.5)
    ]


def test_screen_writes_the_files_and_prints_the_finding(table, output):
    printed = output(f"{SCREEN} --out out --estimator ReliefFexpC --cost-matrix [[0,1],[5,0]]")
    options = {"estimator": "ReliefFexpC", "cost_matrix": [[0, 1], [5, 0]]}
    expected = polars_tsp.screen(table, "class", nperm=19, seed=1, **options)
    assert printed.startswith(str(expected))
    assert_frame_equal(pl.read_parquet("out/pairs.parquet"), expected.summary, check_exact=True)
    assert sorted(path.name for path in Path("out").iterdir()) == sorted([*ALWAYS, SIGNATURE])


def test_demo(output):
    assert "J04615_at" in output("demo --nperm 19 --k 5 --out out")
    assert pl.read_parquet("out/pairs.parquet")["pair"][0] == "J04615_at__M27891_at"


def test_rank_reads_genes_in_rows_with_a_sample_sheet(table, output):
    genes = table.drop("class").transpose(include_header=True, column_names="sample")
    genes.rename({"column": "gene"}).write_csv("genes.csv")
    table.select("sample", "class").reverse().write_csv("sheet.csv")
    printed = output(
        "rank genes.csv --features-in-rows --labels sheet.csv --target class -k 4 "
        "--exclude g2,g3 --exclude g4"
    )
    expected = polars_tsp.rank(table, "class", k=4, exclude=["g2", "g3", "g4"])
    assert_frame_equal(as_table(printed), expected)


def test_transform_takes_the_pairs_that_rank_wrote(table, output):
    odd = table.rename({"g0": "=[b]0", "g1": "007"})
    odd.write_csv("table.csv")
    output("rank table.csv --target class -k 1 --out best.tsv")
    output("transform table.csv --pairs best.tsv --out pairs.parquet")
    expected = polars_tsp.transform(odd, pairs=[("=[b]0", "007")])
    assert_frame_equal(pl.read_parquet("pairs.parquet"), expected)


def test_transform_keeps_a_numeric_target(output):
    printed = output("transform table.csv --target g5 --features g0,g1")
    assert {"g5", "g0__g1"} <= set(as_table(printed).columns)


def test_relief_scores_and_tests(table, output):
    line = "relief table.csv --target class --estimator ReliefFequalK --k-nearest-equal 3"
    options = {"estimator": "ReliefFequalK", "k_nearest_equal": 3}
    assert_frame_equal(as_table(output(line)), relief.score(table, "class", **options))
    expected = relief.permute(table, "class", nperm=9, seed=2, **options).summary
    assert_frame_equal(as_table(output(f"{line} --nperm 9 --seed 2")), expected)


def test_fit_then_predict_one_new_sample(output):
    printed = output("fit table.csv --target class --model votes -k 1 --out rules.json")
    assert "Balanced accuracy 1.00" in printed
    Path("new.csv").write_text("sample,g1,g0\n007,1.5,2.5\n")
    assert output("predict rules.json new.csv").splitlines()[1].startswith("007\till\t1\t")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("scren", "Did you mean 'screen'"),
        ("screen", "Missing argument"),
        ("screen table.csv", "Give --target"),
        ("screen absent.csv --target class", "does not exist"),
        ("screen table.csv --target [red]clas", "'[red]clas' (given as --target)"),
        (f"{SCREEN} --sed 1", "No such option"),
        (f"{SCREEN} --k 0", "--k must be"),
        (f"{SCREEN} --seed 2", "'--seed': It takes one value, and was given twice"),
        (f"{SCREEN} -k 2 --k=3", "given twice"),
        (f"{SCREEN} --out a --out b", "given twice"),
        (f"{SCREEN} --k many", "'--k'"),
        (f"{SCREEN} --depth thin", "--depth thin needs raw counts"),
        (f"{SCREEN} --features-in-rows", "Drop --features-in-rows."),
        (f"{SCREEN} --cost-matrix 0,1", "--cost-matrix must look like"),
        (f"{SCREEN} --out table.csv/out", "Cannot write"),
        (f"{SCREEN} --validation absent.csv", "'absent.csv' does not exist"),
        (f"{SCREEN} --validation own", "'own' is a folder"),
        (f"{SCREEN} --no-signature --validation absent.csv", "does not exist"),
        ("fit table.csv --target class --pairs absent.tsv", "does not exist"),
        ("screen own/features.parquet --target class --out own", "would overwrite an input"),
        ("rank table.csv --target class --out table.csv", "would overwrite an input"),
        ("rank table.csv --target class --out best.txt", "tells no format"),
        ("fit table.csv --target class --out table.csv", "would overwrite an input"),
        ("fit table.csv --target class --out rules.csv", "saved as JSON"),
        ("fit table.csv --target class --platform absent.txt", "does not exist"),
        ("export table.csv --out rules.txt", "tells no format"),
        ("export table.csv --out table.csv", "would overwrite an input"),
        ("predict table.csv table.csv --explain 2 --times 3", "not both"),
        ("transform table.csv --pairs table.csv", "--pairs needs the columns"),
        ("relief table.csv --target class --covariates g3", "cannot allow for --covariates"),
        ("predict table.csv table.csv", "not a signature"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(table, capsys, line, message):
    Path("own").mkdir()
    table.write_parquet("own/features.parquet")
    before = everything()
    assert run(shlex.split(line)) != 0
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err
    assert everything() == before


@pytest.mark.parametrize("command", ["screen --nperm 19", "rank", "relief", "transform", "fit"])
def test_each_command_tells_what_it_read_and_takes_a_file_of_features(table, capsys, command):
    Path("genes.txt").write_text("g0\ng1\ng2\nabsent\n")
    assert run(shlex.split(f"{command} table.csv --target class --features genes.txt")) == 0
    printed = capsys.readouterr()
    assert "Note: Read table.csv as comma-separated text." in printed.err
    assert any("Warning" in line and "absent" in line for line in printed.err.splitlines())
    assert "g0" in printed.out
    assert ("__g3" if command == "transform" else "g3") not in printed.out


def test_design_columns_are_never_features(table, output):
    table.with_columns(age=pl.col("g5") * 9, batch=pl.int_range(24) // 12).write_csv("table.csv")
    line = "table.csv --target class --strata batch"
    names = as_table(output(f"transform {line} --covariates age")).columns
    assert [name for name in names if "age" in name or "batch" in name] == ["batch", "age"]
    for permutations in ("", "--nperm 9"):
        scored = as_table(output(f"relief {line} --exclude age {permutations}"))
        assert scored["feature"].to_list() == table.columns[2:]


def test_a_warning_is_one_line_and_given_once(capsys):
    assert run(shlex.split(f"{SCREEN} --k-nearest-equal 3")) == 0
    (line,) = [each for each in capsys.readouterr().err.splitlines() if each[:4] != "Note"]
    assert line.startswith("Warning: ReliefFexpRank ignores '--k-nearest-equal' here.")


@pytest.mark.parametrize(
    ("arguments", "slurm", "all_cores"),
    [
        (["-n"], False, True),
        (["-c2"], False, False),
        (["--jobs=3"], False, False),
        ([], True, False),
    ],
)
def test_workflow_uses_all_cores_unless_told_otherwise(arguments, slurm, all_cores):
    command = workflow.snakemake_command(arguments, slurm=slurm)
    assert ("--cores" in command, "--profile" in command) == (all_cores, slurm)


def test_workflow_names_the_missing_extra(monkeypatch, capsys):
    monkeypatch.setattr(workflow, "find_spec", lambda name: None)
    assert run(["workflow"]) == 1
    assert "pip install 'polars-tsp[workflow]'" in capsys.readouterr().err
