"""Spectra that were exported as two columns of text."""

import numpy as np
import pandas as pd
import pytest

import selectfw
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.data import DataSpec
from studies import QUICK

AXIS = 1000 + 2.5 * np.arange(40)
CLASSES = np.repeat(["rye", "wheat"], 10)
VALUES = (np.random.default_rng(0).normal(0.5, 0.05, (20, 40)) + np.outer(CLASSES == "rye", AXIS > 1050)).round(4)


def exported(values, line="{x},{y}", top="", end="", mark=".", axis=AXIS):
    points = (line.format(x=x, y=y).replace(".", mark) for x, y in zip(axis, values, strict=True))
    return top + "\n".join(points) + "\n" + end


def fill(folder, name="{kind}/s{row:02}.csv", encoding="utf-8", **form):
    for row, (kind, values) in enumerate(zip(CLASSES, VALUES, strict=True)):
        path = folder / name.format(kind=kind, row=row)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(exported(values, **form), encoding=encoding)
    return folder


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ({}, ""),
        ({"line": "{x:.6e},{y:.6e}\r"}, ""),
        ({"line": "{x};{y};", "mark": ",", "top": "Wavelength (nm);Abs;\n"}, " nm"),
        ({"line": "{x}\t{y}", "mark": ",", "top": "µm\t%T\n", "encoding": "utf-16"}, " µm"),
        ({"line": '"{x}","{y}"\n', "top": "Sample 7\ncm-1,A\n", "end": "\nScans,32\n4,2\n"}, " cm-1"),
        ({"line": "{x}\t{y}", "top": "Wavelength\tAbsorbance\nnm\ta.u.\n"}, " nm"),
        ({"line": "{x};\xa0{y}", "encoding": "cp1252"}, ""),
        ({"line": "{x};\xa0{y}"}, ""),
        ({"top": "Wavenumber,Absorbance\n-,-\n"}, " cm-1"),
        ({"top": "Wavelength range,1000 to 1100\nWavelength (nm),Absorbance\n"}, " nm"),
        ({"line": "  {x}   {y}", "top": "Boxcar: 0\n1 2\n>>>Begin<<<\n", "end": ">>>End<<<"}, ""),
    ],
)
def test_every_way_to_export_gives_the_same_table(tmp_path, load, form, unit):
    dataset = load(fill(tmp_path, **form))
    assert dataset.features == tuple(f"{place:g}{unit}" for place in AXIS)
    assert np.array(dataset.classes)[dataset.y].tolist() == CLASSES.tolist()
    np.testing.assert_array_equal(dataset.X, VALUES)


def test_a_spectrum_with_typeset_minus_signs_is_kept(tmp_path, load):
    text = exported(VALUES[0] - 0.5).replace("-", "−")
    (fill(tmp_path) / "rye/s00.csv").write_text(text, encoding="utf-8")
    np.testing.assert_array_equal(load(tmp_path).X[0], VALUES[0] - 0.5)


@pytest.mark.parametrize("gap", ["", "NaN", "#N/A", "1.#INF"])
def test_a_point_without_a_value_is_a_gap(tmp_path, load, gap):
    (fill(tmp_path) / "rye/s00.csv").write_text(exported([*VALUES[0, :25], gap, *VALUES[0, 26:]]))
    assert np.argwhere(np.isnan(load(tmp_path).X)).tolist() == [[0, 25]]


@pytest.mark.parametrize("key", ["sample", "Probe"])
def test_a_table_of_numbered_samples_gives_the_classes_and_is_no_spectrum(key, tmp_path, load):
    folder = fill(tmp_path / "scans", "{row}.txt")
    pd.DataFrame({key: range(20), "class": (CLASSES == "rye") + 1.0}).to_csv(folder / "book.csv", index=False)
    by_star = load(folder / "*.txt", labels={"path": str(folder / "book.csv")})
    for dataset in (load(folder), by_star):
        assert [dataset.classes[k] for k in dataset.y] == ["2" if int(name[:-4]) < 10 else "1" for name in dataset.ids]


def test_replicates_from_opus_stay_together(tmp_path, load):
    for row, (kind, values) in enumerate(zip(CLASSES, VALUES, strict=True)):
        (tmp_path / kind).mkdir(exist_ok=True)
        (tmp_path / kind / f"S{row // 2}.{row % 2}.dpt").write_text(exported(values))
    assert np.bincount(load(tmp_path).groups).tolist() == [2] * 10


def test_tables_of_two_columns_are_still_stacked(tmp_path):
    for kind, values in (("rye", VALUES[0]), ("wheat", VALUES[-1])):
        (tmp_path / f"{kind}.csv").write_text(exported(values, top="id,length\n", axis=range(40)))
    dataset = load_dataset(DataSpec(path=str(tmp_path / "*.csv"), label="file"), installed())
    assert dataset.features == ("length",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (exported(VALUES[0], top="nm,%T\n"), "s00.csv holds % transmittance"),
        (exported(VALUES[0], top="Wavelength,Transmittance\nnm,%\n"), "s00.csv holds % transmittance"),
        (exported(VALUES[0], top="Wavelength,Intensity\nnm,%R\n"), "s00.csv holds % reflectance"),
        (exported(VALUES[0]) + "Scan 2\n" + exported(VALUES[0]), "s00.csv: its points break off after line 40"),
        (exported(VALUES[0, :30], axis=AXIS[:30]), "different axes. rye/s00.csv has 30 points"),
        (exported(range(980, 1020), "{x:.0f}\t{y:,}"), "mark in 1,000 may separate thousands"),
        (exported(range(980, 1020), "{x:.0f};{y:,}").replace(",", "."), "mark in 1.000 may separate thousands"),
        (exported(range(970, 1010), "{x}\t{y:,.2f}"), "the point '1075.0\t1,000.00' is not two plain numbers"),
        (exported(range(1010, 970, -1), "{x}\t{y:,.2f}"), "the point '1025.0\t1,000.00' is not"),
    ],
)
def test_an_odd_file_is_named(tmp_path, load, text, words):
    (fill(tmp_path, top="nm,Absorbance\n") / "rye/s00.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        load(tmp_path)


def test_new_spectra_are_predicted_by_folder_and_one_by_one(tmp_path):
    spec = {**QUICK, "classifiers": ["lda"], "data": {"path": str(fill(tmp_path / "known"))}}
    selectfw.run(spec, tmp_path / "results")
    model = selectfw.load_model(tmp_path / "results")
    new = fill(tmp_path / "new", "s{row:02}.asc", line="{x} {y}")
    assert model.predict(new)["predicted"].tolist() == CLASSES.tolist()
    assert model.predict(new / "s19.asc")["predicted"].tolist() == ["wheat"]
    (new / "s19.asc").write_text(exported(VALUES[19], axis=AXIS - 500))
    with pytest.raises(InputError, match="40 points from 500"):
        model.predict(new / "s19.asc")


def test_exports_are_read_beside_the_instrument_s_own_files_but_not_beside_images(tmp_path, load):
    for path in list(fill(tmp_path).rglob("*.csv")):
        path.with_suffix(".spa").write_bytes(bytes(range(256)))
    assert len(load(tmp_path).y) == 20
    for path in list(tmp_path.rglob("*.spa")):
        path.rename(path.with_suffix(".png"))
    with pytest.raises(InputError, match="for images, an extractor"):
        load(tmp_path)
    assert len(load(tmp_path, format="xy").y) == 20


def test_low_counts_are_a_spectrum(tmp_path, load):
    (fill(tmp_path) / "rye/s00.csv").write_text(exported(1 + np.arange(40) % 3))
    assert load(tmp_path).X[0].tolist() == (1 + np.arange(40) % 3).tolist()
