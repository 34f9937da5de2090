"""Models that a release wrote predict as they did, whatever the engine and the plugins call their fields now."""

import shutil
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

import selectfw
from selectfw.files import archive
from selectfw.registry import installed
from selectfw.results import model_file
from studies import study, table_of
from tables import base_table, random_sample

FIRST = Path(__file__).parent / "format_1"


def write_frame(path):
    """A frame like the plate that the old model was trained on: two rows of stars, and a row of galaxies."""
    y, x = np.mgrid[:540, :720]
    light = np.random.default_rng(0).normal(size=x.shape)
    for place in range(12):
        row, column = divmod(place, 4)
        squares = (x - 90 - 180 * column) ** 2 + (y - 90 - 180 * row) ** 2
        star = (20 + 9 * place) * (1 + squares / 9) ** -3
        galaxy = (2 * place - 4) * np.exp(-np.sqrt(squares + 4) / 6)
        light += star if row < 2 else galaxy
    fits.writeto(path, (3000 + 60 * light).astype(np.float32))


@pytest.mark.parametrize("folder", [FIRST / "images", FIRST.with_name("format_2") / "images"])
def test_a_model_of_images_classifies_a_new_frame_as_it_did(tmp_path, folder):
    write_frame(tmp_path / "frame.fits")
    predicted = selectfw.load_model(folder).predict(tmp_path / "frame.fits")
    expected = pd.read_csv(folder / "expected.csv")
    assert predicted["predicted"].tolist() == expected["predicted"].tolist()
    np.testing.assert_allclose(predicted[expected.columns[1:]], expected.iloc[:, 1:], atol=1e-5)


RULE = "maps centres offsets"


@pytest.mark.parametrize(
    ("name", "params", "keys"),
    [
        *((name, {}, RULE) for name in ("lda", "qda", "rda", "pda", "canonical", "nearest_centre")),
        ("dummy_regression", {}, "intercepts slopes weights"),
        ("forest", {}, "roots features thresholds children shares"),
        ("kfda", {}, "centres width coefficients intercepts"),
        ("plsda", {}, "centre axes centres priors vip gammas"),
        ("fda", {"basis": "spline"}, "knots mixing kept weights offsets"),
        ("fda", {"basis": "polynomial"}, "factors spreads scales weights offsets"),
        ("fda", {"basis": "hinge"}, "features knots slopes weights offsets"),
    ],
)
def test_the_bundled_classifiers_keep_the_names_of_their_arrays(name, params, keys):
    classifier = installed().classifiers[name]
    model = classifier.fit(random_sample(0), classifier.defaults() | params)
    assert set(classifier.save(model)) == set(keys.split())


def kinds_in(annotation):
    yield annotation
    parts = get_type_hints(annotation).values() if is_dataclass(annotation) else get_args(annotation)
    for part in parts:
        yield from kinds_in(part)


def test_the_file_holds_no_type_of_the_engines():
    homes = {getattr(kind, "__module__", "") for kind in kinds_in(model_file.StoredModels)}
    assert {home for home in homes if home.startswith("selectfw")} == {model_file.__name__}


def test_a_newer_model_is_refused(tmp_path):
    (tmp_path / "model.npz").write_bytes(archive.pack({"format": model_file.FORMAT + 1}))
    with pytest.raises(selectfw.InputError, match="Upgrade it"):
        selectfw.load_model(tmp_path)


def test_a_run_goes_on_in_a_folder_with_an_old_record(tmp_path):
    """Its units were made by other code, so none is restored into today's types."""
    table = table_of(*base_table())
    expected = study(table, out=tmp_path).comparison
    shutil.copy(FIRST / "campaign/record.sqlite", tmp_path)
    assert study(table, out=tmp_path).comparison.equals(expected)


def test_a_model_without_typicality_takes_no_batch_for_shifted():
    model, new = selectfw.load_model(FIRST / "study"), pd.read_csv(FIRST / "study" / "new.csv")
    ordinary = new[~model.predict(new)["far"].to_numpy()].sample(1000, replace=True, random_state=0, ignore_index=True)
    spreads = new[model.columns].std(numeric_only=True)
    ordinary.loc[:39, spreads.index] += 50 * spreads
    assert model.predict(ordinary)["far"].sum() == 40
    assert not [note for note in model.notes if "unlike every class" in note]
