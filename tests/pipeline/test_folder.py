"""No run loses a file of the user's, and every run replaces an earlier one's."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from polars_tsp import TspError
from polars_tsp.cli.app import run
from polars_tsp.pipeline.config import validate
from polars_tsp.pipeline.folder import ALWAYS, SIGNATURE
from polars_tsp.pipeline.outdir import LOG_HEAD, Outdir
from tests.pipeline.tables import everything, results_in

SCREEN = "screen table.csv --target class --nperm 19 --out o"
RELEASED = Path(__file__).parent / "released"
OWN = "gene\tnote\nTP53\tmine\n"


def write(name, text=OWN):
    (path := Path("o", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def succeeds(line):
    return run(shlex.split(line)) == 0


@pytest.fixture
def refused(capsys):
    def call(line, name):
        before, _ = everything(), capsys.readouterr()
        assert run(shlex.split(line)) == 1
        (message,) = capsys.readouterr().err.splitlines()  # No note: the table was never read.
        assert name in message
        assert everything() == before

    return call


def check_outdir(**config):
    Outdir(Path("o")).check(validate({"input": "table.csv", "target": "class"} | config).request)


def released_run(version):
    """A released version's record, beside files that hold what that version's did."""
    assert succeeds(SCREEN)
    shutil.copy(RELEASED / f"run-{version}.json", "o/run.json")
    if version == "0.1.0":
        Path("o/genes.tsv").unlink()
        Path("o/significant.parquet").unlink()


@pytest.mark.parametrize("name", [*ALWAYS, SIGNATURE])
def test_a_users_file_under_any_results_name_is_a_refusal(refused, name):
    write(name)
    refused(SCREEN, name)
    refused("demo --out o", name)
    with pytest.raises(TspError, match=name):
        check_outdir()


@pytest.mark.parametrize("text", ["[]", "3", '{"format_version": 1, "versions": {"other": "1"}}'])
def test_the_record_of_another_program_is_not_ours(refused, text):
    write("run.json", text)
    refused(SCREEN, "run.json")


def test_an_earlier_run_is_replaced_but_not_what_the_user_has_changed(refused):
    write("notes.txt")
    assert succeeds(f"{SCREEN} -k 3")
    assert succeeds(f"{SCREEN} -k 4")
    assert len(Path("o/pairs.tsv").read_text().splitlines()) == 5
    assert Path("o/notes.txt").read_text() == OWN
    with Path("o/pairs.tsv").open("a") as pairs:
        pairs.write("checked by qPCR\n")
    refused(SCREEN, "pairs.tsv")


def test_a_signature_beside_a_run_that_wrote_none_is_the_users(refused):
    assert succeeds(f"{SCREEN} --no-signature")
    assert succeeds("fit table.csv --target class --no-validate --out o/signature.json")
    fitted = Path("o/signature.json").read_bytes()
    refused(SCREEN, "signature.json")
    assert succeeds(f"{SCREEN} --no-signature")
    assert Path("o/signature.json").read_bytes() == fitted


def test_figures_and_tables_come_and_go_among_the_users_own(refused):
    write("figures/validation_1_roc.pdf")
    refused(f"{SCREEN} --figures pdf", "figures/validation_1_roc.pdf")
    Path("o/figures/validation_1_roc.pdf").rename("o/figures/mine.pdf")
    assert succeeds(f"{SCREEN} --figures pdf --fdr 0.2")
    assert {path.read_bytes()[:4] for path in Path("o/figures").glob("cross*")} == {b"%PDF"}
    assert any(Path("o/figures").glob("screen_*.pdf"))
    assert any(Path("o/tables").glob("cross_validation_*.tsv"))
    assert succeeds(SCREEN)
    assert set(results_in(Path("o"))) == {*ALWAYS, SIGNATURE, "figures/mine.pdf"}
    assert not Path("o/tables").exists()


def test_a_record_cannot_claim_a_file_outside_its_folder():
    assert succeeds(SCREEN)
    record = json.loads(Path("o/run.json").read_text())
    shutil.copy("o/pairs.tsv", "kept.tsv")
    record["files"]["../kept.tsv"] = record["files"]["pairs.tsv"]
    write("run.json", json.dumps(record))
    assert succeeds(SCREEN)
    assert Path("kept.tsv").exists()


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_released_versions_folder_is_ours_but_for_the_users_files(refused, version):
    released_run(version)
    shutil.copytree("o", "untouched")
    assert succeeds(SCREEN.replace("--out o", "--out untouched"))
    write("genes.tsv")
    refused(SCREEN, "genes.tsv")


def test_the_first_release_wrote_no_table_of_genes(refused):
    released_run("0.1.0")
    write("genes.tsv", "gene\tn_pairs\tmine\n")
    refused(SCREEN, "genes.tsv")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("fit table.csv --target class --no-validate", "signature.json"),
        ("validate fitted.json table.csv", "validation.html"),
    ],
)
def test_a_default_name_replaces_only_our_file_and_a_given_name_any(refused, line, name):
    assert succeeds("fit table.csv --target class --no-validate --out fitted.json")
    Path(name).write_text('{"signed": "by me"}')
    refused(line, name)
    assert succeeds(f"{line} --out {name}")
    assert succeeds(line)


@pytest.mark.parametrize(
    "name",
    [
        *("logs", "logs/merge.log", "logs/mim.1-of-2.log", "intermediates/merge"),
        *("intermediates/transform/counts.csv", "intermediates/report/report.html"),
        "intermediates/mim/1-of-2/deep/0.npy",
    ],
)
def test_what_snakemake_would_delete_must_be_ours(name):
    write("logs/align.log")
    write("intermediates/aligned/1.bam")
    check_outdir()
    shutil.rmtree("o")
    write(name)
    with pytest.raises(TspError, match=f"would replace '{name}'"):
        check_outdir()


def test_logs_without_a_head_are_ours_only_after_a_released_workflow():
    write("logs/transform.log", "Note: Read table.csv as comma-separated text.\n")
    write("logs/results.log", "The results are in o. Start with report.html.\n")
    check_outdir()
    write("logs/results.log", f"{LOG_HEAD}\nThe results are in o. Start with report.html.\n")
    with pytest.raises(TspError, match=r"transform\.log"):
        check_outdir()


@pytest.mark.parametrize(
    "name", ["features.parquet", "logs/merge.log", "intermediates/merge/0.npy"]
)
def test_an_input_is_never_replaced(name):
    write(name, "")
    with pytest.raises(TspError, match=f"would replace o/{name}"):
        check_outdir(labels=f"o/{name}")
