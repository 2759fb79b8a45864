import io
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.stats import CensoredData, ecdf

from polars_tsp import OptionError, relief
from polars_tsp.report.figures.marks import class_marks
from polars_tsp.stats.permutations import critical_value

# Whether a machine has a font for Chinese is not ours to test.
ANY_FONTS = pytest.mark.filterwarnings("ignore:Glyph .*CJK UNIFIED")


def texts(figure):
    """Drawing first turns a missing glyph or a collapsed layout into a failure."""
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return [text.get_text() for text in figure.findobj(Text)]


def marked_lines(axes):
    return [line for line in axes.lines if line.get_marker() != "None"]


def test_the_whole_figure_is_its_panels_and_shows_in_a_notebook(found):
    sizes = [len(found.plot(panel).axes) for panel in ("pairs", "map", "permutations")]
    assert sizes == [6, 1, 4]
    assert isinstance(figure := found.plot(), Figure)
    assert len(figure.axes) == 11
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_an_unknown_panel_is_named(found):
    with pytest.raises(OptionError, match="Did you mean 'pairs'"):
        found.plot("pair")


def test_matplotlib_loads_on_first_use_and_pyplot_never():
    script = """
import sys, polars_tsp
assert not {"matplotlib", "jinja2"} & set(sys.modules)
import polars_tsp.report.figures
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_users_settings_stay(found):
    with matplotlib.rc_context({"font.size": 23}):
        before = dict(dict.items(matplotlib.rcParams))
        found.plot()
        assert dict(dict.items(matplotlib.rcParams)) == before


def test_a_is_up_and_b_across_with_a_shape_for_each_class(found):
    axes, (a, b) = found.plot("pairs").axes[0], found.summary.select("a", "b").row(0)
    assert (axes.get_ylabel(), axes.get_xlabel()) == (f"a: {a}", f"b: {b}")
    assert axes.get_xlim() == axes.get_ylim()
    for line, name, shape in zip(marked_lines(axes), ("ill", "well"), "o^", strict=True):
        assert line.get_marker() == shape
        expected = found.values.filter(found.groups == name).select(b, a).to_numpy()
        np.testing.assert_array_equal(line.get_xydata(), expected)


def test_curves_are_kaplan_meier_on_each_side_with_the_numbers_at_risk(followed, survival):
    axes, (a, b) = survival.plot("outcome").axes[0], survival.summary.select("a", "b").row(0)
    sides = followed.filter(pl.col(a) >= pl.col(b)), followed.filter(pl.col(a) < pl.col(b))
    for side, curve in zip(sides, axes.lines[::2], strict=True):
        data = CensoredData.right_censored(side["days"], ~side["died"].to_numpy())
        times, free = curve.get_xydata().T
        np.testing.assert_allclose(free, ecdf(data).sf.evaluate(times), atol=1e-12)
    at_risk = [str((side["days"] >= tick).sum()) for side in sides for tick in axes.get_xticks()]
    assert [text.get_text() for text in axes.texts[:-1]] == at_risk


def test_amounts_are_drawn_by_side(followed, run):
    result = run(followed.drop("died", "site", "y"), "age")
    axes, flags = result.plot("outcome").axes[0], result.features[result.summary["pair"][0]]
    for dots, side in zip(axes.lines, (flags, ~flags), strict=False):
        assert list(dots.get_ydata()) == followed["age"].filter(side).to_list()


def test_each_stratum_has_its_own_shares_unless_strata_are_tiny(followed, run):
    frame = followed.drop("days", "died", "age")
    result = run(frame, strata="site")
    axes, (a, b) = result.plot("strata").axes[1], result.summary.select("a", "b").row(1)
    for line, name in zip(axes.lines, ("ill", "well"), strict=True):
        parts = (frame.filter(y=name, site=site) for site in ("north", "south"))
        assert list(line.get_xdata()) == [(part[a] >= part[b]).mean() for part in parts]
    with pytest.raises(OptionError, match="must be one of 'pairs', 'map'"):
        run(frame.with_columns(site=pl.int_range(80) // 2), strata="site").plot("strata")


def test_the_map_is_dark_where_the_rule_holds(found):
    axes = found.plot("map").axes[0]
    ranks = [int(text.get_text()[-2]) for text in axes.texts if "≥" in text.get_text()]
    assert sorted(ranks[:2]) == [1, 2]
    flags = found.features[[found.summary["pair"][rank - 1] for rank in ranks]]
    for image, name in zip(axes.images, ("ill", "well"), strict=True):
        dark = image.get_array().mean(axis=2) < 0.5
        np.testing.assert_array_equal(dark, flags.filter(found.groups == name).to_numpy().T)


@pytest.mark.parametrize("nperm", [18, 19, 38, 39, 59, 100, 999])
def test_the_dashed_line_is_where_the_p_value_crosses(nperm):
    best = np.sort(np.random.default_rng(nperm).integers(0, 300, nperm)).astype(float)
    bar = critical_value(best)
    for score in range(302):
        holds = (1 + np.sum(best >= score)) / (nperm + 1) <= 0.05
        assert holds == (bar is not None and score > bar)


def test_dots_are_the_observed_scores(found):
    _, information, _, weights = found.plot("permutations").axes
    filled, hollow = marked_lines(information)
    assert [*filled.get_xdata(), *hollow.get_xdata()] == found.summary["mi"].to_list()
    assert max(hollow.get_xdata()) <= information.lines[0].get_xdata()[0] < min(filled.get_xdata())
    dots = sorted((y, x) for line in marked_lines(weights) for x, y in line.get_xydata())
    assert [x for _, x in dots] == found.summary["relief"].sort(descending=True).to_list()


@pytest.mark.parametrize("panel", ["pairs", "map", "permutations"])
def test_every_panel_of_noise_says_so(noise, panel):
    assert "No pair holds up. Do not read a discovery" in noise.plot(panel).get_suptitle()


def test_no_pairs_draw_the_finding(no_pairs):
    assert "none holds any information" in " ".join(texts(no_pairs.plot()))


@ANY_FONTS
def test_names_stay_text(odd_names):
    figure = odd_names.plot()
    drawn = "\n".join(texts(figure))
    for name in ["<script>", "$x$", "_leading", "{{ 7*7 }}", r"$\frac{$", "_a $b$ (20)", "<i>$t$"]:
        assert name in drawn
    assert "基因" in drawn
    assert not any(text.get_parse_math() for text in figure.findobj(Text) if "$" in text.get_text())


def test_a_character_that_another_installed_font_has_is_drawn(table, run):
    name = "\N{MATHEMATICAL SCRIPT CAPITAL A}"  # In STIX, which matplotlib ships, not DejaVu Sans.
    assert any(name in text for text in texts(run(table(names=[name])).plot("pairs")))


@ANY_FONTS
@pytest.mark.parametrize("letter", ["W", "基"])
def test_very_long_names_leave_room_for_the_plots(table, run, letter):
    names = [f"{letter * 150}{at}{letter * 150}" for at in range(24)]
    figure = run(table(rows=48, names=names, classes=names[:12])).plot()
    assert any(text.startswith("[12] ") for text in texts(figure))


def test_counts_get_a_log_like_scale_and_infinity_the_edge(table, run):
    counts = table(columns=2, planted=1).with_columns((pl.col("g0", "g1") * 2).exp().floor())
    counts[0, "g0"], counts[1, "g1"], counts[2, "g1"] = None, np.inf, 1e308
    (axes,) = (figure := run(counts).plot("pairs")).axes
    assert "1 missing; 2 off scale, at the edge" in texts(figure)
    assert axes.get_xscale() == axes.get_yscale() == "asinh"
    assert max(np.nanmax(line.get_xydata()) for line in marked_lines(axes)) == axes.get_xlim()[1]


@pytest.mark.parametrize(
    "ends", [(0, 1e-300), (-np.inf, np.inf), (1e15, 1e15 + 1), (-1e308, 1e308), (0, np.inf)]
)
def test_extreme_values_draw(run, ends):
    frame = pl.DataFrame({"a": np.tile(ends, 10), "b": np.tile(ends[::-1], 10), "y": [0, 1] * 10})
    assert "Pair 1: holds up" in texts(run(frame).plot())


def test_scores_that_are_all_null_draw(found):
    blank = {"relief": pl.lit(None, pl.Float64)}
    summary, permutations = (t.with_columns(**blank) for t in (found.summary, found.permutations))
    figure = replace(found, summary=summary, permutations=permutations).plot("permutations")
    assert "Relief score" in texts(figure)


def test_classes_past_the_last_shape_share_it(table, run):
    result = run(table(rows=100, classes=[f"c{at:02}" for at in range(30)]), nperm=2)
    marks = class_marks(result)
    assert len({mark.shape for mark in marks}) == len({mark.fill for mark in marks}) == 12
    assert sorted(np.concatenate([mark.rows for mark in marks])) == list(range(100))
    assert "19 others (57)" in texts(result.plot())


def test_permute_draws_the_best_features_by_p_value(table):
    result = relief.permute(table(columns=300, names=["$x$", "_b"]), "y", nperm=39, seed=1)
    (axes,) = (figure := result.plot()).axes
    best = sorted(result.summary.rows(named=True), key=lambda r: (r["p_value"], -r["observed"]))
    assert [text.get_text().split()[0] for text in axes.texts] == [r["feature"] for r in best[:20]]
    dots = sorted((y, x) for line in marked_lines(axes) for x, y in line.get_xydata())
    assert [x for _, x in dots] == [row["observed"] for row in best[:20]]
    permuted = result.permutations.filter(feature=best[0]["feature"])["value"]
    assert list(axes.collections[0].get_segments()[0][:, 0]) == [permuted.min(), permuted.max()]
    assert any("of 300 features" in text for text in texts(figure))


def test_permute_draws_features_without_a_score(table):
    frame = table(columns=4).with_columns(flat=1.0, empty=pl.lit(None, pl.Float64))
    drawn = texts(relief.permute(frame, "y", nperm=19, seed=1).plot())
    assert "flat  (p = 1.00)" in drawn
