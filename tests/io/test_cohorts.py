"""Several files as one study."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal
from scipy.sparse import csr_matrix

from polars_tsp import InputError, OptionError, rank
from polars_tsp.io import Layout, load, read_table
from tests.io.study import CLASSES, GENES, IDS, STUDY, by_gene, lines, said, sheet_of

OTHER = STUDY.with_columns(pl.col("sample").str.replace("s", "t"), pl.col(*GENES) / 2)
BOTH = pl.concat([STUDY, OTHER], how="vertical_relaxed").insert_column(
    1, pl.Series("cohort", ["first"] * 10 + ["second"] * 10, pl.Categorical)
)


@pytest.fixture
def files(save):
    return lambda a, b: [save(a.write_csv(), "first.csv"), save(b.write_csv(), "second.csv")]


def test_files_are_stacked_with_their_names_as_cohorts(files):
    paths = files(STUDY, OTHER.select(reversed(OTHER.columns)).rename({"sample": "id"}))
    assert_frame_equal(read_table(paths, target="class"), BOTH)
    assert_frame_equal(read_table(paths, target="class", strata="cohort"), BOTH)
    assert_frame_equal(read_table(paths[:1], target="class"), STUDY)


def test_the_command_compares_within_cohorts(files, command):
    first, second = files(STUDY, OTHER)
    found = command(f"rank {first} {second} --target class")
    assert_frame_equal(found, rank(BOTH, "class", strata="cohort"))


def test_genes_are_matched_by_spelling_and_losses_are_counted(files):
    first = STUDY.rename({"GENA": "HLA-A", "GENB": "ENSG00000141510.4"}).with_columns(X=1.5)
    second = OTHER.rename({"GENA": "hla.a", "GENB": "ENSG00000141510"}).with_columns(Y=0.5, Z=0.5)
    with said() as texts:
        frame = read_table(files(first, second), target="class")
    assert frame.columns[3:] == ["HLA-A", "ENSG00000141510.4", "GENC", "GEND"]
    assert frame.rows() == BOTH.rows()
    assert "first lost 1 of 5; second lost 2 of 6" in texts[-1]


def test_each_file_may_have_its_own_sheet_and_ids_that_restart(save):
    tables = [save(lines(*by_gene()), name) for name in ("first.tsv", "second.tsv")]
    sheets = [save(sheet_of(), "a.csv"), save(sheet_of(IDS, CLASSES[::-1]), "b.csv")]
    with said() as texts:
        frame = read_table(tables, labels=sheets, target="class", features_in_rows=True)
    assert frame["class"].to_list() == CLASSES + CLASSES[::-1]
    assert frame["sample"].to_list()[9:11] == ["first:s10", "second:s01"]
    assert "different samples" in texts[0]
    with pytest.raises(OptionError, match="2 tables and 3 sample sheets"):
        read_table(tables, labels=[*sheets, sheets[0]])


def test_patients_restart_with_the_ids(files):
    table = STUDY.with_columns(animal=pl.int_range(10) // 2)
    with said():
        frame = read_table(files(table, table), target="class", groups="animal")
    assert frame["animal"].n_unique() == 10


def test_a_files_own_cohorts_stay_apart(files):
    first = STUDY.with_columns(cohort=pl.int_range(10) // 5)
    frame = read_table(files(first, OTHER.with_columns(cohort=7)), target="class", strata="cohort")
    assert list(frame["cohort"].unique(maintain_order=True)) == ["first:0", "first:1", "second"]


def test_one_sheet_may_serve_all_files(files, save):
    sheet = save(BOTH.select("sample", "class").write_csv(), "sheet.csv")
    paths = files(STUDY.drop("class"), OTHER.drop("class"))
    assert_frame_equal(read_table(paths, labels=sheet, target="class"), BOTH)
    extra = save(BOTH.select("sample", "class").write_csv() + "u1,ill\n", "more.csv")
    with pytest.warns(match="1 row of the sample sheets.*u1"):
        read_table(paths, labels=extra, target="class")


def test_a_cohort_may_lack_a_covariate_but_not_the_target(files):
    paths = files(STUDY.with_columns(age=pl.int_range(50, 60)), OTHER)
    with pytest.warns(match="no 'age' in 'second'"):
        frame = read_table(paths, target="class", covariates="age")
    assert frame["age"].to_list() == [*range(50, 60), *[None] * 10]
    for options in ({"target": "age"}, {"covariates": "weight"}, {"exclude": "weight"}):
        with said(), pytest.raises(InputError, match=r"has no|None of the tables"):
            read_table(paths, **options)


def test_a_cohort_may_lack_one_of_the_classes(files):
    second = OTHER.with_columns(pl.col("class").replace("well", "latent"))
    frame = read_table(files(STUDY, second), target="class", classes=["ill", "latent"])
    assert frame["class"].to_list() == ["ill"] * 10 + ["latent"] * 5


def test_each_cohort_may_spell_its_status_in_its_own_way(files):
    days = pl.int_range(10) * 7 % 10 + 0.5
    first = STUDY.with_columns(days=days, died=pl.int_range(10) % 2)
    second = OTHER.with_columns(days=days, died=pl.Series(["Alive", "Dead"] * 5))
    options = {"target": "days", "event": "died", "strata": "cohort"}
    plain = BOTH.with_columns(days=pl.int_range(20) * 7 % 10 + 0.5, died=pl.int_range(20) % 2)
    stacked = read_table(files(first, second), **options)
    assert_frame_equal(rank(stacked, **options), rank(plain, **options))


def test_files_of_one_name_are_told_by_their_folders(tmp_path):
    for folder, table in (("first", STUDY), ("second", OTHER)):
        (tmp_path / folder).mkdir()
        table.write_csv(tmp_path / folder / "genes.csv")
    frame = read_table(sorted(tmp_path.glob("*/genes.csv")))
    assert frame["cohort"].unique(maintain_order=True).to_list() == ["first/genes", "second/genes"]


def test_what_cannot_be_stacked(files):
    paths = files(STUDY, OTHER.rename(lambda name: name.replace("GEN", "17")))
    with pytest.raises(InputError, match="shares no gene"):
        read_table(paths, target="class")
    with pytest.raises(InputError, match="given twice"):
        read_table(paths[:1] * 2)


def test_sparse_files_are_stacked(tmp_path):
    for name, table in (("first", STUDY), ("second", OTHER)):
        obs = pd.DataFrame({"class": CLASSES}, table["sample"].to_list())
        values = csr_matrix(table.select(*GENES).to_numpy())
        data = anndata.AnnData(values, obs, pd.DataFrame(index=list(GENES)))
        data.write_h5ad(tmp_path / f"{name}.h5ad")
    loaded = load(sorted(tmp_path.glob("*.h5ad")), Layout(target="class"))
    assert loaded.frame.rows() == BOTH.rows()


def measured(seed, n_genes):
    random = np.random.default_rng(seed)
    values = random.normal(np.linspace(3, 13, n_genes), 1, (10, n_genes)).round(2)
    genes = pl.DataFrame(values, [f"G{number}" for number in range(n_genes)])
    return genes.insert_column(0, pl.Series("class", CLASSES))


@pytest.mark.parametrize(("offset", "n_genes"), [(38, 4), (38, 30), (8, 30)])
@pytest.mark.parametrize("units", [None, "ct"])
def test_cycles_are_not_stacked_on_expression(files, command, offset, n_genes, units):
    first, second = measured(1, n_genes), measured(2, n_genes)
    paths = files(first, second)
    expected = command(f"rank {paths[0]} {paths[1]} --target class")["pair"]
    paths = files(first, second.with_columns(-cs.float() + offset))
    with pytest.raises(InputError, match=r"'second' is the reverse.*expression,ct"):
        read_table(paths, target="class", units=units)
    line = f"rank {paths[0]} {paths[1]} --target class --table-units expression,ct"
    assert command(line)["pair"][0] == expected[0]
    stacked = read_table(paths, target="class", table_units=["expression", "ct"])
    assert stacked["G0"].to_list() == pytest.approx([*first["G0"], *(second["G0"] - offset)])
    assert read_table(paths, target="class", units="expression").height == 20
    with pytest.raises(OptionError, match="one value for each table"):
        read_table(paths, table_units="ct")


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        ((0, 1), (1, 2), {"target": "time", "event": "class", "event_value": 1}),
        ((1, 2), (0, 1), {"target": "class"}),
        (("ill", "well"), (1, 0), {"target": "class"}),
        (("ill", "well"), ("case", "control"), {"target": "class"}),
    ],
)
def test_tables_with_other_codes_are_refused(files, save, ours, theirs, options):
    def coded(table, codes):
        return table.with_columns(pl.Series("class", codes * 5), time=pl.int_range(10) + 0.5)

    paths = files(coded(STUDY, ours), coded(OTHER, theirs))
    twins = [save(coded(STUDY, codes).write_csv(), f"{codes[0]}.csv") for codes in (ours, theirs)]
    for given in (paths, [*paths, *twins]):
        with pytest.raises(InputError, match="Write it alike"):
            read_table(given, **options)
    assert read_table(files(coded(STUDY, ours), coded(OTHER, ours)), **options).height == 20


def test_the_cohort_can_be_excluded(files, command):
    first, second = files(STUDY[:5], STUDY[5:])
    found = command(f"rank {first} {second} --target class --exclude cohort")
    assert_frame_equal(found, rank(STUDY, "class"))
