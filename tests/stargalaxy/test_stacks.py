"""Stacks of cutouts, and the masks and weights that lie beside an image."""

import pickle
import sys

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from pytest import approx

import selectfw
from selectfw.cli.extract import extract
from selectfw.data.images import extract_new
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw_plugins.extractors.stargalaxy import stacks

SIZES = [3, 5, 4, 6]
LABELS = ["star", "galaxy", "star", "galaxy"]


@pytest.fixture
def cutouts(sky):
    return np.array([sky.frame([(16, 16, fwhm, 300)], (33, 33), fwhm) for fwhm in SIZES], dtype=np.float32)


def write(folder, kind, cutouts):
    table = Table({"VIGNET": cutouts, "CLASS": LABELS, "CLASS_STAR": [0.9, 0.1, 0.8, 0.2]})
    if kind == "npy":
        np.save(folder / "test_images.npy", cutouts), np.save(folder / "test_labels.npy", LABELS)
    elif kind == "csv":
        np.save(folder / "X.npy", np.asfortranarray(cutouts[..., None]))
        (folder / "y.csv").write_text("\ufeffname,Class\r\n" + "".join(f"a,{label}\r\n" for label in LABELS), "utf-8")
    elif kind == "npz":
        np.savez_compressed(folder / "a.npz", x_train=cutouts, y_train=LABELS, x_test=cutouts[:1], y_test=["other"])
    elif kind == "records":
        np.save(folder / "a.npy", table.as_array())
    elif kind == "hdf5":
        with h5py.File(folder / "a.h5", "w") as file:
            file.create_dataset("set/images", data=cutouts[:, None], compression="gzip")
            file["set/labels"] = LABELS
    elif kind in ("cube.fits", "cube.fits.gz"):
        fits.HDUList([fits.PrimaryHDU(cutouts), fits.BinTableHDU(table["CLASS",])]).writeto(folder / kind)
    elif kind == "extensions":
        images = [
            fits.ImageHDU(image, fits.Header({"CLASS": label})) for image, label in zip(cutouts, LABELS, strict=True)
        ]
        fits.HDUList([fits.PrimaryHDU(), *images]).writeto(folder / "a.fits")
    elif kind == "vignet":
        table["VIGNET"] = cutouts.reshape(4, -1)
        table["VIGNET"][:, :5] = -1e30
        fits.HDUList([fits.PrimaryHDU(), fits.BinTableHDU(table[:3]), fits.BinTableHDU(table[3:])]).writeto(
            folder / "a.fits"
        )


@pytest.mark.parametrize(
    "kind", ["npy", "csv", "npz", "records", "hdf5", "cube.fits", "cube.fits.gz", "extensions", "vignet"]
)
def test_every_form_of_stack_gives_its_cutouts_with_their_labels(sky, tmp_path, cutouts, kind, monkeypatch):
    monkeypatch.setattr(stacks, "_BLOCKS", dict.fromkeys((False, True), 3 * 33 * 33))
    (tmp_path / "sky").mkdir()
    write(tmp_path / "sky", kind, cutouts)
    found = sky.extract(tmp_path / "sky")
    assert found.table[found.label].tolist() == LABELS
    assert found.table["fit_fwhm"].tolist() == approx(SIZES, rel=0.03)
    assert found.table["id"][2].endswith("[2]")
    assert not any("left out" in note.text for note in found.notes)


@pytest.mark.parametrize("axis", [1, 3])
def test_a_stack_may_have_bands_at_either_end_and_labels_as_columns(sky, tmp_path, cutouts, axis):
    np.savez(
        tmp_path / "a.npz", images=np.stack([cutouts, 2 * cutouts], axis), y=np.eye(2)[[0, 1, 1, 0]], bands=["g", "r"]
    )
    table = sky.extract(tmp_path / "a.npz").table
    assert table["g-r"].tolist() == approx([2.5 * np.log10(2)] * 4, abs=0.01)
    assert table["label"].tolist() == ["0", "1", "1", "0"]


@pytest.mark.parametrize("kind", ["zeros", "gaps", "text", "text columns", "listed"])
def test_a_cutout_gets_only_a_class_that_its_file_gives(sky, tmp_path, cutouts, kind):
    (folder := tmp_path / "sky").mkdir()
    codes, columns = np.array([1, np.nan, 0, 1]), np.array([[0, 1], [0, 0], [1, 0], [0, 1]])
    if kind.startswith("text"):
        np.save(folder / "X.npy", cutouts)
        np.savetxt(folder / "y.txt", codes if kind == "text" else columns, header="class")
    elif kind == "listed":
        np.savez(folder / "a.npz", images=cutouts, classes=["galaxy", "star"], y=codes)
    else:
        np.savez(folder / "a.npz", images=cutouts, labels=columns if kind == "zeros" else np.c_[1 - codes, codes])
    assert sky.extract(folder, ["traditional"]).table["label"].fillna("").tolist() == ["1", "", "0", "1"]


@pytest.mark.parametrize("labels", [np.c_[[7, 8, 9, 10], [0, 1, 0, 1]], np.c_[list("abcd"), LABELS]])
def test_labels_beside_their_ids_are_no_columns_of_classes(sky, tmp_path, cutouts, labels):
    np.savez(tmp_path / "a.npz", images=cutouts, labels=labels)
    with pytest.raises(InputError, match="only the column of labels"):
        sky.extract(tmp_path / "a.npz", ["traditional"])


@pytest.mark.parametrize("form", ["{split}/{name}", "{name}_{split}"])
@pytest.mark.parametrize("split", ["train", "test"])
def test_a_stack_takes_nothing_of_another_in_its_file(sky, tmp_path, cutouts, form, split):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for each in ("train", "test"):
            arrays = {"images": cutouts, "kind": [each] * 4, "mask": np.full(cutouts.shape, each != split)}
            for name, array in arrays.items():
                file[form.format(split=each, name=name)] = array
    params = {"stack": True, "hdu": form.format(split=split, name="images")}
    table = sky.extract(tmp_path / "a.h5", ["traditional"], params).table
    assert table.filter(like="kind").to_numpy().tolist() == [[split]] * 4
    assert table["log_luminosity"].notna().all()


def test_long_ids_stay_whole_beside_a_stack_without_any(sky, tmp_path, cutouts):
    (folder := tmp_path / "sky").mkdir()
    ids = [1237648720693755918 + row for row in range(4)]
    np.savez(folder / "a.npz", images=cutouts, labels=LABELS, objid=ids)
    np.savez(folder / "b.npz", images=cutouts, labels=LABELS)
    assert sky.extract(folder, ["traditional"]).table["objid"].dropna().tolist() == ids


def test_extract_chooses_the_only_extractor_that_reads_the_files(tmp_path, cutouts, capsys):
    (tmp_path / "sky").mkdir()
    fits.writeto(tmp_path / "sky" / "a.fits", cutouts[0])
    for path in (tmp_path / "sky", tmp_path / "sky" / "a.fits"):
        extract([path], tmp_path / "out.csv", jobs=1)
        assert "The extractor is stargalaxy" in capsys.readouterr().err
        assert Table.read(tmp_path / "out.csv")["fit_fwhm"].tolist() == approx([3], rel=0.03)
    with pytest.raises(InputError, match="Name one with --extractor"):
        extract([tmp_path / "a.png"], tmp_path / "out.csv", jobs=1)


def test_a_short_stack_without_labels_is_bands_unless_the_user_or_the_model_says(sky, tmp_path, cutouts):
    np.save(tmp_path / "a.npy", cutouts)
    assert "band1-band2" in sky.extract(tmp_path / "a.npy").definitions
    found = sky.extract(tmp_path / "a.npy", params={"stack": True})
    assert len(found.table) == 4
    np.save(tmp_path / "one.npy", cutouts[0])
    assert len(extract_new([tmp_path / "a.npy"], installed(), sky.extract(tmp_path / "one.npy").recipe).table) == 4


def damage(folder, kind, cutouts):
    if kind == "pickle":
        (folder / "a.npy").write_bytes(pickle.dumps(cutouts))
    elif kind == "objects":
        np.savez(folder / "a.npz", images=cutouts, labels=np.array(LABELS, dtype=object))
    elif kind == "labels":
        np.save(folder / "a.npy", cutouts), np.save(folder / "a_labels.npy", LABELS[:3])
    elif kind == "promise.npy":
        with (folder / kind).open("wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 64, 64)}
            )
    elif kind == "promise.h5":
        with h5py.File(folder / kind, "w") as file:
            file.create_dataset("images", (10**6, 64, 64), "f4", chunks=(1, 64, 64))[0] = 1
    elif kind == "promise.fits":
        fits.writeto(folder / kind, cutouts)
        content = (folder / kind).read_bytes()
        (folder / kind).write_bytes(
            content.replace(b"NAXIS3  =                    4", b"NAXIS3  =              4000000")
        )
    else:
        write(folder, kind, cutouts)
        path = min(folder.iterdir())
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("pickle", "no numpy"),
        ("objects", "could run any code"),
        ("labels", r"a_labels\.npy has the shape \(3,\), for 4"),
        *((name, "header promises") for name in ("promise.npy", "promise.h5", "promise.fits", "npy")),
        *((name, "again") for name in ("npz", "hdf5", "cube.fits.gz", "vignet")),
    ],
)
def test_a_damaged_stack_is_explained(sky, tmp_path, cutouts, kind, words):
    (tmp_path / "sky").mkdir()
    damage(tmp_path / "sky", kind, cutouts)
    with pytest.raises(InputError, match=words):
        sky.extract(tmp_path / "sky")


def test_without_h5py_its_extra_is_named(sky, tmp_path, cutouts, monkeypatch):
    write(tmp_path, "hdf5", cutouts)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"pip install.*\[hdf5\]"):
        sky.extract(tmp_path / "a.h5")


STARS = [(30.0, 30.0), (200.0, 40.0), (190.0, 170.0)]
BAD = np.zeros((200, 240), dtype=bool)
BAD[100:104, 100:104] = True


@pytest.mark.parametrize(
    ("image", "name", "plane"),
    [
        ("c4d_ooi_z.fits", "c4d_ood_z.fits", np.int32(BAD)),
        ("c4d_ooi_z.fits", "c4d_oow_z.fits", 1e-3 * ~BAD),
        ("a.fits", "a.weight.fits.gz", 1.0 * ~BAD),
        ("a-image-g.fits", "a-invvar-g.fits", 1.0 * ~BAD),
        ("a_sci.fits", "a_rms.fits", np.where(BAD, np.inf, 1)),
        ("a_sciimg.fits", "a_mskimg.fits", np.int16(BAD) + 2),
    ],
)
def test_a_plane_beside_an_image_counts_and_is_no_sky(sky, tmp_path, image, name, plane):
    (folder := tmp_path / "sky").mkdir()
    fits.writeto(folder / image, sky.frame([(x, y, 3.5, 80) for x, y in STARS]) + 300 * BAD)
    fits.writeto(folder / name, plane)
    for path in (folder, folder / image):
        table = sky.extract(path, ["traditional"], {"threshold": 3}, objects="many").table
        assert table[["x", "y"]].to_numpy() == approx(np.array(STARS), abs=0.2)
    assert len(sky.extract(folder, ["traditional"], {"threshold": 3, "bad_bits": 0}, objects="many").table) == 4


@pytest.mark.parametrize(("name", "extension"), [("c4d_oow_z.fits", "N2"), ("a.mask.fits", ""), ("a.fits", "WEIGHT")])
def test_a_plane_alone_is_refused(sky, tmp_path, name, extension):
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(sky.frame([]), name=extension)]).writeto(tmp_path / name)
    with pytest.raises(InputError, match=r"(mask|weight).*Give (its|their) image"):
        sky.extract(tmp_path / name)


def test_noise_that_the_weights_foretell_is_not_detected(sky, tmp_path):
    noise = np.where((np.arange(240) < 60) | (abs(np.arange(240) - 120) < 10), 4.0, 1.0) * np.ones((200, 1))
    pixels = (
        100 + noise * (sky.frame([]) - 100) + sum(80 * sky.moffat(3.5, shape=BAD.shape, x=x, y=y) for x, y in STARS)
    )
    fits.writeto(tmp_path / "a.fits", pixels)
    assert len(sky.extract(tmp_path / "a.fits", ["traditional"], {"threshold": 2}, objects="many").table) > 20
    fits.writeto(tmp_path / "a_wht.fits", noise**-2)
    table = sky.extract(tmp_path / "a.fits", ["traditional"], {"threshold": 2}, objects="many").table
    assert table[["x", "y"]].to_numpy() == approx(np.array(STARS), abs=0.3)
    assert table["log_snr"][0] == approx(table["log_snr"][1] - np.log10(4), abs=0.1)


def test_the_masks_of_a_stack_count(sky, tmp_path, cutouts):
    masks = np.zeros(cutouts.shape, dtype=bool)
    masks[1, :, 18] = True
    np.savez(tmp_path / "a.npz", masks=masks, images=cutouts + 900 * masks, labels=LABELS)
    table = sky.extract(tmp_path / "a.npz").table
    assert table["flags"].str.contains("bad pixels").tolist() == [False, True, False, False]
    assert table["fit_fwhm"].tolist() == approx(SIZES, rel=0.03)


@pytest.mark.parametrize(("name", "params"), [("a_psf.npy", {}), ("a_mask.npy", {"bad_bits": 0})])
def test_a_file_beside_an_array_is_not_read_unless_it_counts(sky, tmp_path, cutouts, name, params):
    np.save(tmp_path / "a.npy", cutouts[0])
    np.save(tmp_path / name, np.arange(3.0))
    assert sky.extract(tmp_path / "a.npy", params=params).table["fit_fwhm"].tolist() == approx([3], rel=0.03)


def test_the_real_stacks_and_planes_have_their_published_shapes(sky, shared):
    stars = shared / "data" / "stars"
    found = sky.extract(stars / "dl4astro")
    assert found.table["label"].value_counts().to_dict() == {"-1": 15, "1": 5}
    assert found.table["g-r"].between(-0.5, 2.5).all()
    assert len(sky.extract(stars / "sextractor" / "DECam_00241238_01_psfcat.fits", ["traditional"]).table) == 117
    assert sky.extract(stars / "decam", ["traditional"], objects="many").table["image"].str.contains("ooi").all()


@pytest.mark.parametrize("named", [{}, {"file": "stack"}])
def test_a_catalogue_of_several_stacks_goes_by_its_column_of_files(sky, tmp_path, cutouts, named):
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "in" / "part2.npy", cutouts[:2]), np.save(tmp_path / "in" / "part10.npy", cutouts[2:])

    def extracted(text, **images):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return sky.extract(tmp_path / "in", params={"stack": True}, catalogue=tmp_path / "list.csv", **images).table

    table = extracted("stack,size\npart2.npy,3\npart10.npy,4\npart2.npy,5\npart10.npy,6\n", **named)
    assert table["image"].tolist() == ["part2.npy[0]", "part10.npy[0]", "part2.npy[1]", "part10.npy[1]"]
    assert table["fit_fwhm"].to_numpy() == approx(table["size"].to_numpy(), abs=0.3)
    for cells in ("part2 part10 part2 part10", "part2.npy[0] part10.npy[0] part2.npy[1] part10.npy[1]"):
        rows = "".join(f"{cell},1\n" for cell in cells.split())
        assert extracted(f"stack,n\n{rows}", **named)["image"].tolist() == table["image"].tolist()
    with pytest.raises(InputError, match=r"1 rows for 2 cutouts of part10\.npy"):
        extracted("stack,size\npart2.npy,3\npart2.npy,4\npart2.npy,5\npart10.npy,6\n", **named)
    with pytest.raises(InputError, match="does not say which of its rows"):
        extracted("n,size\na,3\nb,5\nc,4\nd,6\n")


def test_a_catalogue_is_said_not_to_label_the_test_images(tmp_path, cutouts):
    np.save(tmp_path / "a.npy", cutouts), np.save(tmp_path / "b.npy", cutouts)
    (tmp_path / "list.csv").write_text("n,kind\n" + "".join(f"a,{label}\n" for label in LABELS), encoding="utf-8")
    data = {"path": "a.npy", "test": "b.npy", "label": "kind", "images": {"catalogue": "list.csv"}}
    with pytest.raises(InputError, match="for the training images alone"):
        selectfw.run({"data": data, "extractors": [{"stargalaxy": {"stack": True}}]}, data_dir=tmp_path, jobs=0)
