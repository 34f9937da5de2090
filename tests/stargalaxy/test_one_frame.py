"""What a single frame and its catalogue must not be mistaken for."""

import numpy as np
import pandas as pd
from astropy.io import fits

import selectfw

KINDS = ["star", "star", "galaxy"] * 12


def write_frame(sky, path, seeing, seed):
    rng = np.random.default_rng(seed)
    widths = [seeing * (1 if kind == "star" else rng.uniform(1.4, 1.8)) for kind in KINDS]
    objects = [(25 + 38 * (i % 6), 18 + 32 * (i // 6), width, rng.uniform(40, 150)) for i, width in enumerate(widths)]
    fits.writeto(path, sky.frame(objects, seed=seed))
    return pd.DataFrame(objects, columns=["X", "Y", "fwhm", "height"])[["X", "Y"]].assign(kind=KINDS)


def test_a_rounded_score_is_no_group_and_slightly_other_seeing_makes_no_strangers(sky, tmp_path):
    catalogue = write_frame(sky, tmp_path / "old.fits", 3.0, 0)
    write_frame(sky, tmp_path / "new.fits", 3.15, 1)
    stars = catalogue["kind"] == "star"
    score = np.where(stars, 0.9, 0.01) + 0.01 * (catalogue["Y"] // 32)
    catalogue.assign(CLASS_STAR=score.round(3)).to_csv(tmp_path / "objects.csv", index=False)
    images = {"catalogue": str(tmp_path / "objects.csv"), "x": "X", "y": "Y", "origin": 0, "objects": "many"}
    data = {"path": str(tmp_path / "old.fits"), "label": "kind", "images": images, "features": ["r50*", "r80*"]}
    spec = {"data": data, "extractors": ["morphology"], "classifiers": ["lda"], "selection": {"search": "none"}}
    spec |= {"importance": {"subsets": 0}, "panels": {"sizes": []}}
    results = selectfw.run(spec, out=tmp_path / "results", jobs=0)
    assert results.document["data"]["group"] != "CLASS_STAR"
    model = selectfw.load_model(tmp_path / "results")
    names = [model.stored.preparation.outputs[j] for j in model.stored.territories[0].columns]
    assert names == ["r50", "r80"]
    assert model.predict(tmp_path / "new.fits")["far"].mean() < 0.5
