import polars as pl
import pytest

from polars_tsp import signature
from tests.signature.tables import TARGETS, outcomes, planted

HOSTILE = "<script>$x^$</script>"


@pytest.mark.parametrize(
    ("task", "titles"),
    [
        ("classification", ["ROC curve", "Calibration"]),
        ("regression", ["Predicted and actual amounts"]),
        ("survival", ["Kaplan–Meier curves by risk score"]),
    ],
)
def test_the_plots_fit_the_target(task, titles, tmp_path):
    result = signature.fit(outcomes(), **TARGETS[task]).validate(outcomes(seed=2))
    assert [axes.get_title("left") for axes in result.plot().axes] == titles
    result.write_report(tmp_path / "validation.html")
    page = (tmp_path / "validation.html").read_text("utf-8")
    assert page.count('<img src="data:image/svg+xml') == len(result.record.charts)
    assert "predicts better than chance" in page


def test_the_roc_curve_encloses_the_auc():
    result = signature.cross_validate(planted(shift=0.5), "class", model="votes", seed=1)
    (axes,) = result.plot().axes
    x, y = axes.lines[0].get_data()
    assert ((x[1:] - x[:-1]) * (y[1:] + y[:-1]) / 2).sum() == pytest.approx(result.auc)


def test_names_stay_text_and_noise_is_not_praised(tmp_path):
    def table(seed):
        noise = planted(3, shift=0, seed=seed).with_columns(pl.col("class").replace("c1", HOSTILE))
        return noise.rename({"g0": HOSTILE, "class": "<b>"})

    signature.fit(table(1), "<b>").validate(table(2)).write_report(tmp_path / "validation.html")
    page = (tmp_path / "validation.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "not shown to beat chance" in page
