"""A 0 or −1 that stands for a value that was not measured."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from studies import study

ALL = {"selection": {"search": "none"}, "importance": {"subsets": 0}}
SOME = [3, 10, 11, 40, 77, 78, 120, 151]


def kernels(count=200):
    rng, is_rye = np.random.default_rng(0), np.arange(count) % 2
    columns = {"length": 6 + 0.8 * is_rye, "width": 3 + 0.3 * is_rye, "magnitude": np.full(count, -20)}
    table = pd.DataFrame(columns) + rng.normal(0, 0.2, (count, 3))
    return table.assign(kind=np.where(is_rye, "rye", "oat"))


def coded(table, column, rows, code):
    return table.assign(**{column: table[column].mask(table.index.isin(rows), code)})


def notes(table, **keys):
    return [note for note in study(table, **ALL, **keys).notes if note.startswith("Far from all other values")]


@pytest.mark.parametrize(("column", "code"), [("length", 0), ("length", -1), ("length", -9), ("magnitude", 0)])
def test_a_table_gives_what_it_would_with_empty_cells(column, code, tmp_path):
    table, blank = coded(kernels(), column, SOME, code), coded(kernels(), column, SOME, np.nan)
    results, expected = study(table, out=tmp_path), study(blank)
    assert results.outcome.ranking == expected.outcome.ranking
    assert results.outcome.ranking[0].name == "length"
    assert any(f"8 in all: {code} in {column}" in note for note in results.notes)
    model = selectfw.load_model(tmp_path, "lda:all")
    pd.testing.assert_frame_equal(model.predict(table), model.predict(blank))
    assert model.predict(table)["missing"].sum() == len(SOME)


def test_a_spec_can_say_that_they_were_measured():
    results = study(coded(kernels(), "length", SOME, 0), data={"sentinels": False, "wild_values": "keep"})
    assert results.outcome.ranking[0].name == "width"


@pytest.mark.parametrize("awnless", [range(0, 200, 2), range(0, 40, 2), [*range(0, 300, 2), *range(1, 60, 2)]])
def test_zeros_that_go_with_the_class_are_its_evidence(awnless):
    table = kernels(300).assign(awn=np.random.default_rng(1).normal(70, 5, 300))
    [note] = notes(coded(table, "awn", awnless, 0))
    assert "kept since they seem to go with the class: 0 in awn" in note


def test_many_non_detections_stay_if_they_tell_the_class_together():
    rng, kind = np.random.default_rng(0), np.arange(60) % 2
    rates = 0.2 + 0.08 * np.outer(2 * kind - 1, rng.choice([-1, 1], 200))
    intensities = np.where(rng.random((60, 200)) < rates, 0, rng.normal(24, 1, (60, 200)))
    [note] = notes(pd.DataFrame(intensities).add_prefix("protein_").assign(kind=kind), classifiers=["pda"])
    assert "kept since" in note


def test_failed_scans_are_one_piece_of_evidence_in_all_their_bands():
    spectra = np.random.default_rng(0).normal(0.5, 0.02, (60, 50))
    spectra[[2, 8, 30], :40] = 0
    table = pd.DataFrame(spectra).add_prefix("band_").assign(kind=np.arange(60) % 2)
    [note] = notes(table, classifiers=["pda"])
    assert "read as missing, 120 in all" in note


@pytest.mark.parametrize(
    "values",
    [
        lambda rng: rng.geometric(0.35, 200) - 1,
        lambda rng: np.log1p(rng.geometric(0.35, 200) - 1),
        lambda rng: np.where((level := rng.lognormal(size=200)) < 0.4, 0, level),
        lambda rng: rng.normal(size=200).round(1),
        lambda rng: np.append([0, 2], rng.integers(9, 20, 198)),
        lambda rng: rng.choice([0, 10, 11, 12], 200),
    ],
    ids=["counts", "their logarithms", "below a limit", "of both signs", "a thin tail", "doses"],
)
def test_a_zero_among_its_neighbours_is_measured(values):
    assert not notes(kernels().assign(other=values(np.random.default_rng(2))))


def test_zeros_are_found_below_a_skewed_column():
    rng = np.random.default_rng(1)
    fwhm = np.where(np.arange(200) % 2, rng.normal(1, 0.03, 200), 1 + rng.lognormal(0.5, 0.7, 200))
    [note] = notes(coded(kernels().assign(fwhm=fwhm), "fwhm", SOME, 0))
    assert "read as missing, 8 in all: 0 in fwhm" in note


def test_a_stray_value_in_the_gap_hides_no_zeros():
    [note] = notes(coded(coded(kernels(), "length", SOME, 0), "length", [5], 0.06))
    assert "read as missing, 8 in all" in note


@pytest.mark.parametrize("code", [0, -1])
def test_predict_names_a_code_that_training_did_not_have(code, tmp_path):
    table = kernels().assign(cracks=np.random.default_rng(1).poisson(1, 200))
    study(table, out=tmp_path, **ALL)
    model = selectfw.load_model(tmp_path)
    model.predict(table)
    assert not any(note.startswith("Exactly") for note in model.notes)
    assert model.predict(coded(table, "width", SOME, code))["far"][SOME].all()
    [note] = [note for note in model.notes if note.startswith("Exactly")]
    assert note.startswith(f"Exactly {code}, which lies outside the range of training, stands in width (8 rows).")


def test_a_logarithm_of_one_is_no_code(tmp_path):
    table = kernels().drop(columns="magnitude")
    study(table, out=tmp_path, transforms=["log"], **ALL)
    model = selectfw.load_model(tmp_path)
    model.predict(coded(table, "width", SOME, 1))
    assert not any(note.startswith("Exactly") for note in model.notes)


def test_a_class_of_one_row_does_not_keep_the_zeros_of_the_others():
    table = coded(kernels(), "length", SOME, 0)
    table.loc[SOME[0], "kind"] = "stone"
    [note] = notes(table)
    assert "read as missing, 8 in all" in note
