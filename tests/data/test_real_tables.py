"""Published files, as their users saved them."""

import numpy as np
import pytest

from selectfw.data.load import load_dataset
from selectfw.registry import installed
from selectfw.spec.data import DataSpec
from whole_tables import frame_of, read_table

OILS = {"transpose": True, "label": "Wavenumbers", "group": "Sample Number"}


@pytest.mark.parametrize(
    ("name", "keys", "shape", "classes"),
    [
        ("grain/seeds_dataset.txt", {"label": "8"}, (210, 7), 3),
        ("grain/Date_Fruit_Datasets.xlsx", {}, (898, 34), 7),
        ("grain/Rice_Cammeo_Osmancik.arff", {}, (3810, 7), 2),
        ("grain/Sorghum.data.csv", {"label": "Predictor"}, (500, 331), 10),
        ("grain/FTIR_Spectra_olive_oils.csv", OILS, (120, 570), 4),
        ("stars/splus.txt", {}, (10_000, 16), 2),
        ("stars/sdss/labels-r-004510-4-0030.ecsv", {}, (273, 3), 2),
    ],
)
def test_labelled_tables(shared, name, keys, shape, classes):
    dataset = load_dataset(DataSpec(path=str(shared / "data" / name), **keys), installed())
    assert (dataset.X.shape, len(dataset.classes)) == (shape, classes)
    assert np.isfinite(dataset.X).all()
    assert (dataset.y >= 0).all()


def test_the_repeated_beans_count_once(shared):
    dataset = load_dataset(DataSpec(path=str(shared / "data/grain/Dry_Bean_Dataset.xlsx")), installed())
    assert (dataset.X.shape, len(dataset.classes)) == ((13_611, 16), 7)
    assert len(set(dataset.original)) == 13_611 - 68


def test_skyserver_loses_its_bookkeeping(shared):
    dataset = load_dataset(DataSpec(path=str(shared / "data/stars/skyserver_dr14.csv")), installed())
    assert dataset.features == (*"ugriz", "redshift")
    assert np.bincount(dataset.y).tolist() == [4998, 850, 4152]


@pytest.mark.parametrize(
    ("name", "rows", "column", "missing"),
    [
        ("stars/sextractor/DECam_00241238_01_cat.fits", 950, "MAG_AUTO", 27),
        ("stars/sextractor/sep_image.cat", 65, "FLUX_RADIUS[2]", 0),
        ("stars/sdss/photoObj-003900-6-0269.fits", 981, "COLC[0]", 0),
        ("grain/ImageJ_All_Results.csv", 128, "Area", 0),
    ],
)
def test_tables_without_labels(shared, name, rows, column, missing):
    frame = frame_of(read_table(shared / "data" / name))
    assert (len(frame), frame[column].isna().sum()) == (rows, missing)


def test_a_cross_match_with_a_comment_and_sentinels(shared):
    frame = frame_of(read_table(shared / "data/stars/skyserver_crossid.csv"))
    assert (frame.shape, frame.isna().any(axis=1).sum()) == ((5000, 6), 18)


def test_sextractors_two_formats_agree_and_take_labels(shared):
    labels = {"path": str(shared / "data/stars/sdss/labels-r-004510-4-0030.ecsv")}
    text, xml = (
        load_dataset(
            DataSpec(path=str(shared / f"data/stars/sextractor/frame-r-004510.{kind}"), labels=labels), installed()
        )
        for kind in ("cat", "vot")
    )
    assert text.features == xml.features
    np.testing.assert_allclose(text.X, xml.X, rtol=1e-6)
    assert np.bincount(text.y + 1).tolist() == [776 - 273, 192, 81]
