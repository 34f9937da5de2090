"""Files that a release wrote must open in every later one. Never write those under format_N/ again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.cli.status import status
from selectfw.data.images import ImageRecipe
from selectfw.files import archive
from selectfw.work.record import open_record

FIRST = Path(__file__).parent / "format_1"
SECOND = FIRST.with_name("format_2")


@pytest.mark.parametrize("folder", [FIRST / "study", *sorted(path.parent for path in SECOND.glob("*/new.csv"))])
def test_every_model_predicts_as_it_did(folder):
    for name, expected in pd.read_csv(folder / "expected.csv").items():
        predicted = selectfw.load_model(folder, name).predict(folder / "new.csv")
        # scikit-learn's models are refitted, by whichever version is installed.
        np.testing.assert_allclose(predicted["p_one"], expected, atol=1e-3 if "logistic" in name else 1e-8)


def test_a_model_of_images_knows_how_to_measure_new_ones():
    recipe = ImageRecipe.model_validate(selectfw.load_model(FIRST / "images").stored.image_recipe)
    assert [use.name for use in recipe.extractors] == ["traditional"]


@pytest.mark.parametrize("folder", [FIRST / "study", FIRST / "campaign", SECOND / "campaign"])
def test_results_open_and_show_themselves(folder):
    results = selectfw.load_results(folder)
    assert len(results.predictions) == results.document["data"]["rows"] == 30
    assert {"ranking", "comparison"} <= results.tables().keys()
    assert results.best["classifier"] in results._repr_html_()


def test_results_of_format_2_open_with_their_found_group():
    results = selectfw.load_results(SECOND / "study")
    assert results.document["data"]["group"] == "bag"
    assert len(results.predictions) == 60
    assert results.best["classifier"] in results._repr_html_()


def test_a_campaign_of_format_2_opens_with_its_priors_and_its_fillings():
    document = selectfw.load_results(SECOND / "spectra").document
    assert document["datasets"][0]["in_other_mix"]
    assert document["effects"][0]["mean_criterion"] == 0.15
    assert (document["setup"]["filled"]["by_regression"], document["setup"]["filled"]["matched"]) == (8, 18)


def test_a_study_of_format_2_opens_with_its_slips_and_its_wrong_labels():
    assert selectfw.load_results(SECOND / "slips").document["setup"]["filled"]["wild"] == 1
    stored = selectfw.load_model(SECOND / "slips").stored
    assert stored.steps.tolist() == [0.001, 0.001]
    assert stored.models["lda:all"].doubted.max() > 0.5


def test_a_record_opens_with_its_units_and_leaders(tmp_path, capsys):
    file = Path(shutil.copy(FIRST / "campaign/record.sqlite", tmp_path))
    with closing(sqlite3.connect(file)) as raw:
        keys = [key for (key,) in raw.execute("SELECT key FROM units")]
    with open_record(file) as record:
        assert len([archive.unpack(record.get(key)) for key in keys]) > 5
    status(tmp_path)
    assert "selection.search=none" in capsys.readouterr().out


def test_newer_formats_are_refused(tmp_path):
    (tmp_path / "results.json").write_text('{"format": 99}')
    with pytest.raises(selectfw.InputError, match="format 99"):
        selectfw.load_results(tmp_path)
    with closing(sqlite3.connect(tmp_path / "record.sqlite")) as raw:
        raw.execute("PRAGMA user_version = 2")
    with pytest.raises(selectfw.InputError, match="format 2"):
        status(tmp_path)


def test_a_study_of_format_2_opens_with_its_bends_and_the_columns_of_its_panels():
    folder = SECOND / "tails"
    assert selectfw.load_results(folder).document["panels"][2]["columns"] == ["blue", "red"]
    typicality = selectfw.load_model(folder, "lda:all").predict(folder / "new.csv")["typicality"]
    np.testing.assert_allclose(typicality, [0.8, 0.6375, 0.45, 0.1625, 0.000002, 0.0125], atol=1e-6)
