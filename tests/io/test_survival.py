"""Survival as clinical tables record it. Each form must give the plainly written table's result."""

import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_tsp import InputError, OptionError, rank, screen
from polars_tsp.io import Layout, load, read_table
from tests.io.study import FILES, lines, said

FLAGGED = pl.read_csv(FILES / "censoring-flag.csv")
GENES = FLAGGED.select("^GEN.$")
TIMES, DIED = FLAGGED["os_months"].alias("time"), FLAGGED["censored"] == 0
PLAIN = rank(GENES.with_columns(TIMES, died=DIED), "time", event="died")
TWO_TIMES = {"labels": FILES / "two-times.sheet.csv", "features_in_rows": True}


def status(event, censored):
    return pl.Series([event if died else censored for died in DIED])


def table(**columns):
    return pl.DataFrame(columns).hstack(GENES)


def only(rows, times=TIMES):
    return pl.select(pl.when(rows).then(times)).to_series()


@pytest.fixture
def with_sheet(save):
    """The options that read these columns from a sheet, and the file of genes."""

    def with_sheet(**columns):
        ids = FLAGGED.select("sample")
        sheet = save(ids.with_columns(**columns).reverse().write_csv(), "sheet.csv")
        return save(ids.hstack(GENES).write_csv()), sheet

    return with_sheet


@pytest.mark.parametrize("event", ["", "--event censored"])
def test_a_censoring_flag_is_refused_as_the_event(event, command):
    assert "--censored censored" in command.fails(
        f"rank censoring-flag.csv --target os_months {event}"
    )


def test_a_censoring_flag_is_read_as_asked(command):
    top = command("rank censoring-flag.csv --target os_months --censored censored")
    assert_frame_equal(top, PLAIN)
    assert top.row(0, named=True)["pair"] == "GENA__GENB"
    found = screen(FLAGGED, "os_months", censored="censored", nperm=19, seed=1, relief=False)
    plain = screen(
        table(time=TIMES, died=DIED), "time", event="died", nperm=19, seed=1, relief=False
    )
    assert found.summary["effect"].to_list() == plain.summary["effect"].to_list()
    assert "26 events" in str(found)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("censorship", status(0, 1)),
        ("Cens", status(0.0, 1.0)),
        ("alive", status("no", "yes")),
        ("is_living", ~DIED),
        ("CNSR", status(0, 1) * (1 + np.arange(len(DIED)) % 3)),
    ],
)
def test_other_censoring_flags(name, cells):
    frame = table(time=TIMES, **{name: cells})
    for options in ({}, {"event": name}):
        with pytest.raises(InputError, match=f'censored="{name}"'):
            rank(frame, "time", **options)
    assert_frame_equal(rank(frame, "time", censored=name), PLAIN)


@pytest.mark.parametrize("cells", [status(1, 0), status("Y", "N"), DIED])
def test_a_column_named_like_censoring_can_hold_the_event(cells):
    frame = table(time=TIMES, censor=cells)
    with pytest.raises(InputError) as refusal:
        rank(frame, "time", event="censor")
    advised = re.search(r'event_value="(\w+)"', str(refusal.value))[1]
    assert_frame_equal(rank(frame, "time", event="censor", event_value=advised), PLAIN)


@pytest.mark.parametrize(
    "words",
    [
        ("Y", "N"),
        ("Recurred/Progressed", "DiseaseFree"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("1:DECEASED", "0:LIVING"),
        ("1:PROGRESSION", "0:CENSORED"),
        ("relapse", "no relapse"),
        ("Recurrence", "recurrence-free"),
        ("uncensored", "censored"),
        ("Dead", "Alive"),
    ],
)
def test_words_need_no_option(words):
    frame = table(time=TIMES, outcome=status(*words))
    assert_frame_equal(rank(frame, "time", event="outcome"), PLAIN)


def test_words_keep_their_meaning_in_a_column_of_censoring():
    frame = table(time=TIMES, censored=status("Dead", "Alive"))
    for role in ("event", "censored"):
        assert_frame_equal(rank(frame, "time", **{role: "censored"}), PLAIN)


def test_codes_1_and_2_are_refused_until_one_is_chosen(command):
    start = "rank event-codes.csv --target time"
    assert "--event status" in command.fails(start)
    assert "--event-value 2" in command.fails(f"{start} --event status")
    assert "--event-value 2" in command.fails(f"{start} --censored status")
    plain = pl.read_csv(FILES / "event-codes.csv").with_columns(pl.col("status") - 1)
    assert_frame_equal(
        command(f"{start} --event status --event-value 2"), rank(plain, "time", event="status")
    )


def test_one_cause_among_several():
    other = pl.Series(np.resize(["Living", "Died of Other Causes"], len(DIED)))
    frame = table(time=TIMES, cause=status("Died of Disease", "").zip_with(DIED, other))
    with pytest.raises(InputError, match="event_value"):
        rank(frame, "time", event="cause")
    assert_frame_equal(rank(frame, "time", event="cause", event_value="died of disease"), PLAIN)
    with pytest.raises(InputError, match="never holds 'Dead'"):
        rank(frame, "time", event="cause", event_value="Dead")


def test_several_values_can_mean_an_event():
    frame = table(time=TIMES, code=status(1, 0) * (1 + np.arange(len(DIED)) % 2))
    assert_frame_equal(rank(frame, "time", event="code", event_value=[1, 2.0]), PLAIN)


@pytest.mark.parametrize(
    "targets",
    [
        "days_to_death",
        "days_to_last_follow_up",
        "days_to_death --target days_to_last_follow_up",
        "days_to_last_follow_up --target days_to_death",
    ],
)
def test_the_gdcs_two_times(targets, command):
    sheet = pl.read_csv(TWO_TIMES["labels"], null_values="'--")
    with said():
        genes = read_table(FILES / "two-times.tsv", target="vital_status", **TWO_TIMES)
    plain = genes.with_columns(sheet.select(time=pl.coalesce(sheet.columns[2:])))
    assert (plain["time"].count(), (plain["vital_status"] == "Dead").sum()) == (40, 21)
    found = command(
        "rank two-times.tsv --features-in-rows --labels two-times.sheet.csv --event vital_status "
        f"--target {targets}"
    )
    assert_frame_equal(found, rank(plain, "time", event="vital_status"))
    assert "Took the time of" in command.said


@pytest.mark.parametrize(
    "names",
    [
        ("death_days_to", "last_contact_days_to"),
        ("days_to_death", "days_to_last_followup"),
        ("Tod", "Kontakt"),
    ],
)
@pytest.mark.parametrize("place", ["frame", "sheet", "dataset"])
def test_other_second_times_are_found(names, place, with_sheet):
    visits = only(~DIED).fill_null(only(pl.Series(np.arange(len(DIED)) < 9), TIMES / 2))
    columns = {"vital": status("Dead", "Alive"), names[0]: only(DIED), names[1]: visits}
    with said() as texts:
        if place == "frame":
            source = table(**columns)
        else:
            path, sheet = with_sheet(**columns, days_to_birth=-TIMES - 9000, age=TIMES.reverse())
            loaded = load(path, Layout(labels=sheet, target=names[0], event="vital"))
            source = loaded.frame if place == "sheet" else loaded.dataset
        assert_frame_equal(rank(source, names[0], event="vital"), PLAIN)
    assert [text for text in texts if f"14 samples from {names[1]!r}" in text]


def test_two_targets_go_through_the_readers_frame(with_sheet):
    path, sheet = with_sheet(relapsed=DIED, a=only(DIED), b=TIMES + 5 * DIED.cast(int))
    options = {"target": ["a", "b"], "event": "relapsed"}
    with said():
        frame = read_table(path, labels=sheet, **options)
    assert frame["a"].to_list() == TIMES.to_list()
    assert_frame_equal(rank(frame, **options), PLAIN)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"time": only(DIED)}, {}, "14 of the 14 samples censored.*last_follow_up"),
        ({"time": only(~DIED)}, {}, "26 of the 26 samples with an event"),
        ({"time": only(DIED), "age": TIMES.reverse()}, {}, "last_follow_up"),
        ({"time": TIMES, "age": only(DIED)}, {"covariates": "age"}, "'age' is empty for 14"),
        ({"time": TIMES, "died": status("Dead", None)}, {}, "no cell of it stands for censoring"),
        (
            {"time": TIMES, "died": only(DIED, pl.Series(np.resize(["cancer", "heart"], 40)))},
            {"event_value": "cancer"},
            "no cell of it stands for censoring",
        ),
    ],
)
def test_losing_one_status_is_refused(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        rank(table(**{"died": DIED} | columns), "time", event="died", **options)


def test_a_few_missing_times_are_left_out():
    frame = table(time=TIMES.clone().scatter([0, 1], None), died=DIED)
    with said() as texts:
        assert_frame_equal(rank(frame, "time", event="died"), rank(frame[2:], "time", event="died"))
    assert "2 of 40 rows" in texts[0]


def test_an_unknown_status_is_left_out():
    frame = table(time=TIMES, died=status("Dead", "Alive").scatter([0, 1], "Unknown"))
    with said() as texts:
        assert_frame_equal(rank(frame, "time", event="died"), rank(frame[2:], "time", event="died"))
    assert "2 rows without 'died'" in texts[0]


def test_times_in_different_units_are_not_merged():
    frame = table(days=only(DIED), months_followed=only(~DIED), died=DIED)
    with pytest.raises(InputError, match="last_follow_up"):
        rank(frame, "days", event="died")
    with pytest.raises(InputError, match="different units"):
        rank(frame, ["days", "months_followed"], event="died")


def test_an_event_in_the_sheet_is_seen(command):
    start = "rank event-in-sheet.tsv --features-in-rows --labels event-in-sheet.sheet.csv"
    assert "--event OS." in command.fails(f"{start} --target OS.time")
    options = {"labels": FILES / "event-in-sheet.sheet.csv", "features_in_rows": True}
    frame = read_table(FILES / "event-in-sheet.tsv", target="OS.time", **options)
    assert frame["OS"].dtype == pl.Categorical
    with pytest.raises(InputError, match='event="OS"'):
        rank(frame, "OS.time")
    assert_frame_equal(
        command(f"{start} --target OS.time --event OS"), rank(frame, "OS.time", event="OS")
    )


def test_an_event_among_a_files_annotations_is_seen(save, command):
    days = (30 * TIMES).round().cast(int)
    rows = [["DSS", *status(1, 0).reverse()], ["PFI", *status(1, 0)], ["PFI.time", *days]]
    genes = [[column.name, *column] for column in GENES]
    gct = save(lines("#1.3", [6, 40, 0, 3], ["id", *FLAGGED["sample"]], *rows, *genes))
    assert "--event PFI." in command.fails(f"rank {gct} --target PFI.time")


@pytest.mark.parametrize(
    "columns",
    [
        {"t2e": TIMES, "Ausgang": status("dead", "alive")},
        {"T": TIMES, "E": status(1, 0)},
        {"y1": TIMES * status(0.3, 1.0), "y2": status(1, 0)},
        {"months": TIMES, "delta": status(1, 0)},
        {"y": TIMES.clip(0, 25), "d": status(1, 0) * (TIMES < 25)},
    ],
)
def test_a_time_is_told_by_values_where_names_fail(columns):
    target, event = columns
    with pytest.raises(InputError, match=f'event="{event}".*task="regression"'):
        rank(table(**columns), target)
    assert rank(table(**columns), target, task="regression").height


@pytest.mark.parametrize(
    "columns",
    [
        {"age": 40 + TIMES, "vital_status": status("Dead", "Alive")},
        {"ic50": TIMES, "mutant": pl.Series([0, 1] * 20)},
        {"doubling_time": TIMES, "sex": status(1, 2)},
    ],
)
def test_an_amount_beside_a_flag_is_an_amount(columns, with_sheet):
    path, sheet = with_sheet(**columns)
    target = next(iter(columns))
    loaded = load(path, Layout(labels=sheet, target=target))
    assert loaded.frame.columns == ["sample", target, *GENES.columns]
    assert_frame_equal(rank(loaded.dataset, target), rank(loaded.frame, target, task="regression"))


@pytest.mark.parametrize(
    "options",
    [
        {"event": "a", "censored": "b"},
        {"censored": "a", "event_value": 1},
        {"event_value": 2},
        {"last_follow_up": "GENA"},
    ],
)
def test_options_that_do_not_go_together(options):
    with pytest.raises(OptionError, match="event"):
        rank(FLAGGED, "os_months", **options)
