import re
from pathlib import Path

import pandas as pd
import pytest
import yaml
from astropy.io import fits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

import selectfw
from selectfw.cli.main import app
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.base import Use
from selectfw.spec.data import DataSpec
from selectfw_plugins.extractors.stargalaxy import StarGalaxy


def command(*words):
    return CliRunner().invoke(app, [*map(str, words), "--jobs", "1"], catch_exceptions=False).output


def write_frame(sky, folder, seeing, seed):
    """24 stars and 12 galaxies, with a catalogue that names them."""
    kinds = ["star", "star", "galaxy"] * 12
    objects = [
        (25 + 38 * (i % 6), 18 + 32 * (i // 6), seeing * (1 if kind == "star" else 1.4 + i / 100), 40 + 3 * i)
        for i, kind in enumerate(kinds)
    ]
    folder.mkdir()
    fits.writeto(folder / "frame.fits", sky.frame(objects, seed=seed))
    table = pd.DataFrame(objects, columns=["X", "Y", "fwhm", "height"])
    table.assign(name=[f"s{seed}-{i}" for i in range(36)], kind=kinds).to_csv(folder / "objects.csv", index=False)
    return kinds


def test_a_model_classifies_a_new_frame_of_another_seeing(sky, tmp_path):
    write_frame(sky, tmp_path / "old", 3.0, 0)
    kinds = write_frame(sky, tmp_path / "new", 4.5, 1)
    images = {"catalogue": str(tmp_path / "old" / "objects.csv"), "x": "X", "y": "Y", "origin": 0}
    data = {"path": str(tmp_path / "old" / "frame.fits"), "label": "kind", "id": "name", "images": images}
    spec = {"data": data | {"features": ["size_excess", "r50_psf"]}, "extractors": ["morphology"]}
    spec |= {"classifiers": ["lda"], "validation": {"folds": 3}, "importance": {"subsets": 0}, "panels": {"sizes": []}}
    selectfw.run(spec, out=tmp_path / "results", jobs=0)
    assert len(pd.read_csv(tmp_path / "results" / "features.csv")) == 36
    new, out = tmp_path / "new", tmp_path / "new.csv"
    command(
        "predict",
        tmp_path / "results",
        new / "frame.fits",
        "--catalogue",
        new / "objects.csv",
        "--out",
        out,
        "--anyway",
    )
    assert pd.read_csv(out)[["id", "predicted"]].to_numpy().tolist() == [[f"s1-{i}", k] for i, k in enumerate(kinds)]
    assert (tmp_path / "new_overlays" / "frame.fits.jpg").is_file()
    counts = pd.read_csv(tmp_path / "new_composition.csv").set_index("class")["count"]
    assert counts.to_dict() == {"galaxy": 12, "star": 24, "unknown": 0}


def test_extract_writes_its_table_again_but_not_over_other_data(sky, tmp_path):
    fits.writeto(tmp_path / "a.fits", sky.frame([(32, 32, 4, 50)], (65, 65)))
    words = ["extract", tmp_path / "a.fits", "--extractor", "traditional", "--out", tmp_path / "table.csv"]
    for _ in range(2):
        assert "1 object with 9 features" in command(*words)
    assert pd.read_csv(tmp_path / "table.csv")["ellipticity"][0] < 0.1
    (tmp_path / "table.csv").write_text("id,mine\n")
    with pytest.raises(InputError, match="holds other data"):
        command(*words)


def test_the_manual_defines_every_feature_and_parameter():
    named = set(re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs" / "stars.md").read_text("utf-8")))
    features = {re.sub(r"_(mean|spread|psf)$", "", feature.name) for feature in StarGalaxy().features({})}
    assert features | set(StarGalaxy().defaults()) <= named


def test_aries_beats_the_best_simple_pipeline_with_whole_fields_held_out(shared):
    spec = yaml.safe_load((Path(__file__).parents[2] / "experiments" / "aries.yaml").read_text("utf-8"))
    spec["data"]["path"] = str(shared / "data" / spec["data"]["path"])
    dataset = load_dataset(DataSpec(**spec["data"]), installed(), [Use(name="stargalaxy")])
    assert (len(dataset.y), len(set(dataset.groups))) == (2990, 24)
    model = make_pipeline(SimpleImputer(strategy="median"), LinearDiscriminantAnalysis())
    predicted = cross_val_predict(model, dataset.X, dataset.y, groups=dataset.groups, cv=GroupKFold(5))
    assert (predicted != dataset.y).mean() < 0.105
