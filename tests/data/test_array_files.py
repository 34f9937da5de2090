"""Tables in npy, npz, HDF5 and MATLAB files."""

import io
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
from matio import save_to_mat

from selectfw.data.reading.kinds import extractor_for
from selectfw.errors import InputError
from selectfw.registry import installed
from whole_tables import read_table

NUMBERED = tuple(f"X[{j}]" for j in range(4))


def npz(path, arrays):
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array.astype(object) if array.dtype.kind == "U" else array


def mat5(path, arrays):
    cells = {name: array.astype(object) if array.dtype.kind == "U" else array for name, array in arrays.items()}
    scipy.io.savemat(path, cells, appendmat=False, do_compression=True)


def mat73(path, arrays):
    strings = np.dtypes.StringDType()
    save_to_mat(path, {name: a.astype(strings) if a.dtype.kind == "U" else a for name, a in arrays.items()})


@pytest.fixture(params=[npz, hdf5, mat5, mat73])
def saved(request, tmp_path):
    def write(**arrays):
        request.param(tmp_path / "arrays", arrays)
        return tmp_path / "arrays"

    return write


@pytest.fixture
def X(B):
    return B[list("abcd")].to_numpy()


@pytest.fixture
def y(B):
    return B["class"].to_numpy().astype(str)


def test_arrays_of_one_length_are_a_table(saved, load, assert_is_B, B, X, y):
    assert_is_B(load(saved(**{name: B[name].to_numpy() for name in "abcd"}, label=y)))
    assert_is_B(load(saved(X=X, y=y), label="y"), NUMBERED)
    assert_is_B(load(saved(X=X, target=y, feature_names=np.array(list("abcd")))))


def test_wavelengths_name_the_columns_and_show_which_way_a_matrix_lies(saved, load, assert_is_B, X, y):
    for matrix in (X, X.T):
        path = saved(spectra=matrix, variety=y, wavelength_nm=np.array([900.0, 902.5, 905, 907.5]))
        assert_is_B(load(path), ("900 nm", "902.5 nm", "905 nm", "907.5 nm"))


def test_one_new_spectrum_is_a_row(saved, X):
    table = read_table(saved(spectra=X[:1], wl=np.array([1.0, 2, 3, 4])))
    assert (table.names, table.values.tolist()) == (("1", "2", "3", "4"), X[:1].tolist())


@pytest.mark.parametrize("names", [("X_test", "y_test", "X_train", "y_train"), ("Xval", "yval", "Xcal", "ycal")])
def test_training_and_test_rows_are_kept_apart_though_equally_many(saved, load, assert_is_B, X, y, names):
    path = saved(**dict(zip(names, (X + 1, y, X, y), strict=True)))
    dataset = load(path, label="y", test=str(path), test_sheet="2")
    assert_is_B(dataset, NUMBERED)
    np.testing.assert_array_equal(dataset.test.X, X + 1)
    with pytest.raises(InputError, match="'tset', which it lacks"):
        load(path, label="y", test=str(path), test_sheet="tset")


def test_records_and_plain_matrices(tmp_path, load, assert_is_B, B, X, y):
    records = np.rec.fromarrays([*X.astype(">f8").T, y.astype("S")], names=list(B))
    np.save(tmp_path / "records.npy", records)
    assert_is_B(load(tmp_path / "records.npy"))
    with h5py.File(tmp_path / "two.h5", "w", userblock_size=512) as file:
        file["field/a"], file["field/b"] = records, records[::-1]
    dataset = load(tmp_path / "two.h5")
    assert_is_B(dataset)
    assert dataset.notes[0].text == "Only 'field/a' was read, not 'field/b' (data.sheet)."
    np.save(tmp_path / "matrix.npy", np.asfortranarray(np.column_stack([X, y == "star"])))
    np.testing.assert_array_equal(load(tmp_path / "matrix.npy", label="last").X, X)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_tables_and_structures(tmp_path, load, assert_is_B, B, X, y, version):
    save_to_mat(tmp_path / "table.mat", {"T": B.astype({"class": "category"})}, version=version)
    assert_is_B(load(tmp_path / "table.mat"))
    scipy.io.savemat(tmp_path / "structure.mat", {"lot": {"X": X, "class": y}, "note": "dried"})
    assert_is_B(load(tmp_path / "structure.mat"), NUMBERED)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path, load, X, y):
    objects = np.array([Trap(tmp_path / "sprung")] * len(X))
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "b.npz", X=X, label=objects)
    for name in ("a.npy", "b.npz"):
        with pytest.raises(InputError, match=r"Python objects.*astype"):
            load(tmp_path / name)
    np.savez(tmp_path / "c.npz", X=X, label=y, settings=np.array(objects[0]))
    assert load(tmp_path / "c.npz").features == NUMBERED
    assert not (tmp_path / "sprung").exists()


def test_a_file_that_is_cut_short_is_refused(saved, load, X, y):
    path = saved(X=X, label=y)
    whole = path.read_bytes()
    for share in (0.5, 0.97):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=r"^arrays: .* again"):
            load(path)


def test_headers_that_promise_too_much(tmp_path, load, save, X):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**11, 4)})
    with zipfile.ZipFile(tmp_path / "big.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    for name, rows in (("empty.h5", 100), ("big.h5", 10**8)):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("X", (rows, 4), "f8", chunks=(10, 4))[: rows // 10**8] = 1
    scipy.io.savemat(tmp_path / "big.mat", {"X": X, "cells": np.array(["a", "b", "c"], object)})
    matlab = (tmp_path / "big.mat").read_bytes()
    sides = [np.array(shape, "<i4").tobytes() for shape in ((60, 4), (1, 3), (10**9, 4))]
    files = [tmp_path / name for name in ("big.npz", "empty.h5", "big.h5")]
    for content in (*files, header.getvalue(), matlab.replace(sides[0], sides[2]), matlab.replace(sides[1], sides[2])):
        with pytest.raises(InputError, match="header promises"):
            load(content)


def test_damage_on_which_the_libraries_would_hang_or_crash(tmp_path, load, B, X, y):
    hdf5(tmp_path / "heap.h5", {"X": X, "label": y})
    content = bytearray((tmp_path / "heap.h5").read_bytes())
    first = content.index(b"GCOL") + 16
    content[first : first + 16] = bytes(16)
    with pytest.raises(InputError, match="text is damaged"):
        load(bytes(content))
    save_to_mat(tmp_path / "table.mat", {"T": B}, version="v7", do_compression=False)
    doubles, unknown = (np.array([kind, 8 * len(B)], "<u4").tobytes() for kind in (9, 200))
    with pytest.raises(InputError, match="it is damaged"):
        load((tmp_path / "table.mat").read_bytes().replace(doubles, unknown))


def test_hdf5_does_not_lead_to_other_files(tmp_path, load, X, y):
    hdf5(tmp_path / "other.h5", {"X": X})
    hdf5(tmp_path / "link.h5", {"label": y})
    with h5py.File(tmp_path / "link.h5", "a") as file:
        file["X"] = h5py.ExternalLink("other.h5", "X")
    with h5py.File(tmp_path / "stored.h5", "w") as file:
        file.create_dataset("X", (8,), "u1", external=[(str(tmp_path / "other.h5"), 0, 8)])
    for name in ("link.h5", "stored.h5"):
        with pytest.raises(InputError, match="'X' lies in another file"):
            load(tmp_path / name)


def test_a_stack_of_images_goes_to_an_extractor_unless_it_has_measurements_too(tmp_path, load, X, y):
    images = np.random.default_rng(0).normal(size=(len(y), 16, 16))
    np.savez(tmp_path / "stack.npz", images=images, label=y)
    np.savez(tmp_path / "both.npz", images=images, label=y, X=X)
    np.save(tmp_path / "table.npy", X.round())
    chosen = [extractor_for(tmp_path / name, installed()) for name in ("stack.npz", "both.npz", "table.npy", "no.npy")]
    assert chosen == ["stargalaxy", None, None, None]
    assert "'images' is a stack of images (60 × 16 × 16)" in load(tmp_path / "both.npz").notes[0].text


def test_real_files(shared, load):
    path = shared / "data" / "spectra" / "mat" / "plsda_tool_demo.mat"
    dataset = load(path, test=str(path), test_sheet="test")
    assert (dataset.X.shape, dataset.test.X.shape, len(dataset.classes)) == ((202, 315), (56, 315), 5)
    np.testing.assert_array_equal(dataset.X, scipy.io.loadmat(path, variable_names="data_train")["data_train"])
    assert dataset.others["names"][0] == "Q1_01"
    galaxies = load(shared / "data" / "stars" / "galaxy_catalogue.npy")
    assert (galaxies.X.shape, len(galaxies.classes)) == ((780, 16), 3)
    assert read_table(shared / "data" / "stars" / "dc2.hdf5").values.shape == (10225, 14)


def test_the_nulls_and_scales_that_hdf5_declares(tmp_path):
    stored = np.array([0, 10, 65535], dtype="u2")
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["plain"] = stored
        file.create_dataset("filled", data=stored, fillvalue=65535)
        file["packed"] = stored
        file["packed"].attrs.update(_FillValue=stored[2:], scale_factor=0.5, add_offset=100.0)
        file["whole"] = stored
        file["whole"].attrs.update(scale_factor=10, add_offset=-40)
        file["matrix"] = np.array([[1.5, 7], [7, 2], [3, 4]], dtype="f4")
        file["matrix"].attrs["missing_value"] = 7
    table = read_table(tmp_path / "t.h5")
    assert table.column("whole").tolist() == [-40, 60, 655310]
    expected = [[0, 10, 65535], [0, 10, np.nan], [100, 105, np.nan], [1.5, np.nan, 3]]
    np.testing.assert_array_equal(table.columns(["plain", "filled", "packed", "matrix[0]"]).T, expected)
