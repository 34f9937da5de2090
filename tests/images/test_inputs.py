import numpy as np
import PIL.Image
import pytest

from selectfw.data.images import extract_new
from selectfw.errors import InputError
from selectfw.notes import Note
from selectfw.spec.images import ImagesSpec


def test_folders_are_classes_and_only_declared_features_are_candidates(bench):
    bench.put("oats/a.PNG", 10), bench.put("rye/lot 1/a.bmp", 20), bench.put("loose.png", 30)
    found = bench.extract()
    rows = found.table.fillna("").set_index("id")[["label", "mean"]].T.to_dict("list")
    assert rows == {"loose.png": ["", 30], "oats/a.PNG": ["oats", 10], "rye/lot 1/a.bmp": ["rye", 20]}
    assert (found.label, found.group, list(found.definitions)) == ("label", None, ["mean"])


def test_clutter_and_results_are_skipped_and_other_files_are_counted(bench):
    bench.put("oats/a.png", 10), bench.put("oats/._a.png", 10), bench.put("results/overlays/a.jpg", 10)
    for name in ("oats/Thumbs.db", "oats/b.heic", "results/results.json"):
        (bench.folder / name).write_text("")
    found = bench.extract()
    assert list(found.table["id"]) == ["oats/a.png"]
    assert found.notes == (Note("Files that the extractor does not read were left out: 1 .heic."),)


@pytest.mark.parametrize(("one", "other"), [("train", "Test"), ("training_set", "Validation data")])
def test_train_and_test_folders_are_not_classes(bench, one, other):
    bench.put(f"{one}/oats/a.png", 10), bench.put(f"{other}/rye/a.png", 20)
    assert sorted(bench.extract().table["label"]) == ["oats", "rye"]


@pytest.mark.parametrize(
    "mask", ["oats/a_mask.png", "oats/A-Mask.bmp", "oats/mask/a.png", "Masks/oats/a.png", "x/a_mask.png"]
)
def test_masks_among_the_images_are_no_images(bench, mask):
    bench.put("oats/a.png", 10), bench.put(mask, 255), bench.put("rye/b_mask.png", 20)
    found = bench.extract()
    assert list(found.table["id"]) == ["oats/a.png", "rye/b_mask.png"]
    assert f"masks of others were left out: {mask}." in found.notes[0].text


def test_a_class_may_be_called_masks(bench):
    bench.put("caps/1.png", 10), bench.put("masks/1.png", 20)
    assert list(bench.extract().table["label"]) == ["caps", "masks"]


def test_each_of_several_folders_is_a_class(bench):
    paths = [str(bench.put(f"{label}/a.png", 10).parent) for label in ("oats", "rye")]
    assert list(bench.extract(path=paths).table["label"]) == ["oats", "rye"]


def test_label_and_group_come_from_the_file_name(bench):
    bench.put("oats_lot1_1.png", 10), bench.put("rye_lot2_1.png", 20)
    found = bench.extract(label="kind", group="Lot", images={"pattern": "(?P<kind>[a-z]+)_(?P<lot>[^_]+)"})
    assert found.table[[found.label, found.group]].to_numpy().tolist() == [["oats", "lot1"], ["rye", "lot2"]]


def test_the_group_comes_from_the_folder(bench):
    bench.put("oats/1/a.png", 10), bench.put("rye/1/a.png", 20)
    found = bench.extract(group="folder")
    assert list(found.table[found.group]) == ["oats/1", "rye/1"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"group": "foldr"}, "Did you mean 'folder'"),
        ({"images": {"pattern": "(?P<lot>[0-9]+)"}}, "does not match oats/a.png"),
        ({"path": "nowhere"}, "no file or folder nowhere"),
        ({"images": {"masks": "nowhere"}}, "is no folder"),
        ({"images": {"x": "a", "y": "b", "origin": 0}}, "Add data.images.catalogue"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(bench, data, message):
    bench.put("oats/a.png", 10)
    with pytest.raises(InputError, match=message):
        bench.extract(**data)
    assert not bench.calls


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"x": "a", "y": "b"}, "need an origin"), ({"ra": "a"}, "both ra and dec"), ({"pattern": "("}, "no regular")],
)
def test_an_incomplete_section_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        ImagesSpec(**keys)


def test_a_table_of_paths_keeps_its_order_and_columns(bench):
    bench.put("a.png", 10), bench.put("b.png", 20)
    path = bench.table("Photo;Class;mean\nimages\\b.png;rye;1\nimages/gone.png;rye;2\nimages/a.png;oats;3\n")
    found = bench.extract(path=path)
    assert found.label == "Class"
    assert list(found.table["given_mean"]) == [1, 2, 3]
    assert list(found.table["mean"].fillna(0)) == [20, 0, 10]
    assert list(found.table["flags"]) == ["", "unreadable", ""]


def test_a_catalogue_puts_each_row_on_its_frame(bench):
    bench.scan("one.png", 10), bench.scan("two.png", 20)
    path = bench.table("name,on,c,r,kind\nP,two,46,36,a\nQ,one.png,8,3,b\nR,three,1,1,a\nS,two,11,51,b\nT,two,8,3,b\n")
    images = {"catalogue": path, "file": "on", "x": "c", "y": "r", "origin": 1}
    found = bench.extract(["mean", "blobs"], label="kind", id="name", images=images)
    table = found.table.set_index("id")
    assert table[["mean", "area"]].dropna().T.to_dict("list") == {"P": [20, 150], "Q": [10, 100], "T": [20, 100]}
    assert table["flags"][found.lost].to_dict() == {"R": "no frame", "S": "speck"}


def test_positions_that_are_not_numbers_are_refused(bench):
    bench.scan("one.png")
    with pytest.raises(InputError, match=r"'12h30m'.*decimal degrees"):
        bench.extract(["blobs"], images={"catalogue": bench.table("ra,dec,n\n12h30m,4,1\n13h30m,5,2\n")})


def test_an_extractor_that_ignores_positions_refuses_a_catalogue(bench):
    bench.scan("one.png")
    with pytest.raises(InputError, match="cannot find objects at given positions"):
        bench.extract(images={"catalogue": bench.table("ra,dec\n1.5,2.5\n3.5,4.5\n")})


@pytest.mark.parametrize("kind", ["white", "black", "numbered", "coloured", "jpeg"])
def test_masks_of_every_kind_give_the_same_objects(bench, kind):
    numbers = np.zeros((60, 80), dtype=np.uint8)
    numbers[10:20, 10:20], numbers[30:45, 40:55] = 1, 7
    bench.put("oats/a.png", numbers * 10)
    white = 255 * (numbers > 0).astype(np.uint8)
    coloured = np.dstack([255 * (numbers == 7), 0 * numbers, 255 * (numbers == 1)]).astype(np.uint8)
    mask = {"black": 255 - white, "numbered": numbers, "coloured": coloured}.get(kind, white)
    (bench.folder / "masks").mkdir()
    PIL.Image.fromarray(mask).save(bench.folder / "masks" / ("a_mask.jpg" if kind == "jpeg" else "a.png"))
    table = bench.extract(images={"masks": str(bench.folder / "masks")}).table
    assert table[["mean", "x", "y"]].to_numpy().tolist() == [[10, 14.5, 14.5], [70, 47, 37]]


def test_a_missing_or_misfitting_mask_costs_only_its_image(bench):
    for name in ("a", "b", "c", "../masks/a"):
        bench.put(f"{name}.png", 10)
    bench.put("../masks/b.png", np.ones((3, 4)))
    found = bench.extract(images={"masks": str(bench.root / "masks")})
    assert list(found.table["flags"]) == ["", "bad mask", "no mask"]
    assert Note("b.png: its mask b.png has 4 × 3 pixels, not 8 × 8.") in found.notes
    assert "came with masks" in extract_new([bench.folder], bench.registry, found.recipe).notes[0].text
