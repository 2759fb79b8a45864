"""Samples that their values show to be related."""

from pathlib import Path

import numpy as np
import polars.selectors as cs
import pytest

from benchmarks.untidy_tables import TABLES, verdict
from polars_tsp import InputError, read_table, screen, signature
from polars_tsp.datasets import golub
from polars_tsp.study.options import StudyOptions
from polars_tsp.study.prepare import prepare
from polars_tsp.study.reading import read_study
from polars_tsp.study.related.copies import near_copies
from polars_tsp.study.related.overlap import find_overlap
from polars_tsp.study.related.profiles import Profiles
from tests.tables import as_frame

FILES = Path(__file__).parent / "files"
ANIMAL = np.arange(16).repeat(3)


def noise(seed, rows, width=100):
    return np.random.default_rng(seed).normal(size=(rows, width))


def animals(**columns):
    """Three samples of each, too noisy to be near copies."""
    return as_frame(noise(0, 16)[ANIMAL] + 2 * noise(1, 48), ANIMAL % 2, **columns)


def prepared(table, target="y", **options):
    return prepare(table, StudyOptions(target, **options))


def n_groups(table, target="y", **options):
    return prepared(table, target, **options).design.groups.max() + 1


def codes(study):
    return [note.code for note in study.notes]


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("times", [1, 4])
def test_near_copies_are_grouped_with_their_originals(times, missing):
    source = np.append(np.arange(30), np.arange(22).repeat(times))
    values = noise(0, 30, 200)[source]
    values[30:] = (values[30:] + 3 + 0.2 * noise(1, len(source) - 30, 200)).round(1)
    values[np.random.default_rng(2).random(values.shape) < missing] = np.nan
    study = prepared(as_frame(values, source % 2))
    assert study.design.groups.tolist() == source.tolist()
    assert "taken as 22 groups" in study.notes[0].fact


def test_near_copies_are_found_among_thousands_of_samples():
    source = np.arange(2500).repeat(2)
    table = as_frame(noise(0, 2500, 60)[source] + 0.05 * noise(1, 5000, 60), source % 2)
    assert 2500 <= n_groups(table) < 2600


def test_real_samples_subtypes_and_replicates_are_no_groups():
    assert prepared(golub(), "class").design.is_plain
    subtype = np.arange(90) % 6
    table = as_frame(
        2 * noise(0, 6)[subtype] + noise(1, 90), subtype % 2, kind=np.char.mod("k%d", subtype)
    )
    assert prepared(table.with_columns(y=np.arange(90) // 6 % 2)).design.is_plain
    line = np.arange(12) // 3
    assert prepared(as_frame(noise(0, 4)[line] + 0.05 * noise(1, 12), line)).design.is_plain


@pytest.mark.parametrize("ids", [np.char.mod("m%d", ANIMAL), 7 * ANIMAL[::-1] + 100])
@pytest.mark.filterwarnings("ignore:Columns that are no measurements")
def test_a_column_of_any_name_makes_groups_if_its_samples_are_alike(ids):
    study = prepared(animals(tier=ids))
    assert study.design.terms.groups == "tier"
    assert study.design.groups.tolist() == ANIMAL.tolist()
    assert prepared(animals(tier=np.random.default_rng(0).permutation(ids))).design.is_plain


@pytest.mark.parametrize("name", ["tier", "donor"])
def test_exclude_keeps_a_column_from_making_groups(name):
    table = animals(**{name: np.char.mod("m%d", ANIMAL)})
    assert prepared(table, exclude=name).design.is_plain
    assert prepared(table, exclude=["g0", cs.string()], features=cs.float()).design.is_plain


def test_a_signature_groups_them_too():
    fitted = signature.fit(animals(tier=np.char.mod("m%d", ANIMAL)), "y")
    assert any("16 groups" in note for note in fitted.notes)


@pytest.mark.filterwarnings("ignore:Columns that are no measurements")
def test_an_age_that_the_genes_follow_is_no_id():
    age = np.random.default_rng(0).integers(20, 70, 200)
    values = noise(1, 200) + np.outer(age - 45, noise(2, 1)) / 10
    assert prepared(as_frame(values, np.arange(200) % 2, alter=age)).design.is_plain


def test_repeated_subjects_in_a_file():
    table = read_table(FILES / "35-repeated-subjects-a.csv", target="class")
    for each in table, table.rename({"host_subject_id": "wirt"}):
        assert n_groups(each, "class") == 12
        assert screen(each, "class", seed=1, relief=False).significant.is_empty()


def test_ids_that_may_restart_are_refused_where_the_values_cannot_tell():
    table = read_table(FILES / "36-restarting-ids-a.csv", target="class", strata="cohort")
    with pytest.raises(InputError, match=r"'cohort'.*'patient'.*groups.*exclude"):
        screen(table, "class", strata="cohort")
    assert n_groups(table, "class", strata="cohort", groups="patient") == 6
    found = screen(table, "class", strata="cohort", exclude="patient", seed=1, relief=False)
    assert found.significant.select("a", "b", "mi_p_adjusted").row(0) == ("GENA", "GENB", 0.001)


@pytest.mark.parametrize("name", ["donor", "tier"])
@pytest.mark.parametrize("strata", [None, "site"])
def test_ids_that_restart_are_told_apart_by_their_values(name, strata):
    site, ids = np.char.mod("s%d", ANIMAL // 8), np.char.mod("m%d", ANIMAL % 8 + 1)
    study = prepared(animals(site=site, **{name: ids}), strata=strata)
    assert study.design.groups.tolist() == ANIMAL.tolist()
    assert "groups.restarting" in codes(study)


def test_one_patient_in_several_batches_stays_one():
    table = animals(run=np.char.mod("r%d", np.arange(48) % 3), donor=ANIMAL + 1)
    assert n_groups(table, strata="run") == 16


def test_a_column_that_both_target_and_features_follow_is_named():
    site, y = np.arange(90) // 30, np.arange(90) % 30 < np.repeat([0, 15, 25], 30)
    table = as_frame(noise(0, 90) + noise(1, 3)[site] / 2, y, lab=np.char.mod("L%d", site))
    (note,) = (study := prepared(table)).notes
    assert study.design.is_plain
    assert "3 levels of 'lab'" in note.fact
    assert "strata" in note.advice
    assert "leave 30 samples" in note.advice
    assert not prepared(table.with_columns(y=np.arange(90) % 2)).notes
    assert not prepared(as_frame(noise(0, 90), y, lab=table["lab"])).notes


def seen_in(training, new):
    sets = (read_study(each, StudyOptions("y")).dataset for each in (training, new))
    return np.flatnonzero(find_overlap(*sets)[0]).tolist()


def cohort(values, ids):
    y = np.arange(len(values)) >= len(values) / 2
    return as_frame(values + np.outer(y, noise(9, 1)), y, patient=[f"{each}" for each in ids])


def test_overlap_by_values_on_the_shared_genes_of_another_platform():
    old, new = noise(0, 30), noise(1, 30)
    new[:5] = old[5:10] + 0.1 * noise(2, 5)
    training, other = cohort(old, range(1, 31)), cohort(new + 2 * noise(3, 1), range(1, 31))
    assert seen_in(training, other[:, ::-1].drop("g0", "g7")) == [0, 1, 2, 3, 4]
    assert seen_in(training, training[12:18]) == [0, 1, 2, 3, 4, 5]


def test_overlap_by_ids_needs_more_than_counting_from_one():
    old, new, counted = noise(0, 30), noise(1, 30), [f"P{row + 1:02}" for row in range(30)]
    assert seen_in(cohort(old, counted), cohort(new, counted)) == []
    assert len(seen_in(cohort(old, counted), cohort(old + 2 * new, counted))) == 30
    later = [f"P{row + 28}" for row in range(30)]
    assert seen_in(cohort(old, counted), cohort(new, later)) == [0, 1, 2]
    barcodes = [f"TCGA-A7-{row:04}" for row in range(58)]
    assert seen_in(cohort(old, barcodes[:30]), cohort(new, barcodes[28:])) == [0, 1]


@pytest.mark.parametrize("kind", TABLES)
def test_untidy_tables_without_a_difference_give_few_findings(kind):
    verdicts = [verdict(TABLES[kind](np.random.default_rng(seed)), seed) for seed in range(12)]
    assert verdicts.count("clean") >= 10


def test_pairs_that_are_strata_are_no_copies():
    pair = np.arange(40) // 2
    table = as_frame(noise(0, 20)[pair] + noise(1, 40) / 2, np.arange(40) % 2, p=pair)
    assert prepared(table, strata="p").design.terms.groups is None


def test_a_screen_leaves_out_a_few_copies_and_a_signature_groups_them():
    source = np.append(np.arange(40), [4, 9])
    values, tubes = noise(0, 40)[source] + noise(1, 42) / 10, [f"t{row}" for row in range(42)]
    table = as_frame(values, source % 2, tube=tubes)
    assert "'t40', 't41'" in (study := prepared(table)).notes[0].fact
    assert study.design.is_plain
    assert study.dataset.obs["tube"].to_list() == tubes[:40]
    assert prepare(table, StudyOptions("y"), permuted=False).design.groups.tolist() == [*source]


@pytest.mark.parametrize(("likeness", "groups"), [(0.08, 8), (0, 2400)])
def test_donors_of_many_cells_are_groups_and_cell_types_are_not(likeness, groups):
    donor, kind = np.arange(2400) // 300, np.arange(2400) % 11
    values = noise(0, 2400) + noise(1, 11)[kind] + likeness * noise(2, 8)[donor]
    table = as_frame(values, donor % 2, a=np.char.mod("d%d", donor), b=np.char.mod("k%d", kind))
    assert n_groups(table) == groups


def test_dropouts_do_not_hide_copies():
    source = np.arange(30).repeat(2)
    values = 8 + noise(0, 30, 200)[source] + noise(1, 60, 200) / 5
    values[np.random.default_rng(2).random(values.shape) < 0.3] = 0
    assert prepared(as_frame(values, source % 2)).design.groups.tolist() == source.tolist()


def test_a_faint_copy_is_found_by_the_amount_that_it_shares():
    source = np.append(np.arange(30), np.arange(4))
    values, amounts = noise(0, 30)[source] + 1.3 * noise(1, 34), noise(2, 34, 1)[:, 0]
    assert prepared(as_frame(values, amounts[source])).design.groups.tolist() == source.tolist()
    assert prepared(as_frame(values, amounts)).design.is_plain


def test_equal_amounts_alone_and_the_replicates_of_a_dose_are_no_groups():
    amounts = noise(2, 30, 1)[np.append(np.arange(30), np.arange(4)), 0]
    assert prepared(as_frame(noise(0, 34), amounts)).design.is_plain
    dose = np.arange(0.5, 12).repeat(3)
    table = as_frame(noise(0, 36) + np.outer(dose / 6, noise(1, 1)), dose)
    assert prepared(table).design.is_plain


def test_the_start_of_the_sample_ids_names_groups_only_if_they_are_alike():
    ids = [f"P{animal}_rep{row % 3}" for row, animal in enumerate(ANIMAL)]
    assert n_groups(animals(sample=ids)) == 16
    assert "name 'sample' in" in prepared(animals(sample=ids)).notes[0].advice
    assert n_groups(animals(sample=ids), exclude="sample") == 48
    assert n_groups(as_frame(noise(0, 48), ANIMAL % 2, sample=ids)) == 48


def test_samples_without_a_patient_are_grouped_where_they_are_as_alike_as_a_patients():
    patient = [f"P{animal}" if animal >= 4 else None for animal in ANIMAL]
    values = noise(0, 16, 200)[ANIMAL] + 1.2 * noise(1, 48, 200)
    assert n_groups(as_frame(values, ANIMAL % 2, patient=patient)) == 16
    values[:12] = 1.5 * noise(2, 12, 200)
    # There are 24, and up to a tenth of the rows without a patient are linked by chance.
    assert n_groups(as_frame(values, ANIMAL % 2, patient=patient)) >= 23


@pytest.mark.parametrize("n_features", [10, 12])
def test_a_small_panel_of_noise_has_no_near_copies(n_features):
    for seed in range(100):
        noise = np.random.default_rng(seed).normal(size=(90, n_features))
        assert len(set(near_copies(Profiles.of(noise)))) == 90
