"""Tables whose values are not those of training: reversed, scaled, or in another layer."""

import shlex
from pathlib import Path

import anndata
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, TspWarning, signature, transform
from polars_tsp.cli.app import run
from polars_tsp.io import read_table
from tests.signature.tables import GENES, expressed

FILES = Path(__file__).parents[1] / "io" / "files"
VALUES = GENES.as_expr()
ILL_THEN_WELL = ["ill"] * 12 + ["well"] * 12
every_size = pytest.mark.parametrize(
    "options", [{}, {"model": "pairs", "k": 3}, {"model": "votes", "k": 1}], ids=str
)


def fitted_to(name, **options):
    return signature.fit(pl.read_csv(FILES / f"{name}.train.csv"), "class", seed=1, **options)


def calls(fitted, table, **options):
    return fitted.predict(table, **options)["prediction"].to_list()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert run(shlex.split(line.replace("@", shlex.quote(f"{FILES}/")))) == status
        return capsys.readouterr().err

    return call


def written_calls():
    return pl.read_csv("calls.csv")["prediction"].to_list()


def test_cycles_from_a_shell(command):
    command("fit @ct-values.train.csv --target class --seed 1 --no-validate")
    for verb in ("predict", "validate"):
        refusal = command(f"{verb} signature.json @ct-values.csv", 1)
        assert "reversed" in refusal
        assert "--units ct" in refusal
    command("predict signature.json @ct-values.csv --units ct --out calls.csv")
    assert written_calls() == ["ill"] * 6 + ["well"] * 6


@every_size
@pytest.mark.parametrize("offset", [40, 8], ids=["Ct", "ΔCt"])
@pytest.mark.parametrize("n_rows", [1, 15])
def test_a_reversed_order_is_refused(options, offset, n_rows):
    fitted = signature.fit(expressed(), "class", GENES, **options)
    new = expressed(n_rows=n_rows, seed=2)
    cycles = new.with_columns(-VALUES + offset)
    for call in (fitted.predict, fitted.explain, fitted.validate, fitted.recalibrate):
        with pytest.raises(InputError, match=r'reversed.*units="ct"'):
            call(cycles)
    assert_frame_equal(fitted.predict(cycles, units="ct"), fitted.predict(new))
    assert_frame_equal(fitted.explain(cycles, units="ct"), fitted.explain(new))
    assert fitted.predict(cycles, units="expression").height == n_rows
    with pytest.raises(InputError, match=r'negated as cycles.*units="expression"'):
        fitted.predict(new, units="ct")


def test_a_signature_from_cycles_asks_where_the_order_cannot_tell():
    cycles = expressed().with_columns(-VALUES + 40)
    fitted = signature.fit(cycles, "class", ["g0", "g1"], units="ct")
    with pytest.raises(InputError, match="learnt from qPCR cycles"):
        fitted.predict(cycles)
    assert calls(fitted, cycles, units="ct") == cycles["class"].to_list()


SCALINGS = {
    "z-scores": (VALUES - VALUES.mean()) / VALUES.std(),
    "rounded and clipped": ((VALUES - VALUES.mean()) / VALUES.std()).clip(-2, 2).round(2),
    "centred": VALUES - VALUES.mean(),
    "on the median": VALUES - VALUES.median(),
    "0 to 1": (VALUES - VALUES.min()) / (VALUES.max() - VALUES.min()),
    "divided": VALUES / VALUES.std(),
}


@every_size
@pytest.mark.parametrize("scaling", SCALINGS)
def test_scaled_genes_are_refused(options, scaling):
    fitted = signature.fit(expressed(), "class", GENES, **options)
    scaled = expressed(seed=2).with_columns(SCALINGS[scaling])
    for call in (fitted.predict, fitted.explain, fitted.validate):
        with pytest.raises(InputError, match="scaled gene by gene"):
            call(scaled)


def test_one_sample_of_a_scaled_table_is_refused():
    fitted = signature.fit(expressed(), "class", GENES)
    with pytest.raises(InputError, match="z-scores"):
        fitted.predict(expressed(seed=2).with_columns(SCALINGS["z-scores"])[0])


def test_a_signature_from_scaled_genes_takes_them():
    known, new = (expressed(seed=seed).with_columns(SCALINGS["z-scores"]) for seed in (1, 2))
    assert signature.fit(known, "class", GENES, k=3).validate(new).auc > 0.9


@every_size
def test_tables_that_keep_the_order_are_taken(options):
    fitted, new = signature.fit(expressed(), "class", GENES, **options), expressed(seed=2)[:19]
    values = new.select(GENES).to_numpy()
    by_sample = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    for changed in (by_sample, np.exp(3 * values), values - 20, values + 20):
        table = pl.DataFrame(changed, new.select(GENES).columns)
        assert calls(fitted, table) == calls(fitted, new)
        assert [calls(fitted, row)[0] for row in table.iter_slices(1)] == calls(fitted, new)


def test_ratios_to_a_reference_are_taken():
    fitted, new = signature.fit(expressed(), "class", GENES, k=3), expressed(seed=2)
    reference = expressed(n_rows=3, seed=3).select(GENES).mean().row(0, named=True)
    ratios = new.with_columns((pl.col(gene) - level) * 0.3 for gene, level in reference.items())
    assert fitted.validate(ratios).auc > 0.8


def test_scaled_x_from_a_shell(command):
    command("fit @scaled-x.train.csv --target class --seed 1 --no-validate")
    assert "--use-raw" in command("predict signature.json @scaled-x.h5ad", 1)
    command("predict signature.json @scaled-x.h5ad --use-raw --out calls.csv")
    assert written_calls() == ["ill"] * 12


@pytest.mark.parametrize("form", ["scaled", "centred", "one cell", "some genes"])
def test_scaled_x_beside_raw(form):
    fitted, data = fitted_to("scaled-x"), anndata.read_h5ad(FILES / "scaled-x.h5ad")
    if form == "centred":
        data.X = data.raw.X - data.raw.X.mean(axis=0)
    data = {"one cell": data[:1], "some genes": data[:, :3]}.get(form, data)
    with pytest.raises(InputError, match=r"`raw`.*use_raw=True"):
        fitted.predict(data)
    assert calls(fitted, data, use_raw=True) == ["ill"] * data.n_obs


def test_the_layer_from_a_shell(command):
    command("fit @layer.h5ad --layer counts --target class --seed 1 --no-validate")
    command("predict signature.json @layer.h5ad --out calls.csv")
    assert written_calls() == ILL_THEN_WELL
    command("validate signature.json @layer.h5ad")
    assert "--layer" in command("predict signature.json @scaled-x.h5ad", 1)


def test_the_layer_is_stored(tmp_path):
    data = anndata.read_h5ad(FILES / "layer.h5ad")
    signature.fit(data, "class", layer="counts").save(tmp_path / "signature.json")
    fitted = signature.load(tmp_path / "signature.json")
    assert (calls(fitted, data), fitted.validate(data).accuracy) == (ILL_THEN_WELL, 1)
    assert calls(fitted, data.to_df("counts")) == ILL_THEN_WELL
    data.X = data.layers.pop("counts")
    with pytest.raises(InputError, match="'counts'"):
        fitted.predict(data)
    assert calls(fitted, data, layer="X") == ILL_THEN_WELL


def test_raw_is_stored():
    data = anndata.read_h5ad(FILES / "layer.h5ad")
    data.raw = anndata.AnnData(data.layers["counts"], var=data.var)
    assert calls(signature.fit(data, "class", use_raw=True), data) == ILL_THEN_WELL


def test_symbols_in_var_from_a_shell(command):
    command("fit @symbols-in-var.train.csv --target class --seed 1 --no-validate")
    assert "feature_name" in command("predict signature.json @symbols-in-var.h5ad --out calls.csv")
    assert written_calls() == ILL_THEN_WELL


def test_symbols_under_any_name():
    data = anndata.read_h5ad(FILES / "symbols-in-var.h5ad")
    data.var = data.var.rename(columns={"feature_name": "x7"}).assign(biotype="coding")
    with pytest.warns(TspWarning, match="'x7'"):
        assert calls(fitted_to("symbols-in-var"), data) == ILL_THEN_WELL


@pytest.mark.parametrize("model", ["panel", "pairs", "votes"])
def test_terminal_codes_are_shown_as_text(model):
    table = pl.read_csv(FILES / "colour-codes.csv").with_columns("\x1b[1m" + pl.col("class"))
    shown = repr(signature.fit(table.drop("class"), "literal", model=model))
    assert "\x1b" not in shown
    assert r"\x1b[01;31mGENA" in shown
    assert r"\x1b[1m" in shown


@pytest.mark.filterwarnings("ignore:The table lacks")
@pytest.mark.parametrize("has_raw", [True, False])
@pytest.mark.parametrize("n_genes", [6, 7, 9])
def test_scaled_x_that_is_cut_to_some_genes_is_refused(n_genes, has_raw):
    data = anndata.read_h5ad(FILES / "scaled-x.h5ad")[:, :n_genes].copy()
    with pytest.raises(InputError, match="scaled gene by gene"):
        fitted_to("scaled-x").predict(data if has_raw else data.to_df())


def few_genes(seed):
    """One gene is usually the highest, and the order of the others tells the class."""
    random, is_ill = np.random.default_rng(seed), np.arange(40) % 2
    values = random.normal([9, 7, 7], 0.7, (40, 3)) + np.outer(2 * is_ill - 1, [0, 0.7, -0.7])
    labels = pl.Series("class", np.where(is_ill, "ill", "well"))
    return pl.DataFrame(values, ["g0", "g1", "g2"]).with_columns(labels)


def test_three_genes_are_enough_to_refuse_cycles_or_scaling():
    fitted, new = signature.fit(few_genes(1), "class"), few_genes(2)
    genes = pl.col("g0", "g1", "g2")
    with pytest.raises(InputError, match=r'reversed.*units="ct"'):
        fitted.predict(new.with_columns(-genes + 35))
    with pytest.raises(InputError, match="negated as cycles"):
        fitted.predict(new, units="ct")
    with pytest.raises(InputError, match="scaled gene by gene"):
        fitted.predict(new.with_columns(genes - genes.mean()))
    assert calls(fitted, new.with_columns(-genes + 35), units="ct") == calls(fitted, new)
    assert calls(fitted, new.with_columns(genes + 20)) == calls(fitted, new)


@pytest.mark.parametrize(
    "derive",
    [
        lambda frame: frame.filter(pl.col("g0").is_not_null()),
        lambda frame: frame.select("class", "g1", "g2").lazy(),
        lambda frame: frame.tsp.with_roles("class")[:40],
    ],
)
def test_cycles_that_were_read_are_not_negated_again_in_a_copy(derive, tmp_path):
    genes, table = ["g1", "g2"], few_genes(1)  # They have no usual order to go by.
    table.with_columns(-pl.col("g0", *genes) + 7).write_csv(tmp_path / "cycles.csv")
    copy, fitted = (
        derive(read_table(tmp_path / "cycles.csv", units="ct")),
        signature.fit(table, "class", genes),
    )
    with pytest.warns(TspWarning, match="only once"):
        assert calls(fitted, copy, units="ct") == calls(fitted, table)
    with pytest.warns(TspWarning, match="only once"):
        assert signature.fit(copy, "class", genes, units="ct").in_words() == fitted.in_words()
    with pytest.warns(TspWarning, match="only once"):
        built = transform(copy, features=genes, units="ct").lazy().collect()
    assert built["g1__g2"].equals(table["g1"] >= table["g2"])


@pytest.mark.parametrize("form", ["stacked", "half", "half, remembered", "saved", "array"])
def test_negated_cycles_are_known_by_their_values(form, tmp_path):
    genes, table = ["g0", "g1", "g2"], few_genes(1)
    table.with_columns(-pl.col(genes) + 35).write_csv(path := tmp_path / "cycles.csv")
    raw, read = read_table(path), read_table(path, units="ct")
    read.write_csv(path)
    again = {
        "stacked": lambda: (pl.concat([pl.DataFrame(read[:9].to_dict()), read[9:]]), "class"),
        "half": lambda: (pl.concat([raw[:15], read[15:]]), "class"),
        "half, remembered": lambda: (read[:15].vstack(raw[15:]), "class"),
        "saved": lambda: (read_table(path, units="ct"), "class"),
        "array": lambda: (read[genes].to_numpy(), read["class"].to_numpy()),
    }[form]
    with pytest.warns(TspWarning, match="only once"):
        fitted = signature.fit(*again(), units="ct", model="votes", k=1)
    expected = signature.fit(table, "class", genes, model="votes", k=1)
    assert (
        fitted.in_words()[0].replace("If x", "If g").replace("> x", "> g") == expected.in_words()[0]
    )
