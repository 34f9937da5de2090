"""From simulated scans to the composition of a lot, through the command line."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

from selectfw.cli.extract import extract
from selectfw.data.images.drawing import CLASSES
from selectfw.data.load import load_dataset
from selectfw.errors import InputError
from selectfw.registry import installed
from selectfw.spec.data import DataSpec
from selectfw_plugins.examples.kernel_scans import Layout, Variety, draw_scan
from studies import command

VARIETIES = {"plump": Variety(6.0, 3.6, (200, 155, 95)), "slender": Variety(7.4, 2.6, (200, 155, 95))}


def scan(variety, kernels, seed, dpi=150):
    layout = Layout(kernels=kernels, touching=0, specks=2, cut=0, size=(60, 40), falloff=0, dpi=dpi)
    return draw_scan(VARIETIES[variety], layout, seed)[0]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    for seed, variety in enumerate([*VARIETIES] * 3):
        (folder / "scans" / variety).mkdir(parents=True, exist_ok=True)
        Image.fromarray(scan(variety, 10, seed)).save(folder / "scans" / variety / f"{seed}.png")
    Image.fromarray(np.vstack([scan("plump", 12, 10), scan("slender", 4, 11)])).save(folder / "mixed.png")
    Image.fromarray(scan("plump", 6, 12, dpi=300)).save(folder / "closer.png")
    (folder / "s.yaml").write_text(
        "{data: {path: scans}, extractors: [size], classifiers: [lda], validation: {folds: 3},"
        " importance: {subsets: 0}, panels: {sizes: []}, selection: {keep: [length_px, width_px], max_features: 2}}"
    )
    ran = command("run", "s.yaml", "--jobs", 1, cwd=folder)
    assert ran.returncode == 0, ran.stderr
    return folder


@pytest.fixture(scope="module")
def predicted(home):
    words = ("mixed.png", "closer.png", "--out", "lot.csv", "--limit", "5%", "--limit", "slender=60%", "--jobs", 1)
    ran = command("predict", "results/s", *words, cwd=home)
    assert ran.returncode == 2, ran.stderr
    return ran.stdout + ran.stderr, pd.read_csv(home / "lot_composition.csv").set_index(["image", "class"])


def test_a_mixed_scan_gets_its_composition(predicted):
    mixed = predicted[1].loc["mixed.png"]
    assert mixed["count"].to_dict() == {
        "plump": 12,
        "slender": 4,
        "unknown": 0,
        "broken": 0,
        "rejected": 0,
        "set aside": 4,
    }
    assert mixed["low"]["plump"] < 0.75 < mixed["high"]["plump"]
    assert "mixed.png, set aside: speck 4" in predicted[0]


def test_it_is_held_to_each_limit(home, predicted):
    purity = pd.read_csv(home / "lot_purity.csv")
    assert purity[["of", "what", "count", "objects"]].to_numpy().tolist() == [
        ["plump", "other", 4, 16],
        ["plump", "slender", 4, 16],
    ]
    assert "4 of 16 objects are not plump" in predicted[0]
    assert "pass" not in set(purity["verdict"][:1])


def test_the_overlay_gives_each_class_its_own_colour(home, predicted):
    overlay = np.array(Image.open(next((home / "lot_overlays").glob("mixed*.jpg"))).convert("RGB"), dtype=float)
    plain = Image.open(home / "mixed.png")
    half = plain.height * overlay.shape[1] // plain.width // 2
    for part, own in ((overlay[:half], 0), (overlay[half : 2 * half], 1)):
        painted = [(np.abs(part - ImageColor.getrgb(colour)).max(axis=2) < 30).sum() for colour in CLASSES[:2]]
        assert painted[own] > 200
        assert painted[1 - own] == 0


def test_a_scan_at_another_scale_is_withheld(predicted):
    said, composition = predicted
    assert "closer.png" not in composition.index
    assert "closer.png: 6 of 6 rows are unlike every class" in said


def test_predict_lists_its_rejects(home, predicted):
    assert set(pd.read_csv(home / "lot_rejects.csv")["reason"]) == {"speck"}


def test_a_refused_prediction_leaves_the_last_rejects_and_overlays(home, tmp_path):
    (tmp_path / "lot_composition.csv").write_text("my own notes")
    done = command("predict", "results/s", "mixed.png", "--out", tmp_path / "lot.csv", cwd=home)
    assert "lot_composition.csv" in done.stderr
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["lot_composition.csv"]


def test_a_table_of_features_is_studied_as_its_images_were(home):
    path = [str(home / "results/s/features.csv")]
    dataset = load_dataset(DataSpec(path=path), installed())
    assert not {"x", "y", "angle", "object"} & set(dataset.features)
    assert len(set(dataset.groups)) == 6
    assert load_dataset(DataSpec(path=path, group="none"), installed()).groups is None


def test_extract_replaces_its_own_table_but_not_a_list_of_labels(home):
    theirs = "id,image,label\n1,mixed.png,plump\n"
    (home / "labels.csv").write_text(theirs)
    (home / "again.csv").write_bytes((home / "results/s/features.csv").read_bytes())
    with pytest.raises(InputError, match="holds other data"):
        extract([home / "mixed.png"], home / "labels.csv", ["size"], jobs=1)
    assert (home / "labels.csv").read_text() == theirs
    extract([home / "mixed.png"], home / "again.csv", ["size"], jobs=1)
    assert len(pd.read_csv(home / "again.csv")) == 16


def test_the_scans_of_a_folder_are_one_lot_in_which_a_copy_counts_once(home):
    for name in ("north/1.png", "north/1 (copy).png", "south/1.png"):
        (home / name).parent.mkdir(exist_ok=True)
        shutil.copy(home / "mixed.png", home / name)
    Image.open(home / "mixed.png").save(home / "south/1.tif", compression="jpeg", quality=98)
    ran = command("predict", "results/s", "north", "south", "--by", "folder", "--out", "by.csv", "--jobs", 1, cwd=home)
    assert ran.returncode == 0, ran.stderr
    counts = pd.read_csv(home / "by_composition.csv").pivot_table(index="lot", columns="class", values="count")
    assert counts.index.tolist() == ["all", "north", "south"]
    assert counts[["plump", "slender", "set aside"]].to_numpy().tolist() == [[12, 4, 4]] * 3


def test_pictures_are_one_by_what_they_show_and_not_by_their_names(home):
    (home / "pile").mkdir()
    Image.fromarray(scan("plump", 12, 20)).save(home / "pile/1.png")
    Image.fromarray(scan("slender", 9, 21)).save(home / "pile/1.tif")
    Image.open(home / "pile/1.png").transpose(Image.ROTATE_90).save(home / "pile/turned.jpg", quality=95)
    ran = command("predict", "results/s", "pile", "--out", "pile.csv", "--jobs", 1, cwd=home)
    assert ran.returncode == 0, ran.stderr
    counts = pd.read_csv(home / "pile_composition.csv").set_index(["image", "class"])["count"]["all"]
    assert counts["plump"] + counts["slender"] + counts["unknown"] == 21


def test_a_copy_that_is_withheld_leaves_its_original_in_the_lot(home):
    (home / "copied").mkdir()
    original = Image.fromarray(scan("plump", 12, 30))
    original.resize((2 * original.width, 2 * original.height)).save(home / "copied/1.png")
    original.save(home / "copied/2.png")
    Image.fromarray(scan("slender", 9, 31)).save(home / "copied/3.png")
    ran = command("predict", "results/s", "copied", "--out", "copied.csv", "--jobs", 1, cwd=home)
    assert ran.returncode == 2, ran.stderr
    counts = pd.read_csv(home / "copied_composition.csv").set_index(["image", "class"])["count"]["the rest"]
    assert counts["plump"] + counts["slender"] + counts["unknown"] == 21
