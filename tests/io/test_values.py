"""Which values are read, and in which units: qPCR cycles, and AnnData's layers, raw and symbols."""

import anndata
import pandas as pd
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal
from scipy.sparse import csr_matrix

import polars_tsp as tsp
from polars_tsp.chaining import keep_best_pairs
from polars_tsp.io import Layout, load, read_table
from polars_tsp.study.options import DesignedRoles
from polars_tsp.study.reading import read_study
from tests.io.study import FILES, said

SURVIVAL = pl.read_csv(FILES / "censoring-flag.csv").with_columns(age=pl.int_range(40) * 7 % 31)
GENES = pl.col("^GEN.$")
CYCLES = SURVIVAL.with_columns(-GENES + 40)
DESIGN = {"target": "os_months", "censored": "censored", "covariates": "age"}
TRAIN = pl.read_csv(FILES / "ct-values.train.csv")
VALUES = TRAIN.select(cs.float())


def annotated(values, names=VALUES.columns, **parts):
    obs = pd.DataFrame({"class": TRAIN["class"].to_list()}, TRAIN["sample"].to_list())
    data = anndata.AnnData(values, obs, **parts)
    data.var_names = names
    return data


@pytest.fixture(params=["object", "file"])
def call(request, tmp_path):
    """A function of the library on AnnData, in memory or by way of its file."""

    def call(function, data, *arguments, **options):
        if request.param == "file":
            data.write_h5ad(path := tmp_path / "study.h5ad")
            data = load(path, Layout(**{"target": "class"} | options)).dataset
        return function(data, *arguments, **options)

    return call


def effects(table, **options):
    """Unlike a pair's score, its effect tells which gene is the higher."""
    result = tsp.screen(table, nperm=19, seed=1, relief=False, **options)
    return result.summary.select("a", "b", "effect")


def test_cycles_are_negated_once_on_every_path(save, command, tmp_path):
    expected, path = effects(SURVIVAL, **DESIGN), save(CYCLES.write_csv())
    assert not effects(CYCLES, **DESIGN).equals(expected)
    loaded = load(path, Layout(units="ct", **DESIGN))
    flags = "--units ct --target os_months --censored censored --covariates age --nperm 19"
    assert command.status(f"screen {path} {flags} --out {tmp_path}/out") == 0, command.said
    results = [
        effects(CYCLES, units="ct", **DESIGN),
        effects(CYCLES.lazy(), units="ct", **DESIGN),
        effects(loaded.frame, **DESIGN),
        effects(loaded.dataset, **DESIGN),
        effects(loaded.dataset, units="ct", **DESIGN),
        effects(load(path, Layout(**DESIGN)).dataset, units="ct", **DESIGN),
        pl.read_csv(tmp_path / "out/pairs.tsv", separator="\t")[expected.columns],
    ]
    with pytest.warns(tsp.TspWarning, match="only once"):
        results.append(effects(loaded.frame, units="ct", **DESIGN))
    for result in results:
        assert_frame_equal(result, expected)
    pairs = command(f"transform {path} --units ct --features GENA,GENB")
    assert list(pairs["GENA__GENB"]) == list(SURVIVAL["GENA"] >= SURVIVAL["GENB"])


def test_only_measurements_are_negated(save):
    frame = read_table(save(CYCLES.with_columns(UNSEEN=40).write_csv()), units="ct")
    assert frame.select(pl.exclude("^GEN.$", "UNSEEN")).equals(SURVIVAL.drop("^GEN.$"))
    assert frame.select(GENES).equals(CYCLES.select(-GENES))
    assert frame["UNSEEN"].to_list() == [-40] * 40


def test_an_undetected_gene_is_never_the_highest():
    with pytest.raises(tsp.OptionError, match="missing_as_zero"):
        Layout(units="ct", missing_as_zero=True)


def test_cycles_in_anndata(call):
    data = annotated(csr_matrix(40 - VALUES.to_numpy()))
    assert_frame_equal(
        call(effects, data, target="class", units="ct"), effects(TRAIN, target="class")
    )


CALLS = {
    "rank": lambda data, **options: tsp.rank(data, "class", **options),
    "relief": lambda data, **options: tsp.relief.score(data, "class", **options),
    "mi": lambda data, **options: tsp.information.scores(data, "class", **options),
    "transform": lambda data, **options: tsp.transform(data, **options).select(cs.boolean()),
    "keep_best_pairs": lambda data, **options: keep_best_pairs(data, "class", **options).select(
        cs.boolean()
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_call_takes_raw_and_symbols(name):
    ids = [f"ENSG{number:011}" for number in range(VALUES.width)]
    data = annotated(VALUES.to_numpy(), ids, var={"symbol": VALUES.columns})
    data.raw = data.copy()
    data = data[:, :3].copy()
    found = CALLS[name](data, use_raw=True, gene_symbols="symbol")
    assert_frame_equal(found, CALLS[name](TRAIN))


@pytest.mark.parametrize("name", CALLS)
def test_every_call_takes_cycles(name):
    found = CALLS[name](TRAIN.with_columns(-cs.float()), units="ct")
    assert_frame_equal(found, CALLS[name](TRAIN))


def test_raw_and_symbols_of_a_file(call):
    *named, last = VALUES.columns
    ids = [*(f"id{number}" for number in range(len(named))), last]
    data = annotated(VALUES.to_numpy(), ids, var={"symbol": pd.Categorical([*named, None])})
    data.raw = data.copy()
    data.X = -data.X
    found = call(tsp.rank, data, "class", use_raw=True, gene_symbols="symbol")
    assert_frame_equal(found, tsp.rank(TRAIN, "class"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"use_raw": True}, 'no raw.*layer="counts" or layer="X"'),
        ({"gene_symbols": "symbol"}, "var has no 'symbol'"),
        ({"use_raw": True, "layer": "counts"}, "not both"),
    ],
)
def test_an_absent_part_is_refused(options, cause, call):
    data = annotated(VALUES.to_numpy(), layers={"counts": VALUES.to_numpy()})
    with pytest.raises(tsp.TspError, match=cause):
        call(tsp.rank, data, "class", **options)


@pytest.mark.parametrize("options", [{"use_raw": True}, {"gene_symbols": "symbol"}])
def test_a_plain_table_has_no_such_parts(options):
    for read in (
        lambda: tsp.rank(TRAIN, "class", **options),
        lambda: read_table(FILES / "train.tsv", **options),
    ):
        with pytest.raises(tsp.OptionError, match=f"Drop `{next(iter(options))}`"):
            read()


def fitted(command, tmp_path, arguments):
    path = tmp_path / "signature.json"
    assert command.status(f"fit {arguments} --target class --no-validate --out {path}") == 0
    return path


def test_a_signature_meets_cycles(command, tmp_path):
    path = fitted(command, tmp_path, "ct-values.train.csv")
    assert "--units ct" in command.fails(f"predict {path} ct-values.csv")
    expected = ["ill"] * 6 + ["well"] * 6
    assert list(command(f"predict {path} ct-values.csv --units ct")["prediction"]) == expected
    cycles, signature = pl.read_csv(FILES / "ct-values.csv"), tsp.signature.load(path)
    differences = cycles.with_columns(cs.float() - pl.mean_horizontal(cs.float()))
    assert list(signature.predict(differences, units="ct")["prediction"]) == expected
    frame = read_table(FILES / "ct-values.csv", units="ct")
    assert list(signature.predict(frame)["prediction"]) == expected


def test_a_signature_reads_its_own_layer(command, tmp_path):
    path = fitted(command, tmp_path, "layer.h5ad --layer counts")
    expected = ["ill"] * 12 + ["well"] * 12
    assert list(command(f"predict {path} layer.h5ad")["prediction"]) == expected
    data = anndata.read_h5ad(FILES / "layer.h5ad")
    data.X = data.layers.pop("counts")
    data.write_h5ad(moved := tmp_path / "moved.h5ad")
    assert "--layer X" in command.fails(f"predict {path} {moved}")
    assert list(command(f"predict {path} {moved} --layer X")["prediction"]) == expected


def test_a_signature_finds_its_symbols(command, tmp_path):
    path = fitted(command, tmp_path, "symbols-in-var.train.csv")
    expected = ["ill"] * 12 + ["well"] * 12
    assert list(command(f"predict {path} symbols-in-var.h5ad")["prediction"]) == expected
    assert "Named the genes by" in command.said
    data = anndata.read_h5ad(FILES / "symbols-in-var.h5ad")
    data.var.columns = [f"column {number}" for number in range(data.var.shape[1])]
    data.var.insert(0, "kind", "protein")
    with said() as texts:
        assert list(tsp.signature.load(path).predict(data)["prediction"]) == expected
    assert "Named the genes by 'column" in texts[0]


def test_a_signature_reads_raw_in_place_of_scaled_values(command, tmp_path):
    path = fitted(command, tmp_path, "scaled-x.train.csv")
    assert "--use-raw" in command.fails(f"predict {path} scaled-x.h5ad")
    assert list(command(f"predict {path} scaled-x.h5ad --use-raw")["prediction"]) == ["ill"] * 12


@pytest.mark.parametrize(
    ("names", "asked", "expected"),
    [
        (("case", "control"), None, "case"),
        (("Tumor", "adjacent normal"), None, "Tumor"),
        (("TB", "non-TB"), None, "TB"),
        (("abnormal", "normal"), None, "abnormal"),
        (("ill", "well"), None, "well"),
        (("ill", "well"), "ILL", "ill"),
        ((0, 1), 0, "0"),
        ((False, True), False, "false"),
    ],
)
def test_the_positive_class(names, asked, expected):
    table = TRAIN.with_columns(y=pl.Series(names * (TRAIN.height // 2))).drop("class")
    outcome = read_study(table, DesignedRoles("y", positive=asked)).outcome
    assert outcome.classes[outcome.positive] == expected


def test_only_two_classes_have_a_positive_one():
    with pytest.raises(tsp.OptionError, match="one of 'ill', 'well'"):
        tsp.rank(TRAIN, "class", positive="sick")
    with pytest.raises(tsp.OptionError, match="needs classes"):
        tsp.rank(SURVIVAL, positive="ill", **DESIGN)


@pytest.mark.parametrize(
    "names",
    [
        ("TB", "other"),
        ("Luminal", "all others"),
        ("A", "rest"),
        ("treated", "untreated"),
        ("methylated", "unmethylated"),
        ("other", "tb"),
    ],
)
def test_the_rest_is_not_the_positive_class(names):
    table = TRAIN.with_columns(pl.Series("class", names * (TRAIN.height // 2)))
    outcome = read_study(table, DesignedRoles("class")).outcome
    assert outcome.classes[outcome.positive] == ("tb" if "tb" in names else names[0])
