import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest

from polars_tsp import InputError, signature
from polars_tsp._core.notes import Note
from polars_tsp.report import render_report
from polars_tsp.report.methods import methods


class Page(HTMLParser):
    """What a browser would make of a report."""

    def __init__(self, result, **arguments):
        super().__init__()
        self.tags, self.links, self.parts, self.files = [], [], [], {}
        self.html = render_report(result, **arguments)
        self.feed(self.html)
        self.text = " ".join("".join(self.parts).split())
        self.methods = self.text.rpartition("Methods")[2]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name == "src"]
        if "download" in (named := dict(attributes)):
            self.files[named["download"]] = base64.b64decode(named["href"].split(",")[1])
        self.parts.append(" " * (tag in ("td", "th", "dd")))

    def handle_data(self, data):
        self.parts.append(data)

    @property
    def drawn(self):
        """Every text in the pictures."""
        roots = (ElementTree.fromstring(base64.b64decode(url.split(",")[1])) for url in self.links)
        return [text.text for root in roots for text in root.findall(".//{*}text")]


def test_is_one_offline_file_that_opens_with_the_finding(found):
    page = Page(found)
    assert len(page.links) == 9
    assert all(link.startswith("data:image/svg+xml;base64,") for link in page.links)
    assert not {"script", "link", "iframe", "object"} & set(page.tags)
    assert not re.search(r"https?:|url\(|@import", page.html)
    questions = ["Is there a signal?", "Which genes carry it?", "Which pairs say more than their"]
    order = [found.finding, *questions, "a against b", "Samples by pairs"]
    places = [page.text.index(part) for part in [*order, "What was read", "Methods"]]
    assert places == sorted(places)


def test_the_table_is_in_rank_order_and_marks_what_holds_up(found):
    page = Page(found)
    first = page.html.partition("than their genes?")[2].partition("</table>")[0]
    assert not re.search("relief|p_value|>p_adjusted", first.partition("<table>")[2])
    rows = re.findall(r'<td>(\*?)</td><td>\d</td><td class="name">(\w+)<', first)
    assert [a for _, a in rows] == found.summary["a"].to_list()
    assert [bool(marked) for marked, _ in rows] == [True, True, False, False, False, False]
    assert "read a discovery" not in page.text


def test_bytes_do_not_depend_on_the_call_or_the_users_style(found):
    first = render_report(found)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        assert render_report(found) == first


def test_noise_is_flagged_at_every_picture(noise):
    page = Page(noise)
    assert page.text.count("No pair holds up. Do not read a discovery") == 3
    assert "Pair 1: could be chance" in page.drawn
    assert 'class="holds"' not in page.html


def test_too_few_permutations_claim_nothing(table, run):
    page = Page(run(table(), nperm=9))
    assert "Pair 1: undecided" in page.drawn
    assert "No pair holds up" not in page.text
    assert "dashed line" not in page.text


def test_relief_is_played_down_on_few_pairs(table, run, found):
    assert "Relief means little" in Page(run(table(), k=4)).text.partition("Is there a signal")[0]
    assert "Relief means little" not in Page(found).text


def test_no_pairs_leave_no_table_or_picture(no_pairs):
    page = Page(no_pairs)
    assert no_pairs.finding in page.text
    assert not {"img", "table"} & set(page.tags)


def test_names_stay_text(odd_names):
    page = Page(odd_names, input_name="<script>{{ 1 }}.csv", input_notes=["<u>note"])
    assert not {"script", "u"} & set(page.tags)
    for name in [*odd_names.values.columns, "_a $b$", "<u>"]:
        assert name in page.text
        assert any(name in text for text in page.drawn)
    assert "for <i>$t$ in <script>{{ 1 }}.csv" in page.text
    assert "<u>note" in page.text


def test_control_characters_and_stray_bytes_are_spelt_out(table, run):
    page = Page(run(table(names=["a\x01\nb"])), input_name="caf\udce9.csv")
    assert any(r"a\x01\nb" in text for text in page.drawn)
    assert rb"caf\udce9.csv" in page.html.encode()


def test_thousands_of_left_out_columns_take_one_line(found):
    left_out = {f"flat{at}": "constant" for at in range(5000)} | {"age": "excluded"}
    text = Page(replace(found, left_out=left_out)).text
    assert "5,000 columns (constant): flat0, " in text
    assert "flat9 and 4,990 more 1 column (excluded): age" in text


def test_a_large_ragged_table_stays_small(table, run):
    frame = table(rows=5000, classes=[f"class {at}" for at in range(12)])
    random = np.random.default_rng(1)
    counts = np.floor(np.exp(2 * frame[:, :4].to_numpy()))
    counts[random.random(counts.shape) < 0.02] = np.nan
    counts[random.random(counts.shape) < 0.01] = np.inf
    frame = frame.with_columns(pl.DataFrame(counts, schema=frame.columns[:4], orient="row"))
    page = Page(run(frame, features=frame.columns[:-1], nperm=2, relief_iterations=5))
    assert len(page.html) < 2_000_000
    assert "blended" in page.text
    assert "Where values were missing" in page.methods


def test_a_long_list_folds_away(table, run):
    page = Page(run(table(columns=40, planted=0), k=500, disjoint=False, nperm=2))
    assert page.html.partition("Relief’s scores")[0].count("<tr") == 500 + 2
    assert "Pairs 31 to 500" in page.text


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"scale": True}, "centred and scaled"),
        ({"strata": "batch"}, "of the target within the levels of “batch”"),
        ({"tie_break": "order"}, "ties by column order"),
        ({"k": 50}, "k = 50 ("),
        ({"nperm": 49}, "49 permutations of the target. A pair's adjusted p-value is (1 + m)/50"),
        ({"seed": 874}, "seed was 874"),
        ({"depth": "thin"}, "thinned"),
        ({"estimator": "ReliefFequalK", "k_nearest_equal": 3}, "equalK (k_nearest_equal = 3, "),
        ({"target": "amount", "bins": 4}, "cut “amount” into 4 quantile bins."),
        ({"target": "amount"}, "the target's normal scores"),
        ({"covariates": "amount"}, "logistic model of the class with only “amount”"),
        ({"covariates": "amount"}, "like fitted probability"),
        ({"groups": "pair"}, "group (“pair”) together weighed as one"),
        ({"groups": "pair"}, "with only a stratum for each group in which the target varied"),
        ({"covariates": "amount"}, "half a case and half a control"),
        ({"strata": "pair", "covariates": "batch"}, "conditional on each matched set"),
        ({"strata": "batch"}, "Haenszel estimate, under the same design"),
        ({"target": "amount", "event": "y01"}, "log-rank scores"),
    ],
)
def test_methods_follow_the_options(table, run, found, options, phrase):
    frame = table().with_columns(
        (pl.col(pl.Float64) * 10).abs().round(),
        batch=pl.int_range(40) // 20,
        amount=pl.int_range(40) / 3 + 1,
        pair=pl.int_range(40) // 2,
        y01=pl.int_range(40) % 2,
    )
    features = [f"g{at}" for at in range(24)]
    assert phrase in methods(run(frame, features=features, **options), [], {})
    assert phrase not in methods(found, [], {})


def test_methods_drop_what_is_switched_off(table, run, found):
    plain = Page(run(table(), disjoint=False, both_orders=False), versions={"tool": "1.2"}).methods
    default = Page(found).methods
    for phrase in ("one pair at most", "its two orders", f"polars {pl.__version__}"):
        assert phrase in default
        assert phrase not in plain
    assert plain.endswith("Software: tool 1.2.")


@pytest.mark.parametrize("name", ["site", "PainRelief", 'a. Dose="x"'])
def test_no_name_takes_a_note_out_of_the_methods(table, run, name):
    frame = table().with_columns(pl.Series(name, [None, *"ab" * 9, *"aab" * 7]))
    assert f"Left out 1 row without {name!r}." in methods(run(frame, strata=name), [], {})


def test_methods_keep_what_a_default_did_without_the_advice(found):
    note = Note("features", "change", "Left out as no measurement: 'age'.", "Name it to keep it.")
    text = Page(replace(found, coded_notes=(note,))).methods
    assert "Left out as no measurement: 'age'." in text
    assert "to keep it" not in text


def test_the_genes_are_the_markers(table, run, noise):
    # Among steady genes: where four genes only pass each other, ranks cannot tell which moved.
    found = run(table().with_columns(pl.exclude("g0", "g1", "g2", "g3", "y") - 50))
    page = Page(found)
    assert f"n_pairs {found.markers['gene'][0]} " in page.text
    saved = pl.read_csv(page.files["markers.tsv"], separator="\t")
    assert sorted(saved["gene"]) == ["g0", "g1", "g2", "g3"]
    assert page.files["map.pdf"].startswith(b"%PDF")
    assert "own_score" not in Page(noise).text


def test_a_survival_report_has_curves_and_strata_but_no_relief(survival):
    page = Page(survival)
    assert len(page.links) == 3 * 6 + 2
    assert {"Without an event", "north (50)", "south (30)"} <= set(page.drawn)
    assert "hazard ratio 95% interval mi mi_p_adjusted fdr pair_adds_p" in page.text
    assert "Relief" not in page.methods + page.text.partition("Is there a signal")[2]


def test_groups_are_counted(followed, run):
    frame = followed.drop("days", "died", "age", "site").with_columns(donor=pl.int_range(80) % 40)
    text = Page(run(frame, groups="donor", k=1)).text
    assert "in 80 samples from 40 groups" in text
    assert "donor: 40 groups" in text


def test_many_classes_show_the_marked_one_beside_the_rest(table, run):
    frame = table(rows=60, classes=("u", "v", "w"), planted=1)
    result = run(frame, per_class=True, k=1)
    a, b, marks = result.summary.select("a", "b", "marks").row(0)
    inside, rest = (
        (part[a] > part[b]).mean() for part in (frame.filter(y="v"), frame.remove(y="v"))
    )
    assert f"* 1 {a} {b} v {inside:.0%} {rest:.0%} " in Page(result).text
    assert marks == "v"


def test_the_signature_shows_held_out_accuracy_beside_chance(table, found):
    fitted = signature.fit(table(), "y", k=1)
    (rule,) = fitted.rules
    validation = signature.Validation.from_data(
        signature.cross_validate(table(), "y", k=1, seed=1).to_data()
        | {"predicted": [[0, 1] * 15 + [0, 0] * 4 + [-1, 0]]}
        | {"chosen": [[rule[:3]]] * 3 + [[("p", "q", "well")]] * 2}
    )
    text = Page(found, signature=fitted, validation=validation).text
    assert re.search(r"Balanced accuracy 0.85 \(0.\d+ to 0.\d+\) against 0.50 by chance", text)
    assert re.search(r"ill 19 0 1 0.95 \(.* well 5 15 0 0.75 \(", text)
    assert f"{fitted.in_words()[0]} 3 of 5" in text
    assert "p > q for well (2 of 5)" in text


def test_a_signature_alone_claims_no_accuracy(table, found):
    text = Page(found, signature=signature.fit(table(), "y")).text
    assert "not cross-validated" in text
    assert "accuracy" not in text


def test_a_signature_of_noise_is_flagged(table, noise):
    assert "noise included" in Page(noise, signature=signature.fit(table(planted=0), "y")).text


def test_says_why_there_is_no_signature(found):
    assert "No signature Too few rows." in Page(found, no_signature="Too few rows.").text


def test_write_report_writes_the_page(found, tmp_path):
    found.write_report(path := tmp_path / "new" / "report.html")
    assert path.read_bytes() == render_report(found).encode()
    with pytest.raises(InputError, match="Cannot write"):
        found.write_report(path / "under a file.html")


def test_a_failed_report_leaves_the_earlier_one(found, tmp_path):
    (path := tmp_path / "report.html").write_text("earlier")
    with pytest.raises(KeyError):
        replace(found, options={}).write_report(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")
